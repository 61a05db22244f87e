"""A Tiny Tapeout tile: its outline, and where its pins lie."""

from modpla.chip.tile.pinout import (
    CONTROL_PINS,
    INPUT_PINS,
    OUTPUT_PINS,
)
from modpla.layout.floorplan.sizing import Outline
from modpla.layout.geometry import Box
from modpla.layout.physical import Pin
from modpla.layout.process import Process

TILE_MARGINS = Box(1300, 1300, 1300, 1300)
TILE_ROWS = 4  # so that wires can fan out to the pins


def tile_outline(process: Process, tiles: str) -> Outline:
    width, height = process.tiles.sizes[tiles]
    return Outline(width, height, TILE_MARGINS, TILE_ROWS, fixed_pins=tile_pins(process, height))


def tile_pins(process: Process, height: int) -> tuple[Pin, ...]:
    """The 43 signal pins of a tile of any width."""
    template, pins = process.tiles, []
    width, depth = template.pin_size
    for place, name in enumerate([*CONTROL_PINS, *INPUT_PINS, *OUTPUT_PINS]):
        left = template.first_pin_x - place * template.pin_pitch - width // 2
        pins.append(Pin(name, template.pin_layer, Box(left, height - depth, left + width, height)))
    return tuple(pins)
