"""Fixtures for all tests. Random networks come from `modpla.chip.random_networks`."""

import signal
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import psutil
import pytest
from click.testing import CliRunner
from hypothesis import settings

from modpla.chip.errors import MissingProgramError
from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.chip.programs import find_program
from modpla.chip.vector_file import Vectors, read_vectors
from modpla.layout.process.catalogue import find_process
from modpla.tools.cli import cli

EXAMPLES = Path(__file__).parents[1] / "examples"
FINDERS = {
    "models": "modpla.sim.spice.models:find_models",
    "pdk": "modpla.tools.signoff.judges:find_pdk",
}

# A shell's background job ignores SIGINT, which the tests of Ctrl-C and their children need.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


class Example(NamedTuple):
    path: Path
    network: Network
    vectors: Vectors
    expected: list[int]


def pytest_runtest_setup(item):
    """`@pytest.mark.needs("vvp")` skips visibly without that program, "models" or "pdk".

    Those two are of the default process, unless another follows, as in "pdk:gf180mcuD".
    """
    for mark in item.iter_markers("needs"):
        for need in mark.args:
            try:
                kind, _, process = need.partition(":")
                if kind in FINDERS:
                    resolve_name(FINDERS[kind])(find_process(process or None))
                else:
                    find_program(need)
            except MissingProgramError as error:
                pytest.skip(str(error))


@pytest.fixture(scope="session")
def example():
    """`example("cancer")` is that network of examples/, with its vectors and their results."""

    def load(name):
        path = EXAMPLES / f"{name}.json"
        network = load_network(path)
        vectors = read_vectors(path.with_suffix(".vec"), network.vector_width)
        expected = [int(y) for y in path.with_suffix(".expected").read_text().split()]
        return Example(path, network, vectors, expected)

    return load


@pytest.fixture(scope="session")
def modpla():
    """`modpla("sim", path)` runs a command; the result has `exit_code`, `stdout` and `stderr`."""
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def mock_program(tmp_path, monkeypatch):
    """`mock_program("vvp", "exit 1")` puts a shell script in that program's place."""

    def install(name, script):
        path = tmp_path / f"mock-{name}"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv(f"MODPLA_{name.upper().replace('-', '_')}", str(path))

    return install


@pytest.fixture
def has_ended():
    """`has_ended(pid)` tells whether that process is gone, or goes within two seconds."""

    def wait(pid):
        for _ in range(40):
            try:
                if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                    return True
            except psutil.NoSuchProcess:
                return True
            time.sleep(0.05)
        return False

    return wait
