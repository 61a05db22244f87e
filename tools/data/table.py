"""Reads CSV and TSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.network import MOST_INPUTS
from modpla.chip.text_file import read_text
from modpla.tools.data.cells import category_of, name_key, number_in, place_of

MOST_FILE_BYTES = 256 << 20
SEPARATORS = "\t;|, "  # of those that fit, the earlier is less likely to be part of a value
# Numbers that only a decimal comma explains, that only a decimal point does, and that both do.
COMMA = re.compile(r"[-+]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?|[-+]?\d{1,3}(\.\d{3}){2,}")
POINT = re.compile(r"[-+]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE][-+]?\d+)?|[-+]?\d{1,3}(,\d{3}){2,}")
EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
SPACED = re.compile(r"[-+]?\d{1,3}([ '\u2019]\d{3})+([.,]\d+)?")


def read_table(
    path: str | Path, names: Collection[str] = (), values: Collection[str] = ()
) -> pd.DataFrame:
    """The cells as text, indexed by line, with numbers in plain form.

    Column `names` and cell `values` that the caller expects help to tell a header from data.
    Without a header, the columns are numbered from 0.
    """
    text = read_text(path, MOST_FILE_BYTES)
    with inside(path):
        if "\0" in text:
            raise InputError("not a text table; save it as CSV in UTF-8")
        rows = _body(dict(_records(text, _separator(text))))
        first = next(iter(rows.values()))
        if len(first) > MOST_INPUTS:
            raise InputError(f"there are {len(first):,} columns, but the limit is {MOST_INPUTS:,}")
        frame = pd.DataFrame(np.array(list(rows.values()), object), pd.Index(rows, name="line"))
        if _has_header(frame, names, values):
            frame = frame[[row != first for row in rows.values()]]  # joined files repeat it
            frame.columns = _column_names(first)
            if len(frame) and re.fullmatch(r"[-=:\s]+", "".join(frame.iloc[0])):  # an underline
                frame = frame[1:]
        if frame.empty:
            raise InputError("there is a header, but no row of data")
        columns = {name: _tidied(cells) for name, cells in frame.items()}
        kept = [c for c in columns.values() if any(c.cat.categories) or str(c.name) in first]
        return pd.concat(_plain_numbers(kept), axis=1)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with the number of its line."""
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line + 50:
                raise csv.Error("a quotation mark is not closed")
            if any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}") from None


def _separator(text: str) -> str:
    """The separator that cuts the most lines into equally many cells."""
    sample = "".join(islice(io.StringIO(text[: 1 << 20], None), 40))

    def fit(separator: str) -> float:
        widths = Counter(len(row) for _, row in _records(sample, separator) if len(row) > 1)
        return max(widths.values(), default=0) * (0.5 if separator == " " else 1)

    best = max(SEPARATORS, key=fit)
    return best if fit(best) > (0.45 if best == " " else 0.2) * len(sample.split("\n")[1:]) else ","


def _body(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """The rows without comments and the titles above them, all of one width."""
    widths = Counter(len(row) for row in reversed(rows.values()) if not row[0].startswith("#"))
    width = max(widths, key=widths.__getitem__, default=0)
    rows = {n: row for n, row in rows.items() if len(row) == width or not row[0].startswith("#")}
    # Where rows end in a separator, some may well lack it.
    needed = width - all(not row[-1].strip() for row in rows.values() if len(row) == width)
    top = {n: [cell for cell in row if cell.strip()] for n, row in islice(rows.items(), 40)}
    fullest = max(map(len, top.values()), default=0)
    for line, cells in top.items():
        is_sparse = len(cells) < fullest and len(cells) <= max(1, fullest // 3)
        if not (is_sparse or len(rows[line]) < needed) or number_in(cells[0]) is not None:
            break
        del rows[line]
    for line, row in rows.items():
        if len(row) != width:
            if len(row) < needed or any(map(str.strip, row[width:])):
                raise InputError(f"line {line}: {len(row)} cells, but most rows have {width}")
            rows[line] = [*row, ""][:width]
    if not rows:
        raise InputError("the file has no rows")
    return rows


def _has_header(frame: pd.DataFrame, names: Collection[str], values: Collection[str]) -> bool:
    first = [cell.strip() for cell in frame.iloc[0]]
    if set(map(name_key, names)) & {name_key(c) for c in first if number_in(c) is None}:
        return True
    if len(first) > 3 and first[:-1] == [str(i) for i in range(len(first) - 1)]:
        return True
    is_new = [
        number_in(cell) is None
        and category_of(cell) not in values
        and name_key(cell) not in map(name_key, frame[index].iloc[1:].unique())
        for index, cell in enumerate(first)
    ]
    # A column of names or serial numbers is new in every row, and so says nothing.
    return any(
        new and (sum(is_new) * 2 >= len(first) or frame[index].nunique() * 2 < len(frame))
        for index, new in enumerate(is_new)
    )


def _column_names(header: list[str]) -> list[str]:
    header = [header[0].removeprefix("# "), *header[1:]]  # as NumPy writes it
    names = [" ".join(cell.split()) or f"unnamed {i + 1}" for i, cell in enumerate(header)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}, but names must differ")
    return names


def _tidied(cells: pd.Series) -> pd.Series:
    codes, values = pd.factorize(cells)
    return _recoded(cells, codes, [" ".join(value.split()) for value in values])


def _recoded(cells: pd.Series, codes: np.ndarray, values: list[str]) -> pd.Series:
    merged, categories = pd.factorize(np.array(values, object))
    column = pd.Categorical.from_codes(merged[codes], categories)
    return pd.Series(column, cells.index, name=cells.name)


def _plain_numbers(columns: list[pd.Series]) -> list[pd.Series]:
    """Rewrite decimal commas and grouped digits, in the columns that hold only numbers."""

    def is_number(text: str) -> bool:
        return number_in(text) is not None or any(p.fullmatch(text) for p in (COMMA, POINT, SPACED))

    def marks(texts: Collection[str]) -> set[str]:
        clear = [_ungrouped(text) for text in texts if not EITHER.fullmatch(text)]
        return {m for m, form in ((",", COMMA), (".", POINT)) if any(map(form.fullmatch, clear))}

    found = {
        index: marks(column.cat.categories)
        for index, column in enumerate(columns)
        if all(map(is_number, column.cat.categories))
    }
    in_file = set().union(*found.values())
    for index, own in found.items():
        column, texts = columns[index], list(map(_ungrouped, columns[index].cat.categories))
        doubtful = [text for text in texts if EITHER.fullmatch(text)]
        mark = own or in_file
        if len(mark) != 1 and any("," in text for text in doubtful):
            row = int(column.isin(doubtful).argmax())
            raise InputError(
                f"{place_of(column, row)}: {column.iloc[row]!r} may have a decimal mark or a "
                "thousands separator; save numbers without thousands separators, and with a point"
            )
        plain = [
            text.replace(".", "").replace(",", ".")
            if (mark == {","} if EITHER.fullmatch(text) else COMMA.fullmatch(text))
            else text.replace(",", "")
            for text in texts
        ]
        columns[index] = _recoded(column, column.cat.codes.to_numpy(), plain)
    return columns


def _ungrouped(text: str) -> str:
    return re.sub("[ '\u2019]", "", text) if SPACED.fullmatch(text) else text
