"""Finished GF180MCU builds, beside the same optimised circuits in the foundry's 7-track cells.

Each full adder becomes the library's, in the polarity that needs fewest inverters, and ABC maps
the rest for area. The delay is OpenSTA's, once ABC has buffered the fan-out. Nothing is routed.
"""

import re
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import click

from modpla.chip.circuit import HIGH, LOW, Circuit
from modpla.chip.gates import ADDER
from modpla.chip.programs import run_program
from modpla.chip.synthesis import synthesise
from modpla.layout.process.gf180 import GF180
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.bench.yardstick import UTILISATION
from modpla.tools.build_folder import BuildFolder
from modpla.tools.report.figures import read_report
from modpla.tools.signoff.judges import find_pdk

LIBRARY = "gf180mcu_fd_sc_mcu7t5v0"
LIBERTY = f"{GF180.name}/libs.ref/{LIBRARY}/lib/{LIBRARY}__{GF180.corners.typical.name}.lib"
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


@dataclass(frozen=True)
class Expression:
    text: str

    def __invert__(self) -> "Expression":
        return Expression(f"(~{self.text})")

    def __and__(self, other: "Expression") -> "Expression":
        return Expression(f"({self.text} & {other.text})")

    def __or__(self, other: "Expression") -> "Expression":
        return Expression(f"({self.text} | {other.text})")

    def __xor__(self, other: "Expression") -> "Expression":
        return Expression(f"({self.text} ^ {other.text})")


def verilog(circuit: Circuit) -> str:
    """A combinational module `top`, with the ports `x` and `y`."""
    x, y = circuit.port("x").signals, circuit.port("y").signals
    lines = [f"module top(input [{len(x) - 1}:0] x, output [{len(y) - 1}:0] y);"]
    lines += [f"wire n{signal};" for signal in range(circuit.signal_count)]
    lines += [f"assign n{LOW} = 0, n{HIGH} = 1;"]
    lines += [f"assign n{signal} = x[{bit}];" for bit, signal in enumerate(x)]
    lines += [f"assign y[{bit}] = n{signal};" for bit, signal in enumerate(y)]
    for literals, miss in circuit.rows:
        term = " & ".join(f"{'~' * inverted}n{signal}" for signal, inverted in literals)
        lines.append(f"assign n{miss} = ~({term});")
    is_complemented = _polarities(circuit)
    for number, (kind, inputs, outputs, _) in enumerate(circuit.gates):
        if kind is ADDER:
            a, b, c = (f"{'~' * is_complemented[number]}n{signal}" for signal in inputs)
            pins = f".A({a}), .B({b}), .CI({c}), .S(s{number}), .CO(k{number})"
            lines += [f"wire s{number}, k{number};", f"{LIBRARY}__addf_1 g{number} ({pins});"]
            texts = [f"{'~' * (not is_complemented[number])}{net}{number}" for net in "sk"]
        else:
            texts = [e.text for e in kind.function(*(Expression(f"n{i}") for i in inputs))]
        lines += [f"assign n{net} = {text};" for net, text in zip(outputs, texts, strict=True)]
    return "\n".join([*lines, "endmodule\n"])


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


def measure(circuit: Circuit, liberty: Path) -> tuple[float, float]:
    """The sum of the cells' areas in µm², and the delay in ns."""
    script = (
        "read_liberty -lib cells.lib; read_verilog top.v; synth -top top -noabc; "
        "design -save bare; "
        f"abc -liberty cells.lib -script {FOR_AREA}; opt_clean -purge; stat -liberty cells.lib; "
        f"design -load bare; abc -liberty cells.lib -script {BUFFERED}; opt_clean -purge; "
        "write_verilog -noattr buffered.v"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cells.lib").symlink_to(liberty)
        Path(folder, "top.v").write_text(verilog(circuit))
        Path(folder, "timing.tcl").write_text(TIMING)
        synthesis = run_program("yosys", "-p", script, cwd=folder, timeout=3600)
        timing = run_program("sta", "-exit", "timing.tcl", cwd=folder, timeout=3600)
    area = re.findall(r"Chip area for module .*: ([\d.]+)", synthesis)[-1]
    return float(area), float(re.findall(r"([\d.]+)\s+data arrival time", timing)[0])


@click.command(help=__doc__)
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
def main(folders: tuple[str, ...]) -> None:
    liberty, ratios = find_pdk(GF180).root / LIBERTY, []
    print_header("Network", "Macro µm²", "Cells ÷ 0.70 µm²", "Ratio", "Macro ns", "Cells ns")
    for files in map(BuildFolder.open, folders):
        if files.process is not GF180:
            raise click.ClickException(f"{files.path} is no {GF180.title} build")
        report, (area, delay) = read_report(files), measure(synthesise(files.network), liberty)
        ratios.append(report["area_um2"] * UTILISATION / area)
        print_row(
            f"`{files.network.name}`", round(report["area_um2"]), round(area / UTILISATION),
            f"{ratios[-1]:.2f}", f"{report['timing']['delay_ns']:.1f}", f"{delay:.1f}",
        )  # fmt: skip
    print(f"\nArea ratio: geometric mean {geometric_mean(ratios):.3f}.")


if __name__ == "__main__":
    main()
