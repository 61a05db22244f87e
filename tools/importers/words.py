"""Fits a word to each column that a model reads, and rewrites the model to read those."""

from dataclasses import replace
from math import floor

import numpy as np

from modpla.chip.fields import as_integer
from modpla.chip.words import MOST_WORD_BITS
from modpla.tools.data.encoding import Test, Word
from modpla.tools.importers.ensemble import Ensemble
from modpla.tools.importers.samples import LARGEST

MOST_DECIMALS = 6


def on_input_words(
    ensemble: Ensemble, rows: np.ndarray, bits: int, may_be_narrower: bool = False
) -> Ensemble:
    """`may_be_narrower` lets a column that fits exactly in fewer `bits` take only those."""
    as_integer(bits, "input_bits", 1, MOST_WORD_BITS)
    tests = ensemble.tests()
    worded = ensemble.retested(
        {test: (test.model_copy(update={"zero_is_missing": False}), False) for test in tests}
    )
    worded = replace(worded, slopes=None, words={}, only_bits=False, keeps_columns=False)
    worded.categories = dict(ensemble.categories)
    if any(test.zero_is_missing for test in tests):  # a small number must not round to missing
        worded.missing = 0
    with_gaps = worded.encoding_of(()).with_gaps
    for column, cuts in (ensemble.cuts() or {0: []}).items():
        if column in ensemble.categories:
            worded.words[column] = _category_word(worded, column, rows[:, column])
            continue
        slopes = None if ensemble.slopes is None else ensemble.slopes[column]
        word = _number_word(with_gaps(rows[:, column]), cuts, bits, may_be_narrower)
        worded.words[column] = word
        if slopes is not None:
            at_code_0 = slopes * (word.low - word.missing * word.step)
            worded.bias = worded.bias + at_code_0
            if word.missing:
                worded.groups.append([({Test(column=column, missing=True): True}, -at_code_0)])
            worded.groups += [
                [({Test(column=column, bit=bit): True}, slopes * word.step * 2**bit)]
                for bit in range(word.bits)
            ]
    return worded


def _category_word(ensemble: Ensemble, column: int, codes: np.ndarray) -> Word:
    has_gaps = bool(np.isnan(codes).any())
    if column in ensemble.unnamed:  # the splits need not mention every code
        ensemble.among(column, np.unique(codes[np.isfinite(codes)]).astype(int).tolist())
    count = len(ensemble.categories[column]) + has_gaps
    return Word(bits=max(1, (count - 1).bit_length()), missing=has_gaps)


def _number_word(numbers: np.ndarray, cuts: list[float], bits: int, may_be_narrower: bool) -> Word:
    """The word spans a column's thresholds, since no tree sees past them, or else its values.

    Numbers with few decimals keep their exact values where those fit.
    """
    has_gaps = bits > 1 and bool(np.isnan(numbers).any())
    steps = 2**bits - 1 - has_gaps
    present = numbers[abs(numbers) < LARGEST]
    cuts = [cut for cut in cuts if abs(cut) < LARGEST]
    ends = cuts or present.tolist() or [0]
    low, high = min(ends), max(ends)
    if (step := _decimal_step(present)) is not None:
        first, last = round(low / step), round(high / step)
        if cuts:
            first, last = floor(low / step), floor(high / step + 0.5) + (high / step % 1 < 0.5)
        if last - first <= steps:
            first = 0 if first >= 0 and last <= steps and not may_be_narrower else first
            needed = max(1, (last - first + has_gaps).bit_length()) if may_be_narrower else bits
            return Word(bits=needed, low=first * step, step=step, missing=has_gaps)
    if not cuts:
        return Word(bits=bits, low=low, step=(high - low) / steps or 1, missing=has_gaps)
    if low == high or steps == 1:  # the top bit alone is the comparison
        step = float(np.ptp(present) if len(present) else 0) / steps or 1
        low = float(np.median(cuts)) - step * (2 ** (bits - 1) - has_gaps - 0.5)
    else:  # the outermost thresholds fall between two codes
        step = (high - low) / (steps - 1)
        low -= step / 2
    return Word(bits=bits, low=low, step=step, missing=has_gaps)


def _decimal_step(numbers: np.ndarray) -> float | None:
    for decimals in range(MOST_DECIMALS + 1):
        scaled = numbers * 10**decimals
        if np.allclose(scaled, np.rint(scaled), rtol=1e-7, atol=0):
            return 10.0**-decimals
    return None
