"""The programmable chip in silicon."""

import json
from dataclasses import replace
from functools import partial

import pytest

from modpla.chip.errors import InputError
from modpla.chip.hdl.image import ArraySize
from modpla.chip.random_networks import random_network, random_vectors
from modpla.chip.reference import evaluate
from modpla.chip.synthesis.programmable import programmable_circuit
from modpla.layout.mapping import map_circuit
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.verify.transistors import flatten
from modpla.sim.engines import simulate
from modpla.sim.programmable import ProgrammableSpecification, run_in_turn
from modpla.sim.proof.programmable import prove_programmable
from modpla.sim.spice.engine import play_in_spice, slow_pace
from modpla.sim.switch import play_on_switches
from modpla.tools.checks import Evidence
from modpla.tools.flow import build, check

SIZE = ArraySize(3, 4, 4, complements=True)
NETWORKS = [
    random_network(1, inputs=3, terms=4, moduli=(4, 4), readout="argmax"),
    random_network(2, inputs=2, terms=3, moduli=(16,), complemented=0),
    random_network(3, inputs=3, terms=4, moduli=(2, 3), readout="threshold"),
]


def build_chip(network, folder, size=(3, 4, 4)):
    return build(network, folder, check=False, variant="programmable", size=size, complements=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_chip(NETWORKS[0], tmp_path_factory.mktemp("programmable"))


@pytest.mark.needs("iverilog")
def test_it_passes_every_check_from_disk(built):
    assert check(built.files.path).passed
    assert built.report["timing"]["delay_ns"] > 1
    assert (
        json.loads((built.files.path / "programming.json").read_text())["carry_pass"] == [1, 0] * 2
    )


def test_the_layout_is_the_same_for_every_network(built, tmp_path):
    other = build_chip(replace(NETWORKS[1], name=NETWORKS[0].name), tmp_path)
    assert other.files.gds.read_bytes() == built.files.gds.read_bytes()


def test_one_extracted_chip_runs_several_networks_in_turn(built):
    play = partial(play_on_switches, Evidence(built.files).extracted, has_races=True)
    jobs = [(network, random_vectors(network, 70 - 30 * k)) for k, network in enumerate(NETWORKS)]
    for (network, vectors), y in zip(jobs, run_in_turn(play, SIZE, jobs), strict=True):
        assert (y == evaluate(network, vectors)).all()


def test_the_layout_engine_loads_the_chip():
    vectors = random_vectors(NETWORKS[1], 9)
    y = simulate(NETWORKS[1], vectors, "layout", "programmable")
    assert (y == evaluate(NETWORKS[1], vectors)).all()


@pytest.mark.parametrize(
    "size", [(1, 1, 1, False), (2, 1, 3, True), (5, 2, 1, False), (9, 5, 3, True)]
)
def test_the_proof_holds_at_any_size(size):
    netlist = map_circuit(programmable_circuit(ArraySize(*size), "chip"), DEFAULT_PROCESS)
    assert prove_programmable(ArraySize(*size), flatten(netlist)) == []


def test_the_proof_fails_if_any_cell_reads_the_wrong_net():
    size = ArraySize(2, 3, 3, complements=True)
    netlist = map_circuit(programmable_circuit(size, "chip"), DEFAULT_PROCESS)
    for wrong in netlist.instances[::3]:
        stray = "load" if "carry_pass" in wrong.nets else "carry_pass"
        nets = ((stray, *i.nets[1:]) if i is wrong else i.nets for i in netlist.instances)
        assert prove_programmable(size, flatten(netlist.reconnected(nets))), wrong


@pytest.mark.needs("ngspice", "models")
def test_ngspice_loads_and_runs_a_small_one(tmp_path):
    network = random_network(5, inputs=1, terms=2, moduli=(2,), literals=(1, 1), density=1)
    graph = Evidence(build(network, tmp_path, check=False, variant="programmable").files).graph
    size = ArraySize(1, 2, 1, any(inverted for term in network.terms for _, inverted in term))
    bench = ProgrammableSpecification(network, size).short_bench(random_vectors(network, 3))
    shown = play_in_spice(graph, bench.steps, graph.corners.slow, slow_pace(graph))
    assert bench.findings(shown) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": (3, 3, 4)}, "needs 3 inputs with complements, 4 terms"),
        ({"size": (300, 300, 4)}, "over the limit of 25,000"),
        ({"style": "array"}, "not programmable"),
    ],
)
def test_refusals(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        build(NETWORKS[0], tmp_path / "out", variant="programmable", **options)
