"""A design as leaf cells joined by nets."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from modpla.chip.circuit import CLOCK, Region
from modpla.layout.cells import Cell
from modpla.layout.process import Process


class Instance(NamedTuple):
    cell: Cell
    nets: tuple[str, ...]  # one for each of `cell.pins`
    region: Region


@dataclass(frozen=True)
class Netlist:
    """A port is the net of the same name. `VPWR` and `VGND` are ports without being listed."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    instances: tuple[Instance, ...]
    # Groups of (instance, pin) among which nets may be permuted without changing the function.
    swaps: tuple[tuple[tuple[int, int], ...], ...] = ()
    delicate: tuple[str, ...] = ()  # weakly held nets, which must stay short
    process: Process = field(kw_only=True)

    def storage_clocks(self) -> set[str]:
        """The nets of the clock's tree, if there is storage, whose data skew could lose."""
        storage = self.process.library.latch, self.process.library.register
        if not any(instance.cell in storage for instance in self.instances):
            return set()
        passed_on = defaultdict(list)
        for cell, nets, _ in self.instances:
            for net in () if cell.clocks else nets[: len(cell.inputs)]:
                passed_on[net].append(nets[-1])
        found = [CLOCK]
        for net in found:
            found += passed_on[net]
        return set(found)

    def reconnected(self, nets: Iterable[Iterable[str]]) -> "Netlist":
        """The same instances with other nets on their pins."""
        pairs = zip(self.instances, nets, strict=True)
        return replace(self, instances=tuple(i._replace(nets=tuple(new)) for i, new in pairs))


def subcell_prefix(design: str) -> str:
    """What the names of a design's leaf cells begin with, in GDS and in SPICE.

    No design's own name begins with a digit, and the length tells where this one's ends. So any
    macros of different names merge without a clash.
    """
    return f"{len(design)}{design}_"
