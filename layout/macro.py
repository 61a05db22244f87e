"""From a circuit to a placed and routed macro."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError
from modpla.layout import frame, process
from modpla.layout.design import Box, Macro, Netlist, Pin, Site, Wires
from modpla.layout.drivers import with_drivers, without_drivers
from modpla.layout.floor import Floor
from modpla.layout.mapping import map_circuit
from modpla.layout.place.placer import Placement, place
from modpla.layout.route.router import Routes, route
from modpla.layout.route.wires import Drawing
from modpla.layout.sizing import Needs, Outline, plan_floor, with_channels, E
from modpla.layout.supply import PowerGrid, power_grid, row_shapes

Progress = Callable[[str], None]


@dataclass(frozen=True)
class LayoutOptions:
    effort: float = 1
    width: float | None = None
    height: float | None = None


def lay_out(
    circuit: Circuit, options: LayoutOptions = LayoutOptions(), progress: Progress = lambda _: None
) -> Macro:
    nm = lambda v: None if v is None else round(v * 200) * 5
    return _fit(
        circuit,
        map_circuit(circuit, int(E("K", 16))),
        Outline(nm(options.width), nm(options.height)),
        {},
        options.effort,
        progress,
    )


def lay_out_tile(circuit, wrap, outline, pins, progress=lambda _: None) -> Macro:
    return _fit(
        circuit,
        wrap(map_circuit(circuit)),
        Outline(*outline, Box(1300, 1300, 1300, 1300), 4),
        {p.name: p for p in pins},
        1,
        progress,
    )


def estimate_area(circuit: Circuit) -> float:
    macro = lay_out(circuit)
    return macro.width * macro.height / 1e6


def _fit(circuit, netlist, outline, fixed, effort, progress):
    ports = len(netlist.inputs) + len(netlist.outputs) - len(fixed)
    core, inverted = without_drivers(netlist)
    needs = Needs.of(netlist, ports)
    floor = plan_floor(replace(needs, cell_slack=1.15), outline)
    side = (floor.width * floor.height) ** 0.5 / 1000
    spots = np.random.default_rng(0).random((len(core.instances), 2))
    p = place(circuit, core, floor, spots, fixed, (0.2 * side, 0.01 * side), 300 * effort, lines=inverted)
    floor = plan_floor(replace(needs, wire_slack=0.85).meeting(p.demand), outline)
    progress(f"draft {p.demand.across:.0f} {p.demand.along:.0f} {floor.columns}x{floor.rows}")
    side = (floor.width * floor.height) ** 0.5 / 1000
    p = place(
        p.circuit,
        p.netlist,
        floor,
        p.spots,
        fixed,
        (E("T0", 0.15) * side, E("T1", 0.015) * side),
        E("M1", 2000) * effort, lines=inverted,
    )
    crowded = needs.cell_columns * 1.018 / side**2 < 0.75
    netlist, spots = with_drivers(
        p.netlist, inverted, p.spots, E("APART", 25) if crowded else np.inf
    )
    needs = Needs.of(netlist, ports).meeting(p.demand)
    p = replace(p, netlist=netlist, spots=spots)
    while True:
        floor = plan_floor(needs, outline)
        progress(
            f"placing {p.demand.across:.0f} {p.demand.along:.0f} {floor.columns}x{floor.rows} cells {needs.cell_columns}"
        )
        p = place(
            p.circuit,
            p.netlist,
            floor,
            p.spots,
            fixed,
            (E("T2", 0.03) * side, 0.25),
            E("M2", 1500) * effort,
            True,
        )
        if not p.is_legal:
            needs = replace(needs, cell_slack=needs.cell_slack * 1.02)
            continue
        needs = needs.meeting(p.demand)
        floor = with_channels(floor, needs, outline)
        progress(
            f"routing {p.demand.across:.0f} {p.demand.along:.0f} +{sum(floor.channels)} {floor.width / 1000}x{floor.height / 1000}={floor.width * floor.height / 1e6:.0f}"
        )
        if E("NOROUTE", 0):
            d = p.demand
            print(
                "WL",
                round(d.horizontal.sum() / 12 * floor.width / 1000),
                round(d.vertical.sum() / 12 * floor.rows * 2.12),
            )
            return floor, p
        sites = _sites(p, floor)
        grid = power_grid(floor, floor.height - 3000 * bool(fixed))
        routes = route(p.netlist, sites, floor, grid.obstacles, fixed, E("PAT", 300))
        if routes:
            return _assemble(p, floor, sites, grid, routes, fixed)
        if E("ONCE", 0):
            return floor, p
        needs = replace(
            needs, wire_slack=needs.wire_slack * 1.06, cell_slack=needs.cell_slack * 1.02
        )


def _sites(placement: Placement, floor: Floor) -> tuple[Site, ...]:
    places = (placement.rows.tolist(), placement.columns.tolist(), placement.mirrored.tolist())
    return tuple(
        Site(
            floor.in_row(row, column, Box(0, 0, i.cell.columns * frame.PITCH, frame.HEIGHT)),
            mirrored,
            row % 2 == 1,
        )
        for i, row, column, mirrored in zip(placement.netlist.instances, *places, strict=True)
    )


def _assemble(
    placement: Placement,
    floor: Floor,
    sites: tuple[Site, ...],
    grid: PowerGrid,
    routes: Routes,
    fixed_pins: Mapping[str, Pin],
) -> Macro:
    netlist, drawing = routes.netlist, Drawing(routes, fixed_pins)
    in_netlist = (net for instance in netlist.instances for net in instance.nets)
    nets = dict.fromkeys([*routes.names, process.POWER, process.GROUND, *in_netlist, *fixed_pins])
    number = {net: i for i, net in enumerate(nets)}
    shapes = [*row_shapes(floor), *grid.shapes]
    shapes += [(name, (layer, box)) for name, layer, box in fixed_pins.values()]
    for x, y, net in drawing.diodes:
        shapes += [(routes.names[net], shape) for shape in frame.diode(x, y)]
    rows = defaultdict(list)
    for name, (layer, box) in shapes:
        rows[layer].append((*box, number.get(name, -1)))
    wires = {}
    for layer in process.LAYERS:
        table = np.vstack([np.reshape(rows[layer], (-1, 5)), *drawing.boxes[layer]]).astype(
            np.int32
        )
        if len(table):
            wires[layer] = Wires(table[:, :4], table[:, 4])
    signal_pins = {pin.name: pin for pin in (*drawing.pins, *fixed_pins.values())}
    pins = (*(signal_pins[port] for port in (*netlist.inputs, *netlist.outputs)), *grid.pins)
    return Macro(
        placement.circuit, netlist, floor.width, floor.height, sites, pins, tuple(nets), wires
    )
