"""Sites and sizes the inverters along a tree of wire, by van Ginneken's method.

From the sinks towards the source, each point keeps the best ways to drive all that lies beyond it,
for either polarity. One way is better than another if it costs less and is a lighter load. A cost
is that of the inverters, and of each sink's delay times its urgency.
"""

from typing import NamedTuple

import numpy as np

from modpla.layout.compiled import helper, kernel, tight, widen

SOURCE = -1  # in place of an inverter
SITE_SPACING = 40.0  # microns along a wire
MOST_WAYS = 8  # that a point keeps for each polarity
OVERLOAD_COST = 1e4  # for a load of twice the limit
SOURCE_STAGES = 2  # further inverters that may stand in series at a source

_FLOATS = [(name, "f8") for name in ("x", "y", "load", "urgency")]
SINK = np.dtype([*_FLOATS, ("is_inverted", "?")], align=True)
# A driver adds `delay` and `slope` ns for each fF, up to its `limit`.
INVERTER = np.dtype(
    [("drive", "i8")] + [(n, "f8") for n in ("cost", "load", "delay", "slope", "limit")]
)
# The stops of a line, its source first. Its loads count `derating` times against any limit.
LINE = np.dtype(
    [("start", "i8"), ("end", "i8")] + [(n, "f8") for n in ("slope", "limit", "derating")]
)
# An inverter in its place. Each comes after its own driver.
DRIVER = np.dtype([(n, "i8") for n in ("kind", "driver", "line")] + [("x", "f8"), ("y", "f8")])
# A way is a `sink`, an inverter of a `kind` before the way `first`, or that way joined to `second`.
# Of its `load`, `gates` is the part that is no wire.
_WAY = np.dtype(
    [(name, "f8") for name in ("load", "gates", "cost", "x", "y")]
    + [(name, "i8") for name in ("first", "second", "sink", "kind")]
)
_NONE = widen(-1)


class Wire(NamedTuple):
    """For a micron."""

    femtofarads: float
    megohms: float
    most_per_gate: float  # its load over that of the gates on it, past which it is an antenna


class _Pool(NamedTuple):
    ways: np.ndarray
    used: np.ndarray


@tight
def _offer(
    pool: _Pool, best: np.ndarray, load: float, gates: float, cost: float, first: int
) -> np.record:
    """Adds a way to the best, unless one is better. Returns it, for the caller to complete."""
    ways, free = pool.ways, _NONE
    new = ways[pool.used[0]]
    new.load, new.gates, new.cost, new.first = load, gates, cost, first
    new.second = new.sink = new.kind = _NONE
    for way in best:
        if way != _NONE and ways[way].load <= load and ways[way].cost <= cost:
            return new
    for slot, way in enumerate(best):
        if way == _NONE or (ways[way].load >= load and ways[way].cost >= cost):
            best[slot], free = _NONE, slot
    if free == _NONE:
        # Of the two whose loads are most alike, the dearer goes.
        nearest = np.inf
        for slot, way in enumerate(best):
            for other in best:
                ratio = (ways[other].load + 1) / (ways[way].load + 1)
                if 1 < ratio < nearest:
                    nearest, free = ratio, slot
    best[free] = pool.used[0]
    pool.used[0] += 1
    return new


@tight
def _cheapest(pool: _Pool, ways: np.ndarray, delay_price: float, limit: float) -> tuple[int, float]:
    """The way that costs least behind a driver, whose delay has this price for each fF."""
    chosen, least = _NONE, np.inf
    for way in ways:
        if way != _NONE:
            load = pool.ways[way].load
            cost = pool.ways[way].cost + delay_price * load
            cost += OVERLOAD_COST * max(load / limit - 1, 0.0)
            if cost < least:
                chosen, least = way, cost
    return chosen, least


@tight
def _invert(
    pool: _Pool,
    best: np.ndarray,
    before: np.ndarray,
    point: tuple[float, float],
    urgency: float,
    inverters: np.ndarray,
    derating: float,
) -> None:
    """Adds the ways that have an inverter at this point. `before` is scratch space."""
    for polarity in range(2):
        for slot in range(MOST_WAYS):
            before[polarity, slot] = best[polarity, slot]
    for polarity in range(2):
        for kind, inverter in enumerate(inverters):
            price, limit = urgency * inverter.slope, inverter.limit / derating
            driven, least = _cheapest(pool, before[polarity], price, limit)
            if driven != _NONE:
                least += inverter.cost + urgency * inverter.delay
                new = _offer(pool, best[1 - polarity], inverter.load, inverter.load, least, driven)
                new.kind, new.x, new.y = kind, point[0], point[1]


