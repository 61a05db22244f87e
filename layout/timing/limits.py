"""The electrical limits that a strip's margins and the timing tables rest on."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from modpla.layout.timing.graph import NEVER, Floats, Phase, TimingGraph
from modpla.layout.timing.stages import Stage
from modpla.layout.timing.table import FALL, GATE_VOLTS, RAMP_PER_SLEW, RISE

KEEPER_RATIO = 1.5  # the least current of one literal, over the keeper's
NOISE_CURRENT = 1.0  # the most current that crosstalk draws through literals, over the keeper's
NODE_COUPLING = 0.25  # the most of a dynamic node's capacitance that may go to falling nets
LATCH_NOISE = 0.6  # volts, the most that crosstalk lifts a closed latch's enable or its low side
SLOWEST_EDGE = 15.0  # ns at the slow corner
PORT_OHMS = 2500.0  # of whatever holds an input pin: the smallest standard cells, when hot


def check_limits(graph: TimingGraph) -> list[str]:
    """Each place where a layout breaks a limit."""
    crosstalk = Crosstalk(graph)
    return [*_strip_faults(crosstalk), *_latch_faults(crosstalk), *_slow_edges(graph)]


class Crosstalk:
    """What the nets that switch during evaluation do to each strip, if all switch at once."""

    def __init__(self, graph: TimingGraph) -> None:
        self.graph = graph
        self.switches = (
            graph.arrivals(Phase.EVALUATE, graph.curves(graph.corners.typical)).time > NEVER
        )
        # The fastest that each net rises and falls.
        self.slews = np.full(self.switches.shape, np.inf)
        np.minimum.at(self.slews, graph.target, graph.curves(graph.corners.typical)[:, :, 1, 0])
        self.slews[list(graph.inputs.values())] = 0.05
        self._capacitance = graph.loads(graph.corners.fast, 0) + graph.junctions(graph.corners.fast)

    def noise_currents(self) -> Floats:
        """For each strip, what its literals draw while off, over what its keeper holds."""
        graph, peaks = self.graph, self.glitches(self.switches[:, RISE])
        shares = []
        for strip in graph.strips:
            entry = graph.entry(strip, "strips")
            drawn = np.interp(
                peaks[list(strip.literals)], GATE_VOLTS, np.log(entry["literal_current"])
            )
            shares.append(np.exp(drawn).sum() / entry["hold_current"])
        return np.array(shares)

    def node_couplings(self) -> Floats:
        """For each strip, the share of its dynamic node's capacitance that goes to falling nets."""
        parasitics, nodes = self.graph.parasitics, [strip.output for strip in self.graph.strips]
        falling = parasitics.coupling[:, None] * self.switches[parasitics.pairs[:, ::-1], FALL]
        return parasitics.sum_by_net(falling)[nodes] / self._capacitance[nodes]

    def glitches(self, rises: NDArray[np.bool_]) -> Floats:
        """The peak, in volts, on each net that is held low while these of its neighbours rise."""
        graph, parasitics = self.graph, self.graph.parasitics
        ohms = np.full(len(self._capacitance), PORT_OHMS)
        stored = {stage.output for latch in graph.latches for stage in latch}
        for stage in graph.stages:
            # A closed latch is held by the single transistor that its other side drives.
            stack = 1 if stage.output in stored else max(map(len, stage.shape.pull_downs))
            ohms[stage.output] = graph.table["low_ohms"] * stack / graph.entry(stage)["drive"]
        recovery = (ohms + parasitics.ohms / 2) * self._capacitance * 1e-6
        victim, aggressor = parasitics.pairs, parasitics.pairs[:, ::-1]
        # A ramp through a capacitor into an RC load.
        ramp = RAMP_PER_SLEW * self.slews[aggressor, RISE] / recovery[victim]
        share = parasitics.coupling[:, None] / self._capacitance[victim] * -np.expm1(-ramp) / ramp
        return graph.corners.leaky.volts * parasitics.sum_by_net(share * rises[aggressor])


def _strip_faults(crosstalk: Crosstalk) -> Iterator[str]:
    graph = crosstalk.graph
    readers = Counter(net for stage in graph.stages for net in stage.inputs)
    for strip, noise, coupling in zip(
        graph.strips, crosstalk.noise_currents(), crosstalk.node_couplings(), strict=True
    ):
        ratio = graph.entry(strip, "strips")["keeper_ratio"]
        faults = {
            "its keeper is not driven by its own inverter": not _is_kept(graph, strip),
            "its dynamic node drives more than one gate": readers[strip.output] > 1,
            f"a literal is {ratio:g} times as strong as its keeper, under {KEEPER_RATIO:g}": (
                ratio < KEEPER_RATIO
            ),
            f"crosstalk on its literals draws {noise:.1f} times what its keeper holds": (
                noise > NOISE_CURRENT
            ),
            f"{coupling:.0%} of its node couples to falling nets, over {NODE_COUPLING:.0%}": (
                coupling > NODE_COUPLING
            ),
        }
        for fault, is_found in faults.items():
            if is_found:
                yield f"the strip with {graph.extracted.describe(strip.transistors[0])}: {fault}"


def _is_kept(graph: TimingGraph, strip: Stage) -> bool:
    inverter = graph.driver.get(strip.inputs[1])
    return inverter is not None and inverter.inputs == (strip.output,)


def _latch_faults(crosstalk: Crosstalk) -> Iterator[str]:
    """A latch must hold while others are written, so every driven net counts against it."""
    graph, peaks = crosstalk.graph, crosstalk.glitches(np.isfinite(crosstalk.slews[:, RISE]))
    for first, second in graph.latches:
        enable = {*first.inputs} & {*second.inputs}
        if (peak := peaks[[first.output, second.output, *enable]].max()) > LATCH_NOISE:
            yield (
                f"the latch with {graph.extracted.describe(first.transistors[0])}: crosstalk "
                f"lifts a low net to {peak:.2f} V, over {LATCH_NOISE:g}"
            )


def _slow_edges(graph: TimingGraph) -> Iterator[str]:
    curves = graph.curves(graph.corners.slow)
    slews = np.max([graph.arrivals(phase, curves).slew for phase in Phase], axis=(0, 2))
    for stage in graph.stages:
        if slews[stage.output] > SLOWEST_EDGE:
            yield (
                f"{graph.extracted.describe(stage.transistors[0])} takes "
                f"{slews[stage.output]:.1f} ns to move its load at {graph.corners.slow}, "
                f"over {SLOWEST_EDGE:g}"
            )
