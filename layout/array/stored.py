"""The programmable chip as two regular blocks: each term's cells abut in a few rows of its own.

What many terms share, such as the drivers of the input lines, lies in a band of rows across them.
The router draws the wires, so any process's library will do.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from modpla.chip.hdl.image import ArraySize
from modpla.layout.array.packing import deal, pack
from modpla.layout.array.terms import SHARED, Terms
from modpla.layout.assembly import assemble
from modpla.layout.compact import REBUFFERINGS, place_and_route
from modpla.layout.floorplan.fitting import Brief
from modpla.layout.floorplan.floor import Floor, tight_margins
from modpla.layout.floorplan.sizing import NARROWEST, Needs, framed
from modpla.layout.geometry import Box
from modpla.layout.netlist import Netlist
from modpla.layout.physical import Macro, Site
from modpla.layout.place import Placement
from modpla.layout.place.buffering import buffer, derated
from modpla.layout.place.estimate import ohm_prices
from modpla.layout.route.coarse import route_globally
from modpla.layout.route.detailed import Routes, route_in_detail
from modpla.layout.route.repair import repair

TERMS_PER_BAND = 32
# The rows of a term, unless the outline decides. Its wires do not fit in one, and tangle in many.
FOLDS = 2, 4
FEEDS = 7  # even on a low floor: a chip of few terms is fast, and may write all its cells at once
MOST_STRETCH = 1.25  # of a term that is shorter than its rows
BAND_FILL = 0.9
# Tried in turn: the tracks of the channels around a band's rows, and of those between terms.
CHANNELS = ((2, 0), (3, 0), (4, 0), (4, 1), (6, 2), (8, 4), (12, 8), (20, 16))
HOPELESS = 1.35  # the fullness of coarse routes past which even so regular a layout fails


def lay_out_stored(brief: Brief, size: ArraySize) -> Macro:
    """Where regular rows do not suit the outline, the cells are placed freely.

    Raises InputError if that does not fit either.
    """
    brief.progress("placing")
    draft = _Rows(brief, size, brief.netlist()).draft()
    for _ in range(REBUFFERINGS + 1):
        draft = buffer(draft)
        if not (routed := _route(_Rows(brief, size, draft.netlist))):
            return place_and_route(brief)
        routes, weak_nets = repair(routed, brief.effort)
        if not weak_nets:
            break
        draft = derated(draft, weak_nets)
    return assemble(brief.circuit, routes)


def _route(rows: "_Rows") -> Routes | None:
    for placement in rows.placements():
        assert placement.sites
        rows.brief.progress(f"routing {placement.floor}")
        plan = route_globally(placement.netlist, placement.sites, placement.floor)
        if max(plan.fullness) < HOPELESS and (
            routes := route_in_detail(plan, ohm_prices(placement), rows.brief.effort)
        ):
            return routes
    return None


@dataclass(frozen=True)
class _Rows:
    brief: Brief
    size: ArraySize
    netlist: Netlist

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.brief.circuit, self.netlist, self.size)

    @cached_property
    def widths(self) -> NDArray[np.int64]:
        return np.array([instance.cell.columns for instance in self.netlist.instances])

    def draft(self) -> Placement:
        """Near enough for buffering."""
        floor, _, columns = self._packed_terms
        ys = 1 - (self.terms.term + 0.5) / self.size.terms
        shares = self.terms.with_shared(np.column_stack([columns / floor.columns, ys]))
        return Placement(self.netlist, floor, shares * floor.core_microns)

    def placements(self) -> Iterator[Placement]:
        """With ever more channels, while the outline holds them."""
        floor, rows, columns = self._packed_terms
        rows, columns, term = rows.copy(), columns.copy(), self.terms.term
        fold, bands = floor.rows // self.size.terms, -(-self.size.terms // TERMS_PER_BAND)
        xs, ys = self.terms.with_shared(np.column_stack([columns + self.widths / 2, rows])).T
        band_of = (ys * bands / floor.rows).astype(int)
        in_bands: list[int] = []  # their rows
        for band in range(bands):
            cells = np.flatnonzero((term == SHARED) & (band_of == band))
            first = fold * round(self.size.terms * (band + 0.5) / bands) + len(in_bands)
            cells = cells[np.argsort(xs[cells], kind="stable")]
            height, own_rows, columns[cells] = self._packed_band(cells, xs, floor)
            rows[(term != SHARED) & (rows >= first)] += height
            rows[cells] = first + own_rows
            in_bands += range(first, first + height)

        term_ends = {int(rows[term == t].max()) for t in range(self.size.terms)}
        height = floor.rows + len(in_bands)
        floor = replace(floor, rows=height, least_feeds=min(FEEDS, -(-height // 2)))
        for around, between in CHANNELS:
            channels = tuple(
                around if {row, row + 1} & {*in_bands} else between * (row in term_ends)
                for row in range(floor.rows - 1)
            )
            if not self.brief.outline.holds(routed := replace(floor, channels=channels)):
                return
            yield self._placed(framed(routed, self.brief.outline), rows, columns)

    @cached_property
    def _packed_terms(self) -> tuple[Floor, NDArray, NDArray]:
        """A floor without the bands, and the row and first column of each cell of a term."""
        process, outline, frame = self.brief.process, self.brief.outline, self.brief.process.frame
        self.brief.floor(
            Needs.of(self.netlist, outline)
        )  # refuses an outline that is far too small
        longest = np.bincount(self.terms.term + 1, self.widths)[1:].max()
        margins = outline.margins or tight_margins(frame)
        least = max(NARROWEST, int(self.widths.max()) + 2)
        most = (outline.height or np.inf) // frame.height // (self.size.terms + 2)
        if outline.width:
            columns = max((outline.width - margins.left - margins.right) // frame.pitch, least)
            shapes = (
                (columns, fold)
                for fold in count(max(ceil(longest / columns), int(min(FOLDS[0], most))))
            )
        else:
            square = round(sqrt(longest * frame.pitch / frame.height / self.size.terms))
            fold = int(max(1, min(np.clip(square, *FOLDS), most)))
            shapes = ((columns, fold) for columns in count(max(int(longest / fold), least)))
        while True:
            columns, fold = next(shapes)
            rows = fold * self.size.terms
            floor = Floor(process, columns, rows, margins, fixed_pins=outline.fixed_pins)
            if places := self._pack_terms(floor, fold, longest):
                return floor, *places

    def _pack_terms(
        self, floor: Floor, fold: int, longest: float
    ) -> tuple[NDArray, NDArray] | None:
        """All terms are stretched alike, so that their cells line up."""
        rows, columns = np.zeros((2, len(self.widths)), int)
        stretch = min(floor.columns * fold / longest, MOST_STRETCH)
        for term in reversed(range(self.size.terms)):
            dealt = deal(self.terms.units(term), self.widths.tolist(), fold)
            for row, cells in enumerate(dealt, (self.size.terms - 1 - term) * fold):
                widths = self.widths[cells]
                evenly = (np.cumsum(widths) - widths / 2) * stretch
                if (starts := pack(widths.tolist(), evenly.tolist(), floor.segments)) is None:
                    return None
                rows[cells], columns[cells] = row, starts
        return rows, columns

    def _packed_band(
        self, cells: NDArray, xs: NDArray, floor: Floor
    ) -> tuple[int, NDArray, NDArray]:
        """How many rows the cells take, and the row and first column of each."""
        widths, wanted = self.widths[cells], xs[cells]
        rows, columns = np.zeros((2, len(cells)), int)
        height = max(ceil(widths.sum() / floor.free_columns / BAND_FILL), 1)
        while True:
            dealt = deal([[k] for k in range(len(cells))], widths.tolist(), height)
            packed = [
                pack(widths[own].tolist(), wanted[own].tolist(), floor.segments) for own in dealt
            ]
            if None not in packed:
                break
            height += 1
        for row, (own, starts) in enumerate(zip(dealt, packed, strict=True)):
            rows[own], columns[own] = row, starts
        return height, rows, columns

    def _placed(self, floor: Floor, rows: NDArray, columns: NDArray) -> Placement:
        frame, is_mirrored = floor.frame, np.zeros(len(rows), bool)
        is_mirrored[self.terms.masks[:, 1::2]] = True  # so that both of a pair face their gate
        places = (part.tolist() for part in (rows, columns, self.widths, is_mirrored))
        sites = tuple(
            Site(
                floor.in_row(row, column, Box(0, 0, width * frame.pitch, frame.height)),
                flip,
                row % 2 == 1,
            )
            for row, column, width, flip in zip(*places, strict=True)
        )
        middles = floor.in_core(floor.x(columns + self.widths / 2), floor.row_centres[rows])
        return Placement(self.netlist, floor, np.column_stack(middles), sites)
