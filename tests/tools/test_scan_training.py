import json

import numpy as np
import pytest

from modpla import InputError, ModuloPerceptronClassifier, TrainOptions, as_dataset, train
from modpla.tools.learn import tiles
from modpla.tools.learn.bits import pack_rows
from modpla.tools.learn.scan.loss import Batch
from modpla.tools.learn.scan.search import grow
from modpla.tools.learn.scan.window import Window, blocks_of, counts_of


def bumps(count, seed=0):
    """Signals of two channels, with a bump anywhere in the one that the class names."""
    random = np.random.default_rng(seed)
    signals, classes = random.normal(-3, 0.1, (count, 30, 2)), np.arange(count) % 2
    for signal, channel, first in zip(signals, classes, random.integers(2, 22, count), strict=True):
        signal[first : first + 6, channel] += 2
    return signals, classes


def strokes(count, seed=0):
    """Images with a level, upright or slanted stroke anywhere."""
    random = np.random.default_rng(seed)
    images, classes = np.zeros((count, 10, 10), np.uint8), np.arange(count) % 3
    for image, kind in zip(images, classes, strict=True):
        (row, column), along = random.integers(1, 5, 2), np.arange(5)
        image[row + along * (kind > 0), column + along * (kind != 1)] = 255
    return images, classes


@pytest.mark.parametrize(("frame", "size"), [((6, 7, 3), (4, 6)), ((1, 90, 2), (1, 5))])
def test_a_term_grows_by_the_literals_that_leave_the_least_loss(frame, size):
    random, window, count = np.random.default_rng(1), Window(frame, size), 70
    bits = random.random((count, np.prod(frame))) < 0.6
    classes, chances = random.integers(3, size=count), random.dirichlet([1, 1, 1], count)
    logits, present = np.float32([0.1, 0, -0.05]), random.integers(3, size=count, dtype=np.int32)
    taps = bits[:, window.lookup.origins[:, None] + window.lookup.taps]
    places = np.indices(np.subtract(frame[:2], size) + 1).reshape(2, -1)
    tests = np.stack([places[axis] >= least for axis, least in window.tests], axis=1)
    lines = np.concatenate([taps, np.tile(tests, (count, 1, 1))], axis=2)

    def counts(term):
        return np.all([lines[..., code >> 1] != code & 1 for code in term], axis=0).sum(axis=1)

    def loss(term):
        odds = chances * np.exp(np.outer(counts(term) - present, logits))
        own = np.arange(count), classes
        return np.log(odds.sum(axis=1) * chances[own] / odds[own]).sum()

    expected, codes = [2], range(2 * window.line_count)
    while loss(best := min(([*expected, c] for c in codes), key=loss)) + 0.05 < loss(expected):
        expected = best
    rows = pack_rows(bits)
    blocks, importance = blocks_of(rows, np.arange(count)), np.ones(count, np.float32)
    batch = Batch(rows, blocks, classes.astype(np.uint32), importance, chances.astype(np.float32))
    prices = np.full(len(codes), 0.05, np.float32)
    term, found, change = grow(window.lookup, batch, np.array([2]), logits, present, prices)
    assert len(expected) > 1
    assert term.tolist() == sorted(expected)
    assert np.array_equal(found, counts(expected))
    assert change == pytest.approx(loss(expected), abs=0.01)


@pytest.mark.parametrize("count", [1, 64, 2048, 4200])
def test_a_term_is_counted_in_every_block_of_frames_and_never_in_their_padding(count):
    bits = np.random.default_rng(count).random((count, 9)) < 0.5
    blocks = blocks_of(pack_rows(bits), np.arange(count))
    both_zero = np.array([1, 3])
    found = counts_of(Window((1, 9, 1), (1, 2)).lookup, blocks, count, both_zero)
    assert np.array_equal(found, (~bits[:, :-1] & ~bits[:, 1:]).sum(axis=1))


def test_the_command_learns_strokes_anywhere_in_an_image(modpla, tmp_path):
    (x, y), (x_test, y_test) = strokes(150), strokes(60, seed=1)
    np.savez(tmp_path / "d.npz", x_train=x, y_train=y, x_test=x_test, y_test=y_test)
    net = tmp_path / "net.json"
    result = modpla("train", tmp_path / "d.npz", "--scan", "--effort", 0.2, "-o", net)
    assert "window on 10x10x1 frames" in result.stdout
    assert json.loads(net.read_text())["sampling"] == {"offsets": [0], "steps": [1]}
    guesses = modpla("predict", net, tmp_path / "d.npz").stdout.split()
    assert np.mean(np.array(guesses, int) == y_test) > 0.95


def test_the_classifier_learns_signals_within_its_options():
    (x, y), (x_test, y_test) = bumps(40), bumps(60, seed=1)
    options = {"image_shape": (1, 30, 2), "max_terms": 8, "complements": False, "effort": 0.2}
    classifier = ModuloPerceptronClassifier(scan=True, **options).fit(x.reshape(40, -1), y)
    terms = classifier.network_.terms
    assert classifier.score(x_test.reshape(60, -1), y_test) > 0.95
    assert len(terms) <= 8
    assert not any(literal.inverted for term in terms for literal in term)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((60,), {"scan": True}, "needs the shape of a frame"),
        ((60,), {"image_shape": (1, 60)}, "a signal takes --scan"),
        ((60,), {"scan": True, "image_shape": (1, 50)}, "whose product is 60"),
        ((2, 30), {"scan": True, "image_shape": (1, 30, 2)}, "channels on the last axis"),
        ((6, 10), {"scan": True, "image_shape": (1, 10, 6)}, "channels on the last axis"),
        ((30, 2), {"scan": True, "image_shape": (1, 30, 2), "max_area": 200}, "no scanning net"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(shape, options, message):
    signals, classes = bumps(20)
    with pytest.raises(InputError, match=message):
        train(as_dataset(signals.reshape(20, *shape), classes), TrainOptions(**options))


def test_a_network_is_pruned_until_it_fits_its_tile(monkeypatch):
    tried, area_in_tile = [], tiles._area_in_tile

    def fitting_at_the_third_try(network, *tile):
        tried.append(network)
        return area_in_tile(network, *tile) if len(tried) > 2 else None

    monkeypatch.setattr(tiles, "_area_in_tile", fitting_at_the_third_try)
    signals, classes = bumps(20)
    options = TrainOptions(scan=True, image_shape=(1, 30, 2), tiles="1x1", effort=0.1, holdout=0)
    training = train(as_dataset(signals, classes), options)
    assert (len(tried), training.network) == (3, tried[-1])
    assert training.area == pytest.approx(training.estimated_area, rel=0.6)
