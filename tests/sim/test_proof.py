import re
from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest

from modpla.chip import gates
from modpla.chip.circuit import GatePin, Region
from modpla.chip.execution import execute
from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.random_networks import any_network, random_network, shaped_network
from modpla.chip.reference import evaluate
from modpla.chip.synthesis import synthesise
from modpla.chip.synthesis.finishing import count_readers
from modpla.chip.synthesis.plan import Form, plan_sums
from modpla.layout.mapping import map_circuit
from modpla.layout.netlist import Instance
from modpla.layout.process.sky130 import SKY130
from modpla.layout.process.sky130.library import LIBRARY
from modpla.layout.verify.transistors import flatten
from modpla.sim import proof
from modpla.sim.proof import prove
from modpla.sim.switch import simulate_transistors

EXAMPLES = ["cancer", "sbox", "dense", "digits", "trees", "mnist"]
COLUMNS = ("is_pmos", "drain", "gate", "source", "bulk", "width", "length", "location")


def transistors(circuit):
    return flatten(map_circuit(circuit, SKY130))


def all_vectors(network):
    return np.array(list(product((0, 1), repeat=len(network.inputs))), np.uint8)


def tiny_network(seed):
    """Few inputs make terms coincide, exclude and imply each other, and sums nearly constant."""
    rng = Random(seed)
    return random_network(
        seed,
        inputs=rng.randint(1, 6),
        terms=rng.randint(1, rng.choice((4, 20))),
        moduli=rng.choices((2, 3, 5, 7, 8, 16, 64, 100), k=rng.randint(1, 4)),
        readout=rng.choice(list(Readout)),
        largest_weight=rng.choice((None, 1, 5)),
    )


def with_weight(network, output, term, weight):
    outputs = list(network.outputs)
    weights = list(outputs[output].weights)
    weights[term] = weight
    outputs[output] = replace(outputs[output], weights=tuple(weights))
    return replace(network, outputs=tuple(outputs))


def without(extracted, transistor):
    kept = {name: np.delete(getattr(extracted, name), transistor, axis=0) for name in COLUMNS}
    return replace(extracted, **kept)


def assert_real_counterexample(network, circuit, finding):
    y, expected, bits = re.fullmatch(
        r"y is (\d+), not (\d+), for the vector (\d+)", finding
    ).groups()
    vector = np.array([list(map(int, bits))], np.uint8)
    assert execute(circuit, vector)[0] == int(y) != int(expected) == evaluate(network, vector)[0]


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_proved_however_the_placer_swaps(example, name):
    network = example(name).network
    assert prove(network, transistors(synthesise(network).shuffled(Random(0)))) == []


@pytest.mark.parametrize("generate", [any_network, tiny_network])
def test_networks_of_every_shape_are_proved(generate):
    for seed in range(200):
        network = generate(seed)
        assert prove(network, transistors(synthesise(network).shuffled(Random(seed)))) == [], seed


def test_chained_strips_and_an_argmax_of_many_classes_are_proved():
    many = random_network(0, literals=(2, 3), moduli=[256] * 60, readout=Readout.ARGMAX)
    for network in shaped_network("term of 500 literals", 0), many:
        assert prove(network, transistors(synthesise(network))) == []


def test_a_sum_whose_low_columns_cannot_reach_y_is_proved_without_them():
    weights = (*[1] * 30, *(2**12 + 2**10 * (k % 3) for k in range(30)))
    terms = tuple((Literal(k),) for k in range(60))
    output = Output("y", 2**20, (2**18 - 2**16, *weights))
    network = Network("gap", Readout.THRESHOLD, tuple(map(str, range(60))), ((), *terms), (output,))
    circuit = synthesise(network)
    assert len(count_readers(circuit).keys() & circuit.port("x").signals) == 30
    assert prove(network, transistors(circuit)) == []


def test_a_missing_crosspoint_names_its_term_and_literal(example):
    network = example("cancer").network
    circuit = synthesise(network)
    literals = tuple(sorted(network.terms[4]))
    whole = tuple(Literal(circuit.port("x").signals[i], inverted) for i, inverted in literals)
    rows = (r._replace(literals=whole[1:]) if r.literals == whole else r for r in circuit.rows)
    faulty = replace(circuit, rows=tuple(rows))
    cause, counterexample = prove(network, transistors(faulty))
    assert cause.startswith("no row computes term 4 (")
    assert cause.endswith(f"lacks {network.inputs[literals[0].input]}")
    assert_real_counterexample(network, faulty, counterexample)


def test_a_wrong_weight_names_its_term_and_output(example):
    network = example("mnist").network
    term = network.outputs[3].weights.index(2)
    faulty = synthesise(with_weight(network, 3, term, 1))
    findings = prove(network, transistors(faulty))
    assert f"output {network.outputs[3].name!r}: term {term} (" in findings[0]
    assert findings[0].endswith("is not added with its weight of 2")
    assert_real_counterexample(network, faulty, findings[-1])


