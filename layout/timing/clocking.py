"""Where the clock takes data, and whether that data holds for long enough after each edge."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from modpla.layout.process import LatchLimits
from modpla.layout.process.corners import Corner
from modpla.layout.timing.graph import INPUT_SLEW, Arrivals, Floats, Phase, TimingGraph
from modpla.layout.timing.stages import DATA, OPEN, SHUT, Stage
from modpla.layout.timing.table import FALL, RISE

# The share of its delay that early data gets. The table has a gate's slowest case, but an
# inverter or a latch has only one.
EARLY_GATE, EARLY_SIMPLE = 0.6, 0.9
# How long after the middle of an edge the other inputs of a gate in the clock's path must stay.
GATE_HOLD_PER_SLEW = 0.5

AFTER = {FALL: Phase.EVALUATE, RISE: Phase.PRECHARGE}  # by the edge at the clock's pin


class Capture(NamedTuple):
    """A latch, or a gate in the clock's path."""

    stage: Stage
    settling: tuple[int, ...]  # nets that must have settled before the clock's `setup_edge`
    setup_edge: int
    data: int  # the net that must hold past the clock's `hold_edge`
    hold_edge: int
    closers: tuple[int, int]  # the clock nets that keep out falling and rising data


def captures(graph: TimingGraph) -> Iterator[Capture]:
    for latch, level in graph.latches:
        edge = FALL if level else RISE
        closers = latch.net(SHUT), latch.net(OPEN)
        yield Capture(latch, (latch.output, latch.feedback), edge, latch.net(DATA), edge, closers)
    for gate, clock, level in graph.clock_gates:
        opens, closes = (RISE, FALL) if level else (FALL, RISE)
        for enable in set(gate.inputs) - {clock}:
            yield Capture(gate, (enable,), opens, enable, closes, (clock, clock))


class Holds:
    """The hold times at one corner."""

    def __init__(self, graph: TimingGraph, corner: Corner, clock_slew: float = INPUT_SLEW) -> None:
        self.graph, self.captures = graph, [*captures(graph)]
        curves = graph.curves(corner)
        self._clock_slew = clock_slew
        self._early = curves.copy()
        shares = np.array([_early_share(graph, stage) for stage in graph.stages], float)
        self._early[:, :, 0] *= shares[graph.stage_of, None, None]
        self._clocks = {e: graph.arrivals(phase, curves, clock_slew) for e, phase in AFTER.items()}
        # By capture and by the edge of its data, the time until which that must not come.
        limits = graph.extracted.process.latch_limits
        self._closings = np.reshape(
            [
                _closing(capture, self._clocks[capture.hold_edge], limits)
                for capture in self.captures
            ],
            (-1, 2),
        )

    def slacks(self) -> Floats:
        """For each capture, how long after it has closed the same edge can change its data."""
        found = np.full(len(self.captures), np.inf)
        for edge, phase in AFTER.items():
            earliest = self.graph.earliest(phase, self._early, self._clock_slew)
            found = np.minimum(found, self._slacks(earliest, edge))
        return found

    def of_inputs(self, ports: Iterable[str]) -> dict[int, float]:
        """By the clock's edge, how long these inputs must hold after it, if anything takes them."""
        earliest = self.graph.earliest(Phase.SETUP, self._early, ports=ports)
        least = {edge: self._slacks(earliest, edge).min(initial=np.inf) for edge in AFTER}
        return {edge: max(-float(slack), 0.0) for edge, slack in least.items() if slack < np.inf}

    def clock_slews(self) -> Floats:
        """For each capture, the slowest edge of its clocks."""
        slews = np.max([arrivals.slew for arrivals in self._clocks.values()], axis=(0, 2))
        return np.array([slews[[*capture.closers]].max() for capture in self.captures])

    def _slacks(self, earliest: Floats, edge: int) -> Floats:
        slacks = (earliest[[capture.data for capture in self.captures]] - self._closings).min(1)
        return np.where([c.hold_edge == edge for c in self.captures], slacks, np.inf)


def _early_share(graph: TimingGraph, stage: Stage) -> float:
    if stage.output in graph.clocks:  # the clock that launches is largely the one that takes
        return 1
    return EARLY_SIMPLE if stage.shape.is_latch or len(stage.inputs) == 1 else EARLY_GATE


def _closing(capture: Capture, clocks: Arrivals, limits: LatchLimits) -> Floats:
    # One edge at the pin makes just one edge on each net of the clock's tree.
    nets = [*capture.closers]
    edges = clocks.time[nets].argmax(1)
    time, slew = clocks.time[nets, edges], clocks.slew[nets, edges]
    if capture.stage.shape.is_latch:
        return time + limits.hold + limits.hold_per_slew * slew
    return time + GATE_HOLD_PER_SLEW * slew


def check_holds(graph: TimingGraph) -> Iterator[str]:
    """Each place where data races with a clock, at any corner."""
    slowest = graph.extracted.process.latch_limits.slowest_clock
    for corner in graph.corners.timed if graph.latches else ():
        holds = Holds(graph, corner)
        for capture, slack, slew in zip(
            holds.captures, holds.slacks(), holds.clock_slews(), strict=True
        ):
            kind = "latch" if capture.stage.shape.is_latch else "clock gate"
            where = f"the {kind} with {graph.extracted.describe(capture.stage.transistors[0])}"
            if slack < 0:
                yield f"{where}: its data changes {-slack:.3f} ns too soon at {corner}"
            if slew > slowest and capture.stage.shape.is_latch:
                yield f"{where}: its clock takes {slew:.1f} ns at {corner}, over {slowest:g}"
