"""A static latch of 7 columns, and a register of 13 that is two of them back to back.

A latch is a selector and an inverter. The selector's `node` is the complement of the data while
`open` is high and `shut` is low, and otherwise of the inverter's output. Its two halves are each
a clocked inverter, so `node` only floats, and never glitches, while those clocks are skewed.
"""

from itertools import pairwise
from typing import NamedTuple

from modpla.layout.cells import Cell
from modpla.layout.cells.sticks import RAIL, Side
from modpla.layout.geometry import Box, centred, cut
from modpla.layout.process.sky130.frame import DIFF_BOTTOM, DIFF_TOP, HEIGHT, TRACKS
from modpla.layout.process.sky130.layers import DIFF, LI, LICON, MET1, POLY
from modpla.layout.process.sky130.sticks import (
    CONTACT_Y,
    END_INSET,
    HALF_LI,
    HALF_LI_PAD,
    JUMPER_Y,
    MCON_PAD,
    Sticks,
    gate_x,
)

LOW, MIDDLE, HIGH = 730, 1060, 1390  # the met1 tracks between the straps
PIN_Y = TRACKS[2]
SHIFT = -20  # of the first three gate contacts, to part the wide pads of the third and fourth
DATA_X, OPEN_X, FEEDBACK_X = (gate_x(gate) + SHIFT for gate in (1, 2, 3))
SHUT_X = gate_x(4)
NODE_X, INVERSE_X = gate_x(5), 2740  # where those nets cross from n to p, on li1
# The diffusion breaks between the selector and the inverter.
SELECTOR_END, INVERTER_START = NODE_X - 140, NODE_X + 140


class _Loop(NamedTuple):
    """The nets of one latch."""

    data: str
    open: str
    shut: str
    node: str
    inverse: str


