import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from modpla import InputError, encode_rows, load_network, parse_network, predict, save_network
from modpla.chip import reference
from modpla.chip.random_networks import random_vectors, scanning_network
from modpla.tools import unrolling
from modpla.tools.unrolling import unroll

STORED = Path(__file__).parent / "stored" / "version2_scan.json"
SIGNALS = [[0, 0, 0, 0, 0, 0], [0, 200, 0, 128, 127, 0], [255, 0, 0, 0, 255, 0], [0, 255] * 3]
SCORES = [8, 10, 11, 13]


def test_a_stored_file_opens_and_means_the_same():
    assert predict(load_network(STORED), SIGNALS) == SCORES


@pytest.mark.parametrize("seed", range(48))
def test_saving_and_unrolling_keep_the_sums(seed, tmp_path):
    network = scanning_network(seed)
    channels, bits = network.scan.frame[2], network.scan.bits
    sampling = {"offsets": [-1.5, 0, 7][:channels], "steps": [0.1, 1, 3][:channels]}
    network = replace(network, extras={"sampling": sampling})
    save_network(network, tmp_path / "net.json")
    assert load_network(tmp_path / "net.json") == network
    # Halves fall on the edges between samples, and the range passes both ends.
    steps = np.random.default_rng(seed).integers(-2, 2 * 2**bits, (40, *network.scan.frame)) / 2
    raw = steps * sampling["steps"] + sampling["offsets"]
    unrolled = unroll(network)
    assert np.array_equal(
        reference.sums(network, encode_rows(network, raw)),
        reference.sums(unrolled, encode_rows(unrolled, raw)),
    )


def test_blocks_of_frames_do_not_matter(monkeypatch):
    network = scanning_network(0)
    vectors = random_vectors(network, 50)
    whole = reference.sums(network, vectors)
    monkeypatch.setattr(reference, "POSITIONS_AT_ONCE", 7 * network.scan.sample_count)
    assert np.array_equal(reference.sums(network, vectors), whole)


def test_version_1_keeps_a_key_named_scan_as_an_extra(tmp_path):
    network = parse_network(json.loads(STORED.read_text()) | {"version": 1})
    save_network(network, tmp_path / "net.json")
    assert network.scan is None
    assert load_network(tmp_path / "net.json") == network


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"window": [2, 2]}, "scan.window: must fit in the frame of 1 x 6, but is [2, 2]"),
        ({"frame": [6]}, "scan.frame: must give the height, width and channels"),
        ({"frame": [999, 999, 1]}, "it has 998,001 values, but the limit is 16,384"),
        ({"window": [1, 1]}, "scan.inputs[1].column: must be an integer from 0 to 0"),
        ({"window": [1, 4]}, "scan.inputs[2].at_least: must be an integer from 0 to 2"),
        ({"bits": 7}, "scan.inputs[0].above: must be an integer from 0 to 126"),
        ({"inputs": []}, "scan.inputs: there are 0, but the network has 3 inputs"),
        ({"inputs": [{"axis": "x", "at_least": 1}]}, "axis: must be row or column"),
        ({"inputs": [3]}, "scan.inputs[0]: must be an object"),
        ({"stride": 2}, "scan: each key must be one of frame, window, bits, inputs"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(change, message):
    document = json.loads(STORED.read_text())
    document["scan"] |= change
    with pytest.raises(InputError) as caught:
        parse_network(document)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.zeros((2, 9)), "a frame has 9 values, but the network scans 1 x 6 x 1"),
        (np.zeros((2, 2, 3)), "a frame has 2 x 3 values"),
        ([[0, 0, np.nan, 0, 0, 0]], "frame 1 lacks value 3"),
    ],
)
def test_wrong_frames_are_refused(frames, message):
    with pytest.raises(InputError, match=message):
        predict(load_network(STORED), frames)


def test_the_commands_agree(modpla, tmp_path):
    data, flat = tmp_path / "signals.csv", tmp_path / "flat.json"
    np.savetxt(data, SIGNALS, "%d", ",")
    assert modpla("convert", STORED, "--unroll", "-o", flat).exit_code == 0
    assert json.loads(flat.read_text())["version"] == 1
    for command in ["predict", STORED], ["predict", flat], ["sim", STORED, "--data"]:
        assert modpla(*command, data).stdout.split() == list(map(str, SCORES))
    refused = modpla("convert", flat, "--unroll", "-o", tmp_path / "again.json")
    assert (refused.exit_code, "does not scan" in refused.stderr) == (2, True)


def test_unrolling_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(unrolling, "MOST_TERMS", 4)
    with pytest.raises(InputError, match="would pass the limit of 4 terms"):
        unroll(load_network(STORED))


def test_the_example_gives_its_expected_results(example):
    _, network, vectors, expected = example("mnist_scan")
    assert reference.evaluate(network, vectors).tolist() == expected
