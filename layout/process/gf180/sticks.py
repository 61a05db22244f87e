"""GF180MCU's transistors, contacts and wires in a stick diagram.

There is no local interconnect, so Metal1 does its work, on five tracks: one over each diffusion,
and `LOW`, `MIDDLE` and `HIGH` between them. A contact to a rail cuts the track over its diffusion.
What must cross takes Metal2, which the router then lacks.
"""

from collections.abc import Sequence
from itertools import pairwise

from modpla.layout.cells import Access
from modpla.layout.cells.sticks import NO_CONTACT, RAIL, Diagram, Side
from modpla.layout.geometry import Layer, Size, centred, cut
from modpla.layout.process.gf180 import rules
from modpla.layout.process.gf180.frame import DIFF_BOTTOM, FRAME, HEIGHT, PAD, PITCH, TRACKS
from modpla.layout.process.gf180.layers import COMP, CONTACT, METAL1, METAL2, POLY, VIA1
from modpla.layout.process.gf180.stack import FLAT, ISLAND, UPRIGHT

STRAP = 520  # sources and drains
LOW, MIDDLE, HIGH = 980, HEIGHT // 2, HEIGHT - 980
BULGE = (PAD.height - METAL1.width) // 2  # a via moves this far, to keep one edge of its track
LOW_VIA, HIGH_VIA = LOW + BULGE, HIGH - BULGE
LANE = STRAP - BULGE  # Metal2 over the sources and drains
BESIDE = 210  # how far a via can move from its contact towards the next
CONTACT_PAD = Size(340, METAL1.width)

Point = tuple[int, int]


def gate_x(gate: int) -> int:
    """Gate 1 lies between the contacts of columns 0 and 1. The router's tracks lie here too."""
    return gate * PITCH


class Sticks(Diagram):
    def __init__(self, columns: int) -> None:
        super().__init__(FRAME, columns)

    # Transistors

    def poly(self, x: int, top: int = HEIGHT - DIFF_BOTTOM + rules.POLY_PAST_DIFF) -> None:
        half = rules.GATE_LENGTH // 2
        self.box(POLY, x - half, DIFF_BOTTOM - rules.POLY_PAST_DIFF, x + half, top)

    def diffusion(self, side: Side, first: int, last: int, width: int = rules.GATE_WIDTH) -> None:
        """From the contact at one x to that at another."""
        reach = CONTACT.width // 2 + rules.PAST_CONTACT
        self.box(COMP, first - reach, DIFF_BOTTOM, last + reach, DIFF_BOTTOM + width, side)

    def chains(
        self, gates: Sequence[str], nmos: Sequence[str], pmos: Sequence[str], xs: Sequence[int]
    ) -> list[int]:
        """Gates at `xs` across both diffusions. Contacts each named column, and returns their xs.

        `nmos` and `pmos` name the net of each column.
        """
        contacts = [xs[0] - PITCH // 2, *(x + PITCH // 2 for x in xs)]
        for x in xs:
            self.poly(x)
        for side, nets in zip(Side, (nmos, pmos), strict=True):
            self.diffusion(side, contacts[0], contacts[-1])
            for x, net in zip(contacts, nets, strict=True):
                if net != NO_CONTACT:
                    self.contact(side, x, to_rail=net == RAIL)
            named = [
                f"{side.name.lower()}{x}" if net == NO_CONTACT else net
                for x, net in zip(contacts, nets, strict=True)
            ]
            for ends, gate in zip(pairwise(named), gates, strict=True):
                self.device(side, ends, gate, rules.GATE_WIDTH, rules.GATE_LENGTH)
        return contacts

    # Contacts and vias

    def contact(self, side: Side, x: int, y: int = STRAP, to_rail: bool = False) -> None:
        self.shapes.append(cut(CONTACT, x, self.y(side, y)))
        left, bottom, right, top = centred(x, y, *CONTACT_PAD)
        self.box(METAL1, left, 0 if to_rail else bottom, right, top, side)

    def gate_contact(self, gate: int, y: int, shift: int = 0) -> None:
        """Brings the gate at an x up to Metal1, there or beside it."""
        x, reach = gate + shift, CONTACT.width // 2 + rules.PAST_CONTACT
        self.box(POLY, min(x - reach, gate), y - reach, max(x + reach, gate), y + reach)
        self.contact(Side.N, x, y)

    def join_gates(self, left: int, right: int, y: int) -> None:
        self.wire(POLY, (left, y), (right, y))

    def via(self, x: int, y: int, upright: bool = False) -> None:
        self.shapes += [(METAL1, centred(x, y, *PAD)), cut(VIA1, x, y)]
        self.shapes.append((METAL2, centred(x, y, *(UPRIGHT if upright else FLAT))))

    def lift(self, side: Side, contact: int, x: int, upright: bool = False) -> Point:
        """Brings a source or drain up to Metal2, at an x beside it."""
        pad, reach = centred(x, LANE, *PAD), CONTACT_PAD.width // 2
        left, right = min(pad.left, contact - reach), max(pad.right, contact + reach)
        self.box(METAL1, left, pad.bottom, right, pad.top, side)
        self.via(x, self.y(side, LANE), upright)
        return x, self.y(side, LANE)

    # Wires

    def wire(self, layer: Layer, *corners: Point, side: Side = Side.N) -> None:
        """Of the least width, along a path."""
        half = layer.width // 2
        for ends in pairwise(corners):
            xs, ys = zip(*ends, strict=True)
            self.box(layer, min(xs) - half, min(ys) - half, max(xs) + half, max(ys) + half, side)

    def metal1(self, *corners: Point, side: Side = Side.N) -> None:
        self.wire(METAL1, *corners, side=side)

    def metal2(self, *corners: Point) -> None:
        self.wire(METAL2, *corners)

    def hop_on_metal2(self, side: Side, left: int, right: int) -> None:
        """Joins two contacts over those between them."""
        vias = self.lift(side, left, left + BESIDE), self.lift(side, right, right - BESIDE, True)
        self.metal2(*vias)

    def cross(self, x: int) -> None:
        """Metal1 from the n side to the p side."""
        self.metal1((x, STRAP), (x, HEIGHT - STRAP))

    # Pins

    def via_pin(self, net: str, x: int, y: int, is_alone: bool = False) -> None:
        """A pad on Metal1, where the router may add a via."""
        self.shapes.append((METAL1, centred(x, y, *PAD)))
        self.access[net].append(Access(VIA1, x, y))
        if is_alone:
            self.lone_pad(x, y)

    def lone_pad(self, x: int, y: int) -> None:
        """Metal1 for a via, which reaches to the left until it has the minimum area."""
        self.shapes.append((METAL1, centred(x, y, *PAD)._replace(left=x - 370)))

    def metal2_pin(self, net: str, points: Sequence[Point]) -> None:
        for x, y in points:
            self.shapes.append((METAL2, centred(x, y, *ISLAND)))
            self.access[net].append(Access(METAL2, x, y))

    def bridge(self, net: str, x: int, n_via: Point, p_via: Point) -> None:
        """An output that crosses from the n side to the p side on Metal2, which is also its pin."""
        self.metal2(n_via, (x, n_via[1]), (x, p_via[1]), p_via)
        self.metal2_pin(net, [(x, y) for y in TRACKS])
