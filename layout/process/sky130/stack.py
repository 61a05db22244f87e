"""How SKY130's conductors are routed, and what their wires and cuts are like electrically."""

from modpla.layout.geometry import Size
from modpla.layout.process import Conductor, Cut
from modpla.layout.process.sky130.frame import PAD
from modpla.layout.process.sky130.layers import (
    LI,
    LICON,
    MCON,
    MET1,
    MET2,
    MET3,
    MET4,
    POLY,
    VIA1,
    VIA2,
    VIA3,
)
from modpla.layout.process.stack import RoutingLayer, Stack, Tracks, Via

THICK = 330  # the width of met3 and met4, which holds a via without a pad
LI_PAD, THICK_PAD = Size(LI.width, LI.width), Size(THICK, THICK)

STACK = Stack(
    layers=(
        RoutingLayer(LI, True, Tracks.CHANNELS, LI.width, LI_PAD, cost=0.75, use=0.75),
        RoutingLayer(MET1, True, Tracks.ROWS, MET1.width, PAD, cost=1.15),
        RoutingLayer(MET2, False, Tracks.COLUMNS, MET2.width, PAD, cost=1.4, port_reach=70),
        RoutingLayer(MET3, True, Tracks.EVEN, THICK, THICK_PAD, 1.0, shortest=730, port_reach=230),
        RoutingLayer(MET4, False, Tracks.EVEN, THICK, THICK_PAD, cost=1.0),
    ),
    vias=(
        Via(MCON, LI_PAD, PAD, cost=1.1),
        Via(VIA1, PAD, PAD, cost=1.1),
        Via(VIA2, Size(PAD.width, 370), THICK_PAD, cost=2.5, is_wide=True),
        Via(VIA3, Size(380, THICK), THICK_PAD, cost=2.2, is_wide=True),
    ),
    pin_level=1,
    strap_width=840,
    stripe_width=1200,  # takes a via from met5, and suits Tiny Tapeout
    segments_fed=3,
    strip_milliamps=0.22,
    feed_spacing=20_000,
    least_height=6_000,  # two 1.6 µm stripes of met5, 1.7 µm apart, as LibreLane draws them
)

CONDUCTORS = {
    POLY: Conductor(59, 16, 0.0, 0, sheet_ohms=0),
    LI: Conductor(44, 30, 0.14, 88, sheet_ohms=12.8),
    MET1: Conductor(20, 49, 0.25, 116, sheet_ohms=0.125),
    MET2: Conductor(13, 62, 0.3, 134, sheet_ohms=0.125),
    MET3: Conductor(32, 87, 0.4, 130, sheet_ohms=0.047),
    MET4: Conductor(20, 103, 0.57, 139, sheet_ohms=0.047),
}

# The currents are those of the foundry's technology LEF, at 90 °C. It gives none for a licon.
CUTS = {
    LICON: Cut(ohms=152, milliamps=float("inf")),
    MCON: Cut(ohms=9.3, milliamps=0.36),
    VIA1: Cut(ohms=4.5, milliamps=0.29),
    VIA2: Cut(ohms=3.41, milliamps=0.48),
    VIA3: Cut(ohms=3.41, milliamps=0.48),
}
