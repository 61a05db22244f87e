"""A network as the bits that the paper's chips store."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.errors import InputError
from modpla.chip.execution import to_lanes
from modpla.chip.network import Network, Output
from modpla.chip.reference import read_out


@dataclass(frozen=True)
class ArraySize:
    inputs: int
    terms: int
    output_bits: int
    complements: bool = False  # a second input block, fed with the inverse of each input

    @property
    def columns(self) -> int:
        """Columns of input cells."""
        return self.terms * (1 + self.complements)

    def __str__(self) -> str:
        return (
            f"{self.inputs} inputs {'with' if self.complements else 'without'} complements, "
            f"{self.terms} terms and {self.output_bits} output bits"
        )


@dataclass(frozen=True)
class Image:
    size: ArraySize
    masks: tuple[int, ...]  # each term's plain literals, then each term's complemented ones
    rows: tuple[int, ...]  # for each output bit, that bit of each term's weight
    passes: tuple[int, ...]  # for each output bit, 1 if its carries go on to the next


def group_width(output: Output) -> int:
    """The output bits that one sum takes.

    The cells wrap only at powers of two, so any other modulus gets room for its whole sum.
    """
    if output.modulus == 1 << output.width:
        return output.width
    return max(1, sum(output.weights).bit_length())


def needed_size(network: Network) -> ArraySize:
    if network.comparisons:
        raise InputError(
            f"{network.name} compares words, but an array of cells has no comparators; "
            "make the network without --input-bits"
        )
    if network.scan:
        raise InputError("only the mask variant can scan; `convert --unroll` suits the others")
    return ArraySize(
        len(network.inputs),
        max(1, len(network.terms)),
        sum(map(group_width, network.outputs)),
        any(literal.inverted for term in network.terms for literal in term),
    )


def check_room(network: Network, needed: ArraySize, size: ArraySize) -> None:
    if any(need > have for need, have in zip(astuple(needed), astuple(size), strict=True)):
        raise InputError(f"{network.name} needs {needed}, but the chip has {size}")


def make_image(network: Network, size: ArraySize | None = None) -> Image:
    """Place the network in the lowest cells of a chip of this size, and clear the rest."""
    needed = needed_size(network)
    size = size or needed
    check_room(network, needed, size)
    masks = [0] * size.columns
    for t, term in enumerate(network.terms):
        for literal in term:
            masks[t + size.terms * literal.inverted] |= 1 << literal.input
    rows, passes = [], []
    for output in network.outputs:
        width = group_width(output)
        bits = np.array(output.weights, np.int64)[:, None] >> np.arange(width) & 1
        rows += to_lanes(bits.astype(np.uint8))
        passes += [1] * (width - 1) + [0]
    spare = [0] * (size.output_bits - len(rows))
    return Image(size, tuple(masks), tuple(rows + spare), tuple(passes + spare))


def read_sums(network: Network, words: list[int]) -> NDArray[Any]:
    """`y` for each value of a chip's `sums` pins."""
    return read_out(network, split_sums(network, words))


def split_sums(network: Network, words: list[int]) -> NDArray[np.int64]:
    """Each output's sum, for each value of those pins."""
    totals = np.empty((len(words), len(network.outputs)), np.int64)
    place = 0
    for j, output in enumerate(network.outputs):
        width = group_width(output)
        totals[:, j] = [(word >> place) % (1 << width) % output.modulus for word in words]
        place += width
    return totals
