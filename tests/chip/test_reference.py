import numpy as np
import pytest

from modpla.chip import reference
from modpla.chip.errors import InputError
from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.random_networks import SHAPES, any_network, random_network, random_vectors

EXAMPLES = ["cancer", "sbox", "dense", "digits", "trees", "mnist14", "mnist", "mnist_large"]


def sums_by_definition(network, vector):
    fired = [all(vector[i] != inverted for i, inverted in term) for term in network.terms]
    return [
        sum(w for w, h in zip(output.weights, fired, strict=True) if h) % output.modulus
        for output in network.outputs
    ]


def one_input(readout, *outputs):
    """A network whose sums are all 0 for input 0, and the given (modulus, sum) pairs for 1."""
    outputs = tuple(Output(f"o{j}", m, (s,)) for j, (m, s) in enumerate(outputs))
    return Network("one", readout, ("a",), ((Literal(0),),), outputs)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_give_their_expected_results(example, name):
    _, network, vectors, expected = example(name)
    assert reference.evaluate(network, vectors).tolist() == expected


@pytest.mark.parametrize("seed", range(2 * len(SHAPES)))
def test_sums_follow_the_definition(seed):
    network = any_network(seed)
    vectors = random_vectors(network, 37, seed)
    expected = [sums_by_definition(network, vector) for vector in vectors]
    assert reference.sums(network, vectors).tolist() == expected


@pytest.mark.parametrize("count", [0, 1, 9, reference.BLOCK, reference.BLOCK + 3])
def test_any_number_of_vectors(count):
    network = random_network(1)
    vectors = random_vectors(network, count)
    expected = [sums_by_definition(network, vector) for vector in vectors]
    assert reference.sums(network, vectors).tolist() == expected


@pytest.mark.parametrize("modulus", [2, 3, 7, 8, 256])
def test_threshold_is_closed_at_both_ends(modulus):
    network = one_input(Readout.THRESHOLD, *((modulus, s) for s in range(modulus)))
    bits = sum((modulus <= 4 * s <= 3 * modulus) << s for s in range(modulus))
    assert reference.evaluate(network, [[0], [1]]).tolist() == [0, bits]


def test_sums_lie_side_by_side_past_64_bits():
    network = one_input(Readout.SUM, (5, 4), (2**32, 2**32 - 1), (2**32, 2**31))
    assert reference.evaluate(network, [[1]]).tolist() == [4 | (2**32 - 1) << 3 | 2**31 << 35]


def test_the_lowest_index_wins_a_tie():
    network = one_input(Readout.ARGMAX, (8, 3), (8, 7), (16, 7), (8, 1))
    assert reference.evaluate(network, [[0], [1]]).tolist() == [0, 1]


@pytest.mark.parametrize("vectors", [[[2]], [[-1]], [[0.5]], [[0, 1]], [1], np.uint8([[2]])])
def test_what_is_no_vector_is_refused(vectors):
    with pytest.raises(InputError, match="vectors must"):
        reference.evaluate(one_input(Readout.SUM, (2, 1)), vectors)
