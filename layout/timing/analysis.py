"""The timing figures of a macro, for its report and its Liberty files."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modpla.layout.process.corners import Corner
from modpla.layout.timing.activity import Activity
from modpla.layout.timing.graph import INPUT_SLEW, OUTPUT_LOAD, Floats, Phase, TimingGraph
from modpla.layout.timing.stages import LITERAL
from modpla.layout.timing.table import FALL

# For what arcs taken one at a time miss: inputs that switch together, and neighbours that switch
# the other way. `python -m modpla.tools.bench.timing` holds the result against ngspice.
MARGIN = 1.1
SETTLING = 1.5  # slews from the middle of an edge until it is within a tenth of its supply
SHORTEST_PHASE = 2 * INPUT_SLEW  # for the clock itself to reach its supply
SMALL_MACRO = 2500  # transistors; past this, a search for the slowest input is slow and weak
CLOCK_SLEWS = (0.01, INPUT_SLEW, 0.5, 1.5)
OUTPUT_LOADS = (0.0, OUTPUT_LOAD, 50.0, 200.0)
ENERGY_VECTORS = 64


@dataclass(frozen=True)
class CornerTiming:
    """Times are in ns, capacitances in fF."""

    corner: Corner
    capacitance: dict[str, float]  # of each input
    # For each output that is not constant, by edge, clock slew and load, from the falling clock.
    delays: dict[str, Floats]
    slews: dict[str, Floats]
    setups: Floats  # from an input to the falling clock, by the slew of the input
    precharge: float  # the shortest high phase
    hold: float  # how long the outputs last after the clock rises

    @property
    def longest_path(self) -> float:
        """The delay of the longest path, whether or not any input sends an edge along it."""
        return self._latest(0)

    @property
    def evaluation(self) -> float:
        """The shortest low phase, which takes the outputs all the way to the supplies."""
        return self._latest(SETTLING)

    @property
    def setup(self) -> float:
        return float(self.setups[CLOCK_SLEWS.index(INPUT_SLEW)])

    @property
    def period(self) -> float:
        """The shortest period of a clock with equal phases."""
        return 2 * max(self.evaluation, self.precharge, self.setup, SHORTEST_PHASE)

    def _latest(self, slews: float) -> float:
        at = (slice(None), CLOCK_SLEWS.index(INPUT_SLEW), OUTPUT_LOADS.index(OUTPUT_LOAD))
        ends = (self.delays[port] + slews * self.slews[port] for port in self.delays)
        return max((float(table[at].max()) for table in ends), default=0.0)


@dataclass(frozen=True)
class Timing:
    typical: Corner
    corners: dict[Corner, CornerTiming]
    delays: dict[Corner, float]  # until `y` has settled, for the slowest input
    energy: float  # pJ for one inference at the typical corner, the mean over random inputs

    def summary(self) -> dict[str, Any]:
        """The figures of report.json: the typical corner's, then each corner's."""
        corners = {
            str(corner): {
                "delay_ns": round(self.delays[corner], 3),
                "longest_path_ns": round(timing.longest_path, 3),
                "max_clock_mhz": round(1000 / timing.period, 2),
                "setup_ns": round(timing.setup, 3),
                "precharge_ns": round(timing.precharge, 3),
            }
            for corner, timing in self.corners.items()
        }
        return corners[str(self.typical)] | {"energy_pj": round(self.energy, 3), "corners": corners}


def analyse(graph: TimingGraph) -> Timing:
    activity = Activity(graph, graph.corners.typical)
    shape = (ENERGY_VECTORS, len(activity.x))
    vectors = np.random.default_rng(0).integers(2, size=shape, dtype=np.uint8)
    corners = {corner: time_corner(graph, corner) for corner in graph.corners.timed}
    delays = {corner: timing.longest_path for corner, timing in corners.items()}
    if len(graph.extracted) <= SMALL_MACRO:
        # The fewer the terms, the likelier it is that no edge survives the longest path.
        for corner, longest in delays.items():
            model = Activity(graph, corner)
            settling = model.cycles(model.slow_vector()[None]).settling.max()
            delays[corner] = min(longest, MARGIN * float(settling))
    return Timing(
        graph.corners.typical, corners, delays, float(activity.cycles(vectors).energy.mean())
    )


def time_corner(graph: TimingGraph, corner: Corner) -> CornerTiming:
    outputs = {port: net for port, net in graph.outputs.items() if net in graph.driver}
    nets = list(outputs.values())
    delays, slews = np.zeros((2, len(nets), 2, len(CLOCK_SLEWS), len(OUTPUT_LOADS)))
    for column, load in enumerate(OUTPUT_LOADS):
        curves = graph.curves(corner, load)
        for row, slew in enumerate(CLOCK_SLEWS):
            arrivals = graph.arrivals(Phase.EVALUATE, curves, slew)
            delays[..., row, column] = MARGIN * arrivals.time[nets].clip(0)
            slews[..., row, column] = arrivals.slew[nets]

    curves = graph.curves(corner)
    literals = [net for strip in graph.strips for net in strip.literals]

    def settled(phase: Phase, nets: list[int], slew: float = INPUT_SLEW) -> float:
        arrivals = graph.arrivals(phase, curves, slew)
        return MARGIN * float((arrivals.time + SETTLING * arrivals.slew)[nets].max(initial=slew))

    # Precharging sends a wave of its own through the adders, which must stay ahead of the next.
    falling, rising = (graph.arrivals(phase, curves).time[nets] for phase in list(Phase)[:2])
    overhang = MARGIN * float((rising.max(1) - falling.max(1)).max(initial=0))
    plane = [net for strip in graph.strips for net in (strip.output, strip.inputs[1])]
    loads = graph.loads(corner)
    return CornerTiming(
        corner,
        {port: float(loads[net]) for port, net in graph.inputs.items()},
        dict(zip(outputs, delays, strict=True)),
        dict(zip(outputs, slews, strict=True)),
        np.array([settled(Phase.SETUP, literals, slew) for slew in CLOCK_SLEWS]),
        max(settled(Phase.PRECHARGE, plane), overhang),
        _shortest_hold(graph, corner),
    )


def _shortest_hold(graph: TimingGraph, corner: Corner) -> float:
    """No input reaches an output faster than one literal discharges an unloaded strip."""
    shapes = {strip.shape: strip for strip in graph.strips}.values()
    arcs = [graph.entry(strip)["arcs"][LITERAL][FALL] for strip in shapes]
    return min((arc["delay"][graph.corners.timed.index(corner)][0][0] for arc in arcs), default=0.0)
