"""A GDS file as it is on disk, flattened and merged by KLayout, layer by layer."""

from functools import cached_property
from pathlib import Path

import klayout.db as db
import numpy as np
from numpy.typing import NDArray

from modpla.chip.errors import InputError
from modpla.layout.process import DIFF, LABEL_DATATYPE, LAYERS, PIN_DATATYPE, POLY, Layer
from modpla.layout.verify.connectivity import Connectivity
from modpla.layout.verify.shapes import Shapes


class Artwork:
    """Read one to share the reading between DRC, extraction and pictures."""

    def __init__(self, gds: Path | str) -> None:
        self.layout = db.Layout()
        try:
            self.layout.read(str(gds))
        except RuntimeError as error:
            reason = str(error).removesuffix(" in Layout.read")
            raise InputError(f"{gds}: not a readable GDS file: {reason}") from None
        if round(self.layout.dbu, 9) != 0.001:
            raise InputError(f"{gds}: the database unit must be 1 nm, not {self.layout.dbu:g} µm")
        tops = self.layout.top_cells()
        if len(tops) != 1:
            raise InputError(f"{gds}: there must be one top cell, not {len(tops)}")
        self.top = tops[0]

        # Only upright rectangles take part in the checks; DRC reports everything else.
        self.slanted: dict[Layer, db.Region] = {}
        self._layers: dict[Layer, Shapes] = {}
        for layer in LAYERS:
            region = self.drawn(layer.number, layer.datatype).merged()
            self.slanted[layer] = region.non_rectilinear()
            self._layers[layer] = Shapes(region.rectilinear())

    def __getitem__(self, layer: Layer) -> Shapes:
        return self._layers[layer]

    def drawn(self, number: int, datatype: int) -> db.Region:
        return db.Region(self.top.begin_shapes_rec(self.layout.layer(number, datatype)))

    @cached_property
    def gates(self) -> Shapes:
        return Shapes((self[DIFF].region & self[POLY].region).merged())

    @cached_property
    def junctions(self) -> Shapes:
        """Diffusion outside the gates: sources, drains and diodes."""
        return Shapes((self[DIFF].region - self.gates.region).merged())

    @cached_property
    def wiring(self) -> Connectivity:
        return Connectivity(self._layers | {DIFF: self.junctions})

    def pins(self, layer: Layer) -> Shapes:
        """The pin shapes that the top cell itself holds on a conductor."""
        shapes = self.top.shapes(self.layout.layer(layer.number, PIN_DATATYPE))
        return Shapes(db.Region(shapes).merged().rectilinear())

    def labels(self, layer: Layer) -> tuple[list[str], NDArray]:
        """The texts that the top cell itself holds on a conductor, and their points."""
        shapes = self.top.each_shape(self.layout.layer(layer.number, LABEL_DATATYPE))
        texts = [shape.text for shape in shapes if shape.is_text()]
        points = np.array([(text.x, text.y) for text in texts], np.int64).reshape(-1, 2)
        return [text.string for text in texts], points


def read_artwork(gds: Path | str | Artwork) -> Artwork:
    return gds if isinstance(gds, Artwork) else Artwork(gds)
