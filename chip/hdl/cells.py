"""The logic of the paper's two cells, shared by all its chips.

A block here is a line of cells, as many as its signals have bits.
"""

from myhdl import always_comb, block, modbv

from modpla.chip.hdl.kernel import Logic, Wire, bus


@block
def input_cells(lines: Wire, weights: Wire, vetoes: Wire) -> Logic:
    """A cell vetoes its hidden unit when its weight is 1 and its input line is 0."""

    @always_comb
    def veto() -> None:
        vetoes.next = weights & ~lines

    return veto


@block
def input_column(lines: Wire, weights: Wire, hidden: Wire) -> Logic:
    """The input cells on one hidden unit's line, which is 1 unless one of them pulls it down."""
    vetoes = bus(len(lines))

    @always_comb
    def pull_down() -> None:
        hidden.next = vetoes == 0

    return input_cells(lines, weights, vetoes), pull_down


@block
def adders(
    sum_in: Wire, addends: Wire, carries_in: Wire, sum_out: Wire, carries_out: Wire
) -> Logic:
    """A row of full adders. The sum runs along the row, and each carry leaves for the next row.

    If `sum_in` has several bits, or lanes, so has each adder.
    """
    lanes, width = len(sum_in), len(addends)

    @always_comb
    def add() -> None:
        flips = modbv(0)[width:]  # where the sum changes on its way through a cell
        arriving = modbv(0)[width:]
        flips[:] = addends ^ carries_in
        arriving[lanes:] = sum_in
        for k in range(lanes, width):
            arriving[k] = arriving[k - lanes] ^ flips[k - lanes]
        sum_out.next = arriving[width : width - lanes] ^ flips[width : width - lanes]
        carries_out.next = (addends & carries_in) | (arriving & flips)

    return add


@block
def output_cells(
    hidden: Wire,
    weights: Wire,
    carry_pass: Wire,
    sum_in: Wire,
    carries_in: Wire,
    sum_out: Wire,
    carries_out: Wire,
) -> Logic:
    """Adders with two AND gates each: one multiplies, and the other may hold the carry back."""
    products, carries = bus(len(hidden)), bus(len(hidden))

    @always_comb
    def multiply() -> None:
        products.next = hidden & weights

    @always_comb
    def pass_carries() -> None:
        carries_out.next = carries if carry_pass else 0

    return multiply, adders(sum_in, products, carries_in, sum_out, carries), pass_carries
