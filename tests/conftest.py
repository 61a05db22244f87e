"""Fixtures for all tests. Random networks come from `modpla.chip.random_networks`."""

from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner
from hypothesis import settings

from modpla.chip.errors import MissingProgramError
from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.chip.programs import find_program
from modpla.chip.vector_file import Vectors, read_vectors
from modpla.tools.cli import cli

EXAMPLES = Path(__file__).parents[1] / "examples"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


class Example(NamedTuple):
    path: Path
    network: Network
    vectors: Vectors
    expected: list[int]


def pytest_runtest_setup(item):
    """`@pytest.mark.needs("iverilog")` skips a test, visibly, where that program is missing."""
    for mark in item.iter_markers("needs"):
        for program in mark.args:
            try:
                find_program(program)
            except MissingProgramError as error:
                pytest.skip(str(error))


@pytest.fixture(scope="session")
def example():
    """`example("cancer")` is that network of examples/, with its vectors and their results."""

    def load(name):
        path = EXAMPLES / f"{name}.json"
        network = load_network(path)
        vectors = read_vectors(path.with_suffix(".vec"), len(network.inputs))
        expected = [int(y) for y in path.with_suffix(".expected").read_text().split()]
        return Example(path, network, vectors, expected)

    return load


@pytest.fixture(scope="session")
def modpla():
    """`modpla("sim", path)` runs a command; the result has `exit_code`, `stdout` and `stderr`."""
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
