"""Turns a stick diagram into a leaf cell's transistors and rectangles.

A diagram is a line of gates that cross one n-diffusion and one p-diffusion. Heights are given for
the n side; `Side.P` mirrors them. Above the n-diffusion there is room for one li1 jumper.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum

from modpla.layout import process
from modpla.layout.cells import frame
from modpla.layout.cells.frame import DIFF_BOTTOM, HEIGHT, PITCH, TRACKS, centred
from modpla.layout.design import Access, Box, Cell, Transistor
from modpla.layout.process import DIFF, LI, LICON, MCON, MET1, MET2, NPC, POLY, VIA1, Layer

RAIL, NO_CONTACT = "0", "-"

CONTACT_Y = 380  # sources and drains
JUMPER_Y = 720  # li1 that passes over those contacts
GATE_CONTACT_Y = 1140
END_INSET = 25  # keeps a cell's diffusion clear of its neighbour's

HALF_LI = LI.width // 2
HALF_LI_PAD = HALF_LI + process.ENCLOSURES[LI, LICON].ends
MCON_PAD = (290, 230)


class Side(Enum):
    N = 0
    P = 1

    def y(self, y: int) -> int:
        return HEIGHT - y if self is Side.P else y


def gate_x(gate: int) -> int:
    """Gate 1 lies between the contacts of columns 0 and 1."""
    return gate * PITCH


class Sticks:
    def __init__(self, columns: int) -> None:
        self.columns = columns
        self.width = columns * PITCH
        self.shapes: list[frame.Shape] = []
        self.transistors: list[Transistor] = []
        self.access: dict[str, list[Access]] = defaultdict(list)

    def box(
        self, layer: Layer, left: int, bottom: int, right: int, top: int, side: Side = Side.N
    ) -> None:
        box = Box(left, bottom, right, top)
        self.shapes.append((layer, frame.upside_down(box) if side is Side.P else box))

    def contact_x(self, column: int) -> int:
        inset = END_INSET * ((column == 0) - (column == self.columns - 1))
        return column * PITCH + PITCH // 2 + inset

    # Transistors

    def diffusion(self, side: Side, first: int, last: int, width: int = process.GATE_WIDTH) -> None:
        reach, margin = LICON.width // 2 + process.ENCLOSURES[DIFF, LICON].ends, 140
        left = max(self.contact_x(first) - reach, margin)
        right = min(self.contact_x(last) + reach, self.width - margin)
        self.box(DIFF, left, DIFF_BOTTOM, right, DIFF_BOTTOM + width, side)

    def poly(self, gate: int, top: int = HEIGHT - DIFF_BOTTOM + process.POLY_PAST_DIFF) -> None:
        x, half = gate_x(gate), process.GATE_LENGTH // 2
        self.box(POLY, x - half, DIFF_BOTTOM - process.POLY_PAST_DIFF, x + half, top)

    def transistor(
        self,
        side: Side,
        ends: Sequence[str],
        gate: str,
        width: int = process.GATE_WIDTH,
        length: int = process.GATE_LENGTH,
    ) -> None:
        supply = process.POWER if side is Side.P else process.GROUND
        source, drain = sorted(ends, key=lambda net: net != RAIL)
        source = supply if source == RAIL else source
        self.transistors.append(Transistor(side is Side.P, drain, gate, source, width, length))

    def chains(self, gates: Sequence[str], nmos: Sequence[str], pmos: Sequence[str]) -> None:
        """Both diffusions at full length. `nmos` and `pmos` name the net of each column."""
        for gate in range(1, self.columns):
            self.poly(gate)
        for side, nets in zip(Side, (nmos, pmos), strict=True):
            self.diffusion(side, 0, self.columns - 1)
            named = [
                f"{side.name.lower()}{column}" if net == NO_CONTACT else net
                for column, net in enumerate(nets)
            ]
            for column, net in enumerate(gates):
                self.transistor(side, named[column : column + 2], net)

    # Contacts

    def tooth(self, side: Side, column: int) -> None:
        """A contact to the rail."""
        x = self.contact_x(column)
        # Diffusion reaches far enough sideways of an inner contact to let it sit lower.
        y = CONTACT_Y - 20 * (0 < column < self.columns - 1)
        self.shapes.append(frame.cut(LICON, x, side.y(y)))
        self.box(LI, x - HALF_LI, 0, x + HALF_LI, y + HALF_LI_PAD, side)

    def flat(self, side: Side, column: int, nudge: int = 0, to_rail: bool = False) -> int:
        """A contact that is wide and low, so that li1 can pass above it. Returns its x."""
        x = self.contact_x(column) + nudge
        self.shapes.append(frame.cut(LICON, x, side.y(CONTACT_Y)))
        bottom = 0 if to_rail else CONTACT_Y - HALF_LI
        self.box(LI, x - HALF_LI_PAD, bottom, x + HALF_LI_PAD, CONTACT_Y + HALF_LI, side)
        return x

    def leg(self, side: Side, column: int, to_jumper: bool = False) -> None:
        """A contact that is narrow and tall."""
        x, y = self.contact_x(column), CONTACT_Y + 40
        self.shapes.append(frame.cut(LICON, x, side.y(y)))
        top = JUMPER_Y + HALF_LI if to_jumper else y + HALF_LI_PAD
        self.box(LI, x - HALF_LI, y - HALF_LI_PAD, x + HALF_LI, top, side)

    def gate_contact(self, x: int, mcon_y: int | None = None) -> None:
        """Brings a gate up to li1 and, at `mcon_y`, on to met1."""
        y = GATE_CONTACT_Y
        self.shapes += [(POLY, centred(x, y, 270, 330)), frame.cut(LICON, x, y)]
        self.shapes.append((LI, centred(x, y, LI.width, 2 * HALF_LI_PAD)))
        if mcon_y is not None:
            self.li_up(x, min(y, mcon_y), max(y, mcon_y))
            self.mcon(x, mcon_y)

    def open_nitride(self, left: int, right: int, bottom: int = GATE_CONTACT_Y) -> None:
        """The cut that gate contacts centred between `left` and `right` need."""
        reach = LICON.width // 2 + process.NPC_PAST_LICON
        self.box(NPC, left - reach, bottom - reach, right + reach, GATE_CONTACT_Y + reach)

    # Wires

    def li_along(self, left: int, right: int, y: int, side: Side = Side.N) -> None:
        self.box(LI, left - HALF_LI, y - HALF_LI, right + HALF_LI, y + HALF_LI, side)

    def li_up(self, x: int, bottom: int, top: int) -> None:
        self.box(LI, x - HALF_LI, bottom - HALF_LI, x + HALF_LI, top + HALF_LI)

    def mcon(self, x: int, y: int) -> None:
        self.shapes += [frame.cut(MCON, x, y), (MET1, centred(x, y, *MCON_PAD))]

    def met1_along(self, left: int, right: int, y: int, width: int = MET1.width) -> None:
        half = MET1.width // 2
        self.box(MET1, left - half, y - width // 2, right + half, y + width // 2)

    def strap(self, side: Side, contacts: Iterable[int], reach: Iterable[int] = ()) -> None:
        """Met1 on the outer track that joins the contacts at some x, and reaches some more."""
        y, xs = side.y(CONTACT_Y), list(contacts)
        for x in xs:
            self.mcon(x, y)
        xs += reach
        self.met1_along(min(xs), max(xs), y, MCON_PAD[1])

    # Pins

    def pin(self, net: str, layer: Layer, gates: Iterable[int], y: int) -> None:
        self.access[net] += [Access(layer, gate_x(gate), y) for gate in gates]

    def bridge(self, net: str, gate: int, n_contact: int, p_contact: int) -> None:
        """An output that crosses from the n side to the p side on met2, which is also its pin."""
        x = gate_x(gate)
        for side, contact in zip(Side, (n_contact, p_contact), strict=True):
            self.strap(side, [contact], [x])
            y = side.y(TRACKS[0])
            pad = centred(x, y, frame.PAD_WIDTH, frame.PAD_HEIGHT)
            self.shapes += [(MET1, pad), frame.cut(VIA1, x, y), (MET2, pad)]
        self.box(MET2, x - MET2.width // 2, TRACKS[0], x + MET2.width // 2, TRACKS[-1])
        self.access[net] += [Access(MET2, x, y) for y in TRACKS]

    def cell(
        self,
        name: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        symmetric: Iterable[Sequence[str]] = (),
    ) -> Cell:
        return Cell(
            name,
            tuple(inputs),
            tuple(outputs),
            tuple(self.transistors),
            self.columns,
            tuple(dict.fromkeys(self.shapes)),
            tuple(tuple(self.access[pin]) for pin in (*inputs, *outputs)),
            tuple(tuple(inputs.index(pin) for pin in group) for group in symmetric),
        )


def dual(cell: Cell, name: str) -> Cell:
    """The cell upside down, so that NMOS and PMOS trade places: NOR becomes NAND."""
    other = {process.POWER: process.GROUND, process.GROUND: process.POWER}
    transistors = tuple(
        t._replace(
            is_pmos=not t.is_pmos,
            gate=other.get(t.gate, t.gate),
            source=other.get(t.source, t.source),
        )
        for t in cell.transistors
    )
    shapes = tuple((layer, frame.upside_down(box)) for layer, box in cell.shapes)
    access = tuple(tuple(a._replace(y=HEIGHT - a.y) for a in pin) for pin in cell.access)
    return Cell(
        name, cell.inputs, cell.outputs, transistors, cell.columns, shapes, access, cell.symmetric
    )
