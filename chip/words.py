"""Numbers at the chip's pins: comparisons of the words in `x`, and the scale of a number in `y`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from modpla.chip.fields import as_integer, as_list, as_number, refuse

MOST_WORD_BITS = 16


class Comparison(NamedTuple):
    """1 when the word of `bits` inputs from input `first` up lies in one of the closed ranges."""

    name: str
    first: int
    bits: int
    ranges: tuple[tuple[int, int], ...]


class Regression(NamedTuple):
    """`y` stands for the number `offset + step * y`."""

    offset: float
    step: float


def checked_comparisons(comparisons: Sequence[Any], input_count: int) -> tuple[Comparison, ...]:
    checked = []
    for c, comparison in enumerate(comparisons):
        place = f"comparisons[{c}]"
        if not isinstance(comparison, Comparison):
            refuse(place, "must be a Comparison", comparison)
        first = as_integer(comparison.first, f"{place}.first", 0, input_count - 1)
        most_bits = min(MOST_WORD_BITS, input_count - first)
        bits = as_integer(comparison.bits, f"{place}.bits", 1, most_bits)
        ranges = _checked_ranges(comparison.ranges, f"{place}.ranges", (1 << bits) - 1)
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
