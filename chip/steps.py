"""What a test bench does to the pins of a chip, in the form that every engine plays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from modpla.chip.vector_file import Vectors

# The bits of some ports by name: a column for each bit, and a row for each *lane*. Lanes are
# separate chips, each of which starts at power-up.
Levels = Mapping[str, Vectors]


class Step(NamedTuple):
    """The clock goes to a level, then the inputs change, and then the outputs may be read."""

    clk: int
    inputs: Levels  # a port that is left out stays as it was, and is 0 at first
    expected: Levels | None = None  # what these output ports must then show


# An engine with a chip in it. For each step it gives the ports that the step expects something of.
Player = Callable[[Sequence[Step]], list[Levels]]


def cycle(inputs: Levels, expected: Levels | None = None) -> Iterator[Step]:
    """Inputs that change after a rising edge, and outputs that are read before the next."""
    yield Step(1, inputs)
    yield Step(0, {}, expected)


def lane_count(steps: Sequence[Step]) -> int:
    return next(len(bits) for step in steps for bits in step.inputs.values())


def in_lanes(steps: Iterable[Step], lanes: slice | np.ndarray) -> list[Step]:
    """The same steps for only some of the lanes."""

    def chosen(levels: Levels) -> Levels:
        return {port: bits[lanes] for port, bits in levels.items()}

    return [Step(clk, chosen(inputs), wanted and chosen(wanted)) for clk, inputs, wanted in steps]


def one_by_one(steps: Sequence[Step]) -> Iterator[tuple[int, int, dict[str, int]]]:
    """For an engine with a single chip: the lane, the step's number, and its inputs as numbers."""
    numbers = [{port: to_numbers(bits) for port, bits in step.inputs.items()} for step in steps]
    for lane in range(lane_count(steps)):
        for number, ports in enumerate(numbers):
            yield lane, number, {port: values[lane] for port, values in ports.items()}


def to_numbers(bits: Vectors) -> list[int]:
    packed = np.packbits(np.ascontiguousarray(bits), axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def to_bits(numbers: Iterable[int], width: int) -> Vectors:
    """A row for each number, with its lowest bit first."""
    packed = b"".join(int(number).to_bytes(-(-width // 8), "little") for number in numbers)
    octets = np.frombuffer(packed, np.uint8).reshape(-1, -(-width // 8))
    return np.unpackbits(octets, axis=1, count=width, bitorder="little")
