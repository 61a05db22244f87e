"""Cuts a CSV or TSV file into cells. What the cells mean is decided elsewhere."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.network import MOST_INPUTS
from modpla.tools.data.table_file import SEPARATORS, TableFile

TOP = 40  # rows that are looked at for the separator and the header

Rows = dict[int, list[str]]  # by the number of the line
# Whether the first of these rows names the columns.
HeaderTest = Callable[[list[list[str]]], bool]


def parse_table(text: str, table: TableFile, is_header: HeaderTest) -> pd.DataFrame:
    """The cells as text, indexed by line. Without a header, the columns are numbered from 0."""
    separator = table.separator or _separator(text)
    rows = dict(_records(text, separator))
    filled = [row for row in rows.values() if any(row) and not row[0].startswith("#")]
    if not filled:
        raise InputError("the file has no rows")
    width = Counter(map(len, reversed(filled))).most_common(1)[0][0]
    if width > MOST_INPUTS:
        raise InputError(f"there are {width:,} columns, but the limit is {MOST_INPUTS:,}")
    # Where rows end in a separator, some may well lack it.
    least = width - (width > 1 and not any(row[-1] for row in filled if len(row) == width))
    rows = {n: row for n, row in rows.items() if len(row) == width or row[0][:1] != "#"}
    names = _take_header(rows, least, is_header if table.header is None else lambda _: table.header)
    last = max((line for line, row in rows.items() if any(row)), default=0)
    for line, row in list(rows.items()):
        if any(row) and (len(row) < least or any(row[width:])):
            raise InputError(f"line {line}: {len(row)} cells, but most rows have {width}")
        if not any(row) and (len(row) < least or not table.empty_rows):
            if table.empty_rows is None and len(row) >= least and line < last:
                raise InputError(
                    f"line {line}: every cell is empty; give --empty-rows if such a row is a "
                    "sample, or --no-empty-rows to skip it"
                )
            del rows[line]
        elif len(row) != width:
            rows[line] = [*row, ""][:width]
    if not rows:
        raise InputError("there is a header, but no row of data")
    frame = pd.DataFrame(
        np.array([*rows.values()], object), pd.Index(rows, name="line"), None, object
    )
    frame = frame.iloc[:, : least if len(names) < width and names else width]
    frame.attrs["separator"] = separator
    return frame.set_axis(names[:width], axis=1) if names else frame


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line + 50:
                raise csv.Error("a quotation mark is not closed")
            yield line, list(map(str.strip, row)) or [""]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}") from None


def _separator(text: str) -> str:
    """The one that cuts most lines into equally many cells. A space is the last resort."""
    top = re.sub('"[^"]*"', "", "".join(islice(io.StringIO(text[: 1 << 20], None), TOP)))
    lines = [re.sub(" +", " ", line.strip(" ")) for line in top.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")]

    def fit(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    fits = {name: fit(mark) for name, mark in SEPARATORS.items() if mark != " "}
    if not fits["tab"] + fits[";"] + fits["|"] or re.search(r"\D,|,\D", top):
        best = [name for name in fits if fits[name] == max(fits.values())]
    else:  # every comma stands between digits, as a decimal mark does
        best = [max(fits, key=lambda name: (fits[name], name != ","))]
    if fits[best[0]] * 5 <= len(lines):
        return " " if fit(" ") > 0.9 * len(lines) else ","
    if len(best) > 1 and best[0] != "tab":
        raise InputError(f"cells may be parted by {' or by '.join(best)}; give --separator")
    return SEPARATORS[best[0]]


def _take_header(rows: Rows, width: int, is_header: Callable[..., bool | None]) -> list[str]:
    """The columns' names, if any. Their row leaves `rows`, with titles, rules and repeats of it."""
    whole = [line for line, row in rows.items() if len(row) >= width and any(row)]
    # A title that a spreadsheet has padded leaves most of its cells empty.
    full = (
        i for i, n in enumerate(whole[:TOP]) if 2 * sum(map(bool, rows[n])) > width or width < 3
    )
    first = next(full, 0)
    first += width == 2 and len(whole) > 1 and not rows[whole[0]][1] and first == 0
    if not is_header([rows[line] for line in whole[first:]]):
        return []
    header = rows[whole[first]]
    for line, row in list(rows.items()):
        is_rule = line == whole[first] + 1 and re.fullmatch(r"[-=: ]*[-=]{2}[-=: ]*", " ".join(row))
        if line <= whole[first] or row == header or is_rule:
            del rows[line]
    header = [header[0].removeprefix("# "), *header[1:]]  # as NumPy writes it
    names = [" ".join(cell.split()) or f"unnamed {i + 1}" for i, cell in enumerate(header)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}, but names must differ")
    return names
