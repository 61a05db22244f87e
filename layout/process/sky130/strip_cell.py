"""A strip of the AND plane: a precharged NOR with one transistor for each literal.

While `evaluate` is low, `row` is precharged. Once it is high, any input that is high drains `row`
through the foot, and `miss` rises. The keeper holds `row` otherwise. `row` stays on li1, inside.
"""

from modpla.layout.cells import Cell, WellDiode
from modpla.layout.cells.sticks import RAIL, Side
from modpla.layout.geometry import Box, centred, cut
from modpla.layout.process.sky130 import rules
from modpla.layout.process.sky130.frame import DIFF_BOTTOM, DIFF_TOP, HEIGHT, PITCH, TRACKS
from modpla.layout.process.sky130.layers import DIFF, LI, LICON, MET1, POLY
from modpla.layout.process.sky130.sticks import (
    CONTACT_Y,
    GATE_CONTACT_Y,
    HALF_LI,
    HALF_LI_PAD,
    JUMPER_Y,
    Sticks,
    gate_x,
)

OVERHEAD = 5  # columns beside the literals
WIDE = 610  # a diffusion that holds the contacts of both `row` and `foot`
KEEPER_LENGTH = 500  # weak enough that one literal overpowers it in every corner
PIN_Y = TRACKS[2]
DIODE_RUN = 9
END_DROP = 20


def strip(literals: int) -> Cell:
    sticks = Sticks(literals + OVERHEAD)
    inputs = [f"in{i}" for i in range(literals)]
    for gate, net in enumerate([*inputs, "evaluate"], 1):
        sticks.gate_contact(gate_x(gate), PIN_Y)
        sticks.pin(net, MET1, [gate], PIN_Y)
    crossing = gate_x(literals + 1) + 340
    _pull_down(sticks, inputs, crossing)
    _precharge_and_keeper(sticks, literals + 1, crossing)
    _inverter(sticks, crossing)
    return sticks.cell(
        f"strip{literals}",
        [*inputs, "evaluate"],
        ["miss"],
        symmetric=[inputs],
        clocks=["evaluate"],
        leaves_tracks=True,
        well_diodes=tuple(_diode(i) for i in range(literals - 1) if (i + 1) % (DIODE_RUN + 1)),
    )


def _diode(pin: int) -> WellDiode:
    """Diodes need a wider pitch than gates, so they fan out in runs, with a gate after each."""
    width, y = LICON.width + 2 * rules.ENCLOSURES[DIFF, LICON].around, HEIGHT - 420
    gate = gate_x(pin + 1)
    x = gate + (width + DIFF.space - PITCH) * (pin % (DIODE_RUN + 1) - DIODE_RUN // 2)
    left, right = min(x, gate) - HALF_LI, max(x, gate) + HALF_LI
    shapes = (
        (DIFF, centred(x, y, width, 290)),
        cut(LICON, x, y),
        (LI, Box(gate - HALF_LI, PIN_Y - HALF_LI, gate + HALF_LI, y + HALF_LI)),
        (LI, Box(left, y - HALF_LI_PAD, right, y + HALF_LI_PAD)),
    )
    return WellDiode(pin, shapes)


def _pull_down(sticks: Sticks, inputs: list[str], crossing: int) -> None:
    count = len(inputs)
    nets = ["row" if (count - column) % 2 else "foot" for column in range(count + 1)]
    sticks.diffusion(Side.N, 0, count + 1, WIDE)
    for column, net in enumerate(inputs):
        sticks.poly(column + 1, top=GATE_CONTACT_Y)
        sticks.transistor(Side.N, nets[column : column + 2], net, WIDE)
    for net, y, right in (("foot", CONTACT_Y, 0), ("row", JUMPER_Y, crossing)):
        xs = [sticks.contact_x(column) for column, name in enumerate(nets) if name == net]
        if net == "row" == nets[0]:
            # With little diffusion to its left, the first contact needs more above it.
            sticks.shapes.append(cut(LICON, xs[0], y - END_DROP))
            sticks.li_along(xs[0] - 80, xs[0] + 80, y - END_DROP)
        sticks.shapes += [cut(LICON, x, y) for x in xs[net == "row" == nets[0] :]]
        sticks.li_along(xs[0] - 80, max(xs[-1] + 80, right), y)
    sticks.transistor(Side.N, ["foot", RAIL], "evaluate", WIDE)
    sticks.flat(Side.N, count + 2, to_rail=True)


def _precharge_and_keeper(sticks: Sticks, gate: int, crossing: int) -> None:
    sticks.poly(gate)
    sticks.diffusion(Side.P, gate - 1, gate + 3)
    sticks.tooth(Side.P, gate - 1)
    sticks.transistor(Side.P, [RAIL, "row"], "evaluate")
    sticks.flat(Side.P, gate)
    sticks.li_up(crossing, JUMPER_Y, HEIGHT - CONTACT_Y)
    sticks.li_along(sticks.contact_x(gate), crossing, CONTACT_Y, Side.P)

    left, endcap = gate_x(gate + 1) - rules.GATE_LENGTH // 2, rules.POLY_PAST_DIFF
    sticks.box(POLY, left, DIFF_BOTTOM - endcap, left + KEEPER_LENGTH, DIFF_TOP + endcap, Side.P)
    sticks.transistor(Side.P, [RAIL, "row"], "miss", length=KEEPER_LENGTH)
    sticks.flat(Side.P, gate + 2, to_rail=True)
    x = crossing + 360
    sticks.gate_contact(x)
    sticks.box(POLY, x - 135, GATE_CONTACT_Y, x + 135, HEIGHT - DIFF_TOP - endcap)
    sticks.li_along(x, sticks.width - 170, PIN_Y + 10)


def _inverter(sticks: Sticks, crossing: int) -> None:
    last = sticks.columns - 1
    sticks.diffusion(Side.N, last - 3, last)
    sticks.poly(last)
    # The gate contact lies low and to the left, so that `miss` can pass over it to the keeper.
    x, y = gate_x(last) - 120, 930
    sticks.shapes += [(POLY, centred(x + 15, y, 360, 270)), cut(LICON, x, y)]
    sticks.li_along(crossing, x - 80, JUMPER_Y)
    sticks.box(LI, x - HALF_LI_PAD, JUMPER_Y, x + 5, y)
    sticks.li_along(x - 80, x + 80, y)
    sticks.open_nitride(gate_x(1), x)
    sticks.open_nitride(x, x, bottom=y)
    for side in Side:
        sticks.transistor(side, [RAIL, "miss"], "row")
        sticks.leg(side, last)
        sticks.box(LI, sticks.contact_x(last), 255, sticks.width - 170, 585, side)
    sticks.li_up(sticks.width - 170, 340, HEIGHT - 340)
    sticks.mcon(gate_x(last), PIN_Y + 10)
    sticks.pin("miss", MET1, [last], PIN_Y)
