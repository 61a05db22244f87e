"""Where a Tiny Tapeout project keeps its design."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from modpla.chip.errors import InputError
from modpla.chip.network_file import load_network
from modpla.chip.programs import run_program
from modpla.layout.array import tile_blocks
from modpla.layout.array.blocks import Blocks
from modpla.sim.programmable import ProgrammableTileSpecification
from modpla.sim.specification import (
    ScanningTileSpecification,
    TileSpecification,
    tile_specification,
)
from modpla.tools.build_folder import TILE_NETWORK, BuildFolder, read_design, read_process

INFO = "info.yaml"


class TileFolder(BuildFolder):
    """Its network bears the name of the tile's module."""

    @classmethod
    def open(cls, path: str | Path) -> "TileFolder":
        info = Path(path, INFO)
        try:
            module = str(yaml.safe_load(info.read_bytes())["project"]["top_module"])
        except (yaml.YAMLError, KeyError, TypeError):
            raise InputError(f"{info}: must be YAML that gives project.top_module") from None
        design = read_design(Path(path))
        network = replace(load_network(Path(path, TILE_NETWORK)), name=module)
        return cls(Path(path), design.fitted(network), read_process(Path(path)), design)

    def specification(
        self,
    ) -> TileSpecification | ScanningTileSpecification | ProgrammableTileSpecification:
        if size := self.design.programmable(self.network):
            return ProgrammableTileSpecification(self.network, size)
        return tile_specification(self.network, self.design.array(self.network))

    @cached_property
    def blocks(self) -> Blocks | None:
        array = self.design.array(self.network)
        return tile_blocks(array, self.process) if array else None

    def view(self, suffix: str) -> Path:
        return self.path / ("lef" if suffix == ".lef" else "gds") / f"{self.network.name}{suffix}"

    @property
    def verilog(self) -> Path:
        return self.path / "src/project.v"

    @property
    def network_file(self) -> Path:
        return self.path / TILE_NETWORK

    def own_checks(self) -> dict[str, Callable[[], list[str]]]:
        return {"test bench": lambda: run_bench(self.path)}


def run_bench(project: Path) -> list[str]:
    """What the project's own test bench finds wrong with its Verilog."""
    with TemporaryDirectory(prefix="modpla-") as scratch:
        program, test = Path(scratch, "tb.vvp"), project / "test"
        run_program("iverilog", "-g2012", "-o", program, "tb.v", "../src/project.v", cwd=test)
        lines = run_program("vvp", program, cwd=test, check=False).splitlines()
    return [] if "PASS" in lines else lines or ["the test bench printed nothing"]
