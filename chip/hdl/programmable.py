"""The paper's chip with a flip-flop in each cell."""

from functools import partial

from myhdl import always, block

from modpla.chip.hdl.arrays import array_inference, array_inputs, array_writes, arrays
from modpla.chip.hdl.image import ArraySize
from modpla.chip.hdl.kernel import Logic, Wire
from modpla.chip.hdl.pins import Chip, Pins


def programmable(size: ArraySize) -> Chip:
    pins = Pins(array_inputs(size), {"sums": size.output_bits})
    return Chip(programmable_chip, {}, pins, array_writes, array_inference)


@block
def programmable_chip(
    clk: Wire,
    power: Wire,
    load: Wire,
    x: Wire,
    column_enable: Wire,
    row_enable: Wire,
    weight_lines: Wire,
    carry_pass: Wire,
    sums: Wire,
) -> Logic:
    """While load is high, a rising edge of clk stores the enabled columns and rows.

    While it is low, sums follows x. Low power stands for a supply that is off.
    """
    store = partial(flip_flops, clk, power, load)
    return arrays(store, load, x, column_enable, row_enable, weight_lines, carry_pass, sums)


@block
def flip_flops(clk: Wire, power: Wire, load: Wire, enable: Wire, data: Wire, stored: Wire) -> Logic:
    @always(clk.posedge, power.negedge)
    def hold() -> None:
        if not power:
            stored.next = 0
        elif load & enable:
            stored.next = data

    return hold
