"""Negotiated congestion: nets may share nodes, at a price that rises until none do."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba.typed import List

from modpla.layout.compiled import kernel
from modpla.layout.design import Netlist, Pin, Site
from modpla.layout.floor import Floor
from modpla.layout.frame import Shape
from modpla.layout.route import grid, terminals, tree
from modpla.layout.route.repair import WALLED_IN, Nets, repair_nets
from modpla.layout.route.search import MICRONS, SETTINGS, Graph

import os, time

E = lambda k, v: float(os.environ.get(k, v))
WIRE_COSTS = (
    E("C0", 1.0),
    E("C1", 1.1),
    E("C2", 1.1),
    E("C3", 1.0),
    E("C4", 1.0),
)  # of a micron, by level


class Routes(NamedTuple):
    netlist: Netlist  # with each net on the symmetric pin that it won
    planes: tuple[grid.Plane, ...]
    graph: Graph
    names: list[str]
    edges: list[np.ndarray]  # of each net
    claims: list[np.ndarray]


def route(
    netlist: Netlist,
    sites: Sequence[Site],
    floor: Floor,
    obstacles: Iterable[Shape],
    fixed_pins: Mapping[str, Pin],
    patience: float,
) -> Routes | None:
    """Returns None if the nets do not fit."""
    planes = grid.plan_planes(floor)
    table = terminals.list_terminals(netlist, sites, floor, planes, fixed_pins)
    in_cells = terminals.nodes_in_cells(netlist, sites, planes[grid.MET1])
    nodes = grid.build_nodes(floor, planes, obstacles, in_cells, len(table.terminals))
    graph = _graph(nodes, planes, table)
    wanted = {name: groups for name, groups in table.wanted.items() if len(groups) > 1}
    alone = {name: groups[0] for name, groups in table.wanted.items() if len(groups) == 1}
    _reserve_unused(graph, [group for group in alone.values() if group != terminals.EDGE_GROUP])

    nets = _nets(list(wanted.values()))
    if not _negotiate(graph, nets, patience):
        return None
    routes = Routes(
        _as_routed(netlist, graph, nets, list(wanted)),
        planes,
        graph,
        list(wanted),
        *_unpacked(nets),
    )
    unused_ports = [name for name, group in alone.items() if group == terminals.EDGE_GROUP]
    return routes if _add_unused_ports(routes, unused_ports) else None


def _graph(nodes: np.ndarray, planes: tuple[grid.Plane, ...], table: terminals.Terminals) -> Graph:
    accesses, first_terminal = table.accesses, planes[-1].end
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
    return Graph(
        nodes,
        np.array([len(plane.stops) for plane in planes]),
        first_access,
        accesses,
        table.terminals,
        first_terminal,
        table.groups,
        np.zeros(1, SETTINGS),
        np.empty(4 * len(nodes), np.int64),
    )


def _reserve_unused(graph: Graph, groups: list[int]) -> None:
    """Keeps vias from claiming the metal of an output that nothing uses."""
    owners = graph.terminals[graph.accesses["terminal"]]
    is_unused = np.isin(owners["group"], groups) & (owners["kind"] == terminals.ON_METAL)
    graph.nodes["users"][graph.accesses["node"][is_unused]] = 1


def _nets(wanted: list[list[int]]) -> Nets:
    groups = np.array([group for net in wanted for group in net], np.int64)
    return Nets(
        np.cumsum([0, *map(len, wanted)]),
        groups,
        np.full(len(groups), -1),
        np.tile(np.array(WIRE_COSTS, np.float32) * MICRONS, (len(wanted), 1)),
        np.ones(len(wanted), bool),
        *_blank_routes(len(wanted)),
    )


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
    settings["greed"], settings["history_step"] = E("GREED", 1.4), E("HIST", 0.15)
    t = time.process_time()
    for turn in range(int(patience)):
        settings["crowding"] = min(E("P0", 0.6) * E("PG", 1.15) ** turn, E("PMAX", 12))
        settings["margin"] = 6 + turn / 4
        depth = int(random.choice([E("D0", 6), E("D1", 20), E("D2", 200)]))
        conflicts = repair_nets(
            graph, workspace, nets, random.permutation(len(nets.is_faulty)), depth
        )
        if time.process_time() - t > E("TMAX", 1e9): patience = turn + 1
        if E("V", 0) > 1 and (turn < 3 or turn % 10 == 0 or not conflicts):
            print(
                "   turn",
                turn,
                conflicts,
                nets.is_faulty.sum(),
                settings["expanded"] // 1000,
                round(time.process_time() - t, 1),
                flush=True,
            )
        if (
            conflicts in (0, WALLED_IN)
            or turn == patience - 1
            or (turn > 7 and conflicts > E("AB", 60) * len(nets.is_faulty) / turn**1.3)
        ):
            if E("V", 0):
                _debug(graph, turn, conflicts, nets)
            return conflicts == 0
    return False


def _debug(graph, turn, conflicts, nets):
    n = graph.nodes
    live = n["flags"] & 3 != 0
    print(
        "   end",
        turn,
        conflicts,
        "use",
        [
            round(float((n["users"][live & (n["level"] == l)] > 0).mean()), 2)
            for l in range(5)
            if (live & (n["level"] == l)).any()
        ],
        "over",
        np.bincount(n["level"][n["users"] > 1], minlength=6),
        graph.settings[0]["expanded"] // 1000000,
    )
    ed, cl = map(np.concatenate, _unpacked(nets)); a, b = n[ed[:, 0]], n[ed[:, 1]]; same = a["level"] == b["level"]
    d = (np.abs(a["x"].astype(int) - b["x"]) + np.abs(a["y"].astype(int) - b["y"])) * 0.04; jog = same & (ed[:, 1] - ed[:, 0] > 1)
    print("       wire", np.bincount(a["level"][same], d[same]).round(), round(d[same].sum()), "jogs", jog.sum(), "vias", np.bincount(a["level"][~same & (b["level"] < 5)]), "claimed", round((np.bincount(n["level"][cl])[:5] * [.48, .48, .42, .48, .63]).sum()), "cap", round((np.bincount(n["level"][live])[:5] * [.48, .48, .42, .48, .63]).sum()), "diodes", (graph.terminals["kind"][cl[cl >= graph.first_terminal] - graph.first_terminal] == 4).sum())
    if E("PIC", 0):
        import matplotlib

        matplotlib.use("Agg")
        import matplotlib.pyplot as plt

        f, a = plt.subplots(2, 4, figsize=(20, 12))
        for l in range(1, 5):
            m = n[live & (n["level"] == l)]
            H = lambda w: np.histogram2d(m["y"], m["x"], 30, weights=w)[0]
            a[0, l - 1].imshow(H(m["users"] > 0) / H(None), origin="lower", vmin=0, vmax=1)
            plt.colorbar(a[1, l - 1].imshow(H(m["history"]) / H(None), origin="lower"))
        f.savefig("/tmp/lead/cong.png", dpi=60, bbox_inches="tight")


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
