"""Pairs the latches of a reading into registers, so that a proof can speak of clock cycles."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import product
from random import Random
from typing import NamedTuple

from modpla.sim.proof.cells import Reading
from modpla.sim.proof.logic import TRUE
from modpla.sim.proof.sat import are_equal, satisfy

LANES = 1024  # random cases that spare most unequal bits a question to the solver


class Register(NamedTuple):
    """`output` is free. It becomes `data` at each rising edge at which `enable` is 1."""

    data: int
    enable: int
    output: int

    def inverted(self, sign: int) -> "Register":
        return Register(self.data ^ sign, self.enable, self.output ^ sign)


def find_registers(reading: Reading) -> list[Register]:
    """Each latch that opens just as the one that it reads closes, on a clock that cannot glitch."""
    logic, clock = reading.logic, reading.clock
    # A gate in the clock's path must take its enable from a latch that holds while it is high.
    enables = {clock: TRUE} | {
        logic.all_of((clock, latch.stored)): latch.data
        for latch in reading.latches
        if latch.open == clock ^ 1
    }
    by_node = {latch.stored >> 1: latch for latch in reading.latches}
    return [
        Register(master.data, enables[slave.open], slave.stored ^ slave.data ^ master.stored)
        for slave in reading.latches
        if (master := by_node.get(slave.data >> 1))
        if master.open == slave.open ^ 1 and slave.open in enables
    ]


class Registers:
    """Looks up the registers of a reading by what they do."""

    def __init__(self, reading: Reading) -> None:
        self._logic = reading.logic
        self._by_enable: defaultdict[int, list[Register]] = defaultdict(list)
        for register in find_registers(reading):
            self._by_enable[register.enable].append(register)
        self.enabled_by = cache(self._enabled_by)
        self.delayed = cache(self._delayed)

    def _enabled_by(self, enable: int) -> list[Register]:
        equal = (bit for bit in self._by_enable if are_equal(self._logic, bit, enable))
        return [register for bit in equal for register in self._by_enable[bit]]

    def _delayed(self, data: int, enable: int, provided: int = TRUE) -> int | None:
        """The stored bit that takes `data` when enabled, at least while `provided` is 1."""
        logic, registers = self._logic, self.enabled_by(enable)
        for register in registers:
            if register.data >> 1 == data >> 1:
                return register.output ^ register.data ^ data
        if not logic.nodes[data >> 1].bits:
            return None
        rng = Random(0)
        bits = [provided, data, *(register.data for register in registers)]
        matters, wanted, *lanes = logic.simulate([], bits, lambda: rng.getrandbits(LANES))
        for (register, lane), sign in product(zip(registers, lanes, strict=True), (0, 1)):
            if (lane ^ wanted ^ -sign) & matters & (1 << LANES) - 1:
                continue
            differs = logic.function(0b0110, (register.data ^ sign, data))
            if satisfy(logic, logic.all_of([provided, differs])) is None:
                return register.output ^ sign
        return None


def levels_of(word: Sequence[int], value: int) -> dict[int, int]:
    """The level of each bit of a word that holds this value."""
    return {bit: value >> place & 1 for place, bit in enumerate(word)}
