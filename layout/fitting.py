"""The search for the smallest floor on which a circuit places and routes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError
from modpla.layout.floorplan.floor import Floor
from modpla.layout.floorplan.sizing import Needs, Outline, plan_floor
from modpla.layout.macro import Pin
from modpla.layout.mapping import map_circuit
from modpla.layout.netlist import Netlist
from modpla.layout.place.drivers import with_drivers, without_drivers
from modpla.layout.place.placer import Placement, Schedule, place
from modpla.layout.process import Process
from modpla.layout.route.grid import LARGEST_AREA, LONGEST_SIDE
from modpla.layout.route.router import Router, Routes

# The placer's count of wires across and along, for each track that they turn out to need.
WIRES_PER_TRACK = 0.77, 0.66
CALIBRATED = 0.92  # the fullness of the coarse routes that those figures give
# How full the coarse routes may be for the router to finish in good time, by area in µm².
AREAS, ROUTABLE = (4e3, 12e3, 33e3, 130e3, 500e3), (1.03, 0.97, 0.92, 0.89, 0.82)
# Past this ratio of the draft's area to that of its cells, cells are spent to save wire:
WIRE_LIMITED = 1.3
SHORTER_STRIPS = (8, 6, 5, 4)
SPENT_ON_STRIPS = 0.15  # as a share of the cells
BUSY_LINE = 30  # literals; it runs everywhere, however short the strips are
LOCAL_INVERSION = 40  # microns between loads, past which each inverts its line for itself
ROUTING_ATTEMPTS = 8
FLOOR_ATTEMPTS = 30  # before each of them
MOST_MISSES = 4  # floors that lack tracks in a direction in which the outline is fixed


class Fit(NamedTuple):
    placement: Placement
    routes: Routes


class _Candidate(NamedTuple):
    placement: Placement
    router: Router

    def needs(self, needs: Needs, routable: float, damping: float = 1) -> Needs:
        """With the tracks that would bring the coarse routes to that fullness."""
        excess = np.array(self.router.fullness) / routable
        across, along = needs.tracks(self.placement.floor) * excess**damping
        return replace(needs, across=across, along=along)


@dataclass(frozen=True)
class Job:
    circuit: Circuit
    process: Process
    wrap: Callable[[Netlist], Netlist]  # adds whatever lies between the circuit and the ports
    outline: Outline
    fixed_pins: Mapping[str, Pin]
    effort: int
    progress: Callable[[str], None]

    def fit(self) -> Fit:
        """Raises InputError if the outline is too small."""
        placement = self._arrange()
        needs = self._needs(placement.netlist, placement)
        floor = self._floor(needs)
        routable = float(np.interp(np.log(floor.routed_area / 1e6), np.log(AREAS), ROUTABLE))
        routable *= 1 + 0.015 * np.log2(self.effort)
        slack = max(CALIBRATED / routable, 1)
        needs = replace(needs, across=needs.across * slack, along=needs.along * slack)
        # Small circuits can afford to try more floors.
        tries = min(8000 * self.effort // len(placement.spots), 5 * self.effort**0.5)
        for _ in range(ROUTING_ATTEMPTS):
            candidates, needs = self._try_floors(placement, needs, routable, tries)
            if not candidates:
                break
            for placement, router in candidates:
                self.progress(f"routing {placement.floor}")
                if routes := router.finish(self.effort):
                    return Fit(placement, routes)
            routable = min(routable, max(router.fullness)) / 1.04
            needs, tries = candidates[-1].needs(needs, routable).grown(1.02), 0
        if self.outline.width or self.outline.height:
            raise self._misfit("its wires need more room")
        raise InputError(f"{self.circuit.name} could not be routed; try a higher effort")

    def _arrange(self) -> Placement:
        """Finds each cell's neighbourhood, and then gives the lines their drivers."""
        self.progress("placing")
        netlist = self._map(self.process.library.longest_strip)
        bare = self._needs(netlist)
        draft = self._anneal(netlist, self._floor(bare), Schedule(0.2, 0.01, 200), False)
        wired, packed = (plan_floor(n, Outline()).area for n in (self._needs(netlist, draft), bare))
        is_wire_limited = wired > WIRE_LIMITED * packed
        inputs = [literal.input for row in self.circuit.rows for literal in row.literals]
        if is_wire_limited and len(inputs) < BUSY_LINE * len(set(inputs)):
            netlist = self._shortest_strips() or netlist

        # A better placement needs fewer tracks than the draft, the more so where they are many.
        needs = self._needs(netlist, draft, max((packed / wired) ** 0.2, 0.7))
        schedule = Schedule(0.15, 0.02, (3500 if is_wire_limited else 1500) * self.effort)
        placement = self._anneal(netlist, self._floor(needs), schedule, is_wire_limited)
        apart = LOCAL_INVERSION if is_wire_limited else np.inf
        _, lines = without_drivers(netlist)
        driven, spots = with_drivers(placement.netlist, lines, placement.spots, apart)
        return replace(placement, netlist=driven, spots=spots)

    def _shortest_strips(self) -> Netlist | None:
        """Halving long strips always pays. Shorter ones pay while they add few cells."""
        chosen, most = None, None
        for netlist in map(self._map, SHORTER_STRIPS):
            needs = self._needs(netlist)
            most = most or needs.cell_columns * (1 + SPENT_ON_STRIPS)
            has_room = self._holds(plan_floor(needs.grown(1.15), self.outline))
            if has_room and needs.cell_columns <= most:
                chosen = netlist
        return chosen

    def _try_floors(
        self, placement: Placement, needs: Needs, routable: float, tries: float
    ) -> tuple[list[_Candidate], Needs]:
        """Resizes the floor until the cells and the coarse routes just fit. Smallest first."""
        found: list[_Candidate] = []
        is_fixed = np.array([self.outline.height is not None, self.outline.width is not None])
        misses = 0
        for attempt in range(FLOOR_ATTEMPTS):
            floor = self._floor(needs)
            if misses >= MOST_MISSES or (
                found and found[0].placement.floor.area < 1.015 * floor.area
            ):
                break
            refined = self._refine(placement, floor, 500 if attempt else 1000)
            if not refined.is_legal:
                needs = needs.grown(1.01 + attempt / 200)
                continue
            placement = refined
            router = Router(placement.netlist, placement.sites, floor, self.fixed_pins)
            candidate, excess = _Candidate(placement, router), np.array(router.fullness) / routable
            # A small placement adapts to its new floor, which makes up for part of the excess.
            needs = candidate.needs(needs, routable, damping=0.7 if tries > 1 else 1)
            if excess.max() < 1.03 and excess.mean() < 1.015:
                found.insert(0, candidate)
            else:
                # A wide miss counts as several, so that a hopeless outline is refused soon.
                misses += int(np.digitize((excess * is_fixed).max(), (1, 1.15, 1.2, 1.3)))
            if found and attempt + 1 >= tries + (excess.max() < 0.93):
                break
        return found, needs

    def _map(self, longest_strip: int) -> Netlist:
        return self.wrap(map_circuit(self.circuit, self.process, longest_strip))

    def _needs(self, netlist: Netlist, like: Placement | None = None, share: float = 1) -> Needs:
        needs = Needs.of(netlist, len({*netlist.inputs, *netlist.outputs} - self.fixed_pins.keys()))
        if like is None:
            return needs
        across, along = np.divide((like.demand.across, like.demand.along), WIRES_PER_TRACK) * share
        return replace(needs, across=across, along=along)

    def _holds(self, floor: Floor) -> bool:
        width, height = self.outline.width or floor.width, self.outline.height or floor.height
        return floor.width <= width and floor.height <= height

    def _floor(self, needs: Needs) -> Floor:
        floor = plan_floor(needs, self.outline)
        if not self._holds(floor):
            raise self._misfit(f"its cells alone need {floor}")
        if max(floor.width, floor.height) > LONGEST_SIDE or floor.routed_area > LARGEST_AREA:
            raise InputError(
                f"{self.circuit.name} needs {floor}, over the limit of "
                f"{LONGEST_SIDE // 1000} µm a side and {LARGEST_AREA / 1e12:g} mm²"
            )
        return floor

    def _misfit(self, reason: str) -> InputError:
        return InputError(f"{self.circuit.name} does not fit the outline: {reason}")

    def _anneal(self, netlist: Netlist, floor: Floor, schedule: Schedule, merge: bool) -> Placement:
        """From scratch and without drivers. With `merge`, a line and its complement are one net."""
        core, lines = without_drivers(netlist)
        spots = np.random.default_rng(0).random((len(core.instances), 2))
        merged = lines if merge else {}
        return place(core, floor, spots, self.fixed_pins, schedule, merged)

    def _refine(self, start: Placement, floor: Floor, moves: int) -> Placement:
        self.progress(f"placing on {floor}")
        schedule = Schedule(0.03, None, moves * self.effort)
        return place(start.netlist, floor, start.spots, self.fixed_pins, schedule, {})
