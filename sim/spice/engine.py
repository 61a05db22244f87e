"""Clocks a whole extracted macro in ngspice."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK
from modpla.chip.errors import InputError
from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.steps import Levels, Player, Step, lane_count
from modpla.chip.vector_file import Vectors, as_vectors
from modpla.layout.cells import POWER
from modpla.layout.process.corners import Corner
from modpla.layout.timing.activity import Activity
from modpla.layout.timing.analysis import time_corner
from modpla.layout.timing.graph import INPUT_SLEW, OUTPUT_LOAD, Floats, TimingGraph
from modpla.layout.timing.limits import PORT_OHMS
from modpla.layout.timing.table import FALL
from modpla.layout.verify.transistors import Extracted
from modpla.sim.errors import SimulationError
from modpla.sim.spice.ngspice import QUICK, Drive, Experiment, Waves, run_experiment
from modpla.sim.vectors import directed_vectors

NOISE_MARGIN = 0.1  # an output further than this from a supply has not settled
VECTORS_PER_RUN = 32
MOST_TRANSISTORS = 10_000  # 6,000 already take ngspice minutes for one vector
PERIODS_PER_STEP = 1.5
START = 1.0
SCATTER = 0.3


class SpiceError(SimulationError):
    """An output stands at neither supply when it is read."""


class Cycles(NamedTuple):
    y: NDArray[Any]
    settling: Floats  # ns from the falling clock to the last edge of `y`
    energy: Floats  # pJ, from the supply and the input pins


def simulate_spice(
    extracted: Extracted, vectors: Vectors, corner: Corner | None = None
) -> NDArray[Any]:
    """The macro's `y` for each vector, with the capacitances of its wires."""
    _check_size(extracted)
    vectors, graph = as_vectors(vectors, len(extracted.bus("x"))), TimingGraph(extracted)
    corner = corner or graph.corners.typical
    results = [
        run_cycles(graph, vectors[start : start + VECTORS_PER_RUN], corner).y
        for start in range(0, len(vectors), VECTORS_PER_RUN)
    ]
    return np.concatenate([from_lanes([0], 0), *results])


def spice_player(extracted: Extracted) -> Player:
    """Plays steps at the typical corner."""
    _check_size(extracted)
    graph = TimingGraph(extracted)
    return partial(play_in_spice, graph, corner=graph.corners.typical, pace=slow_pace(graph))


def slow_pace(graph: TimingGraph) -> float:
    """Nanoseconds that are enough for any one step, at any corner."""
    return PERIODS_PER_STEP * time_corner(graph, graph.corners.slow).period


def _check_size(extracted: Extracted) -> None:
    if len(extracted) > MOST_TRANSISTORS:
        raise InputError(
            f"the spice engine takes at most {MOST_TRANSISTORS:,} transistors, but "
            f"{extracted.name} has {len(extracted):,}: `modpla signoff` simulates its worst parts"
        )


def varied_vectors(network: Network) -> Vectors:
    """Directed vectors, beginning with one for each result."""
    pool = np.random.default_rng(0).permutation(directed_vectors(network))
    firsts = np.unique(evaluate(network, pool), return_index=True)[1]
    return np.concatenate([pool[firsts], np.delete(pool, firsts, 0)])


