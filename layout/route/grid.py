"""The routing grid, on which any assignment of one net to each node keeps the design rules.

Tracks are far enough apart for via pads on both. Along a track, a via to or from met3 needs more
room than one node has, so it also claims the nodes beside it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from modpla.layout import process
from modpla.layout.cells import frame
from modpla.layout.design import Box
from modpla.layout.floorplan.floor import Floor
from modpla.layout.process import CONDUCTORS, Layer

LI, MET1, MET2, MET3, MET4, TERMINAL = range(6)  # a node's level
THICK_WIDTH = 330  # of met3 and met4, which holds a via without a pad
THICK_PITCH = THICK_WIDTH + process.MET3.space
VIA2_PAD = (frame.PAD_WIDTH, 370)  # on met2
UNIT = 40  # nanometres, of a node's coordinates
LONGEST_SIDE = 2_600_000  # which those coordinates can hold
LARGEST_AREA = 2 * 10**12  # about 6 GB of nodes and searches

# A node's flags: the steps that it offers, what its vias claim, and its part in a search.
NEXT, PREVIOUS, JOG_NEXT, JOG_PREVIOUS, CLAIMS_NEXT, CLAIMS_PREVIOUS = 1, 2, 4, 8, 16, 32
ACCESS, RESERVED, REACHED, ADRIFT, CLAIMED = 64, 128, 256, 512, 1024

# Half a cache line, since a search spends its time waiting for these.
NODE = np.dtype(
    [("cost", "f4"), ("history", "f4")]
    + [(name, "i4") for name in ("search", "origin", "up", "down")]
    + [("x", "u2"), ("y", "u2"), ("flags", "u2"), ("level", "u1"), ("users", "u1")]
)


class Plane(NamedTuple):
    """One layer's nodes, numbered along each track in turn."""

    is_horizontal: bool
    tracks: np.ndarray
    stops: np.ndarray
    first: int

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

    def within(self, box: Box, x_reach: int, y_reach: int) -> tuple[slice, slice]:
        """The tracks and stops that are nearer to a box than a reach."""
        xs = (box.left - x_reach + 1, box.right + x_reach)
        ys = (box.bottom - y_reach + 1, box.top + y_reach)
        across, along = (ys, xs) if self.is_horizontal else (xs, ys)
        return slice(*self.tracks.searchsorted(across)), slice(*self.stops.searchsorted(along))


def nearest(positions: np.ndarray, to: np.ndarray | int) -> np.ndarray:
    return np.searchsorted((positions[1:] + positions[:-1]) / 2, to)


