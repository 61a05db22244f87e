"""A macro as an empty Verilog module, for synthesis."""

from pathlib import Path

from modpla.chip.circuit import CLOCK, Circuit, Port
from modpla.chip.hdl.verilog import with_power_pins


def write_black_box(circuit: Circuit, path: Path | str) -> None:
    inputs = (*circuit.inputs, Port(CLOCK, (), is_bus=False))
    names = ",\n".join(f"    {port.name}" for port in (*inputs, *circuit.outputs))
    declarations = "".join(
        f"{direction} {f'[{len(port.signals) - 1}:0] ' * port.is_bus}{port.name};\n"
        for direction, ports in (("input", inputs), ("output", circuit.outputs))
        for port in ports
    )
    module = f"module {circuit.name} (\n{names}\n);\n{declarations}endmodule\n"
    # The comment is for OpenSTA, and the attribute for Yosys.
    Path(path).write_text(f"/// sta-blackbox\n(* blackbox *)\n{with_power_pins(module)}", "utf-8")
