"""Writes GDSII, the same bytes for the same layout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

import gdstk
import numpy as np

from modpla.layout.cells import GROUND, POWER, Cell
from modpla.layout.geometry import Box, Layer, Shape, centred
from modpla.layout.netlist import subcell_prefix
from modpla.layout.physical import Macro, Pin
from modpla.layout.process import Process

NM_PER_UM = 1000
TIMESTAMP = datetime(2000, 1, 1)
REGION_PROPERTY = 1
IDLE_STEP = 100_000  # of an array with one row or column, where Magic still looks for a neighbour


def write_gds(macro: Macro, path: str | Path) -> None:
    netlist, process = macro.netlist, macro.process
    top = gdstk.Cell(netlist.name)
    leaves = {
        cell: _drawn(subcell_prefix(netlist.name) + cell.name, _doped(cell, process))
        for cell in dict.fromkeys(instance.cell for instance in netlist.instances)
    }
    origins = defaultdict(list)
    for (cell, _, region), site in zip(netlist.instances, macro.sites, strict=True):
        origins[cell, region, site.mirror_x, site.mirror_y].append(site.point(0, 0))
    for (cell, region, mirror_x, mirror_y), points in origins.items():
        for columns, rows in _lattices(points):
            # Magic takes an array's steps in the cell's own frame, and they must be positive there.
            xs, ys = columns[:: -1 if mirror_x else 1], rows[:: -1 if mirror_y else 1]
            reference = gdstk.Reference(
                leaves[cell],
                (xs.start / NM_PER_UM, ys.start / NM_PER_UM),
                rotation=np.pi * mirror_x,
                x_reflection=mirror_x != mirror_y,
            )
            if len(xs) * len(ys) > 1:
                across, up = (xs.step / NM_PER_UM, 0), (0, ys.step / NM_PER_UM)
                reference.repetition = gdstk.Repetition(len(xs), len(ys), v1=across, v2=up)
            top.add(reference.set_gds_property(REGION_PROPERTY, region.value))
    for layer, wires in macro.wires.items():
        _draw(top, layer, wires.boxes)
    _draw(top, process.layers.boundary, [Box(0, 0, macro.width, macro.height)])
    _write(top, leaves.values(), macro.pins, process, path)


def _lattices(points: Iterable[tuple[int, int]]) -> Iterator[tuple[range, range]]:
    """Divides the points into evenly spaced columns and rows, which GDS holds as one array each."""
    columns, lattices = defaultdict(list), defaultdict(list)
    for x, y in sorted(points):
        columns[x].append(y)
    for x, column in columns.items():
        for ys in _even_runs(column):
            lattices[ys].append(x)
    for ys, row in lattices.items():
        yield from ((xs, ys) for xs in _even_runs(row))


def _even_runs(values: Sequence[int]) -> Iterator[range]:
    """Of ascending values. Any two are evenly spaced, so a run has one value or at least three."""
    start = 0
    while start < len(values):
        end = start + 1
        step = values[end] - values[start] if end < len(values) else 0
        while end < len(values) and values[end] - values[end - 1] == step:
            end += 1
        if end - start < 3:
            end, step = start + 1, IDLE_STEP
        yield range(values[start], values[end - 1] + 1, step)
        start = end


def write_cell_gds(cell: Cell, process: Process, path: str | Path) -> None:
    """One leaf cell in a piece of row with taps, with a port for each pin."""
    frame, stack = process.frame, process.stack
    width = cell.columns * frame.pitch
    taps = [(layer, box.moved(width, 0)) for layer, box in frame.tap]
    shapes = [*_doped(cell, process), *taps, frame.well.drawn(width, width + frame.pitch)]
    pins = []
    for name, (first, *_) in zip(cell.pins, cell.access, strict=True):
        is_via = first.layer in process.layers.vias
        layer = stack[stack.pin_level].layer if is_via else first.layer
        shapes.append((layer, centred(first.x, first.y, *frame.pad)))
        pins.append(Pin(name, *shapes[-1]))
    for name, y in ((GROUND, 0), (POWER, frame.height)):
        shapes += frame.rail(0, width + frame.pitch, y)
        pins.append(Pin(name, *shapes[-1]))
    _write(_drawn(cell.name, shapes), [], pins, process, path)


def _doped(cell: Cell, process: Process) -> list[Shape]:
    """Magic tells NMOS from PMOS one cell at a time, so each has its row's well and implants."""
    return [*cell.shapes, *process.frame.doping(0, cell.columns * process.frame.pitch)]


def _drawn(name: str, shapes: Iterable[Shape]) -> gdstk.Cell:
    cell = gdstk.Cell(name)
    by_layer = defaultdict(list)
    for layer, box in shapes:
        by_layer[layer].append(box)
    for layer, boxes in by_layer.items():
        _draw(cell, layer, boxes)
    return cell


def _draw(cell: gdstk.Cell, layer: Layer, boxes: Sequence[Box] | np.ndarray) -> None:
    """Rectangles of one size are one object, which gdstk repeats far faster than Python could."""
    corners = np.reshape(boxes, (-1, 2, 2)).astype(np.int64)
    sizes = (corners[:, 1] - corners[:, 0]) @ (1 << 32, 1)
    order = np.argsort(sizes, kind="stable")
    for alike in np.split(corners[order], np.flatnonzero(np.diff(sizes[order])) + 1):
        if len(alike):
            low, high = (alike[0] / NM_PER_UM).tolist()
            rectangle = gdstk.rectangle(low, high, layer.number, layer.datatype)
            if len(alike) > 1:
                offsets = (alike[1:, 0] - alike[0, 0]) / NM_PER_UM
                rectangle.repetition = gdstk.Repetition(offsets=offsets.tolist())
            cell.add(rectangle)


def _write(
    top: gdstk.Cell,
    leaves: Iterable[gdstk.Cell],
    pins: Iterable[Pin],
    process: Process,
    path: str | Path,
) -> None:
    layers, grid = process.layers, process.rules.grid
    for name, layer, box, _ in pins:
        _draw(top, layer._replace(datatype=layers.pin_datatype), [box])
        x, y = (
            (low + high) // (2 * grid) * grid / NM_PER_UM
            for low, high in ((box.left, box.right), (box.bottom, box.top))
        )
        top.add(gdstk.Label(name, (x, y), layer=layer.number, texttype=layers.label_datatype))
    library = gdstk.Library(top.name, unit=1e-6, precision=1e-9)
    library.add(*leaves, top)
    library.write_gds(path, timestamp=TIMESTAMP)
