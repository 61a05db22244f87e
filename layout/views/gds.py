"""Writes GDSII, the same bytes for the same layout."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import gdstk
import numpy as np

from modpla.layout import process
from modpla.layout.cells import frame
from modpla.layout.design import Box, Cell, Macro, Pin
from modpla.layout.process import Layer

NM_PER_UM = 1000
TIMESTAMP = datetime(2000, 1, 1)
REGION_PROPERTY = 1


def write_gds(macro: Macro, path: str | Path) -> None:
    netlist = macro.netlist
    top = gdstk.Cell(netlist.name)
    leaves = {
        cell: _drawn(f"{netlist.name}_{cell.name}", _with_well(cell))
        for cell in dict.fromkeys(instance.cell for instance in netlist.instances)
    }
    for instance, (box, mirror_x, mirror_y) in zip(netlist.instances, macro.sites, strict=True):
        origin = (box.right if mirror_x else box.left, box.top if mirror_y else box.bottom)
        reference = gdstk.Reference(
            leaves[instance.cell],
            (origin[0] / NM_PER_UM, origin[1] / NM_PER_UM),
            rotation=np.pi * mirror_x,
            x_reflection=mirror_x != mirror_y,
        )
        top.add(reference.set_gds_property(REGION_PROPERTY, instance.region.value))
    for layer, wires in macro.wires.items():
        _draw(top, layer, wires.boxes)
    _draw(top, process.BOUNDARY, [Box(0, 0, macro.width, macro.height)])
    _write(top, leaves.values(), macro.pins, path)


def write_cell_gds(cell: Cell, path: str | Path) -> None:
    """One leaf cell in a piece of row with taps, with a port for each pin."""
    width = cell.columns * frame.PITCH
    taps = [(layer, box.moved(width, 0)) for layer, box in frame.taps()]
    shapes = [*_with_well(cell), *taps, frame.well(width, width + frame.PITCH)]
    pins = []
    for name, (first, *_) in zip(cell.pins, cell.access, strict=True):
        pad = frame.centred(first.x, first.y, frame.PAD_WIDTH, frame.PAD_HEIGHT)
        layer = process.MET2 if first.layer == process.MET2 else process.MET1
        shapes.append((layer, pad))
        pins.append(Pin(name, layer, pad))
    for name, y in ((process.GROUND, 0), (process.POWER, frame.HEIGHT)):
        shapes += frame.rail(0, width + frame.PITCH, y)
        pins.append(Pin(name, *shapes[-1]))
    _write(_drawn(cell.name, shapes), [], pins, path)


def _with_well(cell: Cell) -> list[frame.Shape]:
    """Magic tells NMOS from PMOS one cell at a time, so each has its row's well and implants."""
    width = cell.columns * frame.PITCH
    return [*cell.shapes, *frame.implants(0, width), frame.well(0, width)]


def _drawn(name: str, shapes: Iterable[frame.Shape]) -> gdstk.Cell:
    cell = gdstk.Cell(name)
    for layer, box in shapes:
        _draw(cell, layer, [box])
    return cell


def _draw(cell: gdstk.Cell, layer: Layer, boxes: Sequence[Box] | np.ndarray) -> None:
    number, datatype = layer.number, layer.datatype
    cell.add(
        *(
            gdstk.rectangle((left, bottom), (right, top), number, datatype)
            for left, bottom, right, top in (np.asarray(boxes) / NM_PER_UM).tolist()
        )
    )


def _write(
    top: gdstk.Cell, leaves: Iterable[gdstk.Cell], pins: Iterable[Pin], path: str | Path
) -> None:
    for name, layer, box in pins:
        _draw(top, layer._replace(datatype=process.PIN_DATATYPE), [box])
        x, y = (
            (low + high) // (2 * process.GRID) * process.GRID / NM_PER_UM
            for low, high in ((box.left, box.right), (box.bottom, box.top))
        )
        top.add(gdstk.Label(name, (x, y), layer=layer.number, texttype=process.LABEL_DATATYPE))
    library = gdstk.Library(top.name, unit=1e-6, precision=1e-9)
    library.add(*leaves, top)
    library.write_gds(path, timestamp=TIMESTAMP)
