import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import gdstk
import pytest
import yaml

from modpla.chip.network_file import save_network
from modpla.chip.random_networks import random_network
from modpla.chip.tile import circuit as tile_circuit
from modpla.layout.process.sky130 import SKY130
from modpla.tools.checks import CHECKS
from modpla.tools.flow import check
from modpla.tools.tinytapeout import make_tile
from modpla.tools.tinytapeout.project import run_bench

ODD_NAME = 'a | "b" <i>*c*\n{{ d }}'
NARROW = replace(random_network(1, inputs=5, terms=5, moduli=(8,)), name="narrow")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    network = random_network(2, inputs=24, terms=14, literals=(2, 3), moduli=(8,))
    network = replace(network, name="wide", inputs=tuple(f"{ODD_NAME}{i}" for i in range(24)))
    folder = tmp_path_factory.mktemp("a project")
    return folder, make_tile(network, folder, author="A: 'B'")


def test_the_whole_tile_passes_its_checks(project):
    _, tile = project
    assert tile.tiles == "1x1"
    assert list(tile.verdicts) == [*CHECKS, "test bench"]
    assert {verdict.status for verdict in tile.verdicts.values()} <= {"pass", "not run"}
    assert tile.verdicts["proof"].status == "pass"


@pytest.mark.needs("iverilog", "gcc")
def test_check_and_plot_take_a_project(modpla, project, tmp_path):
    folder = shutil.copytree(project[0], tmp_path / "copy")
    (folder / "docs/info.md").write_text("The user's own words")
    result = modpla("check", folder)
    assert (result.exit_code, result.stdout.count("pass")) == (0, len(CHECKS) + 2), result.stdout
    assert modpla("plot", folder, "-o", tmp_path / "a.png", "--zoom", 0, 90, 9, 99).exit_code == 0

    verilog, report = folder / "src/project.v", folder / "report.json"
    verilog.write_text(verilog.read_text().replace("= ui_in[0]", "= ~ui_in[0]"))
    report.write_text(report.read_text().replace('"max_clock_mhz": ', '"max_clock_mhz": 1'))
    assert check(folder).failures == ["files", "timing", "icarus", "cosimulation", "test bench"]


@pytest.mark.needs("iverilog")
def test_the_bench_passes_and_can_fail(project, tmp_path):
    folder, tile = project
    assert tile.verdicts["test bench"].status == "pass"
    steps = shutil.copytree(folder, tmp_path / "copy") / "test/steps.txt"
    steps.write_text(steps.read_text().replace("_1_0", "_1_1", 1))
    assert "expected" in run_bench(tmp_path / "copy")[0]


@pytest.mark.needs("iverilog")
@pytest.mark.skipif(not find_spec("cocotb"), reason="cocotb is not installed")
def test_the_cocotb_test_passes_and_can_fail(project, tmp_path):
    test = shutil.copytree(project[0], tmp_path / "copy") / "test"
    environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    make = partial(subprocess.run, ["make", "-C", test], env=environment, capture_output=True)
    assert make().returncode == 0
    assert "<testcase" in (test / "results.xml").read_text()
    (test / "steps.txt").write_text((test / "steps.txt").read_text().replace("_1_0", "_1_1", 1))
    assert make().returncode != 0
    assert "<failure" in (test / "results.xml").read_text()


def test_the_rules_that_are_easy_to_miss(project):
    folder, tile = project
    (top,) = gdstk.read_gds(tile.gds).top_level()
    assert top.bounding_box() == ((0, 0), pytest.approx((161.0, 111.52)))
    assert all(polygon.layer != 72 for polygon in top.get_polygons())
    pins = [p.bounding_box() for p in top.polygons if (p.layer, p.datatype) == (71, 16)]
    stripes = [(low, high) for low, high in pins if high[1] - low[1] > 2]
    assert len(pins) - len(stripes) == 43
    assert len(stripes) >= 2
    for (left, bottom), (right, top_edge) in stripes:
        assert (round(right - left, 3) >= 1.2, bottom <= 10, top_edge >= 101.52) == (True,) * 3
    lef = (folder / "lef/tt_um_wide.lef").read_text()
    for pin, left in (("clk", "143.830"), (r"uio_oe\[7\]", "30.670")):
        assert re.search(rf"RECT {left} 110.520 \S+ 111.520 ;\n +END\n +END {pin}", lef)


