"""One sweep of annealing moves: cells are moved or mirrored, and pins trade nets.

Cells lie in order in segments: the runs of a row between taps. A cell that enters a segment
shoves its neighbours aside, and their wires count too. A segment may be overfull, at a price.
"""

from typing import NamedTuple

import numpy as np

from modpla.layout.compiled import inlined, kernel, tight
from modpla.layout.place.tours import UNDO, move_stop, undo_moves

# `share` is the wire length that a cell answers for, and pays for where wires are congested.
CELL = np.dtype(
    [(name, "i4") for name in ("width", "column", "segment", "mirrored", "first_pin", "end_pin")]
    + [("share", "f4")]
)
# `offset` counts columns from the cell's left edge.
PIN = np.dtype([(name, "i4") for name in ("cell", "offset", "stop", "net")])
# `pressure` is the price of a column in the segment, which rises while the segment is full.
SEGMENT = np.dtype(
    [(name, "i4") for name in ("start", "end", "row", "count", "fill")] + [("pressure", "f4")]
)
_RELOCATION = np.dtype([(name, "i4") for name in ("cell", "segment", "column")])


class State(NamedTuple):
    cells: np.ndarray
    pins: np.ndarray
    stops: np.ndarray
    nets: np.ndarray
    swaps: np.ndarray
    segments: np.ndarray  # row by row
    members: np.ndarray  # the cells of each segment, from left to right
    segment_of_column: np.ndarray  # within a row
    xs: np.ndarray  # of each column's left edge, and of the last one's right edge
    ys: np.ndarray  # of each row's centre, and of the top
    congestion: np.ndarray  # the extra cost of a micron of wire, by row and column


class Annealing(NamedTuple):
    """The settings at one temperature."""

    temperature: float
    reach: float  # of a move
    stiffness: float  # how fast the price of a column rises as a segment fills
    overflow_price: float
    spare: float  # columns that the pressure keeps free in a segment


@inlined
def _below(limit: int) -> int:
    return int(np.random.random() * limit)


@inlined
def _move_pin(
    state: State, log: np.ndarray, entry: int, pin: int, segment: int, column: int
) -> float:
    cell, offset = state.cells[state.pins[pin].cell], state.pins[pin].offset
    x = state.xs[
        min(column + (cell.width - offset if cell.mirrored else offset), len(state.xs) - 1)
    ]
    y = state.ys[state.segments[segment].row]
    edge = min(x, y, state.xs[-1] - x, state.ys[-1] - y)
    return move_stop(state.stops, state.nets, log, entry, state.pins[pin].stop, x, y, edge)


@inlined
def _move_cell(
    state: State, log: np.ndarray, entries: int, cell: int, segment: int, column: int
) -> tuple[float, int]:
    change = 0.0
    for pin in range(state.cells[cell].first_pin, state.cells[cell].end_pin):
        change += _move_pin(state, log, entries, pin, segment, column)
        entries += 1
    return change, entries


@tight
def _rearrange(
    state: State, plan: np.ndarray, start: int, segment: int, leaving: int, entering: int, at: int
) -> int:
    """Lists a segment's cells from `plan[start]` on, after an exchange. Returns the list's end."""
    cells, bounds = state.cells, state.segments[segment]
    end, entered, left_width = start, -1, 0
    for index in range(bounds.count + 1):
        cell = state.members[segment, index] if index < bounds.count else -1
        if entering >= 0 and entered < 0:
            centre = 2 * at + cells[entering].width
            if cell < 0 or 2 * cells[cell].column + cells[cell].width > centre:
                plan[end].cell, plan[end].segment = entering, segment
                plan[end].column = max(at, bounds.start + left_width)
                entered, end = end, end + 1
        if cell >= 0 and cell != leaving:
            plan[end].cell, plan[end].segment, plan[end].column = cell, segment, cells[cell].column
            left_width += cells[cell].width
            end += 1
    limit = bounds.end
    for index in range(end - 1, start - 1, -1):
        limit -= cells[plan[index].cell].width
        if index <= entered or plan[index].column > limit:
            limit = plan[index].column = min(plan[index].column, limit)
    limit = bounds.start
    for index in range(start, end):
        plan[index].column = max(plan[index].column, limit)
        limit = plan[index].column + cells[plan[index].cell].width
    return end


