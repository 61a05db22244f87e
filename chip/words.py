"""Numbers at the chip's pins: comparisons of the words in `x`, and the scale of a number in `y`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer, as_list, as_number, refuse

MOST_WORD_BITS = 16


class Comparison(NamedTuple):
    """1 when the word of `bits` inputs from input `first` up lies in one of the closed ranges."""

    name: str
    first: int
    bits: int
    ranges: tuple[tuple[int, int], ...]

    def holds(self, words: np.ndarray) -> np.ndarray:
        return np.logical_or.reduce([(words >= low) & (words <= high) for low, high in self.ranges])


class Regression(NamedTuple):
    """`y` stands for the number `offset + step * y`."""

    offset: float
    step: float


def checked_comparisons(comparisons: Sequence[Any], input_count: int) -> tuple[Comparison, ...]:
    checked = []
    words: dict[int, tuple[int, int]] = {}  # by input
    seen: dict[tuple[int, tuple[int, ...]], int] = {}
    for c, comparison in enumerate(comparisons):
        place = f"comparisons[{c}]"
        if not isinstance(comparison, Comparison):
            refuse(place, "must be a Comparison", comparison)
        first = as_integer(comparison.first, f"{place}.first", 0, input_count - 1)
        most_bits = min(MOST_WORD_BITS, input_count - first)
        bits = as_integer(comparison.bits, f"{place}.bits", 1, most_bits)
        ranges = _checked_ranges(comparison.ranges, f"{place}.ranges", (1 << bits) - 1)
        if any(
            words.setdefault(i, (first, bits)) != (first, bits) for i in range(first, first + bits)
        ):
            raise InputError(f"{place}: its word overlaps another, but must equal or avoid it")
        # The values at which it changes, which its opposite shares.
        ends = Counter(end for low, high in ranges for end in (low, high + 1))
        edges = tuple(end for end, times in ends.items() if times == 1 and 0 < end < 1 << bits)
        step = edges[0] if edges else 1 << bits
        if len(edges) + 1 == (1 << bits) / step and edges == tuple(range(step, 1 << bits, step)):
            raise InputError(f"{place}: must not be constant, or the same as one input")
        if (other := seen.setdefault((first, edges), c)) != c:
            raise InputError(
                f"{place}: must differ from comparisons[{other}] and from its opposite"
            )
        checked.append(Comparison(comparison.name, first, bits, ranges))
    return tuple(checked)


def checked_regression(regression: Any) -> Regression:
    if not isinstance(regression, Regression):
        refuse("regression", "must be a Regression", regression)
    offset, step = regression
    return Regression(as_number(offset, "regression.offset"), as_number(step, "regression.step"))


def _checked_ranges(ranges: Any, place: str, top: int) -> tuple[tuple[int, int], ...]:
    """They must ascend without overlapping."""
    checked, least = [], 0
    for r, ends in enumerate(as_list(ranges, place, least=1)):
        if len(as_list(ends, f"{place}[{r}]")) != 2:
            refuse(f"{place}[{r}]", "must be a lowest and a highest value", ends)
        low = as_integer(ends[0], f"{place}[{r}][0]", least, top)
        high = as_integer(ends[1], f"{place}[{r}][1]", low, top)
        checked.append((low, high))
        least = high + 1
    return tuple(checked)
