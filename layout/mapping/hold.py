"""Delays data that a rising edge could send into storage which that same edge has yet to close.

Time is counted in light gates, since no wire exists yet. The `timing` check judges the result.
"""

from collections import Counter
from dataclasses import replace
from itertools import count
from math import inf, log2

from modpla.chip import gates
from modpla.chip.circuit import HIGH, Circuit, Gate, Latch, Region, Register, Row

MARGIN = 3  # for the skew between a clock and its complement, and across their trees
PLANE = -1  # in place of an enable: the rows have a clock tree of their own


def with_hold_delays(circuit: Circuit) -> Circuit:
    """The circuit with pairs of inverters before the storage that needs them."""
    if not circuit.has_races:
        return circuit
    latency = _clock_latencies(circuit)
    earliest = _earliest_changes(circuit, latency)
    clock_of = {register.output: register.enable for register in circuit.registers}
    signals, added = count(circuit.signal_count), []
    inverses: dict[int, int] = {}

    def delayed(signal: int, clock: int, region: Region) -> int:
        lack = latency[clock] + MARGIN - earliest.get(signal, inf)
        while lack > 0:
            for _ in range(2):
                if signal not in inverses:
                    inverses[signal] = next(signals)
                    added.append(Gate(gates.INV, (signal,), (inverses[signal],), region))
                signal = inverses[signal]
            lack -= 2
        return signal

    def padded(register: Register) -> Register:
        data, enable, output, region = register
        # One register cannot race into the next on the same clocks, whatever their skew.
        if clock_of.get(data) != enable:
            data = delayed(data, enable, region)
        return Register(data, delayed(enable, HIGH, region), output, region)

    registers = tuple(map(padded, circuit.registers))
    latches = tuple(
        latch
        if latch.level
        else latch._replace(data=delayed(latch.data, latch.enable, latch.region))
        for latch in circuit.latches
    )
    return replace(
        circuit,
        signal_count=next(signals),
        gates=(*circuit.gates, *added),
        registers=registers,
        latches=latches,
    )


def _clock_latencies(circuit: Circuit) -> dict[int, float]:
    """By enable, how much later its clocks come than those of a single cell would."""
    loads = Counter(element.enable for element in circuit.storage)
    loads[HIGH] += len({register.enable for register in circuit.registers} - {HIGH})
    loads[PLANE] = len(circuit.rows) // 4  # a strip is a light load, and its tree has no gate
    return {clock: 2 * log2(1 + cells / 8) for clock, cells in loads.items()}


def _earliest_changes(circuit: Circuit, latency: dict[int, float]) -> dict[int, float]:
    """For each signal that a rising edge can move, how soon."""
    earliest = {register.output: latency[register.enable] for register in circuit.registers}
    for element in circuit.in_order:
        if isinstance(element, Row):
            earliest[element.miss] = latency[PLANE]
        elif isinstance(element, Latch):
            earliest[element.output] = latency[element.enable] + 1 if element.level else inf
        else:
            soonest = min(earliest.get(signal, inf) for signal in element.inputs)
            earliest |= dict.fromkeys(element.outputs, soonest + 1)
    return earliest
