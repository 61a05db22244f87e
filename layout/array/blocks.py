"""The input block and the output block: a row of abutting cells for each term."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Region
from modpla.chip.errors import InputError
from modpla.chip.synthesis.array import CARRIES, SUMS, MaskArray
from modpla.layout.cells import GROUND, POWER
from modpla.layout.cells.array import ArrayCell, ArrayLibrary, Driver
from modpla.layout.floorplan.floor import Floor
from modpla.layout.geometry import Box
from modpla.layout.netlist import Instance
from modpla.layout.physical import Site
from modpla.layout.process import Process
from modpla.layout.route.grid import LONGEST_SIDE

BITS_PER_DRIVER = 32  # of a hidden line
MOST_PLACES = 250_000  # checking takes memory in proportion


def line_net(line: int) -> str:
    """It is high when its literal is false."""
    return f"array_lines[{line}]"


def evaluate_net(strip: int) -> str:
    return f"array_evaluate[{strip}]"


class _Tiled(NamedTuple):
    part: ArrayCell
    nets: tuple[str, ...]  # of its pins
    region: Region
    exits: tuple[str | None, ...] = ()  # the nets of those that the periphery takes


class Places(NamedTuple):
    """The two points of each weight bit, by term and then by line or output bit."""

    on: NDArray[np.int64]
    off: NDArray[np.int64]


@dataclass(frozen=True)
class Blocks:
    """The last term is the bottom row, and the sums rise to term 0. Over that lies a spare row."""

    array: MaskArray
    process: Process
    margins: Box

    def __post_init__(self) -> None:
        size = self.array.size
        if (places := size.terms * (self.array.line_count + size.output_bits)) > MOST_PLACES:
            raise InputError(
                f"an array of {size} has {places:,} places for weight bits, over the limit of "
                f"{MOST_PLACES:,}; the compact style keeps only those that are set"
            )

    @property
    def library(self) -> ArrayLibrary:
        if self.process.array is None:
            raise InputError(f"{self.process.name} has no cells for the array style")
        return self.process.array

    @cached_property
    def strips(self) -> list[range]:
        """The lines of each strip of a row."""
        lines = self.array.line_count
        count = -(-lines // self.library.most_lines)
        return [range(lines * k // count, lines * (k + 1) // count) for k in range(count)]

    @cached_property
    def floor(self) -> Floor:
        rows, taps = self.array.size.terms + 1, self._columns[1]
        floor = Floor(self.process, taps[-1] + 1, rows, self.margins, first_taps=taps)
        if max(floor.width, floor.height) > LONGEST_SIDE:
            raise InputError(
                f"the array needs {floor}, over the limit of {LONGEST_SIDE // 1000} µm a side"
            )
        return floor

    @cached_property
    def instances(self) -> list[Instance]:
        return [Instance(part.cell, nets, region) for part, nets, region, _ in self._tiled]

    @cached_property
    def sites(self) -> list[Site]:
        frame, floor = self.process.frame, self.floor
        spans = [
            (floor.x(column), floor.x(column + tiled.part.cell.columns))
            for column, tiled in zip(self._columns[0], self._top_row, strict=True)
        ]
        return [
            Site(Box(left, bottom, right, bottom + frame.height), False, row % 2 == 1)
            for row, bottom in enumerate(floor.row_bottoms[:-1])
            for left, right in spans
        ]

    @cached_property
    def exits(self) -> dict[str, int]:
        """The x of each net that runs on to the periphery."""
        return {
            net: self.floor.x(column) + x
            for column, tiled in zip(self._columns[0], self._top_row, strict=True)
            for net, x in zip(tiled.exits, tiled.part.exits, strict=True)
            if net
        }

    @property
    def feeds(self) -> list[int]:
        pairs = zip(self._columns[0], self._top_row, strict=True)
        return [self.floor.x(c) + t.part.feed for c, t in pairs if t.part.feed is not None]

    @cached_property
    def places(self) -> Places:
        points = [
            [site.point(*place.on), site.point(*place.off)]
            for tiled, site in zip(self._tiled, self.sites, strict=True)
            for place in tiled.part.places
        ]
        by_term = np.reshape(points, (self.array.size.terms, -1, 2, 2))[::-1]
        return Places(by_term[:, :, 0], by_term[:, :, 1])

    @property
    def programmed(self) -> NDArray[np.bool_]:
        """For each place."""
        return np.hstack([self.array.literals, self.array.weight_bits])

    def cuts(self, programmed: NDArray[np.bool_] | bool) -> NDArray[np.int64]:
        """The boxes of the one mask, for these bits."""
        middles = np.where(np.expand_dims(programmed, -1), *self.places).reshape(-1, 2)
        half = self.library.cut.width // 2
        return np.hstack([middles - half, middles + half])

    @cached_property
    def _columns(self) -> tuple[list[int], tuple[int, ...]]:
        """The first column of each cell in a row, and those of the taps."""
        starts, taps, column = [], [0], 1
        for tiled in self._top_row:
            if column + tiled.part.cell.columns - taps[-1] > self.process.frame.tap_columns:
                taps.append(column)
                column += 1
            starts.append(column)
            column += tiled.part.cell.columns
        return starts, (*taps, column)

    @cached_property
    def _top_row(self) -> list[_Tiled]:
        return [*self._row(self.array.size.terms - 1)]

    @cached_property
    def _tiled(self) -> list[_Tiled]:
        return [tiled for row in range(self.array.size.terms) for tiled in self._row(row)]

    def _row(self, row: int) -> Iterator[_Tiled]:
        term, miss = self.array.size.terms - 1 - row, GROUND
        literals = self.array.literals[term].tolist()
        for k, lines in enumerate(self.strips):
            gates = [line_net(line) if literals[line] else GROUND for line in lines]
            nets = (*gates, miss, evaluate_net(k), miss := f"miss{term}_{k}")
            exits = (*map(line_net, lines), evaluate_net(k))
            yield _Tiled(self.library.strip(row, len(lines), k == 0), nets, Region.PLANE, exits)
        yield from self._adders(row, term, miss)

    def _adders(self, row: int, term: int, hidden: str) -> Iterator[_Tiled]:
        """An adder inverts, so odd rows add the complements, and their 0 is the power rail."""
        zero, used = (GROUND, POWER)[row % 2], self.array.groups[-1].stop
        lowest = {used, *(group.start for group in self.array.groups)}
        kind = (Driver.INVERTING, Driver.BUFFERING)[row % 2]
        for bit, is_set in enumerate(self.array.weight_bits[term].tolist()):
            if bit % BITS_PER_DRIVER == 0:
                driver = self.library.driver(row, Driver.REPEATING if bit else kind)
                yield _Tiled(driver, (hidden, hidden := f"hidden{term}_{bit}"), Region.ADDERS)
            is_lowest = bit in lowest
            nets = (
                zero if is_lowest or row == 0 else _carry(term + 1, bit),
                hidden if is_set else zero,
                zero if row == 0 else _sum(term + 1, bit),
                _sum(term, bit),
                _carry(term, bit + 1),
            )
            is_read = bit < used
            exits = nets[3] if is_read else None, _carry(0, bit) if is_read > is_lowest else None
            yield _Tiled(self.library.adder(row, is_lowest), nets, Region.ADDERS, exits)


def _sum(term: int, bit: int) -> str:
    return f"sum{term}_{bit}" if term else f"{SUMS}[{bit}]"


def _carry(term: int, into: int) -> str:
    return f"carry{term}_{into}" if term else f"{CARRIES}[{into}]"
