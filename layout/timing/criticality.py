"""How much each arc matters to the delay."""

import numpy as np
from numpy.typing import NDArray

from modpla.chip.compiled import compiled
from modpla.layout.timing.graph import NEVER, Floats, Phase, TimingGraph, at_slew

# Paths within about this share of the longest count nearly as much, since any may become it.
BLUR = 0.04


def criticality(graph: TimingGraph) -> tuple[Floats, float]:
    """For each arc, its share in the longest paths, and how long those are at the typical corner.

    Each phase of the clock has its own paths, and the slowest phase sets the period.
    """
    curves = graph.curves(graph.corners.typical)
    arrivals = {phase: graph.arrivals(phase, curves) for phase in (Phase.EVALUATE, Phase.SETUP)}
    delay = max(float(found.time.max(initial=0)) for found in arrivals.values())
    blur, shares = max(BLUR * delay, 0.01), np.zeros(len(graph.arcs))
    ends = {p: np.exp(np.maximum((a.time - delay) / blur, -50)) for p, a in arrivals.items()}
    total = sum(float(weights.sum()) for weights in ends.values())
    for phase, (time, slew, _) in arrivals.items():
        arcs = graph.source, graph.target, graph.open_edges(phase), curves
        _share_out(*arcs, time, slew, blur, ends[phase] / total, shares)
    return shares, delay


@compiled
def _share_out(
    source: NDArray,
    target: NDArray,
    is_open: NDArray,
    curves: Floats,
    time: Floats,
    slew: Floats,
    blur: float,
    weights: Floats,
    shares: Floats,
) -> None:
    """Hands each net's weight back along its arcs, the more the later that they arrive."""
    claims, totals = np.zeros(is_open.shape), np.zeros(time.shape)
    for arc in range(len(source)):
        for edge in range(2):
            before = time[source[arc], 1 - edge]
            if is_open[arc, edge] and before != NEVER:
                arrival = before + at_slew(curves[arc, edge, 0], slew[source[arc], 1 - edge])
                claims[arc, edge] = np.exp(min(arrival - time[target[arc], edge], 0) / blur)
                totals[target[arc], edge] += claims[arc, edge]
    for arc in range(len(source) - 1, -1, -1):
        for edge in range(2):
            if claims[arc, edge]:
                share = weights[target[arc], edge] * claims[arc, edge] / totals[target[arc], edge]
                weights[source[arc], 1 - edge] += share
                shares[arc] += share
