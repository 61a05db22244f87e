"""What the rows need apart from their cells: wells, implants, taps and the power grid.

Stripes on the top layer are the supplies' pins. Each feeds a strap under it, and the strap feeds
the rails. Every joint has at least two vias.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from modpla.layout.cells import GROUND
from modpla.layout.floorplan.floor import Floor
from modpla.layout.geometry import Box, Shape, centred, cut
from modpla.layout.physical import Pin
from modpla.layout.process.stack import Via

LEAST_VIAS = 2


class PowerGrid(NamedTuple):
    pins: list[Pin]
    shapes: list[tuple[str, Shape]]  # above the rails, each with its supply


def row_shapes(floor: Floor) -> Iterator[tuple[str | None, Shape]]:
    """Each with its supply, if it carries one."""
    frame = floor.frame
    for y, supply in floor.rails.items():
        yield from ((supply, shape) for shape in frame.rail(floor.x(0), floor.x(floor.columns), y))
    well_layer, well = frame.well.drawn(0, floor.columns * frame.pitch)
    shapes = [(well_layer, well)]
    for tap in floor.taps:
        shapes += [(layer, box.moved(tap * frame.pitch, 0)) for layer, box in frame.tap]
    for start, end in floor.segments:
        shapes += [band.drawn(start * frame.pitch, end * frame.pitch) for band in frame.implants]
    for row in range(floor.rows):
        yield from ((None, (layer, floor.in_row(row, 0, box))) for layer, box in shapes)
    # The wells of two rows that face each other are one, also across a channel.
    for row in range(0, floor.rows - 1, 2):
        top = floor.in_row(row + 1, 0, well).top
        yield None, (well_layer, floor.in_row(row, 0, well)._replace(top=top))


def power_grid(floor: Floor) -> PowerGrid:
    """The stripes stop short of any fixed pins along the top."""
    stack, grid = floor.process.stack, PowerGrid([], [])
    above = [pin.box.bottom for pin in floor.fixed_pins if pin.box.bottom > floor.margins.bottom]
    top = min(above) - floor.process.tiles.pin_approach if above else floor.height
    overhang = floor.frame.overhang
    for column, supply in floor.straps.items():
        x, half = floor.x(column) + floor.frame.pitch // 2, stack.stripe_width // 2
        middle = min(max(x, half), floor.width - half)
        stripe = Box(middle - half, 0, middle + half, top)
        left, right = x - stack.strap_width // 2, x + stack.strap_width // 2
        strap = Box(
            max(left, 0),
            min(floor.rails) - overhang,
            min(right, floor.width),
            max(floor.rails) + overhang,
        )
        grid.pins.append(Pin(supply, stack[stack.top_level].layer, stripe))
        shapes = [(stack[stack.top_level].layer, stripe), (stack[stack.column_level].layer, strap)]
        shapes += [*_rail_joints(floor, supply, x), *_feeds(floor, strap, stripe)]
        grid.shapes.extend((supply, shape) for shape in dict.fromkeys(shapes))
    return grid


def _rail_joints(floor: Floor, supply: str, x: int) -> Iterator[Shape]:
    """A via on each rail, and one beside it in each of its rows."""
    stack = floor.process.stack
    layer, via = stack[stack.pin_level].layer, stack.vias[stack.pin_level].cut
    step, pad = via.width + via.space, floor.frame.pad
    for row in range(floor.rows):
        y = floor.row_edges(row)[supply]
        inner = y + step if (supply == GROUND) == (row % 2 == 0) else y - step
        low, high = sorted((y, inner))
        yield from (cut(via, x, y), cut(via, x, inner))
        yield layer, centred(x, (low + high) // 2, pad.width, pad.height + step)


def _feeds(floor: Floor, strap: Box, stripe: Box) -> Iterator[Shape]:
    """Landings between a strap and its stripe, on the tracks of the layer that lies between."""
    stack = floor.process.stack
    between = stack[stack.side_level]
    lower, upper = stack.vias[stack.column_level :]
    half, highest = between.width // 2, min(max(floor.rails), stripe.top)
    tracks = [y for y in floor.tracks(between).tolist() if min(floor.rails) < y <= highest - half]
    down, up = via_row(lower, strap), via_row(upper, stripe)
    landing = min(strap.left, stripe.left), max(strap.right, stripe.right)
    feeds = max(floor.least_feeds, round(len(tracks) * between.pitch / stack.feed_spacing))
    for feed in range(feeds):
        first = (2 * feed + 1) * len(tracks) // (2 * feeds)
        count = ceil(LEAST_VIAS / min(len(down), len(up)))
        for y in tracks[max(first + 1 - count, 0) : first + 1]:
            yield between.layer, Box(landing[0], y - half, landing[1], y + half)
            yield from (cut(lower.cut, x, y) for x in down)
            yield from (cut(upper.cut, x, y) for x in up)


def via_row(via: Via, within: Box) -> list[int]:
    """The middles of as many vias as fit side by side."""
    step, pad = via.cut.width + via.cut.space, max(via.lower_pad.width, via.upper_pad.width)
    count = (within.right - within.left - pad) // step + 1
    first = (within.left + within.right - (count - 1) * step) // 2
    return [first + i * step for i in range(count)]
