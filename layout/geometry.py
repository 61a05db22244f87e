"""Layers and rectangles. Every length in `layout/` is in integer nanometres, unless it is named."""

from typing import NamedTuple


class Layer(NamedTuple):
    name: str
    number: int
    datatype: int
    width: int = 0  # a cut's exact size, or else the minimum
    space: int = 0
    area: int = 0


class Box(NamedTuple):
    left: int
    bottom: int
    right: int
    top: int

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.bottom + y, self.right + x, self.top + y)


class Size(NamedTuple):
    width: int
    height: int


Shape = tuple[Layer, Box]


def centred(x: int, y: int, width: int, height: int) -> Box:
    return Box(x - width // 2, y - height // 2, x + width // 2, y + height // 2)


def cut(layer: Layer, x: int, y: int) -> Shape:
    return layer, centred(x, y, layer.width, layer.width)
