"""Negotiated congestion: nets may share nodes, at a price that rises until none do."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numba.typed import List

from modpla.layout.compiled import kernel
from modpla.layout.floorplan.floor import Floor
from modpla.layout.floorplan.supply import power_grid
from modpla.layout.macro import Pin, Site
from modpla.layout.netlist import Netlist
from modpla.layout.process import Process
from modpla.layout.route import grid, terminals, tree
from modpla.layout.route.antenna import NONE
from modpla.layout.route.bins import BIN, track_supply
from modpla.layout.route.guides import plan_guides
from modpla.layout.route.reroute import ANTENNA_TURN, WALLED_IN, Nets, reroute_nets
from modpla.layout.route.search import BARRED, LEVEL, MICRONS, SETTINGS, Graph

RIP_UP_DEPTHS = (4, 12, 30)  # edges, on each side of a conflict
FEW_CONFLICTS = 40
ANTENNA_MARGIN = 1.12  # for pads, for wire ends and for the cells' own metal


class Routes(NamedTuple):
    netlist: Netlist  # with each net on the symmetric pin that it won
    grids: grid.Grids
    graph: Graph
    names: list[str]
    edges: list[np.ndarray]  # of each net
    claims: list[np.ndarray]


class Router:
    """Plans coarse routes at once, so that `fullness` tells whether `finish` is worth a try."""

    def __init__(
        self, netlist: Netlist, sites: Sequence[Site], floor: Floor, fixed_pins: Mapping[str, Pin]
    ) -> None:
        self.netlist, self.grids = netlist, grid.plan_grids(floor)
        self.table = terminals.list_terminals(netlist, sites, floor, self.grids, fixed_pins)
        self.nodes = grid.build_nodes(
            floor,
            self.grids,
            [shape for _, shape in power_grid(floor, fixed_pins.values()).shapes],
            terminals.nodes_in_cells(netlist, sites, self.grids),
            len(self.table.terminals),
        )
        wanted = {name: groups for name, groups in self.table.wanted.items() if len(groups) > 1}
        self.names = list(wanted)
        self.starts = np.cumsum([0, *map(len, wanted.values())])
        self.wanted = np.array([group for net in wanted.values() for group in net], np.int64)
        self.supply = track_supply(floor, self.nodes, self.grids, self.table)
        self.guides = plan_guides(self.supply, self.table.groups, self.starts, self.wanted)
        self.fullness = self.guides.fullness

    def finish(self, patience: float) -> Routes | None:
        """Returns None if the nets do not fit."""
        graph = _graph(
            self.netlist.process, self.nodes, self.grids, self.table, self.supply.shape[1:]
        )
        alone = {name: groups[0] for name, groups in self.table.wanted.items() if len(groups) == 1}
        _reserve_unused(graph, [group for group in alone.values() if group != terminals.EDGE_GROUP])
        nets = Nets(
            self.starts,
            self.wanted[self.guides.wants],
            np.full(len(self.wanted), -1),
            self._wire_costs(),
            np.ones((len(self.names), len(self.grids)), np.float32),
            np.full(len(self.names), NONE),
            np.isin(self.names, self.netlist.inputs),
            self.guides.starts,
            self.guides.bins,
            np.zeros(len(self.names), bool),
            np.zeros(len(self.nodes), np.int32),
            *_blank_routes(len(self.names)),
        )
        if not _negotiate(graph, nets, patience):
            return None
        netlist = _as_routed(self.netlist, graph, nets, self.names)
        routes = Routes(netlist, self.grids, graph, [*self.names], *_unpacked(nets))
        unused_ports = [name for name, group in alone.items() if group == terminals.EDGE_GROUP]
        return routes if _add_unused_ports(routes, unused_ports) else None

    def _wire_costs(self) -> np.ndarray:
        """By net and level. A wire's resistance delays a net in proportion to the net's length."""
        process = self.netlist.process
        microns = (np.diff(self.guides.starts[self.starts]) - np.diff(self.starts)) * BIN / 1000
        microns[np.isin(self.names, [*self.netlist.storage_clocks()])] = 1e4
        ohms = [
            process.conductors[r.layer].sheet_ohms * 1000 / r.width for r in process.stack.layers
        ]
        costs = [routing.cost for routing in process.stack.layers] + np.outer(5e-6 * microns, ohms)
        return (costs * MICRONS).astype(np.float32)


def _levels(process: Process, grids: grid.Grids) -> np.ndarray:
    levels = np.zeros(len(grids), LEVEL)
    levels["via_cost"][:-1] = [via.cost for via in process.stack.vias]
    levels["via_is_wide"][:-1] = [via.is_wide for via in process.stack.vias]
    for level, layer_grid in zip(levels, grids, strict=True):
        rule = process.rules.antennas[layer_grid.routing.layer]
        step = max(process.frame.pitch, np.diff(layer_grid.stops).max(initial=0))
        level["stride"] = len(layer_grid.stops)
        level["antenna"] = ANTENNA_MARGIN * 2 * rule.thickness * step / rule.ratio / 1e6
        level["drained_share"] = rule.ratio / rule.limit(process.rules.least_diffusion)
        level["drain_gates"] = rule.gate_by_area * process.rules.least_diffusion
    return levels


def _graph(
    process: Process,
    nodes: np.ndarray,
    grids: grid.Grids,
    table: terminals.Terminals,
    bins: tuple[int, ...],
) -> Graph:
    accesses, first_terminal = table.accesses, grids[-1].end
    for axis in "xy":
        nodes[axis][first_terminal + accesses["terminal"]] = nodes[axis][accesses["node"]]
    # Supplies close some of the edge and of the diodes' sites.
    is_linked = (nodes["flags"] & (grid.NEXT | grid.PREVIOUS) != 0) | (nodes["down"] >= 0)
    is_optional = table.terminals["instance"][accesses["terminal"]] < 0
    is_diode = table.terminals["kind"][accesses["terminal"]] == terminals.AT_DIODE
    is_closed = is_optional & ~is_linked[accesses["node"]] | is_diode & (
        nodes["up"][accesses["node"]] < 0
    )
    nodes["users"][first_terminal + accesses["terminal"][is_closed]] = 1
    usable = np.flatnonzero(~is_closed)
    usable = usable[np.argsort(accesses["node"][usable], kind="stable")]
    at = accesses["node"][usable]
    accesses["next"] = -1
    accesses["next"][usable[1:]] = np.where(at[1:] == at[:-1], usable[:-1], -1)
    first_access = np.full(len(nodes), -1, np.int32)
    np.maximum.at(first_access, at, usable)
    nodes["flags"][at] |= grid.ACCESS
    on_metal = table.terminals["kind"][accesses["terminal"]] == terminals.ON_METAL
    nodes["flags"][accesses["node"][on_metal]] |= grid.RESERVED
    # Early nets should leave later ones a way down to their pins.
    above = nodes["up"][accesses["node"][on_metal & (accesses["level"] == process.stack.pin_level)]]
    nodes["history"][above[above >= 0]] += 0.3
    return Graph(
        nodes,
        _levels(process, grids),
        process.stack.pin_level,
        first_access,
        accesses,
        table.terminals,
        first_terminal,
        table.groups,
        np.zeros(1, SETTINGS),
        np.empty(4 * len(nodes), np.int64),
        np.full(bins, BARRED, np.float32),
    )


def _reserve_unused(graph: Graph, groups: list[int]) -> None:
    """Keeps vias from claiming the metal of an output that nothing uses."""
    owners = graph.terminals[graph.accesses["terminal"]]
    is_unused = np.isin(owners["group"], groups) & (owners["kind"] == terminals.ON_METAL)
    graph.nodes["users"][graph.accesses["node"][is_unused]] = 1


@kernel
def _blank_routes(count: int) -> tuple[List, List]:
    edges, claims = List(), List()
    for _ in range(count):
        edges.append(np.empty((0, 2), np.int32))
        claims.append(np.empty(0, np.int32))
    return edges, claims


@kernel
def _unpacked(nets: Nets) -> tuple[list[np.ndarray], list[np.ndarray]]:
    return list(nets.edges), list(nets.claims)


def _negotiate(graph: Graph, nets: Nets, patience: float) -> bool:
    size = len(graph.nodes)
    workspace = tree.Tree(
        np.zeros(size, tree.JOINT),
        np.empty((2 * size, 2), np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.zeros(1, tree.COUNTS),
    )
    settings, random = graph.settings[0], np.random.default_rng(0)
    # The first routes are the ones that last, so they get the most care, and long ones go first.
    lengths = np.diff(nets.corridor_starts[nets.starts]) / np.diff(nets.starts)
    order = np.argsort(-lengths, kind="stable")
    goal, deadline = np.inf, 0.0
    for turn in count():
        settings["greed"] = 1.25 - 0.15 * 0.7**turn
        settings["crowding"] = 3 if turn == 0 else 1.08 ** min(turn, 21)
        settings["margin"] = 6 + turn / 40
        depth = int(random.choice(RIP_UP_DEPTHS))
        conflicts = reroute_nets(graph, workspace, nets, order, depth, turn)
        order = random.permutation(order)
        if turn <= ANTENNA_TURN and conflicts != WALLED_IN:
            continue
        # The conflicts must keep halving. Turns are cheaper when they are few.
        if 0 < conflicts < goal:
            turns = 400 if conflicts < FEW_CONFLICTS else 25 + 5000 / conflicts**0.75
            goal, deadline = conflicts / 2, turn + turns * patience**0.5
        if conflicts in (0, WALLED_IN) or turn > deadline:
            break
    return conflicts == 0


def _as_routed(netlist: Netlist, graph: Graph, nets: Nets, names: list[str]) -> Netlist:
    connections = [list(instance.nets) for instance in netlist.instances]
    won = graph.terminals[nets.anchors - graph.first_terminal][["instance", "pin"]].tolist()
    owners = np.repeat(np.arange(len(names)), np.diff(nets.starts)).tolist()
    for (instance, pin), net in zip(won, owners, strict=True):
        if instance >= 0:
            connections[instance][pin] = names[net]
    return netlist.reconnected(connections)


def _add_unused_ports(routes: Routes, names: list[str]) -> bool:
    """Gives each port that is wired to nothing a stub at a free place on the edge."""
    graph = routes.graph
    accesses = graph.accesses[
        graph.terminals["group"][graph.accesses["terminal"]] == terminals.EDGE_GROUP
    ]
    stubs = np.column_stack(
        [accesses["node"], graph.first_terminal + accesses["terminal"], accesses["extra"]]
    )
    free = stubs[~graph.nodes["users"][stubs].any(axis=1)].astype(np.int32)
    if len(free) < len(names):
        return False
    for i, name in enumerate(names):
        stub = free[i * len(free) // len(names)]
        routes.names.append(name)
        routes.edges.append(stub[None, :2])
        routes.claims.append(stub)
    return True
