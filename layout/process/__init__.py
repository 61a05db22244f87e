"""A manufacturing process, as the frozen data that every step of the back end is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from modpla.layout.cells.array import ArrayLibrary
from modpla.layout.cells.frame import Frame
from modpla.layout.cells.library import Library
from modpla.layout.geometry import Layer, Size
from modpla.layout.process.corners import Corners
from modpla.layout.process.rules import Layers, Rules
from modpla.layout.process.stack import Stack


class Devices(NamedTuple):
    nmos_model: str
    pmos_model: str
    gate_width: int  # of the smallest transistor
    gate_length: int
    drain_length: int  # between half the gap of two gates and the whole of an end
    micron_suffix: str  # of a size in SPICE: none if the models scale it themselves

    def model(self, is_pmos: bool) -> str:
        return self.pmos_model if is_pmos else self.nmos_model


class Conductor(NamedTuple):
    """Capacitances in attofarads, fitted to Magic's extraction of routed macros."""

    fringe: float  # to ground, for each µm of open edge
    sidewall: float  # to a neighbour, for each µm of edge, times the gap plus `offset`
    offset: float
    overlap: float  # to the layer below, for each µm²
    sheet_ohms: float  # left out for poly, which is only gates


class Cut(NamedTuple):
    """A contact or a via."""

    ohms: float
    milliamps: float  # the most mean current that it bears


class LatchLimits(NamedTuple):
    """What a latch bears in every corner. Tests hold these against ngspice."""

    # Volts by which crosstalk may pull down a high net, and lift a low one:
    stored_noise: tuple[float, float]  # the two nets that hold its bit
    clock_noise: tuple[float, float]  # the clock that keeps its data out
    # How many ns data must stay after the middle of the edge that closes it.
    hold: float
    hold_per_slew: float
    slowest_clock: float  # ns


class Pdk(NamedTuple):
    """Where the open PDK keeps what sign-off needs, under `$PDK_ROOT` and the process's name."""

    family: str  # as `ciel` names it
    magic: str
    klayout: str
    klayout_switches: Mapping[str, str]  # with a place for the name of the `top` cell
    netgen: str
    models: str
    model_file: str  # with a place for the `device` and the `corner`
    # If the file has a `.lib` section for each corner, its name, with a place for the `device`.
    model_sections: Mapping[str, str]
    model_package: tuple[str, str] | None  # a Python package that holds the models too, and where


class TileTemplate(NamedTuple):
    """Tiny Tapeout's outlines, and its pins, which run leftwards along the top edge of each."""

    sizes: Mapping[str, Size]  # smallest first
    pin_layer: Layer
    pin_size: Size
    first_pin_x: int
    pin_pitch: int
    pin_approach: int  # from a power stripe up to the pins: room for a via to each of them
    shuttles: str  # a regular expression for their tags
    newest_shuttle: str


@dataclass(frozen=True, eq=False, repr=False)
class Process:
    name: str  # as the open PDK has it
    title: str  # as people know it
    layers: Layers
    rules: Rules
    devices: Devices
    frame: Frame
    library: Library
    stack: Stack
    conductors: Mapping[Layer, Conductor]  # poly and upwards
    cuts: Mapping[Layer, Cut]
    corners: Corners
    latch_limits: LatchLimits
    derating: float  # divides the load limit of a line that routing has left too weak
    characterised: Path  # the table that `python -m modpla.tools.characterise` writes
    pdk: Pdk
    tiles: TileTemplate
    array: ArrayLibrary | None = None

    def __repr__(self) -> str:
        return f"<Process {self.name}>"
