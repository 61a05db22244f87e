"""For test vectors of networks that compare words: values that fire a term, and its edges."""

from collections import defaultdict

import numpy as np
from numpy.random import Generator

from modpla.chip.network import Literal, Network, Term
from modpla.chip.vector_file import Vectors
from modpla.chip.words import Comparison


def as_inputs(network: Network, term: Term, rng: Generator) -> Term:
    """The term on inputs alone, with each compared word at a value that suits it."""
    count = len(network.inputs)
    literals = {source: inverted for source, inverted in term if source < count}
    wanted = defaultdict(list)
    for source, inverted in term:
        if source >= count:
            comparison = network.comparisons[source - count]
            wanted[comparison.first, comparison.bits].append((comparison, inverted))
    for (first, bits), tests in wanted.items():
        edges = [value for comparison, _ in tests for value in _edges(comparison)]
        values = np.r_[rng.permutation(edges), rng.integers(1 << bits, size=32)]
        for place in (place for place in range(bits) if first + place in literals):
            values = values & ~(1 << place) | (not literals[first + place]) << place
        holds = np.all([comparison.holds(values) != no for comparison, no in tests], axis=0)
        value = int(values[holds.argmax()])
        literals |= {first + place: not value >> place & 1 for place in range(bits)}
    return tuple(Literal(*pair) for pair in literals.items())


def edge_vectors(network: Network, terms: np.ndarray, fired: Vectors) -> Vectors:
    """Both sides of each comparison's edges, on a vector that fires a term that reads it."""
    count = len(network.inputs)
    readers = {
        source - count: vector
        for term, vector in zip(terms, fired, strict=True)
        for source, _ in network.terms[term]
        if source >= count
    }
    parts = [fired[:0]]
    for index, vector in readers.items():
        _, first, bits, _ = comparison = network.comparisons[index]
        values = np.array(_edges(comparison))
        parts.append(vectors := np.tile(vector, (len(values), 1)))
        vectors[:, first : first + bits] = values[:, None] >> np.arange(bits) & 1
    return np.concatenate(parts)


def _edges(comparison: Comparison) -> list[int]:
    values = {value for low, high in comparison.ranges for value in (low - 1, low, high, high + 1)}
    return sorted(values - {-1, 1 << comparison.bits})[:16]
