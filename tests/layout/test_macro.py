"""Placing and routing, judged from the written GDS by DRC, LVS and the proof."""

from dataclasses import replace

import pytest

from modpla.chip.circuit import Region
from modpla.chip.design import Design
from modpla.chip.errors import InputError
from modpla.chip.progress import silent
from modpla.chip.random_networks import random_network
from modpla.chip.synthesis import synthesise
from modpla.layout import compact
from modpla.layout.compact import place_and_route
from modpla.layout.extract import extract
from modpla.layout.floorplan.fitting import Brief
from modpla.layout.floorplan.sizing import Outline
from modpla.layout.floorplan.tile import TILE_MARGINS, TILE_ROWS, tile_pins
from modpla.layout.macro import LayoutOptions, lay_out, lay_out_design
from modpla.layout.mapping import map_circuit
from modpla.layout.netlist import Instance
from modpla.layout.process.catalogue import PROCESSES
from modpla.layout.process.sky130 import SKY130
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.drc import check_rules
from modpla.layout.verify.lvs import compare
from modpla.layout.views.gds import write_gds
from modpla.layout.views.spice import write_spice
from modpla.sim.proof import prove

SMALL = random_network(1, inputs=12, terms=20, literals=(1, 5), moduli=[16, 8])
# Random long terms leave the placer nothing to gather, so wires set the area.
TANGLED = random_network(
    2, inputs=300, terms=150, literals=(12, 12), moduli=[4], complemented=0.7, largest_weight=1
)


@pytest.fixture
def faults(tmp_path):
    def judge(macro, network=None):
        write_gds(macro, tmp_path / "macro.gds")
        write_spice(macro.netlist, tmp_path / "macro.spice")
        artwork = Artwork(tmp_path / "macro.gds")
        extracted = extract(artwork)
        found = [*check_rules(artwork), *compare(extracted, tmp_path / "macro.spice")]
        return found + (list(prove(network, extracted)) if network else [])

    return judge


@pytest.mark.parametrize("process", PROCESSES.values(), ids=PROCESSES)
def test_every_cell_is_clean_beside_others(faults, process):
    library, size = process.library, (process.tiles.sizes["1x1"].width, 10 * process.frame.height)

    def with_library(netlist):
        extra = [Instance(library.inverters[1], ("clk", "clk_n"), Region.DRIVERS)]
        for cell in library:
            outputs = [f"{cell.name}_{y}" for y in cell.outputs]
            clocks = dict(zip(cell.clocks, ("clk", "clk_n"), strict=False))
            inputs = (clocks.get(pin, f"x[{pin}]") for pin in range(len(cell.inputs)))
            nets = (*inputs, *outputs)
            extra.append(Instance(cell, nets, Region.ADDERS))
            extra += [Instance(library.inverters[1], (y, f"{y}_n"), Region.ADDERS) for y in outputs]
        return replace(netlist, instances=(*netlist.instances, *extra))

    circuit = synthesise(random_network(0, inputs=20, terms=2))
    ports = map_circuit(circuit, process)
    names = (*ports.inputs, *ports.outputs)
    pins = [
        p._replace(name=name) for p, name in zip(tile_pins(process, size[1]), names, strict=False)
    ]
    outline = Outline(*size, TILE_MARGINS, TILE_ROWS, fixed_pins=tuple(pins))
    macro = place_and_route(Brief(circuit, process, outline, 1, silent, with_library))
    assert {instance.cell for instance in macro.netlist.instances} == set(library)
    assert faults(macro) == []


def test_a_wire_limited_network_gets_channels_and_short_strips(faults):
    macro = lay_out(synthesise(TANGLED))
    strips = [i for i in macro.netlist.instances if i.region == Region.PLANE]
    assert len(strips) > len(macro.circuit.rows)
    routed = macro.wires[SKY130.layers.conductors[0]].nets
    assert any(macro.nets[net].startswith("x[") for net in routed[routed >= 0])
    assert faults(macro, TANGLED) == []


def test_a_small_network_fills_its_rows(example):
    macro = lay_out(synthesise(example("cancer").network))
    in_cells = sum((b.right - b.left) * (b.top - b.bottom) for b, *_ in macro.sites)
    assert in_cells > 0.88 * macro.width * macro.height


def test_the_floor_grows_when_routing_fails(faults, monkeypatch):
    circuit, finish = synthesise(SMALL), compact.route_in_detail
    first = lay_out(circuit)

    def fails_when_tight(plan, *others):
        is_tight = plan.grids[-1].end <= sizes.setdefault("first", plan.grids[-1].end)
        return None if is_tight else finish(plan, *others)

    sizes = {}
    monkeypatch.setattr(compact, "route_in_detail", fails_when_tight)
    second = lay_out(circuit)
    assert second.width * second.height > first.width * first.height
    assert faults(second, SMALL) == []


@pytest.mark.parametrize("sides", [(15, None), (90.123, None), (None, 12), (None, 70), (60, 45)])
def test_given_sides_are_kept(faults, sides):
    macro = lay_out(synthesise(SMALL), LayoutOptions(1, *sides))
    for given, side in zip(sides, (macro.width, macro.height), strict=True):
        assert given is None or 0 <= given * 1000 - side < SKY130.rules.grid
    assert faults(macro, SMALL) == []


@pytest.mark.parametrize(
    ("network", "sides", "reason"),
    [
        (SMALL, (10, 10), "its cells alone need"),
        (SMALL, (None, 2), "its cells alone need"),
        (TANGLED, (20, None), "its wires need more room"),
    ],
)
def test_too_small_an_outline_is_refused(network, sides, reason):
    with pytest.raises(InputError, match=f"does not fit the outline: {reason}"):
        lay_out(synthesise(network), LayoutOptions(1, *sides))


@pytest.mark.parametrize(
    "options", [{"effort": 0}, {"width": float("nan")}, {"height": -1}, {"width": 1e9}]
)
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError, match=f"the {next(iter(options))} must be from 1 to"):
        LayoutOptions(**options)


def test_more_effort_still_computes_the_network(faults):
    assert faults(lay_out(synthesise(SMALL), LayoutOptions(effort=3)), SMALL) == []


@pytest.mark.parametrize(
    ("shape", "what"),
    [
        ({"terms": 41_000, "literals": (4, 4), "moduli": [2]}, "terms"),
        ({"terms": 3100, "literals": (100, 100), "moduli": [2]}, "literals"),
        ({"terms": 3000, "literals": (3, 3), "moduli": [2**32] * 10}, "set bits"),
    ],
)
def test_too_large_a_network_is_refused_before_any_work(shape, what):
    with pytest.raises(InputError, match=f"too large to lay out: it has [0-9,]+ {what}"):
        lay_out_design(random_network(0, inputs=500, density=1, **shape), Design())


def test_every_transistor_has_a_size_that_the_foundry_lists():
    listed = {False: {(420, 150), (610, 150)}, True: {(420, 150), (420, 500)}}  # from bins.csv
    assert all(
        (t.width, t.length) in listed[t.is_pmos]
        for cell in SKY130.library
        for t in cell.transistors
    )
