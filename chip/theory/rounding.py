"""Conversion into fewer bits than exactness needs."""

from fractions import Fraction
from math import ceil

import numpy as np

from modpla.chip.fields import as_integer
from modpla.chip.network import Network
from modpla.chip.theory.exact import MOST_BITS, exact_sum
from modpla.chip.theory.inequality import Inequality
from modpla.chip.theory.perceptron import MaskPerceptron, ModularSum, term_values, weighted_sums
from modpla.chip.theory.window import in_window, window
from modpla.chip.vector_file import Vectors

# Multiples of the scale at which no sum can wrap. Finer weights may be worth a few that do.
STRETCHES = np.geomspace(1, 16, 17)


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

    def attempt(stretch: float) -> tuple[int, ModularSum]:
        scale = Fraction(stretch) * modulus / (2 * max(inequality.below, inequality.above))
        weights = [round(weight * scale) for weight in exact]
        # The threshold moves along with the average rounding error.
        drift = rates @ [float(new - old * scale) for new, old in zip(weights, exact, strict=True)]
        bias = window(modulus).start - ceil((inequality.least - Fraction(1, 2)) * scale + drift)
        wrong = in_window(weighted_sums(hidden, weights) + bias, modulus) != fires
        rounded = dict(zip(inequality.weights, weights, strict=True))
        return int(wrong.sum()), ModularSum(modulus, {(): bias, **rounded})

    return min(map(attempt, STRETCHES), key=lambda result: result[0])[1]
