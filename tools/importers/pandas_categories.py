"""Which columns a LightGBM model's lists of pandas categories belong to.

Its file gives the lists in the columns' order, but not their columns. An ordered category looks
like a column of numbers there, and a column of integer codes looks like a category.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.tools.data.cells import category_of, distinct, number_in
from modpla.tools.data.encoding import Test
from modpla.tools.data.rows import feature_frame
from modpla.tools.importers.ensemble import Ensemble

CONSTANT = "none"  # what the file says of a column that it could not split
# A wrong match of names is caught later, when rows hold text in place of numbers. So where nothing
# else decides, names go to the columns that were split as categories.
BONUS_FOR_NAMES = 0.5


def category_columns(
    ensemble: Ensemble, infos: list[str], lists: list[list[Any]], data: Any
) -> dict[int, list[Any]]:
    """`infos` gives each column's range, as `[low:high]`, or its categories' codes."""
    if not lists:
        return {}
    cells = _cells(ensemble, data)
    # For each count of lists placed so far: the least cost, and up to two ways to reach it.
    best: list[tuple[float, set[tuple[tuple[int, int], ...]]]] = [(0, {()})]
    best += [(np.inf, set())] * len(lists)
    for column, info in enumerate(infos):
        for index in reversed(range(len(lists))):
            cost, ways = best[index]
            if not ways or not _can_hold(info, len(lists[index])):
                continue
            cost += _cost(info, lists[index], cells.get(column))
            ways = ways if info == CONSTANT else {(*way, (column, index)) for way in ways}
            if cost == best[index + 1][0]:
                ways = set(sorted(ways | best[index + 1][1])[:2])
            if cost <= best[index + 1][0]:
                best[index + 1] = cost, ways
    ways = best[-1][1]
    if len(ways) != 1:
        raise InputError(
            "LightGBM does not save which columns were categories in pandas, and several could "
            "have been; give --data, or rows that show every category, or fit on integer codes"
        )
    return {column: lists[index] for column, index in ways.pop()}


def _cells(ensemble: Ensemble, data: Any) -> dict[int, pd.Series]:
    if data is None:
        return {}
    encoding = ensemble.encoding_of(Test(column=c) for c in range(ensemble.width))
    frame, cells = feature_frame(encoding, data), {}
    if frame is not data:  # only the user's own types say what was a category
        frame = frame.astype(object)
    for column in range(ensemble.width):
        try:
            cells[column] = encoding.find(frame, [column])[0]
        except InputError:  # a column that no split reads may be absent
            continue
    return cells


def _values(info: str) -> list[float]:
    return [float(value) for value in info.strip("[]").split(":")]


def _can_hold(info: str, count: int) -> bool:
    if info == CONSTANT:
        return True
    lowest = 0 if info.startswith("[") else -1  # the code of a missing value
    return all(value.is_integer() and lowest <= value < count for value in _values(info))


def _cost(info: str, categories: Sequence[Any], cells: pd.Series | None) -> float:
    """How many more of the rows are implausible if the column has these categories than if not."""
    has_names = any(number_in(category) is None for category in categories)
    cost = -BONUS_FOR_NAMES if has_names and info != CONSTANT and not info.startswith("[") else 0
    if cells is None:
        return cost
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cost - len(cells) - 1
    places, values = distinct(cells)
    names = {"", *map(category_of, categories)}
    low, high = (-np.inf, np.inf) if info == CONSTANT else (min(_values(info)), max(_values(info)))
    for value, count in zip(values, np.bincount(places).tolist(), strict=False):
        number = number_in(value)
        is_odd_number = number is None or number < low or number > high
        cost += count * ((category_of(value) not in names) - is_odd_number)
    return cost
