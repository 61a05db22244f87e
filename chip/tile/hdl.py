"""The tile in MyHDL: the mask chip, with the loader or with plain wires to the pins."""

from myhdl import ConcatSignal, always, always_comb, block, concat

from modpla.chip.circuit import Circuit
from modpla.chip.hdl.kernel import Logic, Wire, bit, bus, constant
from modpla.chip.hdl.mask import mask_chip
from modpla.chip.hdl.verilog import to_verilog
from modpla.chip.tile.pinout import BYTE, Pinout


def tile_ports() -> dict[str, Wire]:
    buses = ("ui_in", "uo_out", "uio_in", "uio_out", "uio_oe")
    bits = ("ena", "clk", "rst_n", "VPWR", "VGND")
    return {name: bus(BYTE) for name in buses} | {name: bit() for name in bits}


def tile_verilog(circuit: Circuit, module: str) -> str:
    return to_verilog(tile, module, circuit=circuit, **tile_ports())


@block(skipname=True)
def tile(
    circuit: Circuit,
    ui_in: Wire,
    uo_out: Wire,
    uio_in: Wire,
    uio_out: Wire,
    uio_oe: Wire,
    ena: Wire,
    clk: Wire,
    rst_n: Wire,
    VPWR: Wire,
    VGND: Wire,
) -> Logic:
    pinout = Pinout.of(circuit)
    y, unused = bus(pinout.y_width), bus(5 + 2 * BYTE)
    enables = constant(sum(1 << pin for pin in pinout.driven_uio), BYTE)
    if pinout.is_loaded:
        slots = bus(BYTE << pinout.write_bits)
        parts = [loader(clk, uio_in, ui_in, slots), reader(y, uio_in, uo_out, pinout.read_bits)]
        upper = constant(0, BYTE)
    else:
        slots, upper = bus(2 * BYTE), bus(BYTE)
        parts = [direct(ui_in, uio_in, slots, y, uo_out, upper, pinout.driven_uio.start)]
    slot_of = pinout.slot_of
    lines = [slots(slot_of.get(index, 0)) for index in reversed(range(pinout.input_count))]
    x = ConcatSignal(*lines)

    @always_comb
    def tie_off() -> None:
        uio_out.next = upper
        uio_oe.next = enables
        unused.next = concat(ena, clk, rst_n, VPWR, VGND, ui_in, uio_in)

    return [*parts, tie_off, mask_chip(circuit, x, clk, y)]


@block
def loader(clk: Wire, address: Wire, data: Wire, stored: Wire) -> Logic:
    """Latches: the addressed byte follows `data` while `clk` is high, as the plane precharges."""
    count = len(stored) // BYTE

    @always(clk, address, data)
    def write() -> None:
        if clk:
            for position in range(BYTE):
                stored.next[BYTE * (address % count) + position] = data[position]

    return write


@block
def reader(y: Wire, address: Wire, data: Wire, address_bits: int) -> Logic:
    """Shows the addressed byte of `y`."""
    count = 2**address_bits

    @always_comb
    def read() -> None:
        data.next = y >> (BYTE * (address % count))

    return read


@block
def direct(
    ui_in: Wire, uio_in: Wire, slots: Wire, y: Wire, uo_out: Wire, uio_out: Wire, first_driven: int
) -> Logic:
    @always_comb
    def inward() -> None:
        slots.next = concat(uio_in, ui_in)

    @always_comb
    def outward() -> None:
        uo_out.next = y
        uio_out.next = (y >> BYTE) << first_driven

    return inward, outward
