"""Finds wires that would gather enough charge during etching to harm the gates on them.

The rule judges each layer on the pieces of a net that are joined when it is etched. Magic's check
also follows stacked vias upwards, and so may take in all the pieces that hang from one upper wire.
Both readings are met here.
"""

import numpy as np

from modpla.layout import process
from modpla.layout.cells import frame
from modpla.layout.compiled import helper, tight
from modpla.layout.route.grid import CLAIMED, LI, MET1, MET4, NEXT, TERMINAL, THICK_PITCH
from modpla.layout.route.search import Graph
from modpla.layout.route.tree import REMOVED, Tree, find, unite

MARGIN = 1.12  # for pads, for wire ends and for the cells' own metal
# The gate area that one node needs, by level.
NODE_NEEDS = tuple(
    2 * MARGIN * process.THICKNESS[layer] * step / process.ANTENNA_RATIO[layer]
    for layer, step in zip(process.CONDUCTORS, [frame.PITCH] * MET4 + [THICK_PITCH], strict=True)
)
# How many times more a gate bears once diffusion drains its piece.
RELIEF = 1 + min(
    process.ANTENNA_RELIEF[layer][0] / process.ANTENNA_RATIO[layer]
    for layer in process.CONDUCTORS[MET1:]
)
# On li1 the relief grows with the diffusion instead, of which a drain has at least 0.07 µm².
LI_RELIEF = 0.07 * process.ANTENNA_RELIEF[process.LI][1] / process.ANTENNA_RATIO[process.LI]
# A stretch of wire on one level, or a terminal. `parent` joins runs into pieces.
RUN = np.dtype(
    [("level", "i4"), ("parent", "i4"), ("needs", "f4"), ("gates", "f4"), ("drains", "f4")]
)


@helper
def find_antenna(graph: Graph, tree: Tree) -> tuple[int, np.ndarray, int]:
    """The lowest level at which a net is faulty, or -1, and the nodes that a diode would cure.

    Last comes a node of the wire that is most to blame. The net's claims must be flagged.
    """
    claims = tree.claims[: tree.counts[0].claims]
    runs, run_of, vias = _runs(graph, tree, claims)
    totals, counted = np.empty((len(runs), 3)), np.empty(len(runs), np.int32)
    for level in range(MET4 + 1):
        for run in range(len(runs)):
            runs[run].parent, counted[run] = run, -1
        for lower, upper in vias:
            if (runs[lower].level <= level) == (runs[upper].level <= level):
                runs[_root(runs, lower)].parent = _root(runs, upper)
        totals[:] = 0
        for run in range(len(runs)):
            piece = _root(runs, run)
            totals[piece, 0] += runs[run].needs * (runs[run].level == level)
            totals[piece, 1] += runs[run].gates
            totals[piece, 2] += runs[run].drains
        culprit = _overloaded(totals, level)
        for lower, upper in vias:
            if culprit < 0 and runs[lower].level <= level < runs[upper].level:
                piece, above = _root(runs, lower), _root(runs, upper)
                for column in range(3 if counted[piece] != above else 0):
                    totals[above, column] += totals[piece, column]
                counted[piece] = above
        if culprit < 0:
            culprit = _overloaded(totals, level)
        if culprit >= 0:
            worst = _longest_run(runs, vias, culprit, level)
            sources, count, blamed = np.empty_like(claims), 0, -1
            for index, node in enumerate(claims):
                if tree.joints[node].degree and _root(runs, run_of[index]) == culprit:
                    sources[count], count = node, count + 1
                if tree.joints[node].degree and run_of[index] == worst:
                    blamed = node
            is_curable = level > LI and totals[culprit, 2] == 0
            return level, sources[: count * is_curable], blamed if blamed >= 0 else sources[0]
    return -1, claims[:0], -1


@tight
def _longest_run(runs: np.ndarray, vias: np.ndarray, piece: int, level: int) -> int:
    """Among those on a level that lie in a piece, or hang from it."""
    longest = -1
    for via in range(len(vias)):
        if _root(runs, vias[via, 0]) == piece or _root(runs, vias[via, 1]) == piece:
            for end in range(2):
                run = vias[via, end]
                is_longer = longest < 0 or runs[run].needs > runs[longest].needs
                longest = run if runs[run].level == level and is_longer else longest
    return longest


@tight
def _overloaded(totals: np.ndarray, level: int) -> int:
    for piece in range(len(totals)):
        needs, gates, drains = totals[piece, 0], totals[piece, 1], totals[piece, 2]
        relief = 1 + LI_RELIEF * drains if level == LI else RELIEF if drains else 1
        if 0 < gates * relief < needs:
            return piece
    return -1


@tight
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run].parent != run:
        runs[run].parent = runs[runs[run].parent].parent
        run = runs[run].parent
    return run


@helper
def _runs(
    graph: Graph, tree: Tree, claims: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The net's runs, the run of each claim, and the pairs of runs that vias join."""
    nodes, joints = graph.nodes, tree.joints
    for node in claims:
        joints[node].parent = node
    for node in claims:
        if nodes[node].flags & NEXT and nodes[node + 1].flags & CLAIMED:
            unite(tree, node, node + 1)
    vias, count = np.empty((tree.counts[0].edges, 2), np.int32), 0
    for edge in range(tree.counts[0].edges):
        a, b = tree.edges[edge, 0], tree.edges[edge, 1]
        if a != REMOVED and nodes[a].level != nodes[b].level:
            vias[count, 0], vias[count, 1] = (b, a) if nodes[b].level == TERMINAL else (a, b)
            count += 1
        elif a != REMOVED and b != a + 1:
            unite(tree, a, b)

    runs, run_of, total = np.empty(len(claims), RUN), np.empty(len(claims), np.int32), 0
    for node in claims:
        if joints[node].parent == node:
            run, joints[node].run, total = runs[total], total, total + 1
            run.level, run.needs, run.gates, run.drains = nodes[node].level, 0, 0, 0
            if run.level == TERMINAL:
                terminal = graph.terminals[node - graph.first_terminal]
                run.level, run.gates, run.drains = LI, terminal.gate_area, terminal.drains
    for index, node in enumerate(claims):
        run_of[index] = joints[find(tree, node)].run
        if nodes[node].level != TERMINAL:
            runs[run_of[index]].needs += NODE_NEEDS[nodes[node].level]
    for via in range(count):
        for end in range(2):
            vias[via, end] = joints[find(tree, vias[via, end])].run
    return runs[:total], run_of, vias[:count]
