"""The search for the smallest floor on which a circuit places and routes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError
from modpla.layout import cells
from modpla.layout.design import Netlist, Pin
from modpla.layout.drivers import with_drivers, without_drivers
from modpla.layout.floor import Floor
from modpla.layout.knobs import E
from modpla.layout.mapping import map_circuit
from modpla.layout.place.placer import Placement, Schedule, place
from modpla.layout.route.grid import LARGEST_AREA, LONGEST_SIDE
from modpla.layout.route.router import Router, Routes
from modpla.layout.sizing import Needs, Outline, plan_floor

STRIP_LENGTHS = (cells.MOST_LITERALS, 8, 6, 5)
ATTEMPTS = 40


class Fit(NamedTuple):
    placement: Placement
    routes: Routes


@dataclass(frozen=True)
class Job:
    circuit: Circuit
    wrap: Callable[[Netlist], Netlist]  # adds whatever lies between the circuit and the ports
    outline: Outline
    fixed_pins: Mapping[str, Pin]
    effort: float
    progress: Callable[[str], None]

    def fit(self) -> Fit:
        """Raises InputError if the outline is too small."""
        placement, needs = self._arrange()
        best, needs = self._settle(placement, needs)
        # The patient get more tries, each on a smaller floor.
        for _ in range(int(np.log2(self.effort) * 2)):
            needs = needs.grown(wires=0.975)
            floor = plan_floor(needs, self.outline)
            if floor.area < best.placement.floor.area:
                placement = self._refine(best.placement, floor)
                if not placement.is_legal or not (smaller := self._route(self._router(placement), placement)):
                    break
                best = smaller
        return best

    def _arrange(self) -> tuple[Placement, Needs]:
        """Finds each cell's neighbourhood, and then gives the lines their drivers."""
        self.progress("placing")
        netlist = self._map(STRIP_LENGTHS[0])
        packed = self._floor(self._needs(netlist))
        draft = self._anneal(netlist, packed, Schedule(0.2, 0.01, 200), merged=False)
        floor = self._floor(self._needs(netlist, draft, E("DR", 0.8)))
        wired = plan_floor(self._needs(netlist, draft, E("DR", 0.8)), Outline()).area
        spare = wired / plan_floor(self._needs(netlist), Outline()).area
        self.progress(f"spare {spare:.2f} {draft.demand.across:.0f} {draft.demand.along:.0f}")
        # Room that the wires need anyway can hold cells that shorten them.
        is_loose = spare > E("LOOSE", 1.3)
        for longest in STRIP_LENGTHS[1:] if is_loose else ():
            split = self._map(int(E("K", longest)))
            needs = self._needs(split, draft, E("DR", 0.8) * 0.92)
            if needs.cell_columns < E("KS", 0.55) * spare * self._needs(self._map(16)).cell_columns:
                if self._holds(plan_floor(needs.grown(cells=1.15), self.outline)):
                    netlist, floor = split, self._floor(needs)
        schedule = Schedule(E("T0", 0.15), E("T1", 0.02), (E("M1L", 4000) if is_loose else E("M1", 1500)) * self.effort)
        placement = self._anneal(netlist, floor, schedule, is_loose)

        _, lines = without_drivers(netlist)
        apart = E("APART", 30) if is_loose else np.inf
        driven, spots = with_drivers(placement.netlist, lines, placement.spots, apart)
        return replace(placement, netlist=driven, spots=spots), self._needs(driven, placement)

    def _settle(self, placement: Placement, needs: Needs) -> tuple[Fit, Needs]:
        """Resizes the floor until the cells and the wires just fit."""
        may_shrink, full = 1, E("FULL", 0.9)
        for attempt in range(ATTEMPTS):
            floor = self._floor(needs)
            refined = self._refine(placement, floor, attempt)
            if not refined.is_legal:
                self.progress("illegal")
                needs = needs.grown(cells=1.01 + attempt / 200)
                continue
            placement, router = refined, self._router(refined)
            across, along = np.multiply(needs.tracks(floor), router.fullness) / full
            self.progress(f"est {refined.demand.across:.0f} {refined.demand.along:.0f} full {np.round(router.fullness, 3)} HU {refined.demand.across / across:.2f} VU {refined.demand.along / along:.2f} rows {floor.rows} ch {sum(floor.channels)} cells {needs.cell_columns:.0f}")
            needs = replace(needs, across=across, along=along)
            if may_shrink and plan_floor(needs, self.outline).area < 0.95 * floor.area:
                may_shrink -= 1
                continue
            may_shrink = 0
            if E("SAVE", 0):
                raise KeyError(placement)
            if max(router.fullness) < full * 1.03:
                if fit := self._route(router, placement):
                    return fit, needs
                full = min(full, max(router.fullness)) / 1.04
                needs = replace(needs, across=across, along=along).grown(cells=1.02, wires=E("FULL", 0.9) / full)
            if plan_floor(needs, self.outline) == floor and self.outline.width and self.outline.height:
                break
        raise self._misfit("its wires need more room")

    def _map(self, longest_strip: int) -> Netlist:
        return self.wrap(map_circuit(self.circuit, longest_strip))

    def _needs(self, netlist: Netlist, like: Placement | None = None, scale: float = 1) -> Needs:
        needs = Needs.of(netlist, len({*netlist.inputs, *netlist.outputs} - self.fixed_pins.keys()))
        if like is None:
            return needs
        across, along = like.demand.across / E("HU", 0.8), like.demand.along / E("VU", 0.66)
        return replace(needs, across=across * scale, along=along * scale)

    def _holds(self, floor: Floor) -> bool:
        width, height = self.outline.width or floor.width, self.outline.height or floor.height
        return floor.width <= width and floor.height <= height

    def _floor(self, needs: Needs) -> Floor:
        floor = plan_floor(needs, self.outline)
        if not self._holds(floor):
            raise self._misfit(f"its cells alone need {_size(floor)}")
        if max(floor.width, floor.height) > LONGEST_SIDE or floor.routed_area > LARGEST_AREA:
            raise InputError(
                f"{self.circuit.name} needs {_size(floor)}, over the limit of "
                f"{LONGEST_SIDE // 1000} µm a side and {LARGEST_AREA / 1e12:g} mm²"
            )
        return floor

    def _misfit(self, reason: str) -> InputError:
        return InputError(f"{self.circuit.name} does not fit the outline: {reason}")

    def _anneal(self, netlist: Netlist, floor: Floor, schedule: Schedule, merged: bool) -> Placement:
        core, lines = without_drivers(netlist)
        spots = np.random.default_rng(0).random((len(core.instances), 2))
        return place(self.circuit, core, floor, spots, self.fixed_pins, schedule, lines if merged else {})

    def _refine(self, placement: Placement, floor: Floor, attempt: int = 1) -> Placement:
        self.progress(f"placing on {_size(floor)} {floor.area / 1e6:.0f}")
        schedule = Schedule(E("T2", 0.025), None, (E("M3", 500) if attempt else E("M2", 1000)) * self.effort)
        return place(placement.circuit, placement.netlist, floor, placement.spots, self.fixed_pins, schedule, {})

    def _router(self, placement: Placement) -> Router:
        return Router(placement.netlist, placement.sites, placement.floor, self.fixed_pins)

    def _route(self, router: Router, placement: Placement) -> Fit | None:
        self.progress("routing")
        routes = router.finish(self.effort)
        return routes and Fit(placement, routes)


def _size(floor: Floor) -> str:
    return f"{floor.width / 1000:.1f} by {floor.height / 1000:.1f} µm"
