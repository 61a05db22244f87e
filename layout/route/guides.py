"""Routes all nets on a coarse grid of bins first.

That spreads the wires evenly, shows at little cost whether they will fit, and leaves each
connection a corridor for the fine search.
"""

import heapq
from typing import NamedTuple

import numpy as np

from modpla.layout.compiled import helper, kernel
from modpla.layout.route import grid
from modpla.layout.route.terminals import EDGE_GROUP, Terminals

import os
E = lambda k, v: float(os.environ.get(k, v))
BIN_SHIFT = 7  # from a node's coordinates to its bin's
BIN = grid.UNIT << BIN_SHIFT
OUTSIDE = -1  # in place of a bin: anywhere on the ring of bins around the floor
ACROSS, ALONG = 0, 1


class Guides(NamedTuple):
    """For each connection, net by net in the order of making them, a want and its corridor."""

    wants: np.ndarray
    starts: np.ndarray  # of each corridor in `bins`
    bins: np.ndarray
    supply: np.ndarray  # the tracks that lead from each bin to the right, and upwards
    used: np.ndarray

    def fullness(self, direction: int) -> float:
        """The share of tracks in use in the fuller bins, each beside its neighbours."""
        from scipy.ndimage import uniform_filter
        used, supply = (uniform_filter(a[direction, 1:-1, 1:-1], 3, mode="constant") for a in (self.used, self.supply))
        return float(np.percentile(used / np.maximum(supply, 1), 95))


def plan_guides(nodes, planes, table: Terminals, starts, wanted) -> Guides:
    supply = _supply(nodes, planes, table)
    groups = table.groups[wanted]
    x, y = ((groups[a] + groups[b] >> BIN_SHIFT + 1) + 1 for a, b in (("left", "right"), ("bottom", "top")))
    targets = np.where(wanted == EDGE_GROUP, OUTSIDE, np.minimum(y, supply.shape[1] - 2) * supply.shape[2] + np.minimum(x, supply.shape[2] - 2))
    used = np.zeros_like(supply)
    flat = (2, -1)
    return Guides(*_spread(supply.reshape(flat), used.reshape(flat), supply.shape[2], starts, targets, int(E("GP", 6)), E("GF", 0.75)), supply, used)


def _supply(nodes, planes, table: Terminals) -> np.ndarray:
    inner = nodes[: planes[-1].end]
    width, height = (int(inner[axis].max()) + 1 for axis in "xy")
    shape = (height >> BIN_SHIFT) + 3, (width >> BIN_SHIFT) + 3
    supply = np.zeros((2, *shape), np.float32)

    def count(some: np.ndarray, weights=None) -> np.ndarray:
        bins = ((some["y"] >> BIN_SHIFT).astype(int) + 1) * shape[1] + (some["x"] >> BIN_SHIFT) + 1
        return np.bincount(bins, weights, shape[0] * shape[1]).reshape(shape)

    for level, plane in enumerate(planes):
        here = plane.view(nodes)
        is_open = (here["flags"] & (grid.NEXT | grid.RESERVED)) == grid.NEXT
        lengths = is_open * np.diff(plane.stops, append=plane.stops[-1]) / BIN
        if level == grid.MET1:
            # What the cells leave of met1 comes in short pieces.
            lengths *= np.where(np.isin(plane.tracks, planes[grid.LI].tracks), 1, E("M1U", 0.6))[:, None]
        supply[ACROSS if plane.is_horizontal else ALONG] += count(here.ravel(), lengths.ravel())
    firsts = table.accesses[table.terminals["start"]]
    pins = count(nodes[firsts["node"][table.terminals["instance"] >= 0]])
    supply[ACROSS] -= pins * E("PH", 0.25)
    supply[ALONG] -= pins * E("PV", 0.3)
    # The last bins are cut short, and so are their tracks.
    supply[ACROSS, :, -2] *= BIN / (width * grid.UNIT % BIN + grid.UNIT)
    supply[ALONG, -2] *= BIN / (height * grid.UNIT % BIN + grid.UNIT)
    supply[:, 1:-1, 1:-1] = supply[:, 1:-1, 1:-1].clip(0.5, None)
    supply[ACROSS, :, :-3] = (supply[ACROSS, :, :-3] + supply[ACROSS, :, 1:-2]) / 2
    supply[ALONG, :-3] = (supply[ALONG, :-3] + supply[ALONG, 1:-2]) / 2

    ports = firsts[table.terminals["group"] == EDGE_GROUP]
    for side, level, axis, at_origin in (
        (supply[ACROSS, :, 0], grid.MET3, "x", True),
        (supply[ACROSS, :, -2], grid.MET3, "x", False),
        (supply[ALONG, 0], grid.MET2, "y", True),
        (supply[ALONG, -2], grid.MET2, "y", False),
    ):
        here = ports[(ports["level"] == level) & ((ports[axis] == 0) == at_origin)]
        side[:] = count(nodes[here["node"]]).sum(axis=1 if axis == "x" else 0)
    return supply


