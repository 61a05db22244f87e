"""Follows every edge of a clock cycle, glitches too, to find its energy and when `y` settles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK
from modpla.chip.compiled import compiled
from modpla.layout.cells import POWER
from modpla.layout.process.corners import Corner
from modpla.layout.timing.graph import NEVER, Floats, Phase, TimingGraph, at_slew
from modpla.layout.timing.stages import Stage

HALF_CYCLE = 1e6  # ns: long enough for anything
SHORTEST = 0.005  # ns; by its 50% points, a slow input can seem to follow its output
MOST_EDGES = 64  # on one net in one cycle; an even number more are dropped
INNER_SWING = 0.3  # the share of a stage's inner capacitance that an edge of its output moves
ANCESTORS, GENERATIONS, SURVIVORS, OFFSPRING = 1024, 100, 8, 64


class Cycles(NamedTuple):
    settling: Floats  # ns from the falling clock to the last edge of `y`
    energy: Floats  # pJ


class Logic(NamedTuple):
    """Stage s has the arcs from `arc_starts[s]` on, and the `masks` from `mask_starts[s]` on."""

    arc_starts: NDArray
    source: NDArray
    target: NDArray
    delays: Floats
    mask_starts: NDArray
    masks: NDArray


class Edges(NamedTuple):
    """For each net: its first level, how often it changes, and when."""

    first: NDArray
    counts: NDArray
    times: Floats


class Activity:
    """An event-driven model of a macro. Stored bits count as inputs, which change as `x` does.

    That is `setup` ns before the clock falls, or else as it rises.
    """

    def __init__(self, graph: TimingGraph, corner: Corner, setup: float = HALF_CYCLE) -> None:
        self._setup = setup
        pins = sorted(graph.inputs.keys() - {CLOCK}, key=lambda pin: (len(pin), pin))  # by index
        stored = [latch.selector.output for latch in graph.latches]
        self.x = np.array([*map(graph.inputs.get, pins), *stored], np.int64)
        self._clock, self._y = graph.inputs[CLOCK], np.array([*graph.outputs.values()], np.int64)
        self._power = graph.extracted.ports[POWER]
        curves = graph.curves(corner)
        evaluated, static = (graph.arrivals(p, curves) for p in (Phase.EVALUATE, Phase.SETUP))
        slews = np.where(evaluated.time > NEVER, evaluated.slew, static.slew)
        stages = [number for number, stage in enumerate(graph.stages) if not stage.shape.is_latch]
        arcs = np.flatnonzero(np.isin(graph.stage_of, stages))
        masks = [_masks(graph.stages[number]) for number in stages]
        self._logic = Logic(
            graph.stage_of[arcs].searchsorted([*stages, len(graph.stages)]),
            graph.source[arcs],
            graph.target[arcs],
            _arc_delays(curves[arcs], slews[graph.source[arcs]]),
            np.cumsum([0, *map(len, masks)]),
            np.array([mask for stage in masks for mask in stage], np.int64),
        )
        charged = graph.loads(corner) + graph.junctions(corner)
        for stage in graph.stages:
            charged[stage.output] += INNER_SWING * sum(charged[net] for net in stage.inner)
        self._energy = charged * corner.volts**2 / 2000

    def cycles(self, vectors: NDArray[np.uint8]) -> Cycles:
        """Change to each vector from the one before, evaluate it, and precharge."""
        return self._run(self._logic, np.stack([np.roll(vectors, 1, axis=0), vectors], axis=1))

    def slow_change(self, seed: int = 0, scatter: float = 0) -> NDArray[np.uint8]:
        """Two inputs, of which the second settles late, found by a genetic algorithm.

        Each arc's delay is first changed at random, by up to the share `scatter`.
        """
        rng, delays = np.random.default_rng(seed), self._logic.delays
        logic = self._logic._replace(
            delays=delays * (1 + rng.uniform(-scatter, scatter, delays.shape))
        )
        changes = rng.integers(2, size=(ANCESTORS, 2, len(self.x)), dtype=np.uint8)
        rates = np.geomspace(min(1 / len(self.x), 0.3), 0.3, OFFSPRING)[:, None, None]
        for _ in range(GENERATIONS):
            # Of those that tie the newest survives, so that the search drifts across plateaus.
            _, best = np.unique(-self._run(logic, changes).settling, return_index=True)
            survivors = changes[best[:SURVIVORS]]
            parents = survivors[rng.integers(len(survivors), size=OFFSPRING)]
            changes = np.concatenate([parents ^ (rng.random(parents.shape) < rates), survivors])
        return survivors[0]

    def _run(self, logic: Logic, changes: NDArray[np.uint8]) -> Cycles:
        (settling, energy), nets = np.zeros((2, len(changes))), len(self._energy)
        first, counts = np.zeros((2, nets), np.int64)
        edges = Edges(first, counts, np.empty((nets, MOST_EDGES)))
        edges.first[[self._power, self._clock]] = 1
        edges.counts[self._clock], edges.times[self._clock, :2] = 2, (0, HALF_CYCLE)
        edges.times[self.x, 0] = -self._setup
        seen, changes = np.empty(len(logic.source), np.int64), np.ascontiguousarray(changes)
        _run_cycles(logic, edges, seen, self.x, self._y, self._energy, changes, settling, energy)
        return Cycles(settling, energy)


def _masks(stage: Stage) -> list[int]:
    """For each path to ground, the arcs of the stage along it, as bits."""
    if stage.shape.is_strip:
        return [1 | 2 << literal for literal in range(len(stage.literals))]
    bit = stage.shape.inputs.index
    return [sum({1 << bit(letter) for letter in path}) for path in stage.shape.pull_downs]


@compiled
def _arc_delays(curves: Floats, slews: Floats) -> Floats:
    delays = np.empty((len(curves), 2))
    for arc in range(len(curves)):
        for edge in range(2):
            delays[arc, edge] = max(at_slew(curves[arc, edge, 0], slews[arc, 1 - edge]), SHORTEST)
    return delays


@compiled
def _run_cycles(
    logic: Logic,
    edges: Edges,
    seen: NDArray,
    x: NDArray,
    y: NDArray,
    edge_energy: Floats,
    changes: NDArray,
    settling: Floats,
    energy: Floats,
) -> None:
    first, counts, times = edges
    for row in range(len(changes)):
        for bit, net in enumerate(x):
            first[net] = changes[row, 0, bit]
            counts[net] = changes[row, 0, bit] != changes[row, 1, bit]
        _follow_edges(logic, edges, seen)
        for net in y:
            for time in times[net, : counts[net]]:
                if settling[row] < time < HALF_CYCLE / 2:
                    settling[row] = time
        for net in range(len(counts)):
            energy[row] += counts[net] * edge_energy[net]


@compiled
def _follow_edges(logic: Logic, edges: Edges, seen: NDArray) -> None:
    """Fill in the edges of each stage. `seen` is scratch space, for each arc."""
    arc_starts, source, target, delays, mask_starts, masks = logic
    first, counts, times = edges
    for stage in range(len(arc_starts) - 1):
        start, stop = arc_starts[stage], arc_starts[stage + 1]
        net, state, count, level, next_arc, now = target[start], 0, 0, -1, start, 0.0
        for arc in range(start, stop):
            state |= first[source[arc]] << (arc - start)
            seen[arc] = 0
        while now < np.inf:
            new_level = 1
            for path in range(mask_starts[stage], mask_starts[stage + 1]):
                if state & masks[path] == masks[path]:
                    new_level = 0
            if level < 0:
                first[net] = new_level
            elif new_level != level:
                if count == MOST_EDGES or (count and times[net, count - 1] > now):
                    count -= 1  # the input came back before the output had moved
                else:
                    delay = delays[next_arc, new_level]
                    if count:  # an output that has not got far is soon back, so glitches die away
                        delay *= -np.expm1((times[net, count - 1] - now) / delays[next_arc, level])
                    times[net, count] = now + delay
                    count += 1
            level, now = new_level, np.inf
            for arc in range(start, stop):
                if seen[arc] < counts[source[arc]] and times[source[arc], seen[arc]] < now:
                    next_arc, now = arc, times[source[arc], seen[arc]]
            seen[next_arc] += 1
            state ^= 1 << (next_arc - start)
        counts[net] = count
