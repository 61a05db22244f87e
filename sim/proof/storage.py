"""Pairs the latches of a reading into registers, so that a proof can speak of clock cycles."""

from typing import NamedTuple

from modpla.sim.proof.cells import Reading
from modpla.sim.proof.logic import TRUE


class Register(NamedTuple):
    """`output` is free. It becomes `data` at each rising edge at which `enable` is 1."""

    data: int
    enable: int
    output: int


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
