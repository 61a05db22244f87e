"""The mirror adder, its carry stage alone, and the XNOR that doubles as a half adder.

Their inputs each reach several gates, along the three tracks between the diffusions. Only one of
those at a time is wide enough for a via, so the middle one moves up or down to make room.
"""

from modpla.layout.cells import Cell
from modpla.layout.cells.sticks import Side
from modpla.layout.process.gf180.frame import HEIGHT, TRACKS
from modpla.layout.process.gf180.sticks import (
    BULGE,
    HIGH,
    HIGH_VIA,
    LOW,
    LOW_VIA,
    MIDDLE,
    STRAP,
    Sticks,
    gate_x,
)

RAISED, LOWERED = MIDDLE + BULGE, MIDDLE - BULGE  # the middle track, beside a via on another
# Gates with no contact between them stand closer, which saves the adder a column.
ADDER_GATES = (720, 1520, 2320, 3120, 3720, 4520, 5320, 6120, 6920, 7720, 8300, 8880)
UNDERPASS = 385  # Metal2 that clears a via on the low track


def _hop_rail(sticks: Sticks, left: int, right: int) -> None:
    """Joins two columns over the rail's contact between them, on both sides."""
    for side in Side:
        sticks.hop_on_metal2(side, left, right)


def _carry_stage(sticks: Sticks, contacts: list[int], carry: str) -> None:
    """The first five gates, which are b, a, c, a and b."""
    b1, a2, c3, a4, b5 = ADDER_GATES[:5]
    _hop_rail(sticks, contacts[0], contacts[2])
    sticks.bridge(carry, gate_x(4), *(sticks.lift(side, contacts[3], gate_x(4)) for side in Side))
    for gates, y in ((b1, b5), LOW), ((a2, a4), HIGH):
        for x in gates:
            sticks.gate_contact(x, y)
        sticks.metal1(*((x, y) for x in gates))
    sticks.gate_contact(c3, MIDDLE)
    sticks.via_pin("c", gate_x(3), MIDDLE, is_alone=True)


def minority() -> Cell:
    sticks = Sticks(6)
    _carry_stage(sticks, sticks.chains("bacab", "m0my-0", "w0wy-0", ADDER_GATES[:5]), "y")
    sticks.metal1((ADDER_GATES[3], HIGH), (gate_x(5), HIGH))
    sticks.via_pin("a", gate_x(5), HIGH_VIA)
    sticks.via_pin("b", gate_x(5), LOW_VIA)
    return sticks.cell("minority", "abc", "y", ["abc"])


def adder() -> Cell:
    sticks = Sticks(12)
    contacts = sticks.chains("bacabbackcab", "m0mk-0u0us--0", "w0wk-0v0vs--0", ADDER_GATES)
    _, _, c3, a4, b5, b6, a7, c8, k9, c10, a11, b12 = ADDER_GATES
    _carry_stage(sticks, contacts, "k")
    _hop_rail(sticks, contacts[6], contacts[8])
    vias = (sticks.lift(side, contacts[9], contacts[12] - 590, upright=True) for side in Side)
    sticks.bridge("s", gate_x(11), *vias)

    sticks.metal1((a4, HIGH), (a11, HIGH))
    for x in a7, a11:
        sticks.gate_contact(x, HIGH)
    sticks.via_pin("a", gate_x(10), HIGH_VIA)
    # The last contact of `c` stops short of that pin.
    sticks.metal1((c3, RAISED), (c10 - 200, RAISED))
    sticks.gate_contact(c8, RAISED, shift=-40)
    sticks.gate_contact(c10, RAISED, shift=-200)

    # `b` leaves the low track for Metal2, so that the carry can take it to its gate.
    up, carry, down = b5 + 160, b6 - 30, k9 + 390
    sticks.join_gates(b5, b6, LOW)
    for x in up, carry, down:
        sticks.via(x, LOW_VIA, upright=True)
    sticks.metal2((up, LOW_VIA), (up, TRACKS[2]), (down, TRACKS[2]), (down, LOW_VIA))
    sticks.metal2_pin("b", [(gate_x(track), TRACKS[2]) for track in range(5, 10)])
    sticks.metal1((down, LOW), (b12, LOW))
    sticks.gate_contact(b12, LOW)
    sticks.metal2((gate_x(4), UNDERPASS), (carry, UNDERPASS), (carry, LOW_VIA))
    sticks.metal1((carry, LOW_VIA), (k9 - 200, LOW_VIA))
    sticks.gate_contact(k9, LOW_VIA, shift=-200)
    return sticks.cell("adder", "abc", "sk", ["abc"])


def xnor() -> Cell:
    """A NAND, whose output `n` gates an OAI21."""
    sticks = Sticks(6)
    # The last gate lies further right, which makes room for the output's vias.
    a1, b2, n3, b4, a5 = xs = [*map(gate_x, range(1, 5)), gate_x(5) + 80]
    contacts = sticks.chains("abnba", "n-0mym", "0n0y-0", xs)
    left, right = contacts[3] + 55, contacts[5]
    sticks.metal1((left, STRAP), (left, LOW), (right, LOW), (right, STRAP))
    ends = zip(Side, (contacts[4], contacts[3]), strict=True)
    vias = (sticks.lift(side, contact, right - 590, upright=True) for side, contact in ends)
    sticks.bridge("y", gate_x(5), *vias)

    sticks.gate_contact(a1, RAISED)
    sticks.gate_contact(a5, LOWERED)
    sticks.metal1((a1, RAISED), (n3, RAISED))
    sticks.metal1((n3, LOWERED), (a5, LOWERED))
    for x in a1, n3:
        sticks.via_pin("a", x, MIDDLE)
    for x in b2, b4:
        sticks.gate_contact(x, HIGH)
    sticks.metal1((b2, HIGH), (b4, HIGH))
    sticks.via_pin("b", b4, HIGH_VIA)

    # `n` goes round the left end of `a`.
    crossing, drop, top = 230, contacts[1] - 115, HEIGHT - STRAP
    sticks.metal1((contacts[1], top), (drop, top), (drop, HIGH), (crossing, HIGH))
    sticks.metal1((crossing, HIGH), (crossing, STRAP), (contacts[0], STRAP))
    sticks.metal1((crossing, LOW), (n3 - 100, LOW))
    sticks.gate_contact(n3, LOW, shift=-100)
    sticks.via_pin("n", b2, LOW_VIA)
    return sticks.cell("xnor", "ab", "yn", ["ab"])
