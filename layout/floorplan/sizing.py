"""Chooses the smallest floor that holds the cells, the ports and the wires.

Vertical wires need width. Horizontal ones that the rows cannot carry get channels, which are
cheap: the layers that cells use are free there.
"""

from dataclasses import dataclass, replace
from functools import cache
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from modpla.layout.floorplan.floor import Floor, channel_height, tap_columns, tight_margins
from modpla.layout.geometry import Box
from modpla.layout.netlist import Netlist
from modpla.layout.physical import Pin
from modpla.layout.process import Process
from modpla.layout.process.stack import Tracks

OPEN_TRACKS = 2.0  # that pass a row on the pins' layer, where its cells leave any
FULLEST_ROW = 0.98
LOOSENING = 0.07  # the most spare rows, as a share
TRACK_PER_DIODE = 400_000  # for each column that is kept free for antenna diodes
EDGE_USE = 0.85
NARROWEST_CHANNEL = 8  # tracks; each channel also takes a rail of its own
CROWDED_STRIPS = 0.06  # for each column; so many need closer straps wherever they come to lie
BULGE = 0.25  # how many more tracks a channel in the middle has, as a share of an outer one
NARROWEST = 12  # columns


class TrackSupply(NamedTuple):
    """The tracks that pass a column, a row, and a track of a channel."""

    column: float
    row: float
    channel: float

    @staticmethod
    @cache
    def of(process: Process) -> "TrackSupply":
        frame, column, row, channel = process.frame, 0.0, 0.0, 0.0
        for level, routing in enumerate(process.stack.layers):
            is_even = routing.tracks is Tracks.EVEN
            if routing.is_horizontal:
                if level > process.stack.pin_level:
                    row += frame.height / routing.pitch if is_even else len(frame.tracks) + 1
                channel += frame.track_pitch / routing.pitch if is_even else 1
            else:
                column += frame.pitch / routing.pitch if is_even else 1
        return TrackSupply(column, row, channel)


class Outline(NamedTuple):
    """The sides that are given, in nanometres, and the least margins within them."""

    width: int | None = None
    height: int | None = None
    margins: Box | None = None
    least_rows: int = 1
    lowest_tracks: int = 0
    first_taps: tuple[int, ...] = (0,)
    fixed_pins: tuple[Pin, ...] = ()

    def holds(self, floor: Floor) -> bool:
        width, height = self.width or floor.width, self.height or floor.height
        return floor.width <= width and floor.height <= height


@dataclass(frozen=True)
class Needs:
    process: Process
    cell_columns: float
    gate_columns: int  # those that leave no tracks to the router
    widest_cell: int
    ports: float  # that must find a place on the edge
    across: float = 0  # horizontal tracks
    along: float = 0  # vertical ones
    strips: int = 0
    room: float = 1  # how many times the cells' columns the rows must have

    @staticmethod
    def of(netlist: Netlist, outline: Outline) -> "Needs":
        ports = len({*netlist.inputs, *netlist.outputs} - {pin.name for pin in outline.fixed_pins})
        columns = [instance.cell.columns for instance in netlist.instances]
        gates = sum(i.cell.columns for i in netlist.instances if not i.cell.leaves_tracks)
        strip_cells = {*netlist.process.library.strips.values()}
        strips = sum(instance.cell in strip_cells for instance in netlist.instances)
        return Needs(netlist.process, sum(columns), gates, max(columns), ports, strips=strips)

    @property
    def supply(self) -> TrackSupply:
        return TrackSupply.of(self.process)

    def grown(self, factor: float) -> "Needs":
        """With more room for cells and ports."""
        return replace(self, room=self.room * factor, ports=self.ports * factor)

    def of_cells(self, netlist: Netlist) -> "Needs":
        """For a netlist with other drivers."""
        cells = Needs.of(netlist, Outline())
        return replace(self, cell_columns=cells.cell_columns, gate_columns=cells.gate_columns)

    def as_offered(self, floor: Floor) -> "Needs":
        across, along = self.tracks(floor)
        return replace(self, across=across, along=along)

    def fit_rows(self, floor: Floor) -> bool:
        return _fewest_rows(self, floor.columns) <= floor.rows

    def tracks(self, floor: Floor) -> tuple[float, float]:
        """Those that a floor offers, across and along."""
        open_rows = floor.rows - self.gate_columns / floor.columns
        in_rows = floor.rows * self.supply.row + OPEN_TRACKS * open_rows
        return in_rows + sum(
            floor.channels
        ) * self.supply.channel, floor.columns * self.supply.column


