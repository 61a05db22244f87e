"""Chooses the smallest floor that holds the cells, the ports and the wires.

Vertical wires need width. Horizontal ones that the rows cannot carry get channels, which are
cheap: li1 and met1 are free there.
"""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from modpla.layout.cells.frame import HEIGHT, PITCH, TRACK_PITCH
from modpla.layout.design import Box, Netlist
from modpla.layout.floorplan.floor import TIGHT_MARGINS, Floor, channel_height
from modpla.layout.route.grid import THICK_PITCH

# The tracks that pass a column, a row, and a track of a channel.
COLUMN_TRACKS = 1 + PITCH / THICK_PITCH
ROW_TRACKS = HEIGHT / THICK_PITCH
CHANNEL_TRACKS = 2 + TRACK_PITCH / THICK_PITCH
OPEN_MET1_TRACKS = 2.0  # that also pass a row, where no gate lies
FULLEST_ROW = 0.98
LOOSENING = 0.07  # the most spare rows, as a share
TRACK_PER_DIODE = 400_000  # for each column that is kept free for antenna diodes
EDGE_USE = 0.85
NARROWEST_CHANNEL = 3  # tracks
NARROWEST = 12  # columns


class Outline(NamedTuple):
    """The sides that are given, in nanometres, and the least margins within them."""

    width: int | None = None
    height: int | None = None
    margins: Box = TIGHT_MARGINS
    least_rows: int = 1


@dataclass(frozen=True)
class Needs:
    cell_columns: float
    gate_columns: int  # those that leave no met1 to the router
    widest_cell: int
    ports: float  # that must find a place on the edge
    across: float = 0  # horizontal tracks
    along: float = 0  # vertical ones

    @staticmethod
    def of(netlist: Netlist, ports: int) -> "Needs":
        columns = [instance.cell.columns for instance in netlist.instances]
        gates = sum(i.cell.columns for i in netlist.instances if "evaluate" not in i.cell.inputs)
        return Needs(sum(columns), gates, max(columns), ports)

    def grown(self, factor: float) -> "Needs":
        """With more room for cells and ports."""
        return replace(self, cell_columns=self.cell_columns * factor, ports=self.ports * factor)

    def tracks(self, floor: Floor) -> tuple[float, float]:
        """Those that a floor offers, across and along."""
        open_rows = floor.rows - self.gate_columns / floor.columns
        in_rows = floor.rows * ROW_TRACKS + OPEN_MET1_TRACKS * open_rows
        return in_rows + sum(floor.channels) * CHANNEL_TRACKS, floor.columns * COLUMN_TRACKS


def plan_floor(needs: Needs, outline: Outline) -> Floor:
    """The floor is taller than the outline if the cells do not fit it, but not for the wires."""
    left, _, right, _ = outline.margins
    narrowest = max(NARROWEST, needs.widest_cell + 2)
    if outline.width is not None:
        floor = _floor(needs, max((outline.width - left - right) // PITCH, narrowest), outline)
        return _framed(_lowered(floor, needs, outline), outline)
    least = max(narrowest, ceil(needs.along / COLUMN_TRACKS))
    if outline.height is not None:
        floor = _floor(needs, least, outline)
        while floor.height > outline.height and _fewest_rows(needs, floor.columns) > 1:
            floor = _floor(needs, ceil(floor.columns * 1.01), outline)
        return _framed(_lowered(floor, needs, outline), outline)
    square = max(sqrt(needs.cell_columns * HEIGHT / PITCH), needs.ports / 3.5, least)
    widths = np.geomspace(max(least, 0.6 * square), 1.5 * square, 90).round().astype(int)
    floors = (_floor(needs, columns, outline) for columns in dict.fromkeys(widths.tolist()))
    # A long floor stretches the wires, which the needs do not foresee.
    return min(floors, key=lambda f: f.area * (1 + 0.03 * np.log(1.2 * f.width / f.height) ** 2))


def _fewest_rows(needs: Needs, columns: int) -> int:
    return ceil(needs.cell_columns / FULLEST_ROW / Floor(columns, 1).free_columns)


def _floor(needs: Needs, columns: int, outline: Outline) -> Floor:
    # A given height may leave a margin under the rows, and no ports there.
    on_the_ends = (columns - 2 * len(Floor(columns, 1).straps)) * (1 + (outline.height is None))
    on_the_sides = needs.ports / EDGE_USE - on_the_ends
    fewest = _fewest_rows(needs, columns)
    rows = max(fewest, ceil(on_the_sides / 2 / ROW_TRACKS), outline.least_rows)

    def lacking(rows: int) -> int:
        offered, _ = needs.tracks(Floor(columns, rows))
        return max(ceil((needs.across - offered) / CHANNEL_TRACKS), 0)

    # Where wires need the height anyway, some of it goes to looser rows, whose pins crowd less.
    loosening = 0.7 * lacking(rows) * TRACK_PITCH / HEIGHT
    height = rows * HEIGHT + lacking(rows) * TRACK_PITCH
    diode_rows = (needs.across * PITCH + needs.along * height / columns) / TRACK_PER_DIODE
    spare_rows = int(min(loosening, max(LOOSENING * fewest, diode_rows)))
    rows = max(rows, fewest + spare_rows, 1 + (lacking(rows) > 0))
    return Floor(columns, rows, _channels(lacking(rows), rows - 1), outline.margins)


def _channels(tracks: int, gaps: int) -> tuple[int, ...]:
    """Deals tracks out to the gaps. They crowd towards the middle, as the wires do."""
    channels = [0] * gaps
    count = min(gaps, ceil(tracks / NARROWEST_CHANNEL))
    if count == gaps:
        shares = np.cumsum(1 + np.sin(np.pi * (np.arange(gaps) + 0.5) / max(gaps, 1)))
        return tuple(
            np.diff(np.round(shares / shares[-1:] * tracks), prepend=0).astype(int).tolist()
        )
    for channel in range(count):
        share = (channel + 0.5) / count
        gap = int((0.75 * share + 0.25 * np.arccos(1 - 2 * share) / np.pi) * gaps)
        channels[gap] += (channel + 1) * tracks // count - channel * tracks // count
    return tuple(channels)


def _lowered(floor: Floor, needs: Needs, outline: Outline) -> Floor:
    """Gives up channels, and then spare rows, until the floor is no taller than the outline."""
    fewest = _fewest_rows(needs, floor.columns)
    while outline.height is not None and floor.height > outline.height:
        tracks = sum(floor.channels)
        if not tracks and floor.rows <= fewest:
            break
        rows = floor.rows - (not tracks)
        tracks = max(tracks - 1 - (floor.height - outline.height) // channel_height(2), 0)
        floor = replace(floor, rows=rows, channels=_channels(tracks, rows - 1))
    return floor


def _framed(floor: Floor, outline: Outline) -> Floor:
    """The floor in the top left of the outline."""
    spare_width = max((outline.width or 0) - floor.width, 0)
    spare_height = max((outline.height or 0) - floor.height, 0)
    left, bottom, right, top = outline.margins
    return replace(floor, margins=Box(left, bottom + spare_height, right + spare_width, top))
