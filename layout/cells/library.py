"""The leaf cells of one process, by role."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from modpla.layout.cells import Cell
from modpla.layout.cells.frame import Frame
from modpla.layout.cells.sticks import dual

MOST_LITERALS = 16  # in one strip
INVERTER_FINGERS = (1, 2, 4, 8)


@dataclass(frozen=True)
class Library:
    gates: Mapping[str, Cell]  # by the name of their `GateKind`
    inverters: Mapping[int, Cell]  # by drive, weakest first
    strips: Mapping[int, Cell]  # by the number of literals
    ties: Mapping[bool, Cell]  # by level
    latch: Cell  # takes its data, a clock that opens it, and that clock's complement
    register: Cell  # takes its data, a clock whose rising edge counts, and its complement

    @property
    def longest_strip(self) -> int:
        return max(self.strips)

    def __iter__(self) -> Iterator[Cell]:
        """Every cell that a macro can hold, once."""
        roles = (self.gates, self.inverters, self.ties, self.strips)
        cells = (cell for role in roles for cell in role.values())
        return iter(dict.fromkeys([*cells, self.latch, self.register]))


def draw_library(
    frame: Frame,
    static_gate: Callable[[str, str, str, str, Iterable[str]], Cell],
    strip: Callable[[int], Cell],
    *,
    xnor: Cell,
    minority: Cell,
    adder: Cell,
    tie_high: Cell,
    latch: Cell,
    register: Cell,
) -> Library:
    """Completes what a process draws. `static_gate` is given its gates, n columns and p columns."""

    def inverter(fingers: int) -> Cell:
        name, nets = f"inv{fingers}".rstrip("1"), ("y0" * fingers + "y")[-fingers - 1 :]
        return replace(static_gate(name, "a" * fingers, nets, nets, ()), drive=fingers)

    inverters = {fingers: inverter(fingers) for fingers in INVERTER_FINGERS}
    by_dual = {
        "nand2": static_gate("nor2", "ab", "y0y", "0-y", ["ab"]),
        "nand3": static_gate("nor3", "abc", "0y0y", "0--y", ["abc"]),
        "nand4": static_gate("nor4", "abcd", "y0y0y", "0---y", ["abcd"]),
        "oai21": static_gate("aoi21", "abc", "y-0y", "m0my", ["ab"]),
        "aoi22": static_gate("oai22", "abcd", "m0mym", "y-0-y", ["ab", "cd"]),
        "xor": xnor,
    }
    gates = [inverters[1], minority, adder, *by_dual.values()]
    gates += [dual(frame, cell, name) for name, cell in by_dual.items()]
    return Library(
        # Four PMOS in series are too slow: that NOR is drawn only for its dual.
        gates={cell.name: cell for cell in gates if cell.name != "nor4"},
        inverters=inverters,
        strips={literals: strip(literals) for literals in range(1, MOST_LITERALS + 1)},
        ties={False: dual(frame, tie_high, "tie_low"), True: tie_high},
        latch=latch,
        register=register,
    )
