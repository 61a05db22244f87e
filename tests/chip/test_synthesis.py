import itertools
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from modpla.chip import gates
from modpla.chip.circuit import HIGH, LOW, Region
from modpla.chip.execution import execute
from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.random_networks import any_network, random_network, random_vectors
from modpla.chip.reference import evaluate
from modpla.chip.synthesis import synthesise
from modpla.chip.synthesis.finishing import count_readers

EXAMPLES = ["cancer", "sbox", "dense", "digits", "trees", "mnist14", "mnist", "mnist_large"]


def network_of(terms, weights, modulus, readout=Readout.SUM):
    count = 1 + max(literal.input for term in terms for literal in term)
    outputs = (
        Output(f"y{j}", modulus, tuple(w % modulus for w in row)) for j, row in enumerate(weights)
    )
    return Network("n", readout, tuple(f"x{i}" for i in range(count)), tuple(terms), tuple(outputs))


def singles(count):
    return [(Literal(i),) for i in range(count)]


def kinds(network):
    return Counter(gate.kind for gate in synthesise(network).gates)


def assert_well_formed(circuit):
    driven = {*circuit.port("x").signals, *(row.miss for row in circuit.rows)}
    for gate in circuit.gates:
        assert len(set(gate.inputs)) == len(gate.inputs) == len(gate.kind.inputs)
        assert driven.issuperset(gate.inputs)
        assert driven.isdisjoint(gate.outputs)
        driven.update(gate.outputs)
    assert driven | {LOW, HIGH} >= set(circuit.port("y").signals)
    read = {signal for gate in circuit.gates for signal in gate.inputs} | set(
        circuit.port("y").signals
    )
    assert all(row.literals and row.miss in read for row in circuit.rows)
    assert all(read.intersection(gate.outputs) for gate in circuit.gates)
    pins = [pin for group in circuit.swaps for pin in group]
    assert len(pins) == len(set(pins))


def assert_computes(network, seed=0):
    vectors = random_vectors(network, 1024)
    expected = evaluate(network, vectors).tolist()
    circuit = synthesise(network)
    for variant in circuit, circuit.shuffled(random.Random(seed)):
        assert_well_formed(variant)
        assert len(variant.port("y").signals) == network.y_width
        assert execute(variant, vectors).tolist() == expected


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_give_their_expected_outputs(example, name):
    _, network, vectors, expected = example(name)
    circuit = synthesise(network).shuffled(random.Random(0))
    assert_well_formed(circuit)
    assert execute(circuit, vectors).tolist() == expected


def test_networks_of_every_shape_equal_the_reference_however_swapped():
    for seed in range(320):
        assert_computes(any_network(seed), seed)


@pytest.mark.parametrize("readout", Readout)
@pytest.mark.parametrize("modulus", [3, 5, 6, 7, 10, 12, 255, 1_000_003, 2**32 - 1, 2**32])
def test_any_modulus_under_any_readout(modulus, readout):
    assert_computes(random_network(modulus, terms=20, moduli=[modulus] * 3, readout=readout))


def test_threshold_is_right_for_every_range_of_sums():
    for modulus, bias, count in itertools.product(range(2, 18), range(17), range(1, 5)):
        weights = [bias, *(1 << place for place in range(count))]
        assert_computes(network_of([(), *singles(count)], [weights], modulus, Readout.THRESHOLD))


@pytest.mark.parametrize("outputs", [1, 2, 3, 5, 8, 17])
def test_argmax_of_sums_that_cannot_wrap(outputs):
    weights = np.random.default_rng(outputs).integers(0, 4, (outputs, 8)).tolist()
    assert_computes(network_of(singles(8), weights, 64, Readout.ARGMAX))


def test_the_same_network_gives_the_same_circuit(example):
    network = example("digits").network
    assert synthesise(network) == synthesise(replace(network))


def test_a_weight_near_the_modulus_costs_one_digit():
    assert kinds(network_of(singles(3), [[-1, -1, -1]], 2**16, Readout.SUM))[gates.ADDER] == 1


def test_the_top_column_has_no_carries():
    assert set(kinds(network_of(singles(9), [[8] * 9], 16))) <= {gates.XOR, gates.XNOR}


def test_equal_outputs_share_their_adders():
    one, three = (kinds(network_of(singles(15), [[1] * 15] * n, 16)) for n in (1, 3))
    assert one[gates.ADDER] == three[gates.ADDER] == 11


def test_the_leaves_of_a_tree_need_no_adder():
    leaves = [tuple(Literal(i, bool(v >> i & 1)) for i in range(4)) for v in range(16)]
    network = network_of(leaves, [[7 * v + 3 for v in range(16)]], 256)
    assert_computes(network)
    assert not {gates.ADDER, gates.XOR, gates.XNOR} & set(kinds(network))


def test_a_weight_common_to_all_classes_of_an_argmax_is_dropped():
    weights = [[5, 1, 0, 0], [5, 0, 1, 0], [5, 0, 0, 1]]
    circuit = synthesise(network_of(singles(4), weights, 16, Readout.ARGMAX))
    assert [count_readers(circuit)[s] > 0 for s in circuit.port("x").signals] == [0, 1, 1, 1]


def test_only_a_term_of_three_literals_or_more_is_a_row():
    terms = [tuple(map(Literal, inputs)) for inputs in ([0], [1, 2], [3, 4, 5])]
    network = network_of(terms, [[1, 2, 4]], 8)
    assert_computes(network)
    assert [len(row.literals) for row in synthesise(network).rows] == [3]


def test_a_threshold_with_one_end_in_reach_is_only_a_sign(example):
    circuit = synthesise(example("cancer").network)
    assert all(gate.kind is gates.INV for gate in circuit.gates if gate.region == Region.READOUT)
