"""Finds a process's transistor models, and cuts out the few size bins that a deck uses.

The PDK's own library takes ngspice 15 s to read, and repeats all 180 bins for each transistor.
"""

import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from modpla.chip.errors import MissingProgramError
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS

_CARD = re.compile(r"^\.model\s+\S+(.*(?:\n\+.*)*)", re.MULTILINE)
# Keeps the nominal value of `{nominal+offset}`. The offsets are random mismatch, and layout stress,
# which applies only to a transistor that states its distance from the edge of its diffusion.
_OFFSET = re.compile(r"\{([-+.\de]+)\+(?:MC_MM_SWITCH[^}]*|\w+_diff)\}", re.IGNORECASE)
_NOISE = re.compile(
    r"^\+\s*noi[abc]\s*=\s*['a-z].*\n", re.MULTILINE
)  # named elsewhere, and not needed


def find_models(process: Process = DEFAULT_PROCESS) -> Path:
    """The folder that holds the model files: in `$PDK_ROOT`, or else in a Python package."""
    folders, advice = [], "set PDK_ROOT to an installed PDK"
    if root := os.environ.get("PDK_ROOT"):
        folders.append(Path(root, process.name, process.pdk.models))
    if process.pdk.model_package:
        package, inside = process.pdk.model_package
        advice += f", or run `pip install --no-deps {package}`"
        if (spec := find_spec(package)) and spec.origin:
            folders.append(Path(spec.origin).parent / inside)
    for folder in folders:
        if any(folder.rglob(_model_file(process, False, process.corners.typical.process))):
            return folder
    raise MissingProgramError(f"the {process.title} device models were not found: {advice}")


def model_card(
    name: str, process: Process, corner: str, is_pmos: bool, width: int, length: int
) -> str:
    """A `.model` statement for one size of transistor, given in nanometres."""
    device = process.devices.model(is_pmos)
    section = process.pdk.model_sections.get(corner, "").format(device=device)
    for card in _cards(find_models(process), _model_file(process, is_pmos, corner), section):
        if _covers(card, "w", width) and _covers(card, "l", length):
            return f".model {name}{card}"
    raise ValueError(f"{device} has no model for a transistor of {width} by {length} nm")


def _model_file(process: Process, is_pmos: bool, corner: str) -> str:
    return process.pdk.model_file.format(device=process.devices.model(is_pmos), corner=corner)


@cache
def _cards(folder: Path, file: str, section: str) -> list[str]:
    text = next(folder.rglob(file)).read_text()
    if section:
        text = re.findall(rf"^\.lib {section}\s*$(.*?)^\.endl", text, re.M | re.S | re.I)[0]
    text = re.sub(r"^(\*.*|\s*)\n", "", text, flags=re.MULTILINE)
    cards = _CARD.findall(_NOISE.sub("", _OFFSET.sub(r"\1", text)))
    return [card for card in cards if card.split()[0] in ("nmos", "pmos")]


def _covers(card: str, side: str, nanometres: int) -> bool:
    low, high = sorted(map(float, re.findall(rf"\b{side}m(?:in|ax)\s*=\s*(\S+)", card)))
    return round(low * 1e9) <= nanometres < round(high * 1e9)
