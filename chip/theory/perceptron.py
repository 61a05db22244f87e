"""The mask perceptron: AND terms, real weights, and a step at one half."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm
from numbers import Rational, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.chip import reference
from modpla.chip.errors import InputError
from modpla.chip.fields import as_list, inside, refuse
from modpla.chip.network import Network, Output, Readout, Term
from modpla.chip.vector_file import Vectors, as_vectors

MOST_DENOMINATOR_BITS = 4096
NUMBER = re.compile(
    r"[-+]?(\d{1,400}(/\d{1,400})?|(\d{1,400}\.?|\d{,400}\.\d{1,400})(e[-+]?\d{1,3})?)"
)


class RealOutput(NamedTuple):
    name: str
    weights: tuple[Fraction, ...]

    def scaled(self) -> tuple[list[int], int]:
        """The weights as numerators over their least common denominator."""
        common = 1
        for denominator in {weight.denominator for weight in self.weights}:
            common = lcm(common, denominator)
            if common.bit_length() > MOST_DENOMINATOR_BITS:
                raise InputError(f"their common denominator passes 2^{MOST_DENOMINATOR_BITS}")
        return [w.numerator * (common // w.denominator) for w in self.weights], common


class ModularSum(NamedTuple):
    """What a conversion makes of one output."""

    modulus: int
    weights: Mapping[Term, int]  # by `canonical` term; not yet reduced


@dataclass(frozen=True)
class MaskPerceptron:
    """Weights may be given as numbers or as text such as "-5/2". A float counts as it prints."""

    name: str
    inputs: tuple[str, ...]
    terms: tuple[Term, ...]
    outputs: tuple[RealOutput, ...]
    extras: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        network = blank_network(self.name, self.inputs, self.terms, self.outputs)
        outputs = tuple(
            _checked_output(name, weights, f"outputs[{j}].weights")
            for j, (name, weights) in enumerate(self.outputs)
        )
        vars(self).update(inputs=network.inputs, terms=network.terms, outputs=outputs)

    def fires(self, vectors: ArrayLike) -> NDArray[np.bool_]:
        """Whether each sum is at least one half, exactly, as a (vectors, outputs) array."""
        hidden = term_values(self.terms, as_vectors(vectors, len(self.inputs)))
        scaled = (output.scaled() for output in self.outputs)
        return np.stack([2 * weighted_sums(hidden, k) >= common for k, common in scaled], axis=1)

    def evaluate(self, vectors: ArrayLike) -> NDArray[Any]:
        """`y` for each vector: uint64, or Python integers beyond 64 outputs."""
        kind = np.uint64 if len(self.outputs) <= 64 else object
        places = np.array([1 << j for j in range(len(self.outputs))], kind)
        return (self.fires(vectors) * places).sum(axis=1, dtype=kind)

    def with_sums(self, sums: Sequence[ModularSum]) -> Network:
        """The modulo perceptron on the same terms, followed by any others that `sums` use."""
        names = [output.name for output in self.outputs]
        return threshold_network(self.name, self.inputs, self.terms, names, sums, self.extras)


def blank_network(name: str, inputs: Any, terms: Any, outputs: Iterable[RealOutput]) -> Network:
    """Checks all but the weights' values, which take far longer, by the rules of a network."""
    blanks = tuple(
        Output(output, 2, (0,) * len(as_list(weights, f"outputs[{j}].weights")))
        for j, (output, weights) in enumerate(outputs)
    )
    return Network(name, Readout.THRESHOLD, inputs, terms, blanks)


def threshold_network(
    name: str,
    inputs: Sequence[str],
    first_terms: Sequence[Term],
    output_names: Sequence[str],
    sums: Sequence[ModularSum],
    extras: Mapping[str, Any],
) -> Network:
    terms = list(first_terms)
    places = {canonical(term): t for t, term in reversed(list(enumerate(terms)))}
    for modulus, weights in sums:
        for term, weight in weights.items():
            if weight % modulus and places.setdefault(term, len(terms)) == len(terms):
                terms.append(term)
    outputs = []
    for output_name, (modulus, weights) in zip(output_names, sums, strict=True):
        placed = {places.get(term): weight % modulus for term, weight in weights.items()}
        row = tuple(placed.get(t, 0) for t in range(len(terms)))
        outputs.append(Output(output_name, modulus, row))
    return Network(name, Readout.THRESHOLD, tuple(inputs), tuple(terms), tuple(outputs), extras)


def residues(sums: Sequence[ModularSum], vectors: Vectors) -> NDArray[np.int64]:
    """The value of each of `sums`, as a (vectors, sums) array."""
    inputs, outputs = (list(map(str, range(count))) for count in (vectors.shape[1], len(sums)))
    return reference.sums(threshold_network("trial", inputs, (), outputs, sums, {}), vectors)


def canonical(term: Iterable[Any]) -> Term:
    return tuple(sorted(set(term)))


def term_values(terms: Sequence[Term], vectors: Vectors) -> NDArray[np.bool_]:
    """A (terms, vectors) array."""
    lines = np.ascontiguousarray(vectors.T)
    hidden = np.ones((len(terms), len(vectors)), bool)
    for fired, term in zip(hidden, terms, strict=True):
        for line, inverted in term:
            fired &= lines[line] != inverted
    return hidden


def weighted_sums(hidden: NDArray[np.bool_], weights: Sequence[int]) -> NDArray[Any]:
    """The exact sum for each vector, from `term_values`."""
    totals: NDArray[Any] = np.zeros(hidden.shape[1], integer_type(weights))
    for fired, weight in zip(hidden, weights, strict=True):
        np.add(totals, weight, out=totals, where=fired, dtype=totals.dtype)
    return totals


def integer_type(weights: Iterable[int]) -> type:
    """An array type in which twice any sum of these cannot overflow."""
    return np.int64 if sum(map(abs, weights)) < 2**62 else object


def _checked_output(name: str, weights: Any, place: str) -> RealOutput:
    numbers = (_fraction(w, f"{place}[{t}]") for t, w in enumerate(as_list(weights, place)))
    output = RealOutput(name, tuple(numbers))
    with inside(place):
        output.scaled()
    return output


def _fraction(weight: Any, place: str) -> Fraction:
    if isinstance(weight, Rational) and not isinstance(weight, bool):
        return Fraction(int(weight.numerator), int(weight.denominator))
    text = re.sub(r"\s*/\s*", "/", str(weight).strip().lower().replace("\N{MINUS SIGN}", "-"))
    if not (isinstance(weight, str | Real) and NUMBER.fullmatch(text)) or re.search("/0+$", text):
        refuse(place, 'must be a finite number, or one in a string such as "-5/2" or "0.3"', weight)
    return Fraction(text)
