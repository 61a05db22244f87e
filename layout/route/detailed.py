"""Detailed routing, by negotiation: nets may share nodes, at a price that rises until none do."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count

import numpy as np
from numba.typed import List

from modpla.layout.compiled import kernel
from modpla.layout.geometry import Layer
from modpla.layout.netlist import Netlist
from modpla.layout.process import Process
from modpla.layout.route import grid, terminals, tree
from modpla.layout.route.coarse import RoutePlan
from modpla.layout.route.reroute import ANTENNA_TURN, WALLED_IN, Nets, reroute_nets
from modpla.layout.route.runs import NONE
from modpla.layout.route.search import (
    BARRED,
    CORRIDOR,
    ETCH,
    LEVEL,
    MICRONS,
    SETTINGS,
    VIAS,
    WIRES,
    Graph,
)
from modpla.layout.route.wires import Drawing, Route

RIP_UP_DEPTHS = (4, 8, 20)  # edges, on each side of a conflict
# How far the first searches and the later ones overrate the way that is left, by the number of
# nodes. That trades quality for time.
NODES, FIRST_GREEDS, GREEDS = (1e6, 3e6), (1.1, 1.25), (1.25, 1.45)
BEND_COST = 4.0
# The factor on a node's cost for each other net on it.
FIRST_CROWDING, CROWDING_RISE, MOST_CROWDING = 3.0, 1.08, 5.0
SEARCH_MARGIN, MARGIN_RISE = 6.0, 0.025  # microns that a search may stray, and more each turn
# The turns in which the conflicts must halve. Turns are cheaper when they are few.
FEW_CONFLICTS, TURNS_FOR_FEW, LEAST_TURNS, TURN_BUDGET = 40, 400, 25, 5000
ANTENNA_MARGIN = 1.12  # for pads, for wire ends and for the cells' own metal
TELLING_PRICE = 1e-3  # for an ohm: the least that changes a route
PIN_GUARD = 0.6  # the first congestion cost over a pin, so that early nets leave a way down to it


@dataclass(frozen=True)
class Routes:
    plan: RoutePlan
    graph: Graph
    nets: Nets
    ohm_prices: np.ndarray
    stubs: Mapping[str, Route]  # of the ports that are wired to nothing

    @cached_property
    def edges(self) -> list[np.ndarray]:
        return _unpacked(self.nets.edges)

    @cached_property
    def netlist(self) -> Netlist:
        """With each net on the symmetric pin that it won."""
        netlist, graph, nets = self.plan.netlist, self.graph, self.nets
        connections = [list(instance.nets) for instance in netlist.instances]
        won = graph.terminals[nets.anchors - graph.first_terminal][["instance", "pin"]].tolist()
        owners = np.repeat(np.arange(len(self.plan.names)), np.diff(nets.starts)).tolist()
        for (instance, pin), net in zip(won, owners, strict=True):
            if instance >= 0:
                connections[instance][pin] = self.plan.names[net]
        return netlist.reconnected(connections)

    @cached_property
    def drawing(self) -> Drawing:
        routes = map(Route, self.edges, _unpacked(self.nets.claims))
        by_name = {**dict(zip(self.plan.names, routes, strict=True)), **self.stubs}
        return Drawing(self.plan.floor, self.plan.grids, self.graph, by_name)

    @cached_property
    def well_diode_nets(self) -> set[str]:
        return set(compress(self.plan.names, self.nets.use_well_diodes))


def route_in_detail(
    plan: RoutePlan, ohm_prices: Mapping[str, float], patience: float
) -> Routes | None:
    """None if the nets do not fit. An ohm's price to a net is in microns of wire."""
    graph, count = _graph(plan), len(plan.names)
    alone = [groups[0] for groups in plan.table.wanted.values() if len(groups) == 1]
    _reserve_unused(graph, [group for group in alone if group != terminals.EDGE_GROUP])
    prices = np.array([ohm_prices.get(name, 0) for name in plan.names])
    nets = Nets(
        plan.starts,
        plan.wanted[plan.guides.wants],
        np.full(len(plan.wanted), -1),
        _wire_costs(plan.floor.process, prices),
        np.ones((count, len(plan.grids)), np.float32),
        np.full(count, NONE),
        # A port would power the well whenever it is above the supply.
        ~np.isin(plan.names, [*plan.netlist.inputs, *plan.netlist.outputs]),
        plan.guides.starts,
        plan.guides.bins,
        np.zeros(count, bool),
        np.zeros(len(plan.nodes), np.int32),
        *_blank_routes(count),
    )
    return _finish(plan, graph, nets, prices, 0, patience)


def rerouted(
    routes: Routes, names: Collection[str], dearer: float, patience: float
) -> Routes | None:
    """With some nets routed afresh at a higher price for an ohm, and others moved aside."""
    plan, is_chosen = routes.plan, np.isin(routes.plan.names, [*names])
    graph = routes.graph._replace(
        nodes=routes.graph.nodes.copy(), settings=routes.graph.settings.copy()
    )
    prices = np.where(is_chosen, dearer * routes.ohm_prices.clip(TELLING_PRICE), routes.ohm_prices)
    nets = Nets(*(part.copy() for part in routes.nets))
    nets.wire_costs[:] = _wire_costs(plan.floor.process, prices)
    for net in np.flatnonzero(is_chosen):
        nets.edges[net] = nets.edges[net][:0].copy()
    return _finish(plan, graph, nets, prices, ANTENNA_TURN + 1, patience)


