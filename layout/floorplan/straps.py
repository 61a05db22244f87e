"""Sets the straps as close as the placed strips need, which all switch at the same moment."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded

from modpla.layout.cells import GROUND
from modpla.layout.floorplan.supply import LEAST_VIAS
from modpla.layout.place import Placement
from modpla.layout.timing.supply import MOST_DROP

RAILS_SHARE = 2 / 3  # of the drop allowed; contacts, straps and feeds take up to about a quarter


def strapped(placement: Placement) -> Placement:
    """Straps run over the taps, so adding some moves no cell."""
    floor = placement.floor
    allowed = RAILS_SHARE * MOST_DROP * floor.process.corners.fast.volts
    while floor.segments_fed > 1 and ground_rise(placement) > allowed:
        floor = replace(floor, closer_straps=floor.closer_straps + 1)
        placement = replace(placement, floor=floor)
    return placement


def ground_rise(placement: Placement) -> float:
    """The most volts on any VGND rail. VPWR moves far less, as the precharge is weak."""
    floor, process = placement.floor, placement.floor.process
    frame, stack, rail = process.frame, process.stack, process.frame.rails[-1]
    rail_numbers = {y: number for number, y in enumerate(floor.rails)}
    strips = {*process.library.strips.values()}
    amps = np.zeros((floor.columns, len(rail_numbers)))
    for instance, site in zip(placement.netlist.instances, placement.sites or (), strict=True):
        if instance.cell in strips:
            column = ((site.box.left + site.box.right) // 2 - floor.x(0)) // frame.pitch
            y = site.box.top if site.mirror_y else site.box.bottom
            amps[column, rail_numbers[y]] += stack.strip_milliamps / 1000

    # Every rail is the same ladder: a resistor for each column, and a joint at each strap.
    along = (rail.top - rail.bottom) / frame.pitch / process.conductors[rail.layer].sheet_ohms
    own = np.r_[along, np.full(floor.columns - 2, 2 * along), along]
    joints = [column for column, supply in floor.straps.items() if supply == GROUND]
    own[joints] += LEAST_VIAS / process.cuts[stack.vias[stack.pin_level].cut].ohms
    return float(solveh_banded([np.full(floor.columns, -along), own], amps).max())
