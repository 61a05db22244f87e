"""Single-stage static gates, whose output crosses from n to p on li1 at their right end."""

from collections.abc import Iterable

from modpla.layout.cells import GROUND, Cell
from modpla.layout.cells.sticks import NO_CONTACT, RAIL, Side
from modpla.layout.process.sky130.frame import HEIGHT, TRACKS
from modpla.layout.process.sky130.layers import LI, MET1
from modpla.layout.process.sky130.sticks import (
    CONTACT_Y,
    GATE_CONTACT_Y,
    JUMPER_Y,
    MCON_PAD,
    Sticks,
    gate_x,
)

PIN_Y = TRACKS[2]
SHIFT = -30  # of the gate contacts, to let the output pass the last one


def static_gate(name: str, gates: str, nmos: str, pmos: str, symmetric: Iterable[str] = ()) -> Cell:
    """Each character names a gate, or the net of a column; the output is `y`."""
    sticks = Sticks(len(nmos))
    sticks.chains(gates, nmos, pmos)
    inputs = sorted(set(gates))
    for net in inputs:
        fingers = [gate for gate, name in enumerate(gates, 1) if name == net]
        xs = [gate_x(gate) + SHIFT for gate in fingers]
        for x in xs:
            sticks.gate_contact(x, PIN_Y)
        sticks.met1_along(xs[0], xs[-1], PIN_Y, MCON_PAD[1])
        sticks.pin(net, MET1, fingers, PIN_Y)
    sticks.open_nitride(gate_x(1) + SHIFT, gate_x(len(gates)) + SHIFT)
    _wire_diffusions(sticks, nmos, pmos)
    return sticks.cell(name, inputs, "y", symmetric)


def tie_high() -> Cell:
    """An inverter whose input is on VGND."""
    sticks = Sticks(2)
    sticks.chains([GROUND], "0y", "0y")
    x = gate_x(1) + SHIFT
    sticks.gate_contact(x)
    sticks.open_nitride(x, x)
    sticks.li_up(sticks.contact_x(0), CONTACT_Y, GATE_CONTACT_Y)
    sticks.box(LI, sticks.contact_x(0) - 85, GATE_CONTACT_Y - 165, x, GATE_CONTACT_Y + 165)
    _wire_diffusions(sticks, "0y", "0y")
    return sticks.cell("tie_high", "", "y")


def _wire_diffusions(sticks: Sticks, nmos: str, pmos: str) -> None:
    last = sticks.columns - 1
    jumper_from = nmos.index("y")
    for side, nets in zip(Side, (nmos, pmos), strict=True):
        strapped: dict[str, list[int]] = {}
        for column, net in enumerate(nets):
            under_jumper = side is Side.N and jumper_from < column
            if net == RAIL and under_jumper:
                sticks.flat(side, column, to_rail=True)
            elif net == RAIL:
                sticks.tooth(side, column)
            elif net == "y" and side is Side.N:
                sticks.leg(side, column, to_jumper=column < last or jumper_from < last)
            elif net == "y":
                sticks.leg(side, column)
                strapped.setdefault(net, []).append(sticks.contact_x(column))
            elif net != NO_CONTACT:
                strapped.setdefault(net, []).append(sticks.flat(side, column))
        for contacts in strapped.values():
            if len(contacts) > 1:
                sticks.strap(side, contacts)

    crossing, end = sticks.width - 170, sticks.contact_x(last)
    ends_in_output = nmos[last] == "y"
    sticks.li_up(crossing, 340 if ends_in_output else JUMPER_Y, HEIGHT - 340)
    if jumper_from < last:
        sticks.li_along(sticks.contact_x(jumper_from), crossing, JUMPER_Y)
    for side in Side if ends_in_output else [Side.P]:
        sticks.box(LI, end, 255, crossing, 585, side)

    if pmos.count("y") > 1:
        sticks.pin("y", MET1, range(pmos.index("y") + 1, last + 1), TRACKS[-1])
    else:
        sticks.strap(Side.N, [end], [gate_x(last)])
        sticks.pin("y", MET1, [last], TRACKS[0])
