"""The coarse grid: how many tracks lead from each bin to the next."""

import numpy as np

from modpla.layout.floorplan.floor import Floor
from modpla.layout.route.grid import NEXT, UNIT, Grids
from modpla.layout.route.terminals import EDGE_GROUP, Terminals

BIN_SHIFT = 7  # from a node's coordinates to its bin's
BIN = UNIT << BIN_SHIFT
ACROSS, ALONG = 0, 1
PIN_TRACKS = 0.25, 0.3  # what reaching a pin takes from its bin, across and along
ROW_USE = 0.6  # what the cells leave of their pins' layer comes in short pieces


def track_supply(floor: Floor, nodes: np.ndarray, grids: Grids, table: Terminals) -> np.ndarray:
    """By direction, y and x. Steps to the outer ring of bins stand for the ports' places."""
    stack = floor.process.stack
    width, height = (int(nodes[: grids[-1].end][axis].max()) + 1 for axis in "xy")
    shape = (height >> BIN_SHIFT) + 3, (width >> BIN_SHIFT) + 3
    supply = np.zeros((2, *shape), np.float32)

    def count(some: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        y, x = ((some[axis] >> BIN_SHIFT).astype(int) + 1 for axis in "yx")
        return np.bincount(y * shape[1] + x, weights, shape[0] * shape[1]).reshape(shape)

    for grid in grids:
        here = grid.view(nodes)
        is_open = here["flags"] & NEXT != 0
        lengths = is_open * np.diff(grid.stops, append=grid.stops[-1]) / BIN
        lengths *= grid.routing.use
        if grid is grids[stack.pin_level]:
            lengths[~np.isin(grid.tracks, floor.channel_tracks)] *= ROW_USE
        supply[ACROSS if grid.is_horizontal else ALONG] += count(here.ravel(), lengths.ravel())
    firsts = table.accesses[table.terminals["start"]]
    pins = count(nodes[firsts["node"][table.terminals["instance"] >= 0]])
    supply -= np.multiply.outer(PIN_TRACKS, pins)

    ports = firsts[table.terminals["group"] == EDGE_GROUP]
    # Each view has the steps along its last axis.
    for steps, extent, level, axis in (
        (supply[ACROSS], width, stack.side_level, "x"),
        (supply[ALONG].T, height, stack.column_level, "y"),
    ):
        steps[:, -2] *= BIN / (extent * UNIT % BIN + UNIT)  # the last bin is cut short
        steps[1:-1, 1:-1] = steps[1:-1, 1:-1].clip(0.5, None)
        steps[:, :-3] = (steps[:, :-3] + steps[:, 1:-2]) / 2
        for end in (0, -2):
            here = ports[(ports["level"] == level) & ((ports[axis] == 0) == (end == 0))]
            steps[:, end] = count(nodes[here["node"]]).sum(axis=int(axis == "x"))
    return supply
