"""Global placement: gradient descent on the length of the wires, against a rising density penalty.

A net's length is at first reckoned from the spread of its pins, which pulls all of them together,
and later along its spanning tree. Between steps, pins trade nets where the function allows.
"""

from dataclasses import replace

import numpy as np

from modpla.layout.compiled import inlined, kernel
from modpla.layout.floorplan.floor import Floor
from modpla.layout.netlist import Netlist
from modpla.layout.place import Placement
from modpla.layout.place.demand import BINS, measure_demand
from modpla.layout.place.density import Density
from modpla.layout.place.estimate import net_weights
from modpla.layout.place.lines import Lines
from modpla.layout.place.trees import NO_PIN, Ports, spanning_trees

START_SCATTER = 0.05  # as a share of the sides
STRIDES = 0.05, 0.25  # the first as a share of the side, the last of the distance between cells
PENALTIES = 0.05, 2.0  # the last for each cell along a side
MOMENTUM, STEADINESS = 0.85, 0.97  # of the gradient and of its size, as in Adam
TREE_PHASE, TREE_SHARE = (0.4, 0.7), 0.7  # when the trees take over, and how far
STEINER = 0.88  # the length of a route over that of its spanning tree
LARGEST_TREE = 128  # stops; the time grows with their square
# The busiest cuts across the floor set its sides, so wire there counts for more.
CUT_PHASE, CUT_SHARE, CUT_RATE = 0.3, 0.6, 0.2
REFRESH = 4  # steps from one making of trees and round of swaps to the next
SWAP_TRIALS = 6  # in a round, for each pin


def place_globally(placement: Placement, steps: int, start: float = 0) -> Placement:
    """Places all cells but the drivers, which buffering sites. `start` is a share of the steps."""
    wires, spots = _Wires(placement), placement.spots.copy()
    size, count = placement.floor.core_microns, len(spots)
    side = float(size.prod() ** 0.5)
    spacing, density = side / count**0.5, Density(size, count)
    charges = wires.widths / wires.widths.sum()
    strides = np.geomspace(STRIDES[0] * side, STRIDES[1] * spacing, steps)
    penalties = np.geomspace(PENALTIES[0], PENALTIES[1] * count**0.5, steps)
    penalties *= len(wires.nets) / side
    mean, square = np.zeros((count, 2)), np.zeros((count, 1))
    for done, step in enumerate(range(int(start * steps), steps)):
        tree_share = np.interp(step / steps, TREE_PHASE, (0, TREE_SHARE))
        if done % REFRESH == 0:
            wires.refresh(spots, tree_share, CUT_RATE * (step > CUT_PHASE * steps), step)
        gradient = wires.gradient(spots, tree_share, spacing * (1.5 - step / steps) / 2)
        gradient *= wires.cut_weights(spots / size)
        gradient += penalties[step] * charges[:, None] * density.gradient(spots, charges)
        mean += (1 - MOMENTUM) * (gradient - mean)
        square += (1 - STEADINESS) * ((gradient**2).mean(axis=1, keepdims=True) - square)
        scale = np.sqrt(square / (1 - STEADINESS ** (done + 1)) + 1e-3)
        spots = np.clip(spots - strides[step] * mean / scale, 0, size)
    return wires.placed(spots)


def scattered(netlist: Netlist, floor: Floor) -> Placement:
    """Where global placement starts: every cell near the middle."""
    scatter = np.random.default_rng(0).normal(0.5, START_SCATTER, (len(netlist.instances), 2))
    return Placement(netlist, floor, scatter * floor.core_microns)


