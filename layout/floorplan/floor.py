"""The floor plan: rows, the routing channels between them, and the tap columns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from modpla.layout.cells import GROUND, POWER
from modpla.layout.cells.frame import Frame
from modpla.layout.geometry import Box
from modpla.layout.physical import Pin
from modpla.layout.process import Process
from modpla.layout.process.stack import RoutingLayer, Tracks


def tight_margins(frame: Frame) -> Box:
    """Just enough for the wells' ends and the outer rails."""
    sideways, upright = frame.well.overhang, frame.overhang
    return Box(sideways, upright, sideways, upright)


def channel_height(frame: Frame, tracks: int) -> int:
    return 2 * frame.tracks[0] + (tracks - 1) * frame.track_pitch if tracks else 0


def tap_columns(frame: Frame, columns: int) -> list[int]:
    """Those that hold taps in every row: the first, the last and some between."""
    segments = -(-(columns - 1) // frame.tap_columns)
    return [(columns - 1) * i // segments for i in range(segments + 1)]


@dataclass(frozen=True)
class Floor:
    process: Process
    columns: int
    rows: int
    margins: Box
    channels: tuple[int, ...] = ()  # the tracks above each row, as far as there are any
    lowest_tracks: int = 0  # of a channel in the margin under the rows
    first_taps: tuple[int, ...] = (0,)  # columns that are given; the rest are spread evenly
    fixed_pins: tuple[Pin, ...] = ()  # any other port goes wherever suits its net
    least_feeds: int = 1  # from each stripe to its strap
    closer_straps: int = 0  # by so many segments than the process asks, for the strips' current

    @property
    def frame(self) -> Frame:
        return self.process.frame

    @property
    def width(self) -> int:
        return self.x(self.columns) + self.margins.right

    @property
    def height(self) -> int:
        return self.row_bottoms[-1] + self.frame.height + self.margins.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def routed_area(self) -> int:
        """Without the margin under the rows."""
        return self.width * (self.height - self.margins.bottom)

    @cached_property
    def core_microns(self) -> np.ndarray:
        """The width and height of the rows and channels."""
        return np.array(self.in_core(self.x(self.columns), self.height - self.margins.top))

    def in_core(self, x: Any, y: Any) -> tuple[Any, Any]:
        """A point, in microns from the corner of the rows."""
        return (x - self.margins.left) / 1000, (y - self.margins.bottom) / 1000

    def __str__(self) -> str:
        return f"{self.width / 1000:,.1f} by {self.height / 1000:,.1f} µm"

    def x(self, column: Any) -> Any:
        return self.margins.left + column * self.frame.pitch

    @cached_property
    def row_bottoms(self) -> list[int]:
        bottoms = [self.margins.bottom]
        for row in range(1, self.rows):
            channel = channel_height(self.frame, self._tracks_under(row))
            bottoms.append(bottoms[-1] + self.frame.height + channel)
        return bottoms

    @cached_property
    def channel_tracks(self) -> list[int]:
        return sorted(
            bottom - self.frame.tracks[0] - track * self.frame.track_pitch
            for row, bottom in enumerate(self.row_bottoms)
            for track in range(self._tracks_under(row))
        )

    def _tracks_under(self, row: int) -> int:
        return (self.lowest_tracks, *self.channels)[row] if row <= len(self.channels) else 0

    def row_edges(self, row: int) -> dict[str, int]:
        """The height of the rail of each supply."""
        edges = self.row_bottoms[row], self.row_bottoms[row] + self.frame.height
        return {GROUND: edges[row % 2], POWER: edges[1 - row % 2]}

    @cached_property
    def rails(self) -> dict[int, str]:
        """The supply at each rail's height."""
        return {y: supply for row in range(self.rows) for supply, y in self.row_edges(row).items()}

    def tracks(self, routing: RoutingLayer) -> np.ndarray:
        """The heights of a horizontal layer's tracks, or the xs of a vertical one's."""
        if routing.tracks is Tracks.CHANNELS:
            return np.array(self.channel_tracks, int)
        places = self.heights if routing.is_horizontal else self.x_tracks
        is_even = routing.tracks is Tracks.EVEN
        return routing.even_tracks(places[0], places[-1]) if is_even else places

    @cached_property
    def heights(self) -> np.ndarray:
        """Of the rails, and of the tracks in rows and in channels."""
        in_rows = np.add.outer(self.row_bottoms, self.frame.tracks).ravel().tolist()
        return np.sort([*in_rows, *self.channel_tracks, *self.rails])

    @cached_property
    def x_tracks(self) -> np.ndarray:
        """The edges of the columns."""
        return self.x(0) + self.frame.pitch * np.arange(self.columns + 1)

    @cached_property
    def taps(self) -> list[int]:
        *given, last = self.first_taps
        rest = tap_columns(self.frame, self.columns - last) if last < self.columns - 1 else [0]
        return [*given, *(last + column for column in rest)]

    @property
    def segments_fed(self) -> int:
        return max(self.process.stack.segments_fed - self.closer_straps, 1)

    @cached_property
    def straps(self) -> dict[int, str]:
        """The tap columns that a supply runs over, VGND and VPWR in turn."""
        segments = len(self.taps) - 1
        spans = -(-segments // self.segments_fed)
        return {self.taps[segments * i // spans]: (GROUND, POWER)[i % 2] for i in range(spans + 1)}

    @property
    def segments(self) -> list[tuple[int, int]]:
        """The runs of columns between taps, as start and end."""
        return [(left + 1, right) for left, right in pairwise(self.taps)]

    @property
    def free_columns(self) -> int:
        """In each row."""
        return self.columns - len(self.taps)

    @property
    def sites(self) -> int:
        return self.rows * self.free_columns

    @property
    def row_centres(self) -> np.ndarray:
        return np.array(self.row_bottoms) + self.frame.height // 2

    def in_row(self, row: int, column: int, box: Box) -> Box:
        """Moves a box from the frame of a cell to its place."""
        upright = self.frame.upside_down(box) if row % 2 else box
        return upright.moved(self.x(column), self.row_bottoms[row])
