"""The circuit that the MyHDL model, the netlist and the layout are all made from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from random import Random
from typing import NamedTuple

from modpla.chip.gates import GateKind
from modpla.chip.network import Term

# Signals are numbered: the two constants, then whatever rows and gates drive.
LOW, HIGH = 0, 1


class Region(StrEnum):
    DRIVERS = "drivers"
    PLANE = "AND plane"
    ADDERS = "adders"
    READOUT = "readout"
    LOADER = "loader"


class Row(NamedTuple):
    """One row of the AND plane: a transistor for each literal, of which there is at least one."""

    literals: Term
    miss: int  # the signal that is 1 when the term is 0; it is 0 during precharge


class Gate(NamedTuple):
    kind: GateKind
    inputs: tuple[int, ...]  # never a constant, and never one signal twice
    outputs: tuple[int, ...]
    region: Region


class GatePin(NamedTuple):
    gate: int
    position: int


@dataclass(frozen=True)
class Circuit:
    name: str
    input_count: int
    signal_count: int
    rows: tuple[Row, ...]
    gates: tuple[Gate, ...]  # every gate comes after those that drive it
    y: tuple[int, ...]  # may hold constants, and one signal more than once
    # Disjoint groups of gate inputs. Signals may be permuted within each, all at once, without
    # changing `y` or the order of the gates, so the placer picks the shortest wiring.
    swaps: tuple[tuple[GatePin, ...], ...] = ()

    def rewired(self, signals: Mapping[GatePin, int]) -> "Circuit":
        """This circuit with other signals on some gate inputs."""
        gates = tuple(
            gate._replace(
                inputs=tuple(signals.get(GatePin(g, p), old) for p, old in enumerate(gate.inputs))
            )
            for g, gate in enumerate(self.gates)
        )
        return replace(self, gates=gates)

    def shuffled(self, rng: Random) -> "Circuit":
        """This circuit with every group of `swaps` permuted at random."""
        signals: dict[GatePin, int] = {}
        for pins in self.swaps:
            before = [self.gates[gate].inputs[position] for gate, position in pins]
            signals.update(zip(pins, rng.sample(before, len(before)), strict=True))
        return self.rewired(signals)
