import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla import build, extract
from modpla.chip.errors import InputError
from modpla.chip.execution import execute
from modpla.chip.network import Literal, Network, Output
from modpla.chip.network_file import load_network, parse_network, save_network
from modpla.chip.reference import evaluate
from modpla.chip.synthesis import synthesise
from modpla.chip.theory.inequality import all_vectors
from modpla.chip.words import Comparison, Regression, checked_comparisons
from modpla.layout.mapping import map_circuit
from modpla.layout.process.sky130 import SKY130
from modpla.layout.verify.transistors import flatten
from modpla.sim.proof import prove
from modpla.sim.specification import tile_specification
from modpla.sim.switch import play_on_switches
from modpla.sim.vectors import directed_vectors
from modpla.tools.data.quantising import table_encoding
from modpla.tools.data.rows import encode_rows, predict
from modpla.tools.data.words import number_word, on_words, with_words

SIZE = Network(
    "size",
    "sum",
    ("b0", "b1", "b2"),
    ((Literal(3),), (Literal(0), Literal(3, inverted=True))),
    (Output("y", 8, (4, 1)),),
    comparisons=(Comparison("large", 0, 3, ((3, 4), (7, 7))),),
    regression=Regression(-1.5, 0.25),
)


def test_a_network_compares_words_and_gives_numbers(tmp_path):
    save_network(SIZE, path := tmp_path / "size.json")
    assert json.loads(path.read_text())["version"] == 2
    assert load_network(path) == SIZE
    words = np.arange(8)[:, None] >> np.arange(3) & 1
    assert evaluate(SIZE, words).tolist() == [0, 1, 0, 4, 4, 1, 0, 4]
    assert predict(SIZE, words[:4]) == [-1.5, -1.25, -1.5, -0.5]


def test_version_1_keeps_such_keys_as_its_own(tmp_path):
    notes = {"comparisons": "none made", "regression": 7}
    plain = Network("plain", "sum", ["a"], [[]], [Output("y", 2, [1])], notes)
    save_network(plain, path := tmp_path / "plain.json")
    assert json.loads(path.read_text())["version"] == 1
    assert load_network(path) == plain


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bits": 4}, r"comparisons\[0\].bits: must be an integer from 1 to 3"),
        ({"ranges": [[3, 4], [4, 7]]}, r"ranges\[1\]\[0\]: must be an integer from 5 to 7"),
        ({"ranges": [3, 4]}, r"ranges\[0\]: must be a list"),
        ({"ranges": [[0, 1], [4, 5]]}, "must not be constant, or the same as one input"),
        ({"ranges": [[0, 3], [4, 7]]}, "must not be constant"),
        ({"name": ["large"]}, "must be Unicode text"),
        ({"above": 1}, "each key must be one of"),
    ],
)
def test_a_comparison_is_checked(tmp_path, change, message):
    save_network(SIZE, path := tmp_path / "size.json")
    document = json.loads(path.read_text())
    document["comparisons"][0] |= change
    with pytest.raises(InputError, match=message):
        parse_network(document)


def test_a_regression_needs_one_sum():
    with pytest.raises(InputError, match="needs one output, and the readout sum"):
        replace(SIZE, readout="threshold")


def test_whole_numbers_that_fit_are_their_own_codes_and_others_saturate():
    assert number_word(np.array([20.0, 100]), 7).codes(np.array([3, 100, 999])).tolist() == [
        3, 100, 127,
    ]  # fmt: skip
    word = number_word(np.array([-1, 0.5, np.nan]), 3)
    assert word.codes(np.array([np.nan, -9, -0.75, 0.5, np.inf])).tolist() == [0, 1, 2, 7, 7]


@given(st.integers(0, 999), st.integers(1, 6))
def test_moving_tests_onto_the_chip_changes_no_result(seed, bits):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.normal(size=40), "b": random.choice([0, 1, 5, np.nan], 40)})
    frame["hue"] = random.choice(["red", "green", "blue", None][: 2 + seed % 3], 40)
    encoding = with_words(table_encoding(frame), frame, bits)
    picks = random.integers(len(encoding.inputs), size=(12, 2)) - np.arange(2) * (seed % 5)
    terms = [[Literal(i % len(encoding.inputs), i % 3 == 0) for i in row] for row in picks.tolist()]
    outputs = [Output("y", 4096, 1 << np.arange(12))]
    plain = Network("n", "sum", encoding.input_names(), terms, outputs)
    network = on_words(plain, encoding)
    expected = evaluate(plain, encoding.encode(frame))
    assert evaluate(network, encode_rows(network, frame)).tolist() == expected.tolist()
    assert len(network.inputs) <= 2 * bits + 2


