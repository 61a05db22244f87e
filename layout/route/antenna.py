"""Finds wires that would gather enough charge during etching to harm the gates on them."""

import numpy as np

from modpla.layout.compiled import helper
from modpla.layout import frame, process
from modpla.layout.route.grid import CLAIMED, MET1, MET4, NEXT, TERMINAL, THICK_PITCH
from modpla.layout.route.search import Graph
from modpla.layout.route.tree import REMOVED, Tree, find, unite

MARGIN = 1.12  # for pads, for wire ends and for the cells' own metal
# The sidewall area that one node adds, by level.
SIDEWALL = tuple(
    2 * MARGIN * process.THICKNESS[layer] * (THICK_PITCH if level == MET4 else frame.PITCH)
    for level, layer in enumerate(process.CONDUCTORS)
)
BARE_RATIO = min(process.ANTENNA_RATIO[layer] for layer in process.CONDUCTORS[MET1:])
DRAINED_RATIO = min(process.ANTENNA_RELIEF[layer][0] for layer in process.CONDUCTORS[MET1:])


@helper
def find_antenna(graph: Graph, tree: Tree) -> tuple[int, int, bool]:
    """Returns the level of the lowest faulty piece of a net, or -1, and the piece's root.

    The last value tells whether diffusion drains the piece already. A piece is all that is joined
    when its level is etched. The net's claims must be flagged.
    """
    nodes, claims = graph.nodes, tree.claims[: tree.counts[0].claims]
    for node in claims:
        tree.joints[node].parent = node
    terminals = claims[claims >= graph.first_terminal]
    rows = graph.terminals[terminals - graph.first_terminal]
    for level in range(MET1, MET4 + 1):
        for node in claims:
            flags = nodes[node].flags
            if nodes[node].level <= level and flags & NEXT and nodes[node + 1].flags & CLAIMED:
                unite(tree, node, node + 1)
        for edge in range(tree.counts[0].edges):
            a, b = tree.edges[edge, 0], tree.edges[edge, 1]
            if a != REMOVED and nodes[a if nodes[b].level == TERMINAL else b].level <= level:
                unite(tree, a, b)
        roots = np.array([find(tree, node) for node in terminals])
        sidewalls = np.zeros(len(roots))
        for node in claims:
            if nodes[node].level == level:
                root = find(tree, node)
                for index in range(len(roots)):
                    if roots[index] == root:
                        sidewalls[index] += SIDEWALL[level]
                        break
        for index in np.flatnonzero(sidewalls):
            gate_area, is_drained = 0.0, False
            for other in range(len(roots)):
                if roots[other] == roots[index]:
                    gate_area += rows[other].gate_area
                    is_drained |= rows[other].drains != 0
            if 0 < gate_area * (DRAINED_RATIO if is_drained else BARE_RATIO) < sidewalls[index]:
                return level, roots[index], is_drained
    return -1, -1, False
