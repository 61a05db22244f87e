"""A* from the part of a net that is already routed to its next target. Costs are in microns."""

from typing import NamedTuple

import numpy as np

from modpla.layout.compiled import inlined, tight, widen
from modpla.layout.route.bins import BIN_SHIFT
from modpla.layout.route.grid import (
    ACCESS,
    CLAIMS_NEXT,
    CLAIMS_PREVIOUS,
    DETACHED,
    JOG_NEXT,
    JOG_PREVIOUS,
    NEXT,
    PREVIOUS,
    REACHED,
    RESERVED,
    TERMINAL,
    UNIT,
)
from modpla.layout.route.terminals import BY_VIA, EDGE_GROUP, FAR

MICRONS = UNIT / 1000
JOG_COST, JOG_LENGTH = 2.0, 1.5  # the latter in microns of the net's wire on the pins' level
PIN_VIA_COST = 0.6
CLIMB_COST = 1.1  # expected, for each level between a node and its target
NODE_COST = 0.45
NO_GROUP = -1
GUIDED = FAR + 1  # in place of a radius: keep to the corridor
BARRED = 2.0**30  # a bin outside the corridor

# `search` counts searches, so that no search has to clear the nodes.
SETTINGS = np.dtype(
    [("search", "i4"), ("crowding", "f4"), ("greed", "f4"), ("margin", "f4"), ("bend", "f4")]
)
# While a layer is etched, each node or via on it needs `antenna` µm² of gate, or a share of that if
# diffusion drains it. Each terminal with diffusion also counts as `drain_gates` µm² of gate.
ETCH = np.dtype([(name, "f4") for name in ("antenna", "drained_share", "drain_gates")])
WIRES, VIAS = range(2)
# `stride` is the number of nodes in one track. The via is the one that leads up. Over a contact,
# Magic counts it as up to `via_cuts`, and it `walls_in` that contact if it juts out on all sides.
# If it is as wide as its upper pad, it `parts` the wire there for Magic.
LEVEL = np.dtype(
    [(name, "i4") for name in ("stride", "via_is_wide", "via_cuts", "via_walls_in", "via_parts")]
    + [("via_cost", "f4")]
)
# For a search that has a corridor: the price of a step in each bin, and what the corridor's detours
# and bends from there on will cost.
CORRIDOR = np.dtype([("straying", "f4"), ("ahead", "f4")])


class Graph(NamedTuple):
    nodes: np.ndarray
    levels: np.ndarray
    etches: np.ndarray  # by level, of its WIRES and its VIAS
    pin_level: int
    first_access: np.ndarray  # of each node
    accesses: np.ndarray
    terminals: np.ndarray
    first_terminal: int  # its node
    groups: np.ndarray
    settings: np.ndarray
    heap: np.ndarray
    corridor: np.ndarray  # by y and x


class Target(NamedTuple):
    group: int
    level: int
    left: int
    bottom: int
    right: int
    top: int


@inlined
def group_target(graph: Graph, group: int) -> Target:
    row = graph.groups[group]
    box = widen(row.left), widen(row.bottom), widen(row.right), widen(row.top)
    return Target(widen(group), widen(row.level), *box)


@inlined
def distance(node: np.record, target: Target) -> int:
    x, y = widen(node.x), widen(node.y)
    if target.group == EDGE_GROUP:
        return max(min(x - target.left, target.right - x, y - target.bottom, target.top - y), 0)
    return max(target.left - x, x - target.right, 0) + max(target.bottom - y, y - target.top, 0)


@inlined
def via_claims(nodes: np.ndarray, end: int) -> tuple[int, int]:
    """The nodes beside one end of a wide via, or -1."""
    flags = nodes[end].flags
    return end - 1 if flags & CLAIMS_PREVIOUS else -1, end + 1 if flags & CLAIMS_NEXT else -1


@inlined
def _congestion_cost(nodes: np.ndarray, node: int, crowding: float) -> float:
    if node < 0:
        return 0.0
    history = nodes[node].history
    return history + (NODE_COST + history) * crowding * nodes[node].users


@inlined
def _bin(graph: Graph, node: np.record) -> np.record:
    return graph.corridor[(node.y >> BIN_SHIFT) + 1, (node.x >> BIN_SHIFT) + 1]


@inlined
def _access_cost(graph: Graph, access: int, crowding: float) -> float:
    row = graph.accesses[access]
    via = PIN_VIA_COST if graph.terminals[row.terminal].kind == BY_VIA else 0.0
    return via + _congestion_cost(graph.nodes, row.extra, crowding)


@inlined
def _push(heap: np.ndarray, size: int, priority: float, node: int) -> int:
    key, at = widen(min(priority * 256, 2e9)) << 32 | node, size
    while at > 0 and heap[(at - 1) >> 1] > key:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = key
    return size + 1


@inlined
def _pop(heap: np.ndarray, size: int) -> int:
    node, key, at = heap[0] & 0xFFFFFFFF, heap[size - 1], 0
    while 2 * at + 2 < size:
        child = 2 * at + 1 + (heap[2 * at + 2] < heap[2 * at + 1])
        if heap[child] >= key:
            break
        heap[at], at = heap[child], child
    heap[at] = key
    return node


