"""GlobalFoundries' GF180MCU with five metals, at 3.3 V. Metal5 is left to the chip."""

from itertools import product
from pathlib import Path

from modpla.layout.geometry import Size
from modpla.layout.process import Devices, LatchLimits, Pdk, Process, TileTemplate
from modpla.layout.process.corners import Corner, Corners
from modpla.layout.process.gf180.array_cells import ARRAY
from modpla.layout.process.gf180.frame import FRAME
from modpla.layout.process.gf180.layers import LAYERS, METAL4
from modpla.layout.process.gf180.library import LIBRARY
from modpla.layout.process.gf180.rules import GATE_LENGTH, GATE_WIDTH, RULES
from modpla.layout.process.gf180.stack import CONDUCTORS, CUTS, STACK

_SECTIONS = {"tt": "t", "ss": "s", "ff": "f", "sf": "sf", "fs": "fs"}
CORNERS = Corners(
    # The three that Tiny Tapeout times GF180MCU at.
    typical=Corner("tt", 3.3, 25),
    slow=Corner("ss", 3.0, 125),
    fast=Corner("ff", 3.6, -40),
    leaky=Corner("fs", 3.6, 125),  # here the first letter is the NMOS's
    strong_keeper=Corner("sf", 3.0, 125),
    extremes=tuple(Corner(*values) for values in product(_SECTIONS, (3.0, 3.6), (-40, 125))),
)

PDK = Pdk(
    family="gf180mcu",
    magic="libs.tech/magic/gf180mcuD.magicrc",
    klayout="libs.tech/klayout/tech/drc/gf180mcu.drc",
    klayout_switches={
        "topcell": "{top}",
        "variant": "gf180mcuD",
        "run_mode": "deep",
        "threads": "1",
        # Fill is for the chip to add. Magic judges the antennas, as it does in SKY130.
        "decks": "all,-density,-antenna",
    },
    netgen="libs.tech/netgen/gf180mcuD_setup.tcl",
    models="libs.tech/ngspice",
    model_file="sm141064.*spice",
    model_sections={corner: f"{{device}}_{suffix}" for corner, suffix in _SECTIONS.items()},
    model_package=None,
)

# Width by the number of tiles across, and height by the number up.
_WIDTHS = {1: 346_640, 2: 711_200, 3: 1_075_760, 4: 1_440_320}
_HEIGHTS = {1: 160_720, 2: 325_360, 4: 736_960}
_TILES = "1x1 1x2 2x2 3x2 4x2 3x4 4x4"
TILES = TileTemplate(
    sizes={name: Size(_WIDTHS[int(name[0])], _HEIGHTS[int(name[2])]) for name in _TILES.split()},
    pin_layer=METAL4,
    pin_size=Size(300, 1000),
    first_pin_x=338_520,
    pin_pitch=7280,
    pin_approach=4500,
    shuttles=r"ttgf\d\w+",
    newest_shuttle="ttgf26d",
)

GF180 = Process(
    name="gf180mcuD",
    title="GF180MCU",
    layers=LAYERS,
    rules=RULES,
    devices=Devices(
        nmos_model="nfet_03v3",
        pmos_model="pfet_03v3",
        gate_width=GATE_WIDTH,
        gate_length=GATE_LENGTH,
        drain_length=340,
        micron_suffix="u",
    ),
    frame=FRAME,
    library=LIBRARY,
    stack=STACK,
    conductors=CONDUCTORS,
    cuts=CUTS,
    corners=CORNERS,
    latch_limits=LatchLimits(
        stored_noise=(1.7, 1.4),
        clock_noise=(1.9, 1.3),
        hold=-0.03,
        hold_per_slew=0.15,
        slowest_clock=3.0,
    ),
    derating=5,  # even a short line's crosstalk can pass a threshold that is low for its supply
    characterised=Path(__file__).with_name("characterised.json"),
    pdk=PDK,
    tiles=TILES,
    array=ARRAY,
)
