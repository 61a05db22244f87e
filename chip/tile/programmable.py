"""The programmable chip behind a tile's pins.

The host writes `x` a byte at a time, as for any loaded tile. Those bytes also carry the weights:
a write to an address from 128 up copies them into one word of the cells.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Self, TypeVar

import numpy as np

from modpla.chip.circuit import Circuit, Region
from modpla.chip.errors import InputError
from modpla.chip.hdl.image import ArraySize, Image
from modpla.chip.steps import Step, to_bits, to_numbers
from modpla.chip.synthesis.builder import Builder
from modpla.chip.synthesis.programmable import Write, Writes, buffered, embed_arrays
from modpla.chip.tile.circuit import equals, show_result, tile_inputs
from modpla.chip.tile.pinout import ADDRESS, BYTE, DATA, Pinout

STORE_PIN = 7  # of the address. The lower ones and the data then give the number of a word.
MOST_BYTES, MOST_WORDS = 1 << STORE_PIN, 1 << STORE_PIN + BYTE

Item = TypeVar("Item")


@dataclass(frozen=True)
class ProgrammablePinout(Pinout):
    """Its `y` is the chip's `sums`."""

    image: Image = field(kw_only=True)

    @classmethod
    def for_image(cls, image: Image) -> Self:
        size = image.size
        pinout = cls(tuple(range(size.inputs)), size.inputs, size.output_bits, True, image=image)
        if max(size.inputs, size.output_bits) > BYTE * MOST_BYTES or len(pinout.words) > MOST_WORDS:
            raise InputError(f"a tile's pins cannot address a chip of {size}")
        return pinout

    @property
    def word_width(self) -> int:
        return max(self.image.size.inputs, BYTE)

    @property
    def write_bits(self) -> int:
        return ((self.word_width - 1) // BYTE).bit_length()

    @property
    def words(self) -> list[int]:
        """The masks, then each term's weights, then the carry-pass bits, cut into words."""
        image, size = self.image, self.image.size
        masks, weights = to_bits(image.masks, size.inputs), to_bits(image.rows, size.terms).T
        bits = np.concatenate([masks.ravel(), weights.ravel(), image.passes])
        padded = np.pad(bits, (0, -len(bits) % self.word_width)).astype(np.uint8)
        return to_numbers(padded.reshape(-1, self.word_width))

    def loading(self) -> Iterator[tuple[int, int]]:
        """The address and the data of each write that stores the network."""
        staged: dict[int, int] = {}
        for number, word in enumerate(self.words):
            for address, byte in enumerate(word.to_bytes(-(-self.word_width // BYTE), "little")):
                if staged.get(address) != byte:
                    staged[address] = byte
                    yield address, byte
            yield divmod(MOST_WORDS + number, 1 << BYTE)

    def loading_steps(self, lanes: int) -> Iterator[Step]:
        for write in self.loading():
            address, data = (to_bits([byte], BYTE).repeat(lanes, axis=0) for byte in write)
            pins = {DATA: data, ADDRESS: address}
            yield from (Step(0, pins), Step(1, pins), Step(0, pins))


def in_cells(
    size: ArraySize, items: Iterator[Item]
) -> tuple[list[list[Item]], list[Sequence[Item]], list[Item]]:
    """Deals items out to the stored bits in the order of the words: masks, rows and passes."""
    masks = [[*islice(items, size.inputs)] for _ in range(size.columns)]
    weights = [[*islice(items, size.output_bits)] for _ in range(size.terms)]
    return masks, [*zip(*weights, strict=True)], [*islice(items, size.output_bits)]


def programmable_tile_circuit(pinout: ProgrammablePinout, module: str) -> Circuit:
    build, size = Builder(), pinout.image.size
    data, address = tile_inputs(build)
    build.region, is_store = Region.LOADER, address[STORE_PIN]

    def staged(slot: int) -> int:
        is_addressed = equals(build, [*address[: pinout.write_bits], is_store], slot // BYTE)
        return buffered(build, build.latch(data[slot % BYTE], is_addressed))

    lines = [*map(staged, range(pinout.word_width))]
    number = [is_store, *(data + address)[: (len(pinout.words) - 1).bit_length()]]
    enables = (equals(build, number, 2 * word + 1) for word in count())
    writes = (Write(line, enable) for enable in enables for line in lines)
    sums = embed_arrays(build, size, lines[: size.inputs], Writes(*in_cells(size, writes)))
    show_result(build, pinout, address, sums)
    return build.finish(module)
