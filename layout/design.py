"""A design as leaf cells joined by nets, before and after it is laid out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Circuit, Region
from modpla.layout.process import Layer


class Box(NamedTuple):
    left: int
    bottom: int
    right: int
    top: int

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.bottom + y, self.right + x, self.top + y)


class Transistor(NamedTuple):
    is_pmos: bool
    drain: str
    gate: str
    source: str
    width: int
    length: int


class Access(NamedTuple):
    """A place where a route may meet a cell's pin: on its met1 or met2, or by adding a via."""

    layer: Layer
    x: int
    y: int


@dataclass(frozen=True, eq=False)
class Cell:
    """A leaf cell. Its transistors name its pins, its inner nets, `VPWR` and `VGND`."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    transistors: tuple[Transistor, ...]
    columns: int
    shapes: tuple[tuple[Layer, Box], ...]  # without the rails, well and implants of its row
    access: tuple[tuple[Access, ...], ...] = ()  # for each pin
    symmetric: tuple[tuple[int, ...], ...] = ()  # groups of inputs that may trade places
    drained: tuple[int, ...] = ()  # inputs that have an antenna diode

    @property
    def pins(self) -> tuple[str, ...]:
        return self.inputs + self.outputs

    def gate_area(self, pin: int) -> int:
        """Of the transistors that a pin gates, in square nanometres."""
        return sum(t.width * t.length for t in self.transistors if t.gate == self.pins[pin])


class Instance(NamedTuple):
    cell: Cell
    nets: tuple[str, ...]  # one for each of `cell.pins`
    region: Region


@dataclass(frozen=True)
class Netlist:
    """A port is the net of the same name. `VPWR` and `VGND` are ports without being listed."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    instances: tuple[Instance, ...]
    # Groups of (instance, pin) among which nets may be permuted without changing the function.
    swaps: tuple[tuple[tuple[int, int], ...], ...] = ()
    delicate: tuple[str, ...] = ()  # weakly held nets, which must stay short

    def reconnected(self, nets: Iterable[Iterable[str]]) -> "Netlist":
        """The same instances with other nets on their pins."""
        pairs = zip(self.instances, nets, strict=True)
        return replace(self, instances=tuple(i._replace(nets=tuple(new)) for i, new in pairs))


class Site(NamedTuple):
    """Where an instance lies, and which way it is mirrored."""

    box: Box
    mirror_x: bool
    mirror_y: bool


class Pin(NamedTuple):
    name: str  # a supply has one Pin for each of its met4 stripes
    layer: Layer
    box: Box


class Wires(NamedTuple):
    """One layer's rectangles, as rows of (left, bottom, right, top), and the net of each."""

    boxes: NDArray[np.int32]
    nets: NDArray[np.int32]  # indices into `Macro.nets`, or -1 for what conducts no net


@dataclass(frozen=True)
class Macro:
    circuit: Circuit  # as the placer rewired it
    netlist: Netlist  # with every buffer that laying out added
    width: int
    height: int
    sites: tuple[Site, ...]  # one for each instance
    pins: tuple[Pin, ...]
    nets: tuple[str, ...]
    wires: dict[Layer, Wires]  # all that the top cell itself draws: routes, supplies and taps
