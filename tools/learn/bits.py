"""Samples as bits: a word holds 64 inputs of a row, or 64 samples of a column.

A literal is coded as 2 * input + inverted, and a term as an array of such codes.
"""

from typing import Any

import numpy as np
from numba import int64
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from modpla.chip.compiled import compiled

ONES = np.uint64(2**64 - 1)


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])


# Numba supplies the first argument of an intrinsic, which a type checker cannot know.
popcount: Any = _popcount
trailing_zeros: Any = numbers.trailing_zeros


def pack_rows(vectors: np.ndarray) -> np.ndarray:
    packed = np.packbits(vectors, axis=1, bitorder="little")
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64)


@compiled
def columns_of(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The chosen rows transposed to one line of words for each input, padded with zeros."""
    words, blocks = (len(chosen) + 63) // 64, rows.shape[1]
    tiles = np.zeros((64, blocks * words), np.uint64)  # each column of it is 64 x 64 bits
    for bit in range(64):
        for word in range((len(chosen) - bit + 63) // 64):
            row = np.uint64(chosen[64 * word + bit])
            for block in range(blocks):
                tiles[bit, np.uint64(block * words + word)] = rows[row, block]
    # Swapping ever smaller quadrants transposes all the tiles at once.
    span, mask = 32, np.uint64(2**32 - 1)
    while span:
        shift = np.uint64(span)
        for line in range(64):
            if not line & span:
                upper, lower = tiles[line], tiles[line + span]
                for tile in range(len(upper)):
                    swapped = (upper[tile] >> shift ^ lower[tile]) & mask
                    upper[tile] ^= swapped << shift
                    lower[tile] ^= swapped
        span //= 2
        mask ^= mask << np.uint64(span)
    columns = np.empty((64 * blocks, words), np.uint64)
    for line in range(len(columns)):
        for word in range(words):
            columns[line, word] = tiles[line & 63, np.uint64((line >> 6) * words + word)]
    return columns


@compiled
def fire(columns: np.ndarray, term: np.ndarray, skipped: int) -> np.ndarray:
    """Which samples satisfy the term, leaving out its literal at position `skipped`."""
    fired = np.full(columns.shape[1], ONES)
    for position, literal in enumerate(term):
        if position != skipped:
            line, flip = columns[literal >> 1], ONES * np.uint64(literal & 1)
            for word in range(len(fired)):
                fired[word] &= line[word] ^ flip
    return fired


@compiled
def firing_samples(columns: np.ndarray, term: np.ndarray, count: int) -> np.ndarray:
    """The indices, below `count`, of the samples that satisfy the term."""
    samples = np.empty(64 * columns.shape[1], np.uint32)
    found = 0
    for index, word in enumerate(fire(columns, term, -1)):
        while word:
            samples[found] = 64 * index + np.int64(trailing_zeros(word))
            found += 1
            word &= word - np.uint64(1)
    while found and samples[found - 1] >= count:
        found -= 1
    return samples[:found]
