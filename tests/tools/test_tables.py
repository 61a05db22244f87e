from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla.chip.errors import InputError
from modpla.chip.network import Literal, Network, Output
from modpla.tools.data.dataset import read_dataset
from modpla.tools.data.encoding import encoding_of
from modpla.tools.data.quantising import table_encoding
from modpla.tools.data.rows import encode_rows, predict

CLEAN = "size,hue,class\n1.5,red,yes\n2.25,blue,no\n1200,red,no\n,green,yes\n0.5,red,no\n"
NETWORK = Network(
    "big_red",
    "threshold",
    ("p", "q"),
    ((Literal(0), Literal(1)),),
    (Output("y", 2, (1,)),),
    {
        "labels": ["no", "yes"],
        "encoding": {
            "columns": ["size", "hue"],
            "inputs": [{"column": 0, "above": 1, "missing": True}, {"column": 1, "among": ["red"]}],
            "categories": {"1": ["red", "blue"]},
            "label_position": 2,
        },
    },
)
SAVED_OTHERWISE = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200,0"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "stray spaces": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n \n\n") + ",,\n,,\n",
    "comments": "# from a, b\n" + CLEAN + "# the end\n",
    "joined files": CLEAN.replace("1200", "size,hue,class\n1200"),
    "spaces": CLEAN.replace("\n,", "\n?,").replace(",", "  "),
    "bars and decimal commas": CLEAN.replace(",", "|").replace(".", ","),
    "currency": CLEAN.replace("1200", '"$1,200"'),
    "title": "Fruit, ripe\n\n" + CLEAN,
    "underlined header": CLEAN.replace("class\n", "class\n---,---,-\n"),
    "full stops after the label": CLEAN.replace("yes\n", "yes.\n", 1),
    "padded title": "Fruit,,\n" + CLEAN,
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.replace("size,hue,class", "Size,HUE,Class").replace("1.5,red", "1.5,RED"),
    "missing mark": CLEAN.replace("\n,", "\nN/A,"),
    "label first": "".join(",".join(np.roll(row.split(","), 1)) + "\n" for row in CLEAN.split()),
    "no header": CLEAN.partition("\n")[2],
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "fruit.csv"

    def write(text):
        path.write_bytes(text.encode())
        return path

    return write


def learnt_from(path):
    samples = read_dataset(path)[0]
    encoding = table_encoding(samples.features)
    return encoding.inputs, encoding.encode(samples.features).tolist(), samples.targets.tolist()


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_table_reads_the_same_however_it_was_saved(written, form):
    clean = learnt_from(written(CLEAN))
    path = written(SAVED_OTHERWISE[form])
    assert learnt_from(path) == clean
    assert predict(NETWORK, path) == ["yes", "no", "yes", "no", "no"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("size,hue\n", "no row of data"),
        (CLEAN + "3,red\n", "line 7: 2 cells, but most rows have 3"),
        (CLEAN.replace("2.25", "big"), "line 3, column 'size': 'big' is not a number"),
        ("1,red\n2,red\n3 kg,red\n", "line 3, column 1: '3 kg' is not a number"),
        (CLEAN.replace("hue", "shade"), "no column 'hue'"),
        (CLEAN.replace("hue", "size"), "2 columns are named 'size'"),
        ('size,hue\n"1,200",red\n7,red\n', "line 2, column 'size': '1,200' may have a decimal"),
    ],
)
def test_faults_are_named(written, text, message):
    with pytest.raises(InputError, match=f"fruit.csv: .*{message}"):
        predict(NETWORK, written(text))


@given(st.integers(0, len(CLEAN)), st.integers(0, 40), st.text(',;"\n\r .e-19#\0é', max_size=8))
def test_a_damaged_table_is_read_or_refused(written, start, cut, text):
    path = written(CLEAN[:start] + text + CLEAN[start + cut :])
    for read in (learnt_from, lambda path: predict(NETWORK, path)):
        try:
            assert read(path)
        except InputError as error:
            assert str(error).startswith(str(path))


def test_columns_become_bits_that_say_what_they_mean():
    frame = pd.DataFrame({"n": [1, 3, np.nan, 3], "~c": ["a", "A", "a", None], "same": 7})
    encoding = table_encoding(frame)
    assert encoding.meanings() == ["n > 2", "n is missing", "~c = a", "~c is missing", "~c = A"]
    assert encoding.input_names()[2] == "\\~c = a"
    assert encoding.encode(frame).T.tolist() == [
        [0, 1, 0, 1], [0, 0, 1, 0], [1, 0, 1, 0], [0, 0, 0, 1], [0, 1, 0, 0],
    ]  # fmt: skip
    assert encoding_of(NETWORK).meanings() == ["size > 1 or is missing", "hue = red"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inputs": [{"column": 0}]}, "there are 1, but the network has 2"),
        ({"inputs": [{"column": 0}, {"column": 2}]}, r"inputs\[1\].column must be below 2"),
        ({"inputs": [{"column": 0, "above": "tall"}]}, r"encoding.inputs\[0\].above"),
        ({"categories": {}}, "use among for categories"),
    ],
)
def test_a_saved_encoding_is_checked(change, message):
    network = replace(NETWORK, extras={"encoding": NETWORK.extras["encoding"] | change})
    with pytest.raises(InputError, match=message):
        encode_rows(network, [[1, 2]])


def test_without_an_encoding_rows_must_be_bits(written):
    plain = replace(NETWORK, extras={})
    assert encode_rows(plain, written("q,p\n1,0\n")).tolist() == [[0, 1]]
    assert predict(plain, written("1,1\n0,1\n")) == [1, 0]
    with pytest.raises(InputError, match="line 2, column 'q': this network takes only 0 and 1"):
        predict(plain, written("p,q\n1,2\n"))


def test_a_damaged_numpy_file_is_refused(tmp_path):
    path = tmp_path / "images.npz"
    np.savez_compressed(path, x=np.zeros((9, 4, 4)), y=np.arange(9) % 2)
    whole, refused = path.read_bytes(), 0
    assert read_dataset(path)[0].image_shape == (4, 4)
    for at in range(4, len(whole), 3):
        path.write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
        try:
            read_dataset(path)
        except InputError:
            refused += 1
    assert refused > 50
