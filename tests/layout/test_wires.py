"""Routed wires: their RC trees, their repair, and the supplies."""

from dataclasses import replace

import numpy as np
import pytest

from modpla.chip.circuit import Region
from modpla.chip.random_networks import random_network
from modpla.chip.synthesis import synthesise
from modpla.layout import compact
from modpla.layout.assembly import assemble
from modpla.layout.extract import extract
from modpla.layout.floorplan.floor import Floor, tight_margins
from modpla.layout.geometry import Box
from modpla.layout.macro import LayoutOptions, lay_out
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.physical import Site
from modpla.layout.process.sky130 import SKY130
from modpla.layout.process.sky130.layers import DIFF, MET3, MET4, NWELL, VIA1, VIA2, VIA3
from modpla.layout.route import repair as repairing
from modpla.layout.route.coarse import route_globally
from modpla.layout.route.detailed import route_in_detail
from modpla.layout.timing import limits
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.rc_tree import RcTrees
from modpla.layout.timing.supply import check_supplies
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.rectangles import locate, middles
from modpla.layout.views.gds import write_gds

NETWORK = random_network(1, inputs=12, terms=30, literals=(2, 6), moduli=[16, 8])


def read_back(macro, folder):
    write_gds(macro, folder / "macro.gds")
    return Artwork(folder / "macro.gds", macro.process)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    macro = lay_out(synthesise(NETWORK))
    return macro, read_back(macro, tmp_path_factory.mktemp("wires"))


@pytest.fixture(scope="module")
def long_route():
    """A strip and a gate 140 µm apart in a process whose cheapest layer is resistive."""
    cells, frame = SKY130.library, SKY130.frame
    resistive = SKY130.conductors[MET3]._replace(sheet_ohms=20)
    process = replace(SKY130, conductors={**SKY130.conductors, MET3: resistive})
    instances = (
        Instance(cells.inverters[1], ("clk", "evaluate"), Region.DRIVERS),
        Instance(cells.strips[1], ("x", "evaluate", "miss"), Region.PLANE),
        Instance(cells.inverters[8], ("miss", "y"), Region.ADDERS),
    )
    netlist = Netlist("far", ("x", "clk"), ("y",), instances, process=process)
    floor = Floor(process, 306, 3, tight_margins(frame))
    sites = [
        Site(floor.in_row(0, column, Box(0, 0, i.cell.columns * frame.pitch, frame.height)), 0, 0)
        for i, column in zip(instances, (2, 6, 290), strict=True)
    ]
    return route_in_detail(route_globally(netlist, sites, floor), {}, 1)


def ohms_of(graph, net):
    return graph.parasitics.ohms[graph.extracted.nets.index(net)]


def test_elmore_delay_of_a_fork():
    ends, ohms = np.array([(0, 1), (2, 1), (1, 3)]), np.array([1000.0, 2000, 500])
    trees = RcTrees.of(np.zeros(4, int), ends, ohms, np.array([5.0, 10, 20, 30]), np.array([0]))
    assert trees.delays() == pytest.approx([0, 0.06, 0.06 + 0.04, 0.06 + 0.015])


def test_routes_and_their_polygons_have_the_same_rc_tree(long_route, tmp_path):
    routed = ohms_of(repairing.time_routes(long_route), "miss") / repairing.MARGIN
    graph = TimingGraph(extract(read_back(assemble(None, long_route), tmp_path)))
    assert routed > 5000
    assert graph.parasitics.ohms[graph.strips[0].feedback] == pytest.approx(routed, rel=0.15)


def test_repair_reroutes_a_slow_net_and_leaves_the_first_routes_alone(long_route, monkeypatch):
    monkeypatch.setattr(limits, "SLOWEST_EDGE", 0.8)
    assert limits.check_limits(repairing.time_routes(long_route))
    repaired, weak = repairing.repair(long_route, 1)
    graph = repairing.time_routes(repaired)
    assert (weak, limits.check_limits(graph)) == (set(), [])
    assert (
        ohms_of(graph, "miss") < 500 < ohms_of(repairing.time_routes(replace(long_route)), "miss")
    )


def test_repair_names_a_net_that_no_route_mends(long_route, monkeypatch):
    monkeypatch.setattr(limits, "SLOWEST_EDGE", 0.5)
    assert "miss" in repairing.repair(long_route, 1)[1]


def test_a_net_that_repair_finds_weak_is_buffered(monkeypatch):
    found = []

    def finds_one_weak(routes, patience):
        strip = next(i for i in routes.netlist.instances if i.region == Region.PLANE)
        found.append(strip.nets[-1])
        return routes, set(found[:1] if len(found) == 1 else ())

    monkeypatch.setattr(compact, "repair", finds_one_weak)
    monkeypatch.setitem(vars(SKY130), "derating", 20)
    instances = lay_out(synthesise(NETWORK)).netlist.instances
    readers = [i for i in instances if found[0] in i.nets[: len(i.cell.inputs)]]
    assert {reader.region for reader in readers} == {Region.DRIVERS}


def test_no_port_has_a_diode_to_the_well(small):
    macro, artwork = small
    chip = extract(artwork)
    boxes, nets = chip.wires[DIFF]
    in_well = nets[locate(middles(boxes.astype(np.int64)), artwork[NWELL].boxes) >= 0]
    assert not np.isin(in_well, [chip.ports[port] for port in macro.netlist.inputs]).any()


def test_no_one_via_of_a_supply_is_indispensable(small, tmp_path):
    macro, _ = small
    for via in (VIA1, VIA2, VIA3):
        boxes, nets = macro.wires[via]
        for index in np.flatnonzero(nets == macro.nets.index("VPWR"))[:2]:
            fewer = macro.wires[via]._replace(boxes=np.delete(boxes, index, 0))
            chip = extract(read_back(replace(macro, wires=macro.wires | {via: fewer}), tmp_path))
            assert chip.flaws == () and len(chip.nets) == len(extract(small[1]).nets)


@pytest.mark.parametrize(
    ("change", "finding"),
    [({}, None), ({"ohms": 3000}, "as the strips precharge"), ({"milliamps": 0.005}, "carries")],
)
def test_weak_supplies_break_a_limit(small, change, finding):
    process = replace(SKY130, cuts={**SKY130.cuts, VIA2: SKY130.cuts[VIA2]._replace(**change)})
    faults = check_supplies(TimingGraph(replace(extract(small[1]), process=process)))
    assert all(finding in fault for fault in faults) and bool(faults) == bool(finding)


@pytest.mark.parametrize("options", [LayoutOptions(), LayoutOptions(width=200)])
def test_the_smallest_macro_takes_a_pair_of_stripes_from_above(options):
    macro = lay_out(synthesise(random_network(0, inputs=1, terms=1, moduli=[2])), options)
    pins = [pin.box for pin in macro.pins if pin.layer == MET4]
    assert len(pins) >= 2 and all(box.top - box.bottom > 1600 + 1700 + 1600 for box in pins)
