"""Routes all nets on a coarse grid of bins first.

That spreads the wires evenly, shows at little cost whether they will fit, and leaves each
connection a corridor for the fine search. A ring of bins around the floor stands for the outside.
"""

import heapq
from typing import NamedTuple

import numpy as np

from modpla.layout.compiled import helper, kernel, tight
from modpla.layout.route.bins import ACROSS, ALONG, BIN_SHIFT
from modpla.layout.route.terminals import EDGE_GROUP

OUTSIDE = -1  # in place of a bin: anywhere on the ring
PASSES = 6
MANY_BINS = 10_000  # past which half as many passes must do
EASY = 0.75  # the fullness at which a step costs double
CROSSING = 0.25  # how much the other direction's fullness counts, since turns need both
BEND = 0.3  # steps


class Guides(NamedTuple):
    """For each connection, net by net in the order of making them, a want and its corridor."""

    wants: np.ndarray
    starts: np.ndarray  # of each corridor in `bins`
    bins: np.ndarray
    fullness: tuple[float, float]  # across and along, where tracks are scarcest


class _Grid(NamedTuple):
    """By direction and bin: the step from that bin to the right, or upwards."""

    supply: np.ndarray
    used: np.ndarray
    prices: np.ndarray
    stride: int


def plan_guides(
    supply: np.ndarray, groups: np.ndarray, starts: np.ndarray, wanted: np.ndarray
) -> Guides:
    """`wanted` lists the groups that each net must reach, from its place in `starts` on."""
    _, height, width = supply.shape
    boxes = groups[wanted]
    x = np.minimum((boxes["left"] + boxes["right"]) // 2 >> BIN_SHIFT, width - 3) + 1
    y = np.minimum((boxes["bottom"] + boxes["top"]) // 2 >> BIN_SHIFT, height - 3) + 1
    targets = np.where(wanted == EDGE_GROUP, OUTSIDE, y * width + x).astype(np.int64)
    used = np.zeros_like(supply)
    grid = _Grid(supply.reshape(2, -1), used.reshape(2, -1), np.ones((2, height * width)), width)
    wants, ends, bins = _route_nets(grid, starts, targets)
    shares = _neighbourhoods(used) / np.maximum(_neighbourhoods(supply), 1)
    across, along = np.percentile(shares, 95, axis=(1, 2)).tolist()
    return Guides(wants, ends, bins, (across, along))


def _neighbourhoods(tracks: np.ndarray) -> np.ndarray:
    """The mean of each inner bin and those around it."""
    padded = np.pad(tracks[:, 1:-1, 1:-1], ((0, 0), (1, 1), (1, 1)))
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2)).mean(axis=(3, 4))


@tight
def _use(grid: _Grid, path: np.ndarray, change: int) -> float:
    """Takes up a path's tracks, or gives them back. Returns its price before that."""
    price = 0.0
    for i in range(len(path) - 1):
        low = min(path[i], path[i + 1])
        direction = ALONG if abs(path[i] - path[i + 1]) == grid.stride else ACROSS
        price += grid.prices[direction, low]
        grid.used[direction, low] += change
        for way in range(2 if change else 0):
            own = (grid.used[way, low] + 1) / max(grid.supply[way, low], 0.5)
            other = min(grid.used[1 - way, low] / max(grid.supply[1 - way, low], 0.5), 1)
            grid.prices[way, low] = 1 + (((1 - CROSSING) * own + CROSSING * other) / EASY) ** 8
    return price


@kernel
def _route_nets(
    grid: _Grid, starts: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each net in turn grows a new tree, and keeps it if that is cheaper than its old one."""
    size = grid.supply.shape[1]
    costs, origins = np.full(size, np.inf), np.zeros(size, np.int64)
    waiting = np.zeros(size + 1, np.int64)
    paths, wants = [np.empty(0, np.int64) for _ in targets], np.arange(len(targets))
    np.random.seed(0)
    for turn in range(PASSES if size < MANY_BINS else PASSES // 2):
        for net in np.random.permutation(len(starts) - 1):
            first, end = starts[net], starts[net + 1]
            for i in range(first, end):
                _use(grid, paths[i], -1)
            order = wants[first:end].copy()
            tree, saving = _grow(grid, targets, order, costs, origins, waiting), 0.0
            for i in range(first, end):
                saving += _use(grid, paths[i], 0) - _use(grid, tree[i - first], 0)
            for i in range(first, end):
                if turn == 0 or saving >= 0:
                    paths[i], wants[i] = tree[i - first], order[i - first]
                _use(grid, paths[i], 1)
    ends = np.cumsum(np.array([0] + [len(path) for path in paths]))
    return wants, ends, np.array([place for path in paths for place in path])


@helper
def _grow(
    grid: _Grid,
    targets: np.ndarray,
    order: np.ndarray,
    costs: np.ndarray,
    origins: np.ndarray,
    waiting: np.ndarray,
) -> list[np.ndarray]:
    """Joins the wants in `order`, nearest first, and sorts them so. The rest is scratch space."""
    for want in order:
        waiting[targets[want]] += 1
    root = np.random.randint(len(order))
    start = targets[order[root - (targets[order[root]] == OUTSIDE)]]
    costs[start], origins[start] = 0, -1
    heap, seen, stride = [(0.0, start)], [start], grid.stride
    paths: list[np.ndarray] = []
    while len(paths) < len(order):
        cost, here = heapq.heappop(heap)
        if cost > costs[here]:
            continue
        is_outside = here < stride or here >= len(costs) - stride or (here + 1) % stride < 2
        target = OUTSIDE if is_outside else here
        if waiting[target]:
            waiting[target] -= 1
            made = found = len(paths)
            while targets[order[found]] != target:
                found += 1
            order[made], order[found] = order[found], order[made]
            path = [here]
            while origins[path[-1]] >= 0:
                path.append(origins[path[-1]])
            for place in path[: max(len(path) - 1, 1)]:
                costs[place], origins[place] = 0, -1
                heapq.heappush(heap, (0.0, place))
            paths.append(np.array(path))
        elif not is_outside:
            for direction, step in ((ACROSS, 1), (ACROSS, -1), (ALONG, stride), (ALONG, -stride)):
                there, low = here + step, min(here, here + step)
                total = cost + grid.prices[direction, low]
                total += BEND * (origins[here] >= 0 and here - origins[here] != step)
                if grid.supply[direction, low] > 0 and total < costs[there]:
                    costs[there], origins[there] = total, here
                    heapq.heappush(heap, (total, there))
                    seen.append(there)
    for place in seen:
        costs[place] = np.inf
    return paths
