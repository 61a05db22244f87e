from dataclasses import replace

import pytest

from modpla.chip.errors import InputError
from modpla.chip.execution import execute, to_lanes
from modpla.chip.hdl.eeprom import ERASE_CYCLES, WRITE_CYCLES, eeprom
from modpla.chip.hdl.image import ArraySize, make_image, read_sums
from modpla.chip.hdl.pins import CYCLES
from modpla.chip.hdl.programmable import programmable
from modpla.chip.hdl.serial import serial
from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_network, random_vectors, shaped_network
from modpla.chip.reference import evaluate
from modpla.chip.synthesis import synthesise
from modpla.sim.engines import simulate
from modpla.sim.variants import CHIPS, program, run_in_icarus, run_in_myhdl
from modpla.tools.bench.variants import measure

SIZE = ArraySize(inputs=6, terms=8, output_bits=8, complements=True)
needs_icarus = pytest.mark.needs("iverilog")
runners = pytest.mark.parametrize(
    "run", [run_in_myhdl, pytest.param(run_in_icarus, marks=needs_icarus)]
)
SMALLEST = random_network(1, inputs=1, terms=1, literals=(1, 1), moduli=[2], complemented=0)
MIXED = random_network(2, inputs=5, terms=7, moduli=(4, 2, 7), readout="threshold")


@runners
@pytest.mark.parametrize("make", [programmable, eeprom, serial])
def test_one_chip_holds_several_networks_in_turn(make, run):
    chip, steps, trials = make(SIZE), [], []
    for seed, moduli in enumerate([[2] * 8, [16, 16], [2, 8, 4, 2], [256]]):
        network = random_network(seed, inputs=6 - seed, terms=8 - seed, moduli=moduli)
        vectors = random_vectors(network, 6)
        more, ends = program(chip, make_image(network, SIZE), to_lanes(vectors.T))
        trials.append((network, vectors, [len(steps) + end for end in ends]))
        steps += more
    samples = run(chip, steps)
    for network, vectors, ends in trials:
        y = read_sums(network, [samples[end]["sums"] for end in ends])
        assert y.tolist() == evaluate(network, vectors).tolist()


@pytest.mark.parametrize("engine", ["myhdl", pytest.param("icarus", marks=needs_icarus)])
@pytest.mark.parametrize("variant", CHIPS)
def test_each_variant_equals_the_reference(variant, engine):
    wide = random_network(3, inputs=3, terms=2, moduli=[2**32, 2**32, 4])
    for network in SMALLEST, MIXED, wide, random_network(4, terms=0, readout="argmax"):
        vectors = random_vectors(network, 9)
        y = simulate(network, vectors, engine, variant)
        assert y.tolist() == evaluate(network, vectors).tolist()


@pytest.mark.parametrize("shape", ["plain", "zero weights", "contradictory terms", "parity"])
def test_the_papers_mask_equals_the_optimised_circuit(shape):
    network = shaped_network(shape, 0)
    vectors = random_vectors(network, 40)
    y = simulate(network, vectors, "myhdl", "paper")
    assert y.tolist() == execute(synthesise(network), vectors).tolist()


@pytest.mark.parametrize(
    "smaller", [{"inputs": 4}, {"terms": 6}, {"output_bits": 3}, {"complements": False}]
)
def test_a_network_that_does_not_fit_is_refused_with_its_size(smaller):
    network = random_network(2, inputs=5, terms=7, moduli=(4, 4))
    with pytest.raises(InputError, match="needs 5 inputs with complements, 7 terms and 4 output b"):
        make_image(network, replace(SIZE, **smaller))


@runners
@pytest.mark.parametrize(("make", "survives"), [(programmable, False), (eeprom, True)])
def test_only_eeprom_weights_survive_a_power_cycle(make, survives, run):
    chip, image = make(SIZE), make_image(random_network(0, inputs=6, terms=8), SIZE)
    steps = [*chip.loading(image), *chip.inference(5), {"power": 0}, *chip.inference(5)]
    before, _, after = (sample["sums"] for sample in run(chip, steps)[-3:])
    assert before
    assert after == (before if survives else 0)


@runners
def test_eeprom_writes_are_slow_and_only_erasing_undoes_them(run):
    on = {"power": 1, "load": 1}
    write = {**on, "write": 1, "row_enable": 1}
    script = [
        ({**on, "erase": 1}, ERASE_CYCLES, 0),
        ({**write, "weight_lines": 1, "load": 0}, 1, 0),  # not in program mode
        ({**write, "weight_lines": 1}, WRITE_CYCLES, 1),
        ({**write, "weight_lines": 0}, WRITE_CYCLES, 1),
        ({**on, "erase": 1}, ERASE_CYCLES, 0),
    ]
    steps = [{"power": 0}] + [s for step, _, _ in script for s in (step, {"power": 1})]
    samples = run(eeprom(ArraySize(1, 1, 1)), steps)
    seen = [(a[CYCLES], b["sums"]) for a, b in zip(samples[1::2], samples[2::2], strict=True)]
    assert seen == [(cycles, total) for _, cycles, total in script]


def test_an_eeprom_write_that_is_cut_short_stores_nothing():
    chip = eeprom(ArraySize(1, 1, 1))
    impatient = replace(chip, pins=replace(chip.pins, ready=None))
    write = {"power": 1, "load": 1, "write": 1, "row_enable": 1, "weight_lines": 1}
    for cycles, stored in (WRITE_CYCLES - 1, 0), (WRITE_CYCLES, 1):
        assert run_in_myhdl(impatient, [write] * cycles + chip.inference(0))[-1]["sums"] == stored


@pytest.mark.parametrize(("n", "p", "m"), [(1, 1, 1), (3, 4, 2), (12, 4, 2), (3, 16, 2), (3, 4, 9)])
def test_the_serial_chip_takes_np_plus_pm_cycles(n, p, m):
    image = make_image(random_network(0, inputs=n, terms=p, moduli=[2**m], complemented=0))
    chip = serial(image.size)
    samples = run_in_myhdl(chip, program(chip, image, [1])[0])
    assert sum(sample[CYCLES] for sample in samples[-2:]) == n * p + p * m + 2  # start and done


@pytest.mark.needs("verilator", "yosys")
@pytest.mark.parametrize("variant", CHIPS)
def test_the_verilog_is_repeatable_lint_clean_and_synthesisable(variant, tmp_path):
    for network in SMALLEST, MIXED:
        chip = CHIPS[variant](make_image(network))
        text = chip.verilog("chip")
        assert chip.verilog("chip") == text
        (tmp_path / "chip.v").write_text(text)
        run_program("verilator", "--lint-only", "-Wall", "chip.v", cwd=tmp_path)
        script = "read_verilog chip.v; synth -noabc; check -assert; select -assert-none t:*LATCH*"
        assert run_program("yosys", "-q", "-p", script, cwd=tmp_path) == ""


@pytest.mark.needs("iverilog", "yosys")
def test_mask_programming_takes_far_fewer_transistors():
    image = make_image(random_network(0, inputs=6, terms=6, moduli=[4], complemented=0))
    stored, _, transistors, loading, inference = measure("programmable", image)
    assert (stored, loading, inference) == (6 * 6 + 6 * 2 + 2, 6 + 2, 1)
    assert measure("paper", image)[2] < transistors / 4
