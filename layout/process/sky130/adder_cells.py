"""The mirror adder, its carry stage alone, and the XNOR that doubles as a half adder.

Their inputs each reach several gates, on three tightly packed met1 tracks between the straps.
That leaves no met1 for the router, which meets these pins with a via from met2.
"""

from itertools import pairwise

from modpla.layout.cells import Cell
from modpla.layout.cells.sticks import RAIL, Side
from modpla.layout.process.sky130.frame import HEIGHT, TRACKS
from modpla.layout.process.sky130.layers import MET1, POLY, VIA1
from modpla.layout.process.sky130.sticks import (
    CONTACT_Y,
    GATE_CONTACT_Y,
    JUMPER_Y,
    Sticks,
    gate_x,
)

# The centres of the three tracks' wires, and of the mcons on them, which bulge inwards.
LOW, HIGH = 730, 1390
LOW_MCON, MIDDLE_MCON, HIGH_MCON = 785, 1060, 1335
MIDDLE_UNDER, MIDDLE_OVER = 1010, 1110  # the middle wire dodges the mcons of its neighbours
MIDDLE_VIA, HIGH_VIA = 1070, 1450
NUDGE = 25  # parts two flat contacts that are neighbours


def _outer_input(sticks: Sticks, shift: int = 0) -> None:
    """An input on the first and the last gate, joined along the low track."""
    first, last = 1, sticks.columns - 1
    for gate in (first, last):
        x = gate_x(gate) + shift
        sticks.gate_contact(x, MIDDLE_MCON)
        sticks.box(MET1, x - 145, LOW - 70, x + 145, MIDDLE_MCON)
    sticks.met1_along(gate_x(first), gate_x(last), LOW)
    sticks.open_nitride(gate_x(first) + shift, gate_x(last) + shift)


def _middle_input(sticks: Sticks, gates: list[int], heights: list[int], shift: int = 0) -> None:
    for gate in gates:
        x = gate_x(gate) + shift
        sticks.gate_contact(x, MIDDLE_MCON)
        sticks.box(MET1, x - 145, MIDDLE_UNDER - 70, x + 145, MIDDLE_OVER + 70)
    for (left, right), y in zip(pairwise(gates), heights, strict=True):
        sticks.met1_along(gate_x(left), gate_x(right), y)


def _carry_stage(sticks: Sticks, nets: str) -> int:
    """Every tooth, and the contacts of columns 0 to 3. Returns the x of the carry's."""
    for side in Side:
        for column in (column for column, net in enumerate(nets) if net == RAIL):
            sticks.tooth(side, column)
        sticks.strap(side, [sticks.flat(side, 0), sticks.flat(side, 2, -NUDGE)])
        carry = sticks.flat(side, 3, NUDGE)
    sticks.gate_contact(gate_x(3), HIGH_MCON)
    _outer_input(sticks)
    sticks.pin("b", VIA1, [1, sticks.columns - 1], TRACKS[1])
    return carry


def minority() -> Cell:
    sticks = Sticks(6)
    sticks.chains("bacab", nmos := "m0my-0", "w0wy-0")
    carry = _carry_stage(sticks, nmos)
    _middle_input(sticks, [2, 4], [MIDDLE_UNDER])
    sticks.pin("a", VIA1, [2], MIDDLE_VIA)
    sticks.pin("c", VIA1, [3], HIGH_MCON + 15)
    sticks.bridge("y", 4, carry, carry)
    return sticks.cell("minority", "abc", "y", ["abc"])


def adder() -> Cell:
    sticks = Sticks(13)
    sticks.chains("bacabbackcab", nmos := "m0mk-0--su0u0", "w0wk-0--sv0v0")
    carry = _carry_stage(sticks, nmos)
    for side in Side:
        total = sticks.flat(side, 8, -NUDGE)
        sticks.strap(side, [sticks.flat(side, 9, NUDGE), sticks.flat(side, 11)])
    sticks.bridge("s", 8, total, total)

    _middle_input(sticks, [2, 4, 7, 11], [MIDDLE_UNDER, MIDDLE_OVER, MIDDLE_UNDER])
    sticks.pin("a", VIA1, [2, 11], MIDDLE_VIA)
    for gate in (8, 10):
        sticks.gate_contact(gate_x(gate), HIGH_MCON)
    sticks.met1_along(gate_x(3), gate_x(10), HIGH)
    sticks.pin("c", VIA1, range(4, 8), HIGH_VIA)

    # Gates 5 and 6 share a contact, which opens the way for the carry to cross on li1.
    sticks.box(POLY, gate_x(5), GATE_CONTACT_Y - 165, gate_x(6), GATE_CONTACT_Y + 165)
    sticks.gate_contact(gate_x(6), LOW_MCON)
    crossing = gate_x(4) + 340
    for side in Side:
        sticks.li_along(carry, crossing, CONTACT_Y, side)
    sticks.li_up(crossing, CONTACT_Y, HEIGHT - CONTACT_Y)
    # From there it hops the tooth on met1, and passes the sum's contact on li1, to gate 9.
    sticks.strap(Side.N, [gate_x(4), gate_x(7)])
    sticks.li_up(gate_x(7), CONTACT_Y, JUMPER_Y)
    sticks.li_along(gate_x(7), gate_x(9), JUMPER_Y)
    sticks.li_up(gate_x(9), JUMPER_Y, GATE_CONTACT_Y)
    sticks.gate_contact(gate_x(9))
    sticks.pin("k", VIA1, range(4, 8), TRACKS[0])
    return sticks.cell("adder", "abc", "sk", ["abc"])


def xnor() -> Cell:
    """A NAND, whose output `n` gates an OAI21."""
    sticks = Sticks(6)
    sticks.chains("abnba", "n-0mym", "0n0y-0")
    shift = 30  # of the gate contacts, to let `n` cross on met1 at the left end
    sticks.tooth(Side.N, 2)
    for column in (0, 2, 5):
        sticks.tooth(Side.P, column)
    for column in (3, 5):
        sticks.leg(Side.N, column, to_jumper=True)
    sticks.li_along(sticks.contact_x(3), sticks.contact_x(5), JUMPER_Y)
    sticks.bridge("y", 4, sticks.flat(Side.N, 4), sticks.flat(Side.P, 3, NUDGE))

    _outer_input(sticks, shift)
    sticks.pin("a", VIA1, [2, 3], LOW - 60)
    sticks.pin("a", VIA1, [5], TRACKS[1])
    _middle_input(sticks, [2, 4], [MIDDLE_UNDER], shift)
    sticks.pin("b", VIA1, [2], MIDDLE_VIA)

    crossing, drop = 140, gate_x(3) - 90
    sticks.strap(Side.N, [sticks.flat(Side.N, 0)], [crossing])
    sticks.strap(Side.P, [sticks.flat(Side.P, 1)], [crossing, drop])
    sticks.box(MET1, crossing - 70, CONTACT_Y, crossing + 70, HEIGHT - CONTACT_Y)
    sticks.box(MET1, drop - 70, HIGH_MCON, drop + 70, HEIGHT - CONTACT_Y)
    sticks.gate_contact(gate_x(3) + shift, HIGH_MCON)
    sticks.box(MET1, crossing - 70, TRACKS[0] - 130, gate_x(1), TRACKS[0] + 130, Side.P)
    sticks.pin("n", VIA1, [1, 2], TRACKS[-1])
    return sticks.cell("xnor", "ab", "yn", ["ab"])
