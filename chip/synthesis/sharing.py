"""Combines only once the bits that lie together in several columns, of one output or of many.

The search is greedy: it always takes the pair or triple that does the most work for its area.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from modpla.chip.synthesis.builder import Builder
from modpla.chip.synthesis.matching import Match, best_pair, best_triple

# Signals are matched within blocks of this many signals and columns, which keeps the time linear.
_BLOCK = 1024

Columns = Sequence[list[int]]
Places = dict[int, int]  # where a signal lies: for each column, the bit that stands there


def share_pairs(
    build: Builder, columns: Columns, combine: Callable[[int, int], int], least_uses: int
) -> None:
    """Replaces two bits by their combination wherever that serves enough columns."""
    for start in range(0, len(columns), _BLOCK):
        for table in _tables(build, columns[start : start + _BLOCK]):
            for taken in table.take_pairs(least_uses):
                table.insert({index: combine(*bits) for index, bits in taken.items()})


def share_adders(build: Builder, heaps: Sequence[Columns]) -> None:
    """Replaces three bits by their sum and carry wherever that serves several columns."""
    together = _BLOCK // max(1, *map(len, heaps))
    for start in range(0, len(heaps), together):
        block = heaps[start : start + together]
        carries = np.array([k < len(heap) - 1 for heap in block for k in range(len(heap))], bool)
        for table in _tables(build, [column for heap in block for column in heap]):
            for taken in table.take_triples(carries):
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
            self._signs = np.pad(self._signs, ((0, 0), (0, slot)))
            self._depths = np.pad(self._depths, (0, slot))
            self._has_inverter = np.pad(self._has_inverter, (0, slot))
        for index, bit in places.items():
            self._signs[index, slot] = -1 if bit & 1 else 1
        self._signals.append(bit >> 1)
        self._depths[slot] = self._build.depth[bit >> 1]
        if len(places) > 1:
            heapq.heappush(self._queue, (-np.inf, slot))

    def take_pairs(self, least_uses: int) -> Iterator[dict[int, list[int]]]:
        return self._take_best(
            lambda slot, depths: best_pair(self._signs, depths, slot, least_uses)
        )

    def take_triples(self, carries: NDArray[np.bool_]) -> Iterator[dict[int, list[int]]]:
        return self._take_best(
            lambda slot, depths: best_triple(self._signs, depths, self._has_inverter, slot, carries)
        )

    def _take_best(self, search: Callable[[int, NDArray], Match]) -> Iterator[dict[int, list[int]]]:
        """Removes, again and again, the best bits to combine, and yields them by column."""
        while self._queue:
            _, slot = heapq.heappop(self._queue)
            merit, slots, columns = search(slot, self._depths[: len(self._signals)])
            if not columns:
                continue
            # A queued merit may be out of date, so only a slot that leads afresh is taken.
            heapq.heappush(self._queue, (-merit, slot))
            if -merit > self._queue[0][0]:
                continue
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
