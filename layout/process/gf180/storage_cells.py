"""A static latch of 7 columns, and a register that is two of them in a row.

A latch is a selector and an inverter. The selector's `node` is the complement of the data while
`open` is high and `shut` is low, and otherwise of the inverter's output.
"""

from modpla.layout.cells import Cell
from modpla.layout.cells.sticks import NO_CONTACT, RAIL, Side
from modpla.layout.process.gf180.frame import HEIGHT, TRACKS
from modpla.layout.process.gf180.gate_cells import CROSSING_INSET
from modpla.layout.process.gf180.sticks import HIGH, LOW, MIDDLE, STRAP, Sticks, gate_x

COLUMNS = 7
DATA, OPEN, FEEDBACK, SHUT, INVERTER = 1, 2, 3, 4, 6  # the gates
SHIFT = 20  # of `SHUT`, so that `node` can cross ahead of the feedback's contact


def latch() -> Cell:
    sticks = Sticks(COLUMNS)
    _loop(sticks, 0, "d", "open", "shut", "node", "q")
    for net, gate, y in ("d", DATA, TRACKS[1]), ("open", OPEN, TRACKS[1]), ("shut", SHUT, MIDDLE):
        _gate_pad(sticks, gate, y)
        sticks.via_pin(net, gate_x(gate), y)
    for track in INVERTER - 1, INVERTER:
        sticks.via_pin("q", gate_x(track), TRACKS[1])
    return sticks.cell("latch", ["d", "open", "shut"], ["q"], clocks=["open", "shut"])


def register() -> Cell:
    """The slave reads the master's node, and `q` is the slave's node.

    So data passes two clocked inverters from one register to the next and nothing else, and cannot
    race through while `clk` and `clk_n` are both high or both low.
    """
    sticks = Sticks(2 * COLUMNS)
    _loop(sticks, 0, "d", "clk_n", "clk", "master", "master_n")
    _loop(sticks, COLUMNS, "master", "clk", "clk_n", "q", "q_n")
    _gate_pad(sticks, DATA, TRACKS[1])
    sticks.via_pin("d", gate_x(DATA), TRACKS[1])
    sticks.via_pin("q", gate_x(COLUMNS + INVERTER), TRACKS[2])

    def up(gate: int, y: int) -> tuple[int, int]:
        _gate_pad(sticks, gate, y)
        sticks.via(gate_x(gate), y, upright=y == MIDDLE)
        return gate_x(gate), y

    # Three nested wires of Metal2 lead from the master to the slave.
    sticks.via(gate_x(INVERTER), TRACKS[2])
    sticks.metal2((gate_x(INVERTER), TRACKS[2]), up(COLUMNS + DATA, TRACKS[2]))
    for net, y, (first, first_y), (last, last_y) in (
        ("clk", TRACKS[1], (SHUT, MIDDLE), (COLUMNS + OPEN, TRACKS[1])),
        ("clk_n", TRACKS[0], (OPEN, TRACKS[1]), (COLUMNS + SHUT, MIDDLE)),
    ):
        sticks.metal2(up(first, first_y), (gate_x(first), y), (gate_x(last), y), up(last, last_y))
        sticks.metal2_pin(net, [(gate_x(track), y) for track in range(first + 1, last)])
    return sticks.cell("register", ["d", "clk", "clk_n"], ["q"], clocks=["clk", "clk_n"])


def _gate_pad(sticks: Sticks, gate: int, y: int) -> None:
    sticks.gate_contact(gate_x(gate), y, shift=2 * SHIFT * (gate % COLUMNS == SHUT))
    sticks.lone_pad(gate_x(gate), y)


def _loop(
    sticks: Sticks, column: int, data: str, opening: str, shut: str, node: str, inverse: str
) -> None:
    """One latch from this column on, without the contacts of its data and its clocks."""
    start, inner, top = gate_x(column), f"{node}_p", HEIGHT - STRAP
    xs = [start + x for x in (gate_x(DATA), gate_x(OPEN), gate_x(FEEDBACK), gate_x(SHUT) + SHIFT)]
    # This order of gates lets both chains run unbroken, though their clocks differ.
    contacts = sticks.chains(
        (data, opening, inverse, shut),
        (RAIL, NO_CONTACT, node, NO_CONTACT, RAIL),
        (inner, RAIL, NO_CONTACT, node, inner),
        xs,
    )
    sticks.hop_on_metal2(Side.P, contacts[0], contacts[4])

    gate, crossing = start + gate_x(INVERTER), start + gate_x(COLUMNS) - CROSSING_INSET
    sticks.chains([node], (RAIL, inverse), (RAIL, inverse), [gate])
    riser = contacts[2] + 135
    sticks.metal1((contacts[2], STRAP), (riser, STRAP), (riser, HIGH), (gate, HIGH))
    sticks.metal1((contacts[3], HIGH), (contacts[3], top))
    sticks.gate_contact(gate, HIGH)
    sticks.cross(crossing)
    sticks.metal1((xs[2] + 250, LOW), (crossing, LOW))
    sticks.gate_contact(xs[2], LOW, shift=250)