class _Wires:
    """The nets while pins trade them. A line, its complement and its buffers count as one net."""

    def __init__(self, placement: Placement) -> None:
        self.placement, self.pins = placement, placement.pins
        netlist, pins = placement.netlist, placement.pins
        lines = Lines.of(netlist, pins)
        self.cuts = np.ones((2, BINS))
        self.nets, self.swaps = pins.net.copy(), pins.swaps(netlist)
        self.widths = np.array([i.cell.columns for i in netlist.instances]) * ~lines.is_driver
        self.stops = stops = lines.stops(pins, (*netlist.inputs, *netlist.outputs))
        self.ports, self.is_pin = Ports.of(placement.floor, pins.names), stops.pin != NO_PIN
        self.stop_of_pin = np.zeros(len(pins.net), int)
        self.stop_of_pin[self.stops.pin[self.is_pin]] = np.flatnonzero(self.is_pin)

        sizes = np.diff(stops.starts)
        self.sizes = sizes[stops.net, None]
        self.weights = line_weights(placement, lines)[stops.net, None]
        # A tree through n points is this many of their standard deviations long.
        self.spread = np.maximum(1.25 * self.sizes**0.5, np.interp(self.sizes, [2, 6], [2, 3.2]))
        self.in_trees = np.flatnonzero(self.sizes <= LARGEST_TREE)
        self.tree_starts = np.cumsum([0, *sizes[sizes <= LARGEST_TREE]])

    def refresh(self, spots: np.ndarray, tree_share: float, cut_rate: float, seed: int) -> None:
        """Makes the trees anew, counts their cuts, and lets pins trade their nets."""
        stops, in_trees = self.stops, self.in_trees
        points = self.ports.located(stops, spots[self.pins.cell[stops.pin]])
        self.port_points = points[~self.is_pin]
        self.parents, kinds = np.arange(len(points)), np.zeros(len(in_trees), np.bool_)
        parents, _ = spanning_trees(points[in_trees], self.tree_starts, kinds, 0.0, 0.0)
        self.parents[in_trees] = in_trees[parents]
        if cut_rate:
            shares = points / self.placement.floor.core_microns
            demand = measure_demand(shares, shares[self.parents], np.ones(len(points)))
            loads = np.array([demand.horizontal.sum(axis=0), demand.vertical.sum(axis=1)]) ** 2 + 1
            loads /= loads.mean(axis=1, keepdims=True)
            self.cuts += cut_rate * (1 + CUT_SHARE * (loads - 1) - self.cuts)

        middles = (self._sums(points) - points) / np.maximum(self.sizes - 1, 1)
        wishes = middles + tree_share * (points[self.parents] - middles)
        pins = self.pins.cell, self.pins.starts, self.nets, self.stop_of_pin
        _trade_nets(self.swaps, *pins, spots, wishes, self.weights[:, 0], seed)
        stops.pin[self.stop_of_pin[self.swaps["pin"]]] = self.swaps["pin"]
        self.cells = np.where(self.is_pin, self.pins.cell[stops.pin], len(spots))

    def gradient(self, spots: np.ndarray, tree_share: float, blur: float) -> np.ndarray:
        """Of the wires' length, by each spot. Distances under `blur` pull less and less."""
        points = spots.take(self.cells, axis=0, mode="clip")
        points[~self.is_pin] = self.port_points
        offsets = points - self._sums(points) / self.sizes
        deviations = np.sqrt(self._sums(offsets**2) / self.sizes + blur**2 / 4)
        pulls = offsets / deviations * (self.spread / self.sizes)
        if tree_share:
            steps = points - points[self.parents]
            along = STEINER * steps / np.sqrt(steps**2 + blur**2)
            along -= _sums_by(self.parents, along, len(points))
            pulls += tree_share * (self.sizes <= LARGEST_TREE) * (along - pulls)
        return _sums_by(self.cells, self.weights * pulls, len(spots) + 1)[:-1]

    def cut_weights(self, shares: np.ndarray) -> np.ndarray:
        """What a step along each axis counts for, at points given as shares of the sides."""
        middles = (np.arange(BINS) + 0.5) / BINS
        return np.column_stack([*map(np.interp, shares.T, (middles, middles), self.cuts)])

    def placed(self, spots: np.ndarray) -> Placement:
        """With the nets as they were traded."""
        pins = self.pins
        netlist = pins.connected(self.placement.netlist, self.nets)
        return replace(self.placement, netlist=netlist, spots=spots, sites=None)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """For each stop, over its net."""
        return _sums_by(self.stops.net, values, 0).take(self.stops.net, axis=0)


def line_weights(placement: Placement, lines: Lines) -> np.ndarray:
    """The mean weight of each line's nets, by their pins."""
    roots, weights = lines.root[placement.pins.net], net_weights(placement)[placement.pins.net]
    count = len(lines.root)
    return np.bincount(roots, weights, count) / np.bincount(roots, minlength=count).clip(1)


def _sums_by(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T])


@inlined
def _strain(spots: np.ndarray, cell: int, wishes: np.ndarray, stop: int) -> float:
    """Grows faster than the distance, so that two long wires that overlap are untangled."""
    square = (spots[cell, 0] - wishes[stop, 0]) ** 2 + (spots[cell, 1] - wishes[stop, 1]) ** 2
    return np.sqrt(square * np.sqrt(square))


@kernel
def _trade_nets(
    swaps: np.ndarray,
    cell_of_pin: np.ndarray,
    starts: np.ndarray,
    nets: np.ndarray,
    stop_of_pin: np.ndarray,
    spots: np.ndarray,
    wishes: np.ndarray,
    weights: np.ndarray,
    seed: int,
) -> None:
    """Tries random pairs of interchangeable pins. `wishes` are where each stop's net is."""
    np.random.seed(seed)
    for trial in range(SWAP_TRIALS * len(swaps)):
        swap = swaps[trial % len(swaps)]
        a, b = swap.pin, swaps[swap.start + int(np.random.random() * (swap.end - swap.start))].pin
        here, there, one, two = cell_of_pin[a], cell_of_pin[b], stop_of_pin[a], stop_of_pin[b]
        gain = weights[one] * (
            _strain(spots, here, wishes, one) - _strain(spots, there, wishes, one)
        )
        gain += weights[two] * (
            _strain(spots, there, wishes, two) - _strain(spots, here, wishes, two)
        )
        if gain > 0:
            is_taken = False
            for pin in range(starts[here], starts[here + 1]):
                is_taken |= nets[pin] == nets[b]
            for pin in range(starts[there], starts[there + 1]):
                is_taken |= nets[pin] == nets[a]
            if not is_taken:
                nets[a], nets[b], stop_of_pin[a], stop_of_pin[b] = nets[b], nets[a], two, one
