"""The circuit that the MyHDL model, the netlist and the layout are all made from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from graphlib import TopologicalSorter
from random import Random
from typing import NamedTuple

from modpla.chip.gates import GateKind
from modpla.chip.network import Term

# Signals are numbered: the two constants, then the inputs and whatever the elements drive.
LOW, HIGH = 0, 1
CLOCK = "clk"  # every circuit has this pin; it is neither a port nor a signal


class Region(StrEnum):
    DRIVERS = "drivers"
    COMPARATORS = "comparators"
    PLANE = "AND plane"
    ADDERS = "adders"
    READOUT = "readout"
    LOADER = "loader"
    LINE_BUFFERS = "line buffers"
    ACCUMULATORS = "accumulators"
    CONTROL = "control"


class Port(NamedTuple):
    name: str
    signals: tuple[int, ...]  # the lowest bit first; an output may hold constants and repeats
    is_bus: bool = True  # if not, it has one signal, and its pin has no index
    must_hold: bool = False  # no bit may change while the clock is low, whether it is read or not

    @property
    def pins(self) -> tuple[str, ...]:
        if not self.is_bus:
            return (self.name,)
        return tuple(f"{self.name}[{place}]" for place in range(len(self.signals)))


class Row(NamedTuple):
    """One row of the AND plane: a transistor for each literal, of which there is at least one."""

    literals: Term  # the `input` of each is a signal, which must hold while the clock is low
    miss: int  # the signal that is 1 when the term is 0; it is 0 during precharge

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(literal.input for literal in self.literals)

    @property
    def outputs(self) -> tuple[int, ...]:
        return (self.miss,)


class Gate(NamedTuple):
    kind: GateKind
    inputs: tuple[int, ...]  # never a constant, and never one signal twice
    outputs: tuple[int, ...]
    region: Region


class Register(NamedTuple):
    """Takes `data` at each rising edge of the clock at which `enable` is 1."""

    data: int
    enable: int
    output: int
    region: Region

    @property
    def inputs(self) -> tuple[int, ...]:
        return self.data, self.enable

    @property
    def outputs(self) -> tuple[int, ...]:
        return (self.output,)


class Latch(NamedTuple):
    """Follows `data` while the clock is at `level` and `enable` is 1, and holds otherwise."""

    data: int
    enable: int  # must hold while the clock is at `level`
    output: int
    level: int
    region: Region

    @property
    def inputs(self) -> tuple[int, ...]:
        return self.data, self.enable

    @property
    def outputs(self) -> tuple[int, ...]:
        return (self.output,)


Element = Row | Gate | Latch | Register


class GatePin(NamedTuple):
    gate: int
    position: int


@dataclass(frozen=True)
class Circuit:
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    signal_count: int
    rows: tuple[Row, ...]
    gates: tuple[Gate, ...]  # every gate comes after the gates that drive it directly
    registers: tuple[Register, ...] = ()  # every loop passes through one
    latches: tuple[Latch, ...] = ()
    # Disjoint groups of gate inputs. Signals may be permuted within each, all at once, without
    # changing an output or a stored bit, so the placer picks the shortest wiring.
    swaps: tuple[tuple[GatePin, ...], ...] = ()

    def port(self, name: str) -> Port:
        return {port.name: port for port in (*self.inputs, *self.outputs)}[name]

    @property
    def storage(self) -> tuple[Register | Latch, ...]:
        return *self.registers, *self.latches

    @property
    def has_races(self) -> bool:
        """Whether some storage closes on the rising edge, which also takes its data away."""
        return bool(self.registers) or any(latch.level == 0 for latch in self.latches)

    @cached_property
    def in_order(self) -> tuple[Row | Gate | Latch, ...]:
        """All elements but the registers, each after those that drive it."""
        elements: list[Row | Gate | Latch] = [*self.latches, *self.rows, *self.gates]
        driver = {signal: k for k, element in enumerate(elements) for signal in element.outputs}
        drivers = {
            k: [driver[signal] for signal in element.inputs if signal in driver]
            for k, element in enumerate(elements)
        }
        return tuple(elements[k] for k in TopologicalSorter(drivers).static_order())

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
