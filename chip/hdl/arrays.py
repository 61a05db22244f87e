"""The paper's two rectangular blocks of cells that store their weights, in whatever way."""

from collections.abc import Callable

from myhdl import always_comb, block

from modpla.chip.hdl.cells import input_column, output_cells
from modpla.chip.hdl.image import ArraySize, Image
from modpla.chip.hdl.kernel import Logic, Wire, bus, constant, gather
from modpla.chip.hdl.pins import Stimulus

Store = Callable[[Wire, Wire, Wire], Logic]  # a block of (enable, data, stored)


def array_inputs(size: ArraySize) -> dict[str, int]:
    return {
        "power": 1,
        "load": 1,
        "x": size.inputs,
        "column_enable": size.columns,
        "row_enable": size.output_bits,
        "weight_lines": size.terms,
        "carry_pass": 1,
    }


def array_writes(image: Image) -> list[Stimulus]:
    """A step for each column of the input blocks, and then for each row of the output block."""
    # The complements' cells see the input lines inverted, while loading too.
    flips = [0] * image.size.terms + [(1 << image.size.inputs) - 1] * image.size.terms
    columns = [
        {"column_enable": 1 << k, "x": mask ^ flips[k]} for k, mask in enumerate(image.masks)
    ]
    rows = [
        {"row_enable": 1 << b, "weight_lines": weights, "carry_pass": image.passes[b]}
        for b, weights in enumerate(image.rows)
    ]
    return [{"power": 1, "load": 1, **step} for step in columns + rows]


def array_inference(x: int) -> list[Stimulus]:
    return [{"power": 1, "x": x}]


@block(skipname=True)
def arrays(
    store: Store,
    load: Wire,
    x: Wire,
    column_enable: Wire,
    row_enable: Wire,
    weight_lines: Wire,
    carry_pass: Wire,
    sums: Wire,
) -> Logic:
    terms = len(weight_lines)
    columns = [bus(1) for _ in range(len(column_enable))]
    rows = [bus(1) for _ in range(len(row_enable))]
    matched, row_sums = gather(columns), gather(rows)
    hidden, hidden_lines = bus(terms), bus(terms)
    complements = len(columns) > terms
    inverse, no_carries, unused_carries = bus(len(x)), constant(0, terms), bus(terms)

    @always_comb
    def invert() -> None:
        inverse.next = ~x

    @always_comb
    def join_columns() -> None:
        # With one input block, both halves are the whole.
        hidden.next = matched[terms:] & matched[len(matched) : len(matched) - terms]

    @always_comb
    def break_lines() -> None:
        hidden_lines.next = weight_lines if load else hidden

    @always_comb
    def drive_pins() -> None:
        sums.next = row_sums

    logic = [join_columns, break_lines, drive_pins] + [invert] * complements
    for k, column in enumerate(columns):
        logic.append(_column(store, column_enable(k), x if k < terms else inverse, column))
    carries = [no_carries, *(bus(terms) for _ in rows[1:]), unused_carries]
    for b, row in enumerate(rows):
        enable = row_enable(b)
        logic.append(_row(store, enable, hidden_lines, carry_pass, *carries[b : b + 2], row))
    return logic


@block
def _column(store: Store, enable: Wire, lines: Wire, hidden: Wire) -> Logic:
    weights = bus(len(lines))
    return store(enable, lines, weights), input_column(lines, weights, hidden)


@block
def _row(
    store: Store,
    enable: Wire,
    lines: Wire,
    pass_line: Wire,
    carries_in: Wire,
    carries_out: Wire,
    total: Wire,
) -> Logic:
    weights, passes, zero = bus(len(lines)), bus(1), constant(0, 1)
    return (
        store(enable, lines, weights),
        store(enable, pass_line, passes),
        output_cells(lines, weights, passes, zero, carries_in, total, carries_out),
    )
