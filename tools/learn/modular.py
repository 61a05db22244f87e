"""Learns functions that are modular by nature, such as parity and counts, by solving equations.

No single literal of such a function says anything about the label, so trees and boosting fail.
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import combinations
from math import comb, gcd

import numpy as np

from modpla.chip.network import Literal, Readout
from modpla.chip.theory.linear import solve_modular
from modpla.tools.learn.model import Residues

MOST_UNKNOWNS = 2600
MOST_ROWS = 20_000
LARGEST_MODULUS, RACE_MODULUS = 16, 32
SPARE_EQUATIONS = 12  # beyond the unknowns, so that a chance solution is rare
WITNESSES = 3  # samples that must have a sum, for it to show a period
EFFORT = 3e7  # elimination steps to spend on one kind of equation, hunting for rows without noise


class Period(IntEnum):
    NONE = 0  # the sum never wraps
    ASSUMED = 1
    SHOWN = 2  # the samples of each class lie in more than one period


def modular_fits(
    vectors: np.ndarray, classes: np.ndarray, class_count: int, random: np.random.Generator
) -> Iterator[tuple[Residues, Period]]:
    """Networks that fit these samples, or enough of them to be worth validating."""
    order = random.permutation(len(vectors))[:MOST_ROWS]
    vectors, classes = vectors[order], classes[order].astype(np.int64)
    for fit in _solutions(vectors, classes, class_count, random):
        if _shows_period(fit, vectors, classes):
            yield fit, Period.SHOWN
    if class_count == 2:
        inputs, counts = vectors.shape[1], vectors.sum(axis=1, dtype=np.int64)
        yield _best_band(inputs, counts, classes), Period.NONE
        if _shows_period(fit := _best_cycle(inputs, counts, classes), vectors, classes):
            yield fit, Period.SHOWN
        yield _best_race(inputs, counts, classes), Period.ASSUMED


def renumbered(fit: Residues, numbers: np.ndarray) -> Residues:
    """The same fit, with class c as class `numbers[c]`. Its first term must be the bias."""
    modulus, weights = fit.moduli[0], fit.weights.copy()
    if fit.classes is not None:
        fit, numbers = fit._replace(classes=None), numbers[fit.classes]
    if (numbers == np.arange(len(numbers))).all():
        return fit
    if fit.readout != Readout.ARGMAX and len(numbers) == modulus:
        step = numbers[1] - numbers[0]
        if ((numbers[0] + step * np.arange(modulus)) % modulus == numbers).all():
            weights *= step
            weights[0] += numbers[0]
            return fit._replace(weights=weights % modulus)
    if fit.readout == Readout.THRESHOLD:  # modulo 3, where a sum of 0 now makes the class 1
        weights = np.hstack([0 * weights, weights])
        weights[0] += (1, 2)
    elif fit.readout == Readout.SUM:  # each class gets a sum that is largest at its own residue
        weights = weights.repeat(modulus, axis=1)
        weights[0] -= 1 + np.argsort(numbers)
    else:  # two sums change places, and a further bit keeps a tie with the same one
        weights, modulus = 2 * weights[:, ::-1], 2 * modulus
        weights[0, 1] += 1
    return Residues(Readout.ARGMAX, fit.terms, [modulus] * len(numbers), weights % modulus)


def _solutions(
    vectors: np.ndarray, classes: np.ndarray, class_count: int, random: np.random.Generator
) -> Iterator[Residues]:
    inputs = vectors.shape[1]
    for degree in range(1, inputs + 1):
        if sum(comb(inputs, d) for d in range(degree + 1)) > min(MOST_UNKNOWNS, len(vectors)):
            break
        products = [c for d in range(degree + 1) for c in combinations(range(inputs), d)]
        matrix = np.stack([vectors[:, list(p)].all(axis=1) for p in products], 1).view(np.uint8)
        is_small = len(products) <= MOST_UNKNOWNS / 2  # elimination is slower but for GF(2)
        if class_count > 2:
            if is_small and class_count <= LARGEST_MODULUS:
                yield from _residue_for_each_class(matrix, products, classes, class_count, random)
            continue
        # With modulus 2 or 3, the threshold readout passes sums of 0 and 1 through unchanged.
        for modulus in (2, 3)[: 1 + is_small]:
            weights = _solve_despite_noise(matrix, classes, modulus, random)
            if weights is not None:
                yield _without_idle_terms(Readout.THRESHOLD, products, modulus, weights[:, None])
        if degree == 1:
            yield from _single_residues(matrix, classes, random)


def _residue_for_each_class(
    matrix: np.ndarray,
    products: list[tuple[int, ...]],
    classes: np.ndarray,
    modulus: int,
    random: np.random.Generator,
) -> Iterator[Residues]:
    """Fits of a count modulo the number of classes. Which residue is which class is unknown too.

    Class 0 is given residue 0, and some other class residue 1.
    """
    is_prime = all(modulus % factor for factor in range(2, modulus))
    for one in range(1, 2 if is_prime else modulus):
        others = [c for c in range(1, modulus) if c != one]
        both = np.hstack([matrix, classes[:, None] == others])
        weights = _solve_despite_noise(both, 1 * (classes == one), modulus, random, modulus - 1)
        if weights is None:
            continue
        residues = np.zeros(modulus, np.int64)
        residues[[one, *others]] = 1, *-weights[len(products) :] % modulus
        if len(set(residues)) == modulus:
            table = weights[: len(products), None]
            fit = _without_idle_terms(Readout.SUM, products, modulus, table)
            yield fit._replace(classes=np.argsort(residues))
            return


def _shows_period(fit: Residues, vectors: np.ndarray, classes: np.ndarray) -> bool:
    """Whether each class is rightly found at two sums that lie a whole number of periods apart.

    Otherwise a rule without any period explains the samples as well.
    """
    modulus, weights = fit.moduli[0], fit.weights[1:, -1]
    # The count that is meant is the multiple of this one with the smallest weights.
    multiples = (step * weights for step in range(1, modulus) if gcd(step, modulus) == 1)
    signed = (
        (multiple + (modulus - 1) // 2) % modulus - (modulus - 1) // 2 for multiple in multiples
    )
    totals = np.zeros(len(vectors), np.int64)
    for term, weight in zip(fit.terms[1:], min(signed, key=lambda w: abs(w).sum()), strict=True):
        totals += weight * vectors[:, [literal.input for literal in term]].all(axis=1)
    is_right = fit.classify(vectors) == classes
    for label in np.unique(classes):
        values, counts = np.unique(totals[is_right & (classes == label)], return_counts=True)
        shown = values[counts >= min(WITNESSES, len(vectors) // 32)]
        if len(set(shown % modulus)) == len(shown):
            return False
    return True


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
    matrix: np.ndarray,
    targets: np.ndarray,
    modulus: int,
    random: np.random.Generator,
    rivals: int = 1,
) -> np.ndarray | None:
    """A solution of all the equations or, failing that, of a small draw of them and most others."""
    if (weights := _solve(matrix, targets, modulus)) is not None:
        return weights
    unknowns = matrix.shape[1]
    for _ in range(min(1000, int(EFFORT / unknowns**3)) // rivals):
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
                    votes = _votes(matrix[:, 1:] @ weights[1:], classes, modulus)
                    yield _best_arc(weights[1:], votes)[1]
                    break


def _best_band(inputs: int, counts: np.ndarray, classes: np.ndarray) -> Residues:
    """The best range of how many inputs are 1. An unseen count goes with the nearest."""
    modulus = 1 << inputs.bit_length()
    votes = _votes(counts, classes, modulus)
    seen = np.unique(counts)
    nearest = np.interp(np.arange(modulus), seen, np.sign(votes[seen]))
    return _best_arc(np.ones(inputs, np.int64), votes + nearest / (2 * modulus))[1]


def _best_cycle(inputs: int, counts: np.ndarray, classes: np.ndarray) -> Residues:
    """The best fit that sees only that count modulo some number."""
    forms = [(m, s) for m in range(3, LARGEST_MODULUS + 1) for s in range(1, m // 2 + 1)]
    fits = (_best_arc(np.full(inputs, s), _votes(s * counts, classes, m)) for m, s in forms)
    return max(fits, key=lambda fit: fit[0])[1]


def _best_race(inputs: int, counts: np.ndarray, classes: np.ndarray) -> Residues:
    """The best argmax of two multiples of that count, which can follow most patterns in it."""
    votes = _votes(counts, classes, RACE_MODULUS).astype(np.int16)
    forms = np.indices((RACE_MODULUS, RACE_MODULUS)).reshape(2, -1)  # a bias and a step
    merits = np.zeros((forms.shape[1],) * 2, np.int16)
    for count in np.flatnonzero(votes):
        sums = (forms[0] + count * forms[1]) % RACE_MODULUS
        merits += votes[count] * (sums > sums[:, None])
    biases, steps = forms[:, list(np.unravel_index(merits.argmax(), merits.shape))]
    products = [(), *((i,) for i in range(inputs))]
    table = np.vstack([biases, np.tile(steps, (inputs, 1))])
    return _without_idle_terms(Readout.ARGMAX, products, RACE_MODULUS, table)


def _votes(sums: np.ndarray, classes: np.ndarray, modulus: int) -> np.ndarray:
    """For each residue, how many more samples are of class 1 than of class 0."""
    return np.bincount(sums % modulus, 2 * classes - 1, modulus)


def _best_arc(weights: np.ndarray, votes: np.ndarray) -> tuple[float, Residues]:
    """The run of residues that best holds class 1, as the argmax of a constant and the sum."""
    modulus = len(votes)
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
