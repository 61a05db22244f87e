"""Clocks chips in MyHDL's simulator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from myhdl import delay
from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK, Circuit
from modpla.chip.execution import from_lanes, lanes_to_bits, to_lanes
from modpla.chip.hdl.kernel import Wire, bus, fresh_kernel, run
from modpla.chip.hdl.mask import mask_chip, signal_name
from modpla.chip.hdl.pins import CYCLES, Pins, Sample, Stimulus
from modpla.chip.steps import Levels, Step, cycle, in_lanes, lane_count
from modpla.chip.vector_file import Vectors

HOLD, HALF_PERIOD = 1, 5  # ns
MOST_LANES = 1 << 15


class Moment(NamedTuple):
    """What the model shows at the end of a step."""

    outputs: Levels
    misses: list[int]  # the lanes of each row


def simulate_mask(circuit: Circuit, vectors: Vectors) -> NDArray[Any]:
    """`y` for each vector on `x`, from the MyHDL model."""
    y = trace(circuit, [*cycle({"x": vectors})])[-1].outputs["y"]
    return from_lanes(to_lanes(y), len(y))


def trace(circuit: Circuit, steps: Sequence[Step]) -> list[Moment]:
    """Plays the steps on the MyHDL model, for MOST_LANES lanes at a time."""
    count = lane_count(steps)
    lanes = min(count, MOST_LANES)
    outputs = [{port.name: [0] * len(port.signals) for port in circuit.outputs} for _ in steps]
    misses = [[0] * len(circuit.rows) for _ in steps]

    def record(number: int, first: int) -> None:
        for name, bits in outputs[number].items():
            for place in range(len(bits)):
                bits[place] |= int(pins[name][(place + 1) * lanes : place * lanes]) << first
        for place, row in enumerate(circuit.rows):
            misses[number][place] |= int(wires[signal_name(row.miss)]) << first

    def bench() -> Iterator[Any]:
        for first in range(0, count, lanes):
            for number, (clk, inputs, _) in enumerate(in_lanes(steps, slice(first, first + lanes))):
                pins[CLOCK].next = -clk
                if circuit.storage:
                    yield delay(HOLD)
                for name, bits in inputs.items():
                    for line, word in zip(lines[name], to_lanes(bits), strict=True):
                        line.next = word
                yield delay(HALF_PERIOD)
                record(number, first)

    with fresh_kernel():
        lines = {port.name: [bus(lanes) for _ in port.signals] for port in circuit.inputs}
        pins: dict[str, Wire] = {
            p.name: lines[p.name] if p.is_bus else lines[p.name][0] for p in circuit.inputs
        }
        pins |= {port.name: bus(lanes * len(port.signals)) for port in circuit.outputs}
        pins[CLOCK] = bus(lanes)
        chip = mask_chip(circuit, pins)
        wires = inner_signals(chip)
        run(chip, bench())
    return [
        Moment({name: lanes_to_bits(bits, count) for name, bits in ports.items()}, rows)
        for ports, rows in zip(outputs, misses, strict=True)
    ]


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
    steps: Iterable[Stimulus],
    samples: list[Sample],
    watch: Callable[[], None] = lambda: None,
) -> Iterator[Any]:
    """A process that applies the steps and appends a sample for each.

    It calls `watch` at the end of each half of each cycle.
    """
    clk, ready = signals[CLOCK], signals[pins.ready] if pins.ready else True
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
