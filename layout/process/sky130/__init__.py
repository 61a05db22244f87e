"""SkyWater's SKY130, at 1.8 V."""

from itertools import product
from pathlib import Path

from modpla.layout.geometry import Size
from modpla.layout.process import Devices, LatchLimits, Pdk, Process, TileTemplate
from modpla.layout.process.corners import Corner, Corners
from modpla.layout.process.sky130.array_cells import ARRAY
from modpla.layout.process.sky130.frame import FRAME
from modpla.layout.process.sky130.layers import LAYERS, MET4
from modpla.layout.process.sky130.library import LIBRARY
from modpla.layout.process.sky130.rules import GATE_LENGTH, GATE_WIDTH, RULES
from modpla.layout.process.sky130.stack import CONDUCTORS, CUTS, STACK

CORNERS = Corners(
    # The three that LibreLane times SKY130 at.
    typical=Corner("tt", 1.80, 25),
    slow=Corner("ss", 1.60, 100),
    fast=Corner("ff", 1.95, -40),
    leaky=Corner("sf", 1.98, 125),
    strong_keeper=Corner("fs", 1.62, 125),
    extremes=tuple(
        Corner(*values)
        for values in product(("tt", "ss", "ff", "sf", "fs"), (1.62, 1.98), (-40, 125))
    ),
)

PDK = Pdk(
    family="sky130",
    magic="libs.tech/magic/sky130A.magicrc",
    klayout="libs.tech/klayout/drc/sky130A_mr.drc",
    klayout_switches=dict.fromkeys(("feol", "beol", "offgrid"), "true")
    | {"top_cell": "{top}", "thr": "1"},
    netgen="libs.tech/netgen/sky130A_setup.tcl",
    models="libs.ref/sky130_fd_pr/spice",
    model_file="{device}__{corner}.pm3.spice",
    model_sections={},
    model_package=("sky130", "src/sky130_fd_pr/cells"),
)

# Width by the number of tiles across, and height by the number up.
_WIDTHS = {1: 161_000, 2: 334_880, 3: 508_760, 4: 682_640, 5: 856_520, 6: 1_030_400, 8: 1_378_160}
_HEIGHTS = {1: 111_520, 2: 225_760, 4: 511_360}
_TILES = "1x1 1x2 2x2 3x2 4x2 6x2 3x4 8x2 4x4 5x4 6x4 8x4"
TILES = TileTemplate(
    sizes={name: Size(_WIDTHS[int(name[0])], _HEIGHTS[int(name[2])]) for name in _TILES.split()},
    pin_layer=MET4,
    pin_size=Size(300, 1000),
    first_pin_x=146_740,
    pin_pitch=2760,
    pin_approach=2000,
    shuttles=r"tt(sky|cad)\d\w+|tt\d\d(p\d)?",
    newest_shuttle="ttsky26e",
)

SKY130 = Process(
    name="sky130A",
    title="SKY130",
    layers=LAYERS,
    rules=RULES,
    devices=Devices(
        nmos_model="sky130_fd_pr__nfet_01v8",
        pmos_model="sky130_fd_pr__pfet_01v8",
        gate_width=GATE_WIDTH,
        gate_length=GATE_LENGTH,
        drain_length=200,
        micron_suffix="",
    ),
    frame=FRAME,
    library=LIBRARY,
    stack=STACK,
    conductors=CONDUCTORS,
    cuts=CUTS,
    corners=CORNERS,
    latch_limits=LatchLimits(
        stored_noise=(0.9, 0.6),
        clock_noise=(1.1, 0.7),
        hold=-0.03,
        hold_per_slew=0.15,
        slowest_clock=3.0,
    ),
    derating=1.6,
    characterised=Path(__file__).with_name("characterised.json"),
    pdk=PDK,
    tiles=TILES,
    array=ARRAY,
)
