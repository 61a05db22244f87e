"""`train --size`."""

import numpy as np
import pandas as pd
import pytest

from modpla.chip.hdl.image import ArraySize, make_image
from modpla.chip.network_file import load_network
from modpla.tools.data.rows import predict


@pytest.fixture
def table(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 6)), columns=[*"abcdef"])
    rows["class"] = np.where(rows.a - rows.b + rows.c / 3 > 0, "up", "down")
    rows.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_the_network_fits_the_chip(modpla, table, tmp_path):
    options = "--size", 5, 8, 4, "--holdout", 0.1, "--no-baselines", "--effort", 0.3
    assert modpla("train", table, "-o", tmp_path / "net.json", *options).exit_code == 0
    network, rows = load_network(tmp_path / "net.json"), pd.read_csv(table)
    make_image(network, ArraySize(5, 8, 4))
    assert np.mean(predict(network, rows) == rows["class"]) > 0.8


def test_a_chip_that_is_too_small_is_named(modpla, table, tmp_path):
    result = modpla(
        "train", table, "-o", tmp_path / "net.json", "--size", 99, 4, 1, "--effort", 0.1
    )
    assert result.exit_code == 2
    assert "the chip has 1" in result.output
