"""Conversion into fewer bits than exactness needs."""

from fractions import Fraction
from math import ceil

import numpy as np

from modpla.chip.fields import as_integer
from modpla.chip.network import Network
from modpla.chip.theory.exact import MOST_BITS, exact_sum
from modpla.chip.theory.inequality import Inequality
from modpla.chip.theory.perceptron import (
    MaskPerceptron,
    ModularSum,
    residues,
    term_values,
    weighted_sums,
)
from modpla.chip.theory.window import in_window, window
from modpla.chip.vector_file import Vectors

# Multiples of the scale at which no sum can wrap. Finer weights may be worth a few that do.
STRETCHES = np.geomspace(0.5, 16, 21)
NUDGES = (0, -1, 1, -2, 2)  # of the bias


def rounded_conversion(perceptron: MaskPerceptron, bits: int, vectors: Vectors) -> Network:
    """At most `bits` for each output: exact where that fits, or else best on these vectors."""
    bits = as_integer(bits, "bits", 1, MOST_BITS)
    inequalities = [Inequality.of(perceptron.terms, output) for output in perceptron.outputs]
    return perceptron.with_sums(
        [
            exact_sum(one, bits) or _rounded(one.saturated(), 1 << bits, vectors)
            for one in inequalities
        ]
    )


def _rounded(inequality: Inequality, modulus: int, vectors: Vectors) -> ModularSum:
    hidden = term_values(list(inequality.weights), vectors)
    exact = list(inequality.weights.values())
    fires = weighted_sums(hidden, exact) >= inequality.least
    rates = hidden.mean(axis=1)

    def attempt(stretch: float) -> ModularSum:
        scale = Fraction(stretch) * modulus / (2 * max(inequality.below, inequality.above))
        weights = [round(weight * scale) for weight in exact]
        # The threshold moves along with the average rounding error.
        drift = rates @ [float(new - old * scale) for new, old in zip(weights, exact, strict=True)]
        bias = window(modulus).start - ceil((inequality.least - Fraction(1, 2)) * scale + drift)
        return ModularSum(
            modulus, {(): bias, **dict(zip(inequality.weights, weights, strict=True))}
        )

    attempts = [attempt(stretch) for stretch in STRETCHES]
    sums = residues(attempts, vectors).T
    errors = np.array([(in_window(sums + nudge, modulus) != fires).sum(axis=1) for nudge in NUDGES])
    nudge, best = np.unravel_index(errors.argmin(), errors.shape)
    weights = attempts[best].weights
    return ModularSum(modulus, {**weights, (): weights[()] + NUDGES[nudge]})