def test_a_wrong_gate_in_the_readout_names_the_bit_of_y(example):
    network = example("digits").network
    circuit = synthesise(network)
    changed = (
        gate._replace(kind=gates.NOR2)
        if (gate.kind, gate.region) == (gates.NAND2, Region.READOUT)
        else gate
        for gate in circuit.gates
    )
    findings = prove(network, transistors(replace(circuit, gates=tuple(changed))))
    assert re.match(r"y\[\d\], from the cell with .* is wrong when the adders give", findings[0])


def test_a_fault_that_no_directed_vector_shows_gets_a_counterexample_from_sat(monkeypatch):
    network = random_network(3, inputs=40, terms=4, literals=(12, 12), moduli=[8], density=1)
    faulty = synthesise(with_weight(network, 0, 0, network.outputs[0].weights[0] ^ 4))
    monkeypatch.setattr(proof, "directed_vectors", lambda _: np.zeros((1, 40), np.uint8))
    assert_real_counterexample(network, faulty, prove(network, transistors(faulty))[-1])


def test_a_miswired_circuit_is_proved_exactly_when_it_is_still_right():
    verdicts = []
    for seed in range(250):
        rng, network = Random(seed), tiny_network(seed)
        circuit, vectors = synthesise(network), all_vectors(network)
        if circuit.gates:
            gate = rng.randrange(len(circuit.gates))
            earlier = [*circuit.port("x").signals, *(row.miss for row in circuit.rows)]
            earlier += [g.outputs[0] for g in circuit.gates[:gate]]
            faulty = circuit.rewired({GatePin(gate, 0): rng.choice(earlier)})
            verdicts.append(np.array_equal(execute(faulty, vectors), evaluate(network, vectors)))
            assert (prove(network, transistors(faulty)) == []) == verdicts[-1], seed
    assert verdicts.count(False) > 50 and verdicts.count(True) > 10


def test_no_transistor_can_be_left_out():
    network = random_network(2, inputs=5, terms=5, literals=(2, 3), moduli=[8], density=1)
    extracted = transistors(synthesise(network))
    assert len(extracted) > 80
    for transistor in range(len(extracted)):
        assert prove(network, without(extracted, transistor)), transistor


def test_what_is_proved_after_moving_a_terminal_also_simulates_right():
    network = random_network(2, inputs=5, terms=5, literals=(2, 3), moduli=[8], density=1)
    extracted, vectors, rng = transistors(synthesise(network)), all_vectors(network), Random(0)
    refused = 0
    for _ in range(400):
        terminal = rng.choice(("drain", "gate", "source"))
        nets = getattr(extracted, terminal).copy()
        nets[rng.randrange(len(nets))] = rng.randrange(len(extracted.nets))
        faulty = replace(extracted, **{terminal: nets})
        if prove(network, faulty):
            refused += 1
        else:
            assert np.array_equal(simulate_transistors(faulty, vectors), evaluate(network, vectors))
    assert refused > 350


def test_a_strip_gated_by_a_falling_signal_is_refused():
    """The term is 1 during precharge, so it would drain the second row before it falls."""
    network = Network("n", Readout.SUM, ("a",), ((Literal(0),),), (Output("y", 2, (1,)),))
    parts = [
        (LIBRARY.inverters[1], ("clk", "evaluate")),
        (LIBRARY.inverters[1], ("x[0]", "not_a")),
        (LIBRARY.strips[1], ("not_a", "evaluate", "miss")),
        (LIBRARY.inverters[1], ("miss", "term")),
        (LIBRARY.strips[1], ("term", "evaluate", "y[0]")),
    ]
    instances = tuple(Instance(cell, nets, Region.PLANE) for cell, nets in parts)
    netlist = replace(map_circuit(synthesise(network), SKY130), instances=instances)
    (finding,) = prove(network, flatten(netlist))
    assert finding.endswith("may drain its row before its gate has settled")


def test_a_layout_with_other_pins_is_refused(example):
    extracted = transistors(synthesise(example("sbox").network))
    assert prove(example("cancer").network, extracted) == [
        "the layout has 8 x pins and 8 y pins, not 90 and 1"
    ]


def _first_word(plan, **changes):
    return replace(plan, words=(replace(plan.words[0], **changes), *plan.words[1:]))


@pytest.mark.parametrize(
    ("lie", "complaint"),
    [
        (lambda plan: replace(plan, groups=(0,) * len(plan.terms)), "can fire together"),
        (lambda plan: _first_word(plan, width=2), "enough bits"),
        (lambda plan: _first_word(plan, form=plan.words[0].form.minus(Form({0: 1}))), "weights"),
        (lambda plan: _first_word(plan, form=plan.words[0].form.plus(1)), "below its modulus"),
        (lambda plan: replace(plan, common=Form({0: 1})), "not only compared"),
    ],
)
def test_a_wrong_plan_is_caught_even_when_the_layout_follows_it(monkeypatch, lie, complaint):
    network = random_network(4, terms=16, moduli=(16, 16))
    plan = lie(plan_sums(network))
    for module in "modpla.chip.synthesis", "modpla.sim.proof":
        monkeypatch.setattr(f"{module}.plan_sums", lambda _: plan)
    (finding,) = prove(network, transistors(synthesise(network)))
    assert complaint in finding
