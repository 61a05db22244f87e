"""Numbers with a decimal comma, or with their digits in groups."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.tools.data.cells import number_in, place_of

_FORMS = {
    mark: re.compile(
        rf"[^\w.,]*(\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d+)?([eE][-+]?\d+)?[^\w.,]*"
    )
    for mark, groups in ((".", r",\s'’"), (",", r".\s'’"))  # noqa: RUF001
}


def readings(text: str) -> dict[str, str]:
    """The text as a plain number, under each decimal mark that explains it."""
    marks = "." if "$" in text or "£" in text else ".,"
    plain = {
        mark: re.sub(rf"(?<=\d)[^\d{mark}eE](?=\d{{3}})", "", text).replace(",", ".")
        for mark in marks
        if _FORMS[mark].fullmatch(text)
    }
    return {mark: number for mark, number in plain.items() if number_in(number) is not None}


def is_number(cell: Any) -> bool:
    """True also of a missing value."""
    return number_in(cell) is not None or bool(readings(str(cell)))


def make_plain(
    frame: pd.DataFrame, columns: Iterable[Any], decimal: str | None, usual: str | None = None
) -> tuple[pd.DataFrame, str | None]:
    """The table with these columns' numbers in plain form, and its decimal mark if it shows one.

    `decimal` or else the file settles what `1,200` and `1.200` mean. With `usual`, the mark that
    a network was trained on, other rows can only confirm a cell's meaning, and never change it.
    """
    found = {}
    for name in columns:
        codes, texts = pd.factorize(frame[name])
        found[name] = codes, texts, [{} if t.isdecimal() else readings(t) for t in texts]
    shown = {mark for *_, cells in found.values() for r in cells if len(r) == 1 for mark in r}
    separator, cells_of = frame.attrs["separator"], dict(frame.items())
    for name, (codes, texts, cells) in found.items():
        plain = []
        for index, (text, choices) in enumerate(zip(texts, cells, strict=True)):
            if len({*choices.values()}) < 2:
                plain.append(next(iter(choices.values()), text))
                continue
            is_comma = separator != "," and (usual == "," or (separator == ";" and "," in text))
            expected = "," if is_comma else "."
            # Where no other cell shows the mark, only a plain point or that of training will do.
            is_plain = usual == "," if is_comma else "." in text and separator != ";"
            marks = {decimal} if decimal else shown or set(expected * is_plain)
            if len(marks) != 1 or (usual and not decimal and marks != {expected}):
                raise InputError(
                    f"{place_of(frame[name], int(np.argmax(codes == index)))}: {text!r} may have "
                    "a decimal mark or a thousands separator; give --decimal . or --decimal ,"
                )
            plain.append(choices[min(marks)])
        cells_of[name] = pd.Series(np.array(plain, object)[codes], frame.index, object)
    frame = pd.DataFrame(cells_of)
    frame.attrs["separator"] = separator
    return frame, decimal or (shown.pop() if len(shown) == 1 else None)
