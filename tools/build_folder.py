"""The names of a build's files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.network_file import load_network

NETWORK = "network.json"  # not NAME.json, since a network may be called "report"
REPORT = "report.json"
PAGE = "report.html"
LAYOUT_PICTURE = "layout.png"
WAVES = "waves.vcd"
WAVES_PICTURE = "waves.png"
FAILED = "failed"  # the sub-folder for a build that fails a check


@dataclass(frozen=True)
class BuildFolder:
    path: Path
    network: Network

    @classmethod
    def open(cls, path: str | Path) -> Self:
        folder = Path(path)
        if not (folder / NETWORK).exists():
            raise InputError(f"{path}: not a folder that `modpla build` wrote: it has no {NETWORK}")
        return cls(folder, load_network(folder / NETWORK))

    def view(self, suffix: str) -> Path:
        return self.path / f"{self.network.name}{suffix}"

    @property
    def gds(self) -> Path:
        return self.view(".gds")

    @property
    def verilog(self) -> Path:
        return self.view(".v")

    @property
    def spice(self) -> Path:
        return self.view(".spice")

    @property
    def lef(self) -> Path:
        return self.view(".lef")
