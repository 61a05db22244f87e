from dataclasses import replace

import numpy as np
import pytest

from modpla.chip.errors import InputError
from modpla.chip.execution import play
from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.random_networks import random_network, random_vectors
from modpla.chip.synthesis import synthesise
from modpla.chip.synthesis.finishing import count_readers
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
    used = count_readers(circuit).keys() & circuit.port("x").signals
    latches = [i for i in netlist.instances if i.cell is SKY130.library.latch]
    assert len(latches) == len(used) * pinout.is_loaded


@pytest.fixture(scope="module")
def small_tile():
    network = random_network(3, inputs=18, terms=3, literals=(14, 14), moduli=(4,), density=1)
    pinout = Pinout.of(synthesise(network))
    assert pinout.is_loaded
    return network, pinout, tile_circuit(network, pinout, "tt_um_test")


def test_no_transistor_of_a_loaded_tile_can_be_left_out(small_tile):
    network, pinout, circuit = small_tile
    chip = flatten(map_circuit(circuit, SKY130))
    columns = ("is_pmos", "drain", "gate", "source", "bulk", "width", "length", "location")
    needed = np.unique(
        np.column_stack([getattr(chip, name) for name in columns]),
        axis=0,
        return_index=True,
        return_counts=True,
    )
    for transistor in needed[1][needed[2] == 1][::3]:  # a driver has several alike
        faulty = replace(chip, **{c: np.delete(getattr(chip, c), transistor, 0) for c in columns})
        is_tie = chip.gate[transistor] in (chip.ports["VPWR"], chip.ports["VGND"])
        assert is_tie or prove_tile(network, pinout, faulty), transistor


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (
            lambda latch, other: {"enable": 1},
            "not open just while the clock is high at one address",
        ),
        (lambda latch, other: {"level": 0}, "may drain its row"),
        (lambda latch, other: {"data": other.output}, "does not take a data pin"),
        (lambda latch, other: {"enable": other.enable}, "no latch stores bit"),
    ],
)
def test_a_loader_that_breaks_the_protocol_is_not_proved(small_tile, change, finding):
    """The transistors are those of the faulty circuit, so only the protocol can tell."""
    network, pinout, circuit = small_tile
    first, *others = circuit.latches
    faulty = replace(circuit, latches=(first._replace(**change(first, others[-1])), *others))
    assert finding in prove_tile(network, pinout, flatten(map_circuit(faulty, SKY130)))[0]


def test_too_many_inputs_are_refused():
    count = MOST_BITS + 1
    term = tuple(map(Literal, range(count)))
    names = tuple(map(str, range(count)))
    network = Network("wide", Readout.SUM, names, (term,), (Output("y", 2, (1,)),))
    with pytest.raises(InputError, match=f"at most {MOST_BITS} inputs in use, not {count}"):
        Pinout.of(synthesise(network))
