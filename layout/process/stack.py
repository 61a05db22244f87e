"""The routing stack: each conductor's direction, tracks and wires, and the vias between them."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from modpla.layout.geometry import Layer, Size


class Tracks(Enum):
    """Where a layer's tracks lie."""

    CHANNELS = auto()  # only between rows, since the cells use the layer
    ROWS = auto()  # there, and on the tracks and rails of the cells' frame
    COLUMNS = auto()  # over the gates
    EVEN = auto()  # as close as the layer's own rules allow


class RoutingLayer(NamedTuple):
    layer: Layer
    is_horizontal: bool
    tracks: Tracks
    width: int  # of a wire
    pad: Size  # the least metal where a wire ends or turns
    cost: float  # to the router, for a micron. Long wires should leave the pins' layers alone.
    use: float = 1  # the share of its tracks that wires can be expected to fill
    shortest: int = 0  # a wire, where a pad alone is under the layer's minimum area
    port_reach: int = 0  # how far a port's pin goes on past the second node from the edge

    @property
    def pitch(self) -> int:
        """Of tracks that are `EVEN`."""
        return self.width + self.layer.space

    def even_tracks(self, low: int, high: int) -> np.ndarray:
        return np.arange(low + self.width // 2, high - self.width // 2 + 1, self.pitch)


class Via(NamedTuple):
    cut: Layer
    lower_pad: Size
    upper_pad: Size
    cost: float  # to the router, in microns of wire
    is_wide: bool = False  # whether its pads take more of a track than one node has


@dataclass(frozen=True)
class Stack:
    """A layer's *level* is its place in `layers`, from the bottom up."""

    layers: tuple[RoutingLayer, ...]
    vias: tuple[Via, ...]  # vias[i] leads up from level i
    pin_level: int  # holds the cells' pins and rails, and is horizontal
    strap_width: int  # of a supply, one level above the rails
    stripe_width: int  # of a supply's pin, on the top level
    segments_fed: int  # the most runs from tap to tap that a rail goes from its strap
    strip_milliamps: float  # that a strip sends into VGND as it precharges, at the fast corner
    feed_spacing: int  # between the via stacks from a stripe to its strap
    least_height: int  # of a macro, so that a pair of stripes of the chip's own grid can cross it

    def __getitem__(self, level: int) -> RoutingLayer:
        return self.layers[level]

    def __len__(self) -> int:
        return len(self.layers)

    def level(self, layer: Layer) -> int:
        return [routing.layer for routing in self.layers].index(layer)

    @property
    def column_level(self) -> int:
        """The vertical layer that reaches the pins, and holds the ports at the top and bottom."""
        return self.pin_level + 1

    @property
    def side_level(self) -> int:
        """The horizontal layer that holds the ports at the sides."""
        return self.pin_level + 2

    @property
    def top_level(self) -> int:
        return len(self.layers) - 1
