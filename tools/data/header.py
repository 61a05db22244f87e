"""Whether a table's first row names its columns."""

from collections.abc import Collection

from modpla.chip.errors import InputError
from modpla.tools.data.cells import category_of, name_key, number_in
from modpla.tools.data.decimals import is_number
from modpla.tools.data.encoding import Encoding

LABEL_NAMES = ("class", "label", "target", "y")
MOST_COUNTED_BY_CHANCE = 4  # cells of a sample that might read 0, 1, 2, 3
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
    keys, names = set(map(name_key, cells)), set(map(name_key, encoding.columns))
    telling = {name for name in names if not (name.isdecimal() and len(name) == 1)}
    if 2 * len(telling & keys) > len(cells) or names & set(map(name_key, new)):
        return True
    is_numbered = counts_columns(cells) or (bool(names) and names <= keys)
    if is_numbered and len(cells) > MOST_COUNTED_BY_CHANCE:
        return True
    has_only_words = not names and len(encoding.categories) == encoding.width
    if is_numbered or (has_only_words and new == cells):
        raise InputError(DOUBT)
    return len(new) == len(cells) or bool({*map(name_key, new)} & {*LABEL_NAMES[:-1]})


def looks_like_header(label: str | None, rows: list[list[str]]) -> bool:
    """For training: a name is a text that does not recur below it."""
    first, below = rows[0], [row for row in rows[1:2000] if row != rows[0]]
    names, values, numbers = list[str](), list[str](), list[str]()
    for cell, *others in zip(first, *below, strict=False):
        kinds = set(map(name_key, set(others)))
        if cell and is_number(cell):
            (names if _stands_apart(cell, others) else numbers).append(cell)
        elif cell and name_key(cell) in kinds:
            values.append(cell)
        # In a column of serial numbers or remarks, every cell is new.
        elif cell and (2 * len(kinds) <= len(others) or any(map(is_number, others[:20]))):
            names.append(name_key(cell))
    if {*names} & {name_key(label), *LABEL_NAMES} or counts_columns(first):
        return True
    if not names:
        return not numbers + values and len(set(first)) == len(first)
    if len(names) > len(numbers + values) and (len(names) > 2 or not all(map(is_number, names))):
        return True
    if sum(map(is_number, names)) == len(names) <= len(numbers + values):
        return False
    raise InputError(DOUBT)


def _stands_apart(cell: str, others: list[str]) -> bool:
    """As a year or a wavelength does from the measurements under it."""
    first, *below = (number_in(text) or 0 for text in (cell, *others[:200]))
    return len(below) > 9 and abs(first - below[0]) > 3 * (max(below) - min(below)) > 0
