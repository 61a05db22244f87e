"""What a process supplies for the one-mask array: cells that wire themselves up by abutment.

A term is one row. Along it stand strips of the AND plane, a driver of the term's hidden line, and
an adder for each output bit. A wire that leaves a cell to the right reaches one column past its
edge, so that a tap may stand between any two cells.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from modpla.layout.cells import Cell
from modpla.layout.geometry import Layer, Shape

Point = tuple[int, int]


class Place(NamedTuple):
    """Where one weight bit lies: a cut at `on` joins a gate to its line, one at `off` to a rail."""

    on: Point
    off: Point


class ArrayCell(NamedTuple):
    cell: Cell
    places: tuple[Place, ...] = ()
    # The x of each wire that leaves towards the next row, on the vertical layer above the pins.
    exits: tuple[int, ...] = ()
    feed: int | None = None  # the x at which a stack of vias may come down on either rail


class Driver(Enum):
    INVERTING = auto()  # reads the last strip
    BUFFERING = auto()  # reads the last strip
    REPEATING = auto()  # reads the hidden line, and lets the carry pass


class ArrayLibrary(NamedTuple):
    """Each function takes the number of the cell's row first. Odd rows are upside down.

    A supply runs over each rail on the horizontal layer above the pins, which the cells leave free.
    """

    cut: Layer  # the one mask that holds the weights
    most_lines: int  # of one strip
    # (row, lines, is_first). The pins are the lines, the last strip's miss, evaluate and miss; the
    # first strip ties that second one to ground. The exits are the lines and evaluate.
    strip: Callable[[int, int, bool], ArrayCell]
    driver: Callable[[int, Driver], ArrayCell]  # all of one width
    # (row, is_lowest). The pins are a carry, the weight bit, a sum, and then the inverted sum and
    # carry. What is absent is tied to the rail under the row: the carry of an output's lowest bit,
    # and the sum and carry of row 0. The exits are its own sum, and its left neighbour's carry.
    adder: Callable[[int, bool], ArrayCell]
    # (row, line). An antenna diode under a line that crosses an empty row at x = 0.
    line_diode: Callable[[int, int], list[Shape]]
    # What the top cell draws again under each place, for Magic to read its cut at the right size.
    landing: tuple[Shape, ...] = ()
