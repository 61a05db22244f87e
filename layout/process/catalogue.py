"""The processes that modpla knows."""

from modpla.chip.errors import InputError
from modpla.layout.process import Process
from modpla.layout.process.gf180 import GF180
from modpla.layout.process.sky130 import SKY130

PROCESSES = {process.name: process for process in (SKY130, GF180)}
DEFAULT_PROCESS = SKY130


def find_process(name: str | None) -> Process:
    """By its name or its title, in any letter case. None is the default."""
    if name is None:
        return DEFAULT_PROCESS
    for process in PROCESSES.values():
        if str(name).casefold() in (process.name.casefold(), process.title.casefold()):
            return process
    raise InputError(f"the process must be {' or '.join(PROCESSES)}, but is {name!r}")
