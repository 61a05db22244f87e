"""Chooses the input bits that a trainer may pick from, for a table or for images."""

from itertools import groupby, pairwise
from math import prod
from operator import attrgetter

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.network import MOST_INPUTS
from modpla.tools.data.cells import category_of, distinct, usual_spellings
from modpla.tools.data.columns import Columns, sort_columns
from modpla.tools.data.encoding import Encoding, Test, Word, numbers_in
from modpla.tools.data.words import number_word, with_words

BITS = 1024  # shared among the columns; only those that terms use become pins
MOST_LEVELS, ROWS_FOR_A_LEVEL = 48, 150  # only many rows repay more levels
MOST_CATEGORIES = 64


def table_encoding(
    frame: pd.DataFrame, label_position: int | None = None, columns: Columns | None = None
) -> Encoding:
    """A thermometer code for each column of numbers, and a bit for each common category."""
    columns = columns or sort_columns(frame)
    most = max(MOST_LEVELS, len(frame) // ROWS_FOR_A_LEVEL)
    numeric = frame.shape[1] - len(columns.ignored) - len(columns.categorical)
    levels = int(np.clip(BITS // max(1, numeric), 1, most))
    tests, categories = [], {}
    for index, (_, cells) in enumerate(frame.items()):
        if index in columns.categorical:
            categories[index], found = _category_tests(index, cells)
            tests += found
        elif index not in columns.ignored:
            tests += _number_tests(index, numbers_in(cells), levels)
    is_named = all(isinstance(name, str) for name in frame.columns)
    return Encoding(
        columns=tuple(frame.columns) if is_named else (),
        shape=() if is_named else (frame.shape[1],),
        inputs=_within_limit(tests),
        categories=categories,
        missing_marks=columns.missing,
        label_position=label_position,
    )


def word_encoding(encoding: Encoding, frame: pd.DataFrame, bits: int) -> Encoding:
    """A table's encoding on words, with thresholds that take few gates, and the words' bits."""
    encoding = with_words(encoding, frame, bits)
    tests: list[Test] = []
    for column, own in groupby(encoding.inputs, attrgetter("column")):
        word, (cells,) = encoding.words[column], encoding.find(frame, [column])
        found = list(own)
        thresholds = [test.above for test in found if test.above is not None]
        others = [test for test in found if test.above is None]
        if thresholds:
            numbers = numbers_in(cells)
            cuts = _round_cuts(word, thresholds, numbers[~np.isnan(numbers)])
            tests += [Test(column=column, above=cut) for cut in cuts]
            others += [Test(column=column, bit=bit) for bit in range(bits)]
        tests += others
    return encoding.model_copy(update={"inputs": _within_limit(tests)})


def _round_cuts(word: Word, cuts: list[float], numbers: np.ndarray) -> list[float]:
    """Each threshold moves to the code near it that has the fewest significant bits."""
    low, high = word.codes(np.array([numbers.min(), numbers.max()], float)).tolist()
    firsts = np.unique(
        np.searchsorted(word.numbers()[word.missing :], cuts, "right") + word.missing
    )
    firsts = firsts[(firsts > low) & (firsts <= high)]
    around = np.r_[low, firsts, high + 1]
    ends = ((around[:-1] + around[1:]) // 2).tolist()
    # Of the codes above `below`, up to `last`, this one ends in the most zeros.
    codes = [last & -1 << (below ^ last).bit_length() - 1 for below, last in pairwise(ends)]
    return [word.low + word.step * (code - word.missing - 0.5) for code in codes]


def image_encoding(
    images: np.ndarray, label_position: int | None = None, bits: int | None = None
) -> Encoding:
    """The same few thresholds for every pixel: one for large images, more for small ones."""
    shape = images.shape[1:]
    low, high = float(images.min()), float(images.max())
    levels = int(np.clip(BITS // prod(shape), 1, 4))
    shares = (np.arange(levels) + 0.5) / levels
    thresholds = low + (high - low) * shares
    sample = images[:2000]
    if np.mean((sample > low) & (sample < high)) > 0.6:  # photographs, rather than ink on paper
        thresholds = np.quantile(sample, [0.25, 0.5, 0.75] if levels < 3 else shares)
    elif levels == 1:  # faint strokes count as ink
        thresholds = low + (high - low) * np.array([0.3 if sample.mean() < thresholds[0] else 0.7])
    cuts = sorted({_short(t, t + (high - low) / 200) for t in thresholds.tolist()})
    words = {}
    if bits:
        word = number_word(np.r_[sample.ravel(), low, high], bits)
        cuts = _round_cuts(word, cuts, np.array([low, high])) or cuts
        words = dict.fromkeys(range(prod(shape)), word)
    cuts = cuts[len(cuts) // 2 :][:1] if len(cuts) * prod(shape) > MOST_INPUTS else cuts
    tests = [Test(column=pixel, above=cut) for pixel in range(prod(shape)) for cut in cuts]
    inputs = _within_limit(tests)
    return Encoding(shape=shape, inputs=inputs, words=words, label_position=label_position)


def _within_limit(tests: list[Test]) -> tuple[Test, ...]:
    if len(tests) > MOST_INPUTS:
        raise InputError(f"the data need {len(tests):,} inputs, but the limit is {MOST_INPUTS:,}")
    return tuple(tests) or (Test(column=0),)


def _number_tests(column: int, numbers: np.ndarray, levels: int) -> list[Test]:
    present = numbers[~np.isnan(numbers)].clip(-1e300, 1e300)
    values, counts = np.unique(present, return_counts=True)
    cuts = np.arange(len(values) - 1)
    if len(cuts) > levels:
        # Ranks give detail where samples crowd; distinct values keep one common value from ruling.
        share = (np.cumsum(counts)[:-1] / len(present) + (cuts + 1) / len(values)) / 2
        targets = np.arange(1, levels + 1) / (levels + 1)
        cuts = np.unique(np.searchsorted(share, targets).clip(max=len(cuts) - 1))
    tests = [Test(column=column, above=_short(values[cut], values[cut + 1])) for cut in cuts]
    return tests + [Test(column=column, missing=True)] * (0 < len(present) < len(numbers))


def _short(low: float, high: float) -> float:
    """A number with few digits near the middle of `low` and `high`, and below `high`."""
    middle, margin = (low + high) / 2, (high - low) / 5
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((value for value in rounded if abs(value - middle) < margin), float(low))


def _category_tests(column: int, cells: pd.Series) -> tuple[tuple[str, ...], list[Test]]:
    codes, values = distinct(cells)
    texts, counts = list(map(category_of, values)), np.bincount(codes, minlength=len(values))
    usual = usual_spellings(zip(texts, counts.tolist(), strict=True))
    totals = pd.Series(counts).groupby([usual[text] for text in texts]).sum()
    totals = totals[totals > 0].sort_values(ascending=False, kind="stable")
    # A value seen once among many, such as a name, teaches nothing.
    common = totals[totals > (len(totals) > 16)].index[:MOST_CATEGORIES]
    tested = common[1:] if len(totals) <= 2 else common
    tests = [Test(column=column, among=(text,) * bool(text), missing=not text) for text in tested]
    return tuple(text for text in common if text), tests
