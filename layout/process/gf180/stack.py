"""How GF180MCU's conductors are routed, and what their wires and cuts are like electrically."""

from modpla.layout.geometry import Size
from modpla.layout.process import Conductor, Cut
from modpla.layout.process.gf180.frame import PAD
from modpla.layout.process.gf180.layers import (
    CONTACT,
    METAL1,
    METAL2,
    METAL3,
    METAL4,
    POLY,
    VIA1,
    VIA2,
    VIA3,
)
from modpla.layout.process.stack import RoutingLayer, Stack, Tracks, Via

WIDTH = METAL2.width  # of a wire above Metal1
ISLAND = Size(520, WIDTH)  # a pad that has the minimum area by itself
FLAT, UPRIGHT = Size(380, WIDTH), Size(WIDTH, 380)  # the least around a via

STACK = Stack(
    layers=(
        RoutingLayer(METAL1, True, Tracks.ROWS, METAL1.width, PAD, cost=0.9),
        RoutingLayer(METAL2, False, Tracks.COLUMNS, WIDTH, ISLAND, cost=1.2, port_reach=140),
        RoutingLayer(METAL3, True, Tracks.ROWS, WIDTH, ISLAND, cost=1.0, port_reach=140),
        RoutingLayer(METAL4, False, Tracks.EVEN, WIDTH, UPRIGHT, cost=1.0, shortest=ISLAND.width),
    ),
    vias=(
        Via(VIA1, PAD, ISLAND, cost=1.4),
        Via(VIA2, ISLAND, ISLAND, cost=1.6),
        Via(VIA3, FLAT, UPRIGHT, cost=2.5, is_wide=True),
    ),
    pin_level=0,
    strap_width=900,
    stripe_width=1600,  # as LibreLane draws them
    segments_fed=2,  # a via bears little current, and each cycle takes much
    strip_milliamps=0.22,
    feed_spacing=5_000,
    least_height=6_000,  # two 1.6 µm stripes of Metal5, 1.7 µm apart
)

CONDUCTORS = {
    POLY: Conductor(66, 11, 0.0, 0, sheet_ohms=0),
    METAL1: Conductor(16, 51, 0.0, 250, sheet_ohms=0.09),
    METAL2: Conductor(14, 58, 0.29, 137, sheet_ohms=0.09),
    METAL3: Conductor(6, 77, 0.53, 133, sheet_ohms=0.09),
    METAL4: Conductor(11, 74, 0.61, 243, sheet_ohms=0.09),
}

# The currents are those of the foundry's technology LEF. It gives none for a contact.
CUTS = {
    CONTACT: Cut(ohms=8, milliamps=float("inf")),
    **dict.fromkeys((VIA1, VIA2, VIA3), Cut(ohms=4.5, milliamps=0.18)),
}
