"""The lines that terms may read through a window, and where a term fires in frames of bits.

A frame's bits run in raster order, each sample giving one bit for each *plane*: a comparison of
one channel with one threshold. Terms are arrays of literal codes, 2 * line + inverted.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from modpla.chip.compiled import compiled
from modpla.tools.learn.bits import ONES, pack_rows, popcount, trailing_zeros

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


@compiled
def firings(
    lookup: Lookup, columns: np.ndarray, frame_count: int, term: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The frame and the position of each firing of the term."""
    allowed = np.ones(len(lookup.origins), np.bool_)
    for literal in term:
        if literal >> 1 >= len(lookup.taps):
            for at in range(len(allowed)):
                allowed[at] &= holds(lookup.tests[at, literal >> 7], literal)
    positions, words = np.flatnonzero(allowed), columns.shape[1]
    # Few words hold a firing, and setting those aside without a branch saves most of the time.
    kept = np.empty(len(positions) * words + 1, np.uint64)
    kept_at = np.empty(len(kept), np.uint32)
    ends = np.empty(len(positions), np.int64)
    fired, found = np.empty(words, np.uint64), np.uint64(0)
    for index, position in enumerate(positions):
        fired[:] = ONES
        fired[-1] = ONES >> np.uint64(-frame_count % 64)
        for literal in term:
            if literal >> 1 < len(lookup.taps):
                bit = lookup.origins[position] + lookup.taps[literal >> 1]
                flip = ONES * np.uint64(literal & 1)
                for word in range(words):
                    fired[word] &= columns[np.uint64(bit), word] ^ flip
        for word in range(words):
            kept[found], kept_at[found] = fired[word], word
            found += np.uint64(fired[word] != 0)
        ends[index] = found
    total = 0
    for index in range(np.int64(found)):
        total += popcount(kept[index])
    frames, places = np.empty(total, np.uint32), np.empty(total, np.uint32)
    total = first = 0
    for position, end in zip(positions, ends):  # noqa: B905
        before = total
        for index in range(first, end):
            bits, base = kept[np.uint64(index)], 64 * kept_at[np.uint64(index)]
            while bits:
                frames[np.uint64(total)] = base + np.int64(trailing_zeros(bits))
                total += 1
                bits &= bits - np.uint64(1)
        places[before:total], first = position, int(end)
    return frames, places


@compiled
def counts_of(
    lookup: Lookup, columns: np.ndarray, frame_count: int, term: np.ndarray
) -> np.ndarray:
    """At how many positions of each frame the term fires."""
    counts = np.zeros(frame_count, np.int32)
    for frame in firings(lookup, columns, frame_count, term)[0]:
        counts[frame] += 1
    return counts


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
