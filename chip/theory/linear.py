"""Linear equations over the field of a prime, which is at most 2^32."""

from math import isqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.chip.compiled import compiled


def is_prime(number: int) -> bool:
    return number > 1 and all(number % factor for factor in range(2, isqrt(number) + 1))


def solve_modular(matrix: ArrayLike, targets: ArrayLike, prime: int) -> NDArray[np.int64] | None:
    """Weights with `matrix @ weights == targets (mod prime)`, or None if there are none.

    A column that the columns before it span gets the weight 0, so put the cheapest first.
    """
    matrix = np.asarray(matrix)
    if matrix.dtype != np.uint8:
        matrix = matrix.astype(np.int64) % prime
    residues = np.asarray(targets, np.int64) % prime
    # A product of two residues is below prime², so this many can be added up in 64 bits.
    headroom = min((2**64 - prime) // (prime - 1) ** 2, 2**62)
    weights = np.zeros(matrix.shape[1], np.uint64)
    solved = _solve(np.ascontiguousarray(matrix), residues, np.uint64(prime), headroom, weights)
    return weights.astype(np.int64) if solved else None


@compiled
def _solve(
    matrix: NDArray, targets: NDArray, prime: np.uint64, headroom: int, weights: NDArray
) -> bool:
    """Gaussian elimination, an equation at a time, with `weights` solving those seen so far."""
    width = matrix.shape[1]
    echelon = np.zeros((min(len(matrix), width), width + 1), np.uint32)
    leader = np.full(width, -1)  # the row of `echelon` that starts in each column
    row = np.empty(width + 1, np.uint64)
    rank = 0
    for equation in range(len(matrix)):
        # Once no freedom is left, checking an equation is cheaper than eliminating it.
        if rank == width:
            if _dot(matrix[equation], weights, prime) != targets[equation]:
                return False
            continue
        row[:width] = matrix[equation]
        row[width] = targets[equation]
        column = _reduce(row, echelon, leader, prime, headroom)
        if column == width:
            return False
        if column >= 0:
            echelon[rank] = row % prime * _inverse(row[column] % prime, prime) % prime
            leader[column] = rank
            rank += 1
            if rank == width:
                _substitute(echelon, leader, prime, weights)
    _substitute(echelon, leader, prime, weights)
    return True


@compiled
def _reduce(
    row: NDArray, echelon: NDArray, leader: NDArray, prime: np.uint64, headroom: int
) -> int:
    """Clear the row from the left. Return the first column that cannot be cleared, or -1."""
    added = 0
    for column in range(len(row)):
        residue = row[column] % prime
        if not residue:
            continue
        if column == len(leader) or leader[column] < 0:
            return column
        factor = np.uint32(prime - residue)
        rest, pivot = row[column:], echelon[leader[column], column:]
        for k in range(len(rest)):
            rest[k] += np.uint64(factor) * np.uint64(pivot[k])
        added += 1
        if added % headroom == 0:
            rest %= prime
    return -1


@compiled
def _substitute(echelon: NDArray, leader: NDArray, prime: np.uint64, weights: NDArray) -> None:
    for column in range(len(weights) - 1, -1, -1):
        if leader[column] >= 0:
            row = echelon[leader[column]]
            known = _dot(row[column + 1 : -1], weights[column + 1 :], prime)
            weights[column] = (row[-1] + prime - known) % prime


@compiled
def _dot(row: NDArray, weights: NDArray, prime: np.uint64) -> np.uint64:
    total = np.uint64(0)
    for k in range(len(row)):
        if row[k] and weights[k]:
            total += np.uint64(row[k]) * weights[k] % prime
    return total % prime


@compiled
def _inverse(residue: np.uint64, prime: np.uint64) -> np.uint64:
    """By Fermat's little theorem: the residue to the power prime - 2."""
    result, exponent = np.uint64(1), np.int64(prime) - 2
    while exponent:
        if exponent & 1:
            result = result * residue % prime
        residue = residue * residue % prime
        exponent >>= 1
    return result
