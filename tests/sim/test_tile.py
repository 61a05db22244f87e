from dataclasses import replace

import numpy as np
import pytest
from myhdl import delay, instance

from modpla.chip.errors import InputError
from modpla.chip.hdl.kernel import fresh_kernel, run
from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.random_networks import random_network, random_vectors
from modpla.chip.synthesis import synthesise
from modpla.chip.tile.hdl import tile, tile_ports
from modpla.chip.tile.pinout import INPUT_PINS, MOST_BITS, OUTPUT_PINS, Pinout
from modpla.layout.floorplan.tile import wrap
from modpla.layout.mapping import map_circuit
from modpla.layout.verify.transistors import flatten
from modpla.sim.switch import Simulator
from modpla.sim.tile import check_tile, reference_steps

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
    return network, circuit, pinout, wrap(map_circuit(circuit), pinout, "tt_um_test")


def as_number(bits):
    return sum(int(bit) << place for place, bit in enumerate(bits))


def test_transistors_follow_the_reference(design):
    network, _, pinout, netlist = design
    assert check_tile(network, pinout, flatten(netlist), random_vectors(network, 200)) == []


def test_swapped_data_pins_are_found(design):
    network, _, pinout, netlist = design
    swap = dict(zip(INPUT_PINS[:8], INPUT_PINS[7::-1], strict=True))
    swapped = [i._replace(nets=tuple(swap.get(n, n) for n in i.nets)) for i in netlist.instances]
    chip = flatten(replace(netlist, instances=swapped))
    assert "should be" in check_tile(network, pinout, chip, random_vectors(network, 200))[0]


def test_gates_equal_the_myhdl_description(design):
    """After one whole inference, on random pins: any address, in any order."""
    network, circuit, pinout, netlist = design
    moments = [
        (s.clk, s.inputs[0]) for s in reference_steps(network, pinout, random_vectors(network, 1))
    ]
    known = len(moments)
    for pins in np.random.default_rng(0).integers(2, size=(60, len(INPUT_PINS))):
        moments += [(clk, pins) for clk in ((0, 1, 0) if pinout.is_loaded else (1, 0))]

    simulator, gates = Simulator(flatten(netlist)), []
    for number, (clk, pins) in enumerate(moments):
        simulator.step({"clk": clk, **dict(zip(INPUT_PINS, pins, strict=True))})
        if number >= known:
            gates.append(as_number(simulator.read(OUTPUT_PINS)[0]))

    described = []
    with fresh_kernel():
        ports = tile_ports()

        @instance
        def host():
            for clk, pins in moments:
                ports["clk"].next = clk
                ports["ui_in"].next, ports["uio_in"].next = map(as_number, (pins[:8], pins[8:]))
                yield delay(1)
                buses = enumerate(("uo_out", "uio_out", "uio_oe"))
                described.append(sum(int(ports[bus]) << 8 * place for place, bus in buses))

        run(tile(circuit, **ports), host)
    assert gates == described[known:]
    assert len(set(gates)) > 1


def test_only_used_inputs_are_stored(design):
    _, circuit, pinout, netlist = design
    used = {literal.input for row in circuit.rows for literal in row.literals}
    stored = {net for i in netlist.instances for net in i.nets if net.startswith("stored")}
    assert len(stored) == 2 * len(used) * pinout.is_loaded


def test_too_many_inputs_are_refused():
    count = MOST_BITS + 1
    term = tuple(map(Literal, range(count)))
    names = tuple(map(str, range(count)))
    network = Network("wide", Readout.SUM, names, (term,), (Output("y", 2, (1,)),))
    with pytest.raises(InputError, match=f"at most {MOST_BITS} inputs in use, not {count}"):
        Pinout.of(synthesise(network))
