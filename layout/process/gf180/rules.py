"""GF180MCU's regular design rules, as far as modpla's layouts meet them.

Where the manual offers a choice, or eases a rule far from the well's edge, the strict form stands.
"""

from modpla.layout.process.gf180.layers import (
    COMP,
    CONTACT,
    LAYERS,
    METAL1,
    METAL2,
    METAL3,
    METAL4,
    NPLUS,
    NWELL,
    POLY,
    PPLUS,
    TAP,
    VIA1,
    VIA2,
    VIA3,
)
from modpla.layout.process.rules import Antenna, Enclosure, Material, Overlap, Rules, Spacing

GATE_LENGTH = 280
PAST_CONTACT = 70  # of diffusion and of poly
GATE_WIDTH = CONTACT.width + 2 * PAST_CONTACT  # a narrower transistor needs a wider pitch
CONTACT_TO_GATE = 150
POLY_PAST_DIFF = 220
IMPLANT_PAST_DIFF = 160
NWELL_PAST_DIFF = 430
NWELL_PAST_TAP = 120
TAP_REACH = 20_000

_UPPER_PADS = (METAL2, VIA1), (METAL2, VIA2), (METAL3, VIA2), (METAL3, VIA3), (METAL4, VIA3)

RULES = Rules(
    grid=5,
    enclosures={
        **{(layer, CONTACT): Enclosure(PAST_CONTACT, PAST_CONTACT) for layer in (COMP, TAP, POLY)},
        (METAL1, CONTACT): Enclosure(5, 60),
        (METAL1, VIA1): Enclosure(0, 60),
        **dict.fromkeys(_UPPER_PADS, Enclosure(10, 60)),
    },
    spacings=(
        Spacing(Material.N_DIFFUSION, NWELL, NWELL_PAST_DIFF),
        Spacing(Material.P_TAP, NWELL, 120),
        Spacing(POLY, TAP, 100),
        Spacing(Material.ACTIVE_CONTACT, POLY, CONTACT_TO_GATE),
        Spacing(Material.POLY_CONTACT, Material.ACTIVE, 170),
        Spacing(NPLUS, Material.P_DIFFUSION, 160),
        Spacing(NPLUS, Material.P_TAP, 160),
        Spacing(NPLUS, Material.P_GATE, 320),
        Spacing(PPLUS, Material.N_DIFFUSION, 160),
        Spacing(PPLUS, Material.N_TAP, 160),
        Spacing(PPLUS, Material.N_GATE, 320),
    ),
    overlaps=(
        Overlap(NWELL, Material.P_DIFFUSION, NWELL_PAST_DIFF),
        Overlap(NWELL, Material.N_TAP, NWELL_PAST_TAP),
        Overlap(NPLUS, Material.N_GATE, 230),
        Overlap(PPLUS, Material.P_GATE, 230),
    ),
    hole_areas={COMP: 260_000, NPLUS: 350_000, PPLUS: 350_000},
    wide_metal=10_000,
    wide_spaces=dict.fromkeys(LAYERS.conductors, 300),
    poly_past_diff=POLY_PAST_DIFF,
    diff_past_gate=240,
    poly_to_diff=100,
    implant_past_diff=IMPLANT_PAST_DIFF,
    tap_reach=TAP_REACH,
    tap_area=COMP.area,
    butting=None,
    # Less than any driver has, and little enough for the KLayout deck's stricter view of a diode.
    least_diffusion=0.18,
    antennas={
        POLY: Antenna(200, thickness=200),
        CONTACT: Antenna(10),
        **dict.fromkeys(LAYERS.conductors, Antenna(400, thickness=550, gate_by_area=2)),
        **dict.fromkeys(LAYERS.vias, Antenna(20, gate_by_area=2)),
    },
)
