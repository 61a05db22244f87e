"""Seeded faults, each one small change to the polygons or labels of a finished GDS file."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import klayout.db as db
import numpy as np

from modpla.layout.extract import extract
from modpla.layout.geometry import Layer
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.landmarks import crosspoints, landmarks
from modpla.layout.verify.rectangles import Rectangles, grown, locate, meeting, sizes
from modpla.layout.verify.transistors import microns


class Fault(NamedTuple):
    """Draws or erases `box` on `layer`, or else swaps two labels."""

    kind: str
    layer: Layer | None = None
    box: tuple[int, ...] = ()
    is_drawn: bool = False
    labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.layer is None:
            return f"{self.kind}: {' and '.join(self.labels)}"
        return (
            f"{self.kind}: {self.layer.name} {microns(*self.box[:2])} to {microns(*self.box[2:])}"
        )


class Planter:
    def __init__(self, gds: Path) -> None:
        self.artwork = Artwork(gds)
        self.layers, self.rules = self.artwork.layers, self.artwork.process.rules
        self._wires = (self.layers.poly, *self.layers.conductors)
        self.extracted = extract(self.artwork)
        literals = self.extracted.location[crosspoints(self.extracted, landmarks(self.artwork))]
        gates = self.artwork.gates.boxes
        self._crosspoints = gates[locate(literals.astype(np.int64), gates)]
        self.kinds: dict[str, Callable[[], tuple]] = {
            "crosspoint added": self._add_crosspoint,
            "crosspoint removed": self._remove_crosspoint,
            "via dropped": lambda: self._drop((self.layers.contact, *self.layers.vias)),
            "tap dropped": lambda: self._drop((self.layers.tap,)),
            "wire cut": self._cut,
            "wires shorted": self._short,
            "wire narrowed": self._narrow,
            "pins swapped": self._swap,
            "edge moved out": lambda: self._move_edge(outwards=True),
            "edge moved in": lambda: self._move_edge(outwards=False),
        }

    def fault(self, seed: int) -> Fault:
        """Consecutive seeds take the kinds in turn."""
        self._rng = np.random.default_rng(seed)
        kind = list(self.kinds)[seed % len(self.kinds)]
        return Fault(kind, *self.kinds[kind]())

    def seeds_in_storage(self, first: int = 0) -> Iterator[int]:
        """From `first` on, the seeds whose faults lie within a latch or a register."""
        library = self.artwork.process.library
        names = library.latch.name, library.register.name
        cells = np.array([box for cell, _, box in landmarks(self.artwork) if cell in names])
        for seed in count(first) if len(cells) else ():
            box = self.fault(seed).box
            if box and ((cells[:, :2] <= box[:2]) & (cells[:, 2:] >= box[2:])).all(axis=1).any():
                yield seed

    def planted(self, fault: Fault) -> db.Layout:
        """A flat copy of the layout, with the fault in it."""
        layout = self.artwork.layout.dup()
        top = layout.top_cell()
        top.flatten(True)
        if fault.layer is not None:
            shapes = top.shapes(layout.layer(fault.layer.number, fault.layer.datatype))
            before, change = db.Region(shapes), db.Region(db.Box(*map(int, fault.box)))
            after = before | change if fault.is_drawn else before - change
            shapes.clear()
            shapes.insert(after)
        renamed = dict(zip(fault.labels, reversed(fault.labels), strict=True))
        for layer in self.layers.conductors:
            for label in top.each_shape(layout.layer(layer.number, self.layers.label_datatype)):
                if label.is_text():  # pin shapes may share the datatype
                    label.text_string = renamed.get(label.text_string, label.text_string)
        return layout

    def _any(self, choices: Any) -> Any:
        return choices[self._rng.integers(len(choices))]

    def _any_box(self, layers: tuple[Layer, ...], least: bool = False) -> tuple[Layer, Rectangles]:
        """A rectangle; with `least`, one that spans its wire."""
        layer = self._any([layer for layer in layers if len(self.artwork[layer].boxes)])
        boxes = self.artwork[layer].boxes
        whole = sizes(boxes).min(axis=1) >= layer.width
        return layer, self._any(boxes[whole] if least and whole.any() else boxes).copy()

    def _add_crosspoint(self) -> tuple:
        gate = grown(self._any(self._crosspoints), 0, self.rules.poly_past_diff)
        shift = self._any([-1, 1]) * (self.artwork.process.frame.pitch // 2)
        return self.layers.poly, tuple(gate + np.array([shift, 0, shift, 0])), True

    def _remove_crosspoint(self) -> tuple:
        return self.layers.diff, tuple(self._any(self._crosspoints))

    def _drop(self, layers: tuple[Layer, ...]) -> tuple:
        layer, box = self._any_box(layers)
        return layer, tuple(box)

    def _cut(self) -> tuple:
        """The gap is as wide as the rules ask, so that only connectivity need show it."""
        layer, box = self._any_box(self._wires, least=True)
        along = int(box[3] - box[1] > box[2] - box[0])
        last = max(box[along], box[along + 2] - layer.space)
        box[along] = self._any(range(box[along], last + 1, self.rules.grid))
        box[along + 2] = box[along] + layer.space
        return layer, tuple(box)

    def _short(self) -> tuple:
        """A bridge of legal width between two neighbouring nets."""
        while True:
            layer = self._any(self._wires)
            boxes, nets = self.artwork[layer].boxes, self.extracted.wires[layer].nets
            one, other, x, y = meeting(boxes, boxes, 4 * layer.space)
            facing = (nets[one] != nets[other]) & (np.maximum(x, y) >= layer.width)
            if facing.any():
                break
        pair = self._any(np.column_stack([one, other])[facing])
        corners = np.array([boxes[pair, :2].max(axis=0), boxes[pair, 2:].min(axis=0)])
        along = int(np.argmax(corners[1] - corners[0]))
        corners[1, along] = corners[0, along] + layer.width
        return layer, tuple(np.sort(corners, axis=0).ravel()), True

    def _narrow(self) -> tuple:
        layer, box = self._any_box(self._wires, least=True)
        across = int(box[3] - box[1] < box[2] - box[0])
        box[across] += layer.width - self._any(
            range(self.rules.grid, layer.width // 2, self.rules.grid)
        )
        return layer, tuple(box)

    def _swap(self) -> tuple:
        labels = self._rng.choice(sorted(self.extracted.ports), 2, replace=False)
        return None, (), False, tuple(labels.tolist())

    def _move_edge(self, outwards: bool) -> tuple:
        """A slip near the margins of the rules, on any mask. Many break nothing."""
        layer, box = self._any_box(
            tuple(mask for mask in self.layers.drawn if mask.width), least=True
        )
        side, distance = self._any(range(4)), self._any((5, 10, 20, 40, 80, 160))
        box[(side + 2) % 4] = box[side] + (distance if outwards == (side >= 2) else -distance)
        return layer, tuple(np.sort(box.reshape(2, 2), axis=0).ravel()), outwards
