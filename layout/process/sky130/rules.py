"""SKY130's regular design rules, as far as modpla's layouts meet them."""

from modpla.layout.process.rules import (
    Antenna,
    Butting,
    Enclosure,
    Material,
    Overlap,
    Rules,
    Spacing,
)
from modpla.layout.process.sky130.layers import (
    DIFF,
    LI,
    LICON,
    MCON,
    MET1,
    MET2,
    MET3,
    MET4,
    NPC,
    NWELL,
    POLY,
    PSDM,
    TAP,
    VIA1,
    VIA2,
    VIA3,
)

GATE_LENGTH = 150
GATE_WIDTH = 420  # the narrowest transistor
POLY_PAST_DIFF = 130
NPC_PAST_LICON = 100
IMPLANT_PAST_DIFF = 125
NWELL_PAST_DIFF = 180
TAP_REACH = 15_000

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

RULES = Rules(
    grid=5,
    enclosures=ENCLOSURES,
    spacings=(
        Spacing(Material.N_DIFFUSION, NWELL, 340),
        Spacing(Material.P_TAP, NWELL, 130),
        Spacing(POLY, TAP, 55),
        Spacing(Material.GATE, NPC, 90),
        Spacing(Material.ACTIVE_CONTACT, POLY, 55),
        Spacing(Material.ACTIVE_CONTACT, NPC, 90),
        Spacing(Material.TAP_CONTACT, DIFF, 60),
        Spacing(Material.POLY_CONTACT, Material.ACTIVE, 190),
        Spacing(Material.POLY_CONTACT, Material.P_DIFFUSION, 235),
        Spacing(Material.POLY_CONTACT, Material.P_TAP, 235),
        Spacing(Material.POLY_CONTACT, PSDM, 110),
    ),
    overlaps=(
        Overlap(NWELL, Material.P_DIFFUSION, NWELL_PAST_DIFF),
        Overlap(NWELL, Material.N_TAP, NWELL_PAST_DIFF),
        Overlap(NPC, Material.POLY_CONTACT, NPC_PAST_LICON),
    ),
    hole_areas={MET1: 140_000, MET2: 140_000, MET3: 200_000, MET4: 200_000},
    wide_metal=3000,
    wide_spaces={MET1: 280, MET2: 280, MET3: 400, MET4: 400},
    poly_past_diff=POLY_PAST_DIFF,
    diff_past_gate=250,
    poly_to_diff=75,
    implant_past_diff=IMPLANT_PAST_DIFF,
    tap_reach=TAP_REACH,
    tap_area=70_110,
    butting=Butting(tap_length=290, between_diffusions=400, to_gate=300),
    least_diffusion=0.07,
    antennas={
        POLY: Antenna(50, thickness=180),
        LICON: Antenna(3),
        LI: Antenna(75, thickness=100, relief_by_area=450),
        **dict.fromkeys((MCON, VIA1), Antenna(3, relief_by_area=18)),
        **dict.fromkeys((VIA2, VIA3), Antenna(6, relief_by_area=36)),
        **dict.fromkeys((MET1, MET2), Antenna(400, 360, relief=2200, relief_by_area=400)),
        **dict.fromkeys((MET3, MET4), Antenna(400, 845, relief=2200, relief_by_area=400)),
    },
)
