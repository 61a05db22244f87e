"""The search for the smallest floor on which a circuit places and routes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError
from modpla.chip.progress import Progress
from modpla.layout.floorplan.floor import Floor
from modpla.layout.floorplan.sizing import Needs, Outline, plan_floor
from modpla.layout.floorplan.straps import strapped
from modpla.layout.mapping import map_circuit
from modpla.layout.netlist import Netlist
from modpla.layout.place import Placement
from modpla.layout.place.buffering import buffer
from modpla.layout.place.detailed import Schedule, place_in_detail
from modpla.layout.place.estimate import ohm_prices, timed, track_needs
from modpla.layout.place.spreading import place_globally, scattered
from modpla.layout.process import Process
from modpla.layout.route.coarse import RoutePlan, route_globally
from modpla.layout.route.grid import LARGEST_AREA, LONGEST_SIDE

DRAFT_STEPS, GLOBAL_STEPS = 60, 300
TIMED_START = 0.5  # the share of global placement that is not repeated once there is timing
FIRST_ANNEAL = Schedule(hot=0.04, moves_per_cell=1600)
LATER_ANNEAL = Schedule(hot=0.02, moves_per_cell=400)

# How full the coarse routes may be for the router to finish in good time, by area in µm².
AREAS, ROUTABLE = (4e3, 12e3, 33e3, 130e3, 500e3), (1.08, 1.00, 0.93, 0.90, 0.75)
FULLER_BY_EFFORT = 0.015  # for each doubling
LOOSENING = 1.04  # of the tracks, after a floor has failed to route
MORE_ROOM = 1.02  # for the cells, likewise
# The most by which the coarse routes may miss that, in one direction and on average.
MOST_EXCESS, MEAN_EXCESS = 1.03, 1.015
LAST_CHANCE = 1.12  # the same, for a floor that is routed because the outline allows no other
ROOMY = 0.96  # a floor this far under it is worth another try
CAUTION = 1.06  # more tracks on the first floor, where a second would take long
WORTH_A_TRY = 1.01  # the least gain in area
DAMPING = 0.65  # more tracks also mean fewer detours, which makes up for part of an excess
KEPT_ROOM = 0.96  # past this, new drivers have taken the columns that diodes and pins need
FLOOR_ATTEMPTS = 30
CELLS_TRIED, MOST_TRIES = 8000, 3  # small circuits can afford to try more floors
# A floor that the outline keeps too small counts as a miss for each of these that it exceeds.
MISSES, MOST_MISSES = (1, 1.15, 1.2, 1.3), 4
SETTLING = 1.3  # by which a first placement may improve, once its drivers are sited anew

# Past this ratio of the draft's area to that of its cells, shorter strips are spent to save wire.
WIRE_LIMITED = 1.3
SHORTER_STRIPS = (8, 6, 5, 4)
SPENT_ON_STRIPS = 0.15  # as a share of the cells
BUSY_LINE = 30  # literals; it runs everywhere, however short the strips are


@dataclass(frozen=True)
class Brief:
    circuit: Circuit
    process: Process
    outline: Outline
    effort: int
    progress: Progress
    completed: Callable[[Netlist], Netlist] = lambda netlist: netlist  # adds any further cells

    def netlist(self, longest_strip: int | None = None) -> Netlist:
        return self.completed(map_circuit(self.circuit, self.process, longest_strip))

    def floor(self, needs: Needs) -> Floor:
        """Raises InputError if the outline is too small."""
        floor = plan_floor(needs, self.outline)
        if not self.outline.holds(floor):
            raise self._misfit(f"its cells alone need {floor}")
        if max(floor.width, floor.height) > LONGEST_SIDE or floor.routed_area > LARGEST_AREA:
            raise InputError(
                f"{self.circuit.name} needs {floor}, over the limit of "
                f"{LONGEST_SIDE // 1000} µm a side and {LARGEST_AREA / 1e12:g} mm²"
            )
        return floor

    def unroutable(self) -> InputError:
        if self.outline.width or self.outline.height:
            return self._misfit("its wires need more room")
        return InputError(f"{self.circuit.name} could not be routed; try a higher effort")

    def _misfit(self, reason: str) -> InputError:
        return InputError(f"{self.circuit.name} does not fit the outline: {reason}")


class Fit(NamedTuple):
    placement: Placement
    plan: RoutePlan
    needs: Needs  # with the tracks that this floor has

    @property
    def ohm_prices(self) -> dict[str, float]:
        return ohm_prices(self.placement)


class Target(NamedTuple):
    """What the next floor must offer, and how full its coarse routes may be."""

    needs: Needs
    fullness: float
    tries: float = 0  # floors, before the smallest that fits is taken

    @staticmethod
    def of(placement: Placement, brief: Brief) -> "Target":
        microns = placement.floor.routed_area / 1e6
        fullness = float(np.interp(np.log(microns), np.log(AREAS), ROUTABLE))
        fullness *= 1 + FULLER_BY_EFFORT * np.log2(brief.effort)
        tries = CELLS_TRIED * brief.effort // len(placement.spots)
        needs = _needs(placement, brief.outline, fullness / (1 if tries else CAUTION))
        return Target(needs, fullness, min(tries, MOST_TRIES * brief.effort**0.5))

    def excess(self, fit: Fit) -> np.ndarray:
        """Across and along."""
        return np.array(fit.plan.fullness) / self.fullness

    def is_missed(self, fit: Fit) -> bool:
        excess = self.excess(fit)
        return bool(excess.max() > MOST_EXCESS or excess.mean() > MEAN_EXCESS)

    def adapted(self, fit: Fit) -> "Target":
        """With the tracks that would bring those coarse routes to this fullness."""
        across, along = (fit.needs.across, fit.needs.along) * self.excess(fit) ** DAMPING
        return self._replace(needs=replace(fit.needs, across=across, along=along))

    def loosened(self, fit: Fit) -> "Target":
        fullness = min(self.fullness, max(fit.plan.fullness)) / LOOSENING
        looser = Target(fit.needs, fullness).adapted(fit)
        return looser._replace(needs=looser.needs.grown(MORE_ROOM))

    def kept(self, fit: Fit) -> "Target":
        return Target(fit.needs, self.fullness)


def first_placement(brief: Brief) -> Placement:
    """Maps the circuit, places it globally, and times it with its buffers."""
    brief.progress("placing")
    netlist = brief.netlist()
    packed = Needs.of(netlist, brief.outline)
    draft = place_globally(scattered(netlist, brief.floor(packed)), DRAFT_STEPS)
    wired = _needs(draft, brief.outline, 1)
    if plan_floor(wired, Outline()).area > WIRE_LIMITED * plan_floor(packed, Outline()).area:
        netlist = _with_shorter_strips(brief) or netlist
    floor = brief.floor(
        replace(Needs.of(netlist, brief.outline), across=wired.across, along=wired.along)
    )
    steps = int(GLOBAL_STEPS * brief.effort**0.5)
    placement = timed(buffer(place_globally(scattered(netlist, floor), steps)))
    return timed(buffer(place_globally(placement, steps, TIMED_START)))


def fitting_floors(placement: Placement, target: Target, brief: Brief) -> list[Fit]:
    """Resizes the floor until the cells and the coarse routes just fit. Smallest first."""
    fits: list[Fit] = []
    nearest, least_excess = [], LAST_CHANCE
    misses, schedule = 0, LATER_ANNEAL if placement.sites else FIRST_ANNEAL
    for attempt in range(FLOOR_ATTEMPTS):
        floor = brief.floor(target.needs)
        if misses >= MOST_MISSES or (fits and fits[0].plan.floor.area < WORTH_A_TRY * floor.area):
            break
        brief.progress(f"placing on {floor}")
        buffered = buffer(placement.on(floor))
        needs = target.needs.of_cells(buffered.netlist)
        if not needs.fit_rows(floor) or floor.sites < KEPT_ROOM * brief.floor(needs).sites:
            target = target._replace(needs=needs)
            continue
        placement = place_in_detail(buffered, schedule, brief.effort)
        hope, schedule = SETTLING if schedule is FIRST_ANNEAL else 1, LATER_ANNEAL
        if placement.sites is None:
            target = target._replace(needs=needs.grown(1.01 + attempt / 200))
            continue
        sites, placement = placement.sites, strapped(placement)
        plan = route_globally(placement.netlist, sites, placement.floor)
        fit = Fit(placement, plan, needs.as_offered(floor))
        excess, target = target.excess(fit), target.adapted(fit)
        if not target.is_missed(fit):
            fits.insert(0, fit)
        else:
            if excess.max() < least_excess:
                nearest, least_excess = [fit], excess.max()
            lasting = (excess * _is_cramped(target.needs, brief)).max() / hope
            misses += int(np.digitize(lasting, MISSES))
        if fits and attempt + 1 >= target.tries + (excess.max() < ROOMY):
            break
    if not fits and not nearest:
        raise brief.unroutable()
    return fits or nearest


def _is_cramped(needs: Needs, brief: Brief) -> np.ndarray:
    """Across and along, whether the outline keeps the floor from having the tracks."""
    offered = needs.tracks(brief.floor(needs))
    return np.less(offered, (needs.across, needs.along))


def _needs(placement: Placement, outline: Outline, fullness: float) -> Needs:
    across, along = track_needs(placement) / min(fullness, 1)
    return replace(Needs.of(placement.netlist, outline), across=across, along=along)


def _with_shorter_strips(brief: Brief) -> Netlist | None:
    """Halving long strips always pays. Shorter ones pay while they add few cells."""
    inputs = [signal for row in brief.circuit.rows for signal in row.inputs]
    chosen, most = None, None
    for longest in SHORTER_STRIPS if len(inputs) < BUSY_LINE * len(set(inputs)) else ():
        netlist = brief.netlist(longest)
        needs = Needs.of(netlist, brief.outline)
        most = most or needs.cell_columns * (1 + SPENT_ON_STRIPS)
        roomy = plan_floor(needs.grown(1 + SPENT_ON_STRIPS), brief.outline)
        if needs.cell_columns > most or not brief.outline.holds(roomy):
            break
        chosen = netlist
    return chosen
