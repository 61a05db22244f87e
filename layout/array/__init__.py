"""The one-mask array: the paper's two regular blocks, under a placed and routed periphery."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Circuit, Region
from modpla.chip.errors import InputError
from modpla.chip.progress import Progress, silent
from modpla.chip.synthesis import synthesise
from modpla.chip.synthesis.array import INPUTS, MaskArray
from modpla.chip.synthesis.builder import Builder
from modpla.chip.tile.circuit import tile_circuit
from modpla.chip.tile.pinout import Pinout
from modpla.layout.array.blocks import Blocks
from modpla.layout.array.periphery import array_pins, spare_row, with_line_drivers
from modpla.layout.array.supply import lowest_margin, power_mesh
from modpla.layout.cells import GROUND, POWER
from modpla.layout.compact import place_and_route
from modpla.layout.floorplan.fitting import Brief
from modpla.layout.floorplan.floor import channel_height, tight_margins
from modpla.layout.floorplan.sizing import Outline
from modpla.layout.floorplan.supply import row_shapes
from modpla.layout.floorplan.tile import TILE_MARGINS, TILE_ROWS, tile_pins
from modpla.layout.geometry import Layer, Shape
from modpla.layout.physical import Macro, Pin, Wires
from modpla.layout.process import Process

ENTRY_TRACKS = 2  # on which the array's wires step aside from the periphery's lowest cells


def macro_blocks(array: MaskArray, process: Process) -> Blocks:
    margins = tight_margins(process.frame)._replace(bottom=lowest_margin(process))
    return Blocks(array, process, margins)


def tile_blocks(array: MaskArray, process: Process) -> Blocks:
    return Blocks(array, process, TILE_MARGINS)


def lay_out_array(blocks: Blocks, circuit: Circuit, progress: Progress = silent) -> Macro:
    """`circuit` is any that behaves as the array does at its pins, for the macro's Verilog."""
    build = Builder()
    build.input_bus("x", blocks.array.size.inputs)
    build.output_bus("y", blocks.array.read_out(build))
    periphery = build.finish(circuit.name)
    outline = Outline(blocks.floor.width)
    return _lay_out(blocks, circuit, periphery, periphery.port("x").pins, outline, [], progress)


def lay_out_array_tile(
    blocks: Blocks,
    circuit: Circuit,
    tiles: str,
    progress: Progress = silent,
) -> Macro:
    """Raises InputError if it does not fit a tile of this size."""
    floor, size = blocks.floor, blocks.process.tiles.sizes[tiles]
    height = size.height - max(floor.rails)
    if floor.width > size.width or height < TILE_ROWS * floor.frame.height:
        raise InputError(f"the array alone needs {floor}")
    outline, pins = Outline(size.width, height, None, TILE_ROWS), tile_pins(floor.process, height)
    network = blocks.array.network
    pinout = Pinout.of(synthesise(network), reads_all=True)
    periphery = tile_circuit(network, pinout, circuit.name, blocks.array)
    x = periphery.port(INPUTS).pins
    return _lay_out(blocks, circuit, periphery, x, outline, pins, progress)


def _lay_out(
    blocks: Blocks,
    circuit: Circuit,
    periphery: Circuit,
    x: Sequence[str],
    outline: Outline,
    pins: Sequence[Pin],
    progress: Progress,
) -> Macro:
    floor = blocks.floor
    # So wide a margin also keeps the ports off the edge that faces the array.
    margin = channel_height(floor.frame, ENTRY_TRACKS) + floor.frame.pad.height
    outline = outline._replace(
        margins=blocks.margins._replace(bottom=margin),
        lowest_tracks=ENTRY_TRACKS,
        first_taps=floor.first_taps,  # power straps run over taps, and so miss the array's wires
        fixed_pins=(*array_pins(blocks), *pins),
    )
    wrap = partial(with_line_drivers, blocks=blocks, x=x)
    top = place_and_route(Brief(periphery, blocks.process, outline, 1, progress, wrap))
    progress("tiling the array")
    return _join(blocks, top, circuit)


def _join(blocks: Blocks, top: Macro, circuit: Circuit) -> Macro:
    rise = max(blocks.floor.rails)
    pins = [pin._replace(box=pin.box.moved(0, rise)) for pin in top.pins]
    stripes = [p._replace(box=p.box._replace(bottom=0)) for p in pins if p.name in (POWER, GROUND)]
    ports = [pin for pin in pins if pin.name not in (POWER, GROUND, *blocks.exits)]
    drivers = (
        i._replace(region=Region.DRIVERS) if i.region == Region.PLANE else i
        for i in top.netlist.instances
    )
    netlist = replace(
        top.netlist,
        inputs=tuple(port for port in top.netlist.inputs if port not in blocks.exits),
        outputs=tuple(port for port in top.netlist.outputs if port not in blocks.exits),
        instances=(*drivers, *blocks.instances),
    )
    sites = (*(site._replace(box=site.box.moved(0, rise)) for site in top.sites), *blocks.sites)

    number = {net: k for k, net in enumerate(top.nets)}
    tables = defaultdict(list)
    once = [*spare_row(blocks), *((p.name, (p.layer, p.box)) for p in stripes)]
    for layer, table in (*_tabulated(once, number), *_rows_and_mesh(blocks, stripes, number)):
        tables[layer].append(table)
    for layer, (boxes, nets) in top.wires.items():
        tables[layer].append(np.column_stack([np.add(boxes, (0, rise, 0, rise)), nets]))
    cuts = blocks.cuts(blocks.programmed)
    places = np.tile(np.reshape(blocks.places, (-1, 2)), 2)
    landings = [(layer, places + box) for layer, box in blocks.library.landing]
    for layer, boxes in (blocks.library.cut, cuts), *landings:
        tables[layer].append(np.column_stack([boxes, np.full(len(boxes), -1)]))
    joined = {layer: np.vstack(parts).astype(np.int32) for layer, parts in tables.items()}
    wires = {layer: Wires(table[:, :4], table[:, 4]) for layer, table in joined.items()}
    pins = [*ports, *stripes]
    return Macro(circuit, netlist, top.width, rise + top.height, sites, (*pins,), top.nets, wires)


def _rows_and_mesh(
    blocks: Blocks, stripes: Sequence[Pin], number: Mapping[str, int]
) -> Iterator[tuple[Layer, NDArray]]:
    """They repeat every two rows, so only the first two and any odd last one are drawn."""
    pairs, is_odd = divmod(blocks.floor.rows, 2)
    period = 2 * blocks.floor.frame.height
    for rows, repeats in (2, range(pairs)), (1, range(pairs, pairs + is_odd)):
        floor = replace(blocks.floor, rows=rows)
        shapes = [*row_shapes(floor), *power_mesh(floor, blocks.feeds, stripes)]
        for layer, table in _tabulated(shapes, number):
            # What lies on the lowest rail is drawn with the rows under it, if there are any.
            is_on_rail = table[:, 1] + table[:, 3] == 2 * floor.margins.bottom
            for repeat in repeats:
                own = table[~is_on_rail] if repeat else table
                yield layer, own + repeat * np.array([0, period, 0, period, 0])


def _tabulated(
    shapes: Iterable[tuple[str | None, Shape]], number: Mapping[str, int]
) -> Iterator[tuple[Layer, NDArray]]:
    """Rows of a box and its net, by layer."""
    rows = defaultdict(list)
    for net, (layer, box) in shapes:
        rows[layer].append((*box, number.get(net or "", -1)))
    return ((layer, np.array(boxes)) for layer, boxes in rows.items())
