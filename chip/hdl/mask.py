"""The mask-programmed chip: the circuit's rows and gates as a MyHDL block.

MyHDL spends milliseconds on each block, and converts a process from its source text. So there is
no block for each gate: a process is written out for each level of logic, a statement for each wire.
"""

import linecache
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from myhdl import always_comb, block, concat

from modpla.chip.circuit import HIGH, LOW, Circuit
from modpla.chip.hdl.kernel import Logic, Wire, bit, bus, constant
from modpla.chip.hdl.verilog import to_verilog, with_power_pins

Level = dict[str, str]  # the expression that drives each wire


def write_verilog(circuit: Circuit, path: str | Path) -> None:
    """Write the functional model of the macro: a module with the pins `x`, `clk` and `y`."""
    pins = {"x": bus(circuit.input_count), "clk": bit(), "y": bus(len(circuit.y))}
    text = to_verilog(mask_chip, circuit.name, circuit=circuit, **pins)
    Path(path).write_text(with_power_pins(text), encoding="utf-8")


@block(skipname=True)
def mask_chip(circuit: Circuit, x: Wire, clk: Wire, y: Wire) -> Logic:
    """Precharges while clk is high, and shows y while clk is low."""
    # All the logic is bitwise. So if `clk` and each of a list `x` have several bits, or lanes,
    # that many chips run side by side. `y` then holds all the lanes of its bit 0 lowest.
    lanes = len(clk)
    levels = _levels(circuit)
    wires = {name: bus(lanes) for level in levels for name in level}
    wires |= {"low": constant(0, lanes), "high": constant(-1, lanes), "unused": bus(lanes)}
    # `y` may be constant, but a process must read a signal and linters want every pin read.
    drivers = ", ".join(map(signal_name, reversed(circuit.y)))
    levels.append({"y": f"concat({drivers})", "unused": "clk"})
    return _processes(levels, wires | {"x": x, "clk": clk, "y": y})


def signal_name(signal: int) -> str:
    return {LOW: "low", HIGH: "high"}.get(signal, f"n{signal}")


@block(skipname=True)
def _processes(levels: list[Level], wires: dict[str, Wire]) -> Logic:
    lines = []
    for index, level in enumerate(levels):
        lines += [f"def level{index}():", *(f" {wire}.next = {level[wire]}" for wire in level)]
    calls = ", ".join(f"always_comb(level{index})" for index in range(len(levels)))
    source = "\n".join([*lines, f"def logic(): return [{calls}]", ""])
    filename = f"<mask chip {hash(source)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace = {"always_comb": always_comb, "concat": concat, **wires}
    exec(compile(source, filename, "exec"), namespace)  # no text of the user's is in it
    return block(skipname=True)(namespace["logic"])()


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


def _all_of(factors: list[_Expression]) -> _Expression:
    """A balanced tree, since a long chain would overflow the converter's stack."""
    half = len(factors) // 2
    return _all_of(factors[:half]) & _all_of(factors[half:]) if half else factors[0]


def _levels(circuit: Circuit) -> list[Level]:
    """The value of each wire that `y` depends on: input lines, then rows, then gates by depth."""
    needed = set(circuit.y)
    for gate in reversed(circuit.gates):
        if needed.intersection(gate.outputs):
            needed.update(gate.inputs)
    rows = [row for row in circuit.rows if row.miss in needed]
    used = {literal.input for row in rows for literal in row.literals}
    levels: dict[int, Level] = defaultdict(dict)
    levels[0] = {
        f"x{s}" if s in used else f"unused_x{s}": f"x[{i}]"
        for i, s in enumerate(circuit.port("x").signals)
    }
    depth: dict[int, int] = {}
    for row in rows:
        term = _all_of([_Expression("~" * inverted + f"x{i}") for i, inverted in row.literals])
        depth[row.miss] = 1
        levels[1][signal_name(row.miss)] = (~(_Expression("clk") | term)).text
    for gate in circuit.gates:
        if needed.intersection(gate.outputs):
            level = 1 + max(depth[signal] for signal in gate.inputs)
            values = gate.kind.function(*(_Expression(signal_name(s)) for s in gate.inputs))
            for signal, value in zip(gate.outputs, values, strict=True):
                if signal in needed:
                    depth[signal] = level
                    levels[level][signal_name(signal)] = value.text
    return [levels[level] for level in sorted(levels)]
