"""The cells of the one-mask array: the library's strip, inverters and adder, with their wires.

A programmable gate has a stub of li1 under two pieces of met1, one on its line and one on a rail.
An mcon picks between them. Input lines and sums rise on met2; hidden lines and carries run on met3.
"""

from dataclasses import replace
from functools import cache
from itertools import pairwise

from modpla.layout.cells import Cell, Transistor
from modpla.layout.cells.array import ArrayCell, ArrayLibrary, Driver, Place, Point
from modpla.layout.geometry import Box, Layer, Shape, Size, centred, cut
from modpla.layout.process.sky130 import adder_cells, strip_cell
from modpla.layout.process.sky130.frame import FRAME, HEIGHT, PAD, PITCH, TRACKS
from modpla.layout.process.sky130.layers import LI, MCON, MET1, MET2, MET3, VIA1, VIA2
from modpla.layout.process.sky130.library import LIBRARY
from modpla.layout.process.sky130.stack import THICK
from modpla.layout.process.sky130.sticks import MCON_PAD, gate_x

VIA2_PAD = Size(280, 370)
MISS_Y, LINE_Y, GROUND_Y = TRACKS[1:]  # met1 in a strip
# Met3 between the supplies, above the lower edge of a row whichever way up it is.
HIDDEN_Y, CARRY_Y = 800, 1490
# A line may have one gate, too little for the antenna of its whole length. So it hops over met3
# once in so many rows, which parts its met2 while that is etched.
ROWS_PER_HOP = 16
HOP_YS = 630, 1490
LINE_VIA_Y = 1200  # clear of a hop's via, since Magic takes stacked vias for one antenna
DRIVER_COLUMNS = 7
# An adder's place lies between its last gate and the next cell, and its feed just before that.
PLACE_X, PLACE_OFF, PLACE_ON = 6190, 865, 1255
FEED_X = 6000