def telling_vectors(network: Network, graph: TimingGraph, count: int, corner: Corner) -> Vectors:
    """By turns two vectors of which the second settles late, and one with a new result."""
    varied = np.resize(varied_vectors(network), (-(-count // 3), len(network.inputs)))
    # The model's slowest input need not be ngspice's, so all searches but one blur its delays.
    model = Activity(graph, corner, time_corner(graph, corner).setup(FALL))
    threes = ([*model.slow_change(k, SCATTER * (k > 0)), each] for k, each in enumerate(varied))
    return np.concatenate([*threes])[:count]


def run_cycles(
    graph: TimingGraph,
    vectors: Vectors,
    corner: Corner,
    period: float | None = None,
    log: Path | None = None,
) -> Cycles:
    """Evaluate each vector in turn. Without a `period`, the clock is slow enough for any corner.

    At a timed corner, `x` comes as late as its setup time allows.
    """
    chip = graph.extracted
    period = period or 3 * time_corner(graph, graph.corners.slow).period
    is_timed = corner in graph.corners.timed
    setup = time_corner(graph, corner).setup(FALL) if is_timed else period
    # A pin follows its source by about this many ns.
    charging = PORT_OHMS * graph.loads(graph.corners.typical) / 1e6
    falls = START + period * np.arange(len(vectors))
    rises = falls + period / 2
    clock = sorted([(time, 0) for time in falls] + [(time, 1) for time in rises])
    drives = {graph.inputs[CLOCK]: Drive(1, clock, INPUT_SLEW)}
    for net, levels in zip(chip.bus("x"), vectors.T.tolist(), strict=True):
        times = np.maximum(falls + period - setup - charging[net], rises)
        changes = list(zip(times, [*levels[1:], levels[0]], strict=True))
        drives[net] = Drive(levels[0], changes, INPUT_SLEW, PORT_OHMS)
    y = chip.bus("y")
    waves, bits = drive_pins(graph, drives, y, rises, falls[-1] + period, corner, log)

    edges = np.concatenate([waves.crossings(net) for net in y])
    settling = [
        edges[edges < rise].max(initial=fall) - fall
        for fall, rise in zip(falls, rises, strict=True)
    ]
    sources = [chip.ports[POWER], *drives]
    charge = [sum(waves.charge(net, t, t + period) for net in sources) for t in falls]
    return Cycles(
        from_lanes(to_lanes(bits), len(vectors)),
        np.array(settling),
        np.array(charge) * corner.volts / 1000,
    )


def play_in_spice(
    graph: TimingGraph, steps: Sequence[Step], corner: Corner, pace: float, log: Path | None = None
) -> list[Levels]:
    """For each step, the ports that it expects something of. Lanes take turns on one chip.

    A step lasts `pace` ns, and its inputs change a quarter of the way through.
    """
    chip, lanes = graph.extracted, lane_count(steps)
    edges: dict[int, list[tuple[float, float]]] = {net: [] for net in graph.inputs.values()}
    readings = {}
    for turn, (lane, number) in enumerate(product(range(lanes), range(len(steps)))):
        start, (clk, inputs, expected) = START + turn * pace, steps[number]
        edges[graph.inputs[CLOCK]].append((start, clk))
        for port, bits in inputs.items():
            for net, level in zip(_nets(chip, port), bits[lane].tolist(), strict=True):
                edges[net].append((start + pace / 4, level))
        if expected:
            readings[lane, number] = start + pace
    drives = {net: Drive(0, changes, INPUT_SLEW, PORT_OHMS) for net, changes in edges.items()}
    drives[graph.inputs[CLOCK]] = drives[graph.inputs[CLOCK]]._replace(ohms=0)

    ports = {port: _nets(chip, port) for step in steps for port in step.expected or ()}
    outputs, times = (
        [net for nets in ports.values() for net in nets],
        np.array([*readings.values()]),
    )
    _, levels = drive_pins(graph, drives, outputs, times, times[-1], corner, log)
    read = dict(zip(readings, levels, strict=True))
    return [
        {
            port: np.array(
                [read[lane, number][np.isin(outputs, ports[port])] for lane in range(lanes)]
            )
            for port in step.expected or ()
        }
        for number, step in enumerate(steps)
    ]


def _nets(chip: Extracted, port: str) -> list[int]:
    return chip.bus(port) or [chip.ports[port]]


def drive_pins(
    graph: TimingGraph,
    drives: dict[int, Drive],
    outputs: list[int],
    readings: Floats,
    duration: float,
    corner: Corner,
    log: Path | None,
) -> tuple[Waves, Vectors]:
    """Simulate the whole layout. Also returns the bits on `outputs` at the time of each reading."""
    grounded = graph.parasitics.grounded.copy()
    grounded[outputs] += OUTPUT_LOAD
    parasitics, probes = graph.parasitics._replace(grounded=grounded), [*outputs, *drives]
    experiment = Experiment(graph.extracted, parasitics, drives, duration, probes, options=QUICK)
    waves = run_experiment(experiment, corner, log)
    levels = np.array([[waves.at(net, time) for net in outputs] for time in readings])
    for reading, pin in np.argwhere(abs(levels - levels.round()) > NOISE_MARGIN)[:1]:
        name, volts = graph.extracted.nets[outputs[pin]], levels[reading, pin] * corner.volts
        raise SpiceError(f"result {reading}: {name} stands at {volts:.2f} V at {corner}")
    return waves, (levels > 0.5).astype(np.uint8)
