"""Adds up a heap of weighted bits with trees of compressors."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from modpla.chip.synthesis.builder import TRUE, Builder


class Heap:
    """A sum modulo 2^width: a constant, and columns of bits that weigh 1, 2, 4 and so on."""

    def __init__(self, width: int, constant: int) -> None:
        self.columns: list[list[int]] = [[] for _ in range(width)]
        self.constant = constant

    def add(self, bit: int, digit: int) -> None:
        """A negative digit adds the bit's complement, since -b is (not b) - 1."""
        if bit <= TRUE:
            self.constant += bit * digit
            return
        self.columns[digit.bit_length() - 1].append(bit ^ (digit < 0))
        self.constant += min(digit, 0)


class _Dot(NamedTuple):
    level: int  # compressors on the way to it
    bit: int


def compress(build: Builder, heap: Heap) -> list[int]:
    """The bits of the heap's sum, lowest first."""
    word: list[int] = []
    constant = heap.constant
    carries: list[_Dot] = []
    for place, column in enumerate(heap.columns):
        dots, carries, ones = _cancel([*(_Dot(0, bit) for bit in column), *carries])
        constant += ones
        if not dots:
            word.append(constant & 1)
        elif place == len(heap.columns) - 1:
            word.append(_parity(build, dots) ^ constant & 1)
        else:
            word.append(_count(build, dots, constant & 1, carries))
        constant >>= 1
    return word


def _cancel(dots: Iterable[_Dot]) -> tuple[list[_Dot], list[_Dot], int]:
    """Leaves each signal in a column once. Returns the dots, the carries and a constant."""
    kept: dict[int, _Dot] = {}
    carries = []
    ones = 0
    for dot in dots:
        if dot.bit <= TRUE:
            ones += dot.bit
        elif (twin := kept.pop(dot.bit >> 1, None)) is None:
            kept[dot.bit >> 1] = dot
        elif twin.bit == dot.bit:
            carries.append(max(dot, twin))
        else:
            ones += 1
    return list(kept.values()), carries, ones


def _parity(build: Builder, dots: list[_Dot]) -> int:
    """The top column has no carries, so XORs add it, each as early as it can."""
    arrivals, level = sorted(dots, reverse=True), 0
    pool: list[int] = []
    while arrivals or len(pool) > 1:
        while arrivals and arrivals[-1].level <= level:
            pool.append(arrivals.pop().bit)
        swaps, level = [object()] * 2, level + 1
        sums = [build.xor(a, b, swaps) for a, b in zip(pool[::2], pool[1::2], strict=False)]
        pool = pool[2 * len(sums) :] + sums
    return pool[0]


def _count(build: Builder, dots: list[_Dot], one: int, carries: list[_Dot]) -> int:
    """Reduces a column, with a constant `one`, to a single bit, and appends to `carries`.

    An adder inverts, so it takes three dots of one phase and gives one of the other. Dots of one
    level and phase can trade places.
    """
    column = object()
    needs_half = len(dots) % 2 == 0
    arrivals = sorted(dots, reverse=True)
    pools: tuple[list[_Dot], list[_Dot]] = ([], [])
    level = 0
    while len(arrivals) + len(pools[0]) + len(pools[1]) > 1:
        while arrivals and arrivals[-1].level <= level:
            dot = arrivals.pop()
            pools[dot.bit & 1].append(dot)
        level += 1
        batches = []
        for pool in pools:
            whole = len(pool) - len(pool) % 3
            batches += [pool[start : start + 3] for start in range(0, whole, 3)]
            del pool[:whole]
            if needs_half and len(pool) == 2:
                batches.append([pool.pop(), pool.pop()])
                needs_half = False
        if not batches and not arrivals:
            left = sorted(pools[0] + pools[1])
            batches, pools = [left[:3]], (left[3:], [])
        for batch in batches:
            # a + b + 1 is 3 - (~a + ~b), so the half adder takes in the constant for nothing.
            flip = one if len(batch) == 2 else 0
            one -= flip
            phase = build.phase([dot.bit for dot in batch])
            swaps: list[Hashable] = [(column, dot.level, phase) for dot in batch]
            total, carry = build.add([dot.bit ^ flip for dot in batch], swaps)
            arrivals.append(_Dot(level, total ^ flip))
            carries.append(_Dot(level, carry ^ flip))
    (last,) = arrivals + pools[0] + pools[1]
    if one:
        carries.append(last)
    return last.bit ^ one
