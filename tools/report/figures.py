"""report.json. It holds no time and no path, so the same input gives the same bytes."""

import json
import platform
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from modpla.chip.circuit import Region
from modpla.chip.design import COMPACT
from modpla.chip.fields import as_object, inside
from modpla.chip.network_file import check_header, read_document
from modpla.layout.macro import LayoutOptions
from modpla.layout.physical import Macro
from modpla.layout.timing.analysis import Timing
from modpla.tools.build_folder import REPORT, BuildFolder
from modpla.tools.output import sha256
from modpla.tools.report.pins import pin_table
from modpla.tools.verdicts import Status, Verdict, verdict_on

Report = Mapping[str, Any]

FORMAT = "modpla-report"
PACKAGES = ("modpla", "numpy", "numba", "gdstk", "klayout", "myhdl", "matplotlib")
OVERHEAD = "taps, pins and free space"


def describe(
    files: BuildFolder,
    macro: Macro,
    options: LayoutOptions,
    timing: Timing | None,
    verdicts: Mapping[str, Verdict],
) -> Report:
    return _figures(files, macro, timing, verdicts) | {
        "options": asdict(options) | _design_options(files),
        "files": {path.name: sha256(path) for path in sorted(files.path.iterdir())},
        "pins": pin_table(files.network, macro),
    }


def describe_tile(
    files: BuildFolder, macro: Macro, timing: Timing, verdicts: Mapping[str, Verdict]
) -> Report:
    """Only the design's files are listed: the others of a project are the user's to edit."""
    design = files.gds, files.spice, files.lef, files.verilog, files.network_file
    hashes = {files.relative(path): sha256(path) for path in design}
    return _figures(files, macro, timing, verdicts) | {
        "options": _design_options(files),
        "files": hashes,
    }


def _design_options(files: BuildFolder) -> dict[str, Any]:
    """Those that are not the defaults."""
    chosen, defaults = asdict(files.design), asdict(COMPACT)
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in chosen.items()
        if value != defaults[name]
    }


def _figures(
    files: BuildFolder, macro: Macro, timing: Timing | None, verdicts: Mapping[str, Verdict]
) -> dict[str, Any]:
    network = files.network
    return {
        "format": FORMAT,
        "version": 1,
        "name": network.name,
        "process": macro.process.name,
        "area_um2": macro.width * macro.height / 1e6,
        "width_um": macro.width / 1000,
        "height_um": macro.height / 1000,
        "transistors": sum(len(instance.cell.transistors) for instance in macro.netlist.instances),
        "checks": {name: verdict.status for name, verdict in verdicts.items()},
        "findings": {name: v.findings for name, v in verdicts.items() if v.findings},
        "network": {
            "inputs": len(network.inputs),
            "terms": len(network.terms),
            "literals": sum(map(len, network.terms)),
            "outputs": len(network.outputs),
            "readout": network.readout,
        },
        "area_by_region_um2": _area_by_region(macro),
        "timing": timing and timing.summary(),
        "versions": {"python": platform.python_version(), **{p: version(p) for p in PACKAGES}},
    }


def _area_by_region(macro: Macro) -> dict[str, float]:
    areas: Counter[str] = Counter()
    for instance, (box, *_) in zip(macro.netlist.instances, macro.sites, strict=True):
        areas[instance.region] += (box.right - box.left) * (box.top - box.bottom)
    areas[OVERHEAD] = macro.width * macro.height - areas.total()
    return {str(name): areas[name] / 1e6 for name in (*Region, OVERHEAD) if areas[name]}


def write_report(report: Report, files: BuildFolder) -> None:
    text = json.dumps(report, indent=2, ensure_ascii=False)
    (files.path / REPORT).write_text(text + "\n", encoding="utf-8")


def read_report(files: BuildFolder) -> Report:
    report = read_document(files.path / REPORT)
    with inside(files.path / REPORT):
        check_header(report, FORMAT, ["files"])
        as_object(report["files"], "files", [files.relative(files.network_file)])
    return report


def check_hashes(report: Report, files: BuildFolder) -> Verdict:
    """Whether the design's files are all there, and are those that the build wrote.

    Other programs save the same layout in other bytes, and the other checks judge a GDS in full,
    so a changed one is only remarked on. Pictures are no part of the design.
    """
    hashes = {n: d for n, d in report["files"].items() if not n.endswith((".png", ".vcd"))}
    needed = {files.relative(path) for path in (files.gds, files.verilog, files.spice, files.lef)}
    faults: list[str] = []
    remarks: list[str] = []
    for name in sorted(needed | hashes.keys()):
        path = files.path / name
        if not path.is_file():
            faults.append(f"{name} is missing")
        elif sha256(path) != hashes.get(name):
            (remarks if path == files.gds else faults).append(f"{name} has changed since the build")
    return verdict_on(faults + remarks) if faults else Verdict(Status.PASS, tuple(remarks))
