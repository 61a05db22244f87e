"""Combines only once the bits that lie together in several columns, of one output or of many.

The search is greedy: it always takes the pair or triple that does the most work for its area.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from modpla.chip.gates import ADDER, INV, MINORITY, XOR
from modpla.chip.synthesis.builder import Builder

# Signals are matched within blocks of this many signals and columns, which keeps the time linear.
_BLOCK = 1024
_PARTNERS_TRIED = 16
_MASK_BITS = 62
_DEPTH_PENALTY = 1e-5  # only breaks ties, so that equal columns grow trees and not chains
_ADDER, _CARRY, _INVERTER, _TWO_XORS = ADDER.columns, MINORITY.columns, INV.columns, 2 * XOR.columns

Columns = Sequence[list[int]]
Places = dict[int, int]  # where a signal lies: for each column, the bit that stands there


def share_pairs(
    build: Builder, columns: Columns, combine: Callable[[int, int], int], least_uses: int
) -> None:
    """Replaces two bits by their combination wherever that serves enough columns."""
    for start in range(0, len(columns), _BLOCK):
        for table in _tables(build, columns[start : start + _BLOCK]):
            for taken in table.take_best(_best_pair, least_uses):
                table.insert({index: combine(*bits) for index, bits in taken.items()})


def share_adders(build: Builder, heaps: Sequence[Columns]) -> None:
    """Replaces three bits by their sum and carry wherever that serves several columns."""
    together = _BLOCK // max(1, *map(len, heaps))
    for start in range(0, len(heaps), together):
        block = heaps[start : start + together]
        carries = np.array([k < len(heap) - 1 for heap in block for k in range(len(heap))], bool)
        for table in _tables(build, [column for heap in block for column in heap]):
            for taken in table.take_best(_best_triple, carries):
                # The first gives the adder, so let it be one that needs no inverter.
                order = sorted(taken, key=lambda index: len({bit & 1 for bit in taken[index]}))
                added = {index: build.add(taken[index]) for index in order if carries[index]}
                first = next(iter(added))
                parity = added[first][0] ^ sum(taken[first]) & 1
                table.insert({index: parity ^ sum(bits) & 1 for index, bits in taken.items()})
                made: defaultdict[int, Places] = defaultdict(dict)
                for index, (_, carry) in added.items():
                    made[carry >> 1][index + 1] = carry
                for places in made.values():
                    table.insert(places)


class _Table:
    """Signals, each in a slot, against the columns in which they lie."""

    def __init__(self, build: Builder, column_count: int) -> None:
        self._build = build
        self._signs = np.zeros((column_count, 64), np.int8)  # -1 for a signal's complement
        self._depths = np.zeros(64, np.int64)
        self._has_inverter = np.zeros(64, bool)
        self._signals: list[int] = []
        self._queue: list[tuple[float, int]] = []

    def insert(self, places: Places) -> None:
        slot = len(self._signals)
        if slot == len(self._depths):
            self._signs, self._depths, self._has_inverter = (
                np.concatenate([array, np.zeros_like(array)], axis=-1)
                for array in (self._signs, self._depths, self._has_inverter)
            )
        for index, bit in places.items():
            self._signs[index, slot] = -1 if bit & 1 else 1
        self._signals.append(bit >> 1)
        self._depths[slot] = self._build.depth[bit >> 1]
        if len(places) > 1:
            heapq.heappush(self._queue, (-np.inf, slot))

    def take_best(self, search: Callable, setting: object) -> Iterator[dict[int, list[int]]]:
        """Removes, again and again, the best bits to combine, and yields them by column."""
        while self._queue:
            _, slot = heapq.heappop(self._queue)
            indices, *masks = _overlaps(self._signs, len(self._signals), slot)
            merit, slots, chosen = search(
                slot, indices, *masks, self._depths, self._has_inverter, setting
            )
            if not chosen:
                continue
            # A queued merit is an upper bound, so a slot that still leads is the best.
            heapq.heappush(self._queue, (-merit, slot))
            if -merit > self._queue[0][0]:
                continue
            columns = [index for k, index in enumerate(indices.tolist()) if chosen >> k & 1]
            yield {index: [self._take(index, member) for member in slots] for index in columns}
            for member in slots:
                self._has_inverter[member] = self._build.is_free(2 * self._signals[member] + 1)

    def empty_into(self, columns: Columns) -> None:
        for index, slot in np.argwhere(self._signs).tolist():
            columns[index].append(self._take(index, slot))

    def _take(self, index: int, slot: int) -> int:
        bit = 2 * self._signals[slot] + int(self._signs[index, slot] < 0)
        self._signs[index, slot] = 0
        return bit


def _tables(build: Builder, columns: Columns) -> Iterator[_Table]:
    """Moves the signals that lie in several columns into tables, and afterwards back."""
    places_of: defaultdict[int, Places] = defaultdict(dict)
    for index, column in enumerate(columns):
        bits = column.copy()
        column.clear()
        for bit in bits:
            if index in places_of[bit >> 1]:
                column.append(bit)
            else:
                places_of[bit >> 1][index] = bit
    shared = []
    for places in places_of.values():
        if len(places) > 1:
            shared.append(places)
        else:
            ((index, bit),) = places.items()
            columns[index].append(bit)
    shared.sort(key=list)
    for start in range(0, len(shared), _BLOCK):
        table = _Table(build, len(columns))
        for places in shared[start : start + _BLOCK]:
            table.insert(places)
        yield table
        table.empty_into(columns)


@njit(cache=True)
def _ones(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@njit(cache=True)
def _overlaps(signs: NDArray, count: int, slot: int) -> tuple[NDArray, NDArray, NDArray]:
    """A slot's columns, and for each other slot masks over them: present, and of opposite sign."""
    indices = np.empty(_MASK_BITS, np.int64)
    present = np.zeros(count, np.int64)
    opposite = np.zeros(count, np.int64)
    found = 0
    for index in range(len(signs)):
        row = signs[index]
        if row[slot] and found < _MASK_BITS:
            negated = -row[slot]
            for other in range(count):
                present[other] |= np.int64(row[other] != 0) << found
                opposite[other] |= np.int64(row[other] == negated) << found
            indices[found] = index
            found += 1
    present[slot] = 0
    return indices[:found], present, opposite


