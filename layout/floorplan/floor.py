"""The floor plan: rows, the routing channels between them, and the tap columns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from modpla.layout import process
from modpla.layout.cells import frame
from modpla.layout.cells.frame import HEIGHT, PITCH, TRACK_PITCH, TRACKS
from modpla.layout.design import Box

TAP_SPACING = 2 * process.TAP_REACH // PITCH - 1  # columns
SEGMENTS_FED = 4  # the most that a rail runs from its strap
TIGHT_MARGINS = Box(
    frame.WELL_OVERHANG, frame.PAD_HEIGHT // 2, frame.WELL_OVERHANG, frame.PAD_HEIGHT // 2
)


def channel_height(tracks: int) -> int:
    return 2 * TRACKS[0] + (tracks - 1) * TRACK_PITCH if tracks else 0


@dataclass(frozen=True)
class Floor:
    columns: int
    rows: int
    channels: tuple[int, ...] = ()  # the tracks above each row, as far as there are any
    margins: Box = TIGHT_MARGINS

    @property
    def width(self) -> int:
        return self.x(self.columns) + self.margins.right

    @property
    def height(self) -> int:
        return self.row_bottoms[-1] + HEIGHT + self.margins.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def routed_area(self) -> int:
        """Without the margin under the rows."""
        return self.width * (self.height - self.margins.bottom)

    def x(self, column: int) -> int:
        return self.margins.left + column * PITCH

    @cached_property
    def row_bottoms(self) -> list[int]:
        bottoms = [self.margins.bottom]
        for row in range(1, self.rows):
            bottoms.append(bottoms[-1] + HEIGHT + channel_height(self._tracks_under(row)))
        return bottoms

    @cached_property
    def channel_tracks(self) -> list[int]:
        return sorted(
            bottom - TRACKS[0] - track * TRACK_PITCH
            for row, bottom in enumerate(self.row_bottoms)
            for track in range(self._tracks_under(row))
        )

    def _tracks_under(self, row: int) -> int:
        return self.channels[row - 1] if 0 < row <= len(self.channels) else 0

    @cached_property
    def rails(self) -> dict[int, str]:
        """The supply at each rail's height."""
        supplies = (process.GROUND, process.POWER)
        return {
            bottom + edge * HEIGHT: supplies[(row + edge) % 2]
            for row, bottom in enumerate(self.row_bottoms)
            for edge in (0, 1)
        }

    @cached_property
    def taps(self) -> list[int]:
        """The columns that hold taps in every row: the first, the last and some between."""
        segments = -(-(self.columns - 1) // TAP_SPACING)
        return [(self.columns - 1) * i // segments for i in range(segments + 1)]

    @cached_property
    def straps(self) -> dict[int, str]:
        """The tap columns that a supply runs over, VGND and VPWR in turn."""
        segments = len(self.taps) - 1
        spans = -(-segments // SEGMENTS_FED)
        supplies = (process.GROUND, process.POWER)
        return {self.taps[segments * i // spans]: supplies[i % 2] for i in range(spans + 1)}

    @property
    def segments(self) -> list[tuple[int, int]]:
        """The runs of columns between taps, as start and end."""
        return [(left + 1, right) for left, right in pairwise(self.taps)]

    @property
    def free_columns(self) -> int:
        """In each row."""
        return self.columns - len(self.taps)

    @property
    def row_centres(self) -> np.ndarray:
        return np.array(self.row_bottoms) + HEIGHT // 2

    def in_row(self, row: int, column: int, box: Box) -> Box:
        """Moves a box from the frame of a cell to its place."""
        return (frame.upside_down(box) if row % 2 else box).moved(
            self.x(column), self.row_bottoms[row]
        )