def thick_tracks(low: int, high: int) -> np.ndarray:
    return np.arange(low + THICK_WIDTH // 2, high - THICK_WIDTH // 2 + 1, THICK_PITCH)


def plan_planes(floor: Floor) -> tuple[Plane, ...]:
    xs = floor.x(0) + frame.PITCH * np.arange(floor.columns + 1)
    in_rows = np.add.outer(floor.row_bottoms, frame.TRACKS).ravel()
    channels = np.array(floor.channel_tracks, int)
    ys = np.sort(np.concatenate([in_rows, channels, list(floor.rails)]))
    thick_xs, thick_ys = thick_tracks(xs[0], xs[-1]), thick_tracks(ys[0], ys[-1])
    planes: list[Plane] = []
    for level, (tracks, stops) in enumerate(
        [(channels, xs), (ys, xs), (xs, ys), (thick_ys, xs), (thick_xs, thick_ys)]
    ):
        first = planes[-1].end if planes else 0
        planes.append(Plane(level not in (MET2, MET4), tracks, stops, first))
    return tuple(planes)


def build_nodes(
    floor: Floor,
    planes: tuple[Plane, ...],
    obstacles: Iterable[tuple[Layer, Box]],
    in_cells: np.ndarray,
    terminals: int,
) -> np.ndarray:
    """Links the nodes that clear the obstacles and the cells' met1. The terminals come last."""
    count = planes[-1].end
    nodes = np.zeros(count + terminals, NODE)
    nodes["up"] = nodes["down"] = -1
    nodes["level"] = TERMINAL
    is_open, fits_pad = _open_nodes(floor, planes, obstacles)
    is_open[in_cells] = False
    fits_pad &= is_open
    for level, plane in enumerate(planes):
        here, passable, padded = plane.view(nodes), plane.view(is_open), plane.view(fits_pad)
        here["level"] = level
        across, along = "yx" if plane.is_horizontal else "xy"
        here[across], here[along] = plane.tracks[:, None] // UNIT, plane.stops // UNIT
        flags = here["flags"]
        steps = passable[:, 1:] & passable[:, :-1]
        flags[:, :-1] |= steps * np.uint16(NEXT)
        flags[:, 1:] |= steps * np.uint16(PREVIOUS)
        if level < MET3:
            jogs = padded[1:] & padded[:-1] & (np.diff(plane.tracks) <= frame.PITCH)[:, None]
            flags[:-1] |= jogs * np.uint16(JOG_NEXT)
            flags[1:] |= jogs * np.uint16(JOG_PREVIOUS)
    _link_vias(nodes, planes, is_open, fits_pad)
    return nodes


def _open_nodes(
    floor: Floor, planes: tuple[Plane, ...], obstacles: Iterable[tuple[Layer, Box]]
) -> tuple[np.ndarray, np.ndarray]:
    """Where a wire may pass, and where it may also end."""
    is_open, fits_pad = np.ones((2, planes[-1].end), bool)
    is_rail = np.isin(planes[MET1].tracks, list(floor.rails))
    planes[MET1].view(is_open)[is_rail] = False
    planes[MET2].view(fits_pad)[:, is_rail] = False
    for level in (LI, MET1):
        planes[level].view(is_open)[:, [0, -1]] = False
    planes[MET2].view(is_open)[[0, -1]] = False
    for layer, box in obstacles:
        level = CONDUCTORS.index(layer)
        plane = planes[level]
        if level >= MET3:
            reach = layer.space + THICK_WIDTH // 2
            plane.view(is_open)[plane.within(box, reach, reach)] = False
        else:
            reach = layer.space + layer.width // 2
            plane.view(is_open)[plane.within(box, reach, reach)] = False
            x_reach, y_reach = (layer.space + s // 2 for s in (frame.PAD_WIDTH, frame.PAD_HEIGHT))
            plane.view(fits_pad)[plane.within(box, x_reach, y_reach)] = False
    return is_open, fits_pad


def _link_vias(
    nodes: np.ndarray, planes: tuple[Plane, ...], is_open: np.ndarray, fits_pad: np.ndarray
) -> None:
    met2, met3 = planes[MET2], planes[MET3]
    flags = nodes["flags"]
    met3.view(flags)[:] |= CLAIMS_NEXT | CLAIMS_PREVIOUS
    stops = nearest(met2.stops, met3.tracks)
    clearance = (VIA2_PAD[1] + frame.PAD_HEIGHT) // 2 + process.MET2.space
    for step, claim in ((1, CLAIMS_NEXT), (-1, CLAIMS_PREVIOUS)):
        beside = np.pad(met2.stops, 1, constant_values=-clearance)[stops + 1 + step]
        met2.view(flags)[:, stops[np.abs(beside - met3.tracks) < clearance]] |= claim

    for level in range(MET4):
        lower, upper = planes[level : level + 2]
        xs = upper.tracks if level == MET3 else met2.tracks
        ys = met3.tracks if level >= MET2 else lower.tracks
        ends = np.stack([plane.node(xs[None, :], ys[:, None]).ravel() for plane in (lower, upper)])
        if level < MET2:
            allowed = fits_pad[ends]
        else:
            allowed = is_open[ends]
            for step, claim in ((NEXT, CLAIMS_NEXT), (PREVIOUS, CLAIMS_PREVIOUS)):
                allowed &= flags[ends] & (step | claim) != claim
        below, above = ends[:, allowed.all(axis=0)]
        nodes["up"][below], nodes["down"][above] = above, below
