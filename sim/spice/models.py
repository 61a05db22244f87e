"""Finds the SKY130 transistor models, and cuts out the few size bins that a deck uses.

The PDK's own library takes ngspice 15 s to read, and repeats all 180 bins for each transistor.
"""

import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from modpla.chip.errors import MissingProgramError
from modpla.layout.process import NMOS_MODEL, PMOS_MODEL

_CARD = re.compile(r"^\.model\s+\S+(.*(?:\n\+.*)*)", re.MULTILINE)
# Keeps the nominal value of `{nominal+offset}`. The offsets are random mismatch, and layout stress,
# which applies only to a transistor that states its distance from the edge of its diffusion.
_OFFSET = re.compile(r"\{([-+.\de]+)\+(?:MC_MM_SWITCH[^}]*|\w+_diff)\}", re.IGNORECASE)


def find_models() -> Path:
    """The folder that holds the model files: in `$PDK_ROOT`, or else in the `sky130` wheel."""
    folders = []
    if root := os.environ.get("PDK_ROOT"):
        folders.append(Path(root, "sky130A/libs.ref/sky130_fd_pr/spice"))
    if (wheel := find_spec("sky130")) and wheel.origin:
        folders.append(Path(wheel.origin).parent / "src/sky130_fd_pr/cells")
    for folder in folders:
        if any(folder.rglob(f"{NMOS_MODEL}__tt.pm3.spice")):
            return folder
    raise MissingProgramError(
        "the SKY130 device models were not found: set PDK_ROOT to an installed PDK, "
        "or run `pip install --no-deps sky130`"
    )


def model_card(name: str, process: str, is_pmos: bool, width: int, length: int) -> str:
    """A `.model` statement for one size of transistor, given in nanometres."""
    device = PMOS_MODEL if is_pmos else NMOS_MODEL
    for card in _cards(find_models(), device, process):
        if _covers(card, "w", width) and _covers(card, "l", length):
            return f".model {name}{card}"
    raise ValueError(f"{device} has no model for a transistor of {width} by {length} nm")


@cache
def _cards(folder: Path, device: str, process: str) -> list[str]:
    text = next(folder.rglob(f"{device}__{process}.pm3.spice")).read_text()
    text = re.sub(r"^\*.*\n", "", text, flags=re.MULTILINE)
    return _CARD.findall(_OFFSET.sub(r"\1", text))


def _covers(card: str, side: str, nanometres: int) -> bool:
    low, high = re.findall(rf"\b{side}m(?:in|ax)\s*=\s*(\S+)", card)
    return round(float(low) * 1e9) <= nanometres < round(float(high) * 1e9)
