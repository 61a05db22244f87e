"""The SPICE netlist of a design, for netgen, ngspice and our own LVS."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import wrap

from modpla.layout.design import Cell, Netlist
from modpla.layout.process import GROUND, NMOS_MODEL, PMOS_MODEL, POWER


def device_line(
    name: str, is_pmos: bool, drain: str, gate: str, source: str, bulk: str, width: int, length: int
) -> str:
    """One transistor. The SKY130 models are subcircuits, and take their sizes in microns."""
    model = PMOS_MODEL if is_pmos else NMOS_MODEL
    return f"X{name} {drain} {gate} {source} {bulk} {model} w={width / 1000:g} l={length / 1000:g}"


def write_spice(netlist: Netlist, path: Path | str) -> None:
    """Writes a subcircuit for each leaf cell, and one for the design.

    The ports of each are its inputs, its outputs, VPWR and VGND, in that order.
    """
    cells = {instance.cell.name: instance.cell for instance in netlist.instances}
    lines = [f"* {netlist.name}, written by modpla"]
    for name, cell in sorted(cells.items()):
        lines += _subcircuit(f"{netlist.name}_{name}", cell.pins, _devices(cell))
    calls = (
        _card(f"X{number}", *nets, POWER, GROUND, f"{netlist.name}_{cell.name}")
        for number, (cell, nets, _) in enumerate(netlist.instances)
    )
    lines += _subcircuit(netlist.name, netlist.inputs + netlist.outputs, calls)
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _devices(cell: Cell) -> Iterator[str]:
    for number, (is_pmos, drain, gate, source, width, length) in enumerate(cell.transistors):
        bulk = POWER if is_pmos else GROUND
        yield device_line(str(number), is_pmos, drain, gate, source, bulk, width, length)


def _subcircuit(name: str, pins: tuple[str, ...], body: Iterable[str]) -> list[str]:
    return ["", _card(".subckt", name, *pins, POWER, GROUND), *body, ".ends"]


def _card(*words: str) -> str:
    lines = wrap(" ".join(words), 100, break_long_words=False, break_on_hyphens=False)
    return "\n+ ".join(lines)
