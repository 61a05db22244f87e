"""The modulo prime expansion of a mask perceptron whose sums take few, evenly spaced values."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer, inside, refuse
from modpla.chip.network import LARGEST_MODULUS, Network
from modpla.chip.theory.inequality import Cases, Inequality, constant_sum
from modpla.chip.theory.linear import is_prime
from modpla.chip.theory.perceptron import MaskPerceptron, ModularSum
from modpla.chip.theory.universality import interpolate
from modpla.chip.theory.window import find_bias, holds, window

MOST_SLOPES = 16


def prime_expansion(perceptron: MaskPerceptron, prime: int | None = None) -> Network:
    """The equal mod-`prime` perceptron: on the same terms if it can be, or else with more.

    By default each output gets the smallest prime for which the theorem's condition holds.
    """
    if prime is not None and not is_prime(as_integer(prime, "modulus", 2, LARGEST_MODULUS)):
        refuse("modulus", "must be a prime", prime)
    sums = []
    for j, output in enumerate(perceptron.outputs):
        inequality = Inequality.of(perceptron.terms, output)
        cases = inequality.cases()
        with inside(f"outputs[{j}]"):
            sums.append(_by_cases(cases, prime) if cases else _by_bounds(inequality, prime))
    return perceptron.with_sums(sums)


def _by_bounds(inequality: Inequality, prime: int | None) -> ModularSum:
    if found := inequality.without_wrapping(prime or 2):
        return found
    below, above = inequality.below, inequality.above
    enough = next(p for p in _primes(2 * max(below, above) - 1) if holds(p, below, above))
    if prime:
        raise InputError(
            f"it has too many inputs and terms to be solved modulo {prime}; {enough} would do"
        )
    return _by_bounds(inequality, enough)


def _by_cases(cases: Cases, prime: int | None) -> ModularSum:
    fires, sums = cases.fires, cases.exact_sums
    if fires.all() or not fires.any():
        return constant_sum(bool(fires[0]), prime or 2)
    levels = sums - sums[fires].min()
    levels //= np.gcd.reduce(levels)
    below, above = -int(levels.min()), int(levels.max()) + 1
    prime = prime or next(_primes(2 if below == above == 1 else max(2 * below - 1, 2 * above + 1)))
    levels = (levels % prime).astype(np.int64)
    for targets in _targets(levels, fires, prime):
        if solution := cases.solve(targets, prime):
            return cases.over_inputs(solution, prime)
    # If prime % 4 == 3, the window has room for one level more than fires, and the rest of the
    # circle for one fewer than does not. Further terms then move the level that is left over.
    starts = [cases.solve(levels + window(prime).start, prime) or {}, {}]
    mended = [interpolate(cases.settings, fires, prime, start) for start in starts]
    return cases.over_inputs(min(mended, key=lambda w: len(w.keys() - cases.terms)), prime)


def _targets(levels: NDArray[Any], fires: NDArray[np.bool_], prime: int) -> Iterator[NDArray[Any]]:
    """Residues that fire in the right cases: affine maps of the levels, then just two values."""
    for slope in range(1, min(prime // 2, MOST_SLOPES) + 1):
        if (bias := find_bias(slope * levels, fires, prime)) is not None:
            yield slope * levels + bias
    yield fires * (prime // 2)


def _primes(least: int) -> Iterator[int]:
    for number in count(least):
        if number > LARGEST_MODULUS:
            raise InputError("its sums take too many values for any prime below 2^32")
        if is_prime(number):
            yield number
