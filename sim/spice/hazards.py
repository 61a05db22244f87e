"""Cuts the worst strips and the longest path out of a macro too large to simulate whole."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from modpla.layout.cells import GROUND
from modpla.layout.process.corners import Corner
from modpla.layout.timing.clocking import captures
from modpla.layout.timing.graph import INPUT_SLEW, Phase, TimingGraph
from modpla.layout.timing.limits import PORT_OHMS, Crosstalk
from modpla.layout.timing.stages import KEEPER, Stage
from modpla.layout.timing.table import FALL, RISE
from modpla.sim.spice.ngspice import Drive, Experiment, run_experiment
from modpla.sim.spice.samples import Sample, run_samples, sensitised

# Three cycles, in ns: with one literal on, with all, and with none. In the last, the neighbours
# switch and the clock stops.
ONE_ON, ALL_ON, NONE_ON, PHASE, STOPPED = 20.0, 60.0, 100.0, 20.0, 1e6
CROSSTALK = NONE_ON + PHASE / 2
DISCHARGED, DISTURBED = 0.9, 0.25  # the least of a high `miss` and the most of a low one


class StripResult(NamedTuple):
    """Levels of `miss`, in units of the supply."""

    keeper_ratio: float  # with one literal against the keeper
    charge_sharing: float  # the peak with no literal on, after a cycle with all on
    stopped_clock: float  # the peak in 1 ms of evaluation
    # Of the dynamic node, while it should hold and every neighbour switches. What they couple onto
    # `miss` itself is gone again at once, and counts against any strip that reads it.
    lowest_node: float

    def failures(self) -> list[str]:
        holds = [self.keeper_ratio > DISCHARGED, *(peak < DISTURBED for peak in self[1:3])]
        failures = [
            f"{name.replace('_', ' ')} leaves its output at {level:.0%} of the supply"
            for name, level, is_sound in zip(self._fields, self, holds, strict=False)
            if not is_sound
        ]
        is_held = self.lowest_node > 1 - DISTURBED
        if not (failures or is_held):
            return [f"crosstalk takes its node down to {self.lowest_node:.0%} of the supply"]
        return failures


def worst_strips(crosstalk: Crosstalk, count: int = 2) -> list[Stage]:
    """The strips with the noisiest literals, the most coupled nodes, and the most literals."""
    strips = crosstalk.graph.strips
    sizes = np.array([len(_lines(crosstalk.graph, strip)) for strip in strips])
    scores = np.array([crosstalk.noise_currents(), crosstalk.node_couplings(), sizes]) * (sizes > 0)
    return [strips[index] for index in np.unique(np.argsort(scores)[:, -count:]) if sizes[index]]


def _lines(graph: TimingGraph, strip: Stage) -> list[int]:
    """The literals, without those that an array ties off."""
    return [net for net in strip.literals if net != graph.extracted.ports[GROUND]]


def stress_strip(
    crosstalk: Crosstalk, strip: Stage, corner: Corner, log: Path | None = None
) -> StripResult:
    """Simulate a strip, the drivers of its literals, and every neighbour as an ideal source."""
    graph, parasitics = crosstalk.graph, crosstalk.graph.parasitics
    evaluate, miss = strip.inputs[:2]
    stages = [strip, graph.driver[miss]]
    cycles = [(ONE_ON, 1), (ONE_ON + PHASE, 0), (ALL_ON, 1), (ALL_ON + PHASE, 0), (NONE_ON, 1)]
    drives = {evaluate: Drive(0, cycles)}
    for number, net in enumerate(_lines(graph, strip)):
        on, off = (ALL_ON if number else ONE_ON) - PHASE / 2, NONE_ON - PHASE / 2
        if driver := graph.driver.get(net):
            stages.append(driver)
            drives |= dict.fromkeys(driver.inputs, Drive(1, [(on, 0), (off, 1)]))
        else:
            drives[net] = Drive(0, [(on, 1), (off, 0)], ohms=PORT_OHMS)
    simulated = {net for stage in stages for net in (stage.output, *stage.inner)}
    drives = {net: drive for net, drive in drives.items() if net not in simulated}

    for victims, edge in (([*_lines(graph, strip), miss], RISE), ([strip.output], FALL)):
        near = parasitics.pairs[:, ::-1][np.isin(parasitics.pairs, victims)].tolist()
        for net in set(near) - simulated - set(drives):
            if crosstalk.switches[net, edge]:
                slew = min(crosstalk.slews[net, edge], PHASE / 4)
                drives[net] = Drive(1 - edge, [(CROSSTALK, edge)], slew)

    transistors = [t for stage in stages for t in stage.transistors]
    probes = [strip.output, miss]
    waves = run_experiment(
        Experiment(graph.extracted, parasitics, drives, STOPPED, probes, transistors), corner, log
    )

    def during(net: int, start: float, end: float) -> np.ndarray:
        return waves.levels[net][slice(*waves.time.searchsorted([start, end]))]

    return StripResult(
        waves.at(miss, ONE_ON + PHASE - 1),
        during(miss, NONE_ON - 1, CROSSTALK - PHASE / 4).max(),
        during(miss, NONE_ON + PHASE, STOPPED).max(),
        during(strip.output, NONE_ON - 1, STOPPED).min(),
    )


def simulate_longest_path(graph: TimingGraph, corner: Corner, log: Path | None = None) -> float:
    """The delay of the stages on the longest path, with their loads and their other inputs held."""
    stored = (capture.data for capture in captures(graph) if capture.setup_edge == RISE)
    ends, curves = [*graph.outputs.values(), *stored], graph.curves(corner)
    both = (graph.arrivals(phase, curves) for phase in (Phase.EVALUATE, Phase.SETUP))
    arrivals = max(both, key=lambda found: found.time[ends].max())
    end = max(ends, key=lambda net: arrivals.time[net].max())
    if not (path := graph.latest_path(arrivals, end)):
        return 0.0
    loads, hidden = graph.loads(corner), graph.hidden_loads(corner)
    gate = graph.table["gate"][graph.corners.timed.index(corner)] / 1e6
    samples = []
    for number, (arc, edge) in enumerate(path):
        stage = graph.stages[arc.stage]
        sides = graph.entry(stage)["arcs"][arc.input][edge]["sides"]
        inputs = sensitised(stage.shape, sides, f"y{number - 1}" if number else "in")
        if stage.shape.is_strip:
            inputs[KEEPER] = f"y{number + 1}"
        load, ohms = loads[arc.target] + hidden[arc.stage], graph.parasitics.ohms[arc.target]
        samples.append(Sample(stage.shape.transistors, inputs, load, ohms))
    # The gates on the path are there as transistors, so they come off the lumped loads.
    present = dict.fromkeys((f"y{number}" for number in range(len(path))), 0.0)
    for transistors, inputs, *_ in samples:
        for t in transistors:
            if inputs[t.gate] in present:
                present[inputs[t.gate]] += gate * t.width * t.length
    samples = [s._replace(load=s.load - c) for s, c in zip(samples, present.values(), strict=True)]
    start, duration = 1.0, 2 + 2 * arrivals.time[end].max()
    drives = {"in": Drive(path[0][1], [(start, 1 - path[0][1])], INPUT_SLEW)}
    waves, nets = run_samples(graph.extracted.process, samples, drives, corner, duration, log)
    return float(waves.crossings(nets[f"y{len(path) - 1}"]).max(initial=0) or duration) - start