class _Wires:
    """Shapes for a cell, drawn as they will lie in the array."""

    def __init__(self, is_flipped: bool = False) -> None:
        self.is_flipped = is_flipped
        self.shapes: list[Shape] = []

    def y(self, y: int) -> int:
        """A height in the cell as one in the array, or the other way round."""
        return HEIGHT - y if self.is_flipped else y

    def add(self, layer: Layer, box: Box) -> None:
        bottom, top = sorted(map(self.y, (box.bottom, box.top)))
        self.shapes.append((layer, box._replace(bottom=bottom, top=top)))

    def path(self, layer: Layer, *corners: Point, width: int = 0) -> None:
        half = (width or (THICK if layer == MET3 else layer.width)) // 2
        for ends in pairwise(corners):
            xs, ys = zip(*ends, strict=True)
            self.add(layer, Box(min(xs) - half, min(ys) - half, max(xs) + half, max(ys) + half))

    def track(self, left: int, right: int, y: int) -> None:
        self.add(MET3, Box(left, y - THICK // 2, right, y + THICK // 2))

    def via1(self, x: int, y: int) -> None:
        for shape in (MET1, centred(x, y, *PAD)), cut(VIA1, x, y), (MET2, centred(x, y, *PAD)):
            self.add(*shape)

    def via2(self, x: int, y: int, pad: Size = VIA2_PAD) -> None:
        self.add(MET2, centred(x, y, *pad))
        self.add(*cut(VIA2, x, y))

    def riser(self, x: int, on_met1: int, on_met3: int) -> None:
        """From met1 up to a track of met3."""
        self.via1(x, on_met1)
        self.via2(x, on_met3)
        self.path(MET2, (x, on_met1), (x, on_met3), width=VIA2_PAD.width)


def strip(row: int, lines: int, is_first: bool) -> ArrayCell:
    phase = row % ROWS_PER_HOP - (ROWS_PER_HOP - 2)
    return _strip(lines, is_first, phase if phase >= 0 else None)


@cache
def _strip(lines: int, is_first: bool, hopping: int | None) -> ArrayCell:
    """Met3 is too wide for every line at once, so `hopping` picks the even or the odd ones."""
    base, wires = strip_cell.strip(lines + 1), _Wires()
    *xs, chain, evaluate, ground, feed, miss = map(gate_x, range(1, base.columns))
    for line, x in enumerate(xs):
        wires.path(LI, (x, LINE_Y), (x, GROUND_Y))
        wires.via1(x, LINE_VIA_Y)
        if line % 2 == hopping:
            wires.path(MET3, *((x, y) for y in HOP_YS))
            wires.path(MET2, (x, LINE_VIA_Y + 10), (x, HOP_YS[1]), width=VIA2_PAD.width)
            for y, edge in zip(HOP_YS, (0, HEIGHT), strict=True):
                wires.via2(x, y)
                wires.path(MET2, (x, y), (x, edge))
        else:
            wires.path(MET2, (x, 0), (x, HEIGHT))
    wires.path(MET1, (xs[0] - 30, GROUND_Y), (ground - 45, GROUND_Y), width=MCON_PAD[1])
    wires.path(MET1, (ground, GROUND_Y), (ground, 0))
    # The chained gate has no line, and ground takes its place to shield the rest from the clock.
    for x, y in (chain, GROUND_Y), (evaluate, LINE_Y):
        wires.via1(x, y)
        wires.path(MET2, (x, 0), (x, HEIGHT))
    if is_first:
        wires.path(MET1, (chain, LINE_Y), (chain, GROUND_Y))
    else:
        wires.path(MET1, (0, MISS_Y), (chain, MISS_Y), (chain, LINE_Y))
    wires.path(MET1, (miss, LINE_Y), (miss, MISS_Y), (miss + 2 * PITCH, MISS_Y))

    open_cuts = {cut(MCON, x, LINE_Y) for x in xs}
    shapes = (*(shape for shape in base.shapes if shape not in open_cuts), *wires.shapes)
    name = f"plane{lines}" + "_first" * is_first + ("" if hopping is None else f"_hop{hopping}")
    places = tuple(Place((x, LINE_Y), (x, GROUND_Y)) for x in xs)
    return ArrayCell(_variant(base, name, shapes), places, (*xs, evaluate), feed)


def driver(row: int, kind: Driver) -> ArrayCell:
    return _driver(row % 2 == 1, kind)


@cache
def _driver(is_flipped: bool, kind: Driver) -> ArrayCell:
    wires, width = _Wires(is_flipped), DRIVER_COLUMNS * PITCH
    first, second, out = gate_x(1), gate_x(3), gate_x(6)
    low, miss, gates, high = map(wires.y, TRACKS)
    if kind is Driver.INVERTING:
        stages = [(4, 2, "a", "y")]
        wires.path(MET1, (0, miss), (second, miss), (second, gates))
    else:
        stages = [(1, 0, "a", "inverse"), (4, 2, "inverse", "y")]
        wires.path(MET1, (first, low), (second, low), (second, gates))
    if kind is Driver.BUFFERING:
        wires.path(MET1, (0, miss), (first, miss), (first, gates))
    if kind is Driver.REPEATING:
        wires.track(0, 2 * PITCH, HIDDEN_Y)
        # Stacked, these vias would lead Magic from this small gate to those of all unset places.
        wires.path(MET1, (first, gates), (first, LINE_Y))
        wires.riser(first, LINE_Y, HIDDEN_Y)
        wires.track(0, width + PITCH, CARRY_Y)
    wires.riser(out, high, HIDDEN_Y)
    wires.track(out - THICK // 2, width + PITCH, HIDDEN_Y)

    transistors: list[Transistor] = []
    for fingers, column, gate, drain in stages:
        inverter = LIBRARY.inverters[fingers]
        transistors += [t._replace(gate=gate, drain=drain) for t in inverter.transistors]
        wires.shapes += [(layer, box.moved(column * PITCH, 0)) for layer, box in inverter.shapes]
    name = f"{kind.name.lower()}_driver{int(is_flipped)}"
    return ArrayCell(Cell(name, ("a",), ("y",), (*transistors,), DRIVER_COLUMNS, (*wires.shapes,)))


def adder(row: int, is_lowest: bool) -> ArrayCell:
    return _adder(row % 2 == 1, row == 0, is_lowest)


@cache
def _adder(is_flipped: bool, is_first: bool, is_lowest: bool) -> ArrayCell:
    base, wires = adder_cells.adder(), _Wires(is_flipped)
    width = base.columns * PITCH
    carry_in, carry_out, sum_in, sum_out, tied_carry = map(gate_x, (2, 5, 7, 8, 11))
    carry_pin, sum_pin = wires.y(adder_cells.MIDDLE_VIA), wires.y(adder_cells.HIGH_VIA)

    wires.via1(sum_in, sum_pin)
    wires.path(MET2, (sum_in, sum_pin), (sum_in, 0), (FEED_X if is_first else sum_out, 0))
    wires.path(MET2, (sum_out, TRACKS[-1]), (sum_out, HEIGHT))
    if is_first or is_lowest:
        wires.via1(tied_carry, carry_pin)
        wires.path(MET2, (tied_carry, carry_pin), (tied_carry, 0), (FEED_X, 0))
    else:
        wires.via1(carry_in, carry_pin)
        wires.path(MET2, (carry_in, carry_pin), (carry_in, 0))
    wires.riser(carry_out, wires.y(TRACKS[0]), CARRY_Y)
    wires.track(carry_out - THICK // 2, width + PITCH, CARRY_Y)
    if not is_lowest:  # the neighbour's carry turns upwards here
        wires.track(0, carry_in + THICK // 2, CARRY_Y)
        wires.via2(carry_in, CARRY_Y, Size(*reversed(VIA2_PAD)))
        wires.path(MET2, (carry_in, CARRY_Y), (carry_in, HEIGHT))

    middle = wires.y(adder_cells.MIDDLE_MCON + 80)
    wires.path(LI, (gate_x(12), middle), (PLACE_X, middle))
    wires.path(LI, (PLACE_X, PLACE_OFF), (PLACE_X, PLACE_ON))
    wires.add(MET1, off := centred(PLACE_X, PLACE_OFF, *MCON_PAD))
    wires.add(MET1, Box(off.left, 0, off.left + MET1.width, off.top))
    wires.riser(off.left + PAD.width // 2, PLACE_ON, HIDDEN_Y)
    wires.track(0, width + PITCH, HIDDEN_Y)

    name = f"adder{int(is_flipped)}" + "_first" * is_first + "_lowest" * is_lowest
    place = Place((PLACE_X, wires.y(PLACE_ON)), (PLACE_X, wires.y(PLACE_OFF)))
    cell = _variant(base, name, (*base.shapes, *wires.shapes))
    return ArrayCell(cell, (place,), (sum_out, carry_in), FEED_X)


def line_diode(row: int, line: int) -> list[Shape]:
    """Diodes are wider than gates, so they lie on the two sides of the row in turn."""
    wires = _Wires()
    wires.via1(0, 0)
    y = TRACKS[-(line % 2)]
    return [(layer, box.moved(0, y)) for layer, box in (*FRAME.diode, *wires.shapes)]


def _variant(base: Cell, name: str, shapes: tuple[Shape, ...]) -> Cell:
    return replace(base, name=name, shapes=shapes, access=(), symmetric=(), well_diodes=())


ARRAY = ArrayLibrary(MCON, LIBRARY.longest_strip - 1, strip, driver, adder, line_diode)
