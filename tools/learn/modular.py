"""Learns functions that are modular by nature, such as parity and counts, by solving equations.

No single literal of such a function says anything about the label, so trees and boosting fail.
"""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np

from modpla.chip.network import Literal, Readout
from modpla.chip.theory.linear import solve_modular
from modpla.tools.learn.model import Residues

MOST_UNKNOWNS = 2600
MOST_ROWS = 20_000
LARGEST_MODULUS, RACE_MODULUS = 16, 32
SPARE_EQUATIONS = 12  # beyond the unknowns, so that a chance solution is rare
EFFORT = 3e7  # elimination steps to spend on one kind of equation, hunting for rows without noise


def modular_fits(
    vectors: np.ndarray, classes: np.ndarray, class_count: int, random: np.random.Generator
) -> Iterator[Residues]:
    """Networks that fit these samples, or enough of them to be worth validating."""
    order = random.permutation(len(vectors))[:MOST_ROWS]
    vectors, classes = vectors[order], classes[order].astype(np.int64)
    inputs = vectors.shape[1]
    for degree in range(1, inputs + 1):
        if sum(comb(inputs, d) for d in range(degree + 1)) > min(MOST_UNKNOWNS, len(vectors)):
            break
        products = [c for d in range(degree + 1) for c in combinations(range(inputs), d)]
        matrix = np.stack([vectors[:, list(p)].all(axis=1) for p in products], 1).view(np.uint8)
        # With modulus 2 or 3, the threshold readout passes sums of 0 and 1 through unchanged.
        for modulus in (2, 3) if class_count == 2 else (class_count,):
            if modulus > 2 and len(products) > MOST_UNKNOWNS / 2:  # elimination is slower here
                continue
            weights = _solve_despite_noise(matrix, classes, modulus, random)
            if weights is not None:
                readout = Readout.THRESHOLD if class_count == 2 else Readout.SUM
                yield _without_idle_terms(readout, products, modulus, weights[:, None])
        if degree == 1 and class_count == 2:
            yield from _single_residues(matrix, classes, random)
    if class_count == 2:
        yield _best_count(vectors, classes)
        yield _best_race(vectors, classes)


def _solve(matrix: np.ndarray, targets: np.ndarray, modulus: int) -> np.ndarray | None:
    """Over GF(p) for each prime factor in turn, each solution giving one more digit."""
    if modulus == 1:
        return np.zeros(matrix.shape[1], np.int64)
    prime = next(factor for factor in range(2, modulus + 1) if modulus % factor == 0)
    if (digit := solve_modular(matrix, targets, prime)) is None:
        return None
    rest = _solve(matrix, (targets - matrix @ digit) // prime, modulus // prime)
    return None if rest is None else digit + prime * rest


def _solve_despite_noise(
    matrix: np.ndarray, targets: np.ndarray, modulus: int, random: np.random.Generator
) -> np.ndarray | None:
    """A solution of all the equations or, failing that, of a small draw of them and most others."""
    if (weights := _solve(matrix, targets, modulus)) is not None:
        return weights
    unknowns = matrix.shape[1]
    for _ in range(min(1000, int(EFFORT / unknowns**3))):
        drawn = random.integers(len(matrix), size=unknowns + SPARE_EQUATIONS // 2)
        weights = _solve(matrix[drawn], targets[drawn], modulus)
        if weights is not None:
            chance = np.bincount(targets[:500]).max() / len(targets[:500])
            if np.mean(matrix[:500] @ weights % modulus == targets[:500]) > (1 + chance) / 2:
                return weights
    return None


def _single_residues(
    matrix: np.ndarray, classes: np.ndarray, random: np.random.Generator
) -> Iterator[Residues]:
    """Fits in which one class is where a weighted count has one value modulo M."""
    unknowns = matrix.shape[1]
    for special in (0, 1):
        inside, outside = (
            matrix[classes == special][: 4 * unknowns + 64],
            matrix[classes != special],
        )
        if len(inside) < unknowns + SPARE_EQUATIONS or not len(outside) or unknowns > 300:
            continue
        targets = np.r_[1, np.zeros(len(inside), np.int64)]
        for modulus in range(3, LARGEST_MODULUS + 1):
            # One row of the other class rules out the zero solution, if its sum has an inverse.
            for other in random.choice(outside, 8):
                weights = _solve(np.vstack([other, inside]), targets, modulus)
                if weights is not None:
                    yield _best_arc(weights[1:], modulus, matrix[:, 1:] @ weights[1:], classes)[1]
                    break


def _best_count(vectors: np.ndarray, classes: np.ndarray) -> Residues:
    """The best fit that sees only how many inputs are 1."""
    inputs, counts = vectors.shape[1], vectors.sum(axis=1, dtype=np.int64)
    forms = [(1 << inputs.bit_length(), 1)]  # a modulus at which the count never wraps
    forms += [(m, step) for m in range(3, LARGEST_MODULUS + 1) for step in range(1, m // 2 + 1)]
    fits = (_best_arc(np.full(inputs, step), m, step * counts, classes) for m, step in forms)
    return max(fits, key=lambda fit: fit[0])[1]


def _best_race(vectors: np.ndarray, classes: np.ndarray) -> Residues:
    """The best argmax of two multiples of that count, which can follow most patterns in it."""
    inputs, counts = vectors.shape[1], vectors.sum(axis=1, dtype=np.int64)
    votes = np.bincount(counts % RACE_MODULUS, 2 * classes - 1).astype(np.int16)
    forms = np.indices((RACE_MODULUS, RACE_MODULUS)).reshape(2, -1)  # a bias and a step
    merits = np.zeros((forms.shape[1],) * 2, np.int16)
    for count in np.flatnonzero(votes):
        sums = (forms[0] + count * forms[1]) % RACE_MODULUS
        merits += votes[count] * (sums > sums[:, None])
    biases, steps = forms[:, list(np.unravel_index(merits.argmax(), merits.shape))]
    products = [(), *((i,) for i in range(inputs))]
    table = np.vstack([biases, np.tile(steps, (inputs, 1))])
    return _without_idle_terms(Readout.ARGMAX, products, RACE_MODULUS, table)


def _best_arc(
    weights: np.ndarray, modulus: int, sums: np.ndarray, classes: np.ndarray
) -> tuple[float, Residues]:
    """The run of residues that best holds class 1, as the argmax of a constant and the sum."""
    votes = np.bincount(sums % modulus, 2 * classes - 1, modulus)
    running = np.cumsum(np.r_[0, votes, votes])
    merits = (running[length:][:modulus] - running[:modulus] for length in range(1, modulus))
    merit, length, first = max((m.max(), n, m.argmax()) for n, m in enumerate(merits, 1))
    table = np.zeros((1 + len(weights), 2), np.int64)
    table[0], table[1:, 1] = (modulus - length - 1, -length - first), weights
    products = [(), *((i,) for i in range(len(weights)))]
    return merit, _without_idle_terms(Readout.ARGMAX, products, modulus, table % modulus)


def _without_idle_terms(
    readout: Readout, products: list[tuple[int, ...]], modulus: int, weights: np.ndarray
) -> Residues:
    kept = [t for t, row in enumerate(weights) if row.any() or t == 0]
    terms = [tuple(map(Literal, products[t])) for t in kept]
    return Residues(readout, terms, [modulus] * weights.shape[1], weights[kept])
