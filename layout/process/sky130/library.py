"""SKY130's leaf cells."""

from dataclasses import replace

from modpla.layout.cells import Cell
from modpla.layout.cells.library import Library
from modpla.layout.cells.sticks import dual
from modpla.layout.process.sky130.adder_cells import adder, minority, xnor
from modpla.layout.process.sky130.frame import FRAME
from modpla.layout.process.sky130.gate_cells import static_gate, tie_high
from modpla.layout.process.sky130.storage_cells import latch, register
from modpla.layout.process.sky130.strip_cell import strip

MOST_LITERALS = 16  # in one strip
INVERTER_FINGERS = (1, 2, 4, 8)


def _inverter(fingers: int) -> Cell:
    nets = ("y0" * fingers + "y")[-fingers - 1 :]
    cell = static_gate("inv" if fingers == 1 else f"inv{fingers}", "a" * fingers, nets, nets)
    return replace(cell, drive=fingers)


def _library() -> Library:
    inverters = {fingers: _inverter(fingers) for fingers in INVERTER_FINGERS}
    by_dual = {
        "nand2": static_gate("nor2", "ab", "y0y", "0-y", ["ab"]),
        "nand3": static_gate("nor3", "abc", "0y0y", "0--y", ["abc"]),
        "nand4": static_gate("nor4", "abcd", "y0y0y", "0---y", ["abcd"]),
        "oai21": static_gate("aoi21", "abc", "y-0y", "m0my", ["ab"]),
        "aoi22": static_gate("oai22", "abcd", "m0mym", "y-0-y", ["ab", "cd"]),
        "xor": xnor(),
    }
    gates = [inverters[1], minority(), adder(), *by_dual.values()]
    gates += [dual(FRAME, cell, name) for name, cell in by_dual.items()]
    return Library(
        # Four PMOS in series are too slow: that NOR is drawn only for its dual.
        gates={cell.name: cell for cell in gates if cell.name != "nor4"},
        inverters=inverters,
        strips={literals: strip(literals) for literals in range(1, MOST_LITERALS + 1)},
        ties={False: dual(FRAME, tie_high(), "tie_low"), True: tie_high()},
        latch=latch(),
        register=register(),
    )


LIBRARY = _library()
