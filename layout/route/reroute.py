"""Reroutes the parts of each net that it shares with another, and keeps all the rest."""

from typing import NamedTuple

import numpy as np
from numba.typed import List

from modpla.layout.compiled import helper, inlined, kernel, tight, widen
from modpla.layout.route.antenna import find_antenna
from modpla.layout.route.bins import BIN
from modpla.layout.route.grid import CLAIMED, DETACHED, REACHED, TERMINAL
from modpla.layout.route.runs import NONE
from modpla.layout.route.search import (
    BARRED,
    GUIDED,
    MICRONS,
    NO_GROUP,
    Graph,
    Target,
    distance,
    group_target,
    search,
)
from modpla.layout.route.terminals import DIODE_GROUP, FAR
from modpla.layout.route.tree import (
    REMOVED,
    Tree,
    add_edge,
    edge_claims,
    find,
    gather_claims,
    peel,
    prune,
    remove_edge,
    unite,
)

WALLED_IN = -1  # in place of a count of conflicts: no path leads to some terminal
# Until the routes have calmed down, most diodes would be placed in vain.
ANTENNA_TURN = 6
HISTORY_STEP = 0.15
STRAYING = 0.15  # the price of a node beside its corridor
SCRATCH = 32  # more than the accesses of any terminal, and the steps from any node
ANTENNA_DEPTH = 100  # edges ripped up on each side of a wire that no diode cures
ANTENNA_AVERSION = 1.5  # how much dearer that makes the wire's level to its net
AFRESH_AVERSION, MOST_AVERSION = 6.0, 1000.0  # past the first, the whole net is ripped up


class Nets(NamedTuple):
    starts: np.ndarray  # of each net's part of `wanted` and `anchors`
    wanted: np.ndarray  # groups
    anchors: np.ndarray  # the terminal's node that meets each want, or -1
    wire_costs: np.ndarray  # by net and level
    aversions: np.ndarray  # factors on those, which steer a net away from its antennas
    antennas: np.ndarray  # a node of one that must be rerouted, or NONE
    use_well_diodes: np.ndarray
    corridor_starts: np.ndarray  # for each want
    corridors: np.ndarray
    is_suspect: np.ndarray  # may share a node
    owners: np.ndarray  # for each node, the XOR of the nets that claim it
    edges: List
    claims: List


@kernel
def reroute_nets(
    graph: Graph, tree: Tree, nets: Nets, order: np.ndarray, depth: int, turn: int
) -> int:
    """Gives each net in conflict one turn. Returns the number of conflicts that it met."""
    nodes = graph.nodes
    scratch, costs = np.empty(SCRATCH, np.int64), np.empty(SCRATCH, np.float32)
    conflicts = 0
    for net in order:
        found = widen(len(nets.edges[net]) == 0 or nets.antennas[net] != NONE)
        if nets.is_suspect[net]:
            found += _conflicts(nodes, nets.claims[net])
            nets.is_suspect[net] = False
        conflicts += found
        if not found and turn != ANTENNA_TURN:
            continue
        for node in nets.claims[net]:
            nodes[node].users -= 1
            nets.owners[node] ^= net
            if nodes[node].users:
                nodes[node].history += HISTORY_STEP
        if nets.antennas[net] != NONE and nets.aversions[net].max() > AFRESH_AVERSION:
            nets.edges[net] = nets.edges[net][:0].copy()
        wire_costs = nets.wire_costs[net] * nets.aversions[net]
        cut_ends = _rip_up(graph, tree, nets, net, depth, scratch)
        if not _reconnect(graph, tree, nets, net, cut_ends, wire_costs, scratch, costs):
            return WALLED_IN
        prune(tree)
        for node in tree.reached[: tree.counts[0].reached]:
            if tree.joints[node].degree == 0:
                nodes[node].flags &= ~REACHED
        gather_claims(graph, tree, scratch)
        if turn >= ANTENNA_TURN:
            in_wells = nets.use_well_diodes[net]
            nets.antennas[net] = _drain_antennas(graph, tree, in_wells, wire_costs, scratch, costs)
        if nets.antennas[net] != NONE:
            aversions, level = nets.aversions[net], nodes[nets.antennas[net]].level
            aversions[level] = min(ANTENNA_AVERSION * aversions[level], MOST_AVERSION)
        _store(graph, tree, nets, net)
    return conflicts


@tight
def _conflicts(nodes: np.ndarray, claims: np.ndarray) -> int:
    count = 0
    for node in claims:
        count += nodes[node].users > 1
    return count


