"""What the leaf cells of every process share: their description, frame and stick diagrams."""

from dataclasses import dataclass
from typing import NamedTuple

from modpla.layout.geometry import Layer, Shape

POWER, GROUND = "VPWR", "VGND"


class Transistor(NamedTuple):
    is_pmos: bool
    drain: str
    gate: str
    source: str
    width: int
    length: int


class Access(NamedTuple):
    """Where a route may meet a pin: on the cell's own metal, or by adding a via on this layer."""

    layer: Layer
    x: int
    y: int


class WellDiode(NamedTuple):
    """An antenna diode that fits in a cell's idle n-well, and can be drawn for one input."""

    pin: int
    shapes: tuple[Shape, ...]


@dataclass(frozen=True, eq=False)
class Cell:
    """A leaf cell. Its transistors name its pins, its inner nets, `VPWR` and `VGND`."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    transistors: tuple[Transistor, ...]
    columns: int
    shapes: tuple[Shape, ...]  # without the rails, well and implants of its row
    access: tuple[tuple[Access, ...], ...] = ()  # for each pin

    # Roles, for the placer and the router.
    symmetric: tuple[tuple[int, ...], ...] = ()  # groups of inputs that may trade places
    clocks: tuple[int, ...] = ()  # inputs that need sharp edges and little skew
    drive: int = 1  # how many of the smallest inverter its output is worth
    leaves_tracks: bool = False  # whether wires can run through it on its pins' layer
    well_diodes: tuple[WellDiode, ...] = ()

    @property
    def pins(self) -> tuple[str, ...]:
        return self.inputs + self.outputs

    def gate_area(self, pin: int) -> int:
        """Of the transistors that a pin gates, in square nanometres."""
        return sum(t.width * t.length for t in self.transistors if t.gate == self.pins[pin])
