"""The routing grid, on which any assignment of one net to each node keeps the design rules.

Tracks are far enough apart for via pads on both. Along a track, a wide via needs more room than
one node has, so it also claims the nodes beside it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from modpla.layout.floorplan.floor import Floor
from modpla.layout.geometry import Box, Shape, Size
from modpla.layout.process.stack import RoutingLayer, Tracks

TERMINAL = 15  # the level of a node that stands for a pin, above that of any layer
UNIT = 40  # nanometres, of a node's coordinates
LONGEST_SIDE = 2_600_000  # which those coordinates can hold
LARGEST_AREA = 6 * 10**12  # about 12 GB of nodes and searches

# A node's flags: the steps that it offers, what its vias claim, and its part in a search.
NEXT, PREVIOUS, JOG_NEXT, JOG_PREVIOUS, CLAIMS_NEXT, CLAIMS_PREVIOUS = 1, 2, 4, 8, 16, 32
ACCESS, RESERVED, REACHED, DETACHED, CLAIMED = 64, 128, 256, 512, 1024

# Half a cache line, since a search spends its time waiting for these.
NODE = np.dtype(
    [("cost", "f4"), ("history", "f4")]
    + [(name, "i4") for name in ("search", "origin", "up", "down")]
    + [("x", "u2"), ("y", "u2"), ("flags", "u2"), ("level", "u1"), ("users", "u1")]
)


class LayerGrid(NamedTuple):
    """One layer's nodes, numbered along each track in turn."""

    routing: RoutingLayer
    tracks: np.ndarray
    stops: np.ndarray  # where the nodes lie along each track
    first: int

    @property
    def is_horizontal(self) -> bool:
        return self.routing.is_horizontal

    @property
    def end(self) -> int:
        return self.first + len(self.tracks) * len(self.stops)

    def node(self, x: np.ndarray | int, y: np.ndarray | int) -> np.ndarray:
        """The nodes nearest to some points."""
        across, along = (y, x) if self.is_horizontal else (x, y)
        return (
            self.first + nearest(self.tracks, across) * len(self.stops) + nearest(self.stops, along)
        )

    def view(self, values: np.ndarray) -> np.ndarray:
        return values[self.first : self.end].reshape(len(self.tracks), len(self.stops))

    def length(self, pad: Size) -> int:
        """Along a track."""
        return pad.width if self.is_horizontal else pad.height

    def too_near(self, box: Box, metal: Size) -> tuple[slice, slice]:
        """The tracks and stops at which this much metal would be too near to a box."""
        x_reach, y_reach = (self.routing.layer.space + side // 2 for side in metal)
        xs = (box.left - x_reach + 1, box.right + x_reach)
        ys = (box.bottom - y_reach + 1, box.top + y_reach)
        across, along = (ys, xs) if self.is_horizontal else (xs, ys)
        return slice(*self.tracks.searchsorted(across)), slice(*self.stops.searchsorted(along))


Grids = tuple[LayerGrid, ...]  # by level


def nearest(positions: np.ndarray, to: np.ndarray | int) -> np.ndarray:
    return np.searchsorted((positions[1:] + positions[:-1]) / 2, to)


def plan_grids(floor: Floor) -> Grids:
    grids: list[LayerGrid] = []
    crossings = floor.heights  # the tracks of the last horizontal layer
    for routing in floor.process.stack.layers:
        tracks = floor.tracks(routing)
        stops = floor.x_tracks if routing.is_horizontal else crossings
        grids.append(LayerGrid(routing, tracks, stops, grids[-1].end if grids else 0))
        crossings = tracks if routing.is_horizontal else crossings
    return tuple(grids)


def via_places(lower: LayerGrid, upper: LayerGrid) -> tuple[np.ndarray, np.ndarray]:
    """The xs and the ys of the vias between two layers."""
    if lower.is_horizontal:
        return lower.stops if upper.is_horizontal else upper.tracks, lower.tracks
    return lower.tracks, upper.tracks


def build_nodes(
    floor: Floor, grids: Grids, obstacles: Iterable[Shape], in_cells: np.ndarray, terminals: int
) -> np.ndarray:
    """Links the nodes that clear the obstacles and the cells' metal. The terminals come last."""
    nodes = np.zeros(grids[-1].end + terminals, NODE)
    nodes["up"] = nodes["down"] = -1
    nodes["level"] = TERMINAL
    is_open, fits_pad = _open_nodes(floor, grids, obstacles)
    is_open[in_cells] = False
    fits_pad &= is_open
    for level, grid in enumerate(grids):
        here, passable, padded = grid.view(nodes), grid.view(is_open), grid.view(fits_pad)
        here["level"] = level
        across, along = "yx" if grid.is_horizontal else "xy"
        here[across], here[along] = grid.tracks[:, None] // UNIT, grid.stops // UNIT
        flags = np.zeros(here.shape, np.uint16)
        steps = passable[:, 1:] & passable[:, :-1]
        flags[:, :-1] |= steps * np.uint16(NEXT)
        flags[:, 1:] |= steps * np.uint16(PREVIOUS)
        if grid.routing.tracks is not Tracks.EVEN:
            jogs = padded[1:] & padded[:-1] & (np.diff(grid.tracks) <= floor.frame.pitch)[:, None]
            flags[:-1] |= jogs * np.uint16(JOG_NEXT)
            flags[1:] |= jogs * np.uint16(JOG_PREVIOUS)
        here["flags"] = flags
    _claim_beside_vias(floor, nodes, grids)
    _link_vias(floor, nodes, grids, is_open, fits_pad)
    return nodes


def _open_nodes(
    floor: Floor, grids: Grids, obstacles: Iterable[Shape]
) -> tuple[np.ndarray, np.ndarray]:
    """Where a wire may pass, and where it may also end."""
    stack = floor.process.stack
    is_open, fits_pad = np.ones((2, grids[-1].end), bool)
    rows, columns = grids[stack.pin_level], grids[stack.column_level]
    is_rail = np.isin(rows.tracks, list(floor.rails))
    rows.view(is_open)[is_rail] = False
    columns.view(fits_pad)[:, is_rail] = False
    # A pad at the very end of a row would stick out of the floor.
    for grid in grids[: stack.column_level]:
        grid.view(is_open)[:, [0, -1]] = False
    columns.view(is_open)[[0, -1]] = False
    grids[stack.side_level].view(fits_pad)[:, [0, -1]] = False
    by_layer = {grid.routing.layer: grid for grid in grids}
    for layer, box in (*obstacles, *_tap_metal(floor)):
        if layer in by_layer:
            grid, width = by_layer[layer], by_layer[layer].routing.width
            grid.view(is_open)[grid.too_near(box, Size(width, width))] = False
            grid.view(fits_pad)[grid.too_near(box, grid.routing.pad)] = False
    return is_open, fits_pad


def _tap_metal(floor: Floor) -> list[Shape]:
    """Any that lies on the pins' layer, whose tracks run through the rows."""
    metal = floor.process.stack[floor.process.stack.pin_level].layer
    return [
        (metal, floor.in_row(row, column, box))
        for layer, box in floor.frame.tap
        if layer == metal
        for row in range(floor.rows)
        for column in floor.taps
    ]


def _claim_beside_vias(floor: Floor, nodes: np.ndarray, grids: Grids) -> None:
    for via, lower, upper in zip(floor.process.stack.vias, grids, grids[1:], strict=False):
        xs, ys = via_places(lower, upper)
        for grid, pad in ((lower, via.lower_pad), (upper, via.upper_pad)) * via.is_wide:
            places, flags = xs if grid.is_horizontal else ys, grid.view(nodes["flags"])
            clearance = (grid.length(pad) + grid.length(grid.routing.pad)) // 2
            clearance += grid.routing.layer.space
            stops = nearest(grid.stops, places)
            # A wire that needs length for its area cannot end the track.
            ends = grid.stops[[0, -1]] if grid.routing.shortest else -clearance
            padded = np.pad(grid.stops, 1, constant_values=ends)
            for step, claim in ((1, CLAIMS_NEXT), (-1, CLAIMS_PREVIOUS)):
                flags[:, stops[np.abs(padded[stops + 1 + step] - places) < clearance]] |= claim


def _link_vias(
    floor: Floor, nodes: np.ndarray, grids: Grids, is_open: np.ndarray, fits_pad: np.ndarray
) -> None:
    flags = nodes["flags"]
    fits_wide = is_open.copy()
    for step, claim in ((NEXT, CLAIMS_NEXT), (PREVIOUS, CLAIMS_PREVIOUS)):
        fits_wide &= flags[: len(is_open)] & (step | claim) != claim
    for via, lower, upper in zip(floor.process.stack.vias, grids, grids[1:], strict=False):
        xs, ys = via_places(lower, upper)
        ends = np.stack([grid.node(xs[None, :], ys[:, None]) for grid in (lower, upper)])
        # Where two upper tracks are nearest to one stop, they get its via on alternate tracks.
        ends[:, 1::2] = ends[:, 1::2, ::-1]
        ends = ends.reshape(2, -1)
        ends = ends[:, np.unique(ends[0], return_index=True)[1]]
        below, above = ends[:, (fits_wide if via.is_wide else fits_pad)[ends].all(axis=0)]
        nodes["up"][below], nodes["down"][above] = above, below
