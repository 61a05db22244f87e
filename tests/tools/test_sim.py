import json

import pytest
from pywellen import Waveform

from modpla.chip.network_file import save_network
from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_network, random_vectors
from modpla.chip.reference import evaluate
from modpla.chip.vector_file import write_vectors
from modpla.sim import engines
from modpla.sim.choices import VARIANTS
from modpla.sim.errors import SimulationError

NETWORK = random_network(5, inputs=4, terms=5, moduli=(4, 8))
VECTORS = random_vectors(NETWORK, 5)
EXPECTED = evaluate(NETWORK, VECTORS).tolist()
needs_icarus = pytest.mark.needs("iverilog")


@pytest.fixture
def files(tmp_path):
    """The arguments for a small network and its vectors."""
    save_network(NETWORK, tmp_path / "net.json")
    write_vectors(VECTORS, tmp_path / "net.vec")
    return tmp_path / "net.json", "--vectors", tmp_path / "net.vec"


@pytest.mark.parametrize(
    "engine", ["reference", "myhdl", pytest.param("icarus", marks=needs_icarus), "layout"]
)
def test_each_engine_prints_just_the_expected_results(modpla, example, engine):
    path = example("cancer").path
    result = modpla("sim", path, "--vectors", path.with_suffix(".vec"), "--engine", engine)
    assert (result.exit_code, result.stdout) == (0, path.with_suffix(".expected").read_text())


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_runs_and_records_its_loading(modpla, files, variant, tmp_path):
    result = modpla("sim", *files, "--variant", variant, "--waves", tmp_path / "waves.vcd")
    assert list(map(int, result.stdout.split())) == EXPECTED
    signals = {
        v.name: [x for _, x in v.tv] for v in Waveform(str(tmp_path / "waves.vcd")).all_vars()
    }
    assert (1 in signals.get("loading", [])) == (variant not in ("mask", "paper"))
    assert EXPECTED[0] in signals["y"]
    assert 1 not in signals["mismatch"]


def test_waves_can_be_a_picture(modpla, files, tmp_path):
    modpla("sim", *files, "--variant", "eeprom", "--waves", tmp_path / "waves.svg")
    assert "loading" in (tmp_path / "waves.svg").read_text()


def test_raw_rows_are_taken_by_column_name(modpla, files, tmp_path):
    rows = [NETWORK.inputs, *VECTORS]
    table = tmp_path / "rows.csv"
    table.write_text("".join(",".join(map(str, row[::-1])) + "\n" for row in rows))
    for option in "--data", "--vectors":
        assert list(map(int, modpla("sim", files[0], option, table).stdout.split())) == EXPECTED


def test_an_empty_vector_file_is_no_success(modpla, files):
    files[2].write_text("")
    result = modpla("sim", *files, "--variant", "serial")
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--variant", "serial", "--engine", "layout"], "the serial variant has no layout"),
        (["--waves", "waves.gif"], "must be one of .vcd"),
        (["--data", "rows.csv"], "either --vectors or --data"),
    ],
)
def test_bad_usage_exits_2(modpla, files, options, message):
    result = modpla("sim", *files, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_chip_that_gives_no_answer_exits_1(modpla, files, monkeypatch):
    def unknown(network, vectors):
        raise SimulationError("y is X or Z")

    monkeypatch.setattr(engines, "_icarus", unknown)
    result = modpla("sim", *files, "--engine", "icarus")
    assert (result.exit_code, result.stdout, result.stderr) == (1, "", "modpla: y is X or Z\n")


@needs_icarus
@pytest.mark.parametrize("variant", VARIANTS)
def test_an_exported_chip_runs_from_its_own_files(modpla, files, variant, tmp_path):
    folder, size = tmp_path / "chip", ["--size", 6, 7, 9] * (variant != "mask")
    assert modpla("export", *files, "-o", folder, "--variant", variant, *size).exit_code == 0
    run_program("iverilog", "-o", "bench", *folder.glob("*.v"), cwd=folder)
    run_program("vvp", "bench", cwd=folder)
    lines = (folder / "samples.hex").read_text().splitlines()
    assert int(lines[-1].split()[-2], 16) == EXPECTED[-1]
    if size:
        outputs = json.loads((folder / "programming.json").read_text())["outputs"]
        assert [(output["first_bit"], output["bits"]) for output in outputs] == [(0, 2), (2, 3)]


def test_export_refuses_a_chip_that_is_too_small(modpla, files, tmp_path):
    result = modpla("export", files[0], "-o", tmp_path / "chip", "--size", 4, 4, 5)
    assert result.exit_code == 2
    assert "needs 4 inputs with complements, 5 terms and 5 output bits" in result.stderr
    assert not (tmp_path / "chip").exists()
