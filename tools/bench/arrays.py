"""The arrays' figures: python -m modpla.tools.bench.arrays [--judges] [EXAMPLE...]

One table has the one-mask array's time against its size, one the array of each example, and one
the programmable chip against the same Verilog in foundry cells.
"""

import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

from modpla.chip.circuit import Region
from modpla.chip.design import COMPACT, Design
from modpla.chip.hdl.image import ArraySize
from modpla.chip.hdl.programmable import programmable
from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_network
from modpla.layout.macro import lay_out_design
from modpla.layout.views.gds import write_gds
from modpla.tools.bench import yardstick
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_path
from modpla.tools.flow import build
from modpla.tools.signoff.judges import Judges

ARRAY = Design("array")
EXAMPLES = "cancer", "sbox", "dense", "digits"
SCALED_TERMS = (64, 128, 256, 512)
PROGRAMMABLE_SIZES = (ArraySize(8, 16, 4), ArraySize(16, 32, 8, complements=True))
LATCH_SITES, CLOCK_GATE_SITES = 12, 14  # dlxtp_1 and dlclkp_1
# The supply is no signal, and each flip-flop's enable gates its clock. Full adders may be found.
SCRIPT = (
    "read_liberty -lib hd.lib; read_verilog chip.v; hierarchy -top chip; proc; flatten; "
    "delete -port w:power; connect -set power 1'b1; synth -top chip; {adders} "
    "abc -liberty hd.lib -script +strash;dc2;dch;amap,-m; opt_clean -purge; stat -liberty hd.lib"
)
FULL_ADDERS = "extract_fa -fa; techmap -map fa.v; opt -purge;"
FULL_ADDER_MAP = r"""
module \$fa (input A, B, C, output X, Y);
  parameter WIDTH = 1;
  fa adder (.A(A), .B(B), .C(C), .CO(X), .S(Y));
endmodule
"""


class Run(NamedTuple):
    area: float
    cells: int
    seconds: float  # of CPU, from the weights to the GDS file


def to_gds(network: Network, design: Design) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        write_gds(macro := lay_out_design(design.fitted(network), design), Path(folder, "chip.gds"))
        return Run(macro.width * macro.height / 1e6, len(macro.sites), time.process_time() - start)


def in_foundry_cells(size: ArraySize) -> float:
    """The µm² of the MyHDL chip's Verilog once placed, with a latch for each flip-flop."""
    verilog = programmable(size).verilog("chip")
    with tempfile.TemporaryDirectory() as folder:
        files = {"hd.lib": yardstick.liberty(), "fa.v": FULL_ADDER_MAP, "chip.v": verilog}
        for name, text in files.items():
            Path(folder, name).write_text(text)
        logs = [
            run_program("yosys", "-p", SCRIPT.format(adders=adders), cwd=folder, timeout=3600)
            for adders in ("", FULL_ADDERS)
        ]
    logic = min(float(re.findall(r"Chip area for module .*: ([\d.]+)", log)[-1]) for log in logs)
    latches = size.columns * size.inputs + (size.terms + 1) * size.output_bits
    sites = LATCH_SITES * latches + CLOCK_GATE_SITES * (size.columns + size.output_bits)
    return (logic + sites * yardstick.SITE_UM2) / yardstick.UTILISATION


def _example_row(network: Network, array: Run, compact: Run, judges: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        built = build(network, Path(folder, "out"), style="array")
        checked, files, report = time.process_time() - start, built.files, built.report
        found = "not run"
        if judges:
            faults = Judges(files.gds, network.name, Path(folder)).judge(files.spice)
            found = str(sum(map(len, faults.values())))
    area, regions = report["area_um2"], report["area_by_region_um2"]
    print_row(
        network.name,
        round(area),
        f"{area / compact.area:.1f}",
        f"{(regions[Region.PLANE] + regions[Region.ADDERS]) / area:.1%}",
        f"{report['timing']['delay_ns']:.0f}",
        f"{array.seconds:.1f}",
        f"{array.seconds / compact.seconds:.2f}",
        f"{checked:.0f}",
        "pass" if built.passed else "not all run",
        found,
    )


@click.command(help=__doc__)
@click.argument("examples", nargs=-1)
@click.option("--judges", is_flag=True, help="Also run Magic, KLayout and Netgen.")
def main(examples: tuple[str, ...], judges: bool) -> None:
    for design in COMPACT, ARRAY:  # so that no time includes compiling
        to_gds(random_network(0), design)
    print_header("Terms", "Cells", "To GDS s")
    for terms in SCALED_TERMS:
        network = random_network(0, inputs=64, terms=terms, moduli=[128] * 10, readout="argmax")
        _, cells, seconds = to_gds(network, ARRAY)
        print_row(terms, cells, f"{seconds:.1f}")

    # Timed before any is checked, since what checking leaves in memory slows Python down.
    networks = [load_network(example_path(name)) for name in examples or EXAMPLES]
    runs = [(to_gds(network, ARRAY), to_gds(network, COMPACT)) for network in networks]
    titles = "µm²", "÷ compact", "Blocks", "Delay ns", "To GDS s", "÷ compact", "With checks s"
    print_header("Network", *titles, "Checks", "Judges' findings")
    for network, (array, compact) in zip(networks, runs, strict=True):
        _example_row(network, array, compact, judges)

    print_header("Programmable chip", "µm²", "Foundry cells µm²", "Ratio", "To GDS s")
    for size in PROGRAMMABLE_SIZES:
        room = size.inputs, size.terms, size.output_bits
        design = Design("compact", "programmable", room, size.complements)
        area, _, seconds = to_gds(random_network(0, terms=1, moduli=[2], complemented=0), design)
        theirs = in_foundry_cells(size)
        print_row(size, round(area), round(theirs), f"{area / theirs:.2f}", f"{seconds:.1f}")


if __name__ == "__main__":
    main()