@tight
def _join(pool: _Pool, best: np.ndarray, branch: np.ndarray, before: np.ndarray) -> None:
    for polarity in range(2):
        for slot in range(MOST_WAYS):
            before[polarity, slot], best[polarity, slot] = best[polarity, slot], _NONE
        for one in before[polarity]:
            for two in branch[polarity]:
                if one != _NONE and two != _NONE:
                    a, b = pool.ways[one], pool.ways[two]
                    load, gates = a.load + b.load, a.gates + b.gates
                    _offer(pool, best[polarity], load, gates, a.cost + b.cost, one).second = two


@helper
def _best_way(
    pool: _Pool,
    line: np.record,
    sinks: np.ndarray,
    parents: np.ndarray,
    order: np.ndarray,
    inverters: np.ndarray,
    wire: Wire,
) -> int:
    best = np.full((line.end - line.start, 2, MOST_WAYS), _NONE)
    urgencies, scratch = np.zeros(len(best)), np.empty_like(best[0])
    for stop in range(line.start, line.end):
        sink, ways = sinks[stop], best[stop - line.start]
        urgencies[stop - line.start] = sink.urgency
        if stop == line.start:
            for polarity in range(2):
                _offer(pool, ways[polarity], 0.0, 0.0, 0.0, _NONE)
        else:
            _offer(pool, ways[int(sink.is_inverted)], sink.load, sink.load, 0.0, _NONE).sink = stop
            _invert(pool, ways, scratch, (sink.x, sink.y), sink.urgency, inverters, line.derating)
    for index in range(line.end - 1, line.start, -1):
        stop = order[index]
        here, there = sinks[stop], sinks[parents[stop]]
        ways, urgency = best[stop - line.start], urgencies[stop - line.start]
        length = abs(there.x - here.x) + abs(there.y - here.y)
        pieces = 1 + int(length / SITE_SPACING)
        load, megohms = wire.femtofarads * length / pieces, wire.megohms * length / pieces
        for piece in range(pieces + 1):
            for polarity in range(2 if piece else 0):
                for way in ways[polarity]:
                    if way != _NONE:
                        longer = pool.ways[way]
                        longer.cost += urgency * megohms * (longer.load + load / 2)
                        longer.load += load
                        if longer.gates and longer.load > wire.most_per_gate * longer.gates:
                            longer.cost += OVERLOAD_COST
            share = piece / pieces
            point = here.x + share * (there.x - here.x), here.y + share * (there.y - here.y)
            _invert(pool, ways, scratch, point, urgency, inverters, line.derating)
        _join(pool, best[parents[stop] - line.start], ways, scratch)
        urgencies[parents[stop] - line.start] += urgency
    source = sinks[line.start]
    for _ in range(SOURCE_STAGES):
        _invert(
            pool, best[0], scratch, (source.x, source.y), urgencies[0], inverters, line.derating
        )
    return _cheapest(pool, best[0, 0], urgencies[0] * line.slope, line.limit / line.derating)[0]


@kernel
def insert_inverters(
    lines: np.ndarray,
    sinks: np.ndarray,
    parents: np.ndarray,
    order: np.ndarray,
    inverters: np.ndarray,
    wire: Wire,
) -> tuple[np.ndarray, np.ndarray]:
    """The DRIVERs of all lines, and the driver of each stop."""
    placed, of_stop, count = np.empty(len(sinks), DRIVER), np.full(len(sinks), SOURCE), 0
    pool = _Pool(np.empty(0, _WAY), np.zeros(1, np.int64))
    for number, line in enumerate(lines):
        if line.end - line.start < 2:
            continue
        room = SOURCE_STAGES * 2 * len(inverters)
        for stop in range(line.start, line.end):
            here, there = sinks[stop], sinks[parents[stop]]
            sites = 3 + int((abs(there.x - here.x) + abs(there.y - here.y)) / SITE_SPACING)
            room += 2 * (1 + MOST_WAYS**2 + sites * len(inverters))
        if room > len(pool.ways):
            pool = _Pool(np.empty(2 * room, _WAY), pool.used)
        pool.used[0] = 0
        # Ways that are still to be read back, each with the inverter that drives it.
        waiting, depth = np.empty((room, 2), np.int64), 1
        waiting[0, 0] = _best_way(pool, line, sinks, parents, order, inverters, wire)
        waiting[0, 1] = SOURCE
        while depth:
            depth -= 1
            way, driver = pool.ways[waiting[depth, 0]], waiting[depth, 1]
            if way.sink != _NONE:
                of_stop[way.sink] = driver
            if way.kind != _NONE:
                if count == len(placed):
                    placed, earlier = np.empty(2 * count, DRIVER), placed
                    for index in range(count):
                        placed[index] = earlier[index]
                row = placed[count]
                row.kind, row.driver, row.line, row.x, row.y = (
                    way.kind,
                    driver,
                    number,
                    way.x,
                    way.y,
                )
                driver, count = count, count + 1
            for following in (way.first, way.second):
                if following != _NONE:
                    waiting[depth, 0], waiting[depth, 1], depth = following, driver, depth + 1
    return placed[:count], of_stop