class _Sticks(Sticks):
    def contact_x(self, column: int) -> int:
        return super().contact_x(column) + END_INSET * ((column == 5) - (column == 4))

    def wire(self, *corners: tuple[int, int]) -> None:
        """Met1 of the least width along a path."""
        half = MET1.width // 2
        for ends in pairwise(corners):
            xs, ys = zip(*ends, strict=True)
            self.box(MET1, min(xs) - half, min(ys) - half, max(xs) + half, max(ys) + half)

    def pad(self, x: int, bottom: int, top: int) -> None:
        """Met1 as wide as an mcon's pad, between two heights."""
        self.box(MET1, x - MCON_PAD[0] // 2, bottom, x + MCON_PAD[0] // 2, top)


def latch() -> Cell:
    sticks = _loop(7, _Loop("d", "open", "shut", "node", "q"))
    sticks.strap(Side.N, [sticks.contact_x(5)], [FEEDBACK_X])
    sticks.wire((FEEDBACK_X, CONTACT_Y), (FEEDBACK_X, MIDDLE))
    sticks.mcon(DATA_X, PIN_Y)
    sticks.mcon(OPEN_X, PIN_Y)
    sticks.pad(SHUT_X, MIDDLE, PIN_Y + MCON_PAD[1] // 2)
    for net, gate in ("d", 1), ("open", 2), ("shut", 4):
        sticks.pin(net, MET1, [gate], PIN_Y)
    sticks.pin("q", MET1, [3, 4, 5], TRACKS[0])
    return sticks.cell("latch", ["d", "open", "shut"], ["q"], clocks=["open", "shut"])


def register() -> Cell:
    """The slave reads the master's node, and `q` is the slave's node.

    So data passes two clocked inverters from one register to the next and nothing else, and cannot
    race through while `clk` and `clk_n` are both high or both low.
    """
    sticks = _loop(13, _Loop("d", "clk_n", "clk", "master", "master_n"))
    slave = _loop(13, _Loop("master", "clk", "clk_n", "q", "q_n"))
    width = sticks.width
    sticks.transistors += slave.transistors
    sticks.shapes += [
        (layer, Box(width - box.right, box.bottom, width - box.left, box.top))
        for layer, box in slave.shapes
    ]
    data_x, open_x, feedback_x, shut_x, inverse_x = (
        width - x for x in (DATA_X, OPEN_X, FEEDBACK_X, SHUT_X, INVERSE_X)
    )
    top, half_pad = HEIGHT - CONTACT_Y, MCON_PAD[1] // 2

    sticks.mcon(DATA_X, PIN_Y)
    sticks.pin("d", MET1, [1], PIN_Y)
    # Each inverter back to its selector.
    sticks.mcon(sticks.contact_x(5), top)
    sticks.wire((2585, top), (2585, HIGH), (FEEDBACK_X, HIGH), (FEEDBACK_X, MIDDLE))
    sticks.mcon(inverse_x, LOW + 20)
    sticks.wire((inverse_x, LOW), (feedback_x, LOW), (feedback_x, MIDDLE))
    # The master's node to the slave.
    sticks.mcon(sticks.contact_x(2), CONTACT_Y)
    sticks.wire((sticks.contact_x(2), CONTACT_Y), (data_x, CONTACT_Y), (data_x, MIDDLE))
    sticks.mcon(data_x, MIDDLE)
    # The clocks each climb a track in the middle, where the feedback wires change sides.
    sticks.wire((SHUT_X, MIDDLE), (2865, MIDDLE), (2865, HIGH), (open_x, HIGH))
    sticks.mcon(open_x, PIN_Y)
    sticks.pad(open_x, PIN_Y, HIGH + MET1.width // 2)
    sticks.pad(gate_x(7), HIGH, TRACKS[-1] + half_pad)
    sticks.pin("clk", MET1, [11], PIN_Y)
    sticks.pin("clk", MET1, [7], TRACKS[-1])
    sticks.mcon(OPEN_X, MIDDLE)
    sticks.pad(OPEN_X, LOW - MET1.width // 2, PIN_Y + half_pad)
    sticks.wire((OPEN_X, LOW), (3145, LOW), (3145, MIDDLE + 50), (shut_x, MIDDLE + 50))
    sticks.pin("clk_n", MET1, [2], TRACKS[1])
    sticks.pin("clk_n", MET1, [2], PIN_Y)

    sticks.li_along(sticks.contact_x(10), gate_x(11), JUMPER_Y)
    sticks.mcon(gate_x(11), JUMPER_Y)
    sticks.pad(gate_x(11), JUMPER_Y, TRACKS[1] + half_pad)
    sticks.pin("q", MET1, [11], TRACKS[1])
    return sticks.cell("register", ["d", "clk", "clk_n"], ["q"], clocks=["clk", "clk_n"])


def _loop(columns: int, nets: _Loop) -> _Sticks:
    """One latch in the first seven columns, with no met1 on its gates but two mcons."""
    sticks = _Sticks(columns)
    _transistors(sticks, nets)

    sticks.tooth(Side.N, 0)
    sticks.flat(Side.N, 4, to_rail=True)
    sticks.tooth(Side.P, 1)
    sticks.strap(Side.P, [sticks.flat(Side.P, 0), sticks.flat(Side.P, 4)])
    for side, column in (Side.N, 2), (Side.P, 3):
        sticks.leg(side, column, to_jumper=True)
        sticks.li_along(sticks.contact_x(column), NODE_X, JUMPER_Y, side)
        sticks.flat(side, 5)
        sticks.tooth(side, 6)
    sticks.li_up(NODE_X, JUMPER_Y, HEIGHT - JUMPER_Y)
    sticks.li_up(INVERSE_X, CONTACT_Y, HEIGHT - CONTACT_Y)

    for x in DATA_X, OPEN_X:
        sticks.gate_contact(x)
        sticks.li_up(x, MIDDLE, PIN_Y)
    # These pads lie flat, to fit between the two jumpers of `node`.
    for x in FEEDBACK_X, SHUT_X:
        sticks.shapes += [(POLY, centred(x, MIDDLE, 270, 330)), cut(LICON, x, MIDDLE)]
        sticks.shapes.append((LI, centred(x, MIDDLE, 2 * HALF_LI_PAD, 2 * HALF_LI)))
        sticks.mcon(x, MIDDLE)
    # `node` reaches the inverter's gate on poly, under the inverter's own output.
    sticks.shapes.append(cut(LICON, NODE_X, MIDDLE))
    sticks.box(POLY, NODE_X - 135, MIDDLE - 165, gate_x(6), MIDDLE + 165)
    sticks.open_nitride(DATA_X, NODE_X, bottom=MIDDLE)
    return sticks


def _transistors(sticks: _Sticks, nets: _Loop) -> None:
    data, opening, shut, node, inverse = nets
    # This order of gates lets both chains run unbroken, though their clocks differ.
    gates = data, opening, inverse, shut
    inner = [f"{node}{number}" for number in range(4)]
    chains = {
        Side.N: (RAIL, inner[0], node, inner[1], RAIL),
        Side.P: (inner[2], RAIL, inner[3], node, inner[2]),
    }
    end = min(sticks.contact_x(6) + 145, sticks.width - 140)
    for gate in 1, 2, 3, 4, 6:
        sticks.poly(gate)
    for side, chain in chains.items():
        sticks.box(DIFF, 140, DIFF_BOTTOM, SELECTOR_END, DIFF_TOP, side)
        sticks.box(DIFF, INVERTER_START, DIFF_BOTTOM, end, DIFF_TOP, side)
        for column, gate_net in enumerate(gates):
            sticks.transistor(side, chain[column : column + 2], gate_net)
        sticks.transistor(side, (RAIL, inverse), node)
