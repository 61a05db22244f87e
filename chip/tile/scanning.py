"""A scanning network behind a tile's pins. Samples come in on `ui`, a byte at each rising edge."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modpla.chip.circuit import Circuit, Region
from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.scan.geometry import Scan
from modpla.chip.scan.protocol import Cycle
from modpla.chip.scan.scanner import ScannerBuilder, embed_scanner
from modpla.chip.steps import Levels, Step, to_bits
from modpla.chip.synthesis.builder import FALSE, TRUE
from modpla.chip.tile.circuit import equals
from modpla.chip.tile.pinout import ADDRESS, BYTE, DATA, OUTPUT_PORTS, UNUSED_PORTS

# Pins of `uio`. Those between `start` and `done` choose the byte of `y` that shows.
VALID, START, SELECT, DONE = 0, 1, 2, 7
MOST_Y_BITS = BYTE << DONE - SELECT


@dataclass(frozen=True)
class StreamPinout:
    scan: Scan
    y_width: int

    def __post_init__(self) -> None:
        if self.y_width > MOST_Y_BITS:
            raise InputError(
                f"a scanning tile takes at most {MOST_Y_BITS} output bits, not {self.y_width}"
            )

    @property
    def sample_bytes(self) -> int:
        return -(-self.scan.sample_width // BYTE)

    @property
    def y_bytes(self) -> int:
        return -(-self.y_width // BYTE)

    @property
    def select_bits(self) -> int:
        return (self.y_bytes - 1).bit_length()

    def steps(self, stream: list[Cycle]) -> Iterator[Step]:
        """The host sets the inputs as it lowers `clk`, reads the outputs, and raises `clk`."""
        lanes = len(stream[0].x)

        def byte(value: int) -> np.ndarray:
            return np.broadcast_to(to_bits([value], BYTE), (lanes, BYTE))

        for x, valid, start, done, y in stream:
            shown: Levels = {}
            if done is not None:
                shown = {"uio_out": byte(done << DONE), "uio_oe": byte(1 << DONE)}
            for select in range(1 if y is None else self.y_bytes):
                pins = {DATA: x, ADDRESS: byte(valid << VALID | start << START | select << SELECT)}
                if y is not None:
                    part = np.pad(y, ((0, 0), (0, BYTE)))[:, BYTE * select :][:, :BYTE]
                    shown = {**shown, "uo_out": part}
                yield Step(0, pins, shown)
            yield Step(1, pins)


def scanning_tile_circuit(network: Network, pinout: StreamPinout, module: str) -> Circuit:
    build = ScannerBuilder()
    for name in UNUSED_PORTS:
        build.input(name)
    x, control = build.input_bus(DATA, BYTE), build.input_bus(ADDRESS, BYTE)
    build.region = Region.LINE_BUFFERS
    for _ in range(pinout.sample_bytes - 1):
        x = [*map(build.delayed, x[:BYTE]), *x]
    y, done = embed_scanner(build, network, pinout.scan, x, control[VALID], control[START])

    build.region = Region.READOUT
    select = control[SELECT : SELECT + pinout.select_bits]
    selects = [equals(build, select, value) for value in range(pinout.y_bytes)]
    shown = [build.any_pair(zip(selects, y[pin::BYTE], strict=False)) for pin in range(BYTE)]
    others = [FALSE] * DONE
    for name, bits in zip(OUTPUT_PORTS, (shown, [*others, done], [*others, TRUE]), strict=True):
        build.output_bus(name, bits)
    return build.finish(module)
