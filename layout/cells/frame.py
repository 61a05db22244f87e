"""The frame that every leaf cell fits: its row, its columns and its routing tracks.

A row has VGND along its bottom edge and VPWR along its top; every second row is upside down.
Gates lie on the multiples of the pitch, and sources and drains half-way between them.
"""

from dataclasses import dataclass
from typing import NamedTuple

from modpla.layout.geometry import Box, Layer, Shape, Size, cut


class Band(NamedTuple):
    """A layer that runs the length of a row, and `overhang` past its ends."""

    layer: Layer
    bottom: int
    top: int
    overhang: int = 0

    def drawn(self, left: int, right: int) -> Shape:
        return self.layer, Box(left - self.overhang, self.bottom, right + self.overhang, self.top)


@dataclass(frozen=True)
class Frame:
    pitch: int  # of the columns
    height: int
    tracks: tuple[int, ...]  # the heights at which wires meet pins
    track_pitch: int  # in a channel between two rows
    # A pad holds any via at a pin. Pads on neighbouring tracks and columns clear each other, so
    # the router needs no rule beyond one net for each grid point.
    pad: Size

    well: Band  # it merges with that of the upside-down row above
    well_past_cell: int  # how far a leaf cell's own piece of it goes on, to be clean by itself
    implants: tuple[Band, ...]
    rails: tuple[Band, ...]  # about a row's edge; the last carries the current
    rail_cuts: tuple[Layer, ...]  # that join them
    rail_cut_columns: int  # from one cut to the next

    tap: tuple[Shape, ...]  # one column that ties the substrate to VGND and the well to VPWR
    tap_columns: int  # the most from one tap to the next
    diode: tuple[Shape, ...]  # an antenna diode to the substrate, about a point on the first track
    diode_columns: int
    well_takes_diodes: bool  # whether the same shapes on the last track are a diode too

    def upside_down(self, box: Box) -> Box:
        return Box(box.left, self.height - box.top, box.right, self.height - box.bottom)

    @property
    def column_area(self) -> int:
        return self.pitch * self.height

    @property
    def overhang(self) -> int:
        """How far a rail, the pad of a via on it, or a tap reaches past its row."""
        return max(self.pad.height // 2, self.rails[-1].top, *(-box.bottom for _, box in self.tap))

    def rail(self, left: int, right: int, y: int) -> list[Shape]:
        xs = range(left + self.pitch // 2, right, self.rail_cut_columns * self.pitch)
        bands = (band.drawn(left, right) for band in self.rails)
        return [
            *(cut(layer, x, y) for layer in self.rail_cuts for x in xs),
            *((layer, box.moved(0, y)) for layer, box in bands),
        ]

    def doping(self, left: int, right: int) -> list[Shape]:
        """The implants and the well of a stretch of cells."""
        well = self.well._replace(overhang=self.well_past_cell)
        return [band.drawn(left, right) for band in (*self.implants, well)]
