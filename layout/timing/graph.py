"""Static timing: the latest time at which each net can rise and fall, whatever the inputs."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK
from modpla.chip.compiled import compiled
from modpla.layout.cells import GROUND, POWER
from modpla.layout.process.corners import Corner
from modpla.layout.timing.parasitics import Parasitics, extract_parasitics, sum_by
from modpla.layout.timing.stages import (
    DATA,
    EVALUATE,
    FEEDBACK,
    KEEPER,
    LITERAL,
    OPEN,
    SHUT,
    Stage,
    StageError,
    read_stages,
)
from modpla.layout.timing.table import FALL, LOADS, RISE, SLEWS, load_table
from modpla.layout.verify.transistors import Extracted

INPUT_SLEW, OUTPUT_LOAD = 0.1, 10.0  # the conditions of every figure that states no others
NEVER = -1e9
# A slower edge that comes 1 ns earlier delays the next stage no more than 2 ns less of slew.
SLEW_PER_NS = 2.0
SLEW_PER_RC = np.log(4)  # from 20% to 80%

Floats = NDArray[np.float64]


class Phase(IntEnum):
    EVALUATE = 0  # the clock falls
    PRECHARGE = 1  # the clock rises
    SETUP = 2  # the other inputs change, while the strips are held
    LAUNCH = 3  # the clock rises, and only what storage then does is followed


class Arc(NamedTuple):
    stage: int
    input: str
    source: int
    target: int


class TimedLatch(NamedTuple):
    selector: Stage
    level: int  # of the clock's pin, at which it is open


class ClockGate(NamedTuple):
    stage: Stage
    clock: int  # one input; the others are enables
    level: int  # of the clock's pin, at which they must hold


class Arrivals(NamedTuple):
    """Each array has a row for each net, and a column for FALL and for RISE."""

    time: Floats  # negative for an edge that never comes
    slew: Floats
    arc: NDArray[np.int64]  # the arc that sets `time`, or -1


class TimingGraph:
    """The arcs of a layout, each from an input of a stage to its output. All of them invert."""

    def __init__(self, extracted: Extracted, parasitics: Parasitics | None = None) -> None:
        self.extracted, self.parasitics = extracted, parasitics or extract_parasitics(extracted)
        self.corners, self.table = extracted.process.corners, load_table(extracted.process)
        self.stages = read_stages(extracted)
        self.strips = [stage for stage in self.stages if stage.shape.is_strip]
        self.driver = {stage.output: stage for stage in self.stages}
        channels = {*extracted.drain.tolist(), *extracted.source.tolist()}
        signals = {p: net for p, net in extracted.ports.items() if p not in (POWER, GROUND)}
        self.outputs = {port: net for port, net in signals.items() if net in channels}
        self.inputs = {port: net for port, net in signals.items() if net not in channels}

        self.arcs = [
            Arc(number, letter, net, stage.output)
            for number, stage in enumerate(self.stages)
            for letter, net in zip(input_letters(stage), stage.inputs, strict=True)
            if not (stage.shape.is_strip and letter == KEEPER)
            if not (stage.shape.is_latch and letter == FEEDBACK)
        ]
        self.stage_of, self.source, self.target = (
            np.array([arc[column] for arc in self.arcs], np.int64) for column in (0, 2, 3)
        )
        inner = [(n, net, len(s.literals)) for n, s in enumerate(self.stages) for net in s.inner]
        self._inner = np.array(inner, np.int64).reshape(-1, 3).T
        self._tables, self._drive, self._kind = self._look_up_arcs()
        self.clocks, self.clock_gates = self._trace_clock()
        self.latches = self._find_latches()
        self._open, self._open_early = self._open_edges()

    def entry(self, stage: Stage, part: str = "shapes") -> dict:
        """What the table says of this stage."""
        if stage.shape.name not in self.table[part]:
            where = self.extracted.describe(stage.transistors[0])
            raise StageError(f"{where} is in a stage that is not characterised: {stage.shape.name}")
        return self.table[part][stage.shape.name]

    def loads(self, corner: Corner, output_load: float = OUTPUT_LOAD) -> Floats:
        """The capacitance of each net's wires, of the gates it drives, and of what is outside."""
        chip = self.extracted
        gates = (
            self.table["gate"][self.corners.timed.index(corner)] * chip.width * chip.length / 1e6
        )
        loads = self.parasitics.total() + sum_by(chip.gate, gates, len(chip.nets))
        loads[list(self.outputs.values())] += output_load
        return loads

    def junctions(self, corner: Corner) -> Floats:
        """The capacitance of the drains and sources on each net."""
        chip = self.extracted
        each = self.table["junction"][self.corners.timed.index(corner)] * chip.width / 1000
        return sum_by(np.r_[chip.drain, chip.source], np.r_[each, each], len(chip.nets))

    def hidden_loads(self, corner: Corner) -> Floats:
        """What each stage charges beyond its output's load and its characterised self."""
        wires, junctions = self.parasitics.total(), self.junctions(corner)
        stage, net, literals = self._inner
        # The foot of a strip was characterised with one literal on it.
        further = (literals - 1).clip(0) / (literals + 1)
        return sum_by(stage, wires[net] / 2 + 2 * junctions[net] * further, len(self.stages))

    def curves(self, corner: Corner, output_load: float = OUTPUT_LOAD) -> Floats:
        """For each arc and output edge, its delay and its slew at each of `SLEWS`."""
        load = (
            self.loads(corner, output_load)[self.target] + self.hidden_loads(corner)[self.stage_of]
        )
        grid, unit_load = np.array(LOADS), load / self._drive[self._kind]
        left = np.clip(grid.searchsorted(unit_load) - 1, 0, len(grid) - 2)
        share = ((unit_load - grid[left]) / np.diff(grid)[left])[:, None, None, None]
        tables = self._tables[:, :, :, self.corners.timed.index(corner)]
        curves = (1 - share) * tables[self._kind, ..., left] + share * tables[
            self._kind, ..., left + 1
        ]
        elmore = self.parasitics.ohms[self.target] * load / 2e6
        return curves + np.outer(elmore, [1, SLEW_PER_RC])[:, None, :, None]

    def arrivals(
        self,
        phase: Phase,
        curves: Floats,
        input_slew: float = INPUT_SLEW,
        ports: Iterable[str] | None = None,
    ) -> Arrivals:
        """`ports` are the inputs that change: by default all of them in SETUP, and else none."""
        time = np.where(self._starts(phase, ports), 0, NEVER)
        found = Arrivals(time, np.full(time.shape, input_slew), np.full(time.shape, -1))
        for _ in self._passes(time):
            _propagate(self.source, self.target, self._open[phase], curves, *found)
        return found

    def open_edges(self, phase: Phase) -> NDArray[np.bool_]:
        """For each arc, whether it can make its output fall, and rise."""
        return self._open[phase]

    def earliest(
        self,
        phase: Phase,
        curves: Floats,
        input_slew: float = INPUT_SLEW,
        ports: Iterable[str] | None = None,
    ) -> Floats:
        """The first time at which each net can fall and rise, or infinity."""
        time = np.where(self._starts(phase, ports), 0, np.inf)
        slew = np.where(time, np.inf, input_slew)
        for _ in self._passes(time):
            _propagate_early(self.source, self.target, self._open_early[phase], curves, time, slew)
        return time

    def latest_path(self, arrivals: Arrivals, net: int) -> list[tuple[Arc, int]]:
        """The arcs that lead to a net's last edge, each with the edge of its output."""
        path, edge = [], int(arrivals.time[net].argmax())
        while (index := arrivals.arc[net, edge]) >= 0:
            path.append((self.arcs[index], edge))
            net, edge = self.arcs[index].source, 1 - edge
        return path[::-1]

    def _look_up_arcs(self) -> tuple[Floats, Floats, NDArray[np.int64]]:
        """Tables by kind, edge, quantity, corner, slew and load; each kind's drive; arcs' kinds."""
        kinds: dict[tuple[str, str], int] = {}
        tables: list[list] = []
        drives, kind = [], []
        for arc in self.arcs:
            stage = self.stages[arc.stage]
            kind.append(kinds.setdefault((stage.shape.name, arc.input), len(kinds)))
            if len(kinds) > len(tables):
                entry = self.entry(stage)
                edges = entry["arcs"][arc.input]  # some inputs can make only one edge
                tables.append([[edge["delay"], edge["slew"]] for edge in (edges[0], edges[-1])])
                drives.append(entry["drive"])
        shape = (-1, 2, 2, len(self.corners.timed), len(SLEWS), len(LOADS))
        return np.reshape(tables, shape), np.array(drives, float), np.array(kind, np.int64)

    def _starts(self, phase: Phase, ports: Iterable[str] | None) -> NDArray[np.bool_]:
        starts = np.zeros((len(self.extracted.nets), 2), bool)
        if ports is None:
            ports = self.inputs.keys() - {CLOCK} if phase == Phase.SETUP else ()
        starts[[self.inputs[port] for port in ports]] = True
        if phase != Phase.SETUP and CLOCK in self.inputs:
            starts[self.inputs[CLOCK], FALL if phase == Phase.EVALUATE else RISE] = True
        return starts

    def _passes(self, time: Floats) -> Iterable[None]:
        """A latch may come before its data, so each one in series takes another pass."""
        data = [latch.selector.net(DATA) for latch in self.latches]
        for _ in range(len(data) + 1):
            before = time[data]
            yield None
            if (before == time[data]).all():
                return

    def _trace_clock(self) -> tuple[dict[int, int], list[ClockGate]]:
        """The level of each net of the clock's tree while the pin is high, and its gates."""
        clocks = {self.inputs[CLOCK]: 1} if CLOCK in self.inputs else {}
        gates = []
        for stage in self.stages:
            if (
                clocks.keys().isdisjoint(stage.inputs)
                or stage.shape.is_strip
                or stage.shape.is_latch
            ):
                continue
            letter, clock = next(
                pair
                for pair in zip(stage.shape.inputs, stage.inputs, strict=True)
                if pair[1] in clocks
            )
            clocks[stage.output] = 1 - clocks[clock]
            if len(stage.inputs) > 1:
                passes_high = all(letter in path for path in stage.shape.pull_downs)
                gates.append(ClockGate(stage, clock, int(passes_high == clocks[clock])))
        return clocks, gates

    def _find_latches(self) -> list[TimedLatch]:
        selectors = [stage for stage in self.stages if stage.shape.is_latch]
        for stage in selectors:
            if {self.clocks.get(stage.net(letter)) for letter in (OPEN, SHUT)} != {0, 1}:
                where = self.extracted.describe(stage.transistors[0])
                raise StageError(f"{where} is in a latch that lacks the clock or its complement")
        return [TimedLatch(stage, self.clocks[stage.net(OPEN)]) for stage in selectors]

    def _open_edges(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each phase and arc, whether it can make its output fall and rise: last, and first."""
        order = np.full(len(self.extracted.nets), -1)
        order[[stage.output for stage in self.stages]] = np.arange(len(self.stages))
        kinds = np.array([(s.shape.is_strip, s.shape.is_latch) for s in self.stages], bool)
        is_strip, is_latch = kinds.reshape(-1, 2)[self.stage_of].T
        letters = np.array([arc.input for arc in self.arcs], str)
        is_enable = np.isin(self.target, [*self.clocks]) & ~np.isin(self.source, [*self.clocks])

        late = np.zeros((len(Phase), len(self.arcs), 2), bool)
        late[:, ~(is_strip | is_latch | is_enable) & (order[self.source] < self.stage_of)] = True
        late[Phase.EVALUATE, is_strip, FALL] = True
        late[Phase.PRECHARGE, is_strip & (letters == EVALUATE), RISE] = True
        late[:, is_latch & (letters == OPEN), FALL] = True
        late[:, is_latch & (letters == SHUT), RISE] = True
        early = late.copy()  # no data leaves a latch before its clocks open it
        early[:, is_strip & (letters == LITERAL), FALL] = True  # the foot may still be on

        low, high = (
            [latch.selector.output for latch in self.latches if latch.level == level]
            for level in (0, 1)
        )
        is_data = is_latch & (letters == DATA)
        into_low = is_data & np.isin(self.target, low)
        # A register's slave opens only once its master has closed.
        into_high = is_data & np.isin(self.target, high) & ~np.isin(self.source, low)
        late[:, into_low] = True
        late[[Phase.PRECHARGE, Phase.SETUP, Phase.LAUNCH]] |= into_high[:, None]
        return late, early


def input_letters(stage: Stage) -> str:
    return stage.shape.inputs.ljust(len(stage.inputs), LITERAL)


@compiled
def at_slew(curve: Floats, slew: float) -> float:
    left = 0
    while left < len(SLEWS) - 2 and slew > SLEWS[left + 1]:
        left += 1
    share = (slew - SLEWS[left]) / (SLEWS[left + 1] - SLEWS[left])
    return curve[left] + share * (curve[left + 1] - curve[left])


@compiled
def _propagate(
    source: NDArray,
    target: NDArray,
    is_open: NDArray,
    curves: Floats,
    time: Floats,
    slew: Floats,
    setter: NDArray,
) -> None:
    for arc in range(len(source)):
        before, after = source[arc], target[arc]
        for edge in range(2):
            if not is_open[arc, edge] or time[before, 1 - edge] == NEVER:
                continue
            input_slew = slew[before, 1 - edge]
            arrival = time[before, 1 - edge] + at_slew(curves[arc, edge, 0], input_slew)
            output_slew = at_slew(curves[arc, edge, 1], input_slew)
            lead = SLEW_PER_NS * (arrival - time[after, edge])
            if lead > 0:
                time[after, edge], setter[after, edge] = arrival, arc
                slew[after, edge] = max(output_slew, slew[after, edge] - lead)
            else:
                slew[after, edge] = max(output_slew + lead, slew[after, edge])


@compiled
def _propagate_early(
    source: NDArray, target: NDArray, is_open: NDArray, curves: Floats, time: Floats, slew: Floats
) -> None:
    for arc in range(len(source)):
        before, after = source[arc], target[arc]
        for edge in range(2):
            if is_open[arc, edge] and time[before, 1 - edge] < np.inf:
                input_slew = slew[before, 1 - edge]
                arrival = time[before, 1 - edge] + at_slew(curves[arc, edge, 0], input_slew)
                time[after, edge] = min(time[after, edge], arrival)
                slew[after, edge] = min(
                    slew[after, edge], at_slew(curves[arc, edge, 1], input_slew)
                )
