"""A strip of the AND plane: a precharged NOR with one transistor for each literal.

While `evaluate` is low, `row` is precharged. Once it is high, any input that is high drains `row`
through the foot, and `miss` rises. The keeper holds `row` otherwise. `row` stays inside, on Metal1.
"""

from modpla.layout.cells import Cell
from modpla.layout.cells.sticks import RAIL, Side
from modpla.layout.process.gf180.frame import DIFF_BOTTOM, HEIGHT, PAD, PITCH, TRACKS, WIDE
from modpla.layout.process.gf180.gate_cells import CROSSING_INSET
from modpla.layout.process.gf180.layers import METAL1, POLY
from modpla.layout.process.gf180.rules import GATE_LENGTH, GATE_WIDTH, POLY_PAST_DIFF
from modpla.layout.process.gf180.sticks import HIGH_VIA, LOW, STRAP, Sticks, gate_x

OVERHEAD = 4  # columns beside the literals
KEEPER_LENGTH = 360  # weak enough that one literal overpowers it in every corner
PIN_Y = TRACKS[2]
HALF = PITCH // 2  # from a gate to its contacts


def strip(literals: int, has_literal_pins: bool = True) -> Cell:
    sticks = Sticks(literals + OVERHEAD)
    inputs = [f"in{i}" for i in range(literals)]
    for gate, net in enumerate([*inputs, "evaluate"], 1):
        if has_literal_pins or net == "evaluate":
            sticks.gate_contact(gate_x(gate), PIN_Y)
            sticks.via_pin(net, gate_x(gate), PIN_Y, is_alone=True)
    clock = gate_x(literals + 1)
    inverter = clock + 2 * PITCH + KEEPER_LENGTH - GATE_LENGTH
    _pull_down(sticks, inputs, clock, inverter)
    _precharge_and_keeper(sticks, clock, inverter)
    _inverter(sticks, clock, inverter)
    return sticks.cell(
        f"strip{literals}", [*inputs, "evaluate"], ["miss"], symmetric=[inputs], clocks=["evaluate"]
    )


def _pull_down(sticks: Sticks, inputs: list[str], clock: int, inverter: int) -> None:
    count = len(inputs)
    nets = ["row" if (count - column) % 2 else "foot" for column in range(count + 1)]
    sticks.diffusion(Side.N, HALF, clock + HALF, WIDE)
    for column, net in enumerate(inputs):
        sticks.poly(gate_x(column + 1), top=PIN_Y)
        sticks.device(Side.N, nets[column : column + 2], net, WIDE, GATE_LENGTH)
    for net, y, end in ("foot", STRAP, clock - HALF), ("row", LOW, inverter - 40):
        xs = [gate_x(column) + HALF for column, name in enumerate(nets) if name == net]
        if xs[0] < end:  # a foot of one column needs no wire
            sticks.metal1((xs[0], y), (end, y))
            for x in xs:
                sticks.contact(Side.N, x, y)
    sticks.device(Side.N, ["foot", RAIL], "evaluate", WIDE, GATE_LENGTH)
    sticks.contact(Side.N, clock + HALF, to_rail=True)


def _precharge_and_keeper(sticks: Sticks, clock: int, inverter: int) -> None:
    sticks.poly(clock)
    sticks.diffusion(Side.P, clock - HALF, inverter + HALF)
    for x in clock - HALF, clock + HALF, inverter - HALF:
        sticks.contact(Side.P, x, to_rail=x != clock + HALF)
    sticks.device(Side.P, [RAIL, "row"], "evaluate", GATE_WIDTH, GATE_LENGTH)
    riser, top = clock + PAD.width // 2 + METAL1.space + METAL1.width // 2, HEIGHT - STRAP
    sticks.metal1((riser, LOW), (riser, top), (clock + HALF, top))

    left = clock + PITCH - GATE_LENGTH // 2
    sticks.box(POLY, left, DIFF_BOTTOM - POLY_PAST_DIFF, left + KEEPER_LENGTH, LOW, Side.P)
    sticks.device(Side.P, [RAIL, "row"], "miss", GATE_WIDTH, KEEPER_LENGTH)
    sticks.gate_contact(left, HIGH_VIA, shift=390)
    sticks.metal1((left + 390, HIGH_VIA), (sticks.width - CROSSING_INSET, HIGH_VIA))


def _inverter(sticks: Sticks, clock: int, inverter: int) -> None:
    sticks.diffusion(Side.N, clock + HALF, inverter + HALF)
    sticks.poly(inverter)
    sticks.gate_contact(inverter, LOW, shift=-40)
    for side in Side:
        sticks.device(side, [RAIL, "miss"], "row", GATE_WIDTH, GATE_LENGTH)
        sticks.contact(side, inverter + HALF)
    sticks.cross(sticks.width - CROSSING_INSET)
    sticks.via_pin("miss", gate_x(sticks.columns - 1), PIN_Y)
