"""Buffering, on placements whose cells are put where the test wants them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from modpla.chip.circuit import Region
from modpla.layout.floorplan.floor import Floor, tight_margins
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.place import Placement
from modpla.layout.place.buffering import CLOCK_FANOUT, INVERTER_FANOUT, buffer, derated
from modpla.layout.place.estimate import cell_loads, estimate_wires, pin_loads, timed
from modpla.layout.process.sky130 import SKY130
from modpla.layout.timing.parasitics import wire_capacitance

CELLS = SKY130.library
FLOOR = Floor(SKY130, 5000, 1000, tight_margins(SKY130.frame))
UNIT = cell_loads(SKY130, CELLS.inverters[1])[0]


def fanned_out(points, inverted=()):
    """A strip at the origin, whose output goes to a gate at each point: some by its complement."""
    strip = Instance(CELLS.strips[1], ("x", "evaluate", "miss"), Region.PLANE)
    gates = [
        Instance(CELLS.gates["inv"], ("hit" if k in inverted else "miss", f"y{k}"), Region.ADDERS)
        for k in range(len(points))
    ]
    pairs = [("clk", "evaluate"), ("miss", "hit")][: 1 + bool(inverted)]
    drivers = [Instance(CELLS.inverters[1], pair, Region.DRIVERS) for pair in pairs]
    netlist = Netlist("net", ("x", "clk"), (), (strip, *gates, *drivers), process=SKY130)
    return Placement(netlist, FLOOR, np.array([(0, 0), *points, *[(0, 0)] * len(pairs)], float))


def drivers_of(placement):
    pairs = zip(placement.netlist.instances, placement.spots, strict=True)
    return {i.nets[1]: (i, spot) for i, spot in pairs if i.region == Region.DRIVERS}


def chain(placement, net):
    """The net at the source of a net's line, and the inverters on the way."""
    drivers, passed = drivers_of(placement), []
    while net in drivers:
        passed.append(drivers[net])
        net = drivers[net][0].nets[0]
    return net, passed


def fanouts(placement):
    """Each driver's load, in smallest inverters for each unit of its drive."""
    pins, trees = placement.pins, estimate_wires(placement)
    loads = np.bincount(pins.net, pin_loads(placement.netlist))
    loads += wire_capacitance(SKY130) * np.bincount(trees.stops.net, trees.lengths)
    return [
        loads[pins.names.index(net)] / UNIT / instance.cell.drive
        for net, (instance, _) in drivers_of(placement).items()
    ]


def test_a_short_wire_gets_no_buffer():
    buffered = buffer(fanned_out([(20, 0), (0, 20)]))
    assert [i.nets[0] for i in buffered.netlist.instances[1:3]] == ["miss", "miss"]


def test_a_long_wire_gets_inverters_along_it():
    buffered = buffer(fanned_out([(2300, 2000)]))
    source, passed = chain(buffered, buffered.netlist.instances[1].nets[0])
    assert source == "miss" and len(passed) % 2 == 0
    reaches = [spot.sum() for _, spot in passed]
    assert reaches == sorted(reaches, reverse=True) and reaches[0] > 1000
    assert max(fanouts(buffered)) <= INVERTER_FANOUT


def test_a_small_gate_hangs_on_no_more_wire_than_a_diode_cures():
    buffered = buffer(fanned_out([(600, 0)]))
    _, passed = chain(buffered, buffered.netlist.instances[1].nets[0])
    assert 600 - passed[0][1][0] < 240


@pytest.mark.parametrize("seed", range(4))
def test_every_load_keeps_its_polarity_and_no_driver_is_overloaded(seed):
    rng = np.random.default_rng(seed)
    inverted = set(rng.choice(150, 60, replace=False).tolist())
    once = buffer(fanned_out(rng.random((150, 2)) * 10 ** rng.uniform(2, 3.2), inverted))
    for buffered in (once, buffer(timed(once))):
        for k, gate in enumerate(buffered.netlist.instances[1:151]):
            source, passed = chain(buffered, gate.nets[0])
            assert (source, len(passed) % 2) == ("miss", k in inverted)
        assert max(fanouts(buffered)) <= 1.05 * INVERTER_FANOUT


def test_an_urgent_load_is_driven_harder():
    placement = fanned_out([(200, 0)])

    def drive(urgency):
        urgent = replace(placement, urgency=np.full(len(placement.pins.net), float(urgency)))
        return sum(instance.cell.drive for instance, _ in drivers_of(buffer(urgent)).values())

    assert drive(0) == 1 < drive(1e5)


def test_a_derated_line_is_driven_harder():
    buffered = buffer(fanned_out([(300, 0), (300, 5)]))
    assert not chain(buffered, buffered.netlist.instances[1].nets[0])[1]
    again = buffer(derated(buffered, ["miss"]))
    assert len(chain(again, again.netlist.instances[1].nets[0])[1]) == 2


def test_timing_finds_the_longer_path_urgent():
    gate = CELLS.gates["inv"]
    placement = fanned_out([(10, 0), (0, 10)])
    further = [Instance(gate, (f"y{k}", f"y{k + 1}"), Region.ADDERS) for k in range(1, 9)]
    netlist = replace(placement.netlist, instances=(*placement.netlist.instances, *further))
    found = timed(Placement(netlist, FLOOR, np.vstack([placement.spots, [(0, 10)] * 8])))
    short, long = found.urgency[found.pins.starts[1:3]]
    assert long > 100 * short


def test_a_clock_reaches_all_its_loads_through_equally_many_inverters():
    strips = [
        Instance(CELLS.strips[1], ("x", "evaluate", f"m{k}"), Region.PLANE) for k in range(900)
    ]
    driver = Instance(CELLS.inverters[1], ("clk", "evaluate"), Region.DRIVERS)
    netlist = Netlist("net", ("x", "clk"), (), (*strips, driver), process=SKY130)
    buffered = buffer(Placement(netlist, FLOOR, np.random.default_rng(0).random((901, 2)) * 400))
    depths = defaultdict(set)
    for strip in buffered.netlist.instances[:900]:
        source, passed = chain(buffered, strip.nets[1])
        depths[source].add(len(passed))
    assert depths == {"clk": {3}}
    loads = dict(zip(drivers_of(buffered), fanouts(buffered), strict=True))
    leaves = [loads[strip.nets[1]] for strip in buffered.netlist.instances[:900]]
    assert max(leaves) < 1.2 * CLOCK_FANOUT