@inlined
def _is_goal(graph: Graph, terminal: int, target: Target) -> bool:
    flags = graph.nodes[graph.first_terminal + terminal].flags
    is_wanted = graph.terminals[terminal].group == target.group and flags & REACHED == 0
    return is_wanted or flags & DETACHED != 0


@tight
def search(
    graph: Graph,
    sources: np.ndarray,
    target: Target,
    radius: int,
    wire_costs: np.ndarray,
    top_level: int,
    steps: np.ndarray,
    step_costs: np.ndarray,
) -> int:
    """Returns the node that it found, whose `origin` leads back to a source, or else -1.

    It ends at a terminal of the target's group, or on any piece of the net that is detached. It
    stays within `radius` of the target, unless that is FAR or GUIDED. The last two arguments
    are scratch space.
    """
    nodes, heap, settings = graph.nodes, graph.heap, graph.settings[0]
    settings.search += 2
    opened, closed = settings.search, settings.search + 1
    crowding, greed = settings.crowding, settings.greed * MICRONS
    size, margin, is_guided = 0, int(settings.margin / MICRONS), radius == GUIDED
    is_free = radius >= FAR
    # A net that shuns its antennas' levels must not cross all other wires in jogs instead.
    jog_cost = max(JOG_COST, JOG_LENGTH * wire_costs[graph.pin_level] / MICRONS)
    for source in sources:
        start = nodes[source]
        remaining = distance(start, target)
        if remaining <= radius and not (is_guided and _bin(graph, start).straying == BARRED):
            start.cost = 0 if start.flags & REACHED else _congestion_cost(nodes, source, crowding)
            start.search, start.origin = opened, -1
            ahead = _bin(graph, start).ahead * is_guided
            size = _push(heap, size, start.cost + greed * remaining + ahead, source)

    while 0 < size < len(heap) - len(steps):
        node = _pop(heap, size)
        size -= 1
        here = nodes[node]
        if here.search == closed:
            continue
        here.search = closed
        level, flags, count = here.level, here.flags, 0
        if not is_free:
            # Having come this near, it does not go far back to avoid congestion.
            radius = min(radius, distance(here, target) + 2 * margin)
        if flags & DETACHED or (level == TERMINAL and here.origin >= 0):
            return node
        if level == TERMINAL:
            terminal = graph.terminals[node - graph.first_terminal]
            for access in range(terminal.start, terminal.end):
                steps[count] = graph.accesses[access].node
                step_costs[count] = _access_cost(graph, access, crowding)
                count += 1
        elif not flags & RESERVED or here.origin < 0 or here.origin >= graph.first_terminal:
            for flag, step in ((NEXT, 1), (PREVIOUS, -1)):
                if flags & flag:
                    there = nodes[node + step]
                    length = widen(there.x) - here.x + widen(there.y) - here.y
                    steps[count], step_costs[count] = node + step, abs(length) * wire_costs[level]
                    count += 1
            for flag, step in ((JOG_NEXT, 1), (JOG_PREVIOUS, -1)):
                if flags & flag:
                    steps[count], step_costs[count] = (
                        node + step * graph.levels[level].stride,
                        jog_cost,
                    )
                    count += 1
            for other, lower in ((here.up, widen(level)), (here.down, widen(level) - 1)):
                if other >= 0 and lower < top_level:
                    cost = graph.levels[lower].via_cost
                    if graph.levels[lower].via_is_wide:
                        for claim in via_claims(nodes, node) + via_claims(nodes, other):
                            cost += _congestion_cost(nodes, claim, crowding)
                    steps[count], step_costs[count] = other, cost
                    count += 1
        access = graph.first_access[node] if flags & ACCESS else -1
        while access >= 0:
            if _is_goal(graph, graph.accesses[access].terminal, target):
                steps[count] = graph.first_terminal + graph.accesses[access].terminal
                step_costs[count] = _access_cost(graph, access, crowding)
                count += 1
            access = graph.accesses[access].next

        for index in range(count):
            step = steps[index]
            there = nodes[step]
            if there.search == closed or there.flags & REACHED:
                continue
            if there.flags & RESERVED and level != TERMINAL and not there.flags & DETACHED:
                owner = graph.accesses[graph.first_access[step]].terminal
                if not _is_goal(graph, owner, target):
                    continue
            cost = here.cost + step_costs[index] + _congestion_cost(nodes, step, crowding)
            if is_guided:
                cost += _bin(graph, there).straying
            if cost >= BARRED or (there.search == opened and there.cost <= cost):
                continue
            remaining = distance(there, target)
            if remaining <= radius:
                there.search, there.cost, there.origin = opened, cost, node
                if there.level != TERMINAL:
                    cost += greed * remaining + CLIMB_COST * abs(widen(there.level) - target.level)
                    cost += _bin(graph, there).ahead if is_guided else 0
                size = _push(heap, size, cost, step)
    return -1
