"""The cells of the one-mask array: the library's strip, inverter and adder, with their wires.

A programmable gate has its poly under two pieces of Metal1, one on its line and one on a rail. A
contact picks between them. Input lines and sums rise on Metal2; hidden lines and carries run on
Metal3.
"""

from dataclasses import replace
from functools import cache

from modpla.layout.cells import Cell
from modpla.layout.cells.array import ArrayCell, ArrayLibrary, Driver, Place
from modpla.layout.cells.sticks import Side
from modpla.layout.geometry import Shape, centred, cut
from modpla.layout.process.gf180 import adder_cells, strip_cell
from modpla.layout.process.gf180.adder_cells import LOWERED
from modpla.layout.process.gf180.frame import FRAME, HEIGHT, PAD, PITCH, TRACKS
from modpla.layout.process.gf180.gate_cells import CROSSING_INSET
from modpla.layout.process.gf180.layers import COMP, CONTACT, METAL1, METAL2, METAL3, POLY, VIA2
from modpla.layout.process.gf180.library import LIBRARY
from modpla.layout.process.gf180.rules import GATE_WIDTH
from modpla.layout.process.gf180.stack import FLAT, UPRIGHT
from modpla.layout.process.gf180.sticks import (
    HIGH,
    HIGH_VIA,
    LOW_VIA,
    MIDDLE,
    STRAP,
    Sticks,
    gate_x,
)

MISS_Y, LINE_Y, GROUND_Y = LOWERED, HIGH, 2405  # Metal1 in a strip
# A line may have one gate, too little for the antenna of its whole length. So it hops over Metal3
# once in so many rows, which parts its Metal2 while that is etched.
ROWS_PER_HOP = 24
HOP_YS = 800, 1460
# Metal3 between the supplies, above the lower edge of a row whichever way up it is.
HIDDEN_Y, CARRY_Y = 1525, 2100
SUM_Y = 2600  # where a sum steps aside, to the pin of the adder above it
DRIVER_COLUMNS = 7
# An adder's place lies past its last gate, and the via from its hidden line further still.
PLACE_X, HIDDEN_X, FEED_X = 9395, 9590, 7150