def plan_floor(needs: Needs, outline: Outline) -> Floor:
    """The floor is taller than the outline if the cells do not fit it, but not for the wires."""
    frame = needs.process.frame
    left, _, right, _ = _margins(needs, outline)
    narrowest = max(NARROWEST, needs.widest_cell + 2)
    if outline.width is not None:
        floor = _floor(
            needs, max((outline.width - left - right) // frame.pitch, narrowest), outline
        )
        return framed(_lowered(floor, needs, outline), outline)
    least = max(narrowest, ceil(needs.along / needs.supply.column))
    if outline.height is not None:
        floor = _floor(needs, least, outline)
        while floor.height > outline.height and _fewest_rows(needs, floor.columns) > 1:
            floor = _floor(needs, ceil(floor.columns * 1.01), outline)
        return framed(_lowered(floor, needs, outline), outline)
    square = max(sqrt(needs.cell_columns * frame.height / frame.pitch), needs.ports / 3.5, least)
    widths = np.geomspace(max(least, 0.6 * square), 1.5 * square, 90).round().astype(int)
    floors = (_floor(needs, columns, outline) for columns in dict.fromkeys(widths.tolist()))
    # A long floor stretches the wires, which the needs do not foresee.
    return min(floors, key=lambda f: f.area * (1 + 0.03 * np.log(1.2 * f.width / f.height) ** 2))


def _margins(needs: Needs, outline: Outline) -> Box:
    return outline.margins or tight_margins(needs.process.frame)


def _fewest_rows(needs: Needs, columns: int) -> int:
    free_columns = columns - len(tap_columns(needs.process.frame, columns))
    return ceil(needs.room * needs.cell_columns / FULLEST_ROW / free_columns)


def _floor(needs: Needs, columns: int, outline: Outline) -> Floor:
    frame, margins = needs.process.frame, _margins(needs, outline)
    given = outline.lowest_tracks, outline.first_taps, outline.fixed_pins
    is_crowded = needs.strips > CROWDED_STRIPS * needs.cell_columns
    one_row = Floor(needs.process, columns, 1, margins, (), *given, closer_straps=int(is_crowded))
    # A given height may leave a margin under the rows, and no ports there.
    on_the_ends = (columns - 2 * len(one_row.straps)) * (1 + (outline.height is None))
    on_the_sides = needs.ports / EDGE_USE - on_the_ends
    fewest = _fewest_rows(needs, columns)
    rows = max(fewest, ceil(on_the_sides / 2 / needs.supply.row), outline.least_rows)
    if outline.height is None:
        rows = max(rows, ceil(needs.process.stack.least_height / frame.height))

    def lacking(rows: int) -> int:
        offered, _ = needs.tracks(replace(one_row, rows=rows))
        return max(ceil((needs.across - offered) / needs.supply.channel), 0)

    # Where wires need the height anyway, some of it goes to looser rows, whose pins crowd less.
    loosening = 0.7 * lacking(rows) * frame.track_pitch / frame.height
    height = rows * frame.height + lacking(rows) * frame.track_pitch
    diode_rows = (needs.across * frame.pitch + needs.along * height / columns) / TRACK_PER_DIODE
    spare_rows = int(min(loosening, max(LOOSENING * fewest, diode_rows)))
    rows = max(rows, fewest + spare_rows, 1 + (lacking(rows) > 0))
    return replace(one_row, rows=rows, channels=_channels(lacking(rows), rows - 1))


def _channels(tracks: int, gaps: int) -> tuple[int, ...]:
    """Deals tracks out to the gaps. They crowd a little towards the middle, as wires do."""
    channels = [0] * gaps
    count = min(gaps, ceil(tracks / NARROWEST_CHANNEL))
    if count == gaps:
        shares = np.cumsum(1 + BULGE * np.sin(np.pi * (np.arange(gaps) + 0.5) / max(gaps, 1)))
        return tuple(
            np.diff(np.round(shares / shares[-1:] * tracks), prepend=0).astype(int).tolist()
        )
    for channel in range(count):
        share = (channel + 0.5) / count
        gap = int((share + BULGE / 4 * (np.arccos(1 - 2 * share) / np.pi - share)) * gaps)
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
        tracks = max(
            tracks - 1 - (floor.height - outline.height) // channel_height(floor.frame, 2), 0
        )
        floor = replace(floor, rows=rows, channels=_channels(tracks, rows - 1))
    return floor


def framed(floor: Floor, outline: Outline) -> Floor:
    """The floor in the top left of the outline."""
    spare_width = max((outline.width or 0) - floor.width, 0)
    spare_height = max((outline.height or 0) - floor.height, 0)
    left, bottom, right, top = floor.margins
    return replace(floor, margins=Box(left, bottom + spare_height, right + spare_width, top))