@inlined
def _filling_cost(segment: np.record, gain: int, annealing: Annealing) -> float:
    """The change in an augmented Lagrangian of the segment's capacity."""
    excess = segment.fill - (segment.end - segment.start)
    before = max(segment.pressure + annealing.stiffness * (excess + annealing.spare), 0)
    after = max(segment.pressure + annealing.stiffness * (excess + annealing.spare + gain), 0)
    overflow = max(excess + gain, 0) - max(excess, 0)
    return (after**2 - before**2) / (2 * annealing.stiffness) + annealing.overflow_price * overflow


@inlined
def _congestion_cost(state: State, cell: int, segment: int, column: int) -> float:
    centre = min(column + state.cells[cell].width // 2, state.congestion.shape[1] - 1)
    return state.cells[cell].share * state.congestion[state.segments[segment].row, centre]


@tight
def _relocate(
    state: State,
    log: np.ndarray,
    plan: np.ndarray,
    cell: int,
    row: int,
    column: int,
    annealing: Annealing,
    allowance: float,
) -> bool:
    """Moves a cell onto a column, mostly in exchange for the cell that lies there."""
    cells, segments = state.cells, state.segments
    home, width = np.int64(cells[cell].segment), cells[cell].width
    target = row * (len(segments) // len(state.congestion)) + state.segment_of_column[column]
    other, at = -1, column - width // 2
    if target == home:
        end = _rearrange(state, plan, 0, home, cell, cell, at)
    else:
        room = segments[target].end - segments[target].start - segments[target].fill
        if np.random.random() < (0.5 if room >= width else 0.95):
            for index in range(segments[target].count):
                member = state.members[target, index]
                if 0 <= column - cells[member].column < cells[member].width:
                    other, at = member, cells[member].column + (cells[member].width - width) // 2
        gain = width - (cells[other].width if other >= 0 else 0)
        if other < 0 and segments[target].count == state.members.shape[1]:
            return False
        allowance -= _filling_cost(segments[target], gain, annealing)
        allowance -= _filling_cost(segments[home], -gain, annealing)
        end = _rearrange(state, plan, 0, target, other, cell, at)
        end = _rearrange(state, plan, end, home, cell, other, cells[cell].column + gain // 2)

    # The shoved cells seldom redeem a bad move, so they are weighed only for a good one.
    entries = 0
    for shoved in (False, True):
        for index in range(end):
            moved, segment, to = plan[index].cell, plan[index].segment, plan[index].column
            old = cells[moved]
            is_shoved = moved != cell and moved != other
            if is_shoved == shoved and (to != old.column or segment != old.segment):
                change, entries = _move_cell(state, log, entries, moved, segment, to)
                change += _congestion_cost(state, moved, segment, to)
                allowance -= change - _congestion_cost(state, moved, old.segment, old.column)
        if allowance < (0 if shoved else -1):
            undo_moves(state.stops, state.nets, log, entries)
            return False

    for segment in (home, target):
        segments[segment].count = segments[segment].fill = 0
    for index in range(end):
        moved, segment = plan[index].cell, plan[index].segment
        cells[moved].segment, cells[moved].column = segment, plan[index].column
        state.members[segment, segments[segment].count] = moved
        segments[segment].count += 1
        segments[segment].fill += cells[moved].width
    return True


@tight
def _mirror(state: State, log: np.ndarray, cell: int, allowance: float) -> None:
    mirrored = state.cells[cell]
    mirrored.mirrored ^= 1
    change, entries = _move_cell(state, log, 0, cell, mirrored.segment, mirrored.column)
    if change > allowance:
        mirrored.mirrored ^= 1
        undo_moves(state.stops, state.nets, log, entries)


@inlined
def _takes_net(state: State, cell: int, net: int) -> bool:
    taken = False
    for pin in range(state.cells[cell].first_pin, state.cells[cell].end_pin):
        taken |= state.pins[pin].net == net
    return taken


@inlined
def _exchange(state: State, a: int, b: int) -> None:
    one, two = state.pins[a], state.pins[b]
    one.stop, two.stop = two.stop, one.stop
    one.net, two.net = two.net, one.net
    state.stops[one.stop].pin, state.stops[two.stop].pin = a, b


@tight
def _swap_pins(state: State, log: np.ndarray, allowance: float) -> None:
    """Trades the nets of two gate inputs that the circuit declares interchangeable."""
    pins, stops = state.pins, state.stops
    swap = state.swaps[_below(len(state.swaps))]
    a, b, nearest = swap.pin, -1, 1e30
    wish = stops[stops[pins[a].stop].next]
    for _ in range(1 + _below(4)):
        pin = state.swaps[swap.start + _below(swap.end - swap.start)].pin
        if pins[pin].cell != pins[a].cell:
            distance = abs(stops[pins[pin].stop].x - wish.x) + abs(stops[pins[pin].stop].y - wish.y)
            if distance < nearest:
                b, nearest = pin, distance
    if b < 0 or _takes_net(state, pins[a].cell, pins[b].net):
        return
    if _takes_net(state, pins[b].cell, pins[a].net):
        return
    _exchange(state, a, b)
    for entry in range(2):
        pin = b if entry else a
        cell = state.cells[pins[pin].cell]
        allowance -= _move_pin(state, log, entry, pin, cell.segment, cell.column)
    if allowance < 0:
        undo_moves(stops, state.nets, log, 2)
        _exchange(state, a, b)


@inlined
def _aim(state: State, cell: int, reach: float) -> tuple[int, int]:
    """A row and a column near the cell, or near a cell that it is wired to."""
    if np.random.random() < 0.25:
        first, end = state.cells[cell].first_pin, state.cells[cell].end_pin
        stop = state.pins[first + _below(end - first)].stop
        pin = state.stops[state.stops[stop].next].pin
        if pin >= 0:
            cell, reach = state.pins[pin].cell, reach / 2
    near = state.cells[cell]
    rows, columns = state.congestion.shape
    row_reach = 1 + int(reach * rows / state.ys[-1])
    column_reach = 2 + near.width + int(reach * columns / state.xs[-1])
    row, column = state.segments[near.segment].row, min(near.column + near.width // 2, columns - 1)
    low, left = max(row - row_reach, 0), max(column - column_reach, 0)
    return (
        low + _below(min(row + row_reach + 1, rows) - low),
        left + _below(min(column + column_reach + 1, columns) - left),
    )


@kernel
def sweep(state: State, moves: int, annealing: Annealing, seed: int) -> None:
    np.random.seed(seed)
    log = np.empty(64 * state.members.shape[1], UNDO)
    plan = np.empty(2 * state.members.shape[1] + 2, _RELOCATION)
    for _ in range(moves):
        allowance = -annealing.temperature * np.log(1 - np.random.random())
        kind, cell = np.random.random(), _below(len(state.cells))
        if kind < 0.2 and len(state.swaps):
            _swap_pins(state, log, allowance)
        elif kind > 0.95:
            _mirror(state, log, cell, allowance)
        else:
            row, column = _aim(state, cell, annealing.reach)
            _relocate(state, log, plan, cell, row, column, annealing, allowance)


@kernel
def settle(state: State, passes: int) -> None:
    """Spaces out each segment's cells, and brings every stop to its pin."""
    log, plan = np.empty(64, UNDO), np.empty(state.members.shape[1], _RELOCATION)
    for segment in range(len(state.segments)):
        for index in range(_rearrange(state, plan, 0, segment, -1, -1, 0)):
            state.cells[plan[index].cell].column = plan[index].column
    for _ in range(passes):
        for cell in range(len(state.cells)):
            _move_cell(state, log, 0, cell, state.cells[cell].segment, state.cells[cell].column)
