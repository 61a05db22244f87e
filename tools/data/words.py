"""Gives columns their words, and moves a network's tests onto the chip as comparisons of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.fields import as_integer
from modpla.chip.network import Literal, Network, Output, Term
from modpla.chip.words import MOST_WORD_BITS, Comparison
from modpla.tools.data.encoding import Encoding, Test, Word, numbers_in

CLIPPED = 0.002  # the share of a column's values at each end that may saturate its word


def with_words(encoding: Encoding, frame: pd.DataFrame, bits: int) -> Encoding:
    """The encoding with a word for each tested column, scaled to these rows.

    Its tests then see each value as rounded to its word.
    """
    as_integer(bits, "input_bits", 1, MOST_WORD_BITS)
    words = {}
    columns = sorted({test.column for test in encoding.inputs})
    for column, cells in zip(columns, encoding.find(frame, columns), strict=True):
        if column in encoding.categories:
            known = encoding.categories[column]
            rows, values = encoding.categories_in(column, cells)
            has_gaps = not {values[index] for index in np.unique(rows)} <= set(known)
            width = max(1, (len(known) + has_gaps - 1).bit_length())
            words[column] = Word(bits=width, missing=has_gaps)
        else:
            words[column] = number_word(numbers_in(cells), bits)
    return encoding.model_copy(update={"words": words})


def number_word(numbers: np.ndarray, bits: int) -> Word:
    """Whole numbers that fit stay as they are. Others are spread over the word's range."""
    has_gaps = bits > 1 and bool(np.isnan(numbers).any())
    present = numbers[np.isfinite(numbers)].clip(-1e150, 1e150)
    steps = 2**bits - 1 - has_gaps
    if not len(present):
        return Word(bits=bits, missing=has_gaps)
    low, high = float(present.min()), float(present.max())
    if (present == np.rint(present)).all() and high - low <= steps:
        return Word(bits=bits, low=0 if low >= 0 and high <= steps else low, missing=has_gaps)
    inner = np.quantile(present, [CLIPPED, 1 - CLIPPED], method="nearest").tolist()
    low, high = inner if inner[0] < inner[1] else (low, high)
    step = float(f"{(high - low) / steps:.3g}") or 1.0
    return Word(bits=bits, low=low, step=step, missing=has_gaps)


def on_words(network: Network, encoding: Encoding) -> Network:
    """From a network whose inputs are the encoding's tests, the one that takes its words.

    `x` then holds the words of the columns that terms read, and the chip makes the comparisons.
    """
    read = sorted({literal.input for term in network.terms for literal in term}) or [0]
    columns = sorted({encoding.inputs[i].column for i in read})
    words = {column: encoding.words[column] for column in columns}
    pins = [Test(column=c, bit=bit) for c, word in words.items() for bit in range(word.bits)]
    saved = encoding.model_copy(update={"inputs": tuple(pins), "words": words})
    first_pin = {test.column: pin for pin, test in enumerate(pins) if test.bit == 0}
    comparisons: dict[tuple[int, Any], Comparison] = {}
    places: dict[tuple[int, Any], int] = {}
    # What each test has become: a constant, a pin or a comparison.
    sources: dict[int, Literal | bool] = {}
    for index in read:
        test = encoding.inputs[index]
        word, first = words[test.column], first_pin[test.column]
        truth = encoding.truth_table(test)
        if truth.all() or not truth.any():
            sources[index] = bool(truth[0])
            continue
        # A test and its opposite share one comparison, which is 0 at code 0.
        inverted, truth = bool(truth[0]), truth ^ truth[0]
        if (bit := _single_bit(truth)) is not None:
            sources[index] = Literal(first + bit, inverted)
            continue
        ranges = ranges_of(truth)
        name = _name(encoding.column_name(test.column), ranges, word)
        comparisons[first, ranges] = Comparison(name, first, word.bits, ranges)
        place = places.setdefault((first, ranges), len(pins) + len(places))
        sources[index] = Literal(place, inverted)
    terms = {t: _rewritten(term, sources) for t, term in enumerate(network.terms)}
    possible = {t: term for t, term in terms.items() if term is not None}
    return replace(
        network,
        inputs=tuple(saved.input_names()),
        comparisons=tuple(comparisons.values()),
        terms=tuple(possible.values()),
        outputs=tuple(
            Output(output.name, output.modulus, tuple(output.weights[t] for t in possible))
            for output in network.outputs
        ),
        extras={**network.extras, "encoding": saved.saved()},
    )


def ranges_of(truth: np.ndarray) -> tuple[tuple[int, int], ...]:
    """The runs of codes at which a truth table is 1."""
    edges = np.flatnonzero(np.diff(truth, prepend=False, append=False)).reshape(-1, 2)
    return tuple((start, stop - 1) for start, stop in edges.tolist())


def _single_bit(truth: np.ndarray) -> int | None:
    first = int(truth.argmax())
    is_bit = first.bit_count() == 1 and (truth == (np.arange(len(truth)) & first > 0)).all()
    return first.bit_length() - 1 if is_bit else None


def _name(column: str, ranges: tuple[tuple[int, int], ...], word: Word) -> str:
    if len(ranges) == 1 and ranges[0][1] == 2**word.bits - 1:
        return f"word of {column} >= {ranges[0][0]}"
    runs = (str(low) if low == high else f"{low}..{high}" for low, high in ranges)
    return f"word of {column} = {' | '.join(runs)}"


def _rewritten(term: Term, sources: Mapping[int, Literal | bool]) -> Term | None:
    """None if the term can never fire."""
    literals = set()
    for index, inverted in term:
        source = sources[index]
        if isinstance(source, Literal):
            literals.add(Literal(source.input, source.inverted != inverted))
        elif source == inverted:
            return None
    return tuple(sorted(literals))