@helper
def _rip_up(
    graph: Graph, tree: Tree, nets: Nets, net: int, depth: int, scratch: np.ndarray
) -> np.ndarray:
    """Loads a net without its contested edges and `depth` more, and returns the cut ends."""
    anchors, edges = nets.anchors[nets.starts[net] : nets.starts[net + 1]], nets.edges[net]
    for edge in range(len(edges)):
        add_edge(tree, edges[edge, 0], edges[edge, 1])
    for anchor in anchors:
        if anchor >= 0:
            tree.joints[anchor].is_anchor = True
    cut_ends, cuts = np.empty(2 * len(edges), np.int32), 0
    is_antenna = np.empty(len(cut_ends), np.bool_)
    for edge in range(tree.counts[0].edges):
        a, b = tree.edges[edge, 0], tree.edges[edge, 1]
        for index in range(edge_claims(graph, a, b, scratch) if a != REMOVED else 0):
            node = scratch[index]
            if node >= 0 and (graph.nodes[node].users or node == nets.antennas[net]):
                remove_edge(tree, edge)
                is_antenna[cuts : cuts + 2] = node == nets.antennas[net]
                cut_ends[cuts], cut_ends[cuts + 1], cuts = a, b, cuts + 2
                break
    for cut in range(cuts):
        cut_ends[cut] = peel(tree, cut_ends[cut], ANTENNA_DEPTH if is_antenna[cut] else depth)
    for want, anchor in enumerate(anchors):
        if anchor >= 0 and tree.joints[anchor].degree == 0:
            tree.joints[anchor].is_anchor, anchors[want] = False, -1
    for node in edges[:, 1]:
        if node >= graph.first_terminal and tree.joints[node].degree:
            tree.joints[node].is_anchor = True  # a diode stays, as finding one is slow
    count = 0
    for cut_end in cut_ends[:cuts]:
        cut_ends[count], count = cut_end, count + (tree.joints[cut_end].degree > 0)
    return cut_ends[:count]


@inlined
def _reach(graph: Graph, tree: Tree, node: int) -> None:
    if not graph.nodes[node].flags & REACHED:
        graph.nodes[node].flags = graph.nodes[node].flags & ~DETACHED | REACHED
        tree.reached[tree.counts[0].reached] = node
        tree.counts[0].reached += 1


@tight
def _reach_piece(graph: Graph, tree: Tree, kept: int, member: int) -> None:
    root = find(tree, member)
    for edge in range(kept):
        if tree.edges[edge, 0] != REMOVED and find(tree, tree.edges[edge, 0]) == root:
            _reach(graph, tree, tree.edges[edge, 0])
            _reach(graph, tree, tree.edges[edge, 1])


@tight
def _detach(graph: Graph, tree: Tree) -> None:
    for edge in range(tree.counts[0].edges):
        for end in range(2 if tree.edges[edge, 0] != REMOVED else 0):
            node = tree.joints[tree.edges[edge, end]].parent = tree.edges[edge, end]
            graph.nodes[node].flags |= DETACHED
    for edge in range(tree.counts[0].edges):
        if tree.edges[edge, 0] != REMOVED:
            unite(tree, tree.edges[edge, 0], tree.edges[edge, 1])


@tight
def _add_path(graph: Graph, tree: Tree, node: int) -> int:
    """Adds the path that a search found, and returns its source."""
    _reach(graph, tree, node)
    while graph.nodes[node].origin >= 0:
        origin = graph.nodes[node].origin
        add_edge(tree, node, origin)
        _reach(graph, tree, origin)
        node = origin
    return node


