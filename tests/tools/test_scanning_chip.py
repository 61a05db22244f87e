from pathlib import Path

import numpy as np
import pytest

from modpla import build, check, evaluate, extract, load_network, simulate, write_vectors
from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_vectors, scanning_network
from modpla.layout.timing.graph import TimingGraph
from modpla.sim.spice.hazards import simulate_longest_path

EDGES = Path(__file__).parents[1] / "chip" / "stored" / "version2_scan.json"


@pytest.mark.parametrize(
    "engine", ["myhdl", pytest.param("icarus", marks=pytest.mark.needs("vvp"))]
)
@pytest.mark.parametrize("seed", [0, 14])
def test_engines_equal_the_reference(engine, seed):
    network = scanning_network(seed)
    vectors = random_vectors(network, 12)
    assert np.array_equal(simulate(network, vectors, engine), evaluate(network, vectors))


def test_waveforms_show_frames_back_to_back(modpla, tmp_path):
    write_vectors(random_vectors(load_network(EDGES), 3), tmp_path / "x.vec")
    modpla("sim", EDGES, "--vectors", tmp_path / "x.vec", "--waves", tmp_path / "w.vcd")
    text = (tmp_path / "w.vcd").read_text()
    codes = {line.split()[4]: line.split()[3] for line in text.splitlines() if "$var" in line}
    assert [text.count(f"\n1{codes[name]}\n") for name in ("done", "mismatch")] == [3, 0]


@pytest.mark.needs("vvp")
def test_the_exported_bench_streams_frames(modpla, tmp_path):
    network = load_network(EDGES)
    write_vectors(vectors := random_vectors(network, 5), tmp_path / "x.vec")
    folder = tmp_path / "out"
    modpla("export", EDGES, "--variant", "mask", "--vectors", tmp_path / "x.vec", "-o", folder)
    run_program("iverilog", "-o", "run.vvp", "edges.v", "edges_bench.v", cwd=folder)
    run_program("vvp", "-n", "run.vvp", cwd=folder)
    samples = [line.split() for line in (folder / "samples.hex").read_text().splitlines()]
    results = [int(y, 16) for y, done, _ in samples if done == "1"]
    assert results == evaluate(network, vectors).tolist()


def test_the_programmable_chips_refuse_to_scan(modpla, tmp_path):
    result = modpla("export", EDGES, "--variant", "serial", "-o", tmp_path / "out")
    assert (result.exit_code, "convert --unroll" in result.stderr) == (2, True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(EDGES, tmp_path_factory.mktemp("edges"))


@pytest.mark.needs("vvp", "gcc")
def test_a_build_passes_every_check_again_from_its_files(built):
    assert built.passed
    assert check(built.files.path).passed
    assert {"valid", "start", "done", "x[7]"} < {pin["name"] for pin in built.report["pins"]}


def test_the_laid_out_transistors_equal_the_reference():
    network = load_network(EDGES)
    vectors = random_vectors(network, 70)
    assert np.array_equal(simulate(network, vectors, "layout"), evaluate(network, vectors))


@pytest.mark.needs("ngspice", "models")
def test_ngspice_finds_the_path_to_the_accumulators_within_the_stated_time(built):
    graph = TimingGraph(extract(built.files.gds))
    delay = simulate_longest_path(graph, graph.corners.typical)
    assert 0.5 < delay < built.report["timing"]["low_phase_ns"]
