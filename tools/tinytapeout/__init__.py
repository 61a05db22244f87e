"""From a network to a Tiny Tapeout project with a custom GDS."""

import math
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError
from modpla.chip.hdl.mask import write_verilog
from modpla.chip.names import identifier_from
from modpla.chip.network import Network
from modpla.chip.network_file import save_network
from modpla.chip.programs import run_program
from modpla.chip.synthesis import synthesise
from modpla.chip.theory.mask_file import load_as_network
from modpla.chip.tile.circuit import tile_circuit
from modpla.chip.tile.pinout import Pinout
from modpla.layout.compact import lay_out_tile
from modpla.layout.floorplan.tile import tile_pins, wrap
from modpla.layout.macro import Macro
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.timing.analysis import time_corner
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.views.gds import write_gds
from modpla.layout.views.lef import write_lef
from modpla.layout.views.spice import write_spice
from modpla.sim.switch import play_on_switches
from modpla.sim.tile import tile_bench
from modpla.tools.build_folder import remove_stale_signoff
from modpla.tools.checks import CHECKS, Check, Evidence
from modpla.tools.output import staged_folder
from modpla.tools.progress import Progress, silent
from modpla.tools.tinytapeout.documents import write_documents, write_info
from modpla.tools.tinytapeout.edits import DEFAULT_AUTHOR, keep_edits
from modpla.tools.tinytapeout.project import SAVED_NETWORK, design_files
from modpla.tools.tinytapeout.shuttles import NEWEST_SHUTTLE, checked_shuttle
from modpla.tools.verdicts import Verdict, failures

PREFIX = "tt_um_"
BENCH_VECTORS = 32
PAD_ALLOWANCE = 50  # ns, for the shuttle's pads and multiplexer


class Tile(NamedTuple):
    gds: Path
    tiles: str
    verdicts: Mapping[str, Verdict]
    shuttle: str
    notes: list[str]  # on what became of the user's edits


class TileError(RuntimeError):
    """A tile failed a check, and so was not written."""

    def __init__(self, verdicts: Mapping[str, Verdict]) -> None:
        super().__init__(f"the tile failed {', '.join(failures(verdicts))}; nothing was written")
        self.verdicts = verdicts


def make_tile(
    network: Network | str | Path,
    folder: str | Path,
    *,
    author: str = DEFAULT_AUTHOR,
    module: str | None = None,
    tiles: str | None = None,
    shuttle: str = NEWEST_SHUTTLE,
    progress: Progress = silent,
) -> Tile:
    """Write the project into `folder`, in the smallest tile that fits unless `tiles` names one."""
    if not isinstance(network, Network):
        network = load_as_network(network)
    module = module or identifier_from(PREFIX + network.name)
    _check_options(author, module, tiles)
    shuttle = checked_shuttle(shuttle)
    with staged_folder(folder, "tinytapeout") as stage:
        progress("optimising the circuit")
        circuit = synthesise(network)
        pinout = Pinout.of(circuit)
        tiles, macro = _smallest_tile(circuit, pinout, module, tiles, progress)

        progress("writing the project")
        for part in ("gds", "lef", "src"):
            (stage / part).mkdir()
        files = design_files(stage, network, module)
        write_gds(macro, files.gds)
        write_spice(macro.netlist, files.spice)
        save_network(network, stage / SAVED_NETWORK)
        write_verilog(tile_circuit(network, pinout, module), stage / "src/project.v")
        evidence = Evidence(files)
        write_lef(macro, evidence.extracted, stage / "lef" / f"{module}.lef")
        write_info(stage, network, pinout, author=author, top_module=module, tiles=tiles)
        vectors = np.random.default_rng(0).permutation(evidence.vectors)[:BENCH_VECTORS]
        facts = {"module": module, "shuttle": shuttle, "wait": _wait(evidence.graph)}
        write_documents(stage, network, pinout, vectors, **facts)

        verdicts = {}
        for name, check in _checks(pinout, stage).items():
            progress(f"checking: {name}")
            verdicts[name] = check.judge(evidence)
        if failures(verdicts):
            raise TileError(verdicts)
        notes = keep_edits(stage, Path(folder))
    gds = Path(folder, "gds", files.gds.name)
    remove_stale_signoff(Path(folder), gds)
    return Tile(gds, tiles, verdicts, shuttle, notes)


def _check_options(author: str, module: str, tiles: str | None) -> None:
    if not author.strip():
        raise InputError("the author must not be empty")
    if not module.startswith(PREFIX) or module != identifier_from(module):
        raise InputError(f"the module must be {PREFIX} and then letters, digits or _: {module!r}")
    if tiles is not None and tiles not in DEFAULT_PROCESS.tiles.sizes:
        raise InputError(
            f"the tiles must be one of {', '.join(DEFAULT_PROCESS.tiles.sizes)}, but are {tiles!r}"
        )


def _smallest_tile(
    circuit: Circuit, pinout: Pinout, module: str, wanted: str | None, progress: Progress
) -> tuple[str, Macro]:
    for tiles in [wanted] if wanted else DEFAULT_PROCESS.tiles.sizes:
        progress(f"trying a {tiles} tile")
        outline = DEFAULT_PROCESS.tiles.sizes[tiles]
        try:
            return tiles, lay_out_tile(
                circuit,
                lambda m: wrap(m, pinout, module),
                outline,
                tile_pins(DEFAULT_PROCESS, outline[1]),
                progress,
            )
        except InputError:
            continue
    raise InputError(f"{circuit.name} does not fit a {tiles} tile")


def _wait(tile: TimingGraph) -> int:
    """Nanoseconds that are enough for any one step of the protocol, in any corner."""
    period = time_corner(tile, tile.corners.slow).period
    return 50 * math.ceil((period + PAD_ALLOWANCE) / 50)


def _checks(pinout: Pinout, project: Path) -> dict[str, Check]:
    return {name: CHECKS[name] for name in ("drc", "lvs", "electrical")} | {
        "pins": Check(
            "The whole extracted tile, driven through its pins, equals the reference.",
            lambda e: (b := tile_bench(e.network, pinout, e.vectors)).findings(
                play_on_switches(e.extracted, b.steps)
            ),
        ),
        "test bench": Check("The Verilog passes its test bench.", lambda _: run_bench(project)),
    }


def run_bench(project: Path) -> list[str]:
    """What the project's own test bench finds wrong with its Verilog."""
    with TemporaryDirectory(prefix="modpla-") as scratch:
        program, test = Path(scratch, "tb.vvp"), project / "test"
        run_program("iverilog", "-g2012", "-o", program, "tb.v", "../src/project.v", cwd=test)
        lines = run_program("vvp", program, cwd=test, check=False).splitlines()
    return [] if "PASS" in lines else lines or ["the test bench printed nothing"]
