"""Tells the kinds of data file apart, and names those that are not read."""

import os
import re
from pathlib import Path

import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.text_file import read_text
from modpla.tools.data import arrays, pla
from modpla.tools.data.cells import without_marks
from modpla.tools.data.table import HeaderTest, parse_table
from modpla.tools.data.table_file import TableFile

MOST_TABLE_BYTES = 256 << 20
# By how the file starts.
_WORKBOOK = re.compile(rb"\xd0\xcf\x11\xe0|PK\x03\x04.*(xl/|Content_Types|opendocument)", re.DOTALL)
_NOT_TABLES = {
    "a Parquet file": rb"PAR1",
    "an Arrow or Feather file": rb"ARROW1",
    "an HDF5 file": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d",
    "an SQLite database": rb"SQLite format",
    "a pickle": rb"\x80[\x02-\x05]",
    "a compressed file": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ",
}
_OTHER_TEXTS = {
    "an ARFF file": r"(?im)^[ \t]*@(relation|attribute)\s",
    "a JSON file": r'\A\s*(\{\s*"|\[\s*[\[{])',
    "an HTML or XML file": r"(?i)\A\s*<(\?xml|!doctype|html|table)",
    "a LIBSVM file": r"\A\S+( \d+:[-+.\de]+){2,} *\r?\n",
    "a binary file": r"\x00",
}


def head_of(path: str | os.PathLike) -> bytes:
    """The start of a file. A pipe can be read only once, so it is not looked into."""
    if Path(path).exists() and not Path(path).is_file():
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(1 << 16)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def kind_of(path: str | os.PathLike) -> str:
    """`numpy`, `pla` or `table`, by the name or else the contents."""
    head = head_of(path)
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods") or _WORKBOOK.match(head[:1000]):
        raise InputError(f"{path}: a spreadsheet's workbook is not read; save the sheet as CSV")
    if head.startswith(arrays.MAGIC):
        return "numpy"
    return "pla" if suffix in (".pla", ".esop") or pla.looks_like_pla(head) else "table"


def read_table(table: TableFile, is_header: HeaderTest) -> pd.DataFrame:
    head = head_of(table)
    others = [name for name, start in _NOT_TABLES.items() if re.match(start, head)]
    text = "" if others else read_text(Path(table), MOST_TABLE_BYTES)
    others += [name for name, sign in _OTHER_TEXTS.items() if re.search(sign, text[: 1 << 20])]
    with inside(table):
        if others:
            raise InputError(f"this is {others[0]}, which is not read; save the table as CSV")
        frame = parse_table(text, table, is_header)
    for name, cells in frame.items() if table.missing else ():
        frame[name] = without_marks(cells, table.missing)
    return frame
