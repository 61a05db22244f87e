"""What the rows need apart from their cells: wells, implants, taps and the power grid.

Met4 stripes are the pins. Each feeds a met2 strap under it, and the strap feeds the rails.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from modpla.layout import process
from modpla.layout.cells import frame
from modpla.layout.cells.frame import PITCH, Shape, centred, cut
from modpla.layout.design import Box, Pin
from modpla.layout.floorplan.floor import Floor
from modpla.layout.route.grid import THICK_PITCH, THICK_WIDTH, thick_tracks

STRIPE_WIDTH = 1200  # takes a via from met5, and suits Tiny Tapeout
STRAP_WIDTH = 560
PIN_APPROACH = 2000
FEED_SPACING = 20_000  # between the via stacks from a stripe to its strap


class PowerGrid(NamedTuple):
    pins: list[Pin]
    shapes: list[tuple[str, Shape]]  # above the rails, each with its supply

    @property
    def obstacles(self) -> list[Shape]:
        return [shape for _, shape in self.shapes if shape[0] in process.CONDUCTORS]


def row_shapes(floor: Floor) -> Iterator[tuple[str | None, Shape]]:
    """Each with its supply, if it carries one."""
    for y, supply in floor.rails.items():
        yield from ((supply, shape) for shape in frame.rail(floor.x(0), floor.x(floor.columns), y))
    shapes = [frame.well(0, floor.columns * PITCH)]
    shapes += [
        (layer, box.moved(tap * PITCH, 0)) for tap in floor.taps for layer, box in frame.taps()
    ]
    for start, end in floor.segments:
        shapes += frame.implants(start * PITCH, end * PITCH)
    for row in range(floor.rows):
        yield from ((None, (layer, floor.in_row(row, 0, box))) for layer, box in shapes)
    for lower, upper in zip(floor.row_bottoms[::2], floor.row_bottoms[1::2], strict=False):
        well = shapes[0][1].moved(floor.x(0), lower)
        yield None, (process.NWELL, well._replace(top=upper + frame.HEIGHT - frame.NWELL_BOTTOM))


def power_grid(floor: Floor, top_pins: Iterable[Pin]) -> PowerGrid:
    """The stripes stop short of the pins that lie on met4 along the top."""
    grid = PowerGrid([], [])
    stripe_top = min((pin.box.bottom - PIN_APPROACH for pin in top_pins), default=floor.height)
    bottom, top = min(floor.rails), max(floor.rails)
    tracks = thick_tracks(bottom, min(top, stripe_top)).tolist()
    feeds = max(1, len(tracks) * THICK_PITCH // FEED_SPACING)
    for column, supply in floor.straps.items():
        x, half = floor.x(column) + PITCH // 2, STRIPE_WIDTH // 2
        stripe_x = min(max(x, half), floor.width - half)
        grid.pins.append(
            Pin(supply, process.MET4, Box(stripe_x - half, 0, stripe_x + half, stripe_top))
        )
        strap = centred(x, (bottom + top) // 2, STRAP_WIDTH, top - bottom + frame.PAD_HEIGHT)
        shapes = [(process.MET4, grid.pins[-1].box), (process.MET2, strap)]
        for y in (y for y, rail in floor.rails.items() if rail == supply):
            pad = centred(x, y, frame.PAD_WIDTH, frame.PAD_HEIGHT)
            shapes += [(process.MET1, pad), cut(process.VIA1, x, y)]
        for feed in range(feeds):
            y = tracks[(2 * feed + 1) * len(tracks) // (2 * feeds)]
            landing = centred(stripe_x, y, 1000, THICK_WIDTH)
            shapes += [cut(process.VIA2, x, y), (process.MET3, landing)]
            shapes += [cut(process.VIA3, stripe_x + side * 200, y) for side in (-1, 1)]
        grid.shapes.extend((supply, shape) for shape in shapes)
    return grid
