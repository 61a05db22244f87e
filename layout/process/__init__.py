"""Facts of the SkyWater SKY130 process. Every length is in integer nanometres."""

from typing import NamedTuple

GRID = 5


class Layer(NamedTuple):
    name: str
    number: int
    datatype: int
    width: int = 0  # a cut's exact size, or else the minimum
    space: int = 0
    area: int = 0


NWELL = Layer("nwell", 64, 20, 840, 1270)
DIFF = Layer("diff", 65, 20, 150, 270)
TAP = Layer("tap", 65, 44, 150, 270)
NSDM = Layer("nsdm", 93, 44, 380, 380)
PSDM = Layer("psdm", 94, 20, 380, 380)
POLY = Layer("poly", 66, 20, 150, 210)
NPC = Layer("npc", 95, 20, 270, 270)
LICON = Layer("licon", 66, 44, 170, 170)
LI = Layer("li1", 67, 20, 170, 170, 56_100)
MCON = Layer("mcon", 67, 44, 170, 190)
MET1 = Layer("met1", 68, 20, 140, 140, 83_000)
VIA1 = Layer("via", 68, 44, 150, 170)
MET2 = Layer("met2", 69, 20, 140, 140, 67_600)
VIA2 = Layer("via2", 69, 44, 200, 200)
MET3 = Layer("met3", 70, 20, 300, 300, 240_000)
VIA3 = Layer("via3", 70, 44, 200, 200)
MET4 = Layer("met4", 71, 20, 300, 300, 240_000)
BOUNDARY = Layer("boundary", 235, 4)

CONDUCTORS = (LI, MET1, MET2, MET3, MET4)
CUTS = (MCON, VIA1, VIA2, VIA3)  # CUTS[i] joins CONDUCTORS[i] to CONDUCTORS[i + 1]
LAYERS = (NWELL, DIFF, TAP, NSDM, PSDM, POLY, NPC, LICON, *CONDUCTORS, *CUTS, BOUNDARY)

# A conductor's pin shapes and labels use its layer number with these datatypes.
PIN_DATATYPE = 16
LABEL_DATATYPE = 5


class Enclosure(NamedTuple):
    """How far a layer reaches past a cut: on all sides, and on two opposite ones."""

    around: int
    ends: int

    def __str__(self) -> str:
        return f"{self.around} nm, or {self.ends} nm on opposite sides"


ENCLOSURES = {
    (DIFF, LICON): Enclosure(40, 60),
    (TAP, LICON): Enclosure(0, 120),
    (POLY, LICON): Enclosure(50, 80),
    (LI, LICON): Enclosure(0, 80),
    (LI, MCON): Enclosure(0, 0),
    (MET1, MCON): Enclosure(30, 60),
    (MET1, VIA1): Enclosure(55, 85),
    (MET2, VIA1): Enclosure(55, 85),
    (MET2, VIA2): Enclosure(40, 85),
    (MET3, VIA2): Enclosure(65, 65),
    (MET3, VIA3): Enclosure(60, 90),
    (MET4, VIA3): Enclosure(65, 65),
}

GATE_LENGTH = 150
GATE_WIDTH = 420  # the narrowest transistor
POLY_PAST_DIFF = 130
DIFF_PAST_GATE = 250
POLY_TO_DIFF = 75
POLY_TO_TAP = 55
LICON_TO_GATE = 55
POLY_LICON_TO_DIFF = 190
POLY_LICON_TO_PSDM = 110
NPC_PAST_LICON = 100
NPC_TO_GATE = 90
IMPLANT_PAST_DIFF = 125
NDIFF_TO_NWELL = 340
PTAP_TO_NWELL = 130
NWELL_PAST_DIFF = 180
TAP_REACH = 15_000
TAP_AREA = 70_110
POLY_LICON_TO_PDIFF = 235
DIFF_LICON_TO_NPC = 90
TAP_LICON_TO_DIFF = 60

# Where a tap butts against diffusion: its length, the same between two diffusions, and its
# distance from a gate.
BUTTED_TAP_LENGTH = 290
BUTTED_TAP_BETWEEN = 400
BUTTED_TAP_TO_GATE = 300

HOLE_AREA = {MET1: 140_000, MET2: 140_000, MET3: 200_000, MET4: 200_000}
WIDE_METAL = 3000  # anything wider keeps WIDE_SPACE
WIDE_SPACE = {MET1: 280, MET2: 280, MET3: 400, MET4: 400}

# Metal thickness, and the most sidewall area that may hang on a unit of undischarged gate area.
THICKNESS = {POLY: 180, LI: 100, MET1: 360, MET2: 360, MET3: 845, MET4: 845}
ANTENNA_RATIO = {POLY: 50, LI: 75, MET1: 400, MET2: 400, MET3: 400, MET4: 400}
ANTENNA_RATIO |= {LICON: 3, MCON: 3, VIA1: 3, VIA2: 6, VIA3: 6}  # of a cut, the top area counts
# What diffusion on the net adds to the ratio: at once, and for each square micron of it.
ANTENNA_RELIEF = {LI: (0, 450), MCON: (0, 18), VIA1: (0, 18), VIA2: (0, 36), VIA3: (0, 36)}
ANTENNA_RELIEF |= dict.fromkeys((MET1, MET2, MET3, MET4), (2200, 400))

NMOS_MODEL = "sky130_fd_pr__nfet_01v8"
PMOS_MODEL = "sky130_fd_pr__pfet_01v8"
POWER, GROUND = "VPWR", "VGND"
