"""The circuit of the programmable chip. `chip/hdl/programmable.py` says what it must do.

All its logic is static, so `sums` follows `x` with the clock stopped.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Circuit, Region
from modpla.chip.hdl.image import ArraySize
from modpla.chip.synthesis.builder import FALSE, Builder

INPUTS_TOGETHER = 16  # whose cells share a clock's gate, and lie beside those of their complements


class Write(NamedTuple):
    """A stored bit takes `data` while the clock is high and `enable` is 1."""

    data: int
    enable: int


class Writes(NamedTuple):
    """For each stored bit, in the order of an `Image`."""

    masks: Sequence[Sequence[Write]]  # by column and input
    rows: Sequence[Sequence[Write]]  # by output bit and term
    passes: Sequence[Write]  # by output bit


def programmable_circuit(size: ArraySize, name: str) -> Circuit:
    """Each cell has only the second latch of its flip-flop. The first is at the pin, for all."""
    build = Builder()
    load = build.input("load")
    x = build.input_bus("x", size.inputs)
    column_enable = build.input_bus("column_enable", size.columns)
    row_enable = build.input_bus("row_enable", size.output_bits)
    weight_lines = build.input_bus("weight_lines", size.terms)
    carry_pass = build.input("carry_pass")

    build.region = Region.LOADER

    def held(bit: int) -> int:
        return buffered(build, build.latch(bit, level=0))

    def enables(pins: Sequence[int]) -> list[int]:
        return [build.latch(build.all_of((load, pin)), level=0) for pin in pins]

    masks, weights, passes = [*map(held, x)], [*map(held, weight_lines)], held(carry_pass)
    columns, rows = enables(column_enable), enables(row_enable)
    writes = Writes(
        [[Write(bit ^ (k >= size.terms), on) for bit in masks] for k, on in enumerate(columns)],
        [[Write(bit, on) for bit in weights] for on in rows],
        [Write(passes, on) for on in rows],
    )
    sums = embed_arrays(build, size, x, writes, lambda t, h: build.choose(load, weight_lines[t], h))
    build.output_bus("sums", sums)
    return build.finish(name)


def buffered(build: Builder, bit: int) -> int:
    """The same bit from an inverter, which keeps a long line's crosstalk away from a latch."""
    return _in_phase(build, bit, 1 - (bit & 1))


def embed_arrays(
    build: Builder,
    size: ArraySize,
    x: Sequence[int],
    writes: Writes,
    broken: Callable[[int, int], int] = lambda _, hidden: hidden,
) -> list[int]:
    """Makes both blocks and returns the sums. `broken` may replace the hidden line of a term."""
    sums = [FALSE] * size.output_bits
    build.region = Region.ADDERS
    passes = [buffered(build, _stored(build, write, 0)) for write in writes.passes]
    for term in range(size.terms):
        build.region = Region.PLANE
        # An input cell vetoes the term if it stores 1 and its literal is false.
        vetoes = [
            (_stored(build, writes.masks[column][index], 0), x[index] ^ (column == term))
            for run in np.array_split(range(size.inputs), -(-size.inputs // INPUTS_TOGETHER))
            for column in range(term, size.columns, size.terms)
            for index in run.tolist()
        ]
        hidden = broken(term, build.any_pair(vetoes) ^ 1)

        build.region = Region.ADDERS
        # An adder inverts, so every second term adds complements. The first has nothing to add to.
        phase = max(term - 1, 0) % 2
        hidden, carry = _in_phase(build, hidden, 1 - phase), FALSE
        for place, row in enumerate(writes.rows):
            product = build.all_of((_stored(build, row[term], 1 - phase), hidden))
            addends = [bit for bit in (product, sums[place], carry) if bit != FALSE]
            sums[place], carry = build.add(addends) if len(addends) > 1 else (product, FALSE)
            carry = build.all_of((carry, _in_phase(build, passes[place], 1 - phase)))
    return sums


def _stored(build: Builder, write: Write, phase: int) -> int:
    """A new latch, which holds the bit's complement if `phase` is 1."""
    return build.latch(_in_phase(build, write.data, phase), write.enable)


def _in_phase(build: Builder, bit: int, phase: int) -> int:
    """The same bit on a wire that carries it, or with `phase` 1 its complement."""
    return 2 * build.wire(bit ^ phase) + phase
