"""Tiny Tapeout's shuttles, by the tags of its GitHub actions."""

import re

from modpla.chip.errors import InputError
from modpla.layout.process import Process
from modpla.layout.process.catalogue import PROCESSES


def checked_shuttle(shuttle: str | None, process: Process) -> str:
    """The tag of one of the process's shuttles, in the lower case that GitHub has it in."""
    newest = process.tiles.newest_shuttle
    tag = newest if shuttle is None else shuttle.lower()
    makers = [p for p in PROCESSES.values() if re.fullmatch(p.tiles.shuttles, tag, re.ASCII)]
    if process not in makers:
        fault = f"{shuttle} needs the process {makers[0].name}" if makers else f"is {shuttle!r}"
        raise InputError(f"the shuttle must be a {process.title} one such as {newest}, but {fault}")
    return tag
