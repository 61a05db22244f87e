"""Finds and runs outside programs. `MODPLA_IVERILOG` and the like override the search on PATH."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from modpla.chip.errors import InputError, MissingProgramError

DEFAULT_TIMEOUT = 600.0


class ProgramError(RuntimeError):
    """An outside program crashed or hung."""


class Program(NamedTuple):
    title: str
    install: str
    aliases: tuple[str, ...] = ()


_ICARUS = Program("Icarus Verilog", "apt install iverilog")
PROGRAMS = {
    "chromedriver": Program("ChromeDriver", "apt install chromium-driver"),
    "chromium": Program("Chromium", "apt install chromium", ("chromium-browser", "google-chrome")),
    "gcc": Program("a C compiler", "apt install gcc", ("cc",)),
    "icepack": Program("IceStorm", "apt install fpga-icestorm"),
    "iverilog": _ICARUS,
    "klayout": Program("KLayout", "apt install klayout"),
    "magic": Program("Magic", "conda install -c conda-forge magic"),
    "micropython": Program("MicroPython", "conda install -c conda-forge micropython"),
    # Debian's plain `netgen` is a mesh generator.
    "netgen-lvs": Program("Netgen", "apt install netgen-lvs", ("netgen",)),
    "nextpnr-ice40": Program("nextpnr", "apt install nextpnr-ice40"),
    "ngspice": Program("ngspice", "apt install ngspice"),
    "sta": Program("OpenSTA", "apt install opensta"),
    "verilator": Program("Verilator", "apt install verilator"),
    "vvp": _ICARUS,
    "yosys": Program("Yosys", "conda install -c conda-forge yosys"),
}


def find_program(name: str) -> str:
    """The absolute path of one of `PROGRAMS`, or a MissingProgramError that says how to get it."""
    program = PROGRAMS[name]
    variable = "MODPLA_" + name.upper().replace("-", "_")
    override = os.environ.get(variable)
    for candidate in [override] if override else [name, *program.aliases]:
        if path := shutil.which(candidate):
            return os.path.abspath(path)
    if override:
        raise MissingProgramError(f"{variable} is {override!r}, which is not a program")
    raise MissingProgramError(
        f"{program.title} ({name}) was not found: run `{program.install}`, or set {variable}"
    )


def run_program(
    name: str,
    *arguments: str | Path,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float = DEFAULT_TIMEOUT,
    check: bool = True,
) -> str:
    """Run a program to its end and return what it printed, stdout and stderr together.

    `env` adds to the environment. A time-out or death by a signal raises ProgramError, as does
    any other exit status than 0 if `check`. Nothing that the program started outlives the call.
    """
    timeout = time_limit(timeout)
    with subprocess.Popen(
        [find_program(name), *arguments],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        process_group=0,
    ) as process:
        try:
            printed, _ = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise ProgramError(
                f"{name} was stopped after {timeout:g} s; MODPLA_TIMEOUT sets another limit"
            ) from None
        finally:
            kill_group(process.pid)
    if process.returncode < 0:
        raise ProgramError(f"{name} crashed: {signal.strsignal(-process.returncode)}")
    if check and process.returncode:
        last_words = " ".join(printed.split())[-400:]
        raise ProgramError(f"{name} exited with status {process.returncode}: {last_words}")
    return printed


def kill_group(leader: int) -> None:
    """End a child that leads its own process group, and all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def time_limit(default: float = DEFAULT_TIMEOUT) -> float:
    """Seconds that an outside program may take."""
    setting = os.environ.get("MODPLA_TIMEOUT")
    try:
        return float(setting or default)
    except ValueError:
        raise InputError(f"MODPLA_TIMEOUT must be a number of seconds, not {setting!r}") from None
