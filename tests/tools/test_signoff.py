import json
from dataclasses import replace

import gdstk
import klayout.db as kdb
import klayout.rdb as rdb
import pytest

from modpla.chip.random_networks import random_network
from modpla.layout.process.sky130 import SKY130
from modpla.tools.flow import build
from modpla.tools.signoff import reports

needs_judges = pytest.mark.needs("pdk", "models", "magic", "klayout", "netgen-lvs", "ngspice")

START, END = "modpla: scale 0.005\n", "modpla: finished\n"
ANTENNA = """\
Antenna violation detected at plane metal1
Effective antenna ratio 576.801 > limit 400
Gate rect (81 47) to (111 131)
"""
MATCH = """\
Circuits match uniquely.
Subcircuit pins:
a       |a
Cell pin lists are equivalent.
Circuits match uniquely.
"""


def test_magic_drc_log_is_read():
    assert reports.read_magic_drc(START + END) == []
    log = START + "modpla: violation -980 200 Metal2 width < 0.14um (met2.1)\n" + END
    assert reports.read_magic_drc(log) == ["Metal2 width < 0.14um (met2.1) at (-4.900, 1.000) µm"]


def test_magic_antenna_log_is_read():
    assert reports.read_magic_antenna(f"{START}antennacheck finished.\n{END}") == []
    (fault,) = reports.read_magic_antenna(f"{START}{ANTENNA}antennacheck finished.\n{END}")
    assert fault == "metal1: Effective antenna ratio 576.801 > limit 400 at (0.405, 0.235) µm"
    assert reports.read_magic_antenna(START + END) == ["Magic did not finish"]


@pytest.mark.parametrize(
    "log",
    ["", START, f"Error: Magic version 8.3.411 is required by this techfile\n{START}{END}"],
    ids=["empty", "cut short", "too old"],
)
def test_a_troubled_magic_is_not_clean(log):
    assert reports.read_magic_drc(log)


def test_klayout_report_is_read(tmp_path):
    path, database = tmp_path / "report.xml", rdb.ReportDatabase()
    assert reports.read_klayout(path, "") == ["KLayout wrote no whole report"]
    database.save(str(path))
    assert reports.read_klayout(path, "") == ["KLayout checked no rule"]
    rule, cell = database.create_category("m2.2"), database.create_cell("top")
    database.save(str(path))
    assert reports.read_klayout(path, "") == []
    (stopped,) = reports.read_klayout(path, "Executing rule CUP.2\nERROR: undefined method\n")
    assert stopped == "KLayout did not finish its deck: undefined method"
    database.create_item(cell.rdb_id(), rule.rdb_id()).add_value(kdb.DBox(1.5, 2, 3, 4))
    database.save(str(path))
    assert reports.read_klayout(path, "") == ["m2.2 at (1.500, 2.000) µm in cell top"]


@pytest.mark.parametrize(
    ("report", "finding"),
    [
        (MATCH, None),
        ("Final result: " + MATCH.replace("Circuits", "Final result: Circuits"), None),
        (MATCH.replace("|a", "|b **Mismatch**"), "a |b **Mismatch**"),
        (" w circuit1: 0.42   circuit2: 0.6   (delta=35.3%, cutoff=1%)\n" + MATCH, "0.6"),
        (MATCH + "Netlists do not match.\n", "do not match"),
        (MATCH.partition("Subcircuit")[0], "did not finish"),
        ("", "did not finish"),
    ],
)
def test_netgen_report_is_read(report, finding):
    findings = reports.read_netgen(report)
    assert finding in findings[0] if finding else findings == []


def test_magic_netlist_is_read():
    chip, parasitics = reports.read_magic_netlist(
        """\
.subckt the-layout a y
+ VGND VPWR
X0 a_200_47# a VGND VGND sky130_fd_pr__nfet_01v8 ad=0.07 w=0.63 l=0.15
X1 y a VPWR VPWR sky130_fd_pr__pfet_01v8 w=0.42 l=0.15
C0 a y 0.25f
C1 y a 5e-16
C2 m2_n10_n10# VGND 0.08f $ **FLOATING
.ends
""",
        {"y": 500.0},
        SKY130,
    )
    assert list(chip.ports) == ["a", "y", "VGND", "VPWR"]
    assert (chip.is_pmos.tolist(), chip.width.tolist()) == ([False, True], [630, 420])
    assert chip.describe(0) == "the NMOS at (1.000, 0.235) µm"
    assert parasitics.total()[chip.ports["y"]] == pytest.approx(0.75)
    assert parasitics.ohms[chip.ports["y"]] == 500


def test_magic_resistances_count_only_wires():
    """Poly, then 100 squares of li1 and 1,000 of metal."""
    ext = 'resistclasses 48200 12800 125\nnode "a#" 9 0.5 0 0 li 900 120 10000 2020 100000 20020\n'
    assert reports.read_magic_resistances(ext) == {"a#": pytest.approx(1280 + 125)}


@pytest.fixture
def built(tmp_path):
    network = replace(random_network(1, inputs=4, terms=3, moduli=(4,)), name="a$b")
    return build(network, tmp_path / "a [folder] $x", check=False)


def test_a_missing_pdk_says_how_to_install_it(modpla, built, monkeypatch):
    monkeypatch.delenv("PDK_ROOT", raising=False)
    result = modpla("signoff", built.files.path)
    assert result.exit_code == 2
    assert "ciel enable" in result.stderr
    assert not (built.files.path / "signoff").exists()


@needs_judges
def test_a_build_passes(modpla, built):
    result = modpla("signoff", built.files.path, "--vectors", 2)
    assert result.exit_code == 0, result.stdout
    logs = built.files.path / "signoff"
    assert list(json.loads((logs / "signoff.json").read_text())["checks"].values()) == ["pass"] * 7
    assert (logs / "magic-drc.log").exists()


@needs_judges
def test_each_judge_finds_and_locates_its_fault(modpla, built):
    library = gdstk.read_gds(built.files.gds)
    (top,) = library.top_level()
    labels = {
        label.text: label for label in top.labels if label.texttype == SKY130.layers.label_datatype
    }
    labels["y[0]"].text, labels["y[1]"].text = "y[1]", "y[0]"
    top.add(gdstk.rectangle((-5, -5), (-4.9, -4), 69, 20))
    clock = labels["clk"]
    antenna = gdstk.FlexPath(clock.origin, 0.3, layer=clock.layer, datatype=20)
    away = [
        3000 * round(2 * c / side - 1) * (min(c, side - c) < 0.5)
        for c, side in zip(
            clock.origin, (built.report["width_um"], built.report["height_um"]), strict=True
        )
    ]
    top.add(*antenna.segment(away, relative=True).to_polygons())
    library.write_gds(built.files.gds)

    result = modpla("signoff", built.files.path)
    summary = json.loads((built.files.path / "signoff/signoff.json").read_text())
    assert result.exit_code == 1
    assert list(summary["checks"].values()) == ["fail"] * 4 + ["not run"] * 3
    for judge in ("magic drc", "klayout drc"):
        assert any(" at (-" in finding for finding in summary["findings"][judge])
    assert "y[0]" in " ".join(summary["findings"]["netgen lvs"])


@needs_judges
def test_programs_that_only_exit_with_0_do_not_pass(modpla, built, mock_program):
    for program in ("magic", "klayout", "netgen-lvs"):
        mock_program(program, "exit 0")
    result = modpla("signoff", built.files.path)
    assert result.exit_code == 1
    assert "pass" not in result.stdout
