"""The default conversion: right for every input, in as few bits as can be shown to be enough."""

from collections.abc import Iterator
from fractions import Fraction

from modpla.chip.errors import InputError
from modpla.chip.network import LARGEST_MODULUS, Network
from modpla.chip.theory.inequality import Cases, Inequality, constant_sum
from modpla.chip.theory.perceptron import MaskPerceptron, ModularSum
from modpla.chip.theory.window import find_bias

MOST_BITS = LARGEST_MODULUS.bit_length() - 1
SCALES_PER_BIT = 8


def exact_conversion(perceptron: MaskPerceptron) -> Network:
    """The equal modulo perceptron, with a power of two as the modulus of each output."""
    sums = []
    for j, output in enumerate(perceptron.outputs):
        found = exact_sum(Inequality.of(perceptron.terms, output), MOST_BITS)
        if found is None:
            raise InputError(
                f"outputs[{j}].weights: no modulus up to 2^{MOST_BITS} can be shown to be right "
                "for every input; write fewer digits, or round with `modpla convert --bits N`"
            )
        sums.append(found)
    return perceptron.with_sums(sums)


def exact_sum(inequality: Inequality, most_bits: int) -> ModularSum | None:
    """Bounds on the sum always prove something; where the cases can be listed, they prove more."""
    inequality = inequality.saturated()
    cases = inequality.cases()
    for modulus in (1 << bits for bits in range(1, most_bits + 1)):
        if found := inequality.without_wrapping(modulus) or (cases and _by_cases(cases, modulus)):
            return found
    return None


def _by_cases(cases: Cases, modulus: int) -> ModularSum | None:
    fires = cases.fires
    if fires.all() or not fires.any():
        return constant_sum(bool(fires[0]), modulus)
    if modulus == 2:  # the one modulus for which the weights are the solution of linear equations
        solution = cases.solve(fires, 2)
        return cases.over_inputs(solution, 2) if solution else None
    close, close_terms = cases.close_calls
    for weights in _candidates(cases, modulus):
        # Nearly every candidate that fails does so on these few cases.
        if find_bias(weights @ close_terms, fires[close], modulus) is None:
            continue
        if (bias := find_bias(cases.sums(weights), fires, modulus)) is not None:
            return cases.over_inputs(
                {(): bias, **dict(zip(cases.terms, weights, strict=True))}, modulus
            )
    return None


def _candidates(cases: Cases, modulus: int) -> Iterator[list[int]]:
    """The weights themselves, whose sums may wrap harmlessly, and then rounded ones."""
    exact = cases.inequality.weights.values()
    yield [weight % modulus for weight in exact]
    # Coarser scales than these were tried with the modulus before.
    for step in range(SCALES_PER_BIT + 2):
        scale = Fraction(modulus * (SCALES_PER_BIT + step + 1), 4 * SCALES_PER_BIT * cases.reach)
        yield [round(weight * scale) % modulus for weight in exact]
