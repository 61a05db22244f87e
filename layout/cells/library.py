"""The leaf cells of one process, by role."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from modpla.layout.cells import Cell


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
