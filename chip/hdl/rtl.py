"""Any circuit as plain synthesisable Verilog, in which a row is an ordinary gate."""

from collections.abc import Iterator

from modpla.chip.circuit import CLOCK, HIGH, LOW, Circuit, Latch, Port, Row
from modpla.chip.hdl.mask import signal_name, term_of, wire_of
from modpla.chip.hdl.verilog import TIMESCALE, spare_module_name


def rtl_verilog(circuit: Circuit, module: str) -> str:
    """The macro's ports, with no precharge: only storage uses the clock."""
    ports = [f"input wire {CLOCK}"]
    ports += [_declaration("input", port) for port in circuit.inputs]
    ports += [_declaration("output", port) for port in circuit.outputs]
    lines = [",\n    ".join(["    " + ports[0], *ports[1:]]), ");", *_statements(circuit)]
    body = spare_module_name("\n".join(lines), module)
    return f"// Written by modpla.\n{TIMESCALE}\nmodule {module} (\n{body}\nendmodule\n"


def _declaration(direction: str, port: Port) -> str:
    return f"{direction} wire {f'[{len(port.signals) - 1}:0] ' * port.is_bus}{port.name}"


def _statements(circuit: Circuit) -> Iterator[str]:
    read = {signal for port in circuit.outputs for signal in port.signals}
    read.update(s for e in (*circuit.in_order, *circuit.registers) for s in e.inputs)
    values = {LOW: "1'b0", HIGH: "1'b1"}
    unused = [] if circuit.storage else [CLOCK]
    for port in circuit.inputs:
        pins = dict(zip(port.signals, port.pins, strict=True))
        values |= pins
        unused += [pin for signal, pin in pins.items() if signal not in read]
    for element in circuit.in_order:
        if isinstance(element, Row):
            values[element.miss] = (~term_of(element)).text
        elif not isinstance(element, Latch):
            results = element.kind.function(*map(wire_of, element.inputs))
            values |= {s: result.text for s, result in zip(element.outputs, results, strict=True)}

    yield from (f"reg {signal_name(element.output)};" for element in circuit.storage)
    yield from (f"wire {signal_name(s)} = {value};" for s, value in values.items() if s in read)
    for cell in circuit.storage:
        data, enable, output = map(signal_name, (cell.data, cell.enable, cell.output))
        if isinstance(cell, Latch):
            yield f"always @* if ({enable} & {'~' * (not cell.level)}{CLOCK}) {output} = {data};"
        else:
            yield f"always @(posedge {CLOCK}) if ({enable}) {output} <= {data};"
    for port in circuit.outputs:
        yield f"assign {port.name} = {{{', '.join(map(signal_name, reversed(port.signals)))}}};"
    if unused:  # the name tells linters that this is meant
        yield f"wire unused = &{{{', '.join(unused)}}};"
