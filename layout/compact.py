"""The compact style: the steps from a circuit to a placed and routed macro."""

from modpla.layout.assembly import assemble
from modpla.layout.floorplan.fitting import Brief, Target, first_placement, fitting_floors
from modpla.layout.physical import Macro
from modpla.layout.place.buffering import derated
from modpla.layout.route.detailed import route_in_detail
from modpla.layout.route.repair import repair

ROUTING_ATTEMPTS = 12
REBUFFERINGS = 8  # after which a weak net is left for the checks to report
SINGLE_REBUFFERINGS = 4  # after which, since each only moves the weakness, all suspects are derated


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
        if rebufferings == SINGLE_REBUFFERINGS:
            cells = fit.placement.netlist.instances
            weak_nets |= {net for i in cells if i.cell.clocks for net in i.nets[:-1]}
        placement, target = derated(fit.placement, weak_nets), target.kept(fit)
        rebufferings += 1
    raise brief.unroutable()
