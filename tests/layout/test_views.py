import re
from dataclasses import replace

import klayout.db as kdb
import pytest

from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_network
from modpla.chip.sample_circuits import SAMPLES
from modpla.layout.extract import extract
from modpla.layout.macro import lay_out
from modpla.layout.process.sky130 import SKY130
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.views import write_views
from modpla.layout.views.gds import write_gds
from modpla.tools.flow import build

THRESHOLDS = "".join(
    f"{kind}_threshold_pct_{edge} : {percent}; "
    for kind, percent in dict(input=50, output=50, slew_lower=20, slew_upper=80).items()
    for edge in ("rise", "fall")
)
REGISTER = """
library (registers) {
  delay_model : table_lookup; time_unit : "1ns"; capacitive_load_unit (1, pf);
  THRESHOLDS
  cell (dff) {
    ff (state, inverse) { clocked_on : clk; next_state : d; }
    pin (clk) { direction : input; clock : true; capacitance : 0.002; }
    pin (d) { direction : input; capacitance : 0.01;
      timing () { related_pin : clk; timing_type : setup_rising;
        rise_constraint (scalar) { values ("0.1"); } fall_constraint (scalar) { values ("0.1"); } }
      timing () { related_pin : clk; timing_type : hold_rising;
        rise_constraint (scalar) { values ("0"); } fall_constraint (scalar) { values ("0"); } } }
    pin (q) { direction : output; function : state;
      timing () { related_pin : clk; timing_type : rising_edge;
        cell_rise (scalar) { values ("0.3"); } cell_fall (scalar) { values ("0.3"); }
        rise_transition (scalar) { values ("0.1"); } fall_transition (scalar) { values ("0.1"); }
      } }
  }
}
""".replace("THRESHOLDS", THRESHOLDS)
INPUTS, OUTPUTS = 6, 4
DESIGN = "\n".join(
    [
        f"module top (clk, a, b); input clk; input [{INPUTS - 1}:0] a; output [{OUTPUTS - 1}:0] b;",
        f"wire [{INPUTS - 1}:0] x; wire [{OUTPUTS - 1}:0] y;",
        *(f"dff launch{i} (.clk(clk), .d(a[{i}]), .q(x[{i}]));" for i in range(INPUTS)),
        *(f"dff capture{j} (.clk(clk), .d(y[{j}]), .q(b[{j}]));" for j in range(OUTPUTS)),
        "tiny macro (.clk(clk), .x(x), .y(y));",
        "endmodule\n",
    ]
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    network = replace(random_network(1, inputs=INPUTS, terms=9, moduli=(2**OUTPUTS,)), name="tiny")
    return build(network, tmp_path_factory.mktemp("views"), check=False)


def shapes(layout, layer):
    return kdb.Region(layout.top_cell().begin_shapes_rec(layer)).dup().flatten()


def test_lef_agrees_with_the_gds_on_every_pin(built):
    gds, lef, options = kdb.Layout(), kdb.Layout(), kdb.LoadLayoutOptions()
    gds.read(built.files.gds)
    options.lefdef_config.dbu = gds.dbu
    options.lefdef_config.pin_property_name = "pin"
    lef.read(built.files.lef, options)
    layers = {lef.get_info(index).name: index for index in lef.layer_indexes()}
    assert gds.dbu == 0.001
    assert gds.top_cell().bbox(gds.layer(235, 4)) == gds.top_cell().bbox()
    assert lef.top_cell().bbox(layers["OUTLINE"]) == gds.top_cell().bbox()

    named = set()
    for layer in SKY130.layers.conductors:
        drawn = shapes(gds, gds.layer(layer.number, SKY130.layers.pin_datatype))
        pins = layers.get(f"{layer.name}.PIN", lef.layer())
        assert (shapes(lef, pins) ^ drawn).is_empty()
        for label in (
            gds.top_cell().shapes(gds.layer(layer.number, SKY130.layers.label_datatype)).each()
        ):
            (pin,) = lef.top_cell().shapes(pins).each_touching(label.bbox())
            assert pin.property("pin") == label.text_string
            named.add(label.text_string)
        blocked = shapes(lef, layers[f"{layer.name}.OBS"])
        assert (blocked & drawn).is_empty()
        metal = shapes(gds, gds.layer(layer.number, layer.datatype))
        assert (metal - blocked - drawn.sized(layer.space)).is_empty()
    assert len(named) == INPUTS + OUTPUTS + 3


def test_lef_gives_antenna_areas_and_three_decimals(built):
    text = built.files.lef.read_text()
    assert re.search(r"PIN clk\n.*\n.*\n +ANTENNAGATEAREA 0\.\d*[1-9]", text)
    assert re.search(r"PIN y\[0\]\n(.*\n){2,3} +ANTENNADIFFAREA 0\.\d*[1-9]", text)
    assert {len(digits) for digits in re.findall(r"\d\.(\d+)", text.partition("MACRO")[2])} == {3}


def slacks(built, folder, library, period, high=0.5):
    """The worst setup slack at the macro's inputs and at the registers, then of hold."""
    (folder / "registers.lib").write_text(REGISTER)
    (folder / "macro.lib").write_text(built.files.view(library).read_text())
    (folder / "top.v").write_text(DESIGN)
    (folder / "run.tcl").write_text(f"""
        read_liberty registers.lib; read_liberty macro.lib; read_verilog top.v; link_design top
        create_clock -name clk -period {period} -waveform {{0 {period * high}}} [get_ports clk]
        set_clock_transition 0.1 clk
        report_checks -to [get_pins macro/x*]
        report_checks -to [get_pins capture*/d]
        report_checks -path_delay min
    """)
    printed = run_program("sta", "-no_splash", "-no_init", "-exit", "run.tcl", cwd=folder)
    assert not re.search("Warning|Error", printed), printed
    return [float(slack) for slack in re.findall(r"(\S+) +slack", printed)]


@pytest.mark.needs("sta")
@pytest.mark.parametrize("corner", range(3))
def test_opensta_times_the_macro_between_registers(built, tmp_path, corner):
    library = (".lib", "_ss.lib", "_ff.lib")[corner]
    stated = list(built.report["timing"]["corners"].values())[corner]
    period = 2 * (stated["longest_path_ns"] + 0.1)
    inputs, outputs, hold = slacks(built, tmp_path, library, period + 0.2)
    assert inputs == pytest.approx(period / 2 + 0.1 - 0.3 - stated["setup_ns"], abs=0.02)
    assert outputs == pytest.approx(0.1, abs=0.02)
    assert hold > 0
    assert slacks(built, tmp_path, library, 0.9 * period)[1] < 0
    assert slacks(built, tmp_path, library, period, high=0.3 / period)[0] < 0


@pytest.mark.needs("iverilog")
@pytest.mark.parametrize("view", [".v", ".vh"])
@pytest.mark.parametrize("pins", ["", ".VPWR(high), .VGND(low),"])
def test_verilog_views_have_power_pins_on_demand(built, tmp_path, view, pins):
    macro = f"tiny macro ({pins} .clk(low), .x({INPUTS}'d0), .y());"
    (tmp_path / "top.v").write_text(f"module top; wire high, low; {macro} endmodule")
    define = ["-DUSE_POWER_PINS"] if pins else []
    assert run_program("iverilog", *define, "top.v", built.files.view(view), cwd=tmp_path) == ""


@pytest.mark.needs("yosys")
@pytest.mark.parametrize(
    "read", ["read_verilog tiny.v", "read_verilog tiny.vh", "read_liberty -lib tiny.lib"]
)
def test_yosys_reads_each_view(built, read):
    script = f"{read}; select -assert-count 3 =tiny/x:*"
    assert run_program("yosys", "-q", "-p", script, cwd=built.files.path) == ""


def test_two_macros_merge_without_a_clash(built, tmp_path):
    other = build(replace(built.files.network, name="other"), tmp_path, check=False)
    layouts = [kdb.Layout(), kdb.Layout()]
    for layout, macro in zip(layouts, (built, other), strict=True):
        layout.read(macro.files.gds)
    first, second = ({cell.name for cell in layout.each_cell()} for layout in layouts)
    assert len(first) > 1
    assert not first & second


@pytest.mark.needs("sta")
def test_opensta_times_a_macro_with_registers_and_ports_of_its_own(tmp_path):
    macro = lay_out(SAMPLES["counter"](1).circuit)
    write_gds(macro, tmp_path / "counter.gds")
    timing = write_views(macro, TimingGraph(extract(tmp_path / "counter.gds")), tmp_path)
    (tmp_path / "registers.lib").write_text(REGISTER)
    (tmp_path / "top.v").write_text("""module top (clk); input clk; wire [2:0] count; wire up, full;
        counter macro (.clk(clk), .clear(up), .up(up), .count(count), .full(full));
        dff again (.clk(clk), .d(full), .q(up)); endmodule""")
    (tmp_path / "run.tcl").write_text("""
        read_liberty registers.lib; read_liberty counter.lib; read_verilog top.v; link_design top
        create_clock -name clk -period 10 [get_ports clk]
        set_clock_transition 0.1 clk
        report_checks -to [get_pins {macro/up macro/clear}]
        report_checks -to [get_pins again/d]
    """)
    printed = run_program("sta", "-no_splash", "-no_init", "-exit", "run.tcl", cwd=tmp_path)
    stated = timing.summary()
    assert [float(slack) for slack in re.findall(r"(\S+) +slack", printed)] == pytest.approx(
        [10 - 0.3 - stated["setup_rising_ns"], 10 - 0.1 - stated["clock_to_output_ns"]], abs=0.02
    )
