"""Reads a user's text file, with errors that name it."""

from pathlib import Path

from modpla.chip.errors import InputError


def read_text(path: str | Path, most_bytes: int) -> str:
    """The file as UTF-8 text without a byte-order mark. It may be a pipe."""
    try:
        with open(path, "rb") as file:
            too_large = Path(path).stat().st_size > most_bytes
            data = b"" if too_large else file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if too_large or len(data) > most_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {most_bytes >> 20} MiB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line}: not UTF-8 text; save the file as UTF-8") from None
