"""What a chip must do, stated apart from its circuit, in the form that every check takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from modpla.chip.circuit import Circuit
from modpla.chip.network import Network
from modpla.chip.synthesis import synthesise
from modpla.chip.tile.circuit import tile_circuit
from modpla.chip.tile.pinout import Pinout
from modpla.chip.vector_file import Vectors
from modpla.layout.verify.transistors import Extracted
from modpla.sim.bench import Bench, macro_bench
from modpla.sim.proof import prove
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

    @cached_property
    def circuit(self) -> Circuit:
        return synthesise(self.network)

    def bench(self, vectors: Vectors) -> Bench:
        return macro_bench(self.network, vectors)

    def prove(self, extracted: Extracted) -> list[str]:
        return prove(self.network, extracted)


@dataclass(frozen=True)
class TileSpecification:
    network: Network  # its name is that of the tile's module

    @cached_property
    def pinout(self) -> Pinout:
        return Pinout.of(synthesise(self.network))

    @cached_property
    def circuit(self) -> Circuit:
        return tile_circuit(self.network, self.pinout, self.network.name)

    def bench(self, vectors: Vectors) -> Bench:
        return tile_bench(self.network, self.pinout, vectors)

    def prove(self, extracted: Extracted) -> list[str]:
        return prove_tile(self.network, self.pinout, extracted)
