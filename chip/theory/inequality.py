"""One output of a mask perceptron as an inequality in integers, and the cases that it can meet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.network import Literal, Term
from modpla.chip.theory.linear import solve_modular
from modpla.chip.theory.perceptron import (
    ModularSum,
    RealOutput,
    canonical,
    integer_type,
    term_values,
)
from modpla.chip.theory.window import holds, window
from modpla.chip.vector_file import Vectors

MOST_VARIABLES = 20
MOST_TERM_VALUES = 1 << 28
SATURATION_ROUNDS = 8
CLOSE_CALLS = 1024
SIMPLE = 1000  # the largest denominator of a simple fraction


@dataclass(frozen=True)
class Inequality:
    """The output fires when the weighted sum of the terms is at least `least`."""

    weights: Mapping[Term, int]  # none is 0, and no term is constant
    least: int

    @staticmethod
    def of(terms: Sequence[Term], output: RealOutput) -> "Inequality":
        numerators, common = output.scaled()
        merged = merge_terms(terms, numerators)
        least = -(-common // 2) - merged.pop((), 0)
        return Inequality(merged, least)._without_noise(common).reduced()

    def _without_noise(self, common: int) -> "Inequality":
        """Put simple fractions for the weights over `common`, if that cannot change the outcome.

        Floating point writes 1/3 and 0.1 + 0.2 with errors that would need some 50 bits.
        """
        simple = [Fraction(w, common).limit_denominator(SIMPLE) for w in self.weights.values()]
        scale = lcm(*(fraction.denominator for fraction in simple))
        if scale >= common:
            return self
        weights = [int(fraction * scale) for fraction in simple]
        errors = [
            old * scale - new * common
            for old, new in zip(self.weights.values(), weights, strict=True)
        ]
        extremes = sum(max(0, e) for e in errors), sum(min(0, e) for e in errors)
        least, most = (-((error - self.least * scale) // common) for error in extremes)
        return (
            Inequality(dict(zip(self.weights, weights, strict=True)), least)
            if least == most
            else self
        )

    @property
    def below(self) -> int:
        """How many sums might lie below `least`, if the terms were independent."""
        return max(0, self.least - sum(w for w in self.weights.values() if w < 0))

    @property
    def above(self) -> int:
        """And how many from `least` up."""
        return max(0, sum(w for w in self.weights.values() if w > 0) - self.least + 1)

    def reduced(self) -> "Inequality":
        factor = gcd(*self.weights.values()) or 1
        weights = {term: weight // factor for term, weight in self.weights.items() if weight}
        return Inequality(weights, -(-self.least // factor))

    def saturated(self) -> "Inequality":
        """The same function, with each weight that decides it alone cut down until it just does."""
        result = self
        for _ in range(2 * SATURATION_ROUNDS):
            cap = result.below
            weights = {term: max(-cap, min(w, cap)) for term, w in result.weights.items()}
            least = cap + sum(w for w in weights.values() if w < 0)
            # Negating it each time caps the weights by `above` in every other round.
            result = Inequality({term: -w for term, w in weights.items()}, 1 - least).reduced()
        return result

    def without_wrapping(self, modulus: int) -> ModularSum | None:
        """The same weights modulo this, if the window is sure to hold just the sums that fire."""
        if not (self.below and self.above):
            return constant_sum(not self.below, modulus)
        if not holds(modulus, self.below, self.above):
            return None
        return ModularSum(modulus, {(): window(modulus).start - self.least, **self.weights})

    def cases(self) -> "Cases | None":
        """Every setting of the inputs or, failing that, of the terms. None if too many."""
        inputs = sorted({literal.input for term in self.weights for literal in term})
        variables: list[Term] = list(self.weights)
        terms: list[Term] = [(Literal(t),) for t in range(len(variables))]
        # Settings of the inputs prove more, since they leave out what cannot happen.
        if _can_list(len(inputs), len(terms)):
            place = {line: k for k, line in enumerate(inputs)}
            variables = [(Literal(line),) for line in inputs]
            terms = [tuple(Literal(place[i], no) for i, no in term) for term in self.weights]
        return Cases(self, variables, terms) if _can_list(len(variables), len(terms)) else None


@dataclass(frozen=True)
class Cases:
    """All settings of some variables, among which is whatever the inputs can bring about."""

    inequality: Inequality
    variables: list[Term]  # what each stands for
    terms: list[Term]  # the inequality's, over the variables

    @cached_property
    def settings(self) -> Vectors:
        return all_vectors(len(self.variables))

    @cached_property
    def exact_sums(self) -> NDArray[Any]:
        return self.sums(list(self.inequality.weights.values()))

    @cached_property
    def fires(self) -> NDArray[np.bool_]:
        return self.exact_sums >= self.inequality.least

    @cached_property
    def reach(self) -> int:
        """How far a sum can be from the threshold."""
        return int(abs(self.exact_sums - self.inequality.least).max())

    @cached_property
    def close_calls(self) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The cases nearest the threshold and one of each outcome, with their `term_values`."""
        distances = abs(self.exact_sums - self.inequality.least) / self.reach
        nearest = np.argsort(distances.astype(float))[:CLOSE_CALLS]
        chosen = np.append(nearest, [self.fires.argmin(), self.fires.argmax()])
        return chosen, term_values(self.terms, self.settings[chosen])

    def sums(self, weights: Sequence[int]) -> NDArray[Any]:
        """The sum in each case, with these weights on the terms."""
        cube: NDArray[Any] = np.zeros((2,) * len(self.variables), integer_type(weights))
        for term, weight in zip(self.terms, weights, strict=True):
            face = {variable: int(not inverted) for variable, inverted in term}
            cube[tuple(face.get(v, slice(None)) for v in reversed(range(cube.ndim)))] += weight
        return cube.ravel()

    def solve(self, targets: NDArray[Any], prime: int) -> dict[Term, int] | None:
        """Weights for a bias and the terms that give these sums modulo the prime, if any do."""
        terms = [(), *self.terms]
        matrix = term_values(terms, self.settings).T.view(np.uint8)
        solution = solve_modular(matrix, targets % prime, prime)
        return None if solution is None else dict(zip(terms, solution.tolist(), strict=True))

    def over_inputs(self, weights: Mapping[Term, int], modulus: int) -> ModularSum:
        """The sum with these weights on terms over the variables."""

        def expand(literal: Literal) -> Term:
            # Only an input is ever inverted.
            return tuple(
                Literal(i, no != literal.inverted) for i, no in self.variables[literal.input]
            )

        terms = [sum(map(expand, term), ()) for term in weights]
        return ModularSum(modulus, merge_terms(terms, list(weights.values())))


def merge_terms(terms: Sequence[Term], weights: Sequence[int]) -> dict[Term, int]:
    """Add up the weights of repeated terms, and leave out contradictory ones."""
    merged: Counter[Term] = Counter()
    for term, weight in zip(map(canonical, terms), weights, strict=True):
        if len(dict(term)) == len(term):
            merged[term] += weight
    return dict(merged)


def constant_sum(fires: bool, modulus: int) -> ModularSum:
    return ModularSum(modulus, {(): modulus // 2 * fires})


def all_vectors(width: int) -> Vectors:
    """Vector k holds the bits of k, the lowest first."""
    octets = np.arange(1 << width, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little")


def _can_list(variables: int, terms: int) -> bool:
    return variables <= MOST_VARIABLES and terms << variables <= MOST_TERM_VALUES
