"""Circuits with storage, from their cells in ngspice to their layout, timing and proof."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from modpla.chip.circuit import Region
from modpla.chip.network import Literal, Output
from modpla.chip.sample_circuits import SAMPLES, SUM_BITS, WINDOW, WINDOW_NETWORK
from modpla.chip.synthesis.builder import Builder
from modpla.layout.extract import extract
from modpla.layout.macro import lay_out
from modpla.layout.mapping import map_circuit
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process.catalogue import PROCESSES
from modpla.layout.process.sky130 import CORNERS, SKY130
from modpla.layout.timing.analysis import time_corner
from modpla.layout.timing.clocking import check_holds
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.limits import check_limits
from modpla.layout.timing.parasitics import Parasitics, extract_parasitics
from modpla.layout.timing.table import FALL, RISE
from modpla.layout.verify.transistors import flatten
from modpla.layout.views.gds import write_cell_gds, write_gds
from modpla.sim.bench import Bench
from modpla.sim.proof import prove_network
from modpla.sim.proof.cells import read_logic
from modpla.sim.proof.logic import TRUE
from modpla.sim.proof.sat import are_equal
from modpla.sim.proof.storage import find_registers
from modpla.sim.proof.substitution import assuming
from modpla.sim.spice.engine import play_in_spice
from modpla.sim.spice.ngspice import QUICK, Drive, Experiment, run_experiment
from modpla.sim.switch import play_on_switches

LIBRARY = SKY130.library
needs_ngspice = pytest.mark.needs("ngspice", "models")
all_corners = pytest.mark.parametrize(
    ("process", "corner"),
    [
        pytest.param(
            p, corner, marks=pytest.mark.needs("ngspice", f"models:{name}"), id=str(corner)
        )
        for name, p in PROCESSES.items()
        for corner in p.corners.extremes
    ],
)


def transistors(parts, inputs=(), outputs=(), process=SKY130):
    instances = tuple(Instance(cell, nets, Region.LOADER) for cell, nets in parts)
    return flatten(Netlist("bench", inputs, outputs, instances, process=process))


def simulate(chip, drives, duration, probes, corner, parasitics=None):
    """A function from the name of a net and a time to its level."""
    net = chip.nets.index
    parasitics = parasitics or Parasitics.lumped(np.full(len(chip.nets), 0.2))
    sources = {net(name): drive for name, drive in drives.items()}
    experiment = Experiment(chip, parasitics, sources, duration, [*map(net, probes)], options=QUICK)
    waves = run_experiment(experiment, corner)
    return lambda name, time: waves.at(net(name), time)


def pulses(times, width, level=1, slew=0.1):
    edges = [edge for time in times for edge in ((time, level), (time + width, 1 - level))]
    return Drive(1 - level, edges, slew)


@all_corners
def test_a_shift_register_works_with_slow_and_skewed_clocks(process, corner):
    """The complement leads or lags by more than any path takes."""
    bits, period = (1, 0, 1, 0), 24
    rises = period * (np.arange(len(bits)) + 0.5)
    clocks = [(0.1, -3), (0.1, 3), (process.latch_limits.slowest_clock, 0)]
    parts, drives = [], {"q0": Drive(0, [(period * k + 3, bit) for k, bit in enumerate(bits)])}
    for k, (slew, lag) in enumerate(clocks):
        drives[f"clk{k}"] = pulses(rises - 3, period / 2, 1, slew)
        drives[f"clk_n{k}"] = pulses(rises - 3 + lag, period / 2, 0, slew)
        links = ("q0", f"q1_{k}"), (f"q1_{k}", f"q2_{k}")
        parts += [(process.library.register, (d, f"clk{k}", f"clk_n{k}", q)) for d, q in links]
    outputs = [f"q2_{k}" for k in range(len(clocks))]
    level = simulate(
        transistors(parts, process=process), drives, period * len(bits) + 3, outputs, corner
    )
    for output in outputs:
        assert [level(output, time + 5) for time in rises[1:]] == pytest.approx(bits[:-1], abs=0.05)


@all_corners
def test_a_latch_keeps_to_its_hold_time_and_noise_limits(process, corner):
    """Each latch takes a level, closes at 5 ns, and must still hold it after its trial."""
    parts, drives, stored = [], {}, {}
    limits, volts = process.latch_limits, process.corners.leaky.volts

    def trial(bit, data_at, data_slew=0.1, slew=0.1):
        d, opening, shut, q = (f"{net}{len(parts)}" for net in ("d", "open", "shut", "q"))
        parts.append((process.library.latch, (d, opening, shut, q)))
        stored[q] = bit
        drives[d] = Drive(bit, [(data_at, 1 - bit)], data_slew)
        drives[opening], drives[shut] = Drive(1, [(5, 0)], slew), Drive(0, [(5, 1)], slew)
        return opening, shut

    for bit, slew, data_slew in product((0, 1), (0.05, limits.slowest_clock), (0.03, 0.3)):
        trial(bit, 5 + limits.hold + limits.hold_per_slew * slew, data_slew, slew)
    for bit in 0, 1:
        opening, shut = trial(bit, 6)
        net, edge = (shut, FALL) if bit else (opening, RISE)
        peak = abs(bit - limits.clock_noise[edge] / volts)
        drives[net] = drives[net]._replace(edges=[(5, bit), (7, peak), (7.2, bit)])

    # A step through a large capacitor moves a stored net by the limit, until it is restored.
    victims = []
    for bit, net in product((0, 1), ("q{}", "X{}/node")):
        victims.append(net.format(len(parts)))
        edge = FALL if bit == (net == "q{}") else RISE
        step = limits.stored_noise[edge] / volts * (1 if edge == RISE else -1)
        trial(bit, 6)
        drives[f"noise{len(victims)}"] = Drive(0, [(7, step * 1.1)], 0.03)
    aggressors = tuple(f"noise{k + 1}" for k in range(len(victims)))
    chip = transistors(parts, aggressors, process=process)
    pairs = np.array([[*map(chip.nets.index, p)] for p in zip(victims, aggressors, strict=True)])
    parasitics = Parasitics.lumped(np.full(len(chip.nets), 0.2))
    parasitics = parasitics._replace(pairs=pairs, coupling=np.full(len(pairs), 20.0))
    level = simulate(chip, drives, 10, stored, corner, parasitics)
    assert {q: level(q, 10) for q in stored} == pytest.approx(stored, abs=0.05)


@needs_ngspice
@pytest.mark.parametrize("cell", [LIBRARY.latch, LIBRARY.register], ids=lambda cell: cell.name)
@pytest.mark.parametrize("corner", [CORNERS.leaky, CORNERS.strong_keeper], ids=str)
def test_a_drawn_cell_holds_for_seconds_with_the_clock_stopped(cell, corner, tmp_path):
    write_cell_gds(cell, SKY130, tmp_path / "cell.gds")
    chip, second = extract(tmp_path / "cell.gds"), 1e9
    data, clock, inverse = cell.inputs
    # The data turns over in each long pause. A register's pauses are with the clock high, too.
    width = second / 2 if cell is LIBRARY.register else 1e3
    starts = [second, 2 * second]
    drives = {
        data: Drive(1, [(second + 2e3, 0), (2 * second + 2e3, 1)], 10),
        clock: pulses(starts, width, 1, 10),
        inverse: pulses(starts, width, 0, 10),
    }
    level = simulate(chip, drives, 3 * second, ["q"], corner, extract_parasitics(chip))
    times = second * np.array([1.45, 1.95, 2.45, 2.95])
    assert [level("q", time) for time in times] == pytest.approx([1, 1, 0, 0], abs=0.05)


@pytest.fixture(scope="module")
def laid_out(tmp_path_factory):
    def graph(name):
        gds = tmp_path_factory.mktemp(name) / "chip.gds"
        write_gds(lay_out(SAMPLES[name](1).circuit), gds)
        return TimingGraph(extract(gds))

    return {name: graph(name) for name in SAMPLES}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_layout_with_storage_works_and_meets_its_limits(laid_out, name):
    (circuit, steps), graph = SAMPLES[name](64), laid_out[name]
    assert Bench(steps).findings(play_on_switches(graph.extracted, steps, circuit.has_races)) == []
    assert [*check_holds(graph), *check_limits(graph)] == []


@needs_ngspice
@pytest.mark.parametrize("corner", [CORNERS.slow, CORNERS.fast], ids=str)
def test_an_accumulator_runs_at_its_stated_clock_in_ngspice(laid_out, corner):
    graph, steps = laid_out["accumulator"], SAMPLES["accumulator"](1).steps[:12]
    period = time_corner(graph, corner).period
    assert Bench(steps).findings(play_in_spice(graph, steps, corner, period / 2)) == []


@needs_ngspice
@pytest.mark.parametrize(("lag", "races"), [(0, False), (16, True)])
def test_the_hold_check_and_ngspice_agree_on_a_late_clock(lag, races):
    inverter, line = LIBRARY.inverters[1], ["clk", *(f"clk{k}" for k in range(lag + 3))]
    parts = [(inverter, pair) for pair in pairwise(line)]
    parts += [(LIBRARY.register, ("d", line[2], line[3], "between"))]
    parts += [(LIBRARY.register, ("between", line[-2], line[-1], "q"))]
    chip = transistors(parts, ("d", "clk"), ("q",))
    parasitics = Parasitics.lumped(np.ones(len(chip.nets)))
    faults = [*check_holds(TimingGraph(chip, parasitics))]
    assert ["too soon" in fault for fault in faults] == [True] * 3 * races
    drives = {"d": Drive(1, [(14, 0)]), "clk": pulses([2, 10, 18], 4)}
    level = simulate(chip, drives, 22, ["q"], CORNERS.typical, parasitics)
    assert level("q", 21) == pytest.approx(1 - races, abs=0.05)


def test_data_is_delayed_only_where_it_leaves_its_group():
    build = Builder()
    bit = build.input("d")
    for _ in range(32):
        bit = build.delayed(bit)
    build.output("q", bit)
    netlist = map_circuit(build.finish("line"), SKY130)
    registers = [i.nets for i in netlist.instances if i.cell is LIBRARY.register]
    joined = {(a[1], b[1]) for a, b in product(registers, repeat=2) if a[-1] == b[0]}
    assert len(joined) == 2 and all(launch == capture for launch, capture in joined)


def reading_of(circuit, extracted):
    pins = ([p for port in ports for p in port.pins] for ports in (circuit.inputs, circuit.outputs))
    return read_logic(extracted, *pins)


def prove_accumulator(extracted):
    """States the chip anew: what its registers must take, found by following them from the pins."""
    reading = reading_of(SAMPLES["accumulator"](1).circuit, extracted)
    pins, registers = reading.pins, find_registers(reading)
    window = [pins["sample"]]
    for _ in range(WINDOW - 1):
        (register,) = (r for r in registers if r.data == window[-1] and r.enable == pins["valid"])
        window.append(register.output)
    total = [pins[f"total[{place}]"] for place in range(SUM_BITS)]
    data = {r.output: r.data for r in registers if r.enable == TRUE}
    cleared, adding = (assuming(reading.logic, {pins["clear"]: level}) for level in (1, 0))
    assert [cleared(data[bit]) for bit in total] == [0] * SUM_BITS

    (output,), places = WINDOW_NETWORK.outputs, range(SUM_BITS)
    step = replace(
        WINDOW_NETWORK,
        inputs=(*WINDOW_NETWORK.inputs, *(f"total{place}" for place in places)),
        terms=(*WINDOW_NETWORK.terms, *((Literal(WINDOW + place),) for place in places)),
        outputs=(Output("sum", output.modulus, (*output.weights, *(1 << k for k in places))),),
    )
    return prove_network(step, extracted, reading, window + total, [adding(data[b]) for b in total])


def test_an_accumulator_is_proved_from_register_to_register(laid_out):
    assert prove_accumulator(laid_out["accumulator"].extracted) == []
    circuit = SAMPLES["accumulator"](1).circuit
    row = circuit.rows[0]._replace(literals=circuit.rows[0].literals[1:])
    faulty = map_circuit(replace(circuit, rows=(row, *circuit.rows[1:])), SKY130)
    assert prove_accumulator(flatten(faulty))


@pytest.mark.parametrize(("least", "is_proved"), [(3, True), (5, False)])
def test_literals_that_gates_drive_are_proved_against_their_meaning(laid_out, least, is_proved):
    extracted = laid_out["comparators"].extracted
    reading = reading_of(SAMPLES["comparators"](1).circuit, extracted)
    logic, pins = reading.logic, reading.pins
    writing = logic.all_of((reading.clock, pins["write"]))
    stored = {x.data: x.stored for x in reading.latches if are_equal(logic, x.open, writing)}
    word = [stored[pins[f"word[{place}]"]] for place in range(3)]
    x = [logic.function(0xFF << bound & 0xFF, word) for bound in (1, 2, least, 4)]
    y = [pins[f"y[{place}]"] for place in range(SUM_BITS)]
    assert (prove_network(WINDOW_NETWORK, extracted, reading, x, y) == []) == is_proved
