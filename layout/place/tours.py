"""The placer's estimate of wire length: a closed tour through the pins of each net.

A bounding box says nothing about a net of ten pins, and a spanning tree takes quadratic time.
A tour follows the tree's length closely, and moving one pin costs one pass over the net.
"""

import numpy as np

from modpla.layout.compiled import inlined, tight

# One pin's place in its net. `edge` is its distance to the nearest side that can hold a port.
STOP = np.dtype(
    [(name, "f4") for name in ("x", "y", "edge", "home_x", "home_y")]
    + [(name, "i4") for name in ("next", "previous", "net", "pin")],
    align=True,
)
# `port` is 1 for a net that must reach the edge, and `edge` is then the least among its stops.
NET = np.dtype([("start", "i4"), ("end", "i4"), ("weight", "f4"), ("port", "f4"), ("edge", "f4")])
UNDO = np.dtype(
    [("stop", "i4"), ("previous", "i4")] + [(name, "f4") for name in ("x", "y", "edge", "net_edge")]
)
# Buffering has reckoned with each stop at its home. One that strays far pays for each micron more.
LEASH, STRAYING_COST = 25.0, 4.0


def tour_weights(pins: np.ndarray) -> np.ndarray:
    """The length of a Steiner tree for each unit of tour, by the number of pins."""
    return np.interp(pins, [3, 6, 10, 20, 50], [0.5, 0.57, 0.62, 0.68, 0.75])


@inlined
def _distance(stops: np.ndarray, a: int, b: int) -> float:
    return abs(stops[a].x - stops[b].x) + abs(stops[a].y - stops[b].y)


@inlined
def _straying(stop: np.record) -> float:
    return max(abs(stop.x - stop.home_x) + abs(stop.y - stop.home_y) - LEASH, 0.0)


@inlined
def _unlink(stops: np.ndarray, stop: int) -> None:
    stops[stops[stop].previous].next = stops[stop].next
    stops[stops[stop].next].previous = stops[stop].previous


@inlined
def _link(stops: np.ndarray, stop: int, after: int) -> None:
    stops[stop].previous, stops[stop].next = after, stops[after].next
    stops[stops[after].next].previous = stop
    stops[after].next = stop


@inlined
def move_stop(
    stops: np.ndarray,
    nets: np.ndarray,
    log: np.ndarray,
    entry: int,
    stop: int,
    x: float,
    y: float,
    edge: float,
) -> float:
    """Moves a stop to its cheapest place in the tour, and returns the change in length."""
    moved, net, undo = stops[stop], nets[stops[stop].net], log[entry]
    undo.stop, undo.previous, undo.net_edge = stop, moved.previous, net.edge
    undo.x, undo.y, undo.edge = moved.x, moved.y, moved.edge
    before, after = moved.previous, moved.next
    saved = _distance(stops, before, stop) + _distance(stops, stop, after)
    saved -= _distance(stops, before, after)
    strayed = -_straying(moved)
    moved.x, moved.y, moved.edge = x, y, edge
    strayed = STRAYING_COST * (strayed + _straying(moved))
    net.edge = edge
    if before == stop:
        return net.port * (edge - undo.net_edge) + strayed
    _unlink(stops, stop)
    least, best = np.float32(1e30), before
    for other in range(net.start, net.end):
        if other != stop:
            following = stops[other].next
            detour = _distance(stops, other, stop) + _distance(stops, stop, following)
            detour -= _distance(stops, other, following)
            best = other if detour < least else best
            least = min(least, detour)
            net.edge = min(net.edge, stops[other].edge)
    _link(stops, stop, best)
    return net.weight * (least - saved) + net.port * (net.edge - undo.net_edge) + strayed


@tight
def undo_moves(stops: np.ndarray, nets: np.ndarray, log: np.ndarray, entries: int) -> None:
    for entry in range(entries - 1, -1, -1):
        undo = log[entry]
        moved = stops[undo.stop]
        moved.x, moved.y, moved.edge = undo.x, undo.y, undo.edge
        nets[moved.net].edge = undo.net_edge
        if undo.previous != moved.previous:
            _unlink(stops, undo.stop)
            _link(stops, undo.stop, undo.previous)
