"""The paper's chip with non-volatile cells.

This is a behavioural model: it has an EEPROM's protocol, but no floating gates or charge pump.
"""

from functools import partial

from myhdl import always, always_comb, block

from modpla.chip.hdl.arrays import array_inference, array_inputs, array_writes, arrays
from modpla.chip.hdl.image import ArraySize, Image
from modpla.chip.hdl.kernel import Logic, Wire, bit, counter
from modpla.chip.hdl.pins import Chip, Pins, Stimulus

# Real cells take milliseconds, which would only make simulations long.
WRITE_CYCLES, ERASE_CYCLES = 8, 32


def eeprom(size: ArraySize) -> Chip:
    inputs = array_inputs(size) | {"erase": 1, "write": 1}
    pins = Pins(inputs, {"ready": 1, "sums": size.output_bits}, ready="ready")
    return Chip(eeprom_chip, {}, pins, _program, array_inference)


def _program(image: Image) -> list[Stimulus]:
    power_up: list[Stimulus] = [{"power": 0}, {"power": 1, "load": 1, "erase": 1}]
    return power_up + [{**step, "write": 1} for step in array_writes(image)]


@block
def eeprom_chip(
    clk: Wire,
    power: Wire,
    load: Wire,
    erase: Wire,
    write: Wire,
    x: Wire,
    column_enable: Wire,
    row_enable: Wire,
    weight_lines: Wire,
    carry_pass: Wire,
    ready: Wire,
    sums: Wire,
) -> Logic:
    """A behavioural model of a chip with EEPROM cells, which keep their weights without power.

    In program mode, with load high, hold erase or write until ready is high at a rising edge.
    """
    elapsed = counter(ERASE_CYCLES)
    pumping, erased, written = bit(), bit(), bit()

    @always_comb
    def control() -> None:
        pumping.next = power & load & (erase | write)
        erased.next = pumping & erase & (elapsed == ERASE_CYCLES - 1)
        written.next = pumping & (not erase) & (elapsed == WRITE_CYCLES - 1)
        ready.next = (not pumping) | erased | written

    @always(clk.posedge)
    def count() -> None:
        elapsed.next = 0 if ready else elapsed + 1

    store = partial(floating_gates, clk, erased, written)
    cells = arrays(store, load, x, column_enable, row_enable, weight_lines, carry_pass, sums)
    return control, count, cells


@block
def floating_gates(
    clk: Wire, erased: Wire, written: Wire, enable: Wire, data: Wire, stored: Wire
) -> Logic:
    @always(clk.posedge)
    def hold() -> None:
        if erased:
            stored.next = 0
        elif written and enable:
            stored.next = stored | data  # only erasing takes charge away

    return hold
