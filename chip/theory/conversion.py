"""From a mask perceptron to a modulo perceptron, by any of the methods."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from modpla.chip import reference
from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer, refuse
from modpla.chip.network import LARGEST_MODULUS, Network, Output, Readout
from modpla.chip.theory.exact import exact_conversion
from modpla.chip.theory.inequality import all_vectors
from modpla.chip.theory.perceptron import MaskPerceptron
from modpla.chip.theory.prime_expansion import prime_expansion
from modpla.chip.theory.rounding import rounded_conversion
from modpla.chip.vector_file import Vectors, as_vectors

METHODS = ("exact", "theorem", "prime")
MOST_LISTED_INPUTS, RANDOM_VECTORS = 16, 20_000


class Conversion(NamedTuple):
    network: Network
    disagreement: float  # the share of the measured vectors with another `y`
    summary: str


def convert(
    perceptron: MaskPerceptron,
    method: str = "exact",
    modulus: int | None = None,
    bits: int | None = None,
    vectors: ArrayLike | None = None,
) -> Conversion:
    """Convert, and say how far the result can be trusted.

    `bits` and the method `theorem` can change `y`. That is measured on `vectors`, or else on all
    vectors of a narrow perceptron and on random ones of a wide one.
    """
    if method not in METHODS:
        refuse("method", f"must be one of {', '.join(METHODS)}", method)
    if bits is not None and method != "exact":
        raise InputError(f"bits: the method {method} takes a modulus instead")
    if modulus is not None and method == "exact":
        raise InputError(
            "modulus: choose the method theorem or prime with it, or give bits instead"
        )
    if method == "prime" or (method, bits) == ("exact", None):
        exact = method == "exact"
        network = exact_conversion(perceptron) if exact else prime_expansion(perceptron, modulus)
        return Conversion(network, 0.0, f"{_describe(network)}; equal for every input")
    sample, source = _sample(len(perceptron.inputs), vectors)
    if bits is None:
        network = conversion_theorem(perceptron, modulus)
    else:
        network = rounded_conversion(perceptron, bits, sample)
    wrong = int((reference.evaluate(network, sample) != perceptron.evaluate(sample)).sum())
    share = wrong / len(sample)
    measured = f"disagrees on {wrong:,} of {len(sample):,} {source} vectors ({share:.3%})"
    return Conversion(network, share, f"{_describe(network)}; {measured}")


def conversion_theorem(perceptron: MaskPerceptron, modulus: int | None = None) -> Network:
    """Weights k/M become k mod 2M, which is right wherever -0.5 < sum <= 1.5.

    M is each output's least common denominator, unless `modulus` gives 2M.
    """
    outputs = []
    for j, output in enumerate(perceptron.outputs):
        numerators, common = output.scaled()
        if 2 * common > LARGEST_MODULUS:
            raise InputError(f"outputs[{j}].weights: twice their common denominator passes 2^32")
        chosen = (
            2 * common if modulus is None else as_integer(modulus, "modulus", 2, LARGEST_MODULUS)
        )
        if chosen % (2 * common):
            refuse("modulus", f"must be a multiple of {2 * common} for outputs[{j}]", modulus)
        weights = tuple(k * chosen // (2 * common) % chosen for k in numerators)
        outputs.append(Output(output.name, chosen, weights))
    name, inputs, terms = perceptron.name, perceptron.inputs, perceptron.terms
    return Network(name, Readout.THRESHOLD, inputs, terms, tuple(outputs), perceptron.extras)


def _sample(width: int, vectors: ArrayLike | None) -> tuple[Vectors, str]:
    if vectors is not None:
        given = as_vectors(vectors, width)
        if not len(given):
            raise InputError("there are no vectors to measure the disagreement on")
        return given, "given"
    if width <= MOST_LISTED_INPUTS:
        return all_vectors(width), "possible"
    return np.random.default_rng(0).integers(0, 2, (RANDOM_VECTORS, width), np.uint8), "random"


def _describe(network: Network) -> str:
    moduli = ", ".join(map(str, sorted({output.modulus for output in network.outputs})))
    return f"{len(network.terms)} terms, modulo {moduli}"
