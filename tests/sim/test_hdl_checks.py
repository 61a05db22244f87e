import re
from dataclasses import replace

import numpy as np
import pytest
from pywellen import Waveform

from modpla.chip.errors import InputError, MissingProgramError
from modpla.chip.execution import execute
from modpla.chip.hdl.mask import write_verilog
from modpla.chip.network import Literal
from modpla.chip.programs import run_program
from modpla.chip.random_networks import SHAPES, random_network, random_vectors, shaped_network
from modpla.chip.reference import evaluate
from modpla.chip.sample_circuits import SAMPLES
from modpla.chip.synthesis import synthesise
from modpla.sim import cosimulation, myhdl_bench
from modpla.sim.bench import Bench, macro_bench
from modpla.sim.hdl_checks import check_cosimulation, check_verilog
from modpla.sim.icarus import COMPILED, compiled
from modpla.sim.myhdl_bench import trace
from modpla.sim.vectors import directed_vectors
from modpla.sim.wave_plot import plot_waves
from modpla.sim.waves import write_waves

NETWORK = random_network(0, inputs=6, terms=6, literals=(1, 3))
ODD_SHAPES = ["one input", "no literals", "constant output", "unused inputs", "identical outputs"]
icarus_checks = pytest.mark.parametrize("check", [check_verilog, check_cosimulation])
needs_icarus = pytest.mark.needs("iverilog", "gcc")


def check_myhdl(circuit, bench):
    return bench.findings([moment.outputs for moment in trace(circuit, bench.steps)])


@pytest.fixture(scope="module")
def bench(vectors):
    return macro_bench(NETWORK, vectors)


@pytest.fixture(scope="module")
def circuit():
    return synthesise(NETWORK)


@pytest.fixture(scope="module")
def faulty(circuit):
    """One crosspoint is on the wrong line."""
    (line, inverted), *others = circuit.rows[0].literals
    row = circuit.rows[0]._replace(literals=(Literal(line, not inverted), *others))
    return replace(circuit, rows=(row, *circuit.rows[1:]))


@pytest.fixture(scope="module")
def vectors():
    return directed_vectors(NETWORK)


@pytest.fixture
def verilog(circuit, tmp_path):
    path = tmp_path / 'a "quoted" folder' / "chip.v"
    path.parent.mkdir()
    write_verilog(circuit, path)
    return path


@pytest.mark.parametrize("shape", sorted(set(SHAPES) - {"wide moduli", "wide odd modulus"}))
def test_the_myhdl_model_equals_the_reference(shape):
    network = shaped_network(shape, 0)
    bench = macro_bench(network, random_vectors(network, 100))
    assert check_myhdl(synthesise(network), bench) == []


def test_vectors_beyond_the_lanes_run_in_further_cycles(circuit, vectors, monkeypatch):
    monkeypatch.setattr(myhdl_bench, "MOST_LANES", 7)
    assert check_myhdl(circuit, macro_bench(NETWORK, vectors[:20])) == []


def test_the_myhdl_check_finds_a_wrong_crosspoint(faulty, bench):
    assert re.match(
        r"y is \d+, not \d+, for the vector [01]{6}$",
        check_myhdl(faulty, bench)[0],
    )


def test_the_verilog_is_the_same_every_time(circuit, verilog, tmp_path):
    write_verilog(circuit, tmp_path / "again.v")
    assert (tmp_path / "again.v").read_bytes() == verilog.read_bytes()


@needs_icarus
@pytest.mark.needs("verilator", "yosys")
@pytest.mark.parametrize(
    ("shape", "name"),
    list(zip(ODD_SHAPES, ["n2", "stale", "lambda", "a$b__c", "elsif"], strict=True)),
)
def test_odd_networks_give_clean_and_right_verilog(shape, name, tmp_path):
    network, path = replace(shaped_network(shape, 1), name=name), tmp_path / f"{name}.v"
    bench = macro_bench(network, random_vectors(network, 20))
    assert_clean_and_right(synthesise(network), bench, path)


def assert_clean_and_right(circuit, bench, path):
    write_verilog(circuit, path)
    # Verilator would take a $ in a file's name for a variable.
    path.with_name("lint.v").write_bytes(path.read_bytes())
    lint = ("--lint-only", "-Wall", "-Wno-DECLFILENAME", "-Wno-LATCH", "-Wno-COMBDLY", "lint.v")
    run_program("verilator", *lint, cwd=path.parent)
    assert not run_program("yosys", "-q", "-p", "synth -noabc; check -assert", path)
    assert check_verilog(circuit, path, bench) == check_cosimulation(circuit, path, bench) == []


@needs_icarus
@pytest.mark.needs("verilator", "yosys")
@pytest.mark.parametrize("name", SAMPLES)
def test_circuits_with_storage_give_right_models(name, tmp_path):
    circuit, steps = SAMPLES[name](20)
    assert check_myhdl(circuit, Bench(steps)) == []
    assert_clean_and_right(circuit, Bench(steps), tmp_path / "chip.v")


def printed_by(verilog, body):
    bench = f"""`timescale 1ns/1ps
        module bench; reg clk; reg [5:0] x; wire [{NETWORK.y_width - 1}:0] y;
        {NETWORK.name} chip (.clk(clk), .x(x), .y(y)); {body} endmodule"""
    with compiled(verilog.read_bytes(), bench) as folder:
        return run_program("vvp", "-n", COMPILED, cwd=folder).split()


