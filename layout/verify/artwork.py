"""A GDS file as it is on disk, flattened and merged by KLayout, layer by layer."""

from copy import copy
from functools import cached_property
from pathlib import Path

import klayout.db as db
import numpy as np
from numpy.typing import NDArray

from modpla.chip.errors import InputError
from modpla.layout.geometry import Layer
from modpla.layout.process import Process
from modpla.layout.process.catalogue import PROCESSES
from modpla.layout.verify.connectivity import Connectivity
from modpla.layout.verify.shapes import Shapes


class Artwork:
    """Read one to share the reading between DRC, extraction and pictures.

    Without a `process`, the file's layers tell which it is.
    """

    def __init__(self, gds: Path | str, process: Process | None = None) -> None:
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
        self.process = process or _drawn_in(self.layout)
        self.layers = self.process.layers

        # Only upright rectangles take part in the checks; DRC reports everything else.
        self.slanted: dict[Layer, db.Region] = {}
        self._shapes: dict[Layer, Shapes] = {}
        for layer in self.layers.drawn:
            region = self.drawn(layer.number, layer.datatype).merged()
            self.slanted[layer] = region.non_rectilinear()
            self._shapes[layer] = Shapes(region.rectilinear())
        diff, tap = self.layers.diff, self.layers.tap
        if (diff.number, diff.datatype) == (tap.number, tap.datatype):
            self._part_taps()

    def _part_taps(self) -> None:
        """A tap is doped like the well or the substrate that it lies in."""
        layers = self.layers
        active, well = self[layers.diff].region, self[layers.nwell].region
        alike = (self[layers.n_implant].region & well) + (self[layers.p_implant].region - well)
        self._shapes[layers.tap] = Shapes((active & alike).merged())
        self._shapes[layers.diff] = Shapes((active - alike).merged())

    def __getitem__(self, layer: Layer) -> Shapes:
        return self._shapes[layer]

    def with_moved(self, layer: Layer, sources: NDArray, targets: NDArray) -> "Artwork":
        """A copy that lacks some boxes of a layer, and has others instead."""
        removed, added = (
            db.Region([db.Polygon(db.Box(*box)) for box in boxes.tolist()])
            for boxes in (sources, targets)
        )
        moved = copy(self)
        moved._shapes = self._shapes | {layer: Shapes((self[layer].region - removed) | added)}
        vars(moved).pop("wiring", None)
        return moved

    def drawn(self, number: int, datatype: int) -> db.Region:
        return db.Region(self.top.begin_shapes_rec(self.layout.layer(number, datatype)))

    @cached_property
    def gates(self) -> Shapes:
        return Shapes((self[self.layers.diff].region & self[self.layers.poly].region).merged())

    @cached_property
    def junctions(self) -> Shapes:
        """Diffusion outside the gates: sources, drains and diodes."""
        return Shapes((self[self.layers.diff].region - self.gates.region).merged())

    @cached_property
    def wiring(self) -> Connectivity:
        return Connectivity(self.layers, self._shapes | {self.layers.diff: self.junctions})

    def pins(self, layer: Layer) -> Shapes:
        """The pin shapes that the top cell itself holds on a conductor."""
        shapes = self.top.shapes(self.layout.layer(layer.number, self.layers.pin_datatype))
        return Shapes(db.Region(shapes).merged().rectilinear())

    def labels(self, layer: Layer) -> tuple[list[str], NDArray]:
        """The texts that the top cell itself holds on a conductor, and their points."""
        shapes = self.top.each_shape(self.layout.layer(layer.number, self.layers.label_datatype))
        texts = [shape.text for shape in shapes if shape.is_text()]
        points = np.array([(text.x, text.y) for text in texts], np.int64).reshape(-1, 2)
        return [text.string for text in texts], points


def _drawn_in(layout: db.Layout) -> Process:
    """The process that has most of the layout's layers."""
    held = {(info.layer, info.datatype) for info in layout.layer_infos()}
    return max(
        PROCESSES.values(),
        key=lambda p: len(held & {(layer.number, layer.datatype) for layer in p.layers.drawn}),
    )


def read_artwork(gds: Path | str | Artwork, process: Process | None = None) -> Artwork:
    return gds if isinstance(gds, Artwork) else Artwork(gds, process)
