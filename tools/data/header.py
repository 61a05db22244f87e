"""Whether a table's first row names its columns."""

from collections.abc import Collection

from modpla.chip.errors import InputError
from modpla.tools.data.cells import category_of, name_key
from modpla.tools.data.decimals import is_number
from modpla.tools.data.encoding import Encoding

LABEL_NAMES = ("class", "label", "target", "y")
DOUBT = "the first row may be a header or a sample; give --header or --no-header"


def counts_columns(row: Collection[str]) -> bool:
    """As pandas heads columns that have no names. The label may follow."""
    numbers = [cell for cell in row if cell.isdecimal()]
    return len(row) - len(numbers) < 2 < len(numbers) and numbers == [
        *map(str, range(len(numbers)))
    ]


def fits_header(encoding: Encoding, rows: list[list[str]]) -> bool:
    """By what the network knows, and by no other row."""
    cells = [cell for cell in rows[0] if cell]
    categories = {text.casefold() for known in encoding.categories.values() for text in known}
    new = [c for c in cells if not is_number(c) and category_of(c).casefold() not in categories]
    names = set(map(name_key, encoding.columns))
    if 2 * len(names & set(map(name_key, cells))) > len(cells) or names & set(map(name_key, new)):
        return True
    if counts_columns(cells) and len(cells) > 3:
        return True
    has_only_words = not names and len(encoding.categories) == encoding.width
    if counts_columns(cells) or (has_only_words and new == cells):
        raise InputError(DOUBT)
    return len(new) == len(cells) or bool({*map(name_key, new)} & {*LABEL_NAMES[:-1]})


def looks_like_header(label: str | None, rows: list[list[str]]) -> bool:
    """For training: a name is a text that does not recur below it."""
    first, below = rows[0], [row for row in rows[1:2000] if row != rows[0]]
    names, values, numbers = [], [], []
    for cell, *others in zip(first, *below, strict=False):
        kinds = set(map(name_key, set(others)))
        if cell and is_number(cell):
            numbers.append(cell)
        elif cell and name_key(cell) in kinds:
            values.append(cell)
        # In a column of serial numbers or remarks, every cell is new.
        elif cell and (2 * len(kinds) <= len(others) or any(map(is_number, others[:20]))):
            names.append(name_key(cell))
    if {*names} & {name_key(label), *LABEL_NAMES} or (counts_columns(first) and len(first) > 3):
        return True
    if not names:
        return not numbers + values and len(set(first)) == len(first)
    if len(names) <= len(numbers + values):
        raise InputError(DOUBT)
    return True
