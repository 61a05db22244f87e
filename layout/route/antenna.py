"""Finds routed wires that would gather enough charge during etching to harm the gates on them."""

import numpy as np

from modpla.layout.compiled import helper, tight
from modpla.layout.route.runs import NONE, list_runs
from modpla.layout.route.search import VIAS, WIRES, Graph
from modpla.layout.route.tree import Tree
from modpla.layout.verify.drc.exposure import BARRED, LINK, PIECE, overloaded_pieces


@helper
def find_antenna(graph: Graph, tree: Tree, in_wells: bool) -> tuple[int, np.ndarray, int]:
    """A net's lowest antenna, if it has any. The net's claims must be flagged.

    `in_wells` is whether it may count on the diodes in the cells' wells.

    Returns a node of the wire that is most to blame, or NONE; the nodes from which a diode would
    cure it; and the highest level that the way to that diode may use.
    """
    claims = tree.claims[: tree.counts[0].claims]
    runs, run_of, vias, needs = list_runs(graph, tree, claims, in_wells)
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
                    gathered = _gathered_pieces(pieces, links, start)
                    blamed = _run_to_blame(runs, needs, level, etched, gathered)
                    top = level if cure == start else len(graph.levels) - 1
                    sources, count, node_blamed = np.empty_like(claims), 0, NONE
                    for index, node in enumerate(claims):
                        at, is_wired = run_of[index], tree.joints[node].degree > 0
                        if is_wired and _root(runs, at) == cure and runs[at].level <= top:
                            sources[count], count = node, count + 1
                        if is_wired and at == blamed:
                            node_blamed = node
                    return node_blamed, sources[: count * is_curable], top
    return NONE, claims[:0], NONE


@helper
def _join_pieces(runs: np.ndarray, vias: np.ndarray, level: int, pin_level: int) -> np.ndarray:
    """Joins the runs up to a level, and those above it. Returns the links between the two."""
    for run in range(len(runs)):
        runs[run].parent = run
    links, count = np.empty(len(vias), LINK), 0
    for via in vias:
        if _is_made(runs, via.lower, level) == _is_made(runs, via.upper, level):
            runs[_root(runs, via.lower)].parent = _root(runs, via.upper)
    for via in vias:
        if _is_made(runs, via.lower, level) and not _is_made(runs, via.upper, level):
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
        piece.is_upper = not _is_made(runs, run, level)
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


@helper
def _gathered_pieces(pieces: np.ndarray, links: np.ndarray, start: int) -> np.ndarray:
    """Marks the start, and unless it is at fault alone, the pieces that may add to its charge."""
    gathered = np.zeros(len(pieces), np.bool_)
    gathered[start], has_grown = True, pieces[start].excess <= 0
    while has_grown:
        has_grown = False
        for link in links:
            climbs = gathered[link.lower] and (link.is_stacked or link.lower == start)
            descends = gathered[link.upper] and pieces[link.lower].excess > BARRED / 2
            if (climbs or descends) and gathered[link.lower] != gathered[link.upper]:
                gathered[link.lower] = gathered[link.upper] = has_grown = True
    return gathered


@tight
def _run_to_blame(
    runs: np.ndarray, needs: np.ndarray, level: int, etched: int, gathered: np.ndarray
) -> int:
    """The longest gathered wire on the lowest level that bears on the fault.

    Vias count most over contacts, so for them the level below comes first.
    """
    for suspect in range(max(level - (etched == VIAS), 0), len(needs)):
        lengths, longest = needs[suspect, WIRES], NONE
        for run in range(len(runs)):
            is_candidate = lengths[run] > 0 and gathered[_root(runs, run)]
            if is_candidate and (longest == NONE or lengths[run] > lengths[longest]):
                longest = run
        if longest != NONE:
            return longest
    return NONE


@tight
def _is_made(runs: np.ndarray, run: int, level: int) -> bool:
    return runs[run].level - runs[run].is_barrier <= level


@tight
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run].parent != run:
        runs[run].parent = runs[runs[run].parent].parent
        run = runs[run].parent
    return run
