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

    @property
    def longest_strip(self) -> int:
        return max(self.strips)

    def __iter__(self) -> Iterator[Cell]:
        """Every cell that a macro can hold, once."""
        roles = (self.gates, self.inverters, self.ties, self.strips)
        return iter(dict.fromkeys(cell for role in roles for cell in role.values()))