@needs_icarus
@pytest.mark.parametrize("literals", [(1, 2), (3, 3)])
def test_y_is_unknown_from_a_change_with_the_clock_low_until_the_next_precharge(verilog, literals):
    write_verilog(synthesise(random_network(0, inputs=6, terms=6, literals=literals)), verilog)
    actions = {
        "clk = 0; x = 1": "x",  # never precharged
        "clk = 1": "known",
        "x = 2": "known",
        "clk = 0": "known",
        "x = 3": "x",
        "x = 2 ": "x",
        "clk = 1; x = 5": "known",
        "clk = 0 ": "known",
    }
    show = """#1 $display("%0s", ^y === 1'bx ? "x" : "known");"""
    body = "".join(f"{action}; {show}" for action in actions)
    assert printed_by(verilog, f"initial begin {body} end") == list(actions.values())


@needs_icarus
def test_a_macro_between_registers_simulates_without_a_race(verilog):
    body = f"""reg [{NETWORK.y_width - 1}:0] q;
        initial begin x = 0; clk = 1; repeat (128) #5 clk = ~clk; end
        always @(posedge clk) if ($time) begin x <= x + 1; q <= y; #1 $display(q); end"""
    vectors = (np.arange(64)[:, None] >> np.arange(6) & 1).astype(np.uint8)
    assert printed_by(verilog, body) == list(map(str, evaluate(NETWORK, vectors)))


@needs_icarus
@icarus_checks
@pytest.mark.parametrize(
    ("pattern", "planted", "finding"),
    [
        (r"\(x\[(\d)\]", r"(~x[\1]", "y is"),
        (r"\(precharge \|", "(~precharge |", "y is"),
        (r"y = \{\w+", "y = {1'bx", "X or Z"),
        (r"y = \{\w+", "y = {1'bz", "X or Z"),
        (r"assign y = .*", "", "X or Z"),
        (r"input \[5:0\]", "input [6:0]", "iverilog: "),
        ("endmodule", "", "iverilog: "),
        ("endmodule", "initial #25 $finish; endmodule", "ended"),
    ],
)
def test_a_fault_in_the_verilog_on_disk_is_found(
    check, pattern, planted, finding, circuit, verilog, bench
):
    verilog.write_text(re.sub(pattern, planted, verilog.read_text()))
    assert finding in check(circuit, verilog, bench)[0]


@needs_icarus
def test_of_very_many_vectors_icarus_gets_a_spread_that_reaches_the_last(faulty, verilog, vectors):
    write_verilog(faulty, verilog)
    is_wrong = execute(faulty, vectors) != evaluate(NETWORK, vectors)
    many = np.vstack([vectors[~is_wrong][:1].repeat(100_000, axis=0), vectors[is_wrong][:1]])
    assert len(check_verilog(faulty, verilog, macro_bench(NETWORK, many))) == 1


@needs_icarus
def test_a_hung_cosimulation_is_stopped(circuit, verilog, bench, monkeypatch):
    cosimulation.vpi_module()
    hang = "reg spin = 0; initial forever spin = ~spin; endmodule"
    verilog.write_text(verilog.read_text().replace("endmodule", hang))
    monkeypatch.setattr(cosimulation, "time_limit", lambda: 0.3)
    assert "hung" in check_cosimulation(circuit, verilog, bench)[0]


@needs_icarus
def test_wide_buses_cross_the_vpi_in_words(circuit, verilog, bench, monkeypatch):
    monkeypatch.setattr(cosimulation, "WORD", 4)
    assert check_cosimulation(circuit, verilog, bench) == []


@needs_icarus
def test_the_vpi_module_is_built_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    module = cosimulation.vpi_module()
    monkeypatch.setenv("MODPLA_GCC", "absent")
    assert cosimulation.vpi_module() == module
    assert list((tmp_path / "modpla").iterdir()) == [module]


@icarus_checks
def test_without_icarus_a_check_says_how_to_install_it(check, circuit, verilog, bench, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("MODPLA_IVERILOG", raising=False)
    with pytest.raises(MissingProgramError, match="install iverilog"):
        check(circuit, verilog, bench)


def test_waves_mark_mismatches_and_only_those(circuit, faulty, vectors, tmp_path, monkeypatch):
    monkeypatch.setattr(myhdl_bench, "MOST_LANES", 3)  # a mismatch may lie in any cycle
    vcd, picture = tmp_path / "waves.vcd", tmp_path / "waves.svg"
    for chip, is_wrong in (circuit, False), (faulty, True):
        write_waves(NETWORK, vectors, trace(chip, macro_bench(NETWORK, vectors).steps), vcd)
        signals = {variable.name: variable for variable in Waveform(str(vcd)).all_vars()}
        assert " ".join(signals) == "clk row x terms sum0 sum1 y expected mismatch"
        assert any(value for _, value in signals["mismatch"].tv) == is_wrong
        plot_waves(vcd, picture)
        assert ("marked in red" in picture.read_text()) == is_wrong


@pytest.mark.parametrize(
    "text", ["", "no waves\n", "$scope module a $end\n$var wire 1 ! b $end\n#3"]
)
def test_a_broken_vcd_file_is_named(text, tmp_path):
    (tmp_path / "waves.vcd").write_text(text)
    with pytest.raises(InputError, match="not a VCD file"):
        plot_waves(tmp_path / "waves.vcd", tmp_path / "waves.png")
