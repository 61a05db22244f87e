"""The drop along the supplies, and the current in their vias, with all strips switching at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from modpla.layout.cells import GROUND, POWER
from modpla.layout.timing.analysis import time_corner
from modpla.layout.timing.graph import Floats, Phase, TimingGraph
from modpla.layout.timing.resistors import Resistors, contacts_of_transistors, wire_resistors
from modpla.layout.timing.table import FALL, RAMP_PER_SLEW, RISE
from modpla.layout.verify.transistors import microns

MOST_DROP = 0.1  # as a share of the supply: that by which the slow corner lies under the typical
ACTIVITY = 0.5  # how often in a cycle any other net is charged, glitches included
LEAKAGE = 1e-9  # siemens to each node, so that a piece that is cut off shows as a huge drop


def check_supplies(graph: TimingGraph) -> list[str]:
    """At the fast corner, with its fastest clock."""
    period = time_corner(graph, graph.corners.fast).period
    return [fault for supply in (POWER, GROUND) for fault in _faults(graph, supply, period)]


def _faults(graph: TimingGraph, supply: str, period: float) -> Iterator[str]:
    chip, volts = graph.extracted, graph.corners.fast.volts
    resistors = wire_resistors(chip, np.array([chip.ports[supply]]))
    drops, currents = solve(graph, resistors, supply, period)
    if (drop := drops.max(initial=0)) > MOST_DROP * volts:
        where = microns(*resistors.contact_points[drops.argmax()])
        yield (
            f"{supply} moves by {drop:.2f} V at {where} as the strips precharge, "
            f"over {MOST_DROP:.0%} of the supply"
        )
    for via, (which, points) in resistors.vias.items():
        limit = chip.process.cuts[via].milliamps
        if (current := currents[which].max(initial=0)) > limit:
            where = microns(*points[currents[which].argmax()])
            yield f"the {via.name} of {supply} at {where} carries {current:.2f} mA, over {limit:g}"


def solve(
    graph: TimingGraph, resistors: Resistors, supply: str, period: float
) -> tuple[Floats, Floats]:
    """The peak drop in volts at each contact, and the mean current in mA in each resistor."""
    chip, count = graph.extracted, len(resistors.net)
    taken = np.isin(resistors.contacts, contacts_of_transistors(chip, resistors)[1])
    if not graph.stages or not taken.any():
        return np.zeros(len(resistors.contacts)), np.zeros(len(resistors.ohms))
    places = [chip.location[stage.transistors].mean(axis=0) for stage in graph.stages]
    nearest = resistors.contacts[taken][KDTree(resistors.contact_points[taken]).query(places)[1]]
    milliamps = [np.bincount(nearest, each, count) for each in _currents(graph, supply, period)]

    (one, two), siemens = resistors.ends.T, 1 / resistors.ohms
    own = np.bincount(np.r_[one, two], np.r_[siemens, siemens], count) + LEAKAGE
    own[resistors.pins] += 1e6
    every = np.arange(count)
    matrix = coo_array(
        (np.r_[own, -siemens, -siemens], (np.r_[every, one, two], np.r_[every, two, one]))
    )
    peak, mean = spsolve(matrix.tocsc(), np.column_stack(milliamps), "MMD_AT_PLUS_A").T
    return peak[resistors.contacts] / 1000, np.abs(mean[one] - mean[two]) * siemens


def _currents(graph: TimingGraph, supply: str, period: float) -> tuple[NDArray, NDArray]:
    """What each stage draws, in mA: at the peak of precharging, and as a mean over the cycle."""
    corner = graph.corners.fast
    charges = (graph.loads(corner) + graph.junctions(corner)) * corner.volts / 1000
    slews = graph.arrivals(Phase.PRECHARGE, graph.curves(corner)).slew
    # Each strip's node rises, and then its output falls.
    nodes, misses = [s.output for s in graph.strips], [s.feedback for s in graph.strips]
    moving, edge = (nodes, RISE) if supply == POWER else (misses, FALL)
    peaks, cycles = np.zeros(len(charges)), np.full(len(charges), ACTIVITY)
    peaks[moving] = charges[moving] / (RAMP_PER_SLEW * slews[moving, edge])
    cycles[[*nodes, *misses, *graph.clocks]] = 1
    outputs = [stage.output for stage in graph.stages]
    return peaks[outputs], (cycles * charges / period)[outputs]
