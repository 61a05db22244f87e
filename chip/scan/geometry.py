"""The frame and the window of a scanning network, and what each of its inputs reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer, as_list, refuse

MOST_VALUES = 16_384  # in a frame
MOST_BITS = 16
AXES = ("row", "column")


class Tap(NamedTuple):
    """Whether one channel of the sample at this place in the window is above a number."""

    row: int
    column: int
    channel: int = 0
    above: int = 0


class PositionTest(NamedTuple):
    """Whether the window's first row or column is at least this one of the frame."""

    axis: str
    at_least: int


@dataclass(frozen=True)
class Scan:
    """Making one checks every rule."""

    frame: tuple[int, int, int]  # height, width and channels
    window: tuple[int, int]  # height and width
    bits: int  # of each channel of a sample, which is an unsigned integer
    inputs: tuple[Tap | PositionTest, ...]  # one for each input of the network

    def __post_init__(self) -> None:
        frame = _sizes(self.frame, "scan.frame", "height, width and channels", 3)
        if prod(frame) > MOST_VALUES:
            raise InputError(
                f"scan.frame: it has {prod(frame):,} values, but the limit is {MOST_VALUES:,}"
            )
        window = _sizes(self.window, "scan.window", "height and width", 2)
        if window[0] > frame[0] or window[1] > frame[1]:
            refuse("scan.window", f"must fit in the frame of {frame[0]} x {frame[1]}", list(window))
        bits = as_integer(self.bits, "scan.bits", 1, MOST_BITS)
        vars(self).update(frame=frame, window=window, bits=bits)
        inputs = enumerate(as_list(self.inputs, "scan.inputs", MOST_VALUES))
        vars(self).update(inputs=tuple(self._checked(x, f"scan.inputs[{i}]") for i, x in inputs))

    def __str__(self) -> str:
        window, frame = ("x".join(map(str, sizes)) for sizes in (self.window, self.frame))
        return f"a {window} window on {frame} frames"

    @property
    def positions(self) -> tuple[int, int]:
        """In how many rows and columns the window can begin."""
        return self.frame[0] - self.window[0] + 1, self.frame[1] - self.window[1] + 1

    @property
    def sample_count(self) -> int:
        return self.frame[0] * self.frame[1]

    @property
    def sample_width(self) -> int:
        """Bits in `x`."""
        return self.frame[2] * self.bits

    def spans(self, literals: Iterable[tuple[int, bool]]) -> list[range]:
        """The rows and the columns of the positions that pass a term's position tests."""
        firsts, ends = [0, 0], list(self.positions)
        for index, inverted in literals:
            if isinstance(test := self.inputs[index], PositionTest):
                axis = AXES.index(test.axis)
                if inverted:
                    ends[axis] = min(ends[axis], test.at_least)
                else:
                    firsts[axis] = max(firsts[axis], test.at_least)
        return list(map(range, firsts, ends))

    def vectors_of(self, frames: NDArray[Any]) -> NDArray[np.uint8]:
        """For each frame of integers, its samples' `x` one after another."""
        values = np.ascontiguousarray(frames, "u1" if self.bits <= 8 else "<u2")
        bits = np.unpackbits(values.view(np.uint8).ravel(), bitorder="little")
        words = bits.reshape(-1, 8 * values.itemsize)[:, : self.bits]
        return words.reshape(len(frames), prod(self.frame) * self.bits)

    def frames_of(self, vectors: NDArray[np.uint8]) -> NDArray[Any]:
        """The inverse of `vectors_of`: frames by rows by columns by channels."""
        size = -(-self.bits // 8)
        words = vectors.reshape(-1, self.bits)
        if spare := 8 * size - self.bits:
            words = np.pad(words, ((0, 0), (0, spare)))
        values = np.packbits(words.ravel(), bitorder="little").view(f"<u{size}")
        return values.reshape(-1, *self.frame)

    def saved(self) -> dict[str, Any]:
        return vars(self) | {"inputs": [source._asdict() for source in self.inputs]}

    def _checked(self, source: Any, place: str) -> Tap | PositionTest:
        if isinstance(source, Tap):
            ends = (*self.window, self.frame[2], 2**self.bits - 1)
            fields = zip(source, Tap._fields, ends, strict=True)
            return Tap(*(as_integer(v, f"{place}.{key}", 0, end - 1) for v, key, end in fields))
        if not isinstance(source, PositionTest):
            refuse(place, "must be a Tap or a PositionTest", source)
        if source.axis not in AXES:
            refuse(f"{place}.axis", "must be row or column", source.axis)
        last = self.positions[AXES.index(source.axis)] - 1
        return PositionTest(source.axis, as_integer(source.at_least, f"{place}.at_least", 0, last))


def _sizes(value: Any, place: str, meaning: str, count: int) -> tuple[int, ...]:
    if len(sizes := as_list(value, place)) != count:
        refuse(place, f"must give the {meaning}", value)
    return tuple(as_integer(size, f"{place}[{i}]", 1, MOST_VALUES) for i, size in enumerate(sizes))
