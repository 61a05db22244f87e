"""Which of a table's columns is the label, and which are numbers, categories or no feature."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.tools.data.cells import distinct, name_key, number_in, place_of, title_of
from modpla.tools.data.decimals import is_number
from modpla.tools.data.header import LABEL_NAMES

FEW_NUMBERS = 5  # so few beside words, as in 2, 3, 4, more, are names of categories
_INDEX_NAME = re.compile(r"(unnamed:?_\d+|(.*_)?(index|idx|id)|row(_?names?|_?number)?|level_0|#)")
_WITH_UNIT = re.compile(r"[<>~] ?[-+]?\d[\d.,]*|[-+]?\d[\d.,]* ?[^\d\s.,-]{1,6}[23]?")


@dataclass(frozen=True)
class Columns:
    """How a table's features are taken, by position. Those not listed are numbers."""

    categorical: Collection[int] = ()
    ignored: Mapping[int, str] = field(default_factory=dict)  # with the reason
    missing: tuple[str, ...] = ()  # the user's own marks for a missing value
    decimal: str | None = None


class _Census(NamedTuple):
    """Of the values that are not missing."""

    numbers: int  # distinct ones
    texts: int
    is_numeric: bool
    stray: int | None  # the first row with a text


def column_named(frame: pd.DataFrame, wanted: str) -> Any:
    """The column with this name, or else this number from 1."""
    if wanted in frame.columns:
        return wanted
    names = {name_key(name): name for name in frame.columns if isinstance(name, str)}
    if name_key(wanted) in names:
        return names[name_key(wanted)]
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= frame.shape[1]:
        return frame.columns[int(wanted) - 1]
    listed = ", ".join(list(names.values())[:12]) + ", ..." * (len(names) > 12)
    raise InputError(
        f"there is no column {wanted!r}; "
        + (f"the columns are {listed}" if names else "with no header, give its number, from 1")
    )


def label_column(frame: pd.DataFrame, is_regression: bool) -> Any:
    """The column whose name says so, or else the last, unless another is as likely."""
    keys = {name: name_key(name) for name in frame.columns}
    last = next((c for c in frame.columns[::-1] if (frame[c] != "").any()), frame.columns[-1])
    rivals = [name for name, key in keys.items() if key in LABEL_NAMES[:-1]]
    if not rivals:
        ys = [name for name, key in keys.items() if key == "y"]
        is_coordinate = "x" in keys.values() and frame.shape[1] > 2
        rivals = [*ys, last] if is_coordinate else ys or [last]
        census, first = _census(frame[rivals[0]]), _census(frame.iloc[:, 0])
        # Classes in the first column, and measurements after them.
        if not is_regression and census.numbers > 2 and (is_coordinate or not ys):
            has_classes = not first.is_numeric and 1 < first.texts <= len(frame) / 2
            if has_classes and all(_census(frame[c]).is_numeric for c in frame.columns[1:]):
                rivals.append(frame.columns[0])
    if len(set(rivals)) > 1:
        choices = " or ".join(title_of(frame[name]) for name in dict.fromkeys(rivals))
        raise InputError(f"the label may be column {choices}; give --label")
    return rivals[0]


def sort_columns(
    frame: pd.DataFrame,
    ignore: Collection[Any] = (),
    categorical: Collection[Any] = (),
    numeric: Collection[Any] = (),
    find_index: bool = True,
) -> Columns:
    """What each feature is. The user's word, by the columns' names, comes first."""
    categories, ignored = [], {}
    for position, (name, cells) in enumerate(frame.items()):
        if name in ignore:
            ignored[position] = "as asked"
        elif name in numeric:
            continue
        elif name in categorical:
            categories.append(position)
        elif find_index and frame.shape[1] > 1 and _is_row_index(cells, position):
            ignored[position] = "a row index"
        elif not (census := _census(cells)).is_numeric:
            categories.append(position)
        elif census.stray is not None:
            raise InputError(
                f"{place_of(cells, census.stray)}: {cells.iloc[census.stray]!r:.60} is not a "
                "number, but most of its column is; mend it, or give --missing with that text, "
                "or --categorical or --ignore with the column"
            )
    return Columns(categories, ignored)


def _census(cells: pd.Series) -> _Census:
    if cells.dtype.kind in "biuf":
        return _Census(cells.nunique(), 0, True, None)
    codes, values = distinct(cells)
    is_text = np.array([not is_number(value) for value in values])
    if not is_text.any():
        return _Census(len(values) - 1, 0, True, None)
    is_gap = np.array([(number := number_in(value)) != number for value in values])
    # A number with its unit is no category either, as that would lose its order.
    is_amount = ~is_gap & (~is_text | [bool(_WITH_UNIT.fullmatch(str(v))) for v in values])
    is_word = ~is_gap & ~is_amount
    is_most = is_amount.sum() > is_word.sum() or is_amount[codes].sum() > is_word[codes].sum()
    numbers = int(np.sum(~is_text & ~is_gap))
    is_numeric = is_most and (numbers > FEW_NUMBERS or is_amount.sum() > 3 * FEW_NUMBERS)
    return _Census(numbers, int(is_text.sum()), bool(is_numeric), int(is_text[codes].argmax()))


def _is_row_index(cells: pd.Series, position: int) -> bool:
    """Values that never recur, if they count the rows or their name says so."""
    key = name_key(cells.name)
    is_named = _INDEX_NAME.fullmatch(key) and (position == 0 or not key.startswith("unnamed_"))
    if not (is_named or number_in(cells.iloc[0]) in (0, 1)):
        return False
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    if is_named:
        # Joined tables repeat an index that has no name.
        is_serial = cells.is_unique or key.startswith("unnamed")
        return bool(is_serial and not (numbers[np.isfinite(numbers)] % 1).any())
    return len(cells) >= 10 and bool((np.diff(numbers) == 1).all())