def comparing(seed, bits):
    """Each comparison is one bit of `y`, and one more term reads several."""
    random, top = np.random.default_rng(seed), 2**bits - 1
    choices = [((int(low), top),) for low in random.permutation(top)[:9] + 1]
    choices += [((1, 1),), ((0, 0), (3, top - 1))]
    comparisons = []
    for k, ranges in enumerate(choices):
        with suppress(InputError):
            candidates = [*comparisons, Comparison(f"c{k}", bits * (k == 0), bits, ranges)]
            comparisons = checked_comparisons(candidates, 2 * bits)
    terms = [[Literal(2 * bits + c, c % 3 == 1)] for c in range(len(comparisons))]
    terms.append([Literal(0), *terms[0], *terms[-1]])
    outputs = [Output("y", 2 ** len(terms), 1 << np.arange(len(terms)))]
    inputs = [f"x{i}" for i in range(2 * bits)]
    return Network("words", "sum", inputs, terms, outputs, comparisons=comparisons)


@given(st.integers(0, 999), st.integers(3, 6))
def test_the_gates_compare_as_the_reference_does(seed, bits):
    network, vectors = comparing(seed, bits), all_vectors(2 * bits)
    assert execute(synthesise(network), vectors).tolist() == evaluate(network, vectors).tolist()


def test_all_thresholds_of_a_word_take_about_one_gate_each():
    bounds = [bound for bound in range(1, 32) if bound != 16]
    comparisons = [Comparison(f"c{bound}", 0, 5, ((bound, 31),)) for bound in bounds]
    terms = [[Literal(5 + c)] for c in range(30)]
    outputs = [Output("y", 32, [1] * 30)]
    network = Network("ladder", "sum", list("abcde"), terms, outputs, comparisons=comparisons)
    gates = [gate for gate in synthesise(network).gates if gate.region == "comparators"]
    assert sum(gate.kind.columns for gate in gates) < 5.5 * 30


def test_directed_vectors_stand_on_both_sides_of_each_threshold():
    network = comparing(1, 12)
    vectors = directed_vectors(network)
    for _, first, bits, ranges in network.comparisons:
        words = set(vectors[:, first : first + bits] @ (1 << np.arange(bits)))
        assert {ranges[-1][0] - 1, ranges[-1][0]} <= words


def test_the_comparators_are_built_and_proved(tmp_path):
    network = comparing(0, 7)
    built = build(network, tmp_path / "chip")
    assert not built.failures
    assert built.verdicts["proof"].status == "pass"
    assert built.report["area_by_region_um2"]["comparators"] > 0
    *others, moved = network.comparisons
    moved = moved._replace(ranges=((0, 0), (4, 126)))
    findings = prove(replace(network, comparisons=[*others, moved]), extract(built.files.gds))
    assert findings == [f"nothing computes the comparison {moved.name!r}"]


def test_a_row_may_compute_the_same_as_a_comparator(tmp_path):
    ranges = {"low": (3, 15), "high": (11, 15), "between": (3, 10)}
    comparisons = [Comparison(name, 0, 4, (ends,)) for name, ends in ranges.items()]
    terms = [[Literal(4), Literal(5, inverted=True)], [Literal(6), Literal(0)]]
    outputs = [Output("y", 4, [1, 2])]
    network = Network("twice", "sum", list("abcd"), terms, outputs, comparisons=comparisons)
    assert prove(network, extract(build(network, tmp_path / "chip", check=False).files.gds)) == []


def sensors(bounds):
    """Six words of 7 bits with these thresholds each, and one word's own bit."""
    comparisons = [
        Comparison(f"w{word} >= {bound}", 7 * word, 7, ((bound, 127),))
        for word in range(6)
        for bound in bounds
    ]
    terms = [[Literal(42 + c, c % 3 == 0)] for c in range(len(comparisons))] + [[Literal(9)]]
    outputs = [Output("y", 64, np.arange(len(terms)) % 3 + 1)]
    inputs = [f"x{i}" for i in range(42)]
    return Network("tt_um_words", "sum", inputs, terms, outputs, comparisons=comparisons)


def test_on_a_tile_one_bank_compares_each_word_as_it_is_written():
    network = sensors([37, 90])
    tile = tile_specification(network)
    assert tile.pinout.has_bank and len(tile.circuit.latches) == 13
    assert [tile.pinout.slot_of[7 * word + 6] for word in range(6)] == [*range(6, 48, 8)]
    extracted = flatten(map_circuit(tile.circuit, SKY130))
    bench = tile.bench(directed_vectors(network))
    assert bench.findings(play_on_switches(extracted, bench.steps)) == []
    assert tile.prove(extracted) == []
    assert tile_specification(sensors([37, 91])).prove(extracted) != []


def test_a_tile_stores_the_words_where_that_takes_fewer_cells():
    network = sensors([16, 32, 48, 80, 96, 112])
    tile = tile_specification(network)
    assert not tile.pinout.has_bank
    assert tile.prove(flatten(map_circuit(tile.circuit, SKY130))) == []
