"""Divides the storage into groups, each with a clock gate and a pair of drivers of its own.

Within a group every cell sees the same two wires, so nothing races, however the group is placed.
All groups are built alike, so little skew is left between them. Data that crosses from one group to
another, or comes from the plane, is delayed to cover it. The `timing` check judges the result.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from math import ceil

from modpla.chip import gates
from modpla.chip.circuit import Circuit, Gate, Latch, Region, Register, Row

LARGEST_GROUP = 16
CROSSING_GATES = 4  # the fewest on a path from one group to another
INVERTERS_PER_GATE = 1.5  # that delay as much, since they have next to no load
PLANE = -1  # in place of a group

Storage = Register | Latch


def clock_groups(circuit: Circuit) -> list[list[Storage]]:
    """The cells of a group are of one kind, with one enable. A shift register stays in order."""
    alike: dict[tuple[int, int | None], list[Storage]] = defaultdict(list)
    for register in _along_chains(circuit.registers):
        alike[register.enable, None].append(register)
    for latch in circuit.latches:
        alike[latch.enable, latch.level].append(latch)
    return [
        cells[len(cells) * part // parts : len(cells) * (part + 1) // parts]
        for cells in alike.values()
        for parts in [-(-len(cells) // LARGEST_GROUP)]
        for part in range(parts)
    ]


def _along_chains(registers: Sequence[Register]) -> Iterator[Register]:
    follower = {register.data: register for register in registers}
    seen = set()
    for first in registers:
        register: Register | None = first
        while register and register not in seen:
            seen.add(register)
            yield register
            register = follower.get(register.output)


def with_hold_delays(circuit: Circuit, groups: Sequence[Sequence[Storage]]) -> Circuit:
    """The circuit with pairs of inverters where a rising edge could send data too soon."""
    if not circuit.has_races:
        return circuit
    group_of = {cell.output: number for number, group in enumerate(groups) for cell in group}
    distances = _distances(circuit, group_of)
    signals, added = count(circuit.signal_count), []
    inverses = {gate.inputs[0]: gate.outputs[0] for gate in circuit.gates if gate.kind is gates.INV}

    def delayed(signal: int, group: int | None, region: Region) -> int:
        others = (length for source, length in distances[signal].items() if source != group)
        lack = CROSSING_GATES - min(others, default=CROSSING_GATES)
        for _ in range(2 * ceil(lack * INVERTERS_PER_GATE / 2)):
            if signal not in inverses:
                inverses[signal] = next(signals)
                added.append(Gate(gates.INV, (signal,), (inverses[signal],), region))
            signal = inverses[signal]
        return signal

    def data(cell: Storage) -> int:
        return delayed(cell.data, group_of[cell.output], cell.region)

    registers = tuple(
        # The enable goes to a latch, which is in none of these groups.
        register._replace(
            data=data(register), enable=delayed(register.enable, None, register.region)
        )
        for register in circuit.registers
    )
    latches = tuple(x if x.level else x._replace(data=data(x)) for x in circuit.latches)
    return replace(
        circuit,
        signal_count=next(signals),
        gates=(*circuit.gates, *added),
        registers=registers,
        latches=latches,
    )


def _distances(circuit: Circuit, group_of: dict[int, int]) -> dict[int, dict[int, int]]:
    """For each signal, the fewest gates from each group that a rising edge moves, if too few."""
    distances: dict[int, dict[int, int]] = defaultdict(dict)
    for cell in circuit.storage:
        if isinstance(cell, Register) or cell.level:
            distances[cell.output] = {group_of[cell.output]: 0}
    for element in circuit.in_order:
        if isinstance(element, Row):
            distances[element.miss] = {PLANE: 0}
        elif isinstance(element, Gate):
            near: dict[int, int] = {}
            for signal in element.inputs:
                for group, before in distances[signal].items():
                    if before + 1 < near.get(group, CROSSING_GATES):
                        near[group] = before + 1
            distances |= dict.fromkeys(element.outputs, near)
    return distances
