"""The compact style: from a circuit to a placed and routed macro."""

from dataclasses import dataclass

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError
from modpla.chip.progress import Progress, silent
from modpla.layout.assembly import assemble
from modpla.layout.floorplan.fitting import Brief, Target, first_placement, fitting_floors
from modpla.layout.floorplan.sizing import Outline
from modpla.layout.floorplan.tile import tile_outline
from modpla.layout.macro import Macro
from modpla.layout.place.buffering import derated
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.route.detailed import route_in_detail
from modpla.layout.route.grid import LONGEST_SIDE
from modpla.layout.route.repair import repair

MOST_EFFORT = 100
ROUTING_ATTEMPTS = 12
REBUFFERINGS = 6  # after which a weak net is left for the checks to report


@dataclass(frozen=True)
class LayoutOptions:
    """`width` and `height` are in microns."""

    effort: int = 1
    width: float | None = None
    height: float | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.effort <= MOST_EFFORT:
            raise InputError(f"the effort must be from 1 to {MOST_EFFORT}, but is {self.effort}")
        for name, side in (("width", self.width), ("height", self.height)):
            if side is not None and not 1 <= side <= LONGEST_SIDE // 1000:
                raise InputError(
                    f"the {name} must be from 1 to {LONGEST_SIDE // 1000} µm, but is {side:g}"
                )

    def outline(self, grid: int) -> Outline:
        """The sides, rounded down to the manufacturing grid."""
        width, height = (
            None if side is None else round(side * 1000) // grid * grid
            for side in (self.width, self.height)
        )
        return Outline(width, height)


def lay_out(
    circuit: Circuit,
    options: LayoutOptions | None = None,
    progress: Progress = silent,
    process: Process = DEFAULT_PROCESS,
) -> Macro:
    """Raises InputError if the circuit does not fit the sides that `options` gives."""
    options = options or LayoutOptions()
    outline = options.outline(process.rules.grid)
    return place_and_route(Brief(circuit, process, outline, options.effort, progress))


def lay_out_tile(
    circuit: Circuit, tiles: str, progress: Progress = silent, process: Process = DEFAULT_PROCESS
) -> Macro:
    """Raises InputError if the circuit does not fit a Tiny Tapeout tile of this size."""
    return place_and_route(Brief(circuit, process, tile_outline(process, tiles), 1, progress))


def place_and_route(brief: Brief) -> Macro:
    """Floorplan, global placement, buffering, detailed placement, routing and repair."""
    placement = first_placement(brief)
    target, rebufferings = Target.of(placement, brief), 0
    for _ in range(ROUTING_ATTEMPTS):
        fits = fitting_floors(placement, target, brief)
        for fit in fits:
            brief.progress(f"routing {fit.placement.floor}")
            if routes := route_in_detail(fit.plan, fit.ohm_prices, brief.effort):
                break
        else:
            if target.is_missed(fit):
                break
            placement, target = fit.placement, target.loosened(fit)
            continue
        brief.progress("repairing")
        routes, weak_nets = repair(routes, brief.effort)
        if not weak_nets or rebufferings == REBUFFERINGS:
            return assemble(brief.circuit, routes)
        placement, target = derated(fit.placement, weak_nets), target.kept(fit)
        rebufferings += 1
    raise brief.unroutable()
