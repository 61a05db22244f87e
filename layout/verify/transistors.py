"""A circuit as flat transistors: what extraction finds in a layout, or what a netlist means."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.layout.cells import GROUND, POWER
from modpla.layout.geometry import Layer
from modpla.layout.netlist import Netlist
from modpla.layout.physical import Wires
from modpla.layout.process import Process

Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Extracted:
    """Each array has an entry for each transistor. Drain and source are interchangeable."""

    name: str
    nets: tuple[str, ...]  # unique; a port's net bears the port's name
    ports: dict[str, int]  # the net of each port, VPWR and VGND included
    is_pmos: NDArray[np.bool_]
    drain: Indices
    gate: Indices
    source: Indices
    bulk: Indices
    width: Indices
    length: Indices
    location: Indices  # rows of (x, y), the middle of the gate; zeros without a layout
    process: Process
    flaws: tuple[str, ...] = ()  # ports that are cut, shorted or without a pin shape, and the like
    # Rectangles that do not overlap, of sources and drains, poly, each conductor and each cut.
    wires: dict[Layer, Wires] = field(default_factory=dict)
    pins: dict[Layer, Wires] = field(default_factory=dict)  # the ports' shapes on each conductor

    @classmethod
    def from_table(
        cls, name: str, nets: Iterable[str], ports: dict[str, int], table: ArrayLike, **rest: Any
    ) -> Self:
        """`table` has a row of (is_pmos, drain, gate, source, bulk, width, length, x, y) each."""
        columns = np.asarray(table, np.int32).reshape(-1, 9).T.copy()
        is_pmos, drain, gate, source, bulk, width, length = columns[:7]
        devices = is_pmos > 0, drain, gate, source, bulk, width, length, columns[7:].T
        return cls(name, tuple(nets), ports, *devices, **rest)

    def __len__(self) -> int:
        return len(self.gate)

    def bus(self, name: str) -> list[int]:
        """The nets of the ports `name[0]`, `name[1]` and so on, up to the first one missing."""
        nets: list[int] = []
        while (port := f"{name}[{len(nets)}]") in self.ports:
            nets.append(self.ports[port])
        return nets

    def describe(self, transistor: int) -> str:
        kind = "PMOS" if self.is_pmos[transistor] else "NMOS"
        return f"the {kind} at {microns(*self.location[transistor])}"


def microns(x: float, y: float) -> str:
    return f"({x / 1000:.3f}, {y / 1000:.3f}) µm"


def flatten(netlist: Netlist) -> Extracted:
    """The transistors that a faultless layout of `netlist` holds."""
    ports = (POWER, GROUND, *netlist.inputs, *netlist.outputs)
    nets = {name: index for index, name in enumerate(ports)}
    rows = []
    for number, instance in enumerate(netlist.instances):
        outer = dict(zip(instance.cell.pins, instance.nets, strict=True))
        outer |= {POWER: POWER, GROUND: GROUND}
        for is_pmos, *terminals, width, length in instance.cell.transistors:
            names = [outer.get(str(net)) or f"X{number}/{net}" for net in terminals]
            indices = [nets.setdefault(name, len(nets)) for name in names]
            bulk = nets[POWER if is_pmos else GROUND]
            rows.append((is_pmos, *indices, bulk, width, length, 0, 0))
    return Extracted.from_table(
        netlist.name, nets, {name: nets[name] for name in ports}, rows, process=netlist.process
    )


def connected_groups(count: int, first: NDArray, second: NDArray, strong: bool = False) -> Indices:
    """Numbers the components of the graph on `count` nodes with edges `first[i]` to `second[i]`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, connection="strong" if strong else "weak")[1]


class Stages(NamedTuple):
    """Channel-connected groups of transistors, numbered so that signals flow upwards.

    A stage reads only its own nets, those of lower stages, and those of its `loop`.
    """

    of_net: Indices  # -1 for a supply, and for a net that no drain or source touches
    transistors: Indices  # stage s is transistors[starts[s] : starts[s + 1]]
    starts: Indices
    loop: Indices  # ascending; stages that feed back into each other share a number

    def members(self, stage: int) -> Indices:
        return self.transistors[self.starts[stage] : self.starts[stage + 1]]


def find_stages(extracted: Extracted, cut: Iterable[int] = ()) -> Stages:
    """Groups the transistors whose channels meet on any net but a supply.

    The gates of the transistors in `cut` count for neither the order nor the loops.
    """
    count, nets = len(extracted), len(extracted.nets)
    supplies = [extracted.ports[name] for name in (POWER, GROUND) if name in extracted.ports]
    ends = np.concatenate([extracted.drain, extracted.source])
    inner = ~np.isin(ends, supplies)
    ends, owners = ends[inner], np.tile(np.arange(count), 2)[inner]
    groups = connected_groups(count + nets, owners, count + ends)[:count]
    found, stage = np.unique(groups, return_inverse=True)
    of_net = np.full(nets, -1, np.int32)
    of_net[ends] = stage[owners]

    driver = of_net[extracted.gate]
    driver[list(cut)] = -1
    driver, reader = driver[driver >= 0], stage[driver >= 0]
    loop = connected_groups(len(found), driver, reader, strong=True)
    loop = _topological_ranks(len(found), loop[driver], loop[reader])[loop]
    order = np.argsort(loop, kind="stable")
    rank = np.argsort(order).astype(np.int32)
    of_net[ends] = rank[stage[owners]]
    transistors = np.argsort(rank[stage], kind="stable").astype(np.int32)
    starts = np.searchsorted(rank[stage][transistors], np.arange(len(found) + 1))
    loop = np.unique(loop[order], return_inverse=True)[1].astype(np.int32)
    return Stages(of_net, transistors, starts.astype(np.int32), loop)


def _topological_ranks(count: int, before: NDArray, after: NDArray) -> NDArray:
    needs: dict[int, set[int]] = {node: set() for node in range(count)}
    for first, second in zip(before.tolist(), after.tolist(), strict=True):
        if first != second:
            needs[second].add(first)
    return np.argsort(list(TopologicalSorter(needs).static_order()))
