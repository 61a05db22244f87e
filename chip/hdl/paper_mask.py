"""The mask-programmed chip as the paper describes it, before any optimising.

An input cell is a crosspoint that is there or not. An output cell is still an adder, but has lost
its flip-flop and its AND gates: it is wired to its hidden unit, or to ground.
"""

from myhdl import always_comb, block, concat, modbv

from modpla.chip.hdl.cells import adders, input_column
from modpla.chip.hdl.image import Image
from modpla.chip.hdl.kernel import Logic, Wire, bit, bus, constant, gather
from modpla.chip.hdl.pins import Chip, Pins


def paper_mask(image: Image) -> Chip:
    pins = Pins({"x": image.size.inputs}, {"sums": image.size.output_bits})
    return Chip(paper_mask_chip, {"image": image}, pins, lambda _: [], lambda x: [{"x": x}])


@block
def paper_mask_chip(image: Image, clk: Wire, x: Wire, sums: Wire) -> Logic:
    """Combinational: sums follows x."""
    size = image.size
    terms = [bit() for _ in range(size.terms)]
    rows = [bit() for _ in image.rows]
    hidden, row_sums = gather(terms), gather(rows)
    lines = bus(size.inputs * (1 + size.complements))
    ground, unused = bit(), bus(1 + size.terms)

    @always_comb
    def plain_lines() -> None:
        lines.next = x

    @always_comb
    def both_lines() -> None:
        inverse = modbv(0)[len(x) :]
        inverse[:] = ~x
        lines.next = concat(inverse, x)

    @always_comb
    def drive_pins() -> None:
        sums.next = row_sums
        ground.next = False
        unused.next = concat(clk, hidden)

    logic = [drive_pins, both_lines if size.complements else plain_lines]
    for t, term in enumerate(terms):
        mask = sum(half << size.inputs * k for k, half in enumerate(image.masks[t :: size.terms]))
        logic.append(input_column(lines, constant(mask, len(lines)), term))
    carries = no_carries = constant(0, size.terms)
    for weights, passes, row in zip(image.rows, image.passes, rows, strict=True):
        wiring = [term if weights >> t & 1 else ground for t, term in enumerate(terms)]
        carries_out = bus(size.terms) if passes else None
        logic.append(_row(wiring, ground, carries, row, carries_out))
        carries = carries_out if passes else no_carries
    return logic


@block
def _row(
    wiring: list[Wire], ground: Wire, carries_in: Wire, total: Wire, carries_out: Wire | None
) -> Logic:
    addends = gather(wiring)
    unused_carries = bus(len(wiring)) if carries_out is None else carries_out
    return adders(ground, addends, carries_in, total, unused_carries)
