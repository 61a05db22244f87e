"""The mask-programmed chip: any circuit as a MyHDL block, and as Verilog.

MyHDL spends milliseconds on each block, and converts a process from its source text. So there is
no block for each gate: a process is written out for each level of logic, a statement for each wire.
"""

import linecache
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from myhdl import always, always_comb, block, concat

from modpla.chip.circuit import CLOCK, HIGH, LOW, Circuit, Latch, Register, Row
from modpla.chip.hdl.kernel import Logic, Wire, bit, bus, constant
from modpla.chip.hdl.verilog import spare_module_name, to_verilog, with_power_pins

Level = dict[str, str]  # the expression that drives each wire

NO_CLOCK_CHECK = "MODPLA_NO_CLOCK_CHECK"
# What MyHDL makes of the two wires that simulation treats otherwise than synthesis.
PLAIN_CLOCKING = f"assign precharge = {CLOCK};\nassign stale = low;\n"
CHECKED_CLOCKING = """\
`ifdef SYNTHESIS
{plain}`elsif VERILATOR
{plain}`elsif {switch}
{plain}`else
// The plane follows the clock only once registers have sampled. A row that has discharged
// cannot recover, so all are X from when a literal moves with {clock} low until they precharge.
reg late_clock, is_stale = 1'bx;
always begin
    late_clock <= {clock};
    if ({clock}) is_stale <= 1'b0;
    @({clock});
end
{watch}assign precharge = late_clock;
assign stale = is_stale;
`endif
"""


def write_verilog(circuit: Circuit, path: str | Path) -> None:
    """Write the functional model: a module with the circuit's ports and its clock."""
    ports = (*circuit.inputs, *circuit.outputs)
    pins = {port.name: bus(len(port.signals)) if port.is_bus else bit() for port in ports}
    text = to_verilog(mask_chip, circuit.name, circuit=circuit, pins=pins | {CLOCK: bit()})
    Path(path).write_text(with_power_pins(_with_clock_check(circuit, text)), encoding="utf-8")


def mask_chip(circuit: Circuit, pins: dict[str, Wire]) -> Logic:
    """The block of a circuit, given a signal for each port and for the clock.

    All the logic is bitwise. So if the clock has several bits, or lanes, that many chips run side
    by side. An input bus is then a list of signals, and an output holds all lanes of bit 0 lowest.
    """
    lanes = len(pins[CLOCK])
    levels = _levels(circuit)
    wires = {name: bus(lanes) for level in levels for name in level if name not in pins}
    wires |= {signal_name(element.output): bus(lanes) for element in circuit.storage}
    wires |= {"low": constant(0, lanes), "high": constant(-1, lanes)}
    processes = [
        ["@always_comb", *(f"{wire}.next = {level[wire]}" for wire in level)] for level in levels
    ]
    processes += _storage_processes(circuit, lanes)

    names = [*(p.name for p in circuit.inputs), CLOCK, *(p.name for p in circuit.outputs)]
    lines = [f"def chip({', '.join(names)}):"]
    for index, (decorator, *body) in enumerate(processes):
        lines += [f" {decorator}", f" def process{index}():", *(f"  {line}" for line in body)]
    lines.append(f" return [{', '.join(f'process{k}' for k in range(len(processes)))}]\n")
    source = "\n".join(lines)
    filename = f"<mask chip {hash(source)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace = {"always": always, "always_comb": always_comb, "concat": concat, **wires}
    exec(compile(source, filename, "exec"), namespace)  # no text of the user's is in it
    return block(namespace["chip"])(**pins)


def signal_name(signal: int) -> str:
    return {LOW: "low", HIGH: "high"}.get(signal, f"n{signal}")


def _has_phases(circuit: Circuit) -> bool:
    return bool(circuit.rows or circuit.latches) or any(port.must_hold for port in circuit.inputs)


def _with_clock_check(circuit: Circuit, module: str) -> str:
    """Adds what only a simulator with X can use, and MyHDL cannot express."""
    if not _has_phases(circuit):
        return module
    watched = [port.name for port in circuit.inputs if port.must_hold]
    literals = {signal for row in circuit.rows for signal in row.inputs}
    literals -= {signal for port in circuit.inputs if port.must_hold for signal in port.signals}
    watched += map(signal_name, sorted(literals))
    watch = f"always @({', '.join(watched)}) if ({CLOCK} !== 1'b1) is_stale <= 1'bx;\n"
    checked = CHECKED_CLOCKING.format(
        plain=PLAIN_CLOCKING, switch=NO_CLOCK_CHECK, clock=CLOCK, watch=watch if watched else ""
    )
    plain, checked = (spare_module_name(text, circuit.name) for text in (PLAIN_CLOCKING, checked))
    before, after = module.split(plain)
    return before + checked + after


