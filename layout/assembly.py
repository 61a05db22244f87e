"""Gathers the rows, the power grid and the routes into a macro."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.layout.cells import GROUND, POWER
from modpla.layout.floorplan.supply import power_grid, row_shapes
from modpla.layout.geometry import Shape
from modpla.layout.physical import Macro, Wires
from modpla.layout.route.detailed import Routes
from modpla.layout.route.wires import Drawing


def assemble(circuit: Circuit, routes: Routes) -> Macro:
    netlist, floor, drawing = routes.netlist, routes.plan.floor, routes.drawing
    grid = power_grid(floor)
    in_netlist = (net for instance in netlist.instances for net in instance.nets)
    signal_pins = {pin.name: pin for pin in (*drawing.pins, *floor.fixed_pins)}
    nets = dict.fromkeys([*drawing.names, POWER, GROUND, *in_netlist, *signal_pins])
    number: dict[str | None, int] = {net: i for i, net in enumerate(nets)}

    rows = defaultdict(list)
    fixed_pins = [(pin.name, (pin.layer, pin.box)) for pin in floor.fixed_pins]
    for shapes in (row_shapes(floor), grid.shapes, fixed_pins, _diodes(routes, drawing)):
        for name, (layer, box) in shapes:
            rows[layer].append((*box, number.get(name, -1)))
    wires = {}
    for layer in floor.process.layers.drawn:
        table = np.vstack([np.reshape(rows[layer], (-1, 5)), *drawing.boxes.get(layer, ())])
        if len(table):
            wires[layer] = Wires(table[:, :4].astype(np.int32), table[:, 4].astype(np.int32))
    pins = (*(signal_pins[port] for port in (*netlist.inputs, *netlist.outputs)), *grid.pins)
    size = floor.width, floor.height
    return Macro(circuit, netlist, *size, routes.plan.sites, pins, tuple(nets), wires)


def _diodes(routes: Routes, drawing: Drawing) -> Iterator[tuple[str, Shape]]:
    """Those in free columns, and those in the cells' wells, on the nets that count on them."""
    for x, y, net in drawing.diodes:
        for layer, box in routes.plan.floor.frame.diode:
            yield drawing.names[net], (layer, box.moved(x, y))
    for (cell, nets, _), site in zip(routes.netlist.instances, routes.plan.sites, strict=True):
        for pin, shapes in cell.well_diodes:
            if nets[pin] in routes.well_diode_nets:
                yield from ((nets[pin], (layer, site.placed(box))) for layer, box in shapes)
