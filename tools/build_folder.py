"""The names of a build's files."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from modpla.chip.design import COMPACT, Design
from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS, find_process
from modpla.tools.output import remove_written, sha256

if TYPE_CHECKING:
    from modpla.layout.array.blocks import Blocks
    from modpla.sim.specification import Specification

NETWORK = "network.json"  # not NAME.json, since a network may be called "report"
TILE_NETWORK = f"src/{NETWORK}"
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
    design: Design = COMPACT

    @classmethod
    def open(cls, path: str | Path) -> "BuildFolder":
        """A macro's folder, or a tile's."""
        folder = Path(path)
        if (folder / TILE_NETWORK).is_file():
            from modpla.tools.tinytapeout.project import TileFolder

            return TileFolder.open(folder)
        if not (folder / NETWORK).exists():
            raise InputError(f"{path}: not a folder that `modpla build` wrote: it has no {NETWORK}")
        design = read_design(folder)
        return cls(
            folder, design.fitted(load_network(folder / NETWORK)), read_process(folder), design
        )

    def specification(self) -> "Specification":
        from modpla.sim.programmable import ProgrammableSpecification
        from modpla.sim.specification import MacroSpecification

        if size := self.design.programmable(self.network):
            return ProgrammableSpecification(self.network, size)
        return MacroSpecification(self.network, self.design.array(self.network))

    @cached_property
    def blocks(self) -> "Blocks | None":
        """Where the weights of an array lie."""
        from modpla.layout.array import macro_blocks

        array = self.design.array(self.network)
        return macro_blocks(array, self.process) if array else None

    def own_checks(self) -> dict[str, Callable[[], list[str]]]:
        """Those that only this kind of folder has."""
        return {}

    def relative(self, file: Path) -> str:
        return file.relative_to(self.path).as_posix()

    @property
    def network_file(self) -> Path:
        return self.path / NETWORK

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


def read_design(folder: Path) -> Design:
    """From the report. What is wrong with a damaged one is for its reader to say."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return Design.from_options(json.loads((folder / REPORT).read_bytes())["options"])
    return COMPACT


def read_process(folder: Path) -> Process:
    """From the report, like the design. One that names none is of the default process."""
    name = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        name = json.loads((folder / REPORT).read_bytes())["process"]
    with inside(folder / REPORT):
        return find_process(name)


def remove_stale_signoff(folder: Path, gds: Path) -> None:
    """Remove the sign-off results in `folder`, unless they are of this very GDS."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((folder / SIGNOFF / SIGNOFF_SUMMARY).read_bytes())
        if summary["gds_sha256"] == sha256(gds):
            return
    remove_written(folder / SIGNOFF, "signoff")
