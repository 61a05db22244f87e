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
    widths = Counter(len(row) for row in reversed(rows.values()) if any(row) and row[0][:1] != "#")
    if not 0 < (width := max(widths, key=widths.__getitem__, default=0)) <= MOST_INPUTS:
        too_wide = f"there are {width:,} columns, but the limit is {MOST_INPUTS:,}"
        raise InputError(too_wide if width else "the file has no rows")
    rows = {n: r for n, r in rows.items() if len(r) == width or (any(r) and r[0][:1] != "#")}
    # Where rows end in a separator, some may well lack it.
    least = width - (not any(row[-1] for row in rows.values() if len(row) == width))
    names = _take_header(rows, least, is_header if table.header is None else lambda _: table.header)
    for line, row in rows.items():
        if len(row) < least or any(row[width:]):
            raise InputError(f"line {line}: {len(row)} cells, but most rows have {width}")
    last = max((line for line, row in rows.items() if any(row)), default=0)
    if (
        table.empty_rows is None
        and (line := next((n for n in rows if not any(rows[n])), last)) < last
    ):
        raise InputError(f"line {line}: every cell is empty; give --empty-rows or --no-empty-rows")
    if not (rows := {line: row for line, row in rows.items() if any(row) or table.empty_rows}):
        raise InputError("there is a header, but no row of data")
    width = min(width, len(names) or width)
    cells = np.array([[*row, ""][:width] for row in rows.values()], object)
    frame = pd.DataFrame(cells, pd.Index(rows, name="line"), names[:width] or None, object)
    frame.attrs["separator"] = separator
    return frame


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
    top = re.sub('"[^"]*"', "0", "".join(islice(io.StringIO(text[: 1 << 20], None), TOP)))
    lines = [" ".join(re.findall("[^ ]+", line)) for line in re.findall(r"(?m)^[^#\n].*", top)]
    fits = {
        mark: max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)
        for mark in SEPARATORS.values()
    }
    if not re.search(r"\D,|,\D", top):  # they may all be decimal marks, so they lose a tie
        fits[","] *= fits[","] > max(fits[mark] for mark in "\t;|")
    has_spaces, most = fits.pop(" ") > 0.9 * len(lines), max(fits.values())
    if most * 5 <= len(lines):
        return " " if has_spaces else ","
    first, *others = (mark for mark in fits if fits[mark] == most)
    if others and first != "\t":
        raise InputError(f"cells may be parted by {first} or by {others[0]}; give --separator")
    return first


def _take_header(rows: Rows, width: int, is_header: Callable[..., bool | None]) -> list[str]:
    """The columns' names, if any. Their row leaves `rows`, with titles, rules and repeats of it."""
    lines = [line for line, row in rows.items() if len(row) >= width and any(row)]
    # A title that a spreadsheet has padded leaves half of its cells empty, and not the first.
    is_full = (2 * sum(map(bool, ["index", *rows[line][1:]])) > width for line in lines[:TOP])
    lines = lines[next((index for index, full in enumerate(is_full) if full), 0) :]
    if not is_header([rows[line] for line in lines]):
        return []
    header = rows[lines[0]]
    for line, row in list(rows.items()):
        is_rule = line == lines[0] + 1 and re.fullmatch(r"[-=: ]*[-=]{2}[-=: ]*", " ".join(row))
        if line <= lines[0] or row == header or is_rule:
            del rows[line]
    header = [header[0].removeprefix("# "), *header[1:]]  # as NumPy writes it
    names = [" ".join(cell.split()) or f"unnamed {i + 1}" for i, cell in enumerate(header)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}, but names must differ")
    return names
