"""The library of leaf cells. Each is made once, so equal cells are the same object."""

from functools import cache

from modpla.chip.gates import GATE_KINDS, GateKind
from modpla.layout.design import Cell
from modpla.layout.process.sky130 import adder_cells, strip_cell
from modpla.layout.process.sky130.gate_cells import static_gate, tie_high
from modpla.layout.process.sky130.sticks import dual

MOST_LITERALS = 16  # in one strip
INVERTER_FINGERS = (1, 2, 4, 8)


@cache
def strip(literals: int) -> Cell:
    return strip_cell.strip(literals)


@cache
def inverter(fingers: int) -> Cell:
    nets = ("y0" * fingers + "y")[-fingers - 1 :]
    return static_gate("inv" if fingers == 1 else f"inv{fingers}", "a" * fingers, nets, nets)


@cache
def tie(high: bool) -> Cell:
    return tie_high() if high else dual(tie_high(), "tie_low")


@cache
def _gates() -> dict[str, Cell]:
    nor2 = static_gate("nor2", "ab", "y0y", "0-y", ["ab"])
    nor3 = static_gate("nor3", "abc", "0y0y", "0--y", ["abc"])
    nor4 = static_gate("nor4", "abcd", "y0y0y", "0---y", ["abcd"])
    aoi21 = static_gate("aoi21", "abc", "y-0y", "m0my", ["ab"])
    oai22 = static_gate("oai22", "abcd", "m0mym", "y-0-y", ["ab", "cd"])
    xnor = adder_cells.xnor()
    duals = {
        "nand2": nor2,
        "nand3": nor3,
        "nand4": nor4,
        "oai21": aoi21,
        "aoi22": oai22,
        "xor": xnor,
    }
    cells = [inverter(1), adder_cells.minority(), adder_cells.adder(), *duals.values()]
    cells += [dual(cell, name) for name, cell in duals.items()]
    return {cell.name: cell for cell in cells}


def gate_cell(kind: GateKind) -> Cell:
    return _gates()[kind.name]


def library() -> tuple[Cell, ...]:
    """Every cell that a macro can hold."""
    return (
        *map(gate_cell, GATE_KINDS),
        *map(inverter, INVERTER_FINGERS[1:]),
        tie(False),
        tie(True),
        *map(strip, range(1, MOST_LITERALS + 1)),
    )
