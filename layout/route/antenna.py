"""Finds routed wires that would gather enough charge during etching to harm the gates on them."""

import numpy as np

from modpla.layout.compiled import helper, inlined, tight
from modpla.layout.route.grid import ACCESS, CLAIMED, NEXT, TERMINAL
from modpla.layout.route.search import VIAS, WIRES, Graph
from modpla.layout.route.tree import REMOVED, Tree, find, unite
from modpla.layout.verify.drc.exposure import BARRED, LINK, PIECE, overloaded_pieces

# A stretch of wire on one level, or a terminal. `parent` joins runs into pieces.
RUN = np.dtype(
    [(name, "i4") for name in ("level", "parent", "is_terminal", "is_drained")] + [("gates", "f4")]
)
NONE = -1


@helper
def find_antenna(graph: Graph, tree: Tree, in_wells: bool) -> tuple[int, np.ndarray, int]:
    """A net's lowest antenna, if it has any. The net's claims must be flagged.

    `in_wells` is whether it may count on the diodes in the cells' wells.

    Returns a node of the wire that is most to blame, or NONE; the nodes from which a diode would
    cure it; and the highest level that the way to that diode may use.
    """
    claims = tree.claims[: tree.counts[0].claims]
    runs, run_of, vias, needs = _runs(graph, tree, claims, in_wells)
    smallest_gate = np.inf
    for run in runs:
        smallest_gate = min(smallest_gate, run.gates) if run.gates else smallest_gate
    for step in range(graph.etches.size):
        level, etched = step // 2, step % 2
        if needs[level, etched].sum() <= smallest_gate:
            continue
        links, etch = _join_pieces(runs, vias, level, graph.pin_level), graph.etches[level, etched]
        for with_diffusion in range(2):
            share = etch.drained_share if with_diffusion else 1.0
            credit = etch.drain_gates if with_diffusion else -BARRED
            pieces = _weigh_pieces(runs, needs[level, etched], level, share, credit)
            overloaded = overloaded_pieces(pieces, links)
            for start in range(len(runs)):
                if overloaded[start]:
                    cure = _piece_to_drain(pieces, links, start)
                    is_curable = with_diffusion == 0 or credit > 0  # each further diode helps
                    is_curable &= cure != start or level >= graph.pin_level
                    # Vias count most where they come up from the level below.
                    blamed = _longest_run(
                        runs, needs[max(level - etched, 0), WIRES], start if cure == start else NONE
                    )
                    if blamed == NONE:
                        blamed = _longest_run(runs, needs[level, WIRES], NONE)
                    sources, count, node_blamed = np.empty_like(claims), 0, NONE
                    for index, node in enumerate(claims):
                        if tree.joints[node].degree and _root(runs, run_of[index]) == cure:
                            sources[count], count = node, count + 1
                        if tree.joints[node].degree and run_of[index] == blamed:
                            node_blamed = node
                    top = level if cure == start else len(graph.levels) - 1
                    return node_blamed, sources[: count * is_curable], top
    return NONE, claims[:0], NONE


@helper
def _join_pieces(runs: np.ndarray, vias: np.ndarray, level: int, pin_level: int) -> np.ndarray:
    """Joins the runs up to a level, and those above it. Returns the links between the two."""
    for run in range(len(runs)):
        runs[run].parent = run
    links, count = np.empty(len(vias), LINK), 0
    for via in vias:
        if (runs[via.lower].level <= level) == (runs[via.upper].level <= level):
            runs[_root(runs, via.lower)].parent = _root(runs, via.upper)
    for via in vias:
        if runs[via.lower].level <= level < runs[via.upper].level:
            link, count = links[count], count + 1
            link.lower, link.upper = _root(runs, via.lower), _root(runs, via.upper)
            is_in_cell = runs[via.lower].is_terminal and level < pin_level
            link.is_stacked = via.is_stacked or is_in_cell
    return links[:count]


