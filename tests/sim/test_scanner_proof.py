from dataclasses import replace
from random import Random

import pytest

from modpla.chip.execution import play
from modpla.chip.random_networks import scanning_network
from modpla.chip.scan import scanner, stages
from modpla.layout.mapping import map_circuit
from modpla.layout.process.sky130 import SKY130
from modpla.layout.verify.transistors import flatten
from modpla.sim import proof
from modpla.sim.specification import MacroSpecification, tile_specification
from modpla.sim.vectors import directed_vectors

IMAGES = scanning_network(144)


def findings(specification, circuit=None):
    return specification.prove(flatten(map_circuit(circuit or specification.circuit, SKY130)))


@pytest.mark.parametrize("seed", range(16))
def test_scanners_are_proved_however_the_placer_swaps(seed):
    specification = (tile_specification if seed % 3 else MacroSpecification)(scanning_network(seed))
    assert findings(specification, specification.circuit.shuffled(Random(seed))) == []


def test_no_miswired_register_is_proved_unless_it_still_works():
    specification, rng = MacroSpecification(IMAGES), Random(0)
    circuit, bench = specification.circuit, specification.bench(directed_vectors(IMAGES))
    signals = [register.output for register in circuit.registers]
    signals += [circuit.port(name).signals[0] for name in ("valid", "start")]
    caught = 0
    for index in rng.sample(range(len(circuit.registers)), 20):
        registers = list(circuit.registers)
        pin = rng.choice(["data", "data", "enable"])
        registers[index] = registers[index]._replace(**{pin: rng.choice(signals)})
        faulty = replace(circuit, registers=tuple(registers))
        if findings(specification, faulty):
            caught += 1
        else:
            assert bench.findings(play(faulty, bench.steps)) == []
    assert caught >= 17


def test_a_chip_for_another_frame_threshold_or_bias_is_refused():
    scan, (first, *outputs) = IMAGES.scan, IMAGES.outputs
    height, width, channels = scan.frame
    taps = tuple(s._replace(above=s.above ^ 1) if len(s) == 4 else s for s in scan.inputs)
    biased = [replace(o, weights=(*o.weights, int(o is first))) for o in (first, *outputs)]
    for other in (
        replace(IMAGES, scan=replace(scan, frame=(height + 1, width, channels))),
        replace(IMAGES, scan=replace(scan, frame=(height, width + 1, channels))),
        replace(IMAGES, scan=replace(scan, inputs=taps)),
        replace(IMAGES, terms=(*IMAGES.terms, ()), outputs=biased),
    ):
        assert findings(MacroSpecification(IMAGES), MacroSpecification(other).circuit)


def test_a_wrong_tally_is_caught_even_when_the_layout_follows_it(monkeypatch):
    def too_narrow(network, scan):
        right = stages.stages_of(network, scan)
        narrow = (one._replace(width=max(1, one.width - 1)) for one in right.accumulators)
        return replace(right, accumulators=tuple(narrow))

    for module in scanner, proof.scanner:
        monkeypatch.setattr(module, "stages_of", too_narrow)
    assert "does not keep its sum" in findings(MacroSpecification(IMAGES))[0]
