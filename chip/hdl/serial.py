"""The paper's serial machine: one input cell and one output cell, and the weights in memory."""

from myhdl import always, always_comb, block

from modpla.chip.hdl.cells import input_cells, output_cells
from modpla.chip.hdl.image import ArraySize, Image
from modpla.chip.hdl.kernel import Logic, Wire, bit, bus, constant, counter
from modpla.chip.hdl.pins import Chip, Pins, Stimulus


def serial(size: ArraySize, lanes: int = 1) -> Chip:
    """With several lanes, the one controller and memory serve that many vectors at once.

    `x` and `sums` then hold all the lanes of their bit 0 lowest.
    """
    inputs = {
        "reset": 1,
        "write": 1,
        "address": max(1, (size.terms - 1).bit_length()),
        "data": word_width(size),
        "carry_pass": size.output_bits,
        "start": 1,
        "x": size.inputs * lanes,
    }
    pins = Pins(inputs, {"done": 1, "sums": size.output_bits * lanes}, ready="done")
    return Chip(serial_chip, {"size": size}, pins, _write, lambda x: [{"start": 1}, {"x": x}])


def word_width(size: ArraySize) -> int:
    """A term's word holds its masks and then its weights. Each bit of it takes one cycle."""
    return size.inputs * (1 + size.complements) + size.output_bits


def _write(image: Image) -> list[Stimulus]:
    size = image.size
    passes = sum(passes << b for b, passes in enumerate(image.passes))
    steps: list[Stimulus] = [{"reset": 1}]
    for t in range(size.terms):
        word = sum((row >> t & 1) << b for b, row in enumerate(image.rows))
        for mask in reversed(image.masks[t :: size.terms]):
            word = word << size.inputs | mask
        steps.append({"write": 1, "address": t, "data": word, "carry_pass": passes})
    return steps


@block
def serial_chip(
    size: ArraySize,
    clk: Wire,
    reset: Wire,
    write: Wire,
    address: Wire,
    data: Wire,
    carry_pass: Wire,
    start: Wire,
    x: Wire,
    done: Wire,
    sums: Wire,
) -> Logic:
    """While done is high, write stores a term's word, and start begins an inference.

    Hold x until done is high again; sums is then valid until the next start.
    """
    inputs, terms, bits = size.inputs, size.terms, size.output_bits
    width, lanes = word_width(size), len(x) // inputs
    last_literal = width - bits - 1
    memory = [bus(width) for _ in range(terms)]
    word, passes = bus(width), bus(bits)
    term, position, line = counter(terms), counter(width), counter(len(x))
    busy, adding, inverting, passing = bit(), bit(), bit(), bit()
    hidden, carry, ones = bus(lanes), bus(lanes), constant(-1, lanes)
    literal, weight, veto, sum_in, sum_out, carry_out = (bus(lanes) for _ in range(6))

    @always_comb
    def fetch() -> None:
        word.next = memory[term]
        done.next = not busy

    @always_comb
    def feed_input_cell() -> None:
        literal.next = ~x[line + lanes : line] if inverting else x[line + lanes : line]
        weight.next = ones if word[position] else 0

    @always_comb
    def feed_output_cell() -> None:
        sum_in.next = sums[lanes:]
        passing.next = passes[0]

    @always(clk.posedge)
    def store() -> None:
        if write & done:
            memory[address].next = data

    @always(clk.posedge)
    def step() -> None:
        if reset:
            busy.next = False
        elif not busy:
            busy.next = start
            term.next = 0
            position.next = 0
            line.next = 0
            adding.next = False
            inverting.next = False
            hidden.next = ones
            carry.next = 0
            if write:
                passes.next = carry_pass
            if start:
                sums.next = 0
        elif not adding:
            hidden.next = hidden & ~veto
            position.next = position + 1
            adding.next = position == last_literal
            if line == (inputs - 1) * lanes:
                line.next = 0
                inverting.next = position != last_literal
            else:
                line.next = line + lanes
        else:
            # Both registers rotate, so that the next output bit comes to the cell.
            sums.next = sums >> lanes
            sums.next[bits * lanes : (bits - 1) * lanes] = sum_out
            passes.next = passes >> 1
            passes.next[bits - 1] = passing
            carry.next = carry_out
            position.next = position + 1
            if position == width - 1:
                position.next = 0
                adding.next = False
                hidden.next = ones
                term.next = term + 1
                if term == terms - 1:
                    term.next = 0
                    busy.next = False

    input_cell = input_cells(literal, weight, veto)
    output_cell = output_cells(hidden, weight, passing, sum_in, carry, sum_out, carry_out)
    return fetch, feed_input_cell, feed_output_cell, store, step, input_cell, output_cell
