"""The SPICE netlist of a design, for netgen, ngspice and our own LVS."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import wrap

from modpla.layout.cells import GROUND, POWER, Cell
from modpla.layout.netlist import Netlist, subcell_prefix
from modpla.layout.process import Devices


def write_spice(netlist: Netlist, path: Path | str) -> None:
    """Writes a subcircuit for each leaf cell, and one for the design.

    The ports of each are its inputs, its outputs, VPWR and VGND, in that order.
    """
    cells = {instance.cell.name: instance.cell for instance in netlist.instances}
    prefix, devices = subcell_prefix(netlist.name), netlist.process.devices
    lines = [f"* {netlist.name}, written by modpla"]
    for name, cell in sorted(cells.items()):
        lines += _subcircuit(prefix + name, cell.pins, _transistors(cell, devices))
    calls = (
        _card(f"X{number}", *nets, POWER, GROUND, prefix + cell.name)
        for number, (cell, nets, _) in enumerate(netlist.instances)
    )
    lines += _subcircuit(netlist.name, netlist.inputs + netlist.outputs, calls)
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _transistors(cell: Cell, devices: Devices) -> Iterator[str]:
    """The open PDKs' models are subcircuits."""
    unit = devices.micron_suffix
    for number, (is_pmos, drain, gate, source, width, length) in enumerate(cell.transistors):
        bulk = POWER if is_pmos else GROUND
        size = f"w={width / 1000:g}{unit} l={length / 1000:g}{unit}"
        yield f"X{number} {drain} {gate} {source} {bulk} {devices.model(is_pmos)} {size}"


def _subcircuit(name: str, pins: tuple[str, ...], body: Iterable[str]) -> list[str]:
    return ["", _card(".subckt", name, *pins, POWER, GROUND), *body, ".ends"]


def _card(*words: str) -> str:
    lines = wrap(" ".join(words), 100, break_long_words=False, break_on_hyphens=False)
    return "\n+ ".join(lines)
