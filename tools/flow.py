"""From a network to checked files, and the same checks on files that were built before."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from modpla.chip.design import Design
from modpla.chip.hdl.image import make_image
from modpla.chip.hdl.mask import write_verilog
from modpla.chip.network import Network
from modpla.chip.network_file import save_network
from modpla.chip.progress import Progress, silent
from modpla.chip.theory.mask_file import load_as_network
from modpla.layout.macro import LayoutOptions, lay_out_design
from modpla.layout.process import Process
from modpla.layout.process.catalogue import find_process
from modpla.layout.views import write_views
from modpla.layout.views.gds import write_gds
from modpla.layout.views.spice import write_spice
from modpla.tools import build_folder as names
from modpla.tools.build_folder import BuildFolder
from modpla.tools.checks import UNCHECKED, Evidence, run_checks
from modpla.tools.export import write_programming
from modpla.tools.first_build import compiling_ahead
from modpla.tools.output import refuse_foreign_files, remove_written, staged_folder
from modpla.tools.report.figures import check_hashes, describe, read_report, write_report
from modpla.tools.report.page import write_page
from modpla.tools.report.result import Build, CheckError
from modpla.tools.verdicts import failures


def build(
    network: Network | str | Path,
    folder: str | Path,
    *,
    check: bool = True,
    style: str = "compact",
    variant: str = "mask",
    size: tuple[int, int, int] | None = None,
    complements: bool = False,
    effort: int = 1,
    width: float | None = None,
    height: float | None = None,
    process: str | None = None,
    progress: Progress = silent,
) -> Build:
    """Compile a network, or its file, to a macro in `folder`. `width` and `height` are in microns.

    `style="array"` makes the one-mask array, and `variant="programmable"` the chip that stores its
    weights. Their `size` is (inputs, terms, output bits).

    If a check fails, the files go to `folder/failed`, an earlier build stays as it was, and
    CheckError is raised. `check=False` leaves out the checks and the pictures.
    """
    if not isinstance(network, Network):
        network = load_as_network(network)
    options = LayoutOptions(effort, width, height)
    design = Design(style, variant, size, complements)
    with _staged_build(network, design, find_process(process), Path(folder)) as files:
        progress("optimising the circuit")
        macro = lay_out_design(files.network, design, options, progress, files.process)
        progress("writing the design")
        save_network(network, files.network_file)
        write_gds(macro, files.gds)
        write_spice(macro.netlist, files.spice)
        write_verilog(macro.circuit, files.verilog)
        if cells := design.programmable(network):
            write_programming(network, make_image(network, cells), variant, files.path)

        evidence = Evidence(files, macro.circuit)
        verdicts = run_checks(evidence, progress) if check else UNCHECKED
        progress("timing")
        # Without LEF and Liberty, no flow can take in a macro that has failed.
        timing = None
        if not failures(verdicts):
            timing = write_views(macro, evidence.graph, files.path, evidence.slowest_graph)
        progress("reporting")
        layout_image = _draw_pictures(evidence) if check else None

        report = describe(files, macro, options, timing, verdicts)
        write_report(report, files)
        write_page(files, report, verdicts, layout_image)
        if failures(verdicts):
            raise CheckError(Build(_set_aside(files, Path(folder)), report, verdicts))
    return Build(replace(files, path=Path(folder)), report, verdicts)


def check(folder: str | Path, progress: Progress = silent) -> Build:
    """Judge a build's or a tile's files as they now are on disk. Nothing is written."""
    files = BuildFolder.open(folder)
    report = read_report(files)
    evidence = Evidence(files, stated_timing=report.get("timing"))
    verdicts = {"files": check_hashes(report, files), **run_checks(evidence, progress)}
    return Build(files, report, verdicts)


@contextmanager
def _staged_build(
    network: Network, design: Design, process: Process, folder: Path
) -> Iterator[BuildFolder]:
    with staged_folder(folder, "build") as stage, compiling_ahead():
        files = BuildFolder(stage, design.fitted(network), process, design)
        # Publishing would refuse these too, but only after all the work.
        refuse_foreign_files(folder, "build", (files.gds.name, files.verilog.name))
        yield files
    remove_written(folder / names.FAILED, "build")
    names.remove_stale_signoff(folder, folder / files.gds.name)


def _set_aside(files: BuildFolder, folder: Path) -> BuildFolder:
    with staged_folder(folder / names.FAILED, "build") as stage:
        shutil.copytree(files.path, stage, dirs_exist_ok=True)
    return replace(files, path=folder / names.FAILED)


def _draw_pictures(evidence: Evidence) -> bytes:
    """Write the pictures and the waveforms, and return the bare layout for the page."""
    from modpla.sim.wave_plot import plot_waves
    from modpla.sim.waves import write_stream_waves, write_variant_waves, write_waves
    from modpla.tools.pictures import layout_png, plot_layout

    folder = evidence.files.path
    plot_layout(evidence.artwork, folder / names.LAYOUT_PICTURE, blocks=evidence.files.blocks)
    network, waves = evidence.network, folder / names.WAVES
    if evidence.files.design.variant != "mask":
        write_variant_waves(network, evidence.vectors, evidence.files.design.variant, waves)
    elif network.scan:
        write_stream_waves(network, evidence.bench.steps, evidence.trace, waves)
    else:
        write_waves(network, evidence.vectors, evidence.trace, waves)
    plot_waves(folder / names.WAVES, folder / names.WAVES_PICTURE)
    return layout_png(evidence.artwork)
