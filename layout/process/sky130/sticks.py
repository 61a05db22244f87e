"""SKY130's transistors, contacts and wires in a stick diagram.

Above the n-diffusion there is room for one li1 jumper.
"""

from collections.abc import Iterable, Sequence

from modpla.layout.cells import Access
from modpla.layout.cells.sticks import NO_CONTACT, Diagram, Side
from modpla.layout.geometry import centred, cut
from modpla.layout.process.sky130 import rules
from modpla.layout.process.sky130.frame import DIFF_BOTTOM, FRAME, HEIGHT, PAD, PITCH, TRACKS
from modpla.layout.process.sky130.layers import DIFF, LI, LICON, MCON, MET1, MET2, NPC, POLY, VIA1

CONTACT_Y = 380  # sources and drains
JUMPER_Y = 720  # li1 that passes over those contacts
GATE_CONTACT_Y = 1140
END_INSET = 25  # keeps a cell's diffusion clear of its neighbour's

HALF_LI = LI.width // 2
HALF_LI_PAD = HALF_LI + rules.ENCLOSURES[LI, LICON].ends
MCON_PAD = (290, 230)


def gate_x(gate: int) -> int:
    """Gate 1 lies between the contacts of columns 0 and 1."""
    return gate * PITCH


class Sticks(Diagram):
    def __init__(self, columns: int) -> None:
        super().__init__(FRAME, columns)

    def contact_x(self, column: int) -> int:
        inset = END_INSET * ((column == 0) - (column == self.columns - 1))
        return column * PITCH + PITCH // 2 + inset

    # Transistors

    def diffusion(self, side: Side, first: int, last: int, width: int = rules.GATE_WIDTH) -> None:
        reach, margin = LICON.width // 2 + rules.ENCLOSURES[DIFF, LICON].ends, 140
        left = max(self.contact_x(first) - reach, margin)
        right = min(self.contact_x(last) + reach, self.width - margin)
        self.box(DIFF, left, DIFF_BOTTOM, right, DIFF_BOTTOM + width, side)

    def poly(self, gate: int, top: int = HEIGHT - DIFF_BOTTOM + rules.POLY_PAST_DIFF) -> None:
        x, half = gate_x(gate), rules.GATE_LENGTH // 2
        self.box(POLY, x - half, DIFF_BOTTOM - rules.POLY_PAST_DIFF, x + half, top)

    def transistor(
        self,
        side: Side,
        ends: Sequence[str],
        gate: str,
        width: int = rules.GATE_WIDTH,
        length: int = rules.GATE_LENGTH,
    ) -> None:
        self.device(side, ends, gate, width, length)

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
        self.shapes.append(cut(LICON, x, self.y(side, y)))
        self.box(LI, x - HALF_LI, 0, x + HALF_LI, y + HALF_LI_PAD, side)

    def flat(self, side: Side, column: int, nudge: int = 0, to_rail: bool = False) -> int:
        """A contact that is wide and low, so that li1 can pass above it. Returns its x."""
        x = self.contact_x(column) + nudge
        self.shapes.append(cut(LICON, x, self.y(side, CONTACT_Y)))
        bottom = 0 if to_rail else CONTACT_Y - HALF_LI
        self.box(LI, x - HALF_LI_PAD, bottom, x + HALF_LI_PAD, CONTACT_Y + HALF_LI, side)
        return x

    def leg(self, side: Side, column: int, to_jumper: bool = False) -> None:
        """A contact that is narrow and tall."""
        x, y = self.contact_x(column), CONTACT_Y + 40
        self.shapes.append(cut(LICON, x, self.y(side, y)))
        top = JUMPER_Y + HALF_LI if to_jumper else y + HALF_LI_PAD
        self.box(LI, x - HALF_LI, y - HALF_LI_PAD, x + HALF_LI, top, side)

    def gate_contact(self, x: int, mcon_y: int | None = None) -> None:
        """Brings a gate up to li1 and, at `mcon_y`, on to met1."""
        y = GATE_CONTACT_Y
        self.shapes += [(POLY, centred(x, y, 270, 330)), cut(LICON, x, y)]
        self.shapes.append((LI, centred(x, y, LI.width, 2 * HALF_LI_PAD)))
        if mcon_y is not None:
            self.li_up(x, min(y, mcon_y), max(y, mcon_y))
            self.mcon(x, mcon_y)

    def open_nitride(self, left: int, right: int, bottom: int = GATE_CONTACT_Y) -> None:
        """The cut that gate contacts centred between `left` and `right` need."""
        reach = LICON.width // 2 + rules.NPC_PAST_LICON
        self.box(NPC, left - reach, bottom - reach, right + reach, GATE_CONTACT_Y + reach)

    # Wires

    def li_along(self, left: int, right: int, y: int, side: Side = Side.N) -> None:
        self.box(LI, left - HALF_LI, y - HALF_LI, right + HALF_LI, y + HALF_LI, side)

    def li_up(self, x: int, bottom: int, top: int) -> None:
        self.box(LI, x - HALF_LI, bottom - HALF_LI, x + HALF_LI, top + HALF_LI)

    def mcon(self, x: int, y: int) -> None:
        self.shapes += [cut(MCON, x, y), (MET1, centred(x, y, *MCON_PAD))]

    def met1_along(self, left: int, right: int, y: int, width: int = MET1.width) -> None:
        half = MET1.width // 2
        self.box(MET1, left - half, y - width // 2, right + half, y + width // 2)

    def strap(self, side: Side, contacts: Iterable[int], reach: Iterable[int] = ()) -> None:
        """Met1 on the outer track that joins the contacts at some x, and reaches some more."""
        y, xs = self.y(side, CONTACT_Y), list(contacts)
        for x in xs:
            self.mcon(x, y)
        xs += reach
        self.met1_along(min(xs), max(xs), y, MCON_PAD[1])

    def bridge(self, net: str, gate: int, n_contact: int, p_contact: int) -> None:
        """An output that crosses from the n side to the p side on met2, which is also its pin."""
        x = gate_x(gate)
        for side, contact in zip(Side, (n_contact, p_contact), strict=True):
            self.strap(side, [contact], [x])
            y = self.y(side, TRACKS[0])
            pad = centred(x, y, *PAD)
            self.shapes += [(MET1, pad), cut(VIA1, x, y), (MET2, pad)]
        self.box(MET2, x - MET2.width // 2, TRACKS[0], x + MET2.width // 2, TRACKS[-1])
        self.access[net] += [Access(MET2, x, y) for y in TRACKS]
