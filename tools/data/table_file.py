"""What a user can say about a table, where its text leaves doubt. Importing this is cheap."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

import click

from modpla.chip.errors import InputError

SEPARATORS = {"tab": "\t", ";": ";", ",": ",", "|": "|", "space": " "}


@dataclass(frozen=True)
class TableFile(os.PathLike):
    """A path, with the options of the same names. It may stand wherever a data file's path may."""

    path: str | os.PathLike
    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    empty_rows: bool | None = None  # whether a row without any value is a sample
    missing: Sequence[str] = ()
    # For training. A column is given by its name, or its number from 1.
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    sample_weight: str | None = None

    def __post_init__(self) -> None:
        separator = {**SEPARATORS, "\\t": "\t"}.get(self.separator or "", self.separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise InputError(f"a separator must be one character, tab or space, not {separator!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"a decimal mark must be . or , but is {self.decimal!r}")
        vars(self)["separator"] = separator
        for name in ("missing", "ignore", "categorical", "numeric"):
            value = getattr(self, name)
            vars(self)[name] = (value,) if isinstance(value, str) else tuple(map(str, value))

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return str(self.path)


def as_table_file(path: str | os.PathLike) -> TableFile:
    return path if isinstance(path, TableFile) else TableFile(path)


_TEXT_OPTIONS = (
    click.option("--separator", metavar="CHAR", help="Between a table's cells; also tab or space."),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The table's decimal mark."),
    click.option(
        "--empty-rows/--no-empty-rows", default=None, help="Whether a row of empty cells counts."
    ),
)


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options for a table's text. They reach the command inside `data`, a `TableFile`."""

    @wraps(command)
    def bundled(data: str | None, **options: Any) -> Any:
        names = [f.name for f in fields(TableFile) if f.name in options]
        # A command's own --missing, of a single value, stays with it.
        own = {n: options.pop(n) for n in names if n != "missing" or type(options[n]) is tuple}
        return command(data=data and TableFile(data, **own), **options)

    for option in reversed(_TEXT_OPTIONS):
        bundled = option(bundled)
    return bundled


missing_option = click.option(
    "--missing", multiple=True, metavar="TEXT", help="Another mark for a missing value."
)
