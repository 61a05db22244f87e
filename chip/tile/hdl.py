"""The tile in MyHDL: the mask chip, with the loader or with plain wires to the pins."""

from collections.abc import Iterable

from myhdl import ConcatSignal, always_comb, block, concat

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
    y, write_address, read_address = bus(pinout.y_width), bus(BYTE), bus(BYTE)
    source, latches = {0: ui_in, 1: uio_in}, []
    if pinout.is_loaded:
        source = {address: bus(BYTE) for address in pinout.stored_bytes}
        latches = [latch(clk, write_address, own, ui_in, stored) for own, stored in source.items()]
    lines = {index: source[slot // BYTE](slot % BYTE) for index, slot in pinout.slot_of.items()}
    x = _joined(lines.get(index, False) for index in range(pinout.input_count))

    shown = [pinout.shown(address) for address in range(2**pinout.read_bits)]
    lower = _joined(False if bit is None else y(bit) for bits in shown for bit in bits[:BYTE])
    upper = _joined(False if bit is None else y(bit) for bit in shown[0][BYTE:])
    enables = constant(sum(1 << pin for pin in pinout.driven_uio), BYTE)
    write_mask = constant(2**pinout.write_bits - 1, BYTE)
    read_mask = constant(2**pinout.read_bits - 1, BYTE)
    unused_pins = bus(5 + 2 * BYTE)

    @always_comb
    def decode() -> None:
        read_address.next = uio_in & read_mask
        unused_pins.next = concat(ena, clk, rst_n, VPWR, VGND, ui_in, write_address)

    @always_comb
    def select() -> None:
        write_address.next = uio_in & write_mask

    @always_comb
    def show() -> None:
        for position in range(BYTE):
            uo_out.next[position] = lower[BYTE * read_address + position]
        uio_out.next = upper[BYTE:]
        uio_oe.next = enables

    return [decode, select, latches, mask_chip(circuit, x, clk, y), show]


@block
def latch(clk: Wire, address: Wire, own_address: int, data: Wire, stored: Wire) -> Logic:
    """One byte, which follows `data` while it is addressed and the plane precharges."""

    @always_comb
    def write() -> None:
        if clk and address == own_address:
            stored.next = data

    return write


def _joined(bits: Iterable[Wire]) -> Wire:
    """A bus of these bits, the lowest first. MyHDL joins no fewer than two, so one is spare."""
    return ConcatSignal(False, *reversed(list(bits)))
