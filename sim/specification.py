"""What a chip must do, stated apart from its circuit, in the form that every check takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from modpla.chip.circuit import Circuit
from modpla.chip.network import Network
from modpla.chip.synthesis import synthesise
from modpla.chip.synthesis.array import MaskArray
from modpla.chip.tile.circuit import smallest_pinout, tile_circuit
from modpla.chip.tile.pinout import BYTE, Pinout
from modpla.chip.tile.scanning import StreamPinout, scanning_tile_circuit
from modpla.chip.vector_file import Vectors
from modpla.layout.verify.transistors import Extracted
from modpla.sim.bench import Bench, frame_stream, macro_bench
from modpla.sim.proof import prove
from modpla.sim.proof.scanner import prove_scanner, prove_scanning_tile
from modpla.sim.proof.tile import prove_tile
from modpla.sim.tile import tile_bench


class Specification(Protocol):
    """A new form of chip gives these three, and gets every check."""

    @property
    def circuit(self) -> Circuit: ...

    def bench(self, vectors: Vectors) -> Bench:
        """The steps that apply each vector, with the reference perceptron's results."""

    def prove(self, extracted: Extracted) -> list[str]:
        """What stands in the way of a proof for all inputs."""


@dataclass(frozen=True)
class MacroSpecification:
    network: Network
    array: MaskArray | None = None  # if that is the style

    @cached_property
    def circuit(self) -> Circuit:
        return synthesise(self.network)

    def bench(self, vectors: Vectors) -> Bench:
        return macro_bench(self.network, vectors)

    def prove(self, extracted: Extracted) -> list[str]:
        if self.network.scan:
            return prove_scanner(self.network, self.network.scan, extracted)
        return prove(self.network, extracted, self.array.plan if self.array else None)


@dataclass(frozen=True)
class TileSpecification:
    network: Network  # its name is that of the tile's module
    array: MaskArray | None = None

    @cached_property
    def pinout(self) -> Pinout:
        plain = Pinout.of(synthesise(self.network), reads_all=self.array is not None)
        return smallest_pinout(self.network, plain)

    @cached_property
    def circuit(self) -> Circuit:
        return tile_circuit(self.network, self.pinout, self.network.name)

    def bench(self, vectors: Vectors) -> Bench:
        return tile_bench(self.network, self.pinout, vectors)

    def prove(self, extracted: Extracted) -> list[str]:
        plan = self.array.plan if self.array else None
        return prove_tile(self.network, self.pinout, extracted, plan)


@dataclass(frozen=True)
class ScanningTileSpecification:
    network: Network  # its name is that of the tile's module
    pinout: StreamPinout

    @cached_property
    def circuit(self) -> Circuit:
        return scanning_tile_circuit(self.network, self.pinout, self.network.name)

    def bench(self, vectors: Vectors) -> Bench:
        stream = frame_stream(self.network, self.pinout.scan, vectors, BYTE)
        return Bench([*self.pinout.steps(stream)])

    def prove(self, extracted: Extracted) -> list[str]:
        return prove_scanning_tile(self.network, self.pinout, extracted)


def tile_specification(
    network: Network, array: MaskArray | None = None
) -> TileSpecification | ScanningTileSpecification:
    if network.scan:
        return ScanningTileSpecification(network, StreamPinout(network.scan, network.y_width))
    return TileSpecification(network, array)
