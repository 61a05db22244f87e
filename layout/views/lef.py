"""The abstract of a macro: its outline, its pins and where others may not route."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import klayout.db as kdb
import numpy as np

from modpla.layout.cells import GROUND, POWER
from modpla.layout.geometry import Box, Layer
from modpla.layout.physical import Macro, Pin
from modpla.layout.verify.transistors import Extracted


def write_lef(macro: Macro, extracted: Extracted, path: Path | str) -> None:
    """`extracted` is of the macro's GDS, and gives the antenna areas."""
    name, conductors = macro.netlist.name, macro.process.layers.conductors
    lines = [
        "VERSION 5.7 ;",
        'DIVIDERCHAR "/" ;',
        'BUSBITCHARS "[]" ;',
        f"MACRO {name}",
        "  CLASS BLOCK ;",
        f"  FOREIGN {name} ;",
        "  ORIGIN 0.000 0.000 ;",
        f"  SIZE {_microns([macro.width])} BY {_microns([macro.height])} ;",
        "  SYMMETRY X Y ;",
        *_pins(macro, extracted),
        "  OBS",
        *(line for layer in conductors for line in _shapes(layer, _obstructions(macro, layer))),
        "  END",
        f"END {name}",
        "END LIBRARY",
    ]
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _pins(macro: Macro, extracted: Extracted) -> Iterator[str]:
    count, (boxes, nets) = len(extracted.nets), extracted.wires[macro.process.layers.diff]
    sizes = (boxes[:, 2:] - boxes[:, :2]) / 1000
    areas = {
        "GATE": np.bincount(extracted.gate, extracted.width * extracted.length / 1e6, count),
        "DIFF": np.bincount(nets[nets >= 0], sizes[nets >= 0].prod(axis=1), count),
    }
    shapes: dict[str, list[Pin]] = defaultdict(list)
    for pin in macro.pins:
        shapes[pin.name].append(pin)
    roles = dict.fromkeys(macro.netlist.inputs, ("INPUT", "SIGNAL"))
    roles |= dict.fromkeys(macro.netlist.outputs, ("OUTPUT", "SIGNAL"))
    roles |= {POWER: ("INOUT", "POWER"), GROUND: ("INOUT", "GROUND")}
    for name, (direction, use) in roles.items():
        yield from (f"  PIN {name}", f"    DIRECTION {direction} ;", f"    USE {use} ;")
        for kind, area in areas.items():
            if use == "SIGNAL" and name in extracted.ports and area[extracted.ports[name]]:
                yield f"    ANTENNA{kind}AREA {area[extracted.ports[name]]:.3f} ;"
        for pin in shapes[name]:
            yield from ("    PORT", *_shapes(pin.layer, [pin.box]), "    END")
        yield f"  END {name}"


def _obstructions(macro: Macro, layer: Layer) -> list[Box]:
    """The whole outline, less a clearance around each pin."""
    pins = kdb.Region([kdb.Polygon(kdb.Box(*pin.box)) for pin in macro.pins if pin.layer == layer])
    blocked = kdb.Region(kdb.Box(0, 0, macro.width, macro.height)) - pins.sized(layer.space)
    boxes = (shape.bbox() for shape in blocked.decompose_trapezoids_to_region().each())
    return sorted(Box(box.left, box.bottom, box.right, box.top) for box in boxes)


def _shapes(layer: Layer, boxes: list[Box]) -> list[str]:
    return [f"      LAYER {layer.name} ;", *(f"        RECT {_microns(box)} ;" for box in boxes)]


def _microns(lengths: Iterable[int]) -> str:
    return " ".join(f"{length / 1000:.3f}" for length in lengths)
