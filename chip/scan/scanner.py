"""The chip of a scanning network: comparators, line buffers, counters and accumulators.

A rising edge with `valid` high shifts a sample in. In the next cycle the plane reads the window,
and the edge that ends that cycle updates the sums.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from modpla.chip.circuit import Circuit, Region
from modpla.chip.network import Network
from modpla.chip.scan.geometry import AXES, Scan, Tap
from modpla.chip.scan.stages import stages_of
from modpla.chip.synthesis import embed
from modpla.chip.synthesis.builder import FALSE, TRUE, Builder, constant_word
from modpla.chip.synthesis.readout import within


class ScannerBuilder(Builder):
    def term(self, bits: Iterable[int]) -> int:
        """A term of one literal needs no row. So `y` does not depend on the clock's level."""
        factors = set(bits)
        return factors.pop() if len(factors) == 1 else super().term(factors)


class Scanner(NamedTuple):
    """Bits of the builder."""

    y: list[int]
    done: int


def scanner_circuit(network: Network, scan: Scan) -> Circuit:
    build = ScannerBuilder()
    x = build.input_bus("x", scan.sample_width)
    scanner = embed_scanner(build, network, scan, x, build.input("valid"), build.input("start"))
    build.output_bus("y", scanner.y)
    build.output("done", scanner.done)
    return build.finish(network.name)


def embed_scanner(
    build: ScannerBuilder, network: Network, scan: Scan, x: Sequence[int], valid: int, start: int
) -> Scanner:
    stages = stages_of(network, scan)
    build.region = Region.CONTROL
    place = _newest_place(build, scan, valid, start)
    is_new = build.delayed(valid)

    def has_reached(axis: int, position: int) -> int:
        """Whether the window begins at this row or column, or beyond."""
        least = position + scan.window[axis] - 1
        return within(build, place[axis], range(least, 1 << len(place[axis])))

    is_inside = build.all_of([has_reached(0, 0), has_reached(1, 0)])
    is_adding = build.all_of([is_new, is_inside])
    is_first = build.all_of(
        bit ^ 1 ^ level
        for counter, size in zip(place, scan.window, strict=True)
        for bit, level in zip(counter, constant_word(size - 1, len(counter)), strict=True)
    )
    for polarity in 0, 1:  # with both at hand, no accumulator needs an inverter to meet it
        build.wire(is_first ^ polarity)
    is_last = build.all_of(map(_is_last, [build] * 2, place, scan.frame))
    done = build.delayed(build.all_of([is_new, is_last]))
    lines = [
        FALSE if isinstance(source, Tap) else has_reached(AXES.index(source.axis), source.at_least)
        for source in scan.inputs
    ]
    build.region = Region.LINE_BUFFERS
    for index, bit in _taps(build, scan, x, valid).items():
        lines[index] = bit

    build.region = Region.ACCUMULATORS
    sums = [build.register() for _ in stages.start_bits]
    so_far = [
        build.any_of([bit, is_first]) if one else build.all_of([bit, is_first ^ 1])
        for bit, one in zip(sums, stages.start_bits, strict=True)
    ]
    updated = embed(build, stages.step, lines + so_far)
    build.region = Region.ACCUMULATORS
    for bit, data in zip(sums, updated, strict=True):
        build.feed(bit, data, is_adding)
    return Scanner(embed(build, stages.readout, sums), done)


def _taps(build: Builder, scan: Scan, x: Sequence[int], valid: int) -> dict[int, int]:
    """The bit for each input that is a tap. Each comparison has a shift register of its own."""
    (rows, columns), bits = scan.window, scan.bits
    buffers: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    taps = {}
    for index, source in enumerate(scan.inputs):
        if isinstance(source, Tap):
            row, column, channel, above = source
            buffer = buffers[channel, above]
            if not buffer:
                word = x[channel * bits : (channel + 1) * bits]
                buffer.append(within(build, word, range(above + 1, 1 << bits)))
            age = (rows - 1 - row) * scan.frame[1] + columns - column
            while len(buffer) <= age:
                buffer.append(build.delayed(buffer[-1], valid))
            taps[index] = buffer[age]
    return taps


def _newest_place(build: Builder, scan: Scan, valid: int, start: int) -> list[list[int]]:
    """Counters of the row and column of the sample last taken. After a frame they start again."""
    place = [[build.register() for _ in range((size - 1).bit_length())] for size in scan.frame[:2]]
    steps = TRUE
    for counter, size in reversed(list(zip(place, scan.frame, strict=False))):
        wraps = build.all_of([steps, _is_last(build, counter, size)])
        goes_on, carry = build.any_of([start, wraps]) ^ 1, steps
        for bit in counter:
            total, carry = (bit ^ 1, bit) if carry == TRUE else build.add([bit, carry])
            build.feed(bit, build.all_of([total, goes_on]), valid)
        steps = wraps
    return place


def _is_last(build: Builder, counter: Sequence[int], size: int) -> int:
    """A counter that stays below `size` has all the ones of `size - 1` only when it equals that."""
    return build.all_of(bit for place, bit in enumerate(counter) if size - 1 >> place & 1)
