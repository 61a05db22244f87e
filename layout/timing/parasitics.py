"""Wire capacitance, summed over closely spaced cross-sections of the layout, and resistance."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array

from modpla.layout.cells import GROUND, POWER
from modpla.layout.physical import Wires
from modpla.layout.process import Conductor, Process
from modpla.layout.timing.rc_tree import RcTrees
from modpla.layout.timing.resistors import contacts_of_transistors, wire_resistors
from modpla.layout.timing.table import load_table
from modpla.layout.verify.transistors import Extracted

STEP = 135  # nm between cross-sections: under the narrowest wire, and no divisor of a pitch
BAND = 256  # cross-sections worked on at once, which bounds the memory
FEMTOFARADS = STEP * 1e-6  # of one attofarad for each µm, over one step
REACH = 2000  # nm; wires further apart do not couple
FRINGE_REACH = 200  # nm past its edge, within which a wire couples to the layer below
SMALLEST_COUPLING = 0.03  # fF; anything less counts as capacitance to ground
CROWDING = 0.7  # the share of an ordinary route that has neighbours
WIRING_PER_GATE, CHANNEL_WIRING = 0.65, 0.6  # in rows, and as a share of that
NEGLIGIBLE_DELAY = 0.005  # ns, of a net that is not worth an RC tree

Capacitors = tuple[NDArray, NDArray, NDArray]  # two nets and the femtofarads between them


class Parasitics(NamedTuple):
    """Capacitances are in femtofarads."""

    grounded: NDArray[np.float64]  # for each net
    pairs: NDArray[np.int64]  # rows of two nets
    coupling: NDArray[np.float64]  # for each pair
    ohms: NDArray[np.float64]  # of one even wire that is as slow as the net's RC tree

    def total(self) -> NDArray[np.float64]:
        """Each net's capacitance while its neighbours hold still."""
        return self.grounded + self.sum_by_net(self.coupling.repeat(2))

    def sum_by_net(self, ends: NDArray) -> NDArray:
        """Adds up values given for both ends of each pair."""
        return sum_by(self.pairs.ravel(), ends.ravel(), len(self.grounded))

    @staticmethod
    def lumped(grounded: NDArray[np.float64], ohms: NDArray | None = None) -> "Parasitics":
        ohms = 0 * grounded if ohms is None else ohms
        return Parasitics(grounded, np.zeros((0, 2), np.int64), np.zeros(0), ohms)

    def joined(self, first: NDArray, second: NDArray, coupling: NDArray) -> "Parasitics":
        """These parasitics with the given capacitors between nets, one for each pair."""
        count = len(self.grounded)
        first, second, sums = _by_pair(first, second, coupling, count)
        pairs = np.stack([first, second], 1).astype(np.int64)
        small = sums < SMALLEST_COUPLING
        grounded = self.grounded + sum_by(pairs[small].ravel(), sums[small].repeat(2), count)
        return Parasitics(grounded, pairs[~small], sums[~small], self.ohms)


class Section(NamedTuple):
    """Where one layer's wires cross the section lines, which are laid end to end."""

    start: NDArray[np.int64]
    end: NDArray[np.int64]
    net: NDArray[np.int32]


def sum_by(groups: ArrayLike, values: ArrayLike, count: int = 0) -> NDArray[np.float64]:
    """The total of the values in each group, for at least `count` groups."""
    return np.bincount(groups, values, count).astype(float, copy=False)


@cache
def wire_capacitance(process: Process) -> float:
    """In fF for a micron of an ordinary route."""
    attofarads = []
    for routing in process.stack.layers:
        conductor, gap = (
            process.conductors[routing.layer],
            process.frame.pitch - routing.layer.width,
        )
        beside = conductor.sidewall / (gap / 1000 + conductor.offset)
        crossing = conductor.overlap * (routing.width + 2 * FRINGE_REACH) / 1000
        attofarads.append(
            2 * (1 - CROWDING) * conductor.fringe + CROWDING * (2 * beside + crossing)
        )
    return float(np.mean(attofarads)) / 1000


def gate_wiring(process: Process) -> float:
    """The fF of wire inside a cell for each of its gates, where there is no layout to measure."""
    return WIRING_PER_GATE * process.frame.height / 1000 * wire_capacitance(process)


def cell_wiring(chip: Extracted) -> NDArray[np.float64]:
    """The same for each net of a flat netlist, with that to its drains and sources."""
    gates, channels = (
        np.bincount(ends, minlength=len(chip.nets))
        for ends in (chip.gate, np.r_[chip.drain, chip.source])
    )
    return gate_wiring(chip.process) * (gates + CHANNEL_WIRING * channels)


