"""The choice of a process, from the command line to the folder that remembers it."""

import json

import pytest

from modpla.chip.network_file import save_network
from modpla.chip.random_networks import random_network
from modpla.layout.extract import extract
from modpla.layout.process.catalogue import PROCESSES, find_process
from modpla.layout.process.gf180 import GF180
from modpla.layout.timing.table import load_table
from modpla.tools.characterise import library_shapes
from modpla.tools.signoff import sign_off
from modpla.tools.verdicts import failures

NETWORK = random_network(3, inputs=6, terms=5, literals=(1, 3), moduli=[8])


@pytest.fixture(scope="module")
def built(modpla, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gf180")
    save_network(NETWORK, folder / "net.json")
    result = modpla("build", folder / "net.json", "-o", folder / "out", "--process", "GF180mcuD")
    assert result.exit_code == 0, result.output
    return folder / "out"


def test_every_command_has_its_help(modpla):
    result = modpla("--help")
    assert result.exit_code == 0
    assert "GF180MCU" in result.stdout


@pytest.mark.parametrize("command", ["build", "sim", "tinytapeout", "train"])
def test_the_help_names_every_process(modpla, command):
    assert all(name in modpla(command, "--help").stdout for name in PROCESSES)


def test_a_process_goes_by_its_name_or_its_title():
    assert find_process("gf180mcu") is find_process("gf180mcuD") is GF180


def test_an_unknown_process_is_refused(modpla, example, tmp_path):
    result = modpla("build", example("cancer").path, "-o", tmp_path / "out", "--process", "sg13g2")
    assert result.exit_code == 2
    assert "the process must be sky130A or gf180mcuD, but is 'sg13g2'" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("process", PROCESSES.values(), ids=PROCESSES)
def test_every_stage_is_characterised(process):
    assert {shape.name for shape in library_shapes(process)} == {*load_table(process)["shapes"]}


def test_a_folder_remembers_its_process(modpla, built):
    assert json.loads((built / "report.json").read_text())["process"] == "gf180mcuD"
    assert "on GF180MCU" in (built / "report.html").read_text()
    assert "nfet_03v3 w=0.36u l=0.28u" in (built / f"{NETWORK.name}.spice").read_text()
    assert modpla("check", built).exit_code == 0


def test_a_bare_gds_shows_its_process(built):
    assert extract(built / f"{NETWORK.name}.gds").process is GF180


def test_signoff_looks_for_the_pdk_of_the_folder(modpla, built, tmp_path, monkeypatch):
    monkeypatch.setenv("PDK_ROOT", str(tmp_path))
    result = modpla("signoff", built)
    assert result.exit_code == 2
    assert f"the GF180MCU PDK has no {tmp_path / 'gf180mcuD'}" in result.stderr


@pytest.mark.needs("magic", "klayout", "netgen-lvs", "ngspice", "pdk:gf180mcuD")
def test_the_foundry_decks_and_models_agree(built):
    assert not failures(sign_off(built, vectors=0))


@pytest.mark.parametrize("design", [("--style", "array"), ("--variant", "programmable")], ids=str)
def test_the_other_forms_pass_every_check(modpla, design, tmp_path):
    save_network(NETWORK, tmp_path / "net.json")
    options = ("-o", tmp_path / "out", "--process", "gf180mcuD", *design)
    result = modpla("build", tmp_path / "net.json", *options)
    assert result.exit_code == 0, result.output
