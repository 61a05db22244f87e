"""Grows a term literal by literal, by the exact loss that each possible literal would leave."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import void
from numba.extending import intrinsic

from modpla.chip.compiled import compiled
from modpla.tools.learn.scan.loss import Batch, loss_change, loss_of_shift, odds_by_change
from modpla.tools.learn.scan.window import Lookup, firings, holds, lines_at

MOST_SORTED = 20  # firings in a frame, beyond which counting is quicker


@intrinsic
def _add_where(context: Any, totals: Any, first: Any, word: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        totals, first, word, value = arguments
        lanes, halves = (ir.VectorType(kind, 32) for kind in (ir.FloatType(), ir.IntType(32)))
        data = context.make_array(signature.args[0])(context, builder, totals).data
        bits = ir.Constant(halves, [1 << lane for lane in range(32)])

        def spread(scalar: Any, vector: Any) -> Any:
            alone = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(alone, alone, halves(None))

        for start in (0, 32):
            at = builder.gep(data, [builder.add(first, first.type(start))])
            address = builder.bitcast(at, lanes.as_pointer())
            half = builder.trunc(builder.lshr(word, word.type(start)), ir.IntType(32))
            # Taking the word itself as the mask is slow on any processor without AVX-512.
            is_set = builder.icmp_unsigned("==", builder.and_(spread(half, halves), bits), bits)
            added = builder.select(is_set, spread(value, lanes), lanes(None))
            builder.store(builder.fadd(builder.load(address, align=4), added), address, align=4)

    return void(totals, first, word, value), generate


# Adds a float32 to `totals[first + i]` for each set bit i of a word, as masked vector additions,
# which the compiler does not find in a plain loop.
add_where: Any = _add_where


@compiled(fastmath=True)
def grow(
    lookup: Lookup,
    batch: Batch,
    stem: np.ndarray,
    logits: np.ndarray,
    present: np.ndarray,
    prices: np.ndarray,
    most_firings: float,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Add literals to the stem while they pay their prices.

    The batch now holds `logits` times the `present` counts. Returns the term, its counts, and how
    the loss changes if those take their place. That is infinite if the stem fires too often.
    """
    frames, positions = firings(lookup, batch.columns, len(present), stem)
    if len(frames) > most_firings:
        return stem, present, np.inf
    counts, owners, firsts, frames, positions = _by_frame(frames, positions, len(present))
    lines = lines_at(lookup, batch.rows, frames, positions)
    change = loss_of_shift(batch, logits, -present * (counts == 0))
    steps = np.empty(len(frames), np.float32)  # what each further firing adds to a frame's loss
    odds = odds_by_change(logits, max(counts.max(), present.max()))
    for index, frame in enumerate(owners):
        before = loss_change(batch, frame, logits, odds, -present[frame])
        change += before
        for count in range(counts[frame]):
            after = loss_change(batch, frame, logits, odds, count + 1 - present[frame])
            steps[firsts[index] + count], before = after - before, after
    term, sizes = stem, counts[owners]
    while True:
        losses, loss = _losses(lines, steps, firsts, sizes)
        best = np.argmin(losses[: len(prices)] + prices)
        if losses[best] + prices[best] >= loss or (term == best).any():
            counts[owners] = sizes
            return np.sort(term), counts, change + loss
        term = np.append(term, best)
        _keep_where_true(lines, firsts, sizes, best)


@compiled
def _by_frame(frames: np.ndarray, positions: np.ndarray, frame_count: int) -> tuple:
    """A counting sort. Also gives all counts, the frames that have any, and where each begins."""
    counts = np.zeros(frame_count, np.int32)
    for frame in frames:
        counts[frame] += 1
    free = np.empty(frame_count, np.uint32)
    owners, total, found = np.empty(frame_count + 1, np.uint32), 0, 0
    for frame in range(frame_count):
        free[frame], owners[found] = total, frame
        total += counts[frame]
        found += counts[frame] > 0
    firsts = free[owners[:found]]
    sorted_frames, sorted_positions = np.empty_like(frames), np.empty_like(positions)
    for index, frame in enumerate(frames):
        sorted_frames[free[frame]], sorted_positions[free[frame]] = frame, positions[index]
        free[frame] += 1
    return counts, owners[:found], firsts, sorted_frames, sorted_positions


@compiled(fastmath=True)
def _losses(
    lines: np.ndarray, steps: np.ndarray, firsts: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, float]:
    """The loss with each literal added, and with none.

    Sorting a frame's firings bit by bit gives words that say which lines are 1 in at least one of
    them, in at least two, and so on. Each such word takes one step of the loss.
    """
    words = lines.shape[1]
    plain, inverted = np.zeros(64 * words, np.float32), np.zeros(64 * words, np.float32)
    at_least, loss = np.empty(MOST_SORTED, np.uint64), 0.0
    for index in range(len(sizes)):
        first, size = np.int64(firsts[index]), np.int64(sizes[index])
        for k in range(size):
            loss += steps[np.uint64(first + k)]
        if size > MOST_SORTED:
            _add_by_counting(lines[first : first + size], steps[first:], plain, inverted)
            continue
        for word in range(words if size else 0):
            for k in range(size):
                bits = lines[np.uint64(first + k), word]
                for j in range(k):
                    at_least[j], bits = at_least[j] | bits, at_least[j] & bits
                at_least[k] = bits
            for k in range(size):
                add_where(plain, 64 * word, at_least[k], steps[np.uint64(first + k)])
                add_where(inverted, 64 * word, ~at_least[k], steps[np.uint64(first + size - 1 - k)])
    return np.column_stack((plain, inverted)).ravel(), loss


@compiled(fastmath=True)
def _add_by_counting(
    lines: np.ndarray, steps: np.ndarray, plain: np.ndarray, inverted: np.ndarray
) -> None:
    """The same for the firings of one frame, in a time that grows only with their number."""
    ones, losses = np.zeros(len(plain), np.float32), np.zeros(len(lines) + 1, np.float32)
    for firing in range(len(lines)):
        losses[firing + 1] = losses[firing] + steps[firing]
        for word in range(lines.shape[1]):
            add_where(ones, 64 * word, lines[firing, word], np.float32(1))
    for line in range(len(ones)):
        plain[line] += losses[np.uint32(ones[line])]
        inverted[line] += losses[np.uint32(len(lines) - ones[line])]


@compiled
def _keep_where_true(
    lines: np.ndarray, firsts: np.ndarray, sizes: np.ndarray, literal: int
) -> None:
    for index, first in enumerate(firsts):
        kept = np.uint64(first)
        for firing in range(first, first + sizes[index]):
            is_true = holds(lines[np.uint64(firing), literal >> 7], literal)
            for word in range(lines.shape[1]):
                lines[kept, word] = lines[np.uint64(firing), word]
            kept += np.uint64(is_true)
        sizes[index] = kept - first
