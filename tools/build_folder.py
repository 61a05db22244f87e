"""The names of a build's files."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.tools.output import remove_written, sha256

NETWORK = "network.json"  # not NAME.json, since a network may be called "report"
REPORT = "report.json"
PAGE = "report.html"
LAYOUT_PICTURE = "layout.png"
WAVES = "waves.vcd"
WAVES_PICTURE = "waves.png"
FAILED = "failed"  # the sub-folder for a build that fails a check
SIGNOFF, SIGNOFF_SUMMARY = "signoff", "signoff.json"  # a sub-folder, and the verdicts in it


@dataclass(frozen=True)
class BuildFolder:
    path: Path
    network: Network
    process: Process = DEFAULT_PROCESS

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


def remove_stale_signoff(folder: Path, gds: Path) -> None:
    """Remove the sign-off results in `folder`, unless they are of this very GDS."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((folder / SIGNOFF / SIGNOFF_SUMMARY).read_bytes())
        if summary["gds_sha256"] == sha256(gds):
            return
    remove_written(folder / SIGNOFF, "signoff")
