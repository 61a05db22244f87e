"""The timing figures of a macro, for its report and its Liberty files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK
from modpla.layout.process.corners import Corner
from modpla.layout.timing.activity import Activity
from modpla.layout.timing.clocking import Holds, captures
from modpla.layout.timing.graph import INPUT_SLEW, NEVER, OUTPUT_LOAD, Floats, Phase, TimingGraph
from modpla.layout.timing.stages import LITERAL
from modpla.layout.timing.table import FALL, RISE

# For what arcs taken one at a time miss: inputs that switch together, and neighbours that switch
# the other way. `python -m modpla.tools.bench.timing` holds the result against ngspice.
MARGIN = 1.1
SETTLING = 1.5  # slews from the middle of an edge until it is within a tenth of its supply
SHORTEST_PHASE = 2 * INPUT_SLEW  # for the clock itself to reach its supply
SMALL_MACRO = 2500  # transistors; past this, a search for the slowest input is slow and weak
CLOCK_SLEWS = (0.01, INPUT_SLEW, 0.5, 1.5)
OUTPUT_LOADS = (0.0, OUTPUT_LOAD, 50.0, 200.0)
ENERGY_VECTORS = 64


class Paths(NamedTuple):
    """To one output: each table is by its edge, the slew at the start, and its load."""

    delays: Floats
    slews: Floats

    def latest(self, slews: float) -> float:
        at = (slice(None), CLOCK_SLEWS.index(INPUT_SLEW), OUTPUT_LOADS.index(OUTPUT_LOAD))
        return float((self.delays + slews * self.slews)[at].max())


class PortTiming(NamedTuple):
    """Of an input port, the worst over its pins."""

    name: str
    pins: list[str]
    setups: dict[int, Floats]  # before each edge of the clock that needs it, by the input's slew
    holds: dict[int, float]  # after each
    paths: dict[str, Paths]  # to the outputs that it moves without a clock


@dataclass(frozen=True)
class CornerTiming:
    """Times are in ns, capacitances in fF."""

    corner: Corner
    capacitance: dict[str, float]  # of each input
    inputs: list[PortTiming]
    evaluated: dict[str, Paths]  # the outputs that the falling clock moves
    launched: dict[str, Paths]  # those that storage moves when the clock rises
    precharge: float  # the shortest high phase
    capture: float  # the shortest low phase, for the storage alone
    cycle: float  # the shortest period, for what the storage gets from a rising edge
    hold: float  # how long evaluated outputs last after the clock rises
    hold_slack: float | None  # the least of any storage
    inputs_hold: bool  # whether they may change until the falling clock, as without any storage

    @property
    def longest_path(self) -> float:
        """The delay of the longest path, whether or not any input sends an edge along it."""
        static = (_latest(port.paths, 0) for port in self.inputs)
        return max([_latest(self.evaluated, 0), *static])

    @property
    def evaluation(self) -> float:
        """The shortest low phase, which takes outputs and storage all the way to the supplies."""
        static = (_latest(port.paths, SETTLING) for port in self.inputs if self.inputs_hold)
        return max(_latest(self.evaluated, SETTLING), self.capture, *static)

    def setup(self, edge: int) -> float:
        """How long before this edge of the clock the inputs must settle."""
        tables = (port.setups[edge] for port in self.inputs if edge in port.setups)
        return max((float(table[CLOCK_SLEWS.index(INPUT_SLEW)]) for table in tables), default=0.0)

    @property
    def period(self) -> float:
        """The shortest period of a clock with equal phases."""
        phase = max(self.evaluation, self.precharge, self.setup(FALL), SHORTEST_PHASE)
        outputs = (self.launched, *(port.paths for port in self.inputs))
        settling = max(_latest(paths, SETTLING) for paths in outputs)
        return max(2 * phase, self.cycle, self.setup(RISE), settling)

    def storage_summary(self) -> dict[str, float]:
        if self.hold_slack is None:  # no register, nor anything else that races with a clock
            return {}
        return {
            "low_phase_ns": round(self.evaluation, 3),
            "clock_to_output_ns": round(_latest(self.launched, 0), 3),
            "setup_rising_ns": round(self.setup(RISE), 3),
            "hold_slack_ns": round(self.hold_slack, 3),
        }


def _latest(outputs: dict[str, Paths], slews: float) -> float:
    return max((paths.latest(slews) for paths in outputs.values()), default=0.0)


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
                "setup_ns": round(timing.setup(FALL), 3),
                "precharge_ns": round(timing.precharge, 3),
                **timing.storage_summary(),
            }
            for corner, timing in self.corners.items()
        }
        return corners[str(self.typical)] | {"energy_pj": round(self.energy, 3), "corners": corners}


def analyse(graph: TimingGraph, slowest: TimingGraph | None = None) -> Timing:
    """`slowest` is the same array with other weights. Its times then stand for any weights."""
    slowest = slowest or graph
    activity = Activity(graph, graph.corners.typical)
    shape = (ENERGY_VECTORS, len(activity.x))
    vectors = np.random.default_rng(0).integers(2, size=shape, dtype=np.uint8)
    corners = {corner: time_corner(slowest, corner) for corner in graph.corners.timed}
    delays = {corner: timing.longest_path for corner, timing in corners.items()}
    if len(graph.extracted) <= SMALL_MACRO and not graph.latches and slowest is graph:
        # The fewer the terms, the likelier it is that no edge survives the longest path.
        for corner, longest in delays.items():
            model = Activity(graph, corner, corners[corner].setup(FALL) / MARGIN)
            settling = model.cycles(model.slow_change()).settling[-1]
            delays[corner] = min(longest, MARGIN * float(settling))
    return Timing(
        graph.corners.typical, corners, delays, float(activity.cycles(vectors).energy.mean())
    )


def check_stated_clock(graph: TimingGraph, summary: Mapping[str, Any] | None) -> Iterator[str]:
    """Each corner at which the layout is too slow for the clock that a summary of it states."""
    for corner in graph.corners.timed:
        if stated := (summary or {}).get("corners", {}).get(str(corner), {}).get("max_clock_mhz"):
            fastest = round(1000 / time_corner(graph, corner).period, 2)
            if fastest < stated:
                yield f"at {corner} the layout runs at {fastest:g} MHz, not the stated {stated:g}"


def time_corner(graph: TimingGraph, corner: Corner) -> CornerTiming:
    timer, holds = _Timer(graph, corner), Holds(graph, corner)
    literals = [net for strip in graph.strips for net in strip.literals]
    # By the clock's edge, the nets that must have settled before it.
    settling: dict[int, list[int]] = {FALL: [*literals], RISE: []}
    for capture in captures(graph):
        settling[capture.setup_edge] += capture.settling

    def time_port(name: str, pins: list[str]) -> PortTiming:
        moved = timer.moved(Phase.SETUP, pins)
        setups = {
            edge: np.array([timer.settled(Phase.SETUP, nets, s, pins) for s in CLOCK_SLEWS])
            for edge, nets in settling.items()
            if moved[nets].any()
        }
        held = holds.of_inputs(pins)
        if FALL in setups and not held:  # it reaches literals, and no storage
            held = {RISE: 0.0}
        return PortTiming(name, pins, setups, held, timer.paths(Phase.SETUP, pins))

    ports = defaultdict(list)
    for pin in graph.inputs:
        ports[pin.partition("[")[0]].append(pin)
    evaluated = timer.paths(Phase.EVALUATE)
    # Precharging sends a wave of its own through the adders, which must stay ahead of the next.
    falling, rising = (
        graph.arrivals(phase, timer.curves).time[[graph.outputs[pin] for pin in evaluated]].max(1)
        for phase in (Phase.EVALUATE, Phase.PRECHARGE)
    )
    overhang = MARGIN * float((rising - falling).max(initial=0))
    plane = [net for strip in graph.strips for net in (strip.output, strip.feedback)]
    loads = graph.loads(corner)
    return CornerTiming(
        corner,
        capacitance={port: float(loads[net]) for port, net in graph.inputs.items()},
        inputs=[time_port(name, pins) for name, pins in ports.items() if name != CLOCK],
        evaluated=evaluated,
        launched=timer.paths(Phase.LAUNCH),
        precharge=max(timer.settled(Phase.PRECHARGE, plane + settling[FALL]), overhang),
        capture=timer.settled(Phase.EVALUATE, settling[RISE]),
        cycle=timer.settled(Phase.PRECHARGE, settling[RISE]),
        hold=_shortest_hold(graph, corner),
        hold_slack=_least_slack(holds) if graph.latches else None,
        inputs_hold=not graph.latches,
    )


class _Timer:
    """The latest arrivals at one corner, with their margin."""

    def __init__(self, graph: TimingGraph, corner: Corner) -> None:
        self.graph = graph
        self._by_load = [graph.curves(corner, load) for load in OUTPUT_LOADS]
        self.curves = self._by_load[OUTPUT_LOADS.index(OUTPUT_LOAD)]

    def moved(self, phase: Phase, pins: Sequence[str] | None = None) -> NDArray[np.bool_]:
        return self.graph.arrivals(phase, self.curves, ports=pins).time.max(1) > NEVER

    def settled(
        self,
        phase: Phase,
        nets: list[int],
        slew: float = INPUT_SLEW,
        pins: Sequence[str] | None = None,
    ) -> float:
        arrivals = self.graph.arrivals(phase, self.curves, slew, pins)
        return MARGIN * float((arrivals.time + SETTLING * arrivals.slew)[nets].max(initial=slew))

    def paths(self, phase: Phase, pins: Sequence[str] | None = None) -> dict[str, Paths]:
        """For each output that moves in this phase."""
        moved = self.moved(phase, pins)
        outputs = {port: net for port, net in self.graph.outputs.items() if moved[net]}
        nets = list(outputs.values())
        delays, slews = np.zeros((2, len(nets), 2, len(CLOCK_SLEWS), len(OUTPUT_LOADS)))
        for column, curves in enumerate(self._by_load if outputs else ()):
            for row, slew in enumerate(CLOCK_SLEWS):
                arrivals = self.graph.arrivals(phase, curves, slew, pins)
                delays[..., row, column] = MARGIN * arrivals.time[nets].clip(0)
                slews[..., row, column] = arrivals.slew[nets]
        return dict(zip(outputs, map(Paths, delays, slews), strict=True))


def _least_slack(holds: Holds) -> float | None:
    """None if only the inputs can change what the storage takes."""
    least = float(holds.slacks().min())
    return least if least < np.inf else None


def _shortest_hold(graph: TimingGraph, corner: Corner) -> float:
    """No input reaches an output faster than one literal discharges an unloaded strip."""
    shapes = {strip.shape: strip for strip in graph.strips}.values()
    arcs = [graph.entry(strip)["arcs"][LITERAL][FALL] for strip in shapes]
    return min((arc["delay"][graph.corners.timed.index(corner)][0][0] for arc in arcs), default=0.0)