@tight
def _mark(graph: Graph, corridor: np.ndarray, beside: float, within: float) -> None:
    """A corridor runs from its target back to the net."""
    (height, width), settings = graph.corridor.shape, graph.settings[0]
    for is_within in range(2):
        bends = 0
        for index, place in enumerate(corridor):
            y, x = divmod(place, width)
            direct = abs(y - corridor[0] // width) + abs(x - corridor[0] % width)
            bends += index > 1 and place + corridor[index - 2] != 2 * corridor[index - 1]
            ahead = settings.greed * (index - direct) * BIN / 1000 + settings.bend * bends
            for row in range(max(y - 1 + is_within, 0), min(y + 2 - is_within, height)):
                for column in range(max(x - 1 + is_within, 0), min(x + 2 - is_within, width)):
                    graph.corridor[row, column].straying = within if is_within else beside
                    graph.corridor[row, column].ahead = ahead


@helper
def _reconnect(
    graph: Graph,
    tree: Tree,
    nets: Nets,
    net: int,
    cut_ends: np.ndarray,
    wire_costs: np.ndarray,
    scratch: np.ndarray,
    costs: np.ndarray,
) -> bool:
    """Grows one piece of the net to the nearest thing that it lacks, until it lacks nothing."""
    nodes, counts, kept = graph.nodes, tree.counts[0], tree.counts[0].edges
    first, wants = nets.starts[net], nets.starts[net + 1] - nets.starts[net]
    anchors, top = nets.anchors[first : first + wants], len(graph.levels) - 1
    targets = [group_target(graph, group) for group in nets.wanted[first : first + wants]]
    for cut_end in cut_ends:
        x, y, level = widen(nodes[cut_end].x), widen(nodes[cut_end].y), nodes[cut_end].level
        targets.append(
            Target(NO_GROUP, widen(graph.pin_level if level == TERMINAL else level), x, y, x, y)
        )
    _detach(graph, tree)
    for edge in range(kept):
        if counts.reached == 0 and tree.edges[edge, 0] != REMOVED:
            _reach_piece(graph, tree, kept, tree.edges[edge, 0])

    root = graph.groups[targets[0].group]
    sources = (graph.first_terminal + np.arange(root.start, root.end)).astype(np.int32)
    gaps, measured = np.full(len(targets), FAR), 0
    while True:
        is_fresh = counts.reached == 0
        sources = sources if is_fresh else tree.reached[: counts.reached]
        best = -1
        for i in range(1 if is_fresh else 0, len(targets)):
            if kept == 0 and best >= 0:  # a new route keeps to the order of its guides
                break
            if anchors[i] < 0 if i < wants else nodes[cut_ends[i - wants]].flags & DETACHED != 0:
                for node in sources[measured:]:
                    gaps[i] = min(gaps[i], distance(nodes[node], targets[i]))
                best = i if best < 0 or gaps[i] < gaps[best] else best
        if best < 0:
            return True
        measured, found = counts.reached, -1
        if kept == 0:
            start, end = nets.corridor_starts[first + best : first + best + 2]
            corridor = nets.corridors[start:end]
            _mark(graph, corridor, STRAYING, 0.0)
            found = search(graph, sources, targets[best], GUIDED, wire_costs, top, scratch, costs)
            _mark(graph, corridor, BARRED, BARRED)
        for radius in (gaps[best] * 9 // 8 + int(graph.settings[0].margin / MICRONS), FAR):
            if found < 0:
                found = search(
                    graph, sources, targets[best], radius, wire_costs, top, scratch, costs
                )
        if found < 0:
            return False
        if nodes[found].flags & DETACHED:
            _reach_piece(graph, tree, kept, found)
        else:
            tree.joints[found].is_anchor, anchors[best] = True, found
        source = _add_path(graph, tree, found)
        if is_fresh:
            tree.joints[source].is_anchor, anchors[0] = True, source


@helper
def _drain_antennas(
    graph: Graph,
    tree: Tree,
    in_wells: bool,
    wire_costs: np.ndarray,
    scratch: np.ndarray,
    costs: np.ndarray,
) -> int:
    """Ties each antenna to a diode. Returns a node of one that this does not cure, or NONE."""
    diodes, last = group_target(graph, DIODE_GROUP), (NONE, NONE)
    has_sites = graph.groups[DIODE_GROUP].end > graph.groups[DIODE_GROUP].start
    while True:
        blamed, sources, top = find_antenna(graph, tree, in_wells)
        if blamed == NONE or not has_sites or len(sources) == 0 or last == (blamed, sources[0]):
            return blamed
        last = (blamed, widen(sources[0]))
        found = search(graph, sources, diodes, FAR, wire_costs, top, scratch, costs)
        if found < 0:
            return blamed
        _add_path(graph, tree, found)
        gather_claims(graph, tree, scratch)


@helper
def _store(graph: Graph, tree: Tree, nets: Nets, net: int) -> None:
    """Records the net's route, and leaves the tree and the nodes' flags blank for the next."""
    counts = tree.counts[0]
    edges = tree.edges[: counts.edges]
    nets.edges[net] = edges[edges[:, 0] != REMOVED]
    nets.claims[net] = tree.claims[: counts.claims].copy()
    for node in nets.claims[net]:
        if graph.nodes[node].users:
            nets.is_suspect[net] = True
        if graph.nodes[node].users == 1:
            nets.is_suspect[nets.owners[node]] = True
        graph.nodes[node].users += 1
        nets.owners[node] ^= net
        graph.nodes[node].flags &= ~(CLAIMED | REACHED | DETACHED)
        tree.joints[node].degree = tree.joints[node].edges = tree.joints[node].is_anchor = 0
    counts.edges = counts.reached = counts.claims = 0
