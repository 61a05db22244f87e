"""Runs a circuit on many vectors at once, with one bit of a Python integer for each vector."""

from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import HIGH, Circuit, Gate, Latch, Register, Row
from modpla.chip.steps import Levels, Step, lane_count, to_bits, to_numbers


def to_lanes(vectors: NDArray[np.uint8]) -> list[int]:
    """For each input, an integer whose bit v is that input in vector v."""
    return to_numbers(vectors.T)


def from_lanes(lanes: Sequence[int], count: int) -> NDArray[Any]:
    """For each of `count` vectors, the number whose bit j is that vector's bit of lane j."""
    numbers = np.zeros(count, np.uint64 if len(lanes) <= 64 else object)
    for place, lane in enumerate(lanes):
        packed = (lane & (1 << count) - 1).to_bytes((count + 7) // 8, "little")
        bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=count, bitorder="little")
        numbers |= bits.astype(numbers.dtype) << place
    return numbers


def lanes_to_bits(lanes: Sequence[int], count: int) -> NDArray[np.uint8]:
    """The inverse of `to_lanes`. Lanes may be negative: only their low bits have meaning."""
    return to_bits((lane & (1 << count) - 1 for lane in lanes), count).T


class Machine:
    """A circuit at work. It powers up with the clock low, and with any bits in its storage."""

    def __init__(self, circuit: Circuit, count: int, seed: int = 0) -> None:
        self.circuit, self.count, self.clk = circuit, count, 0
        self.lanes = [0] * circuit.signal_count  # of each signal
        self.lanes[HIGH] = -1
        rng = Random(seed)
        for element in circuit.storage:
            self.lanes[element.output] = rng.getrandbits(count)
        self._settle()

    def step(self, clk: int, inputs: Levels) -> None:
        lanes = self.lanes
        if clk and not self.clk:
            taken = {r.output: self._stored(r) for r in self.circuit.registers}
            for output, lane in taken.items():
                lanes[output] = lane
        self.clk = clk
        if self.circuit.latches and inputs:
            self._settle()  # a latch that opens sees the old inputs first
        for name, bits in inputs.items():
            for signal, lane in zip(self.circuit.port(name).signals, to_lanes(bits), strict=True):
                lanes[signal] = lane
        self._settle()

    def read(self, port: str) -> NDArray[np.uint8]:
        return lanes_to_bits([self.lanes[s] for s in self.circuit.port(port).signals], self.count)

    def _stored(self, element: Register | Latch) -> int:
        enable = self.lanes[element.enable]
        return self.lanes[element.data] & enable | self.lanes[element.output] & ~enable

    def _settle(self) -> None:
        lanes = self.lanes
        for element in self.circuit.in_order:
            if isinstance(element, Gate):
                results = element.kind.function(*(lanes[signal] for signal in element.inputs))
                for signal, result in zip(element.outputs, results, strict=True):
                    lanes[signal] = result
            elif isinstance(element, Row):
                lanes[element.miss] = 0
                for signal, inverted in () if self.clk else element.literals:
                    lanes[element.miss] |= lanes[signal] if inverted else ~lanes[signal]
            elif element.level == self.clk:
                lanes[element.output] = self._stored(element)


def play(circuit: Circuit, steps: Sequence[Step], seed: int = 0) -> list[Levels]:
    """For each step, the ports that it expects something of. `seed` sets the power-up state."""
    machine = Machine(circuit, lane_count(steps), seed)
    shown: list[Levels] = []
    for clk, inputs, expected in steps:
        machine.step(clk, inputs)
        shown.append({port: machine.read(port) for port in expected or ()})
    return shown


def execute(circuit: Circuit, vectors: NDArray[np.uint8]) -> NDArray[Any]:
    """`y` for each vector on `x`, from a circuit without storage."""
    machine = Machine(circuit, len(vectors))
    machine.step(0, {"x": vectors})
    return from_lanes([machine.lanes[s] for s in circuit.port("y").signals], len(vectors))
