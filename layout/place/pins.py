"""A netlist's pins as arrays."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from modpla.layout.netlist import Netlist

SWAP = np.dtype([(name, "i4") for name in ("pin", "start", "end")])  # a pin, and its group's rows


class Pins(NamedTuple):
    """In the order of the instances, and of each cell's pins."""

    cell: np.ndarray
    net: np.ndarray
    is_output: np.ndarray
    starts: np.ndarray  # the first pin of each instance, and the end of the last
    names: list[str]  # of the nets

    @staticmethod
    def of(netlist: Netlist) -> "Pins":
        counts = [len(instance.nets) for instance in netlist.instances]
        numbers: dict[str, int] = {}
        nets = [numbers.setdefault(n, len(numbers)) for i in netlist.instances for n in i.nets]
        cells = np.repeat(np.arange(len(counts)), counts)
        starts = np.cumsum([0, *counts])
        inputs = np.array([len(instance.cell.inputs) for instance in netlist.instances])
        is_output = np.arange(len(cells)) - starts[cells] >= inputs[cells]
        return Pins(cells, np.array(nets), is_output, starts, list(numbers))

    def are_named(self, names: Iterable[str]) -> np.ndarray:
        """For each net, whether it is one of these."""
        wanted = set(names)
        return np.array([name in wanted for name in self.names])

    def clocks(self, netlist: Netlist) -> np.ndarray:
        """The pins that cells declare as clocks."""
        cells = zip(self.starts.tolist(), netlist.instances, strict=False)
        return np.array([start + pin for start, i in cells for pin in i.cell.clocks], int)

    def swaps(self, netlist: Netlist) -> np.ndarray:
        """A row for each pin of `Netlist.swaps`."""
        sizes = np.array([len(group) for group in netlist.swaps], int)
        swaps = np.zeros(sizes.sum(), SWAP)
        swaps["pin"] = [self.starts[cell] + pin for group in netlist.swaps for cell, pin in group]
        swaps["end"] = np.repeat(np.cumsum(sizes), sizes)
        swaps["start"] = swaps["end"] - np.repeat(sizes, sizes)
        return swaps

    def connected(self, netlist: Netlist, nets: np.ndarray) -> Netlist:
        """The netlist with these nets on its pins."""
        names, starts = [self.names[net] for net in nets.tolist()], self.starts.tolist()
        return netlist.reconnected(map(names.__getitem__, map(slice, starts, starts[1:])))
