import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modpla.chip import network as limits
from modpla.chip.errors import InputError
from modpla.chip.names import broken_rule, identifier_from
from modpla.chip.network import Literal, Network, Output
from modpla.chip.network_file import MOST_FILE_BYTES, load_network, parse_network, save_network
from modpla.chip.random_networks import SHAPES, any_network
from modpla.chip.reference import evaluate

STORED = Path(__file__).parent / "stored" / "version1.json"
TEXT = STORED.read_text(encoding="utf-8")


def changed(*keys, to):
    document = inner = json.loads(TEXT)
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = to
    return document


def refusal(path):
    with pytest.raises(InputError) as caught:
        load_network(path)
    return str(caught.value).removeprefix(f"{path}: ")


def test_a_version_1_file_opens_and_means_the_same():
    network = load_network(STORED)
    y = evaluate(network, [[0, 0, 0], [1, 0, 1], [0, 1, 0], [1, 1, 1]])
    assert y.tolist() == [5 | 2 << 3, 7 | 1 << 3, 1, 2 | 2 << 3]
    assert network.extras == {"note": {"any": ["optional key"]}}


@pytest.mark.parametrize("network", [load_network(STORED), *map(any_network, range(len(SHAPES)))])
def test_saving_loses_nothing(network, tmp_path):
    save_network(network, tmp_path / "copy.json")
    assert load_network(tmp_path / "copy.json") == network


@pytest.mark.parametrize(
    "text", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("7, 5", "7.0, 5e0")]
)
def test_other_ways_of_saving_give_the_same_network(text, tmp_path):
    (tmp_path / "net.json").write_bytes(text.encode())
    assert load_network(tmp_path / "net.json") == load_network(STORED)


WEIGHT = "outputs[0].weights[2]: must be an integer from 0 to 7, but is "


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["format"], "x", "format: must be 'modpla-network', but is 'x'"),
        (["version"], 3, "version: must be 1 or 2 for this release of modpla, but is 3"),
        (["version"], True, "version: must be 1"),
        (["name"], "../up", "name: must be a Verilog identifier"),
        (["name"], "net\n", "name: must be a Verilog identifier"),
        (["name"], "xor", "name: must not be a Verilog or SystemVerilog keyword, but is 'xor'"),
        (["name"], "logic", "name: must not be a Verilog or SystemVerilog keyword"),
        (["name"], "clk", "name: must not be the name of one of the macro's pins"),
        (["name"], "sky130_fd_pr__nfet_01v8", "name: must not begin with sky130_fd_"),
        (["name"], "n" * 101, "name: must have at most 100 characters"),
        (["name"], 3, "name: must be text"),
        (["readout"], "Sum", "readout: must be one of threshold, sum, argmax, but is 'Sum'"),
        (["inputs"], [], "inputs: must not be empty"),
        (["inputs"], "abc", "inputs: must be a list"),
        (["inputs", 2], "a", "inputs[2]: must differ from inputs[0], but is 'a'"),
        (["inputs", 2], "~b", "inputs[2]: must not begin with ~"),
        (["inputs", 2], "\ud800", "inputs[2]: must be Unicode text"),
        (["terms", 1], "a", "terms[1]: must be a list, but is 'a'"),
        (["terms", 3, 1], "~~a", "terms[3][1]: must be an input's name, or that name after ~"),
        (["outputs"], [], "outputs: must not be empty"),
        (["outputs", 1], {"name": "b"}, "outputs[1]: the key 'modulus' is missing"),
        (["outputs", 1, "bias"], 1, "outputs[1]: each key must be one of name, modulus, weights"),
        (["outputs", 1, "name"], "low", "outputs[1].name: must differ from outputs[0].name"),
        (["outputs", 0, "modulus"], 1, "outputs[0].modulus: must be an integer from 2 to"),
        (["outputs", 0, "modulus"], 2**32 + 1, "outputs[0].modulus: must be an integer from 2"),
        (
            ["outputs", 0, "weights"],
            [1],
            "outputs[0].weights: there are 1, but each of the 6 terms",
        ),
        *((["outputs", 0, "weights", 2], w, WEIGHT + repr(w)) for w in (8, -1, 0.5, True, "1")),
        (["inputs"], [""] * (limits.MOST_INPUTS + 1), "inputs: there are 16,385, but the limit"),
        (["terms"], [[]] * (limits.MOST_TERMS + 1), "terms: there are 100,001, but the limit"),
        (["outputs"], [0] * (limits.MOST_OUTPUTS + 1), "outputs: there are 1,025, but the limit"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_rule(keys, value, message):
    with pytest.raises(InputError) as caught:
        parse_network(changed(*keys, to=value), "net.json")
    assert str(caught.value).startswith(f"net.json: {message}")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1, column 1: not valid JSON: Expecting value at the end"),
        (b'{\n"a": 1;', "line 2, column 7: not valid JSON: Expecting ',' delimiter at ';'"),
        (b'{"name": "a", "name": "b"}', "the key 'name' stands 2 times in one object"),
        (b'{"Format": 1}', "top level: the key 'format' is missing (it must be spelled exactly so"),
        (b"[1]", "top level: must be an object"),
        (b"[" * 100_000, "the JSON is nested too deeply"),
        (b"9" * 5000, "a number has too many digits"),
        (TEXT.encode("utf-16"), "line 1: not UTF-8 text"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_network_is_refused(data, message, tmp_path):
    (tmp_path / "net.json").write_bytes(data)
    assert refusal(tmp_path / "net.json").startswith(message)


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    assert refusal(tmp_path / "net.json") == "No such file or directory"
    with (tmp_path / "net.json").open("wb") as file:
        file.truncate(MOST_FILE_BYTES + 1)
    assert refusal(tmp_path / "net.json") == "the file is larger than the limit of 16 MiB"


def test_a_network_made_in_python_is_checked_and_normalised():
    output = Output("o", np.int64(4), np.array([3]))
    network = Network("made", "sum", ["a"], [[(np.int64(0), np.True_)]], [output])
    assert network.terms == ((Literal(0, inverted=True),),)
    assert json.dumps([network.terms, vars(network.outputs[0])]).startswith("[[[[0, true]]]")
    with pytest.raises(InputError, match=r"terms\[0\]: must hold Literals of inputs 0 to 0"):
        replace(network, terms=((Literal(1),),))
    with pytest.raises(InputError, match=r"outputs\[0\]: must be an Output"):
        replace(network, outputs=[vars(output)])


def test_jupyter_shows_names_as_text():
    page = replace(load_network(STORED), inputs=("<b>", "b", "c"))._repr_html_()
    assert "<td>&lt;b&gt; &amp; b</td><td>7</td><td>0</td>" in page


@given(st.text(max_size=120) | st.sampled_from(["xor", "9sym", "x", "sky130_fd_a", "a" * 200]))
def test_any_text_gives_a_legal_name(text):
    assert broken_rule(identifier_from(text)) is None


def places(value, keys=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*keys, key)
            yield from places(value[key], (*keys, key))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from(list(places(json.loads(TEXT)))), JSON)
def test_any_value_anywhere_is_refused_or_gives_a_working_network(keys, value):
    with suppress(InputError):
        network = parse_network(changed(*keys, to=value))
        assert evaluate(network, [[1] * len(network.inputs)])[0] < 2**network.y_width
