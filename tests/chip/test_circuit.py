"""Circuits with ports and storage, and networks inside them."""

from random import Random

import numpy as np
import pytest

from modpla.chip.execution import Machine, execute, play
from modpla.chip.random_networks import any_network, random_vectors
from modpla.chip.reference import evaluate
from modpla.chip.sample_circuits import SAMPLES
from modpla.chip.synthesis import embed
from modpla.chip.synthesis.builder import Builder


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("seed", range(3))
def test_a_circuit_with_storage_follows_its_steps_from_any_power_up(name, seed):
    circuit, steps = SAMPLES[name](50)
    shown = play(circuit.shuffled(Random(seed)), steps, seed)
    np.testing.assert_equal(shown, [step.expected or {} for step in steps])


def test_storage_powers_up_at_random():
    assert len(np.unique(Machine(SAMPLES["counter"](1).circuit, 200).read("count"), axis=0)) == 8


def test_a_network_can_be_embedded_on_constant_repeated_and_inverted_bits():
    for seed in range(150):
        network, rng, build = any_network(seed), np.random.default_rng(seed), Builder()
        count = len(network.inputs)
        bits = [0, *build.input_bus("x", count)]
        sources, flips = rng.integers(count + 1, size=count), rng.integers(2, size=count)
        x = [bits[source] ^ int(flip) for source, flip in zip(sources, flips, strict=True)]
        build.output_bus("y", embed(build, network, x))
        vectors = random_vectors(network, 64)
        seen = (np.pad(vectors, ((0, 0), (1, 0)))[:, sources] ^ flips).astype(np.uint8)
        circuit = build.finish("embedded").shuffled(Random(seed))
        assert execute(circuit, vectors).tolist() == evaluate(network, seen).tolist(), seed


def test_a_shift_register_needs_no_gates_and_unread_storage_is_dropped():
    build = Builder()
    line = [build.input("sample") ^ 1]
    for _ in range(5):
        line.append(build.delayed(line[-1]))
    build.latch(line[0])
    build.output("tap", line[3] ^ 1)
    circuit = build.finish("line")
    assert (len(circuit.registers), circuit.latches, circuit.gates) == (3, (), ())


def row_with(build, bit):
    return build.term([bit, *build.input_bus(f"beside{bit}", 2)])


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda build, a: build.register(), "never fed"),
        (lambda build, a: build.feed(build.delayed(a), a), "no data yet"),
        (lambda build, a: row_with(build, row_with(build, a)), "literal that moves"),
        (lambda build, a: row_with(build, build.latch(a, level=0)), "literal that moves"),
        (lambda build, a: build.latch(a, enable=build.delayed(a)), "enable moves"),
    ],
)
def test_wrong_clocking_is_refused(make, complaint):
    build = Builder()
    with pytest.raises(ValueError, match=complaint):
        build.output("out", make(build, build.input("a")))
        build.finish("wrong")
