"""A stick diagram: a line of gates that cross one n-diffusion and one p-diffusion.

This collects a cell's transistors, rectangles and pins. Each process adds its own contacts and
wires. Heights are given for the n side; `Side.P` mirrors them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from typing import Any

from modpla.layout.cells import GROUND, POWER, Access, Cell, Transistor
from modpla.layout.cells.frame import Frame
from modpla.layout.geometry import Box, Layer, Shape

RAIL, NO_CONTACT = "0", "-"  # in place of a column's net


class Side(Enum):
    N = 0
    P = 1


class Diagram:
    def __init__(self, frame: Frame, columns: int) -> None:
        self.frame, self.columns = frame, columns
        self.width = columns * frame.pitch
        self.shapes: list[Shape] = []
        self.transistors: list[Transistor] = []
        self.access: dict[str, list[Access]] = defaultdict(list)

    def y(self, side: Side, y: int) -> int:
        return self.frame.height - y if side is Side.P else y

    def box(
        self, layer: Layer, left: int, bottom: int, right: int, top: int, side: Side = Side.N
    ) -> None:
        box = Box(left, bottom, right, top)
        self.shapes.append((layer, self.frame.upside_down(box) if side is Side.P else box))

    def device(self, side: Side, ends: Sequence[str], gate: str, width: int, length: int) -> None:
        supply = POWER if side is Side.P else GROUND
        source, drain = sorted(ends, key=lambda net: net != RAIL)
        source = supply if source == RAIL else source
        self.transistors.append(Transistor(side is Side.P, drain, gate, source, width, length))

    def pin(self, net: str, layer: Layer, gates: Iterable[int], y: int) -> None:
        """Gate 1 lies between the contacts of columns 0 and 1."""
        self.access[net] += [Access(layer, gate * self.frame.pitch, y) for gate in gates]

    def cell(
        self,
        name: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        symmetric: Iterable[Sequence[str]] = (),
        clocks: Iterable[str] = (),
        **roles: Any,
    ) -> Cell:
        return Cell(
            name,
            tuple(inputs),
            tuple(outputs),
            tuple(self.transistors),
            self.columns,
            tuple(dict.fromkeys(self.shapes)),
            tuple(tuple(self.access[pin]) for pin in (*inputs, *outputs)),
            tuple(tuple(map(inputs.index, group)) for group in symmetric),
            tuple(map(inputs.index, clocks)),
            **roles,
        )


def dual(frame: Frame, cell: Cell, name: str) -> Cell:
    """The cell upside down, so that NMOS and PMOS trade places: NOR becomes NAND."""
    other = {POWER: GROUND, GROUND: POWER}
    transistors = tuple(
        t._replace(
            is_pmos=not t.is_pmos,
            gate=other.get(t.gate, t.gate),
            source=other.get(t.source, t.source),
        )
        for t in cell.transistors
    )
    shapes = tuple((layer, frame.upside_down(box)) for layer, box in cell.shapes)
    access = tuple(tuple(a._replace(y=frame.height - a.y) for a in pin) for pin in cell.access)
    return replace(cell, name=name, transistors=transistors, shapes=shapes, access=access)
