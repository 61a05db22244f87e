"""The straps follow the current of the strips, wherever those are placed."""

import numpy as np
import pytest

from modpla.chip.circuit import Region
from modpla.layout.floorplan.floor import Floor, tight_margins
from modpla.layout.floorplan.straps import ground_rise, strapped
from modpla.layout.geometry import Box
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.physical import Site
from modpla.layout.place import Placement
from modpla.layout.process.sky130 import SKY130

FRAME, STRIP = SKY130.frame, SKY130.library.strips[4]
FLOOR = Floor(SKY130, 6 * FRAME.tap_columns, 40, tight_margins(FRAME))


def strips_at(places):
    """Each place is a row and a column."""
    box = Box(0, 0, STRIP.columns * FRAME.pitch, FRAME.height)
    sites = [Site(FLOOR.in_row(row, column, box), False, row % 2 == 1) for row, column in places]
    strips = (Instance(STRIP, STRIP.pins, Region.PLANE),) * len(sites)
    netlist = Netlist("strips", (), (), strips, process=SKY130)
    return Placement(netlist, FLOOR, np.zeros((len(sites), 2)), tuple(sites))


def test_one_strip_lifts_its_rail_as_ohms_law_says():
    # It lies past the first strap, with the VGND strap at the far end in parallel.
    middle = FLOOR.columns // 2
    ohms_to_each_end = middle * FRAME.pitch / 230 * 0.125 + 4.5 / 2
    placement = strips_at([(0, middle - STRIP.columns // 2)])
    assert ground_rise(placement) == pytest.approx(0.22e-3 * ohms_to_each_end / 2, rel=0.01)


def test_the_same_strips_need_more_straps_when_they_crowd_on_one_rail():
    columns = range(1, FLOOR.columns - STRIP.columns, STRIP.columns)
    crowded = strips_at([(row, column) for row in (1, 2) for column in columns])
    spread = strips_at([(k % FLOOR.rows, column) for k, column in enumerate([*columns, *columns])])
    assert strapped(spread).floor == FLOOR
    assert len(strapped(crowded).floor.straps) > len(FLOOR.straps)
    assert ground_rise(strapped(crowded)) < 0.13 < ground_rise(crowded)
    assert strapped(crowded).sites == crowded.sites
