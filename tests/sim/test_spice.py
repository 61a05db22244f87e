from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from modpla.chip.circuit import Region
from modpla.chip.errors import InputError, MissingProgramError
from modpla.chip.gates import GATE_KINDS
from modpla.chip.network_file import save_network
from modpla.chip.programs import ProgramError
from modpla.chip.random_networks import random_network
from modpla.chip.reference import evaluate
from modpla.chip.synthesis import synthesise
from modpla.chip.tile.circuit import tile_circuit
from modpla.chip.tile.pinout import Pinout
from modpla.chip.vector_file import write_vectors
from modpla.layout.extract import extract
from modpla.layout.mapping import map_circuit
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process.corners import Corner
from modpla.layout.process.sky130 import CORNERS, SKY130
from modpla.layout.process.sky130.library import LIBRARY
from modpla.layout.timing.analysis import time_corner
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.limits import Crosstalk
from modpla.layout.timing.parasitics import Parasitics, extract_parasitics
from modpla.layout.verify.transistors import flatten
from modpla.layout.views.gds import write_cell_gds
from modpla.sim.spice import models
from modpla.sim.spice.engine import (
    SpiceError,
    run_cycles,
    simulate_spice,
    telling_vectors,
    varied_vectors,
)
from modpla.sim.spice.hazards import simulate_longest_path, stress_strip, worst_strips
from modpla.sim.spice.ngspice import Drive, Experiment, run_experiment
from modpla.sim.spice.tile import check_tile_in_spice
from modpla.tools.flow import build

COLD_SLOW = Corner("ss", 1.62, -40)
STEP = 4.0
needs_ngspice = pytest.mark.needs("ngspice", "models")


def respond(cell, rows, corner, folder):
    """The outputs of a cell's extracted layout, as each row of levels is applied in turn."""
    write_cell_gds(cell, SKY130, folder / "cell.gds")
    chip = extract(folder / "cell.gds")
    drives = {
        chip.ports[pin]: Drive(levels[0], [(STEP * n, level) for n, level in enumerate(levels)])
        for pin, levels in zip(cell.inputs, zip(*rows, strict=True), strict=True)
    }
    outputs = [chip.ports[pin] for pin in cell.outputs]
    experiment = Experiment(chip, extract_parasitics(chip), drives, STEP * len(rows), outputs)
    waves = run_experiment(experiment, corner)
    return np.array([[waves.at(y, STEP * (n + 0.9)) for y in outputs] for n in range(len(rows))])


STATIC_CELLS = {LIBRARY.gates[kind.name]: kind.function for kind in GATE_KINDS}
STATIC_CELLS |= {LIBRARY.inverters[fingers]: lambda a: (~a,) for fingers in LIBRARY.inverters}
STATIC_CELLS |= {LIBRARY.ties[False]: lambda: (0,), LIBRARY.ties[True]: lambda: (1,)}
STRIPS = [*LIBRARY.strips.values()]


@needs_ngspice
@pytest.mark.parametrize("cell", STATIC_CELLS, ids=lambda cell: cell.name)
def test_static_cell_gives_its_truth_table(cell, tmp_path):
    rows = list(product((0, 1), repeat=len(cell.inputs)))
    expected = np.array([STATIC_CELLS[cell](*row) for row in rows]) & 1
    assert respond(cell, rows, COLD_SLOW, tmp_path) == pytest.approx(expected, abs=0.05)


@needs_ngspice
@pytest.mark.parametrize("cell", STRIPS, ids=lambda cell: cell.name)
def test_strip_misses_by_each_literal_and_holds_without(cell, tmp_path):
    count = len(cell.inputs) - 1
    patterns = np.eye(count + 1, count, dtype=int).tolist()
    rows = [(*pattern, evaluate) for pattern in patterns for evaluate in (0, 1)]
    expected = [row[-1] * any(row[:-1]) for row in rows]
    for corner in (
        (CORNERS.strong_keeper, CORNERS.leaky)
        if count == LIBRARY.longest_strip
        else (CORNERS.strong_keeper,)
    ):
        assert respond(cell, rows, corner, tmp_path)[:, 0] == pytest.approx(expected, abs=0.05)


@pytest.mark.needs("models")
def test_an_analysis_that_stops_early_is_an_error(mock_program, tmp_path):
    mock_program("ngspice", "echo timestep too small")
    with pytest.raises(ProgramError, match=r"did not finish .* timestep too small"):
        respond(LIBRARY.inverters[1], [(0,)], CORNERS.leaky, tmp_path)


def test_missing_models_say_how_to_install_them(monkeypatch, tmp_path):
    monkeypatch.setenv("PDK_ROOT", str(tmp_path))
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    with pytest.raises(MissingProgramError, match="pip install --no-deps sky130"):
        models.find_models()


def test_too_large_a_macro_is_refused():
    instances = (Instance(LIBRARY.inverters[1], ("a", "y"), Region.DRIVERS),) * 5001
    with pytest.raises(InputError, match="at most 10,000 transistors, but large has 10,002"):
        simulate_spice(flatten(Netlist("large", ("a",), ("y",), instances, process=SKY130)), [[0]])


@pytest.fixture(scope="module")
def macro(tmp_path_factory):
    network = random_network(109, inputs=12, terms=12, moduli=(16,))
    built = build(network, tmp_path_factory.mktemp("macro"), check=False)
    graph = TimingGraph(extract(built.files.gds))
    return network, graph, built.report["timing"]


