"""The most charge that can reach the gates of a net while one layer is etched.

That layer and those below it form *lower pieces*. By the rule, each is judged alone. Magic's check
also slips up a via that overlaps another, into an *upper piece* of the layers that are not made
yet, and from there down into every lower piece that hangs from it. Whether it slips at a given
stack depends on how it has cut the metal into tiles, so this finds the worst of all its choices.
"""

import numpy as np

from modpla.layout.compiled import helper, kernel

# `excess` is the gate area that a lower piece needs, less what it has, or BARRED to leave it out.
PIECE = np.dtype([("excess", "f8"), ("has_gates", "?"), ("is_upper", "?")], align=True)
# A via between a lower and an upper piece.
LINK = np.dtype([("lower", "i4"), ("upper", "i4"), ("is_stacked", "?")], align=True)
BARRED = -1e6


@helper
def _breadth_first(pieces: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pieces in order, from a lower one of each net, and the link to each one's parent."""
    first, following = np.full(len(pieces), -1), np.empty(2 * len(links), np.int64)
    for end in range(2 * len(links)):
        piece = links[end // 2].upper if end % 2 else links[end // 2].lower
        following[end], first[piece] = first[piece], end
    order, parents, count = np.empty(len(pieces), np.int64), np.full(len(pieces), -2), 0
    for root in range(len(pieces)):
        if parents[root] != -2 or pieces[root].is_upper:
            continue
        order[count], parents[root], done, count = root, -1, count, count + 1
        while done < count:
            end, done = first[order[done]], done + 1
            while end >= 0:
                other = links[end // 2].lower if end % 2 else links[end // 2].upper
                if parents[other] == -2:
                    order[count], parents[other], count = other, end // 2, count + 1
                end = following[end]
    return order[:count], parents


@helper
def _open_loops(links: np.ndarray, order: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Whether each link may be climbed. One that closes a loop is left out of the search, so the
    others of that loop stand in for it."""
    rank, is_open = np.empty(len(parents), np.int64), np.empty(len(links), np.bool_)
    for index, piece in enumerate(order):
        rank[piece] = index
    for index, link in enumerate(links):
        is_open[index] = link.is_stacked
    for index, link in enumerate(links):
        if parents[link.lower] != index and parents[link.upper] != index:
            one, other = np.int64(link.lower), np.int64(link.upper)
            while one != other:
                one, other = (one, other) if rank[one] > rank[other] else (other, one)
                is_open[parents[one]], step = True, links[parents[one]]
                one = step.lower + step.upper - one
    return is_open


@kernel
def overloaded_pieces(pieces: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Marks lower pieces with gates, from which Magic can gather an excess: one or more a net."""
    order, parents = _breadth_first(pieces, links)
    is_open = _open_loops(links, order, parents)
    # Over each piece's subtree: the most that is gathered on entering from its parent, and what is
    # gained by starting instead at a gate within it, at the piece `start`.
    entered, gain = np.zeros(len(pieces)), np.full(len(pieces), -np.inf)
    start, is_overloaded = np.arange(len(pieces)), np.zeros(len(pieces), np.bool_)
    for index, link in enumerate(links):
        closes_loop = parents[link.lower] != index and parents[link.upper] != index
        credit = pieces[link.lower].excess + entered[link.lower]
        if closes_loop and credit < (BARRED / 8 if pieces[link.lower].has_gates else 0):
            # Diffusion hangs there too, whichever way the search went. Halves cannot count twice.
            entered[link.upper] += credit / 2
            entered[link.lower] -= credit / 2
    for piece in order[::-1]:
        if not pieces[piece].is_upper:
            entered[piece] += pieces[piece].excess
            if pieces[piece].has_gates and gain[piece] <= 0:
                gain[piece], start[piece] = 0, piece
            is_overloaded[start[piece]] |= entered[piece] + gain[piece] > 0
        if parents[piece] < 0:
            continue
        link, may_climb = links[parents[piece]], is_open[parents[piece]]
        if pieces[piece].is_upper:
            taken = max(entered[piece], 0) if may_climb else 0
            parent, offered = link.lower, entered[piece] + gain[piece] - taken
        else:
            taken = entered[piece]
            parent, offered = link.upper, gain[piece] if may_climb else -np.inf
        entered[parent] += taken
        if offered > gain[parent]:
            gain[parent], start[parent] = offered, start[piece]
    return is_overloaded
