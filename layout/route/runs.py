"""A routed net as runs of wire and the links between them, which is how antennas are judged."""

import numpy as np

from modpla.layout.compiled import helper, inlined, widen
from modpla.layout.route.grid import ACCESS, CLAIMED, NEXT, TERMINAL
from modpla.layout.route.search import VIAS, WIRES, Graph
from modpla.layout.route.tree import REMOVED, Tree, find, unite
from modpla.layout.verify.drc.exposure import LINK

# A stretch of wire on one level, or a terminal, or the top of a via that parts its wire. That last
# one `is_barrier`, and belongs to the level below while that is etched. `parent` joins runs into
# pieces.
RUN = np.dtype(
    [(name, "i4") for name in ("level", "parent", "is_terminal", "is_barrier", "is_drained")]
    + [("gates", "f4")]
)
NONE = -1


@helper
def list_runs(
    graph: Graph, tree: Tree, claims: np.ndarray, in_wells: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The net's runs, the run of each claim, the links between runs, and the gate area that each
    run needs in each of the graph's etches. A link is a via, or a step off a barrier."""
    nodes, joints = graph.nodes, tree.joints
    for node in claims:
        joints[node].parent, joints[node].run = node, NONE
    links = np.empty(2 * (tree.counts[0].edges + len(claims)), LINK)
    is_over = np.zeros(len(links), np.bool_)
    count = _list_vias(graph, tree, links, is_over)
    count, gaps = _join_wires(graph, tree, claims, links, count)

    runs, run_of, total = np.zeros(len(claims) + gaps, RUN), np.empty(len(claims), np.int32), gaps
    for node in claims:
        if joints[node].parent == node:
            run = runs[total]
            run.level, run.is_barrier = nodes[node].level, joints[node].run != NONE
            joints[node].run, total = total, total + 1
            if run.level == TERMINAL:
                terminal = graph.terminals[node - graph.first_terminal]
                run.level, run.is_terminal, run.gates = 0, True, terminal.gate_area
                run.is_drained = terminal.is_drained or (terminal.has_well_diode and in_wells)
    needs = np.zeros((len(graph.levels), 2, total), np.float32)
    for index, node in enumerate(claims):
        run_of[index], level = joints[find(tree, node)].run, nodes[node].level
        if level != TERMINAL:
            needs[level, WIRES, run_of[index]] += graph.etches[level, WIRES].antenna
    for index, link in enumerate(links[:count]):
        link.lower = joints[find(tree, link.lower)].run
        run = runs[link.lower]
        if link.upper < 0:  # the gaps are the first runs
            link.upper = ~link.upper
            runs[link.upper].level = run.level
        else:
            link.upper = joints[find(tree, link.upper)].run
        if run.is_terminal and not (run.gates or run.is_drained):
            continue  # a port has no vias
        for level in range(run.level, runs[link.upper].level):
            cuts = graph.levels[level].via_cuts if is_over[index] else 1
            needs[level, VIAS, link.lower] += cuts * graph.etches[level, VIAS].antenna
    return runs[:total], run_of, links[:count], needs


@inlined
def _list_vias(graph: Graph, tree: Tree, links: np.ndarray, is_over: np.ndarray) -> int:
    """Returns how many there are. A barrier's joint gets the number of its via, as `run`."""
    nodes, count = graph.nodes, 0
    for edge in range(tree.counts[0].edges):
        a, b = tree.edges[edge, 0], tree.edges[edge, 1]
        if a != REMOVED and nodes[a].level != nodes[b].level:
            via, is_terminal = links[count], nodes[b].level == TERMINAL
            via.lower, via.upper = (b, a) if is_terminal else (a, b)
            is_over[count], via.is_stacked = _overlaps(graph, via.lower, via.upper)
            is_port = is_terminal and graph.terminals[b - graph.first_terminal].pin < 0
            below = nodes[via.upper].level - 1
            if below >= 0 and graph.levels[below].via_parts and not is_port:
                tree.joints[via.upper].run = count
            count += 1
    return count


@inlined
def _join_wires(
    graph: Graph, tree: Tree, claims: np.ndarray, links: np.ndarray, count: int
) -> tuple[int, int]:
    """Unites neighbours on a level, or links them at a barrier. Counts the links and gaps.

    A gap is the wire between two barriers side by side. It has no node, so links name it by the
    complement of its number.
    """
    nodes, joints, gaps = graph.nodes, tree.joints, 0
    for step in range(len(claims) + tree.counts[0].edges):
        if step < len(claims):  # along a track
            a, b = claims[step], claims[step] + 1
            is_wire = nodes[a].flags & NEXT != 0 and nodes[b].flags & CLAIMED != 0
        else:  # a jog
            a, b = tree.edges[step - len(claims), 0], tree.edges[step - len(claims), 1]
            is_wire = a != REMOVED and nodes[a].level == nodes[b].level and b != a + 1
        if is_wire and joints[a].run == joints[b].run:
            unite(tree, a, b)
        elif is_wire:
            is_gap = joints[a].run != NONE and joints[b].run != NONE
            for end in (widen(a), widen(b)):
                if joints[end].run != NONE:
                    link, count = links[count], count + 1
                    link.lower, link.upper = end, ~gaps if is_gap else a + b - end
                    link.is_stacked = links[joints[end].run].is_stacked
            gaps += is_gap
    return count, gaps


@inlined
def _overlaps(graph: Graph, lower: int, upper: int) -> tuple[bool, bool]:
    """Whether a via, or the way up from a terminal, may lie over a contact, and whether Magic may
    slip up it."""
    nodes, is_terminal = graph.nodes, lower >= graph.first_terminal
    level = graph.levels[graph.pin_level if is_terminal else nodes[lower].level]
    is_over = is_stacked = False
    if is_terminal:
        is_over, is_stacked = True, graph.terminals[lower - graph.first_terminal].is_off_contact
    else:
        # A wide via need not lie on its node, so it can also overlap one on the node beside.
        for step in range(-level.via_is_wide, level.via_is_wide + 1):
            below, access = nodes[lower + step], graph.first_access[lower + step]
            is_over |= below.flags & ACCESS != 0
            is_over |= below.down >= 0 and nodes[below.down].flags & below.flags & CLAIMED != 0
            while access >= 0:
                is_stacked |= graph.terminals[graph.accesses[access].terminal].is_off_contact
                access = graph.accesses[access].next
    is_stacked |= is_over and not level.via_walls_in
    above = graph.levels[nodes[upper].level].via_is_wide
    for step in range(-above, above + 1):
        over = nodes[upper + step]
        is_stacked |= over.up >= 0 and nodes[over.up].flags & over.flags & CLAIMED != 0
    return is_over, is_stacked
