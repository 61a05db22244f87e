"""Finished builds, beside the same optimised circuits in the foundry's standard cells.

Each full adder becomes the library's, in the polarity that needs fewest inverters, and ABC maps
the rest for area. The delay is OpenSTA's, once ABC has buffered the fan-out. Nothing is routed.
"""

import re
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import click

from modpla.chip.circuit import Circuit, Port
from modpla.chip.gates import ADDER
from modpla.chip.hdl.rtl import rtl_verilog
from modpla.chip.programs import run_program
from modpla.chip.synthesis import synthesise
from modpla.layout.process import Process
from modpla.layout.process.gf180 import GF180
from modpla.layout.process.sky130 import SKY130
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.bench.yardstick import UTILISATION
from modpla.tools.build_folder import BuildFolder
from modpla.tools.report.figures import read_report
from modpla.tools.signoff.judges import find_pdk


class Library(NamedTuple):
    name: str
    full_adder: str
    pins: str  # of that: its inputs, its sum and its carry


LIBRARIES = {
    SKY130: Library("sky130_fd_sc_hd", "fa_1", "A B CIN SUM COUT"),
    GF180: Library("gf180mcu_fd_sc_mcu7t5v0", "addf_1", "A B CI S CO"),
}
FOR_AREA = "+strash;dc2;dch;amap,-m"
BUFFERED = f"{FOR_AREA};topo;buffer,-p,-N,10"
POLARITY_SWEEPS = 8
TIMING = """
read_liberty cells.lib
read_verilog buffered.v
link_design top
foreach net [get_nets *] {set_load 0.004 $net}
set_input_transition 0.1 [all_inputs]
report_checks -unconstrained -digits 3
"""


def verilog(circuit: Circuit, library: Library) -> str:
    """A module `top`: the RTL of all but the full adders, and beside it those."""
    adders = {number: gate for number, gate in enumerate(circuit.gates) if gate.kind is ADDER}
    addends = Port("addends", tuple(net for gate in adders.values() for net in gate.inputs))
    added = Port("added", tuple(net for gate in adders.values() for net in gate.outputs))
    if not adders:
        return rtl_verilog(circuit, "top")
    rest = replace(
        circuit,
        inputs=(*circuit.inputs, added),
        outputs=(*circuit.outputs, addends),
        gates=tuple(gate for gate in circuit.gates if gate.kind is not ADDER),
    )
    x, y = (len(circuit.port(name).signals) for name in "xy")
    lines = [f"module top(input clk, input [{x - 1}:0] x, output [{y - 1}:0] y);"]
    lines += [f"wire [{3 * len(adders) - 1}:0] addends;", f"wire [{2 * len(adders) - 1}:0] added;"]
    lines += ["rest logic_between (.*);"]
    is_complemented = _polarities(circuit)
    for k, number in enumerate(adders):
        flips = is_complemented[number]
        nets = [f"{'~' * flips}addends[{3 * k + i}]" for i in range(3)]
        pins = map(".{}({})".format, library.pins.split(), [*nets, f"sum{k}", f"carry{k}"])
        lines += [
            f"wire sum{k}, carry{k};",
            f"{library.name}__{library.full_adder} adder{k} ({', '.join(pins)});",
            f"assign added[{2 * k} +: 2] = {'~' * (not flips)}{{carry{k}, sum{k}}};",
        ]
    return rtl_verilog(rest, "rest") + "\n".join([*lines, "endmodule\n"])


def _polarities(circuit: Circuit) -> dict[int, bool]:
    """Whether each adder adds the complements. Ours inverts, so neighbours had best differ."""
    adders = {number: gate for number, gate in enumerate(circuit.gates) if gate.kind is ADDER}
    # Each signal that is an adder's output, and whether inverters have complemented it.
    sources = {net: (number, False) for number, gate in adders.items() for net in gate.outputs}
    for gate in circuit.gates:
        if len(gate.inputs) == 1 and (source := sources.get(gate.inputs[0])):
            sources[gate.outputs[0]] = source[0], not source[1]
    neighbours = defaultdict(list)
    for number, gate in adders.items():
        for driver, is_alike in filter(None, map(sources.get, gate.inputs)):
            neighbours[number].append((driver, is_alike))
            neighbours[driver].append((number, is_alike))
    chosen: dict[int, bool] = {}
    for number in [*reversed(adders)] * POLARITY_SWEEPS:
        votes = [chosen[other] == alike for other, alike in neighbours[number] if other in chosen]
        chosen[number] = 2 * sum(votes) > len(votes)
    return chosen


def measure(circuit: Circuit, process: Process) -> tuple[float, float]:
    """The sum of the cells' areas in µm², and the delay in ns."""
    library, corner = LIBRARIES[process], process.corners.typical.name
    cells = find_pdk(process).root / process.name / "libs.ref" / library.name
    script = (
        "read_liberty -lib cells.lib; read_verilog -sv top.v; synth -flatten -top top -noabc; "
        "design -save bare; "
        f"abc -liberty cells.lib -script {FOR_AREA}; opt_clean -purge; stat -liberty cells.lib; "
        f"design -load bare; abc -liberty cells.lib -script {BUFFERED}; opt_clean -purge; "
        "write_verilog -noattr buffered.v"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cells.lib").symlink_to(cells / "lib" / f"{library.name}__{corner}.lib")
        Path(folder, "top.v").write_text(verilog(circuit, library))
        Path(folder, "timing.tcl").write_text(TIMING)
        synthesis = run_program("yosys", "-p", script, cwd=folder, timeout=3600)
        timing = run_program("sta", "-exit", "timing.tcl", cwd=folder, timeout=3600)
    area = re.findall(r"Chip area for module .*: ([\d.]+)", synthesis)[-1]
    return float(area), float(re.findall(r"([\d.]+)\s+data arrival time", timing)[0])


@click.command(help=__doc__)
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
def main(folders: tuple[str, ...]) -> None:
    titles = "Macro µm²", "Cells ÷ 0.70 µm²", "Ratio", "Macro ns", "Cells ns", "Ratio"
    print_header("Network", *titles)
    areas, delays = [], []
    for files in map(BuildFolder.open, folders):
        report, (area, delay) = (
            read_report(files),
            measure(synthesise(files.network), files.process),
        )
        longest = report["timing"]["longest_path_ns"]
        areas.append(report["area_um2"] * UTILISATION / area)
        delays.append(longest / delay)
        print_row(
            f"`{files.network.name}`", round(report["area_um2"]), round(area / UTILISATION),
            f"{areas[-1]:.2f}", f"{longest:.1f}", f"{delay:.1f}", f"{delays[-1]:.2f}",
        )  # fmt: skip
    area, delay = map(geometric_mean, (areas, delays))
    print(f"\nGeometric means of the ratios: area {area:.3f}, delay {delay:.3f}.")


if __name__ == "__main__":
    main()
