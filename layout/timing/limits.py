"""The electrical limits that a strip's margins and the timing tables rest on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK
from modpla.layout.cells import GROUND, POWER, Transistor
from modpla.layout.timing.graph import NEVER, Floats, Phase, TimingGraph
from modpla.layout.timing.stages import KEEPER, OPEN, SHUT, Stage, read_stages
from modpla.layout.timing.table import FALL, GATE_VOLTS, RAMP_PER_SLEW, RISE, load_table
from modpla.layout.verify.transistors import Extracted

KEEPER_RATIO = 1.5  # the least current of one literal, over the keeper's
NOISE_CURRENT = 1.0  # the most current that crosstalk draws through literals, over the keeper's
NODE_COUPLING = 0.25  # the most of a dynamic node's capacitance that may go to falling nets
SLOWEST_EDGE = 15.0  # ns at the slow corner
NEARLY = 0.85  # of the worst peak on a strip's literals, for one that shares the blame
PORT_OHMS = 2500.0  # of whatever holds an input pin: the smallest standard cells, when hot


class Fault(NamedTuple):
    message: str
    nets: Sequence[int]  # that would mend it, if they were held more firmly


def check_limits(graph: TimingGraph) -> list[str]:
    """Each place where a layout breaks a limit."""
    return [fault.message for fault in limit_faults(graph)]


def limit_faults(graph: TimingGraph, latch_margin: float = 1) -> list[Fault]:
    crosstalk = Crosstalk(graph)
    return [*_strip_faults(crosstalk), *_latch_faults(crosstalk, latch_margin), *_slow_edges(graph)]


def check_keepers(extracted: Extracted) -> list[str]:
    """Each strip whose keeper is too strong for its literals, by their sizes in the layout."""
    currents = next(iter(load_table(extracted.process)["strips"].values()))
    faults = []
    for strip in (stage for stage in read_stages(extracted) if stage.shape.is_strip):
        devices = strip.shape.transistors
        pulling = currents["pull_current"] / squares(t for t in devices if not t.is_pmos)
        keeping = currents["keeper_current"] / squares(t for t in devices if t.gate == KEEPER)
        if pulling < KEEPER_RATIO * keeping:
            faults.append(
                f"the strip with {extracted.describe(strip.transistors[0])}: a literal is "
                f"{pulling / keeping:.2f} times as strong as its keeper, under {KEEPER_RATIO:g}"
            )
    return faults


def squares(in_series: Iterable[Transistor]) -> float:
    return sum(transistor.length / transistor.width for transistor in in_series)


class Crosstalk:
    """What the nets that switch during evaluation do to each strip, if all switch at once."""

    def __init__(self, graph: TimingGraph) -> None:
        self.graph = graph
        curves = graph.curves(graph.corners.typical)
        # What an input sets moving may go on during evaluation, unless a literal waits for it.
        settled = _before_literals(graph)
        free = [port for port, net in graph.inputs.items() if not settled[net] and port != CLOCK]
        self.switches = graph.arrivals(Phase.EVALUATE, curves, ports=free).time > NEVER
        self.switches |= (graph.arrivals(Phase.SETUP, curves).time > NEVER) & ~settled[:, None]
        # The fastest that each net rises and falls.
        self.slews = np.full(self.switches.shape, np.inf)
        np.minimum.at(self.slews, graph.target, curves[:, :, 1, 0])
        self.slews[list(graph.inputs.values())] = 0.05
        self._capacitance = graph.loads(graph.corners.fast, 0) + graph.junctions(graph.corners.fast)
        # A latch's two clocks move together, so neither finds the other at rest.
        clocks = {frozenset(map(latch.net, (OPEN, SHUT))) for latch, _ in graph.latches}
        pairs = graph.parasitics.pairs
        among_clocks = np.flatnonzero(np.isin(pairs, [*graph.clocks]).all(axis=1))
        self._is_clock_pair = np.zeros(len(pairs), bool)
        self._is_clock_pair[among_clocks] = [
            frozenset(p) in clocks for p in pairs[among_clocks].tolist()
        ]

    @cached_property
    def lifts(self) -> Floats:
        """The peak, in volts, on each net that is low during evaluation."""
        return self.glitches(self.switches[:, RISE])

    def noise_currents(self) -> Floats:
        """For each strip, what its literals draw while off, over what its keeper holds."""
        graph, peaks = self.graph, self.lifts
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

    def glitches(self, moves: NDArray[np.bool_], edge: int = RISE) -> Floats:
        """The peak, in volts, on each net at rest while these of its neighbours make an edge."""
        graph, parasitics = self.graph, self.graph.parasitics
        ohms = np.full(len(self._capacitance), PORT_OHMS)
        each = graph.table["low_ohms" if edge == RISE else "high_ohms"]
        for stage in graph.stages:
            paths = stage.shape.pull_downs if edge == RISE else stage.shape.pull_ups
            ohms[stage.output] = each * max(map(len, paths)) / graph.entry(stage)["drive"]
        recovery = (ohms + parasitics.ohms / 2) * self._capacitance * 1e-6
        victim, aggressor = parasitics.pairs, parasitics.pairs[:, ::-1]
        # A ramp through a capacitor into an RC load.
        ramp = RAMP_PER_SLEW * self.slews[aggressor, edge] / recovery[victim]
        share = parasitics.coupling[:, None] / self._capacitance[victim] * -np.expm1(-ramp) / ramp
        counts = moves[aggressor] & ~self._is_clock_pair[:, None]
        counts &= ~np.isin(victim, [graph.extracted.ports.get(net, -1) for net in (POWER, GROUND)])
        return graph.corners.leaky.volts * parasitics.sum_by_net(share * counts)


def _before_literals(graph: TimingGraph) -> NDArray[np.bool_]:
    """For each net, whether it reaches a literal other than through a latch."""
    reaches = np.zeros(len(graph.extracted.nets), bool)
    reaches[[net for strip in graph.strips for net in strip.literals]] = True
    for stage in reversed(graph.stages):
        if reaches[stage.output] and not stage.shape.is_latch:
            reaches[list(stage.inputs)] = True
    return reaches


def _strip_faults(crosstalk: Crosstalk) -> Iterator[Fault]:
    graph = crosstalk.graph
    readers = Counter(net for stage in graph.stages for net in stage.inputs)
    for strip, noise, coupling in zip(
        graph.strips, crosstalk.noise_currents(), crosstalk.node_couplings(), strict=True
    ):
        faults = {
            "its keeper is not driven by its own inverter": not _is_kept(graph, strip),
            "its dynamic node drives more than one gate": readers[strip.output] > 1,
            f"crosstalk on its literals draws {noise:.1f} times what its keeper holds": (
                noise > NOISE_CURRENT
            ),
            f"{coupling:.0%} of its node couples to falling nets, over {NODE_COUPLING:.0%}": (
                coupling > NODE_COUPLING
            ),
        }
        for fault, is_found in faults.items():
            if is_found:
                where = graph.extracted.describe(strip.transistors[0])
                peaks = crosstalk.lifts[list(strip.literals)]
                noisiest = np.array(strip.literals)[peaks >= NEARLY * peaks.max()].tolist()
                yield Fault(
                    f"the strip with {where}: {fault}", noisiest * int(noise > NOISE_CURRENT)
                )


def _is_kept(graph: TimingGraph, strip: Stage) -> bool:
    inverter = graph.driver.get(strip.feedback)
    return inverter is not None and inverter.inputs == (strip.output,)


def _latch_faults(crosstalk: Crosstalk, margin: float) -> Iterator[Fault]:
    """A latch must hold while others are written, so every driven net counts against it."""
    graph = crosstalk.graph
    stored, clock, *_ = graph.extracted.process.latch_limits
    for edge in (FALL, RISE) if graph.latches else ():
        peaks = margin * crosstalk.glitches(np.isfinite(crosstalk.slews[:, edge]), edge)
        for latch, _ in graph.latches:
            for what, nets, limit in (
                ("stored bit", [latch.output, latch.feedback], stored[edge]),
                ("clock", [latch.net(OPEN if edge == RISE else SHUT)], clock[edge]),
            ):
                if (peak := peaks[nets].max()) > limit:
                    yield Fault(
                        f"the latch with {graph.extracted.describe(latch.transistors[0])}: "
                        f"crosstalk moves its {what} by {peak:.2f} V, over {limit:g}",
                        nets,
                    )


def _slow_edges(graph: TimingGraph) -> Iterator[Fault]:
    curves = graph.curves(graph.corners.slow)
    slews = np.max([graph.arrivals(phase, curves).slew for phase in Phase], axis=(0, 2))
    for stage in graph.stages:
        if slews[stage.output] > SLOWEST_EDGE:
            yield Fault(
                f"{graph.extracted.describe(stage.transistors[0])} takes "
                f"{slews[stage.output]:.1f} ns to move its load at {graph.corners.slow}, "
                f"over {SLOWEST_EDGE:g}",
                [stage.output],
            )
