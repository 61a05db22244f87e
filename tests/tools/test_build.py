import errno
import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import gdstk
import pytest

from modpla.chip.network_file import load_network, save_network
from modpla.chip.random_networks import SHAPES, any_network, random_network
from modpla.chip.synthesis import synthesise
from modpla.layout.process.sky130.layers import MET1, VIA1
from modpla.tools import flow
from modpla.tools.checks import CHECKS
from modpla.tools.flow import CheckError, build, check

NETWORK = replace(random_network(1, inputs=5, terms=6), name="little")
OTHER = replace(random_network(2, inputs=5, terms=6), name="little")
VIEWS = {f"little.{suffix}" for suffix in ("gds", "v", "spice", "lef", "lib")}
PICTURES = {"layout.png", "waves.vcd", "waves.png"}
ICARUS = pytest.mark.needs("iverilog", "vvp", "gcc")


def contents(folder):
    return {path.name: path.is_dir() or path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(NETWORK, tmp_path_factory.mktemp("built"))


@pytest.fixture
def out(built, tmp_path):
    """A folder that holds an earlier, good build."""
    return shutil.copytree(built.files.path, tmp_path / "out dir $x [1]")


@pytest.fixture
def other_file(tmp_path):
    save_network(OTHER, tmp_path / "other.json")
    return tmp_path / "other.json"


@ICARUS
def test_a_build_writes_and_checks_everything(built):
    assert contents(built.files.path).keys() >= VIEWS | PICTURES | {"report.json", "report.html"}
    assert load_network(built.files.path / "network.json") == NETWORK
    assert built.passed
    report = json.loads((built.files.path / "report.json").read_bytes())
    assert report["checks"] == dict.fromkeys(CHECKS, "pass")


def test_the_report_measures_the_gds(built):
    [top] = gdstk.read_gds(built.files.gds).top_level()
    (left, bottom), (right, upper) = top.bounding_box()
    report = built.report
    assert (report["width_um"], report["height_um"]) == pytest.approx(
        (right - left, upper - bottom)
    )
    assert report["area_um2"] == pytest.approx(report["width_um"] * report["height_um"])
    assert sum(report["area_by_region_um2"].values()) == pytest.approx(report["area_um2"])
    assert report["transistors"] == len(flow.Evidence(built.files).extracted)
    assert {pin["name"] for pin in report["pins"]} == {label.text for label in top.labels}


def test_another_process_writes_the_same_bytes(built, tmp_path):
    network = built.files.path / "network.json"
    command = [sys.executable, "-m", "modpla", "build", network, "-o", "new dir $x"]
    subprocess.run(command, cwd=tmp_path, check=True)
    again = contents(tmp_path / "new dir $x")
    assert [name for name, data in contents(built.files.path).items() if again[name] != data] == []


def test_no_check_claims_nothing_and_leaves_no_stale_picture(modpla, other_file, out):
    assert modpla("build", other_file, "-o", out, "--no-check").exit_code == 0
    assert set(json.loads((out / "report.json").read_bytes())["checks"].values()) == {"not run"}
    assert contents(out).keys() & (VIEWS | PICTURES) == VIEWS


def test_without_icarus_its_checks_are_not_run(modpla, out, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = modpla("check", out)
    assert result.exit_code == 0
    assert "cosimulation  not run" in result.stdout
    assert "apt install" in result.stdout
    assert not check(out).passed


def test_a_fixed_outline_is_kept(built, tmp_path):
    width, height = built.report["width_um"] + 10, built.report["height_um"] + 10
    report = build(NETWORK, tmp_path, check=False, width=width, height=height).report
    assert width - 1 < report["width_um"] <= width
    assert height - 5 < report["height_um"] <= height


@pytest.mark.parametrize("option", ["--width=nan", "--height=-1", "--width=0.5"])
def test_an_impossible_outline_is_refused(modpla, other_file, out, option):
    before = contents(out)
    result = modpla("build", other_file, "-o", out, option)
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert contents(out) == before


def test_a_bad_file_gets_one_line_and_changes_nothing(modpla, other_file, out):
    before = contents(out)
    other_file.write_text(other_file.read_text().replace('"modulus": 8', '"modulus": 1'))
    result = modpla("build", other_file, "-o", out)
    assert result.exit_code == 2
    [line] = result.stderr.splitlines()
    assert line.startswith(f"modpla: {other_file}: outputs[0].modulus: must be an integer from 2")
    assert contents(out) == before


def test_a_failed_build_is_kept_apart_until_a_good_one_follows(
    out, monkeypatch, modpla, other_file
):
    before = contents(out)
    with monkeypatch.context() as patch:
        patch.setattr("modpla.layout.macro.synthesise", lambda _: synthesise(NETWORK))
        assert modpla("build", other_file, "-o", out).exit_code == 1
        with pytest.raises(CheckError) as caught:
            build(OTHER, out)
    assert {"proof", "layout", "myhdl"} <= set(caught.value.build.failures)
    assert contents(out) == before | {"failed": True}
    assert "little.lef" not in contents(out / "failed")
    assert "FAILED" in (out / "failed" / "report.html").read_text()
    build(OTHER, out, check=False)
    assert not (out / "failed").exists()


def test_a_full_disk_changes_nothing(modpla, other_file, out, monkeypatch):
    def fill_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(out)
    monkeypatch.setattr(flow, "write_page", fill_disk)
    result = modpla("build", other_file, "-o", out, "--no-check")
    assert (result.exit_code, result.stderr) == (2, "modpla: No space left on device\n")
    assert contents(out) == before


@ICARUS
def test_a_crashed_program_changes_nothing(modpla, other_file, out, mock_program):
    before = contents(out)
    mock_program("vvp", "kill -SEGV $$")
    result = modpla("build", other_file, "-o", out)
    assert result.exit_code == 2
    assert "vvp crashed" in result.stderr
    assert contents(out) == before


@ICARUS
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_hung_build_leaves_no_trace(
    stop, other_file, out, mock_program, has_ended, modpla
):
    before, child = contents(out), other_file.with_name("child")
    mock_program("vvp", f"sleep 600 & echo $! > '{child}.new'; mv '{child}.new' '{child}'; wait")
    with subprocess.Popen([sys.executable, "-m", "modpla", "build", other_file, "-o", out]) as run:
        while not child.exists() and run.poll() is None:
            time.sleep(0.05)
        second = modpla("build", other_file, "-o", out)
        run.send_signal(stop)
    assert "another modpla command is writing there" in second.stderr
    assert run.returncode == 130
    assert has_ended(int(child.read_text()))
    assert contents(out) == before


@ICARUS
def test_check_passes_an_untouched_build_and_writes_nothing(modpla, out):
    before = contents(out)
    result = modpla("check", out)
    assert result.exit_code == 0
    assert [line.split() for line in result.stdout.splitlines()] == [
        [name, "pass"] for name in ("files", *CHECKS)
    ]
    assert contents(out) == before


@pytest.fixture(scope="module")
def other_build(tmp_path_factory):
    return build(OTHER, tmp_path_factory.mktemp("other"), check=False).files.path


@ICARUS
@pytest.mark.parametrize(
    ("name", "failures"),
    [
        ("little.gds", ["lvs", "proof", "layout"]),
        ("little.v", ["files", "icarus", "cosimulation"]),
        ("little.spice", ["files", "lvs"]),
        ("little.lef", ["files"]),
        ("little.lib", ["files"]),
        ("network.json", ["files", "proof", "layout", "icarus", "cosimulation"]),
    ],
)
def test_check_notices_a_file_of_another_build(out, other_build, name, failures):
    shutil.copy(other_build / name, out)
    assert check(out).failures == failures


@pytest.mark.parametrize("name", [*sorted(VIEWS), "network.json", "report.json"])
def test_check_names_a_missing_file(modpla, out, name):
    (out / name).unlink()
    result = modpla("check", out)
    assert result.exit_code == (1 if name in VIEWS else 2)
    assert name in result.output


@pytest.mark.parametrize(
    ("change", "failure"),
    [
        (lambda top: None, None),
        (lambda top: top.filter([(VIA1.number, VIA1.datatype)]), "lvs"),
        (
            lambda top: top.add(gdstk.rectangle((-2, 0), (-1.9, 1), MET1.number, MET1.datatype)),
            "drc",
        ),
    ],
)
def test_check_judges_a_resaved_gds_by_its_polygons(out, change, failure):
    library = gdstk.read_gds(out / "little.gds")
    change(library.top_level()[0])
    library.write_gds(out / "little.gds")
    checked = check(out)
    assert checked.verdicts["files"] == ("pass", ("little.gds has changed since the build",))
    assert checked.failures[:1] == ([failure] if failure else [])


@pytest.mark.parametrize("seed", range(len(SHAPES)), ids=list(SHAPES))
def test_networks_of_every_shape_pass(seed, tmp_path):
    build(any_network(seed), tmp_path, check=False)
    assert check(tmp_path).failures == []
