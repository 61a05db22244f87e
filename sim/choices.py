"""The engines and the variants by name, for the command line to list without importing them."""

from collections.abc import Sequence

from modpla.chip.errors import InputError

ENGINES = ("reference", "myhdl", "icarus", "layout", "spice")
VARIANTS = ("mask", "paper", "programmable", "eeprom", "serial")
EXPORTS = (*VARIANTS, "rtl")


def check_choice(kind: str, choice: str, choices: Sequence[str]) -> None:
    if choice not in choices:
        raise InputError(f"{kind}: must be one of {', '.join(choices)}, but is {choice!r}")