class _Wires(Sticks):
    """Draws upside down if the row is, so that heights are as they will be in the array."""

    def __init__(self, columns: int, is_flipped: bool = False) -> None:
        super().__init__(columns)
        self.side = Side.P if is_flipped else Side.N

    def up(self, y: int) -> int:
        """A height in the cell as one in the array, or the other way round."""
        return self.y(self.side, y)

    def rise(self, x: int, start: int, end: int) -> None:
        self.wire(METAL2, (x, start), (x, end), side=self.side)

    def track(self, left: int, right: int, y: int) -> None:
        self.box(METAL3, left, y - METAL3.width // 2, right, y + METAL3.width // 2, self.side)

    def via2(self, x: int, y: int) -> None:
        y = self.up(y)
        self.shapes += [(METAL2, centred(x, y, *UPRIGHT)), cut(VIA2, x, y)]
        self.shapes.append((METAL3, centred(x, y, *FLAT)))

    def riser(self, x: int, y: int) -> None:
        """From Metal1 up to the hidden line, with the minimum area of Metal2."""
        self.via(x, self.up(y), upright=True)
        self.via2(x, HIDDEN_Y)
        self.rise(x, HIDDEN_Y - 120, HIDDEN_Y + 120)


def strip(row: int, lines: int, is_first: bool) -> ArrayCell:
    return _strip(lines, is_first, row % ROWS_PER_HOP == ROWS_PER_HOP - 1)


@cache
def _strip(lines: int, is_first: bool, hops: bool) -> ArrayCell:
    base = strip_cell.strip(lines + 1, has_literal_pins=False)
    wires = _Wires(base.columns)
    *xs, chain, evaluate, feed, _ = map(gate_x, range(1, base.columns))
    for x in xs:
        reach = GATE_WIDTH // 2
        wires.box(POLY, x - reach, LINE_Y - reach, x + reach, GROUND_Y + reach)
        wires.lone_pad(x, LINE_Y)
        wires.via(x, LINE_Y, upright=True)
        if hops:
            wires.wire(METAL3, *((x, y) for y in HOP_YS))
            for y, edge in zip(HOP_YS, (0, HEIGHT), strict=True):
                wires.via2(x, y)
                wires.rise(x, y, edge)
        else:
            wires.rise(x, 0, HEIGHT)
    # The chained gate has no line, and ground takes its place to shield the rest from the clock.
    wires.metal1((xs[0] - 55, GROUND_Y), (chain - 190, GROUND_Y))
    wires.via(chain - 190, GROUND_Y)
    wires.via(chain, 0)
    wires.via(evaluate, strip_cell.PIN_Y)
    for x in chain, evaluate:
        wires.rise(x, 0, HEIGHT)
    wires.gate_contact(chain, MISS_Y)
    start = (chain - 115, GROUND_Y) if is_first else (0, MISS_Y)
    wires.metal1(start, (chain - 115, MISS_Y), (chain, MISS_Y))
    wires.metal1((wires.width - CROSSING_INSET, MISS_Y), (wires.width + PITCH - 115, MISS_Y))

    name = f"plane{lines}" + "_first" * is_first + "_hop" * hops
    places = tuple(Place((x, LINE_Y), (x, GROUND_Y)) for x in xs)
    return ArrayCell(_variant(base, name, wires), places, (*xs, evaluate), feed)


def driver(row: int, kind: Driver) -> ArrayCell:
    return _driver(row % 2 == 1, kind)


@cache
def _driver(is_flipped: bool, kind: Driver) -> ArrayCell:
    wires = _Wires(DRIVER_COLUMNS, is_flipped)
    first, second, out = gate_x(1), gate_x(3), gate_x(6)
    if kind is Driver.INVERTING:
        wires.metal1((0, MISS_Y), (second, MISS_Y))
    else:
        contacts = wires.chains("a", ("0", "inverse"), ("0", "inverse"), [first])
        wires.gate_contact(first, MISS_Y)
        wires.cross(crossing := contacts[1] + 170)
        wires.metal1((crossing, MIDDLE), (second, MIDDLE))
    if kind is Driver.BUFFERING:
        wires.metal1((0, MISS_Y), (first, MISS_Y))
    if kind is Driver.REPEATING:
        wires.box(METAL1, first - PAD.width // 2, MISS_Y, first + PAD.width // 2, MISS_Y + 400)
        wires.riser(first, wires.up(MIDDLE))
        wires.track(0, first + FLAT.width // 2, HIDDEN_Y)
        wires.track(0, wires.width + PITCH, CARRY_Y)
    wires.riser(out, wires.up(MIDDLE))
    wires.track(out, wires.width + PITCH, HIDDEN_Y)

    inverter, gate = LIBRARY.inverters[4], "a" if kind is Driver.INVERTING else "inverse"
    wires.transistors += [t._replace(gate=gate) for t in inverter.transistors]
    wires.shapes += [(layer, box.moved(gate_x(2), 0)) for layer, box in inverter.shapes]
    cell = wires.cell(f"{kind.name.lower()}_driver{int(is_flipped)}", "a", "y")
    return ArrayCell(replace(cell, access=()))


def adder(row: int, is_lowest: bool) -> ArrayCell:
    return _adder(row % 2 == 1, row == 0, is_lowest)


@cache
def _adder(is_flipped: bool, is_first: bool, is_lowest: bool) -> ArrayCell:
    base = replace(adder_cells.adder(), inputs=("c", "b", "a"))
    wires = _Wires(base.columns, is_flipped)
    carry_in, carry_out, sum_in, sum_out = map(gate_x, (3, 4, 10, 11))
    for x, y, is_tied in (carry_in, MIDDLE, is_first or is_lowest), (sum_in, HIGH_VIA, is_first):
        wires.via(x, y)
        wires.rise(x, wires.up(y), 0)
        if is_tied:
            wires.via(x, wires.up(0))
    corners = (sum_out, TRACKS[-1]), (sum_out, SUM_Y), (sum_in, SUM_Y), (sum_in, HEIGHT)
    wires.wire(METAL2, *corners, side=wires.side)
    wires.via2(carry_out, CARRY_Y)
    wires.track(carry_out, wires.width + PITCH, CARRY_Y)
    if not is_lowest:  # the neighbour's carry turns upwards here
        wires.track(0, carry_in, CARRY_Y)
        wires.via2(carry_in, CARRY_Y)
        wires.rise(carry_in, CARRY_Y, HEIGHT)

    reach, side = GATE_WIDTH // 2, wires.side
    last_gate = adder_cells.ADDER_GATES[-1]
    wires.box(POLY, last_gate, LOW_VIA - reach, PLACE_X + reach, HIDDEN_Y + reach, side)
    wires.box(POLY, last_gate, LOW_VIA, last_gate + reach, MIDDLE)  # would be a notch upside down
    wires.metal1((PLACE_X, STRAP), (PLACE_X, LOW_VIA + 55), side=side)
    _, bottom, right, top = centred(HIDDEN_X, HIDDEN_Y, *PAD)
    wires.box(METAL1, right - 560, bottom, right, top, side)
    wires.riser(HIDDEN_X, HIDDEN_Y)
    wires.track(0, wires.width + PITCH, HIDDEN_Y)

    name = f"adder{int(is_flipped)}" + "_first" * is_first + "_lowest" * is_lowest
    place = Place((PLACE_X, wires.up(HIDDEN_Y)), (PLACE_X, wires.up(LOW_VIA)))
    return ArrayCell(_variant(base, name, wires), (place,), (sum_in, carry_in), FEED_X)


def line_diode(row: int, line: int) -> list[Shape]:
    """Narrower than the frame's, since all of them lie on the n side."""
    wires, y = _Wires(1), TRACKS[0]
    wires.shapes += [(COMP, centred(0, y, PITCH - COMP.space, 830)), cut(CONTACT, 0, y)]
    wires.lone_pad(0, y)
    wires.via(0, y)
    return [(layer, FRAME.upside_down(box) if row % 2 else box) for layer, box in wires.shapes]


def _variant(base: Cell, name: str, wires: _Wires) -> Cell:
    return replace(base, name=name, shapes=(*base.shapes, *wires.shapes), access=(), symmetric=())


LANDING = (
    (POLY, centred(0, 0, GATE_WIDTH, GATE_WIDTH)),
    (METAL1, centred(0, 0, METAL1.width, METAL1.width)),
)
ARRAY = ArrayLibrary(CONTACT, LIBRARY.longest_strip - 1, strip, driver, adder, line_diode, LANDING)
