"""Finds the cells, their regions and the crosspoints in a GDS file that modpla wrote."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Region
from modpla.layout.cells import GROUND
from modpla.layout.geometry import Box
from modpla.layout.netlist import subcell_prefix
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.rectangles import locate
from modpla.layout.verify.shapes import box_of
from modpla.layout.verify.transistors import Extracted
from modpla.layout.views.gds import REGION_PROPERTY


class Landmark(NamedTuple):
    cell: str
    region: str | None
    box: Box


def landmarks(artwork: Artwork) -> list[Landmark]:
    prefix = subcell_prefix(artwork.top.name)
    return [
        Landmark(
            each.cell.name.removeprefix(prefix),
            each.property(REGION_PROPERTY),
            box_of(each.cell.bbox().transformed(move)),
        )
        for each in artwork.top.each_inst()
        for move in each.cell_inst.each_trans()
    ]


def crosspoints(extracted: Extracted, cells: list[Landmark]) -> NDArray[np.intp]:
    """The literals' transistors in `cells`: in a strip, no other NMOS is clear of the ground."""
    strips = np.array([box for _, region, box in cells if region == Region.PLANE])
    inside = locate(extracted.location.astype(np.int64), strips) >= 0
    ground = extracted.ports.get(GROUND, -1)
    stacked = (extracted.drain != ground) & (extracted.source != ground)
    return np.flatnonzero(inside & stacked & ~extracted.is_pmos)
