"""Measures `modpla build` as a user runs it: in a process of its own, start-up included."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import click

from modpla.chip.network import Network
from modpla.chip.network_file import load_network, save_network
from modpla.tools.build_folder import REPORT
from modpla.tools.examples import example_path


class Measurement(NamedTuple):
    seconds: float
    megabytes: int  # peak resident memory
    report: dict[str, Any]


def measure_build(network: Network, *options: str) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.json")
        save_network(network, source)
        command = [sys.executable, "-m", "modpla", "build", str(source), "-o", folder, *options]
        no_stdout = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
        start = time.perf_counter()
        child = os.posix_spawn(sys.executable, command, os.environ, file_actions=no_stdout)
        _, status, usage = os.wait4(child, 0)
        seconds = time.perf_counter() - start
        if status:
            raise click.ClickException(f"{network.name} did not build")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Measurement(
            seconds, peak_bytes // 10**6, json.loads(Path(folder, REPORT).read_bytes())
        )


def warm_up() -> None:
    """Fill Numba's cache and build the VPI module, which a user waits for only once."""
    for name in ("cancer", "sbox"):
        measure_build(load_network(example_path(name)))