@helper
def _use(supply, used, prices, stride, path, change, full) -> None:
    for i in range(len(path) - 1):
        low = min(path[i], path[i + 1])
        direction = int(abs(path[i] - path[i + 1]) == stride)
        used[direction, low] += change
        prices[direction, low] = 1 + ((used[direction, low] + 1) / supply[direction, low] / full) ** 8


@helper
def _price(prices, stride, paths) -> float:
    total = 0.0
    for path in paths:
        for i in range(len(path) - 1):
            total += prices[int(abs(path[i] - path[i + 1]) == stride), min(path[i], path[i + 1])]
    return total


@kernel
def _spread(supply, used, stride, starts, targets, passes, full):
    size = supply.shape[1]
    prices = np.ones_like(supply)
    costs, origins, seen = np.zeros(size), np.zeros(size, np.int32), np.full(size, -1)
    waiting = np.zeros(size + 1, np.int32)  # by bin, and last for the outside
    paths = [np.empty(0, np.int32) for _ in targets]
    wants = np.arange(len(targets))
    np.random.seed(0)
    stamp = 0
    for turn in range(passes):
        for net in np.random.permutation(len(starts) - 1):
            first, end = starts[net], starts[net + 1]
            for i in range(first, end):
                _use(supply, used, prices, stride, paths[i], -1, full)
                waiting[targets[wants[i]]] += 1
            kept_paths, kept_wants = paths[first:end], wants[first:end].copy()
            root = first + np.random.randint(end - first)
            if targets[wants[root]] == OUTSIDE:
                root = first + (root - first + 1) % (end - first)
            start = targets[wants[root]]
            stamp += 1
            costs[start], origins[start], seen[start] = 0, -1, stamp
            heap = [(0.0, np.int64(start))]
            made = first
            while made < end:
                cost, here = heapq.heappop(heap)
                if cost > costs[here]:
                    continue
                is_outside = here < stride or here >= size - stride or (here + 1) % stride < 2
                target = OUTSIDE if is_outside else here
                if waiting[target]:
                    waiting[target] -= 1
                    for i in range(made, end):
                        if targets[wants[i]] == target:
                            wants[made], wants[i] = wants[i], wants[made]
                            break
                    path = [np.int32(here)]
                    while origins[path[-1]] >= 0:
                        path.append(origins[path[-1]])
                    for step in path[: max(len(path) - 1, 1)]:
                        costs[step], origins[step] = 0, -1
                        heapq.heappush(heap, (0.0, np.int64(step)))
                    paths[made] = np.array(path)
                    made += 1
                    continue
                if is_outside:
                    continue
                for direction, step in ((0, 1), (0, -1), (1, stride), (1, -stride)):
                    there, low = here + step, min(here, here + step)
                    total = cost + prices[direction, low]
                    if origins[here] >= 0 and here - origins[here] != step:
                        total += 0.3
                    if supply[direction, low] > 0 and (seen[there] != stamp or total < costs[there]):
                        costs[there], origins[there], seen[there] = total, here, stamp
                        heapq.heappush(heap, (total, there))
            if turn and _price(prices, stride, kept_paths) < _price(prices, stride, paths[first:end]):
                wants[first:end] = kept_wants
                for i in range(first, end):
                    paths[i] = kept_paths[i - first]
            for i in range(first, end):
                _use(supply, used, prices, stride, paths[i], 1, full)
    ends = np.cumsum(np.array([0] + [len(path) for path in paths]))
    bins = np.empty(ends[-1], np.int32)
    for i, path in enumerate(paths):
        bins[ends[i] : ends[i + 1]] = path
    return wants, ends, bins
