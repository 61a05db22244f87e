"""From a network to a Tiny Tapeout project with a custom GDS."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from modpla.chip.circuit import Circuit
from modpla.chip.design import Design
from modpla.chip.errors import InputError
from modpla.chip.hdl.mask import write_verilog
from modpla.chip.names import identifier_from
from modpla.chip.network import Network
from modpla.chip.network_file import save_network
from modpla.chip.progress import Progress, silent
from modpla.chip.theory.mask_file import load_as_network
from modpla.chip.tile.pinout import Pinout
from modpla.layout.array import lay_out_array_tile
from modpla.layout.array.stored import lay_out_stored
from modpla.layout.floorplan.capacity import check_capacity
from modpla.layout.floorplan.fitting import Brief
from modpla.layout.floorplan.tile import tile_outline
from modpla.layout.macro import lay_out, lay_out_tile
from modpla.layout.mapping import map_circuit
from modpla.layout.physical import Macro
from modpla.layout.process import Process
from modpla.layout.process.catalogue import find_process
from modpla.layout.timing.analysis import Timing, analyse
from modpla.layout.views.gds import write_gds
from modpla.layout.views.lef import write_lef
from modpla.layout.views.spice import write_spice
from modpla.tools.build_folder import remove_stale_signoff
from modpla.tools.checks import Evidence, run_checks
from modpla.tools.first_build import compiling_ahead
from modpla.tools.output import staged_folder
from modpla.tools.report.figures import describe_tile, write_report
from modpla.tools.tinytapeout.documents import write_documents, write_info
from modpla.tools.tinytapeout.edits import DEFAULT_AUTHOR, keep_edits
from modpla.tools.tinytapeout.project import TileFolder
from modpla.tools.tinytapeout.shuttles import checked_shuttle
from modpla.tools.verdicts import Verdict, failures

PREFIX = "tt_um_"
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
    shuttle: str | None = None,
    process: str | None = None,
    style: str = "compact",
    variant: str = "mask",
    size: tuple[int, int, int] | None = None,
    complements: bool = False,
    progress: Progress = silent,
) -> Tile:
    """Write the project into `folder`, in the smallest tile that fits unless `tiles` names one."""
    if not isinstance(network, Network):
        network = load_as_network(network)
    module = module or identifier_from(PREFIX + network.name)
    made_in = find_process(process)
    _check_options(author, module, tiles, made_in)
    shuttle = checked_shuttle(shuttle, made_in)
    check_capacity(network)
    design = Design(style, variant, size, complements)
    with staged_folder(folder, "tinytapeout") as stage, compiling_ahead():
        progress("optimising the circuit")
        files = TileFolder(stage, design.fitted(replace(network, name=module)), made_in, design)
        specification = files.specification()
        circuit, pinout = specification.circuit, specification.pinout
        tiles, macro = _smallest_tile(files, circuit, network.name, tiles, progress)

        progress("writing the project")
        for file in (files.gds, files.lef, files.verilog):
            file.parent.mkdir()
        write_gds(macro, files.gds)
        write_spice(macro.netlist, files.spice)
        save_network(network, files.network_file)
        write_verilog(circuit, files.verilog)
        evidence = Evidence(files, circuit)
        timing = analyse(evidence.graph, evidence.slowest_graph)
        write_lef(macro, evidence.extracted, files.lef)
        if isinstance(pinout, Pinout):
            pinout = pinout.without_spare_inputs(len(network.inputs))
        vectors = evidence.vectors[:, : network.vector_width]
        write_info(stage, network, pinout, author=author, top_module=module, tiles=tiles)
        facts = {
            "module": module,
            "process": made_in.name,
            "shuttle": shuttle,
            "wait": _wait(timing),
        }
        write_documents(stage, network, pinout, vectors, **facts)

        verdicts = run_checks(evidence, progress)
        if failures(verdicts):
            raise TileError(verdicts)
        write_report(describe_tile(files, macro, timing, verdicts), files)
        notes = keep_edits(stage, Path(folder))
    gds = Path(folder, "gds", files.gds.name)
    remove_stale_signoff(Path(folder), gds)
    return Tile(gds, tiles, verdicts, shuttle, notes)


def _check_options(author: str, module: str, tiles: str | None, process: Process) -> None:
    if not author.strip():
        raise InputError("the author must not be empty")
    if not module.startswith(PREFIX) or module != identifier_from(module):
        raise InputError(f"the module must be {PREFIX} and then letters, digits or _: {module!r}")
    if tiles is not None and tiles not in process.tiles.sizes:
        raise InputError(
            f"the tiles must be one of {', '.join(process.tiles.sizes)}, but are {tiles!r}"
        )


def _smallest_tile(
    files: TileFolder,
    circuit: Circuit,
    name: str,
    wanted: str | None,
    progress: Progress,
) -> tuple[str, Macro]:
    blocks, process = files.blocks, files.process
    size = files.design.programmable(files.network)
    for tiles in [wanted] if wanted else process.tiles.sizes:
        progress(f"trying a {tiles} tile")
        try:
            if size:
                brief = Brief(circuit, process, tile_outline(process, tiles), 1, progress)
                return tiles, lay_out_stored(brief, size)
            if blocks:
                return tiles, lay_out_array_tile(blocks, circuit, tiles, progress)
            return tiles, lay_out_tile(circuit, tiles, progress, process)
        except InputError:
            continue
    shortage = "" if blocks else f": {_shortage(circuit, tiles, progress, process)}"
    raise InputError(f"{name} does not fit a {tiles} tile{shortage}")


def _shortage(circuit: Circuit, tiles: str, progress: Progress, process: Process) -> str:
    """By how much, from a layout of any shape, unless the cells alone are far too many."""
    room = math.prod(process.tiles.sizes[tiles]) / 1e6
    columns = sum(instance.cell.columns for instance in map_circuit(circuit, process).instances)
    what, area = "its cells alone need", columns * process.frame.column_area / 1e6
    if area < 1.5 * room:
        macro = lay_out(circuit, progress=progress, process=process)
        what, area = "laid out in any shape it needs", macro.width * macro.height / 1e6
    return (
        f"{what} {area:,.0f} µm², which is {area / room:.0%} of the tile's {room:,.0f}; "
        f"take a larger tile, or train with --tiles {tiles}"
    )


def _wait(timing: Timing) -> int:
    """Nanoseconds that are enough for any one step of the protocol, in any corner."""
    period = max(corner.period for corner in timing.corners.values())
    return 50 * math.ceil((period + PAD_ALLOWANCE) / 50)
