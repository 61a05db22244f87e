"""A finished layout, of any style."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Circuit
from modpla.layout.geometry import Box, Layer
from modpla.layout.netlist import Netlist
from modpla.layout.process import Process


class Site(NamedTuple):
    """Where an instance lies, and which way it is mirrored."""

    box: Box
    mirror_x: bool
    mirror_y: bool

    def point(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Where a point of the cell comes to lie, or arrays of points."""
        box = self.box
        return (
            box.right - x if self.mirror_x else box.left + x,
            box.top - y if self.mirror_y else box.bottom + y,
        )

    def placed(self, box: Box) -> Box:
        (left, right), (bottom, top) = map(
            sorted, zip(self.point(*box[:2]), self.point(*box[2:]), strict=True)
        )
        return Box(left, bottom, right, top)


class Pin(NamedTuple):
    name: str  # a supply has one Pin for each of its stripes
    layer: Layer
    box: Box
    has_gate_behind: bool = False  # and a diode, in the array that a fixed pin leads to


class Wires(NamedTuple):
    """One layer's rectangles, as rows of (left, bottom, right, top), and the net of each."""

    boxes: NDArray[np.int32]
    nets: NDArray[np.int32]  # indices into `Macro.nets`, or -1 for what conducts no net


@dataclass(frozen=True)
class Macro:
    circuit: Circuit
    netlist: Netlist  # with every buffer that laying out added
    width: int
    height: int
    sites: tuple[Site, ...]  # one for each instance
    pins: tuple[Pin, ...]
    nets: tuple[str, ...]
    wires: dict[Layer, Wires]  # all that the top cell itself draws: routes, supplies and taps

    @property
    def process(self) -> Process:
        return self.netlist.process
