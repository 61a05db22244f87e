"""A macro as an empty Verilog module, for synthesis."""

from pathlib import Path

from modpla.chip.circuit import Circuit
from modpla.chip.hdl.verilog import with_power_pins


def write_black_box(circuit: Circuit, path: Path | str) -> None:
    module = f"""\
module {circuit.name} (
    x,
    clk,
    y
);
input [{circuit.input_count - 1}:0] x;
input clk;
output [{len(circuit.y) - 1}:0] y;
endmodule
"""
    # The comment is for OpenSTA, and the attribute for Yosys.
    Path(path).write_text(f"/// sta-blackbox\n(* blackbox *)\n{with_power_pins(module)}", "utf-8")
