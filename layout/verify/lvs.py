"""Layout versus schematic: compares extracted transistors with a SPICE netlist, by KLayout."""

from pathlib import Path
from typing import Any

import klayout.db as db

from modpla.chip.errors import InputError
from modpla.layout.verify.transistors import Extracted

TERMINALS = "DGSB"


def compare(extracted: Extracted, spice_path: Path | str) -> list[str]:
    """Every difference between the layout and the netlist, in a line each.

    Ports must agree in name, and transistors in kind, width, length and all four terminals.
    """
    schematic = _read_spice(Path(spice_path), extracted)
    wanted = schematic.circuit_by_name(extracted.name.upper())
    if wanted is None:
        return [f"the netlist has no subcircuit {extracted.name}"]
    for circuit in [c for c in schematic.each_circuit_top_down() if c.name != wanted.name]:
        schematic.flatten_circuit(circuit)

    ports = {name.upper(): name for name in extracted.ports}
    pins = {pin.name(): wanted.net_for_pin(pin.id()) for pin in wanted.each_pin()}
    differences = list(extracted.flaws)
    differences += [f"the layout has no port {name}" for name in pins if name not in ports]
    differences += [f"the netlist has no port {ports[name]}" for name in ports if name not in pins]
    if differences:
        return differences

    layout = db.Netlist()
    found, nets = _add_circuit(layout, extracted)
    comparer = db.NetlistComparer()
    comparer.dont_consider_net_names = True
    for name, net in pins.items():
        own = nets[extracted.ports[ports[name]]]
        found.connect_pin(found.create_pin(name), own)
        comparer.same_nets(found, wanted, own, net, True)
    pairs = db.NetlistCrossReference()
    if comparer.compare(layout, schematic, pairs):
        return []
    return _explain(extracted, pairs) or ["the layout and the netlist are wired differently"]


def _models(extracted: Extracted) -> list[str]:
    """The NMOS and the PMOS. SPICE ignores case, and KLayout reads capitals."""
    return [extracted.process.devices.model(is_pmos).upper() for is_pmos in (False, True)]


class _TransistorReader(db.NetlistSpiceReaderDelegate):
    """Reads calls of these models as transistors, and refuses every other element."""

    def __init__(self, extracted: Extracted) -> None:
        super().__init__()
        self.models = _models(extracted)
        self.to_microns = 1e6 if extracted.process.devices.micron_suffix else 1

    def wants_subcircuit(self, name: str) -> bool:
        return name in self.models

    def element(  # type: ignore[override]
        self, circuit: db.Circuit, kind: str, name: str, model: str, _: Any, nets: list, sizes: dict
    ) -> bool:
        if model not in self.models or len(nets) != len(TERMINALS) or set(sizes) != {"W", "L"}:
            self.error(f"{kind}{name} is no transistor with four terminals, w and l")
        width, length = (sizes[side] * self.to_microns for side in "WL")
        _add_transistor(circuit, _model(circuit.netlist(), model), name, nets, width, length)
        return True


def _read_spice(path: Path, extracted: Extracted) -> db.Netlist:
    netlist = db.Netlist()
    try:
        netlist.read(str(path), db.NetlistSpiceReader(_TransistorReader(extracted)))
    except RuntimeError as error:
        reason = str(error).removesuffix(" in Netlist.read")
        raise InputError(f"{path}: not a readable SPICE netlist: {reason}") from None
    return netlist


def _model(netlist: db.Netlist, name: str) -> db.DeviceClass:
    if netlist.device_class_by_name(name) is None:
        model = db.DeviceClassMOS4Transistor()
        model.name = name
        netlist.add(model)
    return netlist.device_class_by_name(name)


def _add_transistor(
    circuit: db.Circuit, model: db.DeviceClass, name: str, nets: list, width: float, length: float
) -> None:
    device = circuit.create_device(model, name)
    for terminal, net in zip(TERMINALS, nets, strict=True):
        device.connect_terminal(terminal, net)
    device.set_parameter("W", width)
    device.set_parameter("L", length)


def _add_circuit(netlist: db.Netlist, extracted: Extracted) -> tuple[db.Circuit, list[db.Net]]:
    netlist.case_sensitive = False
    circuit = db.Circuit()
    circuit.name = extracted.name.upper()
    netlist.add(circuit)
    models = [_model(netlist, name) for name in _models(extracted)]
    nets = [circuit.create_net(name) for name in extracted.nets]
    columns = (
        extracted.is_pmos,
        extracted.width / 1000,
        extracted.length / 1000,
        extracted.drain,
        extracted.gate,
        extracted.source,
        extracted.bulk,
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for number, (is_pmos, width, length, *terminals) in enumerate(rows):
        own = [nets[terminal] for terminal in terminals]
        _add_transistor(circuit, models[is_pmos], str(number), own, width, length)
    return circuit, nets


def _explain(extracted: Extracted, pairs: db.NetlistCrossReference) -> list[str]:
    circuits = next(p for p in pairs.each_circuit_pair() if p.first() is not None)
    lines = []
    for pair in pairs.each_device_pair(circuits):
        own, wanted = pair.first(), pair.second()
        if own is None:
            lines.append(f"the layout has no match for transistor {wanted.name} of the netlist")
        elif pair.status() != db.NetlistCrossReference.Match:
            lines.append(f"{extracted.describe(int(own.name))} has no match in the netlist")
    return sorted(lines, reverse=True)