@dataclass(frozen=True)
class _Expression:
    """Source text that a gate's function can compute with."""

    text: str

    def __invert__(self) -> "_Expression":
        return _Expression(f"~{self.text}")

    def __and__(self, other: "_Expression") -> "_Expression":
        return _Expression(f"({self.text} & {other.text})")

    def __or__(self, other: "_Expression") -> "_Expression":
        return _Expression(f"({self.text} | {other.text})")

    def __xor__(self, other: "_Expression") -> "_Expression":
        return _Expression(f"({self.text} ^ {other.text})")


def wire_of(signal: int) -> _Expression:
    return _Expression(signal_name(signal))


def term_of(row: Row) -> _Expression:
    return _all_of([~wire_of(s) if invert else wire_of(s) for s, invert in row.literals])


def _all_of(factors: list[_Expression]) -> _Expression:
    """A balanced tree, since a long chain would overflow the converter's stack."""
    half = len(factors) // 2
    return _all_of(factors[:half]) & _all_of(factors[half:]) if half else factors[0]


def _levels(circuit: Circuit) -> list[Level]:
    """The value of each wire that is read: the inputs, then the logic by depth, then outputs."""
    read = {signal for port in circuit.outputs for signal in port.signals}
    for elements in circuit.rows, circuit.gates, circuit.storage:
        read.update(signal for element in elements for signal in element.inputs)
    levels: dict[int, Level] = defaultdict(dict)
    if _has_phases(circuit):
        levels[0] = {"precharge": CLOCK, "stale": "low"}
    # Linters want every wire read, unless its name says otherwise.
    levels[1] = {"unused": "precharge | stale" if levels[0] else CLOCK}
    for port in circuit.inputs:
        spoilt = " ^ stale" * port.must_hold  # also for the terms that are gates
        for signal, pin in zip(port.signals, port.pins, strict=True):
            levels[1]["unused_" * (signal not in read) + signal_name(signal)] = pin + spoilt

    clock, precharge, stale = map(_Expression, (CLOCK, "precharge", "stale"))
    depth: dict[int, int] = {}
    for element in circuit.in_order:
        level = 1 + max(depth.get(signal, 1) for signal in element.inputs)
        depth |= dict.fromkeys(element.outputs, level)
        if isinstance(element, Row):
            term = term_of(element)
            levels[level][signal_name(element.miss)] = (~(precharge | term) ^ stale).text
        elif isinstance(element, Latch):
            # It closes with the clock, and opens only with the plane, so that nothing races.
            phase = clock & precharge if element.level else ~(clock | precharge)
            levels[1 + depth.get(element.enable, 1)][_opening(element)] = (
                wire_of(element.enable) & phase
            ).text
        else:
            values = element.kind.function(*map(wire_of, element.inputs))
            for signal, value in zip(element.outputs, values, strict=True):
                if signal in read:
                    levels[level][signal_name(signal)] = value.text

    # An output may be constant, but a process must read a signal.
    outputs = {"unused_clock": CLOCK}
    for port in circuit.outputs:
        outputs[port.name] = f"concat({', '.join(map(signal_name, reversed(port.signals)))})"
    return [*(levels[level] for level in sorted(levels) if levels[level]), outputs]


def _opening(latch: Latch) -> str:
    """The wire that is 1 while a latch follows its data."""
    return f"open{latch.level}_{signal_name(latch.enable)}"


def _storage_processes(circuit: Circuit, lanes: int) -> Iterator[list[str]]:
    """A process for the registers, and one for each group of latches that open together."""

    def store(element: Register | Latch, enable: str) -> str:
        data, output = signal_name(element.data), signal_name(element.output)
        if lanes > 1:
            return f"{output}.next = {data} & {enable} | {output} & ~{enable}"
        return f"if {enable}: " * (enable != "high") + f"{output}.next = {data}"

    if circuit.registers:
        stores = (store(register, signal_name(register.enable)) for register in circuit.registers)
        yield [f"@always({CLOCK}.posedge)", *stores]
    groups = defaultdict(list)
    for latch in circuit.latches:
        groups[_opening(latch)].append(latch)
    for opening, latches in groups.items():
        sources = dict.fromkeys(signal_name(latch.data) for latch in latches)
        yield [f"@always({', '.join([opening, *sources])})", *(store(x, opening) for x in latches)]