@helper
def _weigh_pieces(
    runs: np.ndarray, needs: np.ndarray, level: int, share: float, credit: float
) -> np.ndarray:
    """`credit` is the gate area that each drained terminal counts as."""
    pieces = np.zeros(len(runs), PIECE)
    for run in range(len(runs)):
        piece = pieces[_root(runs, run)]
        piece.is_upper = runs[run].level > level
        piece.has_gates |= runs[run].gates > 0
        piece.excess += share * needs[run] - runs[run].gates
        piece.excess -= credit * runs[run].is_drained
    return pieces


@tight
def _piece_to_drain(pieces: np.ndarray, links: np.ndarray, start: int) -> int:
    """The start itself if it is at fault alone, or else an undrained upper piece that it enters."""
    if pieces[start].excess <= 0:
        for link in links:
            is_open = link.lower == start and link.is_stacked
            for other in links:
                is_open &= other.upper != link.upper or pieces[other.lower].excess > BARRED / 2
            if is_open:
                return link.upper
    return start if pieces[start].excess > 0 else NONE


@tight
def _longest_run(runs: np.ndarray, needs: np.ndarray, piece: int) -> int:
    """The one with the most needs, in one piece or else in all."""
    longest = NONE
    for run in range(len(runs)):
        is_candidate = needs[run] > 0 and piece in (NONE, _root(runs, run))
        if is_candidate and (longest == NONE or needs[run] > needs[longest]):
            longest = run
    return longest


@tight
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run].parent != run:
        runs[run].parent = runs[runs[run].parent].parent
        run = runs[run].parent
    return run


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


@helper
def _runs(
    graph: Graph, tree: Tree, claims: np.ndarray, in_wells: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The net's runs, the run of each claim, the vias between runs, and the gate area that each
    run needs in each of the graph's etches."""
    nodes, joints = graph.nodes, tree.joints
    for node in claims:
        joints[node].parent = node
    for node in claims:
        if nodes[node].flags & NEXT and nodes[node + 1].flags & CLAIMED:
            unite(tree, node, node + 1)
    vias, count = np.empty(tree.counts[0].edges, LINK), 0
    is_over = np.empty(len(vias), np.bool_)
    for edge in range(tree.counts[0].edges):
        a, b = tree.edges[edge, 0], tree.edges[edge, 1]
        if a != REMOVED and nodes[a].level != nodes[b].level:
            via, is_terminal = vias[count], nodes[b].level == TERMINAL
            via.lower, via.upper = (b, a) if is_terminal else (a, b)
            is_over[count], via.is_stacked = _overlaps(graph, via.lower, via.upper)
            count += 1
        elif a != REMOVED and b != a + 1:
            unite(tree, a, b)

    runs, run_of, total = np.zeros(len(claims), RUN), np.empty(len(claims), np.int32), 0
    for node in claims:
        if joints[node].parent == node:
            run, joints[node].run, total = runs[total], total, total + 1
            run.level = nodes[node].level
            if run.level == TERMINAL:
                terminal = graph.terminals[node - graph.first_terminal]
                run.level, run.is_terminal, run.gates = 0, True, terminal.gate_area
                run.is_drained = terminal.is_drained or (terminal.has_well_diode and in_wells)
    needs = np.zeros((len(graph.levels), 2, total), np.float32)
    for index, node in enumerate(claims):
        run_of[index], level = joints[find(tree, node)].run, nodes[node].level
        if level != TERMINAL:
            needs[level, WIRES, run_of[index]] += graph.etches[level, WIRES].antenna
    for index, via in enumerate(vias[:count]):
        via.lower = joints[find(tree, via.lower)].run
        via.upper = joints[find(tree, via.upper)].run
        run = runs[via.lower]
        if run.is_terminal and not (run.gates or run.is_drained):
            continue  # a port has no vias
        for level in range(run.level, runs[via.upper].level):
            cuts = graph.levels[level].via_cuts if is_over[index] else 1
            needs[level, VIAS, via.lower] += cuts * graph.etches[level, VIAS].antenna
    return runs[:total], run_of, vias[:count], needs