@needs_ngspice
@pytest.mark.parametrize("corner", CORNERS.timed, ids=lambda corner: corner.process)
def test_macro_is_right_at_its_stated_clock(macro, corner):
    network, graph, timing = macro
    stated, vectors = timing["corners"][str(corner)], telling_vectors(network, graph, 12, corner)
    cycles = run_cycles(graph, vectors, corner, period=1000 / stated["max_clock_mhz"])
    assert cycles.y.tolist() == evaluate(network, vectors).tolist()
    assert 1 <= stated["delay_ns"] / cycles.settling.max() <= 1.3
    assert 1 <= stated["longest_path_ns"] / simulate_longest_path(graph, corner) <= 1.25
    if corner == CORNERS.typical:
        assert timing["energy_pj"] == pytest.approx(cycles.energy.mean(), rel=0.3)


@needs_ngspice
@pytest.mark.parametrize(
    "corner", [COLD_SLOW, CORNERS.leaky, CORNERS.strong_keeper], ids=lambda c: c.process
)
def test_macro_is_right_in_the_hard_corners(macro, corner):
    network, graph, _ = macro
    vectors = telling_vectors(network, graph, 3, CORNERS.typical)
    y = simulate_spice(graph.extracted, vectors, corner)
    assert y.tolist() == evaluate(network, vectors).tolist()
    crosstalk = Crosstalk(graph)
    assert stress_strip(crosstalk, worst_strips(crosstalk)[-1], corner).failures() == []


@needs_ngspice
def test_wire_resistance_delays_both_ngspice_and_the_stated_path(macro):
    _, graph, _ = macro
    ohms = np.zeros(len(graph.extracted.nets))
    ohms[[stage.output for stage in graph.stages if not stage.shape.is_strip]] = 20_000
    slow = TimingGraph(graph.extracted, graph.parasitics._replace(ohms=ohms))
    delay = simulate_longest_path(slow, CORNERS.typical)
    assert delay > 1.2 * simulate_longest_path(graph, CORNERS.typical)
    assert delay < time_corner(slow, CORNERS.typical).longest_path


@needs_ngspice
def test_too_fast_a_clock_is_caught(macro):
    network, graph, timing = macro
    vectors = telling_vectors(network, graph, 2, CORNERS.typical)
    with suppress(SpiceError):
        y = run_cycles(graph, vectors, CORNERS.typical, period=timing["delay_ns"]).y
        assert y.tolist() != evaluate(network, vectors).tolist()


@needs_ngspice
@pytest.mark.parametrize(
    ("length", "corner", "failure"),
    [(150, CORNERS.strong_keeper, "keeper ratio"), (None, CORNERS.leaky, "stopped clock")],
)
def test_a_strip_with_a_bad_keeper_fails_its_stress(macro, length, corner, failure):
    crosstalk = Crosstalk(TimingGraph(macro[1].extracted))
    chip = crosstalk.graph.extracted
    is_keeper = chip.length > 150
    if length:
        planted = replace(
            chip, length=chip.length.clip(0, length), width=chip.width * (1 + is_keeper)
        )
    else:
        planted = replace(chip, gate=np.where(is_keeper, chip.ports["VPWR"], chip.gate))
    crosstalk.graph.extracted = planted
    failures = stress_strip(crosstalk, crosstalk.graph.strips[0], corner).failures()
    assert failure in failures[-1]


@needs_ngspice
def test_a_strip_whose_node_couples_to_a_falling_net_fails_its_stress(macro):
    _, graph, _ = macro
    strip, clock = graph.strips[0], graph.inputs["clk"]
    parasitics = graph.parasitics.joined(*map(np.array, ([strip.output], [clock], [3.0])))
    crosstalk = Crosstalk(TimingGraph(graph.extracted, parasitics))
    (failure,) = stress_strip(crosstalk, crosstalk.graph.strips[0], CORNERS.typical).failures()
    assert "crosstalk" in failure


@needs_ngspice
def test_a_constant_macro_runs_at_its_stated_clock(tmp_path):
    network = random_network(1, inputs=2, terms=1, literals=(0, 0), moduli=(4,), density=1)
    built, vectors = build(network, tmp_path, check=False), np.eye(2, dtype=np.uint8)
    period = 1000 / built.report["timing"]["max_clock_mhz"]
    cycles = run_cycles(TimingGraph(extract(built.files.gds)), vectors, CORNERS.typical, period)
    assert cycles.y.tolist() == evaluate(network, vectors).tolist()


@needs_ngspice
def test_a_loaded_tile_follows_its_protocol():
    network = random_network(3, inputs=20, terms=3, literals=(12, 12), moduli=(4,), density=1)
    circuit = synthesise(network)
    pinout = Pinout.of(circuit)
    chip = flatten(map_circuit(tile_circuit(network, pinout, "tt_um_test"), SKY130))
    graph = TimingGraph(chip, Parasitics.lumped(np.ones(len(chip.nets))))
    vectors = varied_vectors(network)[:2]
    assert len(graph.latches) > 16
    assert check_tile_in_spice(network, pinout, graph, vectors, COLD_SLOW) == []
    wrong = replace(pinout, slots=pinout.slots[::-1])
    assert ", not " in check_tile_in_spice(network, wrong, graph, vectors[1:], CORNERS.leaky)[0]


@needs_ngspice
def test_spice_engine_on_the_command_line(modpla, tmp_path):
    network = random_network(1, inputs=3, terms=3, moduli=(4,))
    vectors = np.array(list(product((0, 1), repeat=3)), np.uint8)
    save_network(network, tmp_path / "n.json")
    write_vectors(vectors, tmp_path / "n.vec")
    result = modpla(
        "sim", tmp_path / "n.json", "--vectors", tmp_path / "n.vec", "--engine", "spice"
    )
    assert result.stdout.split() == [str(y) for y in evaluate(network, vectors)]