@njit(cache=True)
def _best_pair(
    slot: int,
    indices: NDArray,
    present: NDArray,
    opposite: NDArray,
    depths: NDArray,
    has_inverter: NDArray,
    least_uses: int,
) -> tuple[float, tuple[int, int], int]:
    """The merit of the best pair that holds `slot`, its slots, and the mask of its columns."""
    best = (0.0, (slot, slot), 0)
    for other in range(len(present)):
        uses = _ones(present[other])
        merit = uses - _DEPTH_PENALTY * max(depths[slot], depths[other])
        if uses >= least_uses and merit > best[0]:
            best = (merit, (slot, other), present[other])
    return best


@njit(cache=True)
def _best_triple(
    slot: int,
    indices: NDArray,
    present: NDArray,
    opposite: NDArray,
    depths: NDArray,
    has_inverter: NDArray,
    carries: NDArray,
) -> tuple[float, tuple[int, int, int], int]:
    """Likewise for triples. The sum serves any signs; each pattern of signs needs its own carry."""
    carrying = 0
    for k, index in enumerate(indices):
        carrying |= np.int64(carries[index]) << k
    partners = []
    for other in range(len(present)):
        if present[other] & present[other] - 1:
            against = _ones(opposite[other] & carrying)
            mixed = min(against, _ones(present[other] & carrying) - against)
            partners.append((mixed - 2 * _ones(present[other]), depths[other], other))
            # Keeps the list short and in order.
            k = len(partners) - 1
            while k and partners[k] < partners[k - 1]:
                partners[k], partners[k - 1] = partners[k - 1], partners[k]
                k -= 1
            if len(partners) > 4 * _PARTNERS_TRIED:
                partners.pop()
    best = (0.0, (slot, slot, slot), 0)
    for k in range(min(_PARTNERS_TRIED, len(partners))):
        for later in range(k + 1, len(partners)):
            second, third = partners[k][2], partners[later][2]
            common = present[second] & present[third]
            full = common & carrying
            if not full or not common & common - 1:
                continue
            a, b = opposite[second], opposite[third]
            area = _ADDER - _CARRY + _CARRY * bool(full & ~a & ~b)
            for odd_one, pattern in (slot, a & b), (second, a & ~b), (third, b & ~a):
                if full & pattern:
                    area += _CARRY + _INVERTER * (not has_inverter[odd_one])
            depth = max(depths[slot], depths[second], depths[third])
            saved = _ADDER * _ones(full) + _TWO_XORS * _ones(common ^ full)
            merit = saved / area - _DEPTH_PENALTY * depth
            if merit > best[0]:
                best = (merit, (slot, second, third), common)
    return best
