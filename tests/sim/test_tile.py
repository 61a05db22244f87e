from dataclasses import replace

import pytest

from modpla.chip.errors import InputError
from modpla.chip.execution import play
from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.random_networks import random_network, random_vectors
from modpla.chip.synthesis import synthesise
from modpla.chip.tile.circuit import tile_circuit
from modpla.chip.tile.pinout import INPUT_PINS, MOST_BITS, Pinout
from modpla.layout.mapping import map_circuit
from modpla.layout.process.sky130 import SKY130
from modpla.layout.verify.transistors import flatten
from modpla.sim.proof.tile import prove_tile
from modpla.sim.switch import play_on_switches
from modpla.sim.tile import tile_bench

SHAPES = {
    "direct": (False, dict(inputs=13, terms=12, moduli=(16,))),
    "direct, wide y": (False, dict(inputs=11, terms=10, moduli=(64, 64), readout=Readout.SUM)),
    "loaded": (True, dict(inputs=45, terms=25, moduli=(16, 16, 16), readout=Readout.ARGMAX)),
    "loaded, wide y": (True, dict(inputs=6, terms=6, moduli=(128,) * 3, readout=Readout.SUM)),
    "closed up": (True, dict(inputs=MOST_BITS + 9, terms=12, moduli=(16,), readout=Readout.SUM)),
    "all addresses": (True, dict(inputs=MOST_BITS, terms=12, moduli=(16,), readout=Readout.SUM)),
}


@pytest.fixture(scope="module", params=SHAPES)
def design(request):
    is_loaded, shape = SHAPES[request.param]
    network = random_network(1, **shape)
    circuit = synthesise(network)
    pinout = Pinout.of(circuit)
    assert pinout.is_loaded == is_loaded
    return (
        network,
        circuit,
        pinout,
        map_circuit(tile_circuit(network, pinout, "tt_um_test"), SKY130),
    )


def findings(network, pinout, netlist):
    bench = tile_bench(network, pinout, random_vectors(network, 200))
    return bench.findings(play_on_switches(flatten(netlist), bench.steps))


def test_transistors_follow_the_reference(design):
    network, _, pinout, netlist = design
    assert findings(network, pinout, netlist) == []
    assert prove_tile(network, pinout, flatten(netlist)) == []


def test_swapped_data_pins_are_found(design):
    network, _, pinout, netlist = design
    swap = dict(zip(INPUT_PINS[:8], INPUT_PINS[7::-1], strict=True))
    swapped = [i._replace(nets=tuple(swap.get(n, n) for n in i.nets)) for i in netlist.instances]
    assert ", not " in findings(network, pinout, replace(netlist, instances=swapped))[0]
    assert prove_tile(network, pinout, flatten(replace(netlist, instances=swapped)))


def test_the_circuit_follows_the_reference(design):
    network, _, pinout, _ = design
    bench = tile_bench(network, pinout, random_vectors(network, 200))
    assert bench.findings(play(tile_circuit(network, pinout, "tt_um_test"), bench.steps)) == []


def test_only_used_inputs_are_stored(design):
    _, circuit, pinout, netlist = design
    used = {literal.input for row in circuit.rows for literal in row.literals}
    latches = [i for i in netlist.instances if i.cell is SKY130.library.latch]
    assert len(latches) == len(used) * pinout.is_loaded


def test_too_many_inputs_are_refused():
    count = MOST_BITS + 1
    term = tuple(map(Literal, range(count)))
    names = tuple(map(str, range(count)))
    network = Network("wide", Readout.SUM, names, (term,), (Output("y", 2, (1,)),))
    with pytest.raises(InputError, match=f"at most {MOST_BITS} inputs in use, not {count}"):
        Pinout.of(synthesise(network))
