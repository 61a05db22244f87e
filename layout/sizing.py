"""Chooses the smallest floor that holds the cells, the ports and the wires.

Vertical wires need width. Horizontal ones that the rows cannot carry get channels, which are
cheap: li1 and met1 are free there.
"""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from modpla.layout.design import Box, Netlist
from modpla.layout.floor import TIGHT_MARGINS, Floor
from modpla.layout.frame import HEIGHT, PITCH, TRACK_PITCH
from modpla.layout.place.demand import Demand
from modpla.layout.route.grid import THICK_PITCH

import os

E = lambda k, v: float(os.environ.get(k, v))
# The tracks that pass a column, a row and a channel's track.
COLUMN_TRACKS = 1 + PITCH / THICK_PITCH
ROW_TRACKS = HEIGHT / THICK_PITCH
CHANNEL_TRACKS = 2 + TRACK_PITCH / THICK_PITCH
OPEN_MET1_TRACKS = E("OM", 2.0)  # that also pass a row of strips
# The share of them that the router can fill, measured on networks of many shapes.
VERTICAL_USE, HORIZONTAL_USE = E("VU", 0.58), E("HU", 0.6)
ROW_USE = E("RU", 0.975)
EDGE_USE = 0.85
NARROWEST_CHANNEL = 3
NARROWEST = 12  # columns


class Outline(NamedTuple):
    """The sides that are given, in nanometres, and the least margins within them."""

    width: int | None = None
    height: int | None = None
    margins: Box = TIGHT_MARGINS
    least_rows: int = 1


@dataclass(frozen=True)
class Needs:
    cell_columns: int
    widest_cell: int
    open_share: float  # of the cells' columns, those that leave met1 to the router
    ports: int
    across: float = 0  # as in `Demand`
    along: float = 0
    # Both grow when a floor proves too small.
    cell_slack: float = 1
    wire_slack: float = 1

    @staticmethod
    def of(netlist: Netlist, ports: int) -> "Needs":
        columns = [instance.cell.columns for instance in netlist.instances]
        strips = sum(i.cell.columns for i in netlist.instances if "evaluate" in i.cell.inputs)
        return Needs(sum(columns), max(columns), strips / sum(columns), ports)

    def meeting(self, demand: Demand) -> "Needs":
        return replace(self, across=demand.across, along=demand.along)

    def channel_tracks(self, rows: int, columns: int) -> int:
        covered = self.cell_columns * (1 - self.open_share) / (rows * columns)
        in_rows = rows * (ROW_TRACKS + OPEN_MET1_TRACKS * (1 - covered))
        lacking = self.across * self.wire_slack / HORIZONTAL_USE - in_rows
        return max(ceil(lacking / CHANNEL_TRACKS), 0)


def plan_floor(needs: Needs, outline: Outline) -> Floor:
    """The floor fills the outline's given sides if it fits them, and else exceeds them."""
    margins = outline.margins
    if outline.width is not None:
        columns = max((outline.width - margins.left - margins.right) // PITCH, _narrowest(needs))
        return _floor(needs, columns, outline)
    least = max(
        _narrowest(needs), ceil(needs.along * needs.wire_slack / VERTICAL_USE / COLUMN_TRACKS)
    )
    square = max(sqrt(needs.cell_columns * HEIGHT / PITCH), needs.ports / 3.5, least)
    widths = np.geomspace(max(least, 0.6 * square), 1.5 * square, 60).astype(int)
    floors = [_floor(needs, columns, outline) for columns in dict.fromkeys(widths.tolist())]
    if outline.height is None:
        # A long floor stretches the wires, which the demand does not foresee.
        return min(
            floors,
            key=lambda f: f.width * f.height * (1 + 0.03 * np.log(1.2 * f.width / f.height) ** 2),
        )
    columns = least
    while (floor := _floor(needs, columns, outline)).height > outline.height:
        if floor.rows == 1 or columns > 50 * square:
            break
        columns += ceil(columns / 100)
    return floor


def _narrowest(needs: Needs) -> int:
    return max(NARROWEST, needs.widest_cell + 2)


def _floor(needs: Needs, columns: int, outline: Outline) -> Floor:
    bare = Floor(columns, 1)
    rows = ceil(needs.cell_columns * needs.cell_slack / ROW_USE / bare.free_columns)
    on_the_sides = needs.ports * needs.wire_slack / EDGE_USE - 2 * (columns - 2 * len(bare.straps))
    rows = max(rows, ceil(on_the_sides / 2 / ROW_TRACKS), outline.least_rows)
    return with_channels(Floor(columns, rows), needs, outline)


def with_channels(floor: Floor, needs: Needs, outline: Outline) -> Floor:
    """The same rows with the channels that they need, in the top left of the outline."""
    tracks, gaps = needs.channel_tracks(floor.rows, floor.columns), (floor.rows - 1) // 2
    channels = [0] * gaps
    count = min(gaps, ceil(tracks / NARROWEST_CHANNEL))
    for channel in range(count):
        # They crowd towards the middle, as the wires do.
        share = (channel + 0.5) / count
        gap = int((0.75 * share + 0.25 * np.arccos(1 - 2 * share) / np.pi) * gaps)
        channels[gap] += (channel + 1) * tracks // count - channel * tracks // count
    floor = Floor(floor.columns, floor.rows, tuple(channels), outline.margins)
    spare_width = max((outline.width or 0) - floor.width, 0)
    spare_height = max((outline.height or 0) - floor.height, 0)
    left, bottom, right, top = outline.margins
    return replace(floor, margins=Box(left, bottom + spare_height, right + spare_width, top))
