"""Spanning trees, which stand in for the wires until there are routes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modpla.layout.compiled import kernel
from modpla.layout.floorplan.floor import Floor

NO_PIN = -1


class Stops(NamedTuple):
    """The places that each net must reach, net by net: its source first, and ports too."""

    pin: np.ndarray  # or NO_PIN for a port
    net: np.ndarray
    starts: np.ndarray

    @staticmethod
    def of(nets: np.ndarray, is_output: np.ndarray, has_port: np.ndarray) -> "Stops":
        """Given the net of each pin, and for each net whether it is a port."""
        ports = np.flatnonzero(has_port)
        every = np.concatenate([nets, ports])
        order = np.lexsort((np.concatenate([2 * ~is_output, np.ones(len(ports))]), every))
        pins = np.where(order < len(nets), order, NO_PIN)
        return Stops(pins, every[order], np.searchsorted(every[order], range(len(has_port) + 1)))


@dataclass(frozen=True)
class Ports:
    """Where ports lie: at a fixed pin, or else on the edge, as near to their nets as can be."""

    floor: Floor
    fixed: np.ndarray  # for each net, its fixed pin's point or NaN

    @staticmethod
    def of(floor: Floor, names: list[str]) -> "Ports":
        points = {pin.name: floor.in_core(pin.box.left, pin.box.top) for pin in floor.fixed_pins}
        return Ports(floor, np.array([points.get(name, (np.nan, np.nan)) for name in names]))

    def located(self, stops: Stops, points: np.ndarray) -> np.ndarray:
        """The points of the stops, with those of the ports filled in."""
        is_port, size = stops.pin == NO_PIN, self.floor.core_microns
        on_ports = np.flatnonzero(np.bincount(stops.net, is_port)[stops.net] * ~is_port)
        gaps = np.hstack([points[on_ports], size - points[on_ports]])
        order = np.lexsort((gaps.min(axis=1), stops.net[on_ports]))
        nearest = order[np.unique(stops.net[on_ports][order], return_index=True)[1]]
        exits, side = points[on_ports[nearest]], gaps[nearest].argmin(axis=1)
        exits[np.arange(len(side)), side % 2] = np.array([0, 0, *size])[side]
        fixed, located = self.fixed[stops.net[is_port]], points.copy()
        located[is_port] = np.where(np.isnan(fixed), exits, fixed)
        return located


@dataclass(frozen=True)
class Trees:
    stops: Stops
    points: np.ndarray

    @cached_property
    def parents(self) -> np.ndarray:
        kinds = np.zeros(len(self.points), np.bool_)
        return spanning_trees(self.points, self.stops.starts, kinds, 0.0, 0.0)[0]

    @property
    def lengths(self) -> np.ndarray:
        """From each stop to its parent."""
        return np.abs(self.points - self.points[self.parents]).sum(axis=1)


@kernel
def spanning_trees(
    points: np.ndarray, starts: np.ndarray, kinds: np.ndarray, crossing: float, directness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm on each run of points, from its first.

    An edge between points of different `kinds` counts as `crossing` longer. `directness`, from 0
    to 1, trades the tree's length for shorter paths from its root. Returns each point's parent, a
    root being its own, and the points in an order that has parents first.
    """
    parents, order = np.empty(len(points), np.int64), np.arange(len(points))
    costs, depths = np.full(len(points), np.inf), np.zeros(len(points))
    for run in range(len(starts) - 1):
        first, end = starts[run], starts[run + 1]
        if first < end:
            parents[first] = first
        for done in range(first + 1, end):
            last, best = order[done - 1], done
            for index in range(done, end):
                point = order[index]
                length = abs(points[point, 0] - points[last, 0])
                length += abs(points[point, 1] - points[last, 1])
                cost = length + directness * depths[last] + crossing * (kinds[point] != kinds[last])
                if cost < costs[point]:
                    costs[point], parents[point], depths[point] = cost, last, depths[last] + length
                best = index if costs[point] < costs[order[best]] else best
            order[done], order[best] = order[best], order[done]
    return parents, order
