"""Clocks chips in MyHDL's simulator."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from myhdl import delay
from numpy.typing import NDArray

from modpla.chip.circuit import Circuit
from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.hdl.kernel import Wire, bus, fresh_kernel, run
from modpla.chip.hdl.mask import mask_chip, signal_name
from modpla.chip.hdl.pins import CYCLES, Pins, Sample, Step
from modpla.chip.vector_file import Vectors

HOLD, HALF_PERIOD = 1, 5  # ns
MOST_LANES = 1 << 15


class Phase(NamedTuple):
    """What the mask-programmed chip shows for each vector, in one half of the clock cycle."""

    y: NDArray[Any]
    misses: list[int]  # the lanes of each row


class Cycle(NamedTuple):
    """One clock cycle of as many chips as there are vectors, each in a lane of its own."""

    vectors: Vectors
    precharge: Phase
    evaluate: Phase


def simulate_mask(circuit: Circuit, vectors: Vectors) -> NDArray[Any]:
    """`y` for each vector, from the MyHDL model."""
    return results(mask_cycles(circuit, vectors))


def results(cycles: list[Cycle]) -> NDArray[Any]:
    return np.concatenate([cycle.evaluate.y for cycle in cycles])


def mask_cycles(circuit: Circuit, vectors: Vectors) -> list[Cycle]:
    """Precharge and evaluate, as often as it takes to give each vector a lane."""
    batches = [vectors[k : k + MOST_LANES] for k in range(0, len(vectors), MOST_LANES)]
    lanes = len(batches[0])
    cycles: list[Cycle] = []

    def phase(count: int) -> Phase:
        words = [int(y[(place + 1) * lanes : place * lanes]) for place in range(len(circuit.y))]
        misses = [int(wires.get(signal_name(row.miss), 0)) for row in circuit.rows]
        return Phase(from_lanes(words, count), misses)

    def bench() -> Iterator[Any]:
        for batch in batches:
            clk.next = -1
            for line, word in zip(x, to_lanes(batch), strict=True):
                line.next = word
            yield delay(HALF_PERIOD)
            precharge = phase(len(batch))
            clk.next = 0
            yield delay(HALF_PERIOD)
            cycles.append(Cycle(batch, precharge, phase(len(batch))))

    with fresh_kernel():
        x = [bus(lanes) for _ in range(circuit.input_count)]
        clk, y = bus(lanes), bus(lanes * len(circuit.y))
        chip = mask_chip(circuit, x, clk, y)
        wires = inner_signals(chip)
        run(chip, bench())
    return cycles


def inner_signals(block: Any) -> dict[str, Wire]:
    """The signals of a block and of the unnamed blocks inside it, by name."""
    signals = dict(block.sigdict)
    for inner in block.subs:
        if inner.name is None:
            signals |= inner_signals(inner)
    return signals


def clock_steps(
    pins: Pins,
    signals: dict[str, Wire],
    steps: Iterable[Step],
    samples: list[Sample],
    watch: Callable[[], None] = lambda: None,
) -> Iterator[Any]:
    """A process that applies the steps and appends a sample for each.

    It calls `watch` at the end of each half of each cycle.
    """
    clk, ready = signals["clk"], signals[pins.ready] if pins.ready else True
    hold, rest, half = delay(HOLD), delay(HALF_PERIOD - HOLD), delay(HALF_PERIOD)
    clk.next = 1
    for step in steps:
        yield hold
        for name in pins.inputs:
            signals[name].next = step.get(name, 0)
        cycles, finished = 0, False
        while not finished:
            yield half if cycles else rest
            watch()
            clk.next = 0
            yield half
            watch()
            clk.next = 1
            cycles, finished = cycles + 1, bool(ready)
        samples.append({name: int(signals[name]) for name in pins.outputs} | {CYCLES: cycles})
    yield hold
