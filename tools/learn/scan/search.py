"""Grows a term literal by literal, by the exact loss that each possible literal would leave."""

import numpy as np

from modpla.chip.compiled import compiled
from modpla.tools.learn.scan.loss import Batch, loss_change, loss_of_shift, odds_by_change
from modpla.tools.learn.scan.simd import add_where
from modpla.tools.learn.scan.window import Lookup, firings, holds, lines_at

MOST_SORTED = 20  # firings in a frame, beyond which counting is quicker


@compiled(fastmath=True, error_model="numpy")
def grow(
    lookup: Lookup,
    batch: Batch,
    stem: np.ndarray,
    logits: np.ndarray,
    present: np.ndarray,
    prices: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Add literals to the stem while they pay their prices.

    The batch now holds `logits` times the `present` counts. Returns the term, its counts, and how
    the loss changes if those take their place.
    """
    frames, positions = firings(lookup, batch.blocks, stem)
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
