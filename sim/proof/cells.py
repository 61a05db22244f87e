"""Reads the logic that a netlist of transistors computes, once it has settled with `clk` low.

A static stage is evaluated for every value of its inputs. A strip is recognised by its structure.
Anything else is refused.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import groupby
from typing import NamedTuple

from modpla.layout.cells import GROUND, POWER
from modpla.layout.verify.transistors import Extracted, find_stages
from modpla.sim.proof.errors import Unproved
from modpla.sim.proof.logic import FALSE, TRUE, Logic, everywhere, truth_columns

_MOST_INPUTS = 6  # of one static stage


class Reading(NamedTuple):
    logic: Logic
    y: list[int]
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


def read_logic(extracted: Extracted, input_count: int, y_width: int) -> Reading:
    x, y = extracted.bus("x"), extracted.bus("y")
    if (len(x), len(y)) != (input_count, y_width):
        raise Unproved(
            f"the layout has {len(x)} x pins and {len(y)} y pins, not {input_count} and {y_width}"
        )
    for port in POWER, GROUND, "clk":
        if port not in extracted.ports:
            raise Unproved(f"the layout has no {port} pin")
    reader = _Reader(extracted, x, y)
    stages = find_stages(extracted)
    columns = (extracted.is_pmos, extracted.gate, extracted.drain, extracted.source)
    devices = [
        _Device(number, is_pmos, gate, frozenset(ends))
        for number, (is_pmos, gate, *ends) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        )
    ]
    for _, loop in groupby(range(len(stages.loop)), stages.loop.tolist().__getitem__):
        first, *others = ([devices[n] for n in stages.members(stage).tolist()] for stage in loop)
        if others:
            reader.read_strip([first, *others])
        else:
            reader.read_static(first)
    for place, net in enumerate(y):
        if net not in reader.bits:
            raise Unproved(f"nothing drives y[{place}]")
    return Reading(reader.logic, [reader.bits[net] for net in y], reader.cells)


class _Reader:
    def __init__(self, extracted: Extracted, x: list[int], y: list[int]) -> None:
        self.extracted = extracted
        self.logic = Logic(len(x))
        self.cells: dict[int, int] = {}
        self.power, self.ground, clock = (extracted.ports[port] for port in (POWER, GROUND, "clk"))
        # The clock stays a free variable, so `y` is proved not to read it but through the strips.
        self.bits = {self.power: TRUE, self.ground: FALSE, clock: self.logic.free()}
        self.bits |= {net: 2 * (1 + index) for index, net in enumerate(x)}
        if len(self.bits) != 3 + len(x):
            raise Unproved("two of the input and supply pins are joined")
        self.evaluate = self.bits[clock] ^ 1
        self.motions = dict.fromkeys(self.bits, _Motion.RESTS) | {clock: _Motion.FALLS}
        self.read_nets = {*extracted.gate.tolist(), *y}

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
        self._drive(miss, self.logic.all_of(literals) ^ 1, _Motion.RISES, nor)

    def _literals(self, crosspoint: _Device) -> tuple[int, ...]:
        """What a crosspoint demands: a literal, or the literals of a strip chained before it."""
        factor = self._gate_bit([crosspoint], crosspoint.gate) ^ 1
        if self.motions[crosspoint.gate] not in (_Motion.RESTS, _Motion.RISES):
            raise self._fault([crosspoint], "may drain its row before its gate has settled")
        cube = (factor,) if factor <= TRUE else self.logic.cube(factor)
        if cube is None:
            raise self._fault([crosspoint], "is a crosspoint gated by neither an input nor a strip")
        return cube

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
