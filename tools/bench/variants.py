"""What one network costs in each variant: python -m modpla.tools.bench.variants NET

Every chip gives the sums, without a readout. Yosys maps the logic of each to NAND, NOR and NOT.
Those that have a layout are also laid out.
"""

import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from modpla.chip.design import COMPACT, Design
from modpla.chip.hdl.image import Image, make_image
from modpla.chip.hdl.pins import CYCLES
from modpla.chip.network import Readout
from modpla.chip.programs import run_program
from modpla.chip.theory.mask_file import load_as_network
from modpla.layout.macro import lay_out_design
from modpla.layout.verify.transistors import flatten
from modpla.sim.variants import CHIPS, program, run_in_icarus
from modpla.tools.bench.table import print_header, print_row

GATE_TRANSISTORS = {"$_NOT_": 2, "$_NAND_": 4, "$_NOR_": 4}
FLIP_FLOP = 24
# Transistors for a stored bit: a flip-flop, a floating gate with its selector, and an SRAM cell.
BIT_TRANSISTORS = {"paper": 0, "programmable": FLIP_FLOP, "eeprom": 2, "serial": 6}
DESIGNS = {
    "programmable": Design(variant="programmable"),
    "array": Design("array"),
    "compact": COMPACT,
}
SCRIPT = "synth -flatten -noabc; abc -g cmos2; opt_clean; tee -q -o stat.json stat -json"


def count_cells(verilog: str) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "chip.v").write_text(verilog)
        run_program("yosys", "-q", "-p", f"read_verilog chip.v; {SCRIPT}", cwd=folder, timeout=3600)
        [module] = json.loads(Path(folder, "stat.json").read_bytes())["modules"].values()
    return Counter(module["num_cells_by_type"])


def measure(variant: str, image: Image) -> tuple[int, int, int, int, int]:
    """Stored bits, gates, transistors, and the cycles to load and for one inference."""
    chip, size = CHIPS[variant](image), image.size
    cells = count_cells(chip.verilog("chip"))
    stored = size.inputs * size.columns + (size.terms + 1) * size.output_bits
    stored *= variant != "paper"
    flip_flops = sum(count for kind, count in cells.items() if "DFF" in kind)
    transistors = sum(cells[kind] * each for kind, each in GATE_TRANSISTORS.items())
    transistors += stored * BIT_TRANSISTORS[variant] + max(0, flip_flops - stored) * FLIP_FLOP
    cycles = [sample[CYCLES] for sample in run_in_icarus(chip, program(chip, image, [0])[0])]
    loading = sum(cycles[: len(chip.loading(image))])
    gates = sum(cells[kind] for kind in GATE_TRANSISTORS)
    return stored, gates, transistors, loading, sum(cycles) - loading


@click.command(help=__doc__)
@click.argument("net")
def main(net: str) -> None:
    network = replace(load_as_network(net), readout=Readout.SUM)
    rows = {variant: measure(variant, make_image(network)) for variant in CHIPS}
    titles = "Stored bits", "Gates", "Transistors", "Cycles to load", "Cycles to infer"
    print_header("Variant", *titles, "Times smaller")
    for variant, row in rows.items():
        print_row(variant, *row, f"{rows['programmable'][2] / max(1, row[2]):.1f}")

    macros = {name: lay_out_design(network, design) for name, design in DESIGNS.items()}
    areas = {name: macro.width * macro.height / 1e6 for name, macro in macros.items()}
    print_header("Layout", "Transistors", "µm²", "Times smaller")
    for name, macro in macros.items():
        smaller = f"{areas['programmable'] / areas[name]:.1f}"
        print_row(name, len(flatten(macro.netlist)), round(areas[name]), smaller)


if __name__ == "__main__":
    main()
