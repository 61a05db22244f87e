"""Which of a tile's pins carries which bit, and the protocol that a host follows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from modpla.chip.circuit import CLOCK, Circuit
from modpla.chip.errors import InputError
from modpla.chip.steps import Levels, Step, to_bits
from modpla.chip.vector_file import Vectors

BYTE = 8
MOST_BITS = BYTE * 2**BYTE  # that eight address pins reach


def byte_pins(bus: str) -> list[str]:
    return [f"{bus}[{bit}]" for bit in range(BYTE)]


DATA, ADDRESS = "ui_in", "uio_in"
OUTPUT_PORTS = "uo_out", "uio_out", "uio_oe"
UNUSED_PORTS = "ena", "rst_n"

DATA_PINS, ADDRESS_PINS = byte_pins(DATA), byte_pins(ADDRESS)
INPUT_PINS = DATA_PINS + ADDRESS_PINS
OUTPUT_PINS = [pin for port in OUTPUT_PORTS for pin in byte_pins(port)]
CONTROL_PINS = ["ena", CLOCK, "rst_n"]


@dataclass(frozen=True)
class Pinout:
    # The input in each slot, or None where the circuit reads none. A slot is one of INPUT_PINS,
    # or if `is_loaded`, a bit of storage, counted from bit 0 of byte 0.
    slots: tuple[int | None, ...]
    input_count: int
    y_width: int
    is_loaded: bool
    has_bank: bool = False  # whether words are compared as they are written

    @classmethod
    def of(cls, circuit: Circuit, reads_all: bool = False) -> Self:
        """With `reads_all`, inputs that no term reads get their slots too."""
        read = {signal for element in circuit.in_order for signal in element.inputs}
        x = circuit.port("x").signals
        used = {index for index, signal in enumerate(x) if reads_all or signal in read}
        input_count, width = (len(circuit.port(name).signals) for name in "xy")
        for count, what in ((len(used), "inputs in use"), (width, "output bits")):
            if count > MOST_BITS:
                raise InputError(f"a tile takes at most {MOST_BITS} {what}, not {count}")
        free_pins = len(INPUT_PINS) - max(0, width - BYTE)
        is_loaded = width > 2 * BYTE or len(used) > free_pins
        # Inputs keep their own numbers unless closing up the unused ones is what makes them fit.
        if input_count <= (MOST_BITS if is_loaded else free_pins):
            slots = tuple(i if i in used else None for i in range(input_count))
        else:
            slots = tuple(sorted(used))
        return cls(slots, input_count, width, is_loaded)

    def without_spare_inputs(self, input_count: int) -> Self:
        """For a host, which need not write the inputs that an array has beyond its network's."""
        slots = (
            index if index is not None and index < input_count else None for index in self.slots
        )
        return replace(self, slots=tuple(slots), input_count=input_count)

    @property
    def slot_of(self) -> dict[int, int]:
        return {index: slot for slot, index in enumerate(self.slots) if index is not None}

    @property
    def stored_bytes(self) -> list[int]:
        return sorted({slot // BYTE for slot in self.slot_of.values()})

    @property
    def write_bits(self) -> int:
        """How many address pins choose the byte to write."""
        return (max(len(self.slots) - 1, 0) // BYTE).bit_length()

    @property
    def read_bits(self) -> int:
        """How many address pins choose the byte of `y` that shows."""
        return ((self.y_width - 1) // BYTE).bit_length() if self.is_loaded else 0

    @property
    def driven_uio(self) -> range:
        """The bidirectional pins that are outputs: the highest, so that inputs keep the lowest."""
        return range(BYTE if self.is_loaded else 2 * BYTE - max(self.y_width, BYTE), BYTE)

    def shown(self, address: int = 0) -> list[int | None]:
        """The bit of `y` on each pin of `uo_out` and `uio_out`, or None for a pin that is low."""
        bits = [
            *range(BYTE * address, BYTE * (address + 1)),
            *[self.y_width] * self.driven_uio.start,
        ]
        bits += range(BYTE, BYTE + len(self.driven_uio))
        return [bit if bit < self.y_width else None for bit in bits]

    def steps(self, vectors: Vectors, results: Vectors) -> Iterator[Step]:
        """One inference. `results` are the bits of `y` that each vector must give."""
        slots = _gather(vectors, [*self.slots, *[None] * len(INPUT_PINS)])
        enables = np.tile(np.isin(range(BYTE), self.driven_uio), (len(vectors), 1))

        def outputs(address: int) -> Levels:
            bits = np.hstack([_gather(results, self.shown(address)), enables])
            return dict(zip(OUTPUT_PORTS, np.hsplit(bits, len(OUTPUT_PORTS)), strict=True))

        def byte(place: int) -> Vectors:
            return slots[:, BYTE * place : BYTE * (place + 1)]

        def addressed(data: Vectors, address: int) -> Levels:
            return {DATA: data, ADDRESS: to_bits([address], BYTE).repeat(len(data), axis=0)}

        if not self.is_loaded:
            pins: Levels = {DATA: byte(0), ADDRESS: byte(1)}
            yield from (Step(1, pins), Step(0, pins, outputs(0)))
            return
        for address in self.stored_bytes:
            pins = addressed(byte(address), address)
            yield from (Step(0, pins), Step(1, pins), Step(0, pins))
        for address in range(2**self.read_bits):
            yield Step(0, addressed(0 * byte(0), address), outputs(address))


def _gather(bits: Vectors, columns: list[int | None]) -> Vectors:
    return np.pad(bits, ((0, 0), (0, 1)))[:, [-1 if c is None else c for c in columns]]
