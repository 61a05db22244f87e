"""Design-rule checks of a GDS file, from the process table."""

from pathlib import Path
from typing import NamedTuple

from modpla.layout.geometry import Box
from modpla.layout.process import Process
from modpla.layout.verify.artwork import Artwork, read_artwork
from modpla.layout.verify.drc.antenna import antenna_rules
from modpla.layout.verify.drc.devices import device_rules
from modpla.layout.verify.drc.layers import layer_rules
from modpla.layout.verify.transistors import microns


class Violation(NamedTuple):
    rule: str
    box: Box

    def __str__(self) -> str:
        left, bottom, right, top = self.box
        return f"{self.rule} at {microns((left + right) / 2, (bottom + top) / 2)}"


def check_rules(gds: Path | str | Artwork, process: Process | None = None) -> list[Violation]:
    """Every broken rule, with its place. A clean layout gives an empty list."""
    artwork = read_artwork(gds, process)
    return [
        Violation(rule, Box(*box))
        for rules in (layer_rules, device_rules, antenna_rules)
        for rule, boxes in rules(artwork)
        for box in sorted(set(map(tuple, boxes.tolist())))
    ]
