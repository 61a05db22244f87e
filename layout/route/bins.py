"""The coarse grid: how many tracks lead from each bin to the next."""

import numpy as np

from modpla.layout.route import grid
from modpla.layout.route.terminals import EDGE_GROUP, Terminals

BIN_SHIFT = 7  # from a node's coordinates to its bin's
BIN = grid.UNIT << BIN_SHIFT
ACROSS, ALONG = 0, 1
PIN_TRACKS = 0.25, 0.3  # what reaching a pin takes from its bin, across and along
# Long nets may take little li1, so less of it can be used on a very large floor, by area in µm².
AREAS, LI_USE = (160e3, 600e3), (0.75, 0.1)
ROW_MET1_USE = 0.6  # what the cells leave of met1 comes in short pieces


def li_use(planes: tuple[grid.Plane, ...]) -> float:
    met2 = planes[grid.MET2]
    return float(np.interp(np.ptp(met2.tracks) * np.ptp(met2.stops) / 1e6, AREAS, LI_USE))


def track_supply(nodes: np.ndarray, planes: tuple[grid.Plane, ...], table: Terminals) -> np.ndarray:
    """By direction, y and x. Steps to the outer ring of bins stand for the ports' places."""
    width, height = (int(nodes[: planes[-1].end][axis].max()) + 1 for axis in "xy")
    shape = (height >> BIN_SHIFT) + 3, (width >> BIN_SHIFT) + 3
    supply = np.zeros((2, *shape), np.float32)

    def count(some: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        y, x = ((some[axis] >> BIN_SHIFT).astype(int) + 1 for axis in "yx")
        return np.bincount(y * shape[1] + x, weights, shape[0] * shape[1]).reshape(shape)

    for level, plane in enumerate(planes):
        here = plane.view(nodes)
        is_open = here["flags"] & grid.NEXT != 0
        lengths = is_open * np.diff(plane.stops, append=plane.stops[-1]) / BIN
        if level == grid.LI:
            lengths *= li_use(planes)
        elif level == grid.MET1:
            lengths[~np.isin(plane.tracks, planes[grid.LI].tracks)] *= ROW_MET1_USE
        supply[ACROSS if plane.is_horizontal else ALONG] += count(here.ravel(), lengths.ravel())
    firsts = table.accesses[table.terminals["start"]]
    pins = count(nodes[firsts["node"][table.terminals["instance"] >= 0]])
    supply -= np.multiply.outer(PIN_TRACKS, pins)

    ports = firsts[table.terminals["group"] == EDGE_GROUP]
    # Each view has the steps along its last axis.
    for steps, extent, level, axis in (
        (supply[ACROSS], width, grid.MET3, "x"),
        (supply[ALONG].T, height, grid.MET2, "y"),
    ):
        steps[:, -2] *= BIN / (extent * grid.UNIT % BIN + grid.UNIT)  # the last bin is cut short
        steps[1:-1, 1:-1] = steps[1:-1, 1:-1].clip(0.5, None)
        steps[:, :-3] = (steps[:, :-3] + steps[:, 1:-2]) / 2
        for end in (0, -2):
            here = ports[(ports["level"] == level) & ((ports[axis] == 0) == (end == 0))]
            steps[:, end] = count(nodes[here["node"]]).sum(axis=int(axis == "x"))
    return supply
