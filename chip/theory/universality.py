"""Universality: every truth table, full or partial, is a modulo perceptron."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer
from modpla.chip.network import LARGEST_MODULUS, MOST_TERMS, Literal, Network, Term
from modpla.chip.theory.perceptron import ModularSum, residues, threshold_network
from modpla.chip.theory.window import in_window
from modpla.chip.vector_file import Vectors, as_vectors

DONT_CARE = -1


def from_truth_table(
    name: str,
    input_names: Sequence[str],
    output_names: Sequence[str],
    vectors: ArrayLike,
    values: ArrayLike,
    modulus: int = 2,
) -> Network:
    """A network without complements whose bit j of `y` is `values[row, j]` for each vector.

    A value is 0, 1, or -1 for either. Any modulus will do, prime or not.
    """
    modulus = as_integer(modulus, "modulus", 2, LARGEST_MODULUS)
    rows, table = as_vectors(vectors, len(input_names)), np.asarray(values)
    if table.shape != (len(rows), len(output_names)) or not np.isin(table, (0, 1, DONT_CARE)).all():
        raise InputError("values must hold 0, 1 or -1 for each vector and each output")
    sums = []
    for output, column in zip(output_names, table.T, strict=True):
        given = column != DONT_CARE
        _refuse_contradictions(rows[given], column[given] == 1, output)
        sums.append(ModularSum(modulus, interpolate(rows[given], column[given] == 1, modulus, {})))
    return threshold_network(name, input_names, (), output_names, sums, {})


def interpolate(
    vectors: Vectors, fires: NDArray[np.bool_], modulus: int, weights: Mapping[Term, int]
) -> dict[Term, int]:
    """`weights`, with a term added for each vector that would otherwise come out wrong.

    That term is the AND of the vector's ones. Any other vector that fires it has more ones, so
    going by the number of ones never spoils a vector that is already right.
    """
    result = dict(weights)
    ones = vectors.sum(axis=1)
    for count in np.unique(ones):
        level, wanted = vectors[ones == count], fires[ones == count]
        sums = residues([ModularSum(modulus, result)], level)[:, 0]
        wrong = np.flatnonzero(in_window(sums, modulus) != wanted)
        corrections = {
            tuple(map(Literal, np.flatnonzero(level[k]).tolist())): modulus // 2 * wanted[k]
            - sums[k]
            for k in wrong[: MOST_TERMS + 1]
        }
        result |= {term: result.get(term, 0) + int(step) for term, step in corrections.items()}
        if len(wrong) > MOST_TERMS or len(result) > MOST_TERMS:
            raise InputError(f"modulo {modulus}, the function needs over {MOST_TERMS:,} terms")
    return result


def _refuse_contradictions(vectors: Vectors, fires: NDArray[np.bool_], output: str) -> None:
    firing = set(map(bytes, vectors[fires]))
    for vector in filter(firing.__contains__, map(bytes, vectors[~fires])):
        raise InputError(f"{output!r} is both 0 and 1 for the vector {''.join(map(str, vector))}")
