"""Dividing the AND plane into strips."""

from hypothesis import given
from hypothesis import strategies as st

from modpla.chip.random_networks import random_network
from modpla.chip.synthesis import synthesise
from modpla.layout.cells.library import MOST_LITERALS
from modpla.layout.mapping.plane import plan_strips


@given(st.integers(0, 999), st.sampled_from([4, 40, 300]), st.sampled_from([4, 5, 8, 16]))
def test_strips_hold_just_the_literals_of_their_term(seed, inputs, longest):
    circuit = synthesise(random_network(seed, inputs=inputs, terms=12, literals=(1, inputs)))
    strips = {
        strip.miss: strip for row in plan_strips(circuit, longest, MOST_LITERALS) for strip in row
    }

    def literals(miss):
        for source in strips[miss].inputs:
            yield from literals(source) if isinstance(source, int) else [source]

    for row in circuit.rows:
        assert sorted(literals(row.miss)) == sorted(row.literals)
    for strip in strips.values():
        assert strip.own_inputs <= longest
        assert len(strip.inputs) <= MOST_LITERALS


def test_a_term_reuses_one_that_it_contains(example):
    circuit = synthesise(example("sbox").network)
    transistors = sum(len(strip.inputs) for row in plan_strips(circuit, 16, 16) for strip in row)
    assert transistors < 0.7 * sum(len(row.literals) for row in circuit.rows)
