"""Converts a MyHDL block to Verilog that is the same, byte for byte, every time."""

import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

from myhdl import ToVerilogWarning, toVerilog

from modpla.chip.hdl.kernel import fresh_kernel

TIMESCALE = "`timescale 1ns/1ps"


def to_verilog(block: Any, name: str, /, **arguments: Any) -> str:
    """The module `name`. The arguments that are signals become its ports."""
    with fresh_kernel(), tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        # A signal named `unused` is how Verilog tells a linter that this is meant.
        warnings.filterwarnings("ignore", ".*unused", ToVerilogWarning)
        # `Block.convert` would elaborate the design a second time.
        toVerilog.name, toVerilog.directory = "chip", folder
        toVerilog.no_myhdl_header = toVerilog.no_testbench = True
        try:
            toVerilog(block(**arguments))
        finally:
            toVerilog.name = toVerilog.directory = None
        body = Path(folder, "chip.v").read_text(encoding="utf-8").partition("module chip")[2]
    body = spare_module_name(body, name)
    lines = (line.rstrip() for line in f"module {name}{body}".splitlines())
    return "\n".join(["// Written by modpla, through MyHDL.", TIMESCALE, *filter(None, lines), ""])


def spare_module_name(body: str, name: str) -> str:
    """Renames any wire that would hide its module. Directives stay as they are."""
    wire = re.compile(rf"(?<![\w'$]){re.escape(name)}\b")
    lines = body.splitlines(keepends=True)
    return "".join(line if line.startswith("`") else wire.sub(f"{name}_", line) for line in lines)


def with_power_pins(module: str) -> str:
    """Add `VPWR` and `VGND`, which exist where `USE_POWER_PINS` is defined, as in open flows."""
    guarded = "`ifdef USE_POWER_PINS\n{}\n`endif\n".format
    module = module.replace("(\n", "(\n" + guarded("    VPWR,\n    VGND,"), 1)
    return module.replace(");\n", ");\n" + guarded("inout VPWR;\ninout VGND;"), 1)
