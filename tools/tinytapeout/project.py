"""Where a Tiny Tapeout project keeps its design."""

from dataclasses import replace
from pathlib import Path

import yaml

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.tools.build_folder import NETWORK, BuildFolder

INFO, SAVED_NETWORK = "info.yaml", f"src/{NETWORK}"


def design_files(project: Path, network: Network, module: str) -> BuildFolder:
    return BuildFolder(project / "gds", replace(network, name=module))


def is_project(folder: str | Path) -> bool:
    return Path(folder, SAVED_NETWORK).is_file()


def open_project(folder: str | Path) -> BuildFolder:
    info = Path(folder, INFO)
    try:
        module = str(yaml.safe_load(info.read_bytes())["project"]["top_module"])
    except (yaml.YAMLError, KeyError, TypeError):
        raise InputError(f"{info}: must be YAML that gives project.top_module") from None
    return design_files(Path(folder), load_network(Path(folder, SAVED_NETWORK)), module)
