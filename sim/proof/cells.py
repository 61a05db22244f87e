"""Reads the logic that a netlist of transistors computes, once it has settled with `clk` low.

A static stage is evaluated for every value of its inputs. A strip is recognised by its structure,
and so is a latch, whose stored bit becomes a free variable. Anything else is refused.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import groupby
from typing import NamedTuple

from modpla.chip.circuit import CLOCK
from modpla.layout.cells import GROUND, POWER
from modpla.layout.verify.latches import Latch, cut_at_latches
from modpla.layout.verify.transistors import Extracted
from modpla.sim.proof.errors import Unproved
from modpla.sim.proof.logic import FALSE, TRUE, Logic, everywhere, truth_columns
from modpla.sim.proof.substitution import assuming

_MOST_INPUTS = 6  # of one static stage


class Storage(NamedTuple):
    """A latch: `stored` is free, and follows `data` while `open` is 1."""

    data: int
    open: int
    stored: int
    transistor: int


class Reading(NamedTuple):
    logic: Logic
    clock: int  # a free bit, which stands for the clock wherever no strip takes it
    pins: dict[str, int]  # the bit of each input and output
    latches: list[Storage]
    lines: set[int]  # the nodes that gate crosspoints
    cells: dict[int, int]  # for each node that a cell computes, one of its transistors


class _Motion(IntEnum):
    """What a net may do between the end of precharge and the end of evaluation."""

    FALLS = -1
    RESTS = 0
    RISES = 1
    ANYTHING = 2


class _Device(NamedTuple):
    number: int
    is_pmos: bool
    gate: int
    ends: frozenset[int]


def read_logic(extracted: Extracted, inputs: Sequence[str], outputs: Sequence[str]) -> Reading:
    """Any of these inputs that reaches a strip is taken to hold while the clock is low."""
    for port in POWER, GROUND, CLOCK, *inputs, *outputs:
        if port not in extracted.ports:
            raise Unproved(f"the layout has no {port} pin")
    reader = _Reader(extracted, [extracted.ports[pin] for pin in inputs])
    stages, latches = cut_at_latches(extracted)
    latch_of = {int(stages.loop[stages.of_net[latch.node]]): latch for latch in latches}
    columns = (extracted.is_pmos, extracted.gate, extracted.drain, extracted.source)
    devices = [
        _Device(number, is_pmos, gate, frozenset(ends))
        for number, (is_pmos, gate, *ends) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        )
    ]
    for rank, loop in groupby(range(len(stages.loop)), stages.loop.tolist().__getitem__):
        first, *others = ([devices[n] for n in stages.members(stage).tolist()] for stage in loop)
        if rank in latch_of and len(others) == 1:
            reader.read_latch(latch_of.pop(rank), [*first, *others[0]])
        elif others:
            reader.read_strip([first, *others])
        else:
            reader.read_static(first)
    for pin in outputs:
        if extracted.ports[pin] not in reader.bits:
            raise Unproved(f"nothing drives {pin}")
    pins = {pin: reader.bits[extracted.ports[pin]] for pin in (*inputs, *outputs)}
    storage = [reader.storage(latch) for latch in latches]
    return Reading(reader.logic, reader.clock, pins, storage, reader.lines, reader.cells)


class _Reader:
    def __init__(self, extracted: Extracted, inputs: list[int]) -> None:
        self.extracted = extracted
        self.logic = Logic(len(inputs))
        self.cells: dict[int, int] = {}
        self.lines: set[int] = set()
        self.power, self.ground, clock = (extracted.ports[port] for port in (POWER, GROUND, CLOCK))
        # The clock stays free, so an output is proved not to read it but through the strips.
        self.clock = self.logic.free()
        self.bits = {self.power: TRUE, self.ground: FALSE, clock: self.clock}
        self.bits |= {net: 2 * (1 + index) for index, net in enumerate(inputs)}
        if len(self.bits) != 3 + len(inputs):
            raise Unproved("two of the input and supply pins are joined")
        self.evaluate = self.clock ^ 1
        self.motions = dict.fromkeys(self.bits, _Motion.RESTS) | {clock: _Motion.FALLS}
        self.read_nets = {*extracted.gate.tolist(), *extracted.ports.values()}
        self._while_low = assuming(self.logic, {self.clock: 0})
        self._terms: dict[int, list[int]] = {}  # the literals of each strip, by their AND

    def read_latch(self, latch: Latch, devices: list[_Device]) -> None:
        if self.read_nets.intersection(self._inner_nets(devices)) != {latch.node, latch.inverse}:
            raise self._fault(devices, "is in a latch that is read inside its selector")
        opening, shut = (self._gate_bit(devices, net) for net in (latch.open, latch.shut))
        if opening != shut ^ 1:
            raise self._fault(devices, "is in a latch whose clocks are not complements")
        motion = _Motion.RESTS if self._while_low(opening) == FALSE else _Motion.ANYTHING
        stored = self.logic.free()
        self._drive(latch.inverse, stored, motion, devices)
        self._drive(latch.node, stored ^ 1, motion, devices)

    def storage(self, latch: Latch) -> Storage:
        """Called last, since a latch may come before its data."""
        if latch.data not in self.bits:
            where = self.extracted.describe(latch.transistors[0])
            raise Unproved(f"{where} is in a latch whose data nothing drives")
        data, opening, stored = (self.bits[net] for net in (latch.data, latch.open, latch.inverse))
        return Storage(data, opening, stored, latch.transistors[0])

    def read_static(self, stage: list[_Device]) -> None:
        inputs = list(dict.fromkeys(device.gate for device in stage))
        bits = [self._gate_bit(stage, net) for net in inputs]
        if len(inputs) > _MOST_INPUTS:
            raise self._fault(stage, f"is in a stage with {len(inputs)} inputs, which no cell has")
        motions = [self.motions[net] for net in inputs]
        for net, table in self._tables(stage, inputs).items():
            motion = _Motion.ANYTHING if any(motions) else _Motion.RESTS
            if table == 0b01 and len(inputs) == 1 and motions[0] != _Motion.ANYTHING:
                motion = _Motion(-motions[0])
            self._drive(net, self.logic.function(table, bits), motion, stage)

    def read_strip(self, stages: list[list[_Device]]) -> None:
        """A footed, precharged NOR, and the inverter that drives its keeper."""
        inverter, nor = min(stages, key=_gate_count), max(stages, key=_gate_count)
        row, outputs = inverter[0].gate, self._inner_nets(inverter)
        if (len(stages), _gate_count(inverter), len(outputs)) != (2, 1, 1) or inverter is nor:
            raise self._fault(nor, "is in a feedback loop that is no strip")
        (miss,) = outputs
        if self._tables(inverter, [row]) != {miss: 0b01}:
            raise self._fault(inverter, "is not part of an inverter, as a strip's output must be")
        feet = set(self._inner_nets(nor)) - {row}
        if len(feet) != 1 or feet & self.read_nets:
            raise self._fault(nor, "is in a strip that has not exactly one row and one foot")
        literals: list[int] = []
        parts = set()
        for device in nor:
            lies = device.is_pmos, device.ends
            if lies == (False, feet | {row}):
                literals += self._literals(device)
                continue
            holds = lies == (True, {self.power, row})
            if holds and device.gate == miss:
                parts.add("keeper")
            elif not holds and lies != (False, feet | {self.ground}):
                raise self._fault([device], "has no place in a strip")
            elif self._gate_bit([device], device.gate) != self.evaluate:
                raise self._fault([device], "must be gated by the inverted clock")
            else:
                parts.add("precharge" if holds else "foot")
        if lacking := {"keeper", "precharge", "foot"} - parts:
            raise self._fault(nor, f"is in a strip that has no {min(lacking)}")
        self._terms[self.logic.all_of(literals)] = literals
        self._drive(miss, self.logic.all_of(literals) ^ 1, _Motion.RISES, nor)

    def _literals(self, crosspoint: _Device) -> list[int]:
        """What a crosspoint demands: a literal, or the literals of a strip chained before it."""
        factor = self._gate_bit([crosspoint], crosspoint.gate) ^ 1
        if self.motions[crosspoint.gate] is _Motion.RESTS:
            # Otherwise a row that computes what some line does would become that line.
            factor = self.logic.apart(factor)
            self.lines.add(factor >> 1)
            return [factor]
        if self.motions[crosspoint.gate] is not _Motion.RISES or factor not in self._terms:
            raise self._fault([crosspoint], "may drain its row before its gate has settled")
        return self._terms[factor]

    def _tables(self, stage: list[_Device], inputs: list[int]) -> dict[int, int]:
        """The truth table of each net of a static stage that something reads."""
        nets = [self.power, self.ground, *self._inner_nets(stage)]
        switches = tuple(
            (device.is_pmos, inputs.index(device.gate), *sorted(map(nets.index, device.ends)))
            for device in stage
            if len(device.ends) == 2
        )
        high, low, shorted = _conduction(switches, len(inputs), len(nets))
        if shorted:
            raise self._fault(stage, "is in a stage that can short the supplies")
        read = [(index, net) for index, net in enumerate(nets[2:], 2) if net in self.read_nets]
        if any(high[index] | low[index] != everywhere(len(inputs)) for index, _ in read):
            raise self._fault(stage, "is in a stage whose output can float")
        return {net: high[index] for index, net in read}

    def _inner_nets(self, stage: list[_Device]) -> list[int]:
        nets = dict.fromkeys(net for device in stage for net in device.ends)
        inner = [net for net in nets if net not in (self.power, self.ground)]
        for net in inner:
            if net in self.bits:
                raise self._fault(stage, f"is in a stage that drives {self.extracted.nets[net]}")
        return inner

    def _gate_bit(self, stage: list[_Device], net: int) -> int:
        if net not in self.bits:
            gated = [device for device in stage if device.gate == net]
            raise self._fault(gated, "has a gate that no earlier stage drives")
        return self.bits[net]

    def _drive(self, net: int, bit: int, motion: _Motion, stage: list[_Device]) -> None:
        self.bits[net], self.motions[net] = bit, motion
        self.cells.setdefault(bit >> 1, stage[0].number)

    def _fault(self, devices: Sequence[_Device], complaint: str) -> Unproved:
        return Unproved(f"{self.extracted.describe(devices[0].number)} {complaint}")


def _gate_count(stage: list[_Device]) -> int:
    return len({device.gate for device in stage})


@cache
def _conduction(
    switches: tuple[tuple[int, ...], ...], input_count: int, net_count: int
) -> tuple[list[int], list[int], int]:
    """Truth tables of when PMOS pull each net up, NMOS pull it down, and the supplies are joined.

    Net 0 is power and net 1 is ground.
    """
    columns = truth_columns(input_count)

    def reach(supply: int, types: tuple[bool, ...]) -> list[int]:
        joined = [everywhere(input_count) * (net == supply) for net in range(net_count)]
        before = None
        while joined != before:
            before = joined.copy()
            for is_pmos, gate, a, b in switches:
                if is_pmos in types:
                    passed = (joined[a] | joined[b]) & (columns[gate] ^ -is_pmos)
                    joined[a] |= passed
                    joined[b] |= passed
        return joined

    return reach(0, (True,)), reach(1, (False,)), reach(0, (True, False))[1]
