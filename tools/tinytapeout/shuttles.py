"""Tiny Tapeout's shuttles, by the tags of its GitHub actions."""

import re

from modpla.chip.errors import InputError

NEWEST_SHUTTLE = "ttsky26e"
PROCESSES = {
    "SKY130": r"tt(sky|cad)\d\w+|tt\d\d(p\d)?",
    "GF180MCU": r"ttgf\d\w+",
    "IHP SG13": r"ttihp\d\w+",
}


def checked_shuttle(shuttle: str) -> str:
    """The tag of a SKY130 shuttle, in the lower case that GitHub has it in."""
    tag = shuttle.lower()
    process = next((p for p, tags in PROCESSES.items() if re.fullmatch(tags, tag, re.ASCII)), None)
    if process != "SKY130":
        fault = f"{shuttle} is made in {process}" if process else f"is {shuttle!r}"
        raise InputError(f"the shuttle must be a SKY130 one such as {NEWEST_SHUTTLE}, but {fault}")
    return tag
