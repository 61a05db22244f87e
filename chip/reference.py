"""The reference perceptron, which every other engine must equal. It uses nothing of the circuit."""

from functools import cache, reduce
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.chip.compiled import compiled
from modpla.chip.network import Network, Readout
from modpla.chip.scan.geometry import AXES, Scan, Tap
from modpla.chip.vector_file import as_vectors

BLOCK = 2048  # vectors worked on together: long enough for SIMD, short enough for the cache
POSITIONS_AT_ONCE = 2**21  # likewise, over all the frames of a block


def evaluate(network: Network, vectors: ArrayLike) -> NDArray[Any]:
    """`y` for each vector: uint64, or Python integers when `y` is wider than 64 bits."""
    return read_out(network, _sums_by_output(network, vectors).T)


def sums(network: Network, vectors: ArrayLike) -> NDArray[np.int64]:
    """Each output's sum modulo its modulus, as a (vectors, outputs) array."""
    return _sums_by_output(network, vectors).T.astype(np.int64)


def with_comparisons(network: Network, vectors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """All that literals read: each vector, followed by the results of its comparisons."""
    if not network.comparisons:
        return vectors
    spans = {(comparison.first, comparison.bits) for comparison in network.comparisons}
    words = {
        (first, bits): vectors[:, first : first + bits] @ (1 << np.arange(bits, dtype=np.uint16))
        for first, bits in spans
    }
    results = np.array([c.holds(words[c.first, c.bits]) for c in network.comparisons])
    return np.ascontiguousarray(np.hstack([vectors, results.T]))


def read_out(network: Network, totals: NDArray[Any]) -> NDArray[Any]:
    """`y` for each row of a (vectors, outputs) array of sums."""
    if network.readout == Readout.ARGMAX:
        return _first_largest(totals.T)
    y = np.zeros(len(totals), np.uint64 if network.y_width <= 64 else object)
    shift = 0
    for output, total in zip(network.outputs, totals.T, strict=True):
        if network.readout == Readout.SUM:
            field, width = total, output.width
        else:
            field, width = (
                (total >= -(-output.modulus // 4)) & (total <= 3 * output.modulus // 4),
                1,
            )
        y |= field.astype(np.uint64).astype(y.dtype, copy=False) << shift
        shift += width
    return y


def _first_largest(totals: NDArray[Any]) -> NDArray[np.uint64]:
    """`np.argmax(totals, axis=0)`, which is several times slower because it transposes."""
    best = totals[0]
    winner = np.zeros(len(best), np.min_scalar_type(len(totals)))
    for j, total in enumerate(totals[1:], start=1):
        winner = np.maximum(winner, (total > best) * winner.dtype.type(j))
        best = np.maximum(best, total)
    return winner.astype(np.uint64)


def _sums_by_output(network: Network, vectors: ArrayLike) -> NDArray[Any]:
    vectors = with_comparisons(network, as_vectors(vectors, network.vector_width))
    moduli = np.array([output.modulus for output in network.outputs], np.int64)
    if network.scan:
        return _scanned_sums(network, network.scan, vectors) % moduli[:, None]
    # Bytes wrap at 256, which changes nothing for a modulus that divides it.
    lane = np.int64 if (256 % moduli).any() else np.uint8
    weights = np.array([output.weights for output in network.outputs], lane)
    literals = np.fromiter(chain.from_iterable(chain.from_iterable(network.terms)), np.int64)
    term_starts = np.cumsum([0, *map(len, network.terms)])
    totals = np.empty((len(moduli), len(vectors)), lane)
    _accumulate(vectors, literals.reshape(-1, 2), term_starts, weights, totals)
    if lane is np.uint8:
        totals &= (moduli - 1).astype(lane)[:, None]
    else:
        totals %= moduli[:, None]
    return totals


def _scanned_sums(network: Network, scan: Scan, vectors: NDArray[np.uint8]) -> NDArray[np.int64]:
    """With a bit for each position of the window, a term's count is a population count."""
    totals = np.zeros((len(network.outputs), len(vectors)), np.int64)
    weights = np.array([output.weights for output in network.outputs], np.int64).T
    step = max(1, POSITIONS_AT_ONCE // scan.sample_count // (1 + len(scan.inputs) // 256))
    for first in range(0, len(vectors), step):
        lines = _lines_by_position(scan, scan.frames_of(vectors[first : first + step]))
        for term, term_weights in zip(network.terms, weights, strict=True):
            counts = 1
            if term:
                fired = reduce(np.bitwise_and, (lines[i][inverted] for i, inverted in term))
                counts = np.bitwise_count(fired).sum(axis=0, dtype=np.int64)
            for output in np.flatnonzero(term_weights):
                totals[output, first : first + step] += term_weights[output] * counts
    return totals


def _lines_by_position(scan: Scan, frames: NDArray[Any]) -> list[tuple[NDArray, NDArray]]:
    """Each input and its complement, as words by frames, with a bit for each position."""
    rows, columns = scan.positions
    bits = np.zeros((len(frames), -(-rows * columns // 64) * 64), bool)
    by_position = bits[:, : rows * columns].reshape(len(frames), rows, columns)

    def packed(values: ArrayLike) -> NDArray[np.uint64]:
        by_position[:] = values
        return np.packbits(bits.ravel()).view(np.uint64).reshape(len(frames), -1).T.copy()

    @cache
    def is_above(channel: int, above: int) -> NDArray[np.bool_]:
        return frames[..., channel] > above

    everywhere, lines = packed(True), []
    for source in scan.inputs:
        if isinstance(source, Tap):
            plane = is_above(source.channel, source.above)
            line = packed(plane[:, source.row :, source.column :][:, :rows, :columns])
        else:
            line = packed(np.indices(scan.positions)[AXES.index(source.axis)] >= source.at_least)
        lines.append((line, line ^ everywhere))
    return lines


@compiled
def _accumulate(
    vectors: NDArray, literals: NDArray, term_starts: NDArray, weights: NDArray, totals: NDArray
) -> None:
    """Fill `totals` with the weighted sums, before any modulus."""
    lines = np.zeros((vectors.shape[1], BLOCK // 8), np.uint8)
    fired = np.empty(BLOCK // 8, np.uint8)
    hidden = np.empty(BLOCK, np.int8)  # all ones where the term fires
    for first in range(0, len(vectors), BLOCK):
        block = vectors[first : first + BLOCK]
        count = len(block)
        stride = _pack(block, lines)
        totals[:, first : first + count] = 0
        for term in range(weights.shape[1]):
            fired[:] = 255
            for k in range(term_starts[term], term_starts[term + 1]):
                line, flip = lines[literals[k, 0]], np.uint8(255 * literals[k, 1])
                for g in range(stride):
                    fired[g] &= line[g] ^ flip
            for bit in range(8):
                lanes, mask = hidden[bit * stride :], np.uint8(1 << bit)
                for g in range(stride):
                    lanes[g] = -1 if fired[g] & mask else 0
            for output in range(len(weights)):
                weight = weights[output, term]
                if weight:
                    total = totals[output, first : first + count]
                    for v in range(count):
                        total[v] += weight & hidden[v]


@compiled
def _pack(block: NDArray, lines: NDArray) -> int:
    """Put input i of vector `bit * stride + g` into that bit of `lines[i, g]`; return `stride`."""
    stride = (len(block) + 7) // 8
    flat = block.ravel()
    packed = np.zeros(stride * len(lines), np.uint8)
    for bit in range(8):
        part = flat[bit * len(packed) : (bit + 1) * len(packed)]
        for k in range(len(part)):
            packed[k] |= part[k] << bit
    for i in range(len(lines)):
        line, column = lines[i], packed[i :: len(lines)]
        for g in range(stride):
            line[g] = column[g]
    return stride
