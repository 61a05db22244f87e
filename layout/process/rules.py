"""The layers of a process by role, and the form that its design rules take."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from modpla.layout.geometry import Layer


@dataclass(frozen=True)
class Layers:
    nwell: Layer
    diff: Layer
    tap: Layer  # if its numbers are those of `diff`, then wells and implants tell them apart
    n_implant: Layer
    p_implant: Layer
    poly: Layer
    others: tuple[Layer, ...]  # further masks of the transistors
    contact: Layer  # from diffusion, taps and poly to the first conductor
    conductors: tuple[Layer, ...]
    vias: tuple[Layer, ...]  # vias[i] joins conductors[i] to conductors[i + 1]
    boundary: Layer
    # A conductor's pin shapes and labels use its layer number with these datatypes.
    pin_datatype: int
    label_datatype: int

    @property
    def drawn(self) -> tuple[Layer, ...]:
        """Every layer that a layout may hold."""
        front = (self.nwell, self.diff, self.tap, self.n_implant, self.p_implant, self.poly)
        return *front, *self.others, self.contact, *self.conductors, *self.vias, self.boundary


class Material(StrEnum):
    """What overlapping layers make. Each value is its name in a rule's message."""

    N_DIFFUSION = "n-diffusion"
    P_DIFFUSION = "p-diffusion"
    N_TAP = "n-tap"
    P_TAP = "p-tap"
    ACTIVE = "diffusion"  # taps too
    GATE = "gate"
    N_GATE = "n-gate"
    P_GATE = "p-gate"
    POLY_CONTACT = "poly {contact}"
    ACTIVE_CONTACT = "diffusion {contact}"
    TAP_CONTACT = "tap {contact}"


class Spacing(NamedTuple):
    one: Layer | Material
    other: Layer | Material
    distance: int


class Overlap(NamedTuple):
    """`cover` reaches past `inner` on all sides."""

    cover: Layer
    inner: Layer | Material
    margin: int


class Enclosure(NamedTuple):
    """How far a layer reaches past a cut: on all sides, and on two opposite ones."""

    around: int
    ends: int

    def __str__(self) -> str:
        return f"{self.around} nm, or {self.ends} nm on opposite sides"


class Butting(NamedTuple):
    """Where a tap butts against diffusion."""

    tap_length: int
    between_diffusions: int
    to_gate: int


class Antenna(NamedTuple):
    """The most area of a layer that may hang on a unit of gate area while it is etched."""

    ratio: float
    thickness: int = 0  # if given, the area is that of the sidewalls, and otherwise of the top
    # What diffusion on the net adds to the ratio: at once, and for each square micron of it.
    relief: float = 0
    relief_by_area: float = 0
    gate_by_area: float = 0  # or else, the gate area that a unit of diffusion counts as

    def limit(self, diffusion: Any) -> Any:
        """With this many square microns of diffusion on the net."""
        return self.ratio + self.relief * (diffusion > 0) + self.relief_by_area * diffusion


@dataclass(frozen=True)
class Rules:
    """Each layer has its own width, space and area. These are the others."""

    grid: int
    enclosures: Mapping[tuple[Layer, Layer], Enclosure]  # by layer and cut
    spacings: tuple[Spacing, ...]
    overlaps: tuple[Overlap, ...]
    hole_areas: Mapping[Layer, int]
    wide_metal: int  # anything wider keeps its wide space
    wide_spaces: Mapping[Layer, int]
    poly_past_diff: int
    diff_past_gate: int
    poly_to_diff: int
    implant_past_diff: int
    tap_reach: int
    tap_area: int
    butting: Butting | None  # None if a tap may not touch diffusion
    least_diffusion: float  # µm², of any diode or drain that relieves an antenna
    antennas: Mapping[Layer, Antenna]

    def enclosed_width(self, cut: Layer) -> int:
        """Of a cut with its least enclosure, which is what Magic takes for the contact."""
        margins = (rule.around for (_, inner), rule in self.enclosures.items() if inner == cut)
        return cut.width + 2 * min(margins)