def test_the_documents_keep_names_as_text(project):
    folder, _ = project
    info = yaml.safe_load((folder / "info.yaml").read_text())
    assert (info["project"]["author"], info["project"]["top_module"]) == ("A: 'B'", "tt_um_wide")
    assert len(info["pinout"]) == 24
    assert r"a \| \"b\" \<i\>\*c\* \{\{ d \}\}" in (folder / "docs/info.md").read_text()
    assert "gds/tt_um_wide.gds" in (folder / ".github/workflows/gds.yaml").read_text()


def test_a_narrow_network_uses_the_pins_directly(modpla, tmp_path):
    save_network(NARROW, tmp_path / "narrow.json")
    result = modpla("tinytapeout", tmp_path / "narrow.json", "-o", tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert f"shuttle {SKY130.tiles.newest_shuttle}" in result.stdout
    pinout = yaml.safe_load((tmp_path / "out/info.yaml").read_text())["pinout"]
    assert {pinout[f"ui[{bit}]"] for bit in range(8)} - {""} <= set(NARROW.inputs)
    assert [pinout[f"uo[{bit}]"] for bit in range(4)] == ["y[0]", "y[1]", "y[2]", ""]


def test_a_miswired_tile_is_not_written(modpla, tmp_path, monkeypatch):
    monkeypatch.setattr(tile_circuit, "OUTPUT_PORTS", tile_circuit.OUTPUT_PORTS[::-1])
    save_network(NARROW, tmp_path / "narrow.json")
    result = modpla("tinytapeout", tmp_path / "narrow.json", "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "failed proof, layout, myhdl" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "option",
    [
        ("--tiles", "2x1"),
        ("--module", "mine"),
        ("--author", " "),
        ("--shuttle", "a b"),
        ("--shuttle", "ttihp26a"),
        ("--shuttle", "ttgf0p3"),
    ],
)
def test_a_bad_option_is_refused(modpla, example, tmp_path, option):
    result = modpla("tinytapeout", example("cancer").path, "-o", tmp_path / "out", *option)
    assert result.exit_code == 2
    assert f"the {option[0][2:]} must" in result.stderr


@pytest.mark.needs("pdk", "models", "magic", "klayout", "netgen-lvs", "ngspice")
def test_a_project_signs_off(modpla, project):
    result = modpla("signoff", project[0], "--vectors", 0)
    assert (result.exit_code, result.stdout.count("pass")) == (0, 6), result.stdout


def test_a_network_that_does_not_fit_is_told_by_how_much(modpla, example, tmp_path):
    result = modpla(
        "tinytapeout", example("mnist_large").path, "--tiles", "1x1", "-o", tmp_path / "t"
    )
    assert re.search(
        r"cells alone need [\d,]+ µm², which is [23]\d\d% of the tile's", result.stderr
    )


def test_a_damaged_info_file_is_named(modpla, project, tmp_path):
    (shutil.copytree(project[0], tmp_path / "copy") / "info.yaml").write_text("project: [")
    result = modpla("signoff", tmp_path / "copy")
    assert result.exit_code == 2
    assert "info.yaml: must be YAML" in result.stderr


@pytest.mark.needs("pdk", "magic", "klayout")
@pytest.mark.skipif("TT_SUPPORT_TOOLS" not in os.environ, reason="TT_SUPPORT_TOOLS is not set")
def test_tiny_tapeouts_own_precheck(project):
    precheck = Path(os.environ["TT_SUPPORT_TOOLS"], "precheck")
    subprocess.run(
        [sys.executable, "precheck.py", "--gds", project[1].gds], cwd=precheck, check=True
    )
