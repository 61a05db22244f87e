"""From a circuit to a placed and routed macro."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError
from modpla.layout.cells import GROUND, POWER
from modpla.layout.fitting import Fit, Job
from modpla.layout.floorplan.sizing import Outline
from modpla.layout.floorplan.supply import power_grid, row_shapes
from modpla.layout.geometry import Box, Shape
from modpla.layout.macro import Macro, Pin, Site, Wires
from modpla.layout.netlist import Netlist
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.route.grid import LONGEST_SIDE
from modpla.layout.route.wires import Drawing

Progress = Callable[[str], None]
MOST_EFFORT = 100
TILE_MARGINS = Box(1300, 1300, 1300, 1300)
TILE_ROWS = 4  # at least, so that wires can fan out to the pins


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
    progress: Progress = lambda _: None,
    process: Process = DEFAULT_PROCESS,
) -> Macro:
    """Raises InputError if the circuit does not fit the sides that `options` gives."""
    options = options or LayoutOptions()
    job = Job(
        circuit,
        process,
        lambda netlist: netlist,
        options.outline(process.rules.grid),
        {},
        options.effort,
        progress,
    )
    return _assemble(circuit, job.fit(), {})


def lay_out_tile(
    circuit: Circuit,
    wrap: Callable[[Netlist], Netlist],
    size: tuple[int, int],
    pins: Sequence[Pin],
    progress: Progress = lambda _: None,
    process: Process = DEFAULT_PROCESS,
) -> Macro:
    """Lays out what `wrap` makes of the circuit's netlist, between pins that are given."""
    fixed_pins = {pin.name: pin for pin in pins}
    job = Job(
        circuit, process, wrap, Outline(*size, TILE_MARGINS, TILE_ROWS), fixed_pins, 1, progress
    )
    return _assemble(circuit, job.fit(), fixed_pins)


def lay_out_between(
    circuit: Circuit,
    wrap: Callable[[Netlist], Netlist],
    outline: Outline,
    pins: Sequence[Pin],
    progress: Progress,
    process: Process,
) -> Macro:
    """Lays out what `wrap` makes of the netlist. Given pins lie on the top or the bottom edge."""
    fixed_pins = {pin.name: pin for pin in pins}
    job = Job(circuit, process, wrap, outline, fixed_pins, 1, progress)
    return _assemble(circuit, job.fit(), fixed_pins)


def _well_diodes(netlist: Netlist, sites: Sequence[Site]) -> Iterator[tuple[str, Shape]]:
    """A port gets none, since it would power the well whenever it is above the supply."""
    ports = {*netlist.inputs}
    for (cell, nets, _), site in zip(netlist.instances, sites, strict=True):
        for pin, shapes in cell.well_diodes:
            if nets[pin] not in ports:
                yield from ((nets[pin], (layer, site.placed(box))) for layer, box in shapes)


def _assemble(circuit: Circuit, fit: Fit, fixed_pins: Mapping[str, Pin]) -> Macro:
    placement, routes = fit
    floor, sites = placement.floor, placement.sites
    grid = power_grid(floor, fixed_pins.values())
    netlist, drawing = routes.netlist, Drawing(routes, fixed_pins)
    in_netlist = (net for instance in netlist.instances for net in instance.nets)
    nets = dict.fromkeys([*routes.names, POWER, GROUND, *in_netlist, *fixed_pins])
    number: dict[str | None, int] = {net: i for i, net in enumerate(nets)}
    shapes = [*row_shapes(floor), *grid.shapes]
    shapes += [(name, (layer, box)) for name, layer, box in fixed_pins.values()]
    for x, y, net in drawing.diodes:
        shapes += [
            (routes.names[net], (layer, box.moved(x, y))) for layer, box in floor.frame.diode
        ]
    shapes += _well_diodes(netlist, sites)
    rows = defaultdict(list)
    for name, (layer, box) in shapes:
        rows[layer].append((*box, number.get(name, -1)))
    wires = {}
    for layer in floor.process.layers.drawn:
        table = np.vstack([np.reshape(rows[layer], (-1, 5)), *drawing.boxes[layer]]).astype(
            np.int32
        )
        if len(table):
            wires[layer] = Wires(table[:, :4], table[:, 4])
    signal_pins = {pin.name: pin for pin in (*drawing.pins, *fixed_pins.values())}
    pins = (*(signal_pins[port] for port in (*netlist.inputs, *netlist.outputs)), *grid.pins)
    return Macro(circuit, netlist, floor.width, floor.height, sites, pins, tuple(nets), wires)