def _finish(
    plan: RoutePlan, graph: Graph, nets: Nets, prices: np.ndarray, turn: int, patience: float
) -> Routes | None:
    if not _negotiate(graph, nets, turn, patience):
        return None
    unused = [
        name for name, groups in plan.table.wanted.items() if groups == [terminals.EDGE_GROUP]
    ]
    stubs = _stubs(graph, unused)
    return Routes(plan, graph, nets, prices, stubs) if len(stubs) == len(unused) else None


def _wire_costs(process: Process, ohm_prices: np.ndarray) -> np.ndarray:
    """By net and level, for a unit of the nodes' coordinates."""
    layers = process.stack.layers
    ohms = [
        process.conductors[routing.layer].sheet_ohms * 1000 / routing.width for routing in layers
    ]
    costs = [routing.cost for routing in layers] + np.outer(ohm_prices, ohms)
    return (costs * MICRONS).astype(np.float32)


def _levels(process: Process, grids: grid.Grids) -> np.ndarray:
    levels = np.zeros(len(grids), LEVEL)
    levels["via_cost"][:-1] = [via.cost for via in process.stack.vias]
    levels["via_is_wide"][:-1] = [via.is_wide for via in process.stack.vias]
    levels["stride"] = [len(layer_grid.stops) for layer_grid in grids]
    cuts = process.layers.contact, *process.layers.vias
    is_larger = np.diff([process.rules.enclosed_width(cut) for cut in cuts]) > 0
    levels["via_cuts"][:-1] = np.where(is_larger, 4, 2)
    levels["via_parts"][:-1] = [
        min(via.upper_pad) <= process.rules.enclosed_width(via.cut) for via in process.stack.vias
    ]
    centred = slice(1, process.stack.pin_level + 1)  # higher ones may lie off the via below
    levels["via_walls_in"][centred] = is_larger[centred]
    return levels


def _etches(process: Process, grids: grid.Grids) -> np.ndarray:
    def etch(layer: Layer, exposed: float) -> tuple[float, float, float]:
        rule, diffusion = process.rules.antennas[layer], process.rules.least_diffusion
        antenna = ANTENNA_MARGIN * exposed / rule.ratio / 1e6
        return antenna, rule.ratio / rule.limit(diffusion), rule.gate_by_area * diffusion

    etches = np.zeros((len(grids), 2), ETCH)
    for level, layer_grid in enumerate(grids):
        layer = layer_grid.routing.layer
        step = max(process.frame.pitch, np.diff(layer_grid.stops).max(initial=0))
        etches[level, WIRES] = etch(layer, 2 * process.rules.antennas[layer].thickness * step)
    for level, via in enumerate(process.stack.vias):
        etches[level, VIAS] = etch(via.cut, via.cut.width**2)
    return etches


def _graph(plan: RoutePlan) -> Graph:
    process, grids, table, nodes = plan.floor.process, plan.grids, plan.table, plan.nodes.copy()
    accesses, first_terminal = table.accesses.copy(), grids[-1].end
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
    above = nodes["up"][accesses["node"][on_metal & (accesses["level"] == process.stack.pin_level)]]
    nodes["history"][above[above >= 0]] += PIN_GUARD
    return Graph(
        nodes,
        _levels(process, grids),
        _etches(process, grids),
        process.stack.pin_level,
        first_access,
        accesses,
        table.terminals,
        first_terminal,
        table.groups,
        np.zeros(1, SETTINGS),
        np.empty(4 * len(nodes), np.int64),
        np.full(plan.bins, np.array((BARRED, 0), CORRIDOR)),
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
def _unpacked(arrays: List) -> list[np.ndarray]:
    return list(arrays)


def _negotiate(graph: Graph, nets: Nets, first_turn: int, patience: float) -> bool:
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
    first_greed, greed = (np.interp(size, NODES, each) for each in (FIRST_GREEDS, GREEDS))
    goal, deadline = np.inf, 0.0
    for turn in count(first_turn):
        settings["greed"] = greed - (greed - first_greed) * 0.7**turn
        settings["crowding"] = min(CROWDING_RISE**turn, MOST_CROWDING) if turn else FIRST_CROWDING
        settings["margin"] = SEARCH_MARGIN + MARGIN_RISE * turn
        settings["bend"] = BEND_COST
        depth = int(random.choice(RIP_UP_DEPTHS))
        conflicts = reroute_nets(graph, workspace, nets, order, depth, turn)
        order = random.permutation(order)
        if turn <= ANTENNA_TURN and conflicts != WALLED_IN:
            continue
        if 0 < conflicts < goal:
            turns = LEAST_TURNS + TURN_BUDGET / conflicts**0.75
            turns = TURNS_FOR_FEW if conflicts < FEW_CONFLICTS else turns
            goal, deadline = conflicts / 2, turn + turns * patience**0.5
        if conflicts in (0, WALLED_IN) or turn > deadline:
            break
    return conflicts == 0


def _stubs(graph: Graph, names: list[str]) -> dict[str, Route]:
    """Gives each port that is wired to nothing a free place on the edge, if there are enough."""
    accesses = graph.accesses[
        graph.terminals["group"][graph.accesses["terminal"]] == terminals.EDGE_GROUP
    ]
    stubs = np.column_stack(
        [accesses["node"], graph.first_terminal + accesses["terminal"], accesses["extra"]]
    )
    free = stubs[~graph.nodes["users"][stubs].any(axis=1)].astype(np.int32)
    spread = (
        free[np.arange(len(names)) * len(free) // len(names)] if len(free) >= len(names) else ()
    )
    return {name: Route(stub[None, :2], stub) for name, stub in zip(names, spread, strict=False)}
