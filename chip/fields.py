"""Checks on single fields of a network. Each error names the place, the rule and the value."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from modpla.chip.errors import InputError

_brief = reprlib.Repr()
_brief.maxstring, _brief.maxlevel = 60, 2


def refuse(place: str, rule: str, value: object) -> NoReturn:
    raise InputError(f"{place}: {rule}, but is {_brief.repr(value)}")


@contextmanager
def inside(place: object) -> Iterator[None]:
    """Put `place`, such as a file's path, in front of any InputError from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def as_list(value: Any, place: str, most: int | None = None, least: int = 0) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple | range):
        refuse(place, "must be a list", value)
    if len(value) < least:
        refuse(place, "must not be empty", value)
    if most is not None and len(value) > most:
        raise InputError(f"{place}: there are {len(value):,}, but the limit is {most:,}")
    return value


def as_object(value: Any, place: str, keys: Sequence[str]) -> Mapping[str, Any]:
    """A JSON object that has at least these keys."""
    if not isinstance(value, Mapping):
        refuse(place, f"must be an object with the keys {', '.join(keys)}", value)
    for key in keys:
        if key not in value:
            near = [found for found in value if str(found).strip().lower() == key]
            hint = f" (it must be spelled exactly so, not {near[0]!r})" if near else ""
            raise InputError(f"{place}: the key {key!r} is missing{hint}")
    return value


def as_integer(value: Any, place: str, least: int, most: int) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value == int(value)):
        refuse(place, f"must be an integer from {least} to {most}", value)
    return int(value)


def as_number(value: Any, place: str) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and abs(value) < 1e308):
        refuse(place, "must be a finite number", value)
    return float(value)


def as_integers(values: Sequence[Any], place: str, most: int) -> tuple[int, ...]:
    return tuple(
        value
        if type(value) is int and 0 <= value <= most  # spares naming a place for each
        else as_integer(value, f"{place}[{i}]", 0, most)
        for i, value in enumerate(values)
    )


def as_names(names: Sequence[Any], place: str) -> tuple[str, ...]:
    """Names of inputs or outputs. `place` has a `{}` for the index."""
    first: dict[str, int] = {}
    for i, name in enumerate(names):
        if not isinstance(name, str) or name.encode(errors="replace").decode() != name:
            refuse(place.format(i), "must be Unicode text", name)
        if name.startswith("~"):
            refuse(place.format(i), "must not begin with ~, which marks a complement", name)
        if first.setdefault(name, i) != i:
            refuse(place.format(i), f"must differ from {place.format(first[name])}", name)
    return tuple(map(str, names))