def extract_parasitics(extracted: Extracted) -> Parasitics:
    bounded = wire_capacitances(extracted)
    chip, totals = extracted, bounded.total()
    gates = load_table(chip.process)["gate"][0] * chip.width * chip.length / 1e6
    loads = sum_by(chip.gate, gates, len(totals))
    is_slow = bounded.ohms * (totals + loads) / 2e6 > NEGLIGIBLE_DELAY
    is_slow[[net for port, net in chip.ports.items() if port in (POWER, GROUND)]] = False
    if not is_slow.any():
        return bounded

    resistors = wire_resistors(chip, np.flatnonzero(is_slow))
    net = resistors.net.clip(0)
    on_gates, on_channels = contacts_of_transistors(chip, resistors)
    wire = sum_by(resistors.ends.ravel(), resistors.lengths.repeat(2), len(net))
    femtofarads = totals[net] * wire / sum_by(net, wire)[net].clip(1)
    femtofarads[on_gates] += loads[net[on_gates]] / np.bincount(net[on_gates])[net[on_gates]]
    inputs = resistors.pins[~np.isin(net[resistors.pins], net[on_channels])]
    trees = RcTrees.of(net, resistors.ends, resistors.ohms, femtofarads, np.r_[on_channels, inputs])
    ohms = trees.ohms_by_net(len(totals))
    return bounded._replace(ohms=np.where(is_slow & (ohms > 0), ohms, bounded.ohms))


def wire_capacitances(extracted: Extracted) -> Parasitics:
    """With all of each net's wire in series for its resistance, which no path exceeds."""
    count, conductors = len(extracted.nets), extracted.process.conductors
    grounded, ohms = np.zeros(count), np.zeros(count)
    couplings = []
    layers = [extracted.wires[layer] for layer in conductors]
    for axis in (0, 1):
        lines = np.concatenate([wires.boxes[:, axis::2].ravel() for wires in layers]) // STEP
        for line in range(lines.min(initial=0), lines.max(initial=0) + 1, BAND):
            sections = [_section(wires, axis, line) for wires in layers]
            for (start, end, net), (layer, conductor) in zip(
                sections, conductors.items(), strict=True
            ):
                # A close neighbour takes over the field that would fringe to ground.
                openness = np.sqrt((start[1:] - end[:-1]).clip(max=REACH) / REACH)
                openness = np.concatenate([[1], openness, [1]])[: len(net) + 1]
                own = conductor.fringe * (openness[:-1] + openness[1:])
                grounded += sum_by(net, own * FEMTOFARADS, count)
                across = end - start < 3 * layer.width
                ohms += np.bincount(net[across], minlength=count) * (
                    conductor.sheet_ohms * STEP / layer.width
                )
            couplings.append(
                _by_pair(*_concatenated(_couplings(sections, [*conductors.values()])), count)
            )
    return Parasitics.lumped(grounded, ohms).joined(*_concatenated(couplings))


def _couplings(sections: list[Section], conductors: list[Conductor]) -> Iterator[Capacitors]:
    for (start, end, net), conductor in zip(sections, conductors, strict=True):
        gap = start[1:] - end[:-1]
        near = np.flatnonzero(gap < REACH)
        sidewall = conductor.sidewall / (gap[near] / 1000 + conductor.offset)
        yield net[near], net[near + 1], sidewall * FEMTOFARADS
    for (lower, upper), conductor in zip(pairwise(sections), conductors[1:], strict=True):
        below, above, length = _overlaps(lower, upper)
        # Both axes see the whole area, so each counts half of it.
        yield below, above, conductor.overlap * length / 2000 * FEMTOFARADS


def _concatenated(batches: Iterable[Capacitors]) -> Capacitors:
    first, second, coupling = map(np.concatenate, zip(*batches, strict=True))
    return first, second, coupling


def _by_pair(first: NDArray, second: NDArray, coupling: NDArray, count: int) -> Capacitors:
    """One capacitor for each pair of different nets."""
    apart = first != second
    ends = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
    sums = coo_array((coupling[apart], ends), shape=(count, count)).tocsr().tocoo()
    return sums.row, sums.col, sums.data


def _section(wires: Wires, axis: int, first_line: int) -> Section:
    """The wires along a band of section lines."""
    low, high = (-(-wires.boxes[:, axis::2].T // STEP)).clip(first_line, first_line + BAND)
    inside = (low < high) & (wires.nets >= 0)
    boxes, nets = wires.boxes[inside], wires.nets[inside]
    box, line = _spread(low[inside].astype(np.int64), high[inside].astype(np.int64))
    start, end = (line << 32) + boxes[box, 1 - axis], (line << 32) + boxes[box, 3 - axis]
    order = np.argsort(start)
    start, end = start[order], np.maximum.accumulate(end[order])
    opens = np.ones(len(start), bool)
    opens[1:] = start[1:] > end[:-1]
    return Section(start[opens], end[np.roll(opens, -1)], nets[box[order][opens]])


def _overlaps(lower: Section, upper: Section) -> tuple[NDArray, NDArray, NDArray]:
    """The two nets and the length of each stretch where `upper` lies over `lower`."""
    start, end = upper.start - FRINGE_REACH, upper.end + FRINGE_REACH
    above, below = _spread(lower.end.searchsorted(start), lower.start.searchsorted(end))
    length = np.minimum(end[above], lower.end[below]) - np.maximum(start[above], lower.start[below])
    return lower.net[below], upper.net[above], length


def _spread(starts: NDArray, stops: NDArray) -> tuple[NDArray, NDArray]:
    """Every value of every range, and before that which range it is in."""
    sizes = stops - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - sizes.cumsum() + sizes)[owner]
