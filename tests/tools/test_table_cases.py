"""Ordinary tables that are easy to misread, through the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla import InputError, TableFile, load_network, predict
from modpla.tools.data.dataset import read_dataset

TABLES = Path(__file__).parent / "tables"


@pytest.fixture(scope="module")
def trained(modpla, tmp_path_factory):
    def run(name, *words):
        net = tmp_path_factory.mktemp("trained") / "net.json"
        result = modpla("train", TABLES / name, "-o", net, "--holdout", 0, "--effort", 0.5, *words)
        return net, result

    return run


@pytest.fixture(scope="module")
def fruit(trained):
    return trained("fruit.csv", "--max-terms", 60)[0]


@pytest.mark.parametrize(
    ("name", "words", "printed"),
    [
        ("dollars.csv", [], "Label: class (2 classes)\nNumbers: price, noise\n"),
        ("not_detected.csv", ["--missing", "n.d."], "Numbers: price, noise\n"),
        ("pandas_index.csv", [], "Numbers: x\nNot used: unnamed 1 (a row index)\n"),
        ("xy.csv", ["--label", "colour"], "Numbers: x, y\n"),
        ("labels_1.50.csv", [], "Label: class (2 classes)\n"),
        ("labels_na.csv", [], "NA is taken for a class; if it marks no label, give --missing NA"),
        ("labels_na.csv", ["--missing", "NA"], "leaving out 30 without a label"),
        ("continuous_target.csv", ["--task", "regression"], "Label: column 3 (a number)"),
        ("bars_in_cells.csv", ["--separator", ","], "Categories: in|out"),
        ("fruit.csv", ["--ignore", "3"], "Not used: price (as asked)"),
    ],
)
def test_train_says_how_it_took_the_table(modpla, trained, name, words, printed):
    net, result = trained(name, *words)
    assert printed in result.stdout
    separator = words * ("--separator" in words)
    rows = len((TABLES / name).read_text().split("\n")) - 1 - (name != "continuous_target.csv")
    assert len(modpla("predict", net, TABLES / name, *separator).stdout.split()) == rows


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("not_detected.csv", "line 2, column 'price': 'n.d.' is not a number, but most"),
        ("xy.csv", "the label may be column 'y' or 'colour'; give --label"),
        ("continuous_target.csv", "look like measurements; give --task regression"),
        ("bars_in_cells.csv", "give --separator"),
        ("pumps.arff", "this is an ARFF file"),
    ],
)
def test_train_asks_where_a_table_leaves_doubt(trained, name, message):
    _, result = trained(name)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_prices_are_numbers(trained):
    network = load_network(trained("dollars.csv")[0])
    assert predict(network, pd.DataFrame({"price": [900, 3900], "noise": 0})) == ["lo", "hi"]


def test_more_sensors_than_were_ever_on_still_raise_the_alarm(modpla, trained):
    for words in ([], ["--max-area", 400]):
        result = modpla(
            "predict", trained("sensors.csv", *words)[0], TABLES / "sensors_0_to_8_on.csv"
        )
        assert result.stdout.split() == ["ok"] * 2 + ["alarm"] * 7


def test_names_may_be_numbers(modpla, trained):
    result = modpla("predict", trained("spectra.csv")[0], TABLES / "spectra_2rows.csv")
    assert result.stdout.split() == ["no", "yes"]


@pytest.mark.parametrize(
    ("name", "words", "outcome"),
    [
        ("sparse_first_row.csv", [], 3),
        ("blank_row.csv", [], "line 3: every cell is empty; give --empty-rows"),
        ("blank_row.csv", ["--empty-rows"], 3),
        ("blank_row.csv", ["--no-empty-rows"], 2),
        ("de_one.csv", [], "'2.500' may have a decimal mark or a thousands separator"),
        ("de_two.csv", [], "'2.500' may have a decimal mark or a thousands separator"),
        ("de_two.csv", ["--decimal", ","], 2),
    ],
)
def test_each_row_gets_one_label_or_the_file_a_reason(modpla, fruit, name, words, outcome):
    result = modpla("predict", fruit, TABLES / name, *words)
    if isinstance(outcome, str):
        assert (result.exit_code, result.stdout, outcome in result.stderr) == (2, "", True)
    else:
        assert len(result.stdout.split()) == outcome


def test_predict_counts_what_training_never_saw(modpla, fruit, tmp_path):
    result = modpla("predict", fruit, TABLES / "unseen.csv")
    assert len(result.stdout.split()) == 3
    assert "unknown categories: 2, such as 'rot' at line 2, column 'colour'" in result.stderr
    (path := tmp_path / "grams.csv").write_text("weight,colour,price\n5000,red,200\n,red,200\n")
    lines = modpla("predict", fruit, path).stderr
    assert "far outside the range of training: 1, such as '5000' at line 2" in lines
    assert "missing values where training had none: 1" in lines
    assert modpla("predict", fruit, TABLES / "fruit.csv").stderr == ""


NUMBERS = st.sampled_from(["1", "7,5", "7.5", "2.500", "2,500", "1.200,5", "", "NA", "200"])
ROWS = st.tuples(NUMBERS, st.sampled_from(["red", "green", "rot", "", "1,5"]), NUMBERS)


@given(ROWS, st.lists(ROWS, max_size=3), st.sampled_from(",;\t"), st.booleans())
def test_a_label_does_not_depend_on_other_rows(fruit, row, others, separator, has_header):
    def labels(rows):
        header = ["weight", "colour", "price"] if has_header else False
        path = fruit.with_name("rows.csv")
        pd.DataFrame(rows).to_csv(path, sep=separator, index=False, header=header)
        try:
            return predict(load_network(fruit), TableFile(path, empty_rows=True))
        except InputError:
            return None

    found = [
        labels([row, *rest]) for rest in ([], others, [("1.5", "red", "9")], [("1,5", "", "9")])
    ]
    assert found[1] is None or len(found[1]) == 1 + len(others)
    assert len({answers[0] for answers in found if answers}) <= 1


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


SIZES, KINDS = np.random.default_rng(0).permutation(60) / 4, np.resize(["a1", "b2", "b2"], 60)


@pytest.mark.parametrize(
    ("text", "ignored"),
    [
        (table(id=SIZES * 400, size=SIZES, kind=KINDS), [0]),
        (table(size=SIZES, row=range(1, 61), kind=KINDS), [1]),
        (table(size=SIZES * 4, other=SIZES, kind=KINDS), []),
        (table(hour=range(60), kind=KINDS), []),
    ],
)
def test_a_row_index_is_no_feature(tmp_path, text, ignored):
    (path := tmp_path / "t.csv").write_text(text)
    assert list(read_dataset(path)[0].columns.ignored) == ignored


def test_years_may_name_columns_and_dates_are_categories(tmp_path):
    years = {"2019": SIZES, "2020": SIZES * 2, "2021": SIZES * 3}
    days = pd.date_range("2020", periods=60).strftime("%d.%m.%Y")
    (path := tmp_path / "t.csv").write_text(table(**years, day=days, kind=KINDS))
    samples = read_dataset(path)[0]
    assert (list(samples.features), samples.columns.categorical) == ([*years, "day"], [3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table(kind=KINDS, a=SIZES, b=SIZES // 2), "may be column 'b' or 'kind'; give --label"),
        (table(target=KINDS, a=SIZES, label=KINDS), "may be column 'target' or 'label'"),
        (table(a=[f"{size} kg" for size in SIZES], kind=KINDS), "kg' is not a number, but most"),
        (table(a=np.where(SIZES < 9, "<LOD", SIZES), kind=KINDS), "'<LOD' is not a number"),
        (table(a=SIZES, rings=(SIZES * 2).astype(int)), "look like measurements"),
        ("7,3,rare\n" + "1,2,usual\n4,5,other\n" * 9, "give --header or --no-header"),
        ('[{"a": 1}]', "this is a JSON file"),
        (b"PAR1\x15\xfe", "this is a Parquet file"),
        (b"PK\3\4\0\0[Content_Types].xml", "a spreadsheet's workbook is not read"),
    ],
)
def test_other_doubts_are_named(tmp_path, content, message):
    (path := tmp_path / "t.csv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    with pytest.raises(InputError, match=message):
        read_dataset(path)
