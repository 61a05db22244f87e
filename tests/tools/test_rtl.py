import pytest

from modpla.chip.hdl.rtl import rtl_verilog
from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_network, random_vectors, scanning_network
from modpla.chip.reference import evaluate
from modpla.chip.synthesis import synthesise
from modpla.chip.tile.circuit import tile_circuit
from modpla.chip.tile.pinout import Pinout
from modpla.sim.icarus import play_in_icarus
from modpla.sim.tile import tile_bench
from modpla.tools.export import export_chip


def samples(folder):
    run_program("iverilog", "-o", "bench", *folder.glob("*.v"), cwd=folder)
    run_program("vvp", "bench", cwd=folder)
    return [line.split() for line in (folder / "samples.hex").read_text().splitlines()]


@pytest.mark.needs("iverilog", "verilator", "yosys", "nextpnr-ice40", "icepack")
def test_an_example_becomes_an_ice40_bitstream(modpla, example, tmp_path):
    cancer = example("cancer")
    vectors = cancer.path.with_suffix(".vec")
    result = modpla("export", cancer.path, "-o", tmp_path, "--variant", "rtl", "--vectors", vectors)
    assert result.exit_code == 0
    assert [int(y, 16) for y, _ in samples(tmp_path)] == cancer.expected
    for command in (
        ["verilator", "--lint-only", "-Wall", "cancer_rtl.v"],
        [
            "yosys",
            "-p",
            "synth_ice40 -json chip.json; select -assert-none t:SB_DFF*",
            "cancer_rtl.v",
        ],
        ["nextpnr-ice40", "--hx8k", "--package", "ct256", "--json", "chip.json", "--asc", "a.asc"],
        ["icepack", "a.asc", "chip.bin"],
    ):
        run_program(*command, cwd=tmp_path)
    assert (tmp_path / "chip.bin").stat().st_size > 100_000


@pytest.mark.needs("iverilog")
@pytest.mark.parametrize("seed", range(4))
def test_a_scanning_network_keeps_its_registers(seed, tmp_path):
    network = scanning_network(seed)
    frames = random_vectors(network, 3)
    export_chip(network, tmp_path, "rtl", vectors=frames)
    results = [int(y, 16) for y, done, _ in samples(tmp_path) if done == "1"]
    assert results == evaluate(network, frames).tolist()


@pytest.mark.needs("iverilog")
def test_latches_stay_latches(tmp_path):
    network = random_network(2, inputs=24, terms=14, literals=(2, 3), moduli=(8,))
    pinout = Pinout.of(synthesise(network))
    circuit = tile_circuit(network, pinout, "tile")
    (tmp_path / "tile.v").write_text(rtl_verilog(circuit, "tile"))
    bench = tile_bench(network, pinout, random_vectors(network, 20))
    assert circuit.latches
    assert bench.findings(play_in_icarus(circuit, tmp_path / "tile.v", bench.steps)) == []
