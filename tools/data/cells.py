"""What the cells of a table mean: numbers, categories, and marks for a missing value."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

MISSING = frozenset(["", "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "<na>"])
# Among words these may be categories of their own.
NO_NUMBER = MISSING | {"-", "--", ".", "none", "missing", "unknown"}
TRUTH = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[$€£]? ?([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)) ?[%$€£]?")


def number_in(cell: Any) -> float | None:
    """The cell's number, NaN if it is missing, or None if it holds other text."""
    if isinstance(cell, int | float | np.number | np.bool_) and not np.iscomplexobj(cell):
        return float(cell)
    text = _plain(cell).casefold().replace("\N{MINUS SIGN}", "-")
    if text.endswith((")", "-")):  # as accounts write a negative number
        text = re.sub(r"^\(([\d.]+)\)$|^([\d.]+)-$", r"-\1\2", text)
    if match := NUMBER.fullmatch(text):
        return float(match[1])
    return np.nan if text in NO_NUMBER else TRUTH.get(text)


def category_of(cell: Any) -> str:
    """One spelling for the ways to type a category. Missing is the empty text."""
    text = _plain(cell)
    if text.casefold() in MISSING:
        return ""
    if re.fullmatch(r"[-+]?\d+(\.0*)?", text):
        return re.sub(r"^\+|\.0*$", "", text)
    return text


def usual_spellings(categories: Iterable[tuple[str, int]]) -> dict[str, str]:
    """Map words that differ only by case to the commonest. Codes like `a` and `A` stay apart."""
    counts: Counter[str] = Counter()
    for text, count in categories:
        counts[text] += count
    keys = {text: text.casefold() if len(text) > 2 or _is_word(text) else text for text in counts}
    usual = {keys[text]: text for text in sorted(counts, key=lambda text: (counts[text], text))}
    return {text: usual[keys[text]] for text in counts}


def name_key(name: Any) -> str:
    """Column names match whatever their case, and whether spaces or underscores part words."""
    return _plain(name).casefold().replace(" ", "_")


def distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's index into the column's distinct values, of which the last is the missing one."""
    codes, values = pd.factorize(column)
    return codes % (len(values) + 1), [*values, ""]


def without_marks(column: pd.Series, marks: Collection[str]) -> pd.Series:
    """The column with these marks emptied. A number matches however it is written."""
    if not marks:
        return column
    keys = {_plain(mark).casefold() for mark in marks} | set(map(number_in, marks)) - {None}
    codes, values = distinct(column)
    is_mark = np.array([_plain(v).casefold() in keys or number_in(v) in keys for v in values])
    return column.astype(object).mask(is_mark[codes], "")


def title_of(column: pd.Series) -> str:
    """A file's columns count from 1, an array's from 0."""
    if isinstance(column.name, Integral):
        return str(int(column.name) + (column.index.name == "line"))
    return repr(column.name)


def place_of(column: pd.Series, row: int) -> str:
    return f"{column.index.name or 'row'} {column.index[row]}, column {title_of(column)}"


def _plain(cell: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(cell)).split())


def _is_word(text: str) -> bool:
    return text.casefold() in ("no", "on", "ok")
