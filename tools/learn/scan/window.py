"""The lines that terms may read through a window, and where a term fires in frames of bits.

A frame's bits run in raster order, each sample giving one bit for each *plane*: a comparison of
one channel with one threshold. Terms are arrays of literal codes, 2 * line + inverted.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from modpla.chip.compiled import compiled
from modpla.tools.learn.bits import ONES, columns_of, pack_rows, popcount, trailing_zeros
from modpla.tools.learn.scan.simd import BLOCK_WORDS, and_of_bits

MOST_TESTS = 11  # of the position, along each side


class Lookup(NamedTuple):
    """What the compiled loops need to know of a window."""

    taps: np.ndarray  # for each line that reads the window, its bit in a frame at position 0
    origins: np.ndarray  # for each position, how many bits further on they are
    tests: np.ndarray  # for each position, all lines as words, with only the position tests set
    pieces: np.ndarray  # runs of taps within one word: first bit in the frame, first line, length


class Window:
    """The lines are the window's bits in raster order, and then the tests of the position."""

    def __init__(self, frame: tuple[int, int, int], size: tuple[int, int]) -> None:
        """`frame` is the height, the width and the number of planes."""
        self.frame, self.size = frame, size
        bits = np.arange(prod(frame)).reshape(frame)
        spans = frame[0] - size[0] + 1, frame[1] - size[1] + 1
        taps = bits[: size[0], : size[1]].ravel()
        # Each test is an axis, and the least position along it that passes.
        self.tests = [
            (axis, int(least))
            for axis, span in enumerate(spans)
            for least in np.unique(np.linspace(0, span, MOST_TESTS + 2).round())
            if 0 < least < span
        ]
        self.tap_count, self.line_count = len(taps), len(taps) + len(self.tests)
        positions = np.indices(spans).reshape(2, -1)
        lines = np.zeros((positions.shape[1], self.line_count), bool)
        for line, (axis, least) in enumerate(self.tests, len(taps)):
            lines[:, line] = positions[axis] >= least
        firsts = np.flatnonzero((np.diff(taps, prepend=-2) > 1) | (np.arange(len(taps)) % 64 == 0))
        pieces = np.column_stack([taps[firsts], firsts, np.diff(firsts, append=len(taps))])
        origins = bits[: spans[0], : spans[1], 0].ravel()
        self.lookup = Lookup(taps, origins, pack_rows(lines), pieces)

    @property
    def position_count(self) -> int:
        return len(self.lookup.origins)


def blocks_of(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The chosen frames in blocks that fit the processor's cache, by block, bit and word.

    One more bit, the last, is 1 in every frame that is not padding.
    """
    columns = np.vstack([columns_of(rows, chosen), pack_rows(np.ones((1, len(chosen)), bool))])
    columns = np.pad(columns, ((0, 0), (0, -columns.shape[1] % BLOCK_WORDS)))
    return np.ascontiguousarray(columns.reshape(len(columns), -1, BLOCK_WORDS).swapaxes(0, 1))


@compiled
def firings(lookup: Lookup, blocks: np.ndarray, term: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frame and the position of each firing of the term."""
    allowed, is_tap = np.ones(len(lookup.origins), np.bool_), term >> 1 < len(lookup.taps)
    for literal in term[~is_tap]:
        for at in range(len(allowed)):
            allowed[at] &= holds(lookup.tests[at, literal >> 7], literal)
    positions = np.flatnonzero(allowed)
    taps, flips = lookup.taps[term[is_tap] >> 1], -(term[is_tap] & 1)

    # Few words hold a firing, so those are set aside first.
    kept = np.empty(len(positions) * len(blocks) * BLOCK_WORDS, np.uint64)
    kept_frames, kept_positions = np.empty(len(kept), np.uint32), np.empty(len(kept), np.uint32)
    fired, found, total = np.empty(BLOCK_WORDS, np.uint64), np.uint64(0), 0
    for number, block in enumerate(blocks):
        for position in positions:
            words = and_of_bits(block, lookup.origins[position], taps, flips, fired)
            while words:
                word, words = trailing_zeros(words), words & (words - np.uint64(1))
                kept[found], kept_positions[found] = fired[word], position
                kept_frames[found] = 64 * (number * BLOCK_WORDS + np.int64(word))
                found, total = found + np.uint64(1), total + popcount(fired[word])

    frames, places, done = np.empty(total, np.uint32), np.empty(total, np.uint32), np.uint64(0)
    for index in range(found):
        bits = kept[index]
        while bits:
            frames[done] = kept_frames[index] + trailing_zeros(bits)
            places[done] = kept_positions[index]
            done, bits = done + np.uint64(1), bits & (bits - np.uint64(1))
    return frames, places


@compiled
def counts_of(lookup: Lookup, blocks: np.ndarray, frame_count: int, term: np.ndarray) -> np.ndarray:
    """At how many positions of each frame the term fires."""
    counts = np.zeros(frame_count, np.int32)
    for frame in firings(lookup, blocks, term)[0]:
        counts[frame] += 1
    return counts


def firing_rate(lookup: Lookup, blocks: np.ndarray, frame_count: int, term: np.ndarray) -> float:
    """The mean of those counts, as one block shows it."""
    return len(firings(lookup, blocks[:1], term)[0]) / min(frame_count, 64 * BLOCK_WORDS)


@compiled
def lines_at(
    lookup: Lookup, rows: np.ndarray, frames: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """All the lines, as words, at each of these positions of these frames."""
    lines = np.empty((len(frames), lookup.tests.shape[1]), np.uint64)
    one, last = np.uint64(1), np.uint64(rows.shape[1] - 1)
    for index in range(len(frames)):
        frame, position = frames[index], positions[index]
        for word in range(lines.shape[1]):
            lines[index, word] = lookup.tests[position, word]
        for piece in range(len(lookup.pieces)):
            bit = np.uint64(lookup.origins[position] + lookup.pieces[piece, 0])
            line, length = np.uint64(lookup.pieces[piece, 1]), lookup.pieces[piece, 2]
            at, shift = bit >> np.uint64(6), bit & np.uint64(63)
            upper = rows[frame, min(at + one, last)] << one << (np.uint64(63) - shift)
            run = (rows[frame, at] >> shift | upper) & ONES >> np.uint64(64 - length)
            lines[index, line >> np.uint64(6)] |= run << (line & np.uint64(63))
    return lines


@compiled(inline="always")
def holds(word: np.uint64, literal: int) -> bool:
    """Whether a literal is true, given the word that holds its line."""
    return bool((np.int64(word >> np.uint64(literal >> 1 & 63)) ^ literal) & 1)
