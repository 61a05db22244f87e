"""Input vectors: a (count, inputs) array of 0 and 1, and the text file that holds one."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.chip.errors import InputError
from modpla.chip.text_file import read_text

Vectors = NDArray[np.uint8]

MOST_FILE_BYTES = 1 << 30
SEPARATORS = ' \t,;_"\N{NO-BREAK SPACE}'
# Taken for a comment, one of these would drop its vector without a word.
SPREADSHEET_ERROR = r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)"


def read_vectors(path: str | Path, input_count: int) -> Vectors:
    """Read one vector a line, the first character being input 0."""
    text = read_text(path, MOST_FILE_BYTES).replace("\r\n", "\n").replace("\r", "\n")
    if found := re.search(SPREADSHEET_ERROR, text):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{path}: line {line}: {found[0]} is a spreadsheet's error, not a bit")
    text = re.sub("#.*", "", text)
    for separator in SEPARATORS:
        text = text.replace(separator, "")
    characters = np.frombuffer(f"{text}\n".encode(), np.uint8)
    line_ends = characters == ord("\n")
    bits = characters[~line_ends] - np.uint8(ord("0"))
    if bits.max(initial=0) > 1:
        rest = text.lstrip("01\n")
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise InputError(
            f"{path}: line {line}: {rest[0]!r} is not a bit; "
            "a vector holds only 0 and 1, and a title or comment begins with #"
        )
    lengths = np.diff(np.flatnonzero(line_ends), prepend=-1) - 1
    for line in np.flatnonzero((lengths != 0) & (lengths != input_count))[:1]:
        raise InputError(
            f"{path}: line {line + 1}: {lengths[line]} bits, "
            f"but a vector needs one for each of the network's {input_count} inputs"
        )
    if not len(bits):
        raise InputError(f"{path}: the file holds no vector")
    return bits.reshape(-1, input_count)


def write_vectors(vectors: Vectors, path: str | Path) -> None:
    lines = np.pad(vectors + ord("0"), ((0, 0), (0, 1)), constant_values=ord("\n"))
    Path(path).write_bytes(lines.tobytes())


def as_vectors(values: ArrayLike, input_count: int) -> Vectors:
    """Check that `values` are rows of `input_count` bits, and give them the standard type."""
    array = np.asarray(values)
    if array.ndim != 2 or array.shape[1] != input_count:
        raise InputError(f"vectors must have the shape (count, {input_count}), not {array.shape}")
    if array.dtype.kind in "bu":
        are_bits = array.max(initial=0) <= 1
    else:
        are_bits = ((array == 0) | (array == 1)).all()
    if not are_bits:
        raise InputError("vectors must hold only 0 and 1")
    return np.ascontiguousarray(array, np.uint8)
