import numpy as np
import pytest

from modpla.chip.random_networks import any_network
from modpla.chip.reference import sums
from modpla.sim import vectors as vectors_module
from modpla.sim.vectors import RANDOM_VECTORS, directed_vectors


def failing_literals(term, vectors):
    """A row for each vector, and a column for each literal."""
    literals = sorted(set(term))
    return vectors[:, [source for source, _ in literals]] == [inverted for _, inverted in literals]


def test_each_term_is_fired_and_missed_by_each_literal_alone():
    for seed in range(32):
        network = any_network(seed)
        vectors = directed_vectors(network)
        assert vectors.dtype == np.uint8
        for term in network.terms:
            if term and len({source for source, _ in term}) == len(set(term)):
                failing = failing_literals(term, vectors)
                assert (failing.sum(axis=1) == 0).any()
                assert failing[failing.sum(axis=1) == 1].any(axis=0).all()


@pytest.mark.parametrize(
    ("name", "boundaries"), [("trees", {0, 31, 32, 96, 97, 127}), ("dense", {0, 3, 4, 12, 13, 15})]
)
def test_sums_land_on_both_ends_of_the_threshold_and_on_the_wrap(example, name, boundaries):
    network = example(name).network
    for totals in sums(network, directed_vectors(network)).T:
        assert boundaries <= set(totals.tolist())


def test_neighbouring_classes_tie_for_the_lead(example):
    network = example("digits").network
    totals = sums(network, directed_vectors(network))
    leads = totals == totals.max(axis=1, keepdims=True)
    assert (leads[:, :-1] & leads[:, 1:]).any(axis=0).all()


def test_the_seed_decides_the_vectors(example):
    network = example("cancer").network
    assert np.array_equal(directed_vectors(network, 1), directed_vectors(network, 1))
    assert not np.array_equal(directed_vectors(network, 1), directed_vectors(network, 2))


def test_a_network_too_large_to_test_whole_has_its_terms_sampled(example, monkeypatch):
    network = example("dense").network
    monkeypatch.setattr(vectors_module, "MOST_BYTES", 100 * len(network.inputs))
    boundaries = 6 * len(network.outputs)
    assert 80 < len(directed_vectors(network)) - RANDOM_VECTORS - boundaries <= 100
