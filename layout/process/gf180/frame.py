"""The row that GF180MCU's cells stand in, with its rails, taps and diodes."""

from modpla.layout.cells.frame import Band, Frame
from modpla.layout.geometry import Box, Shape, Size, centred, cut
from modpla.layout.process.gf180 import rules
from modpla.layout.process.gf180.layers import (
    COMP,
    CONTACT,
    METAL1,
    NPLUS,
    NWELL,
    POLY,
    PPLUS,
    TAP,
)

PITCH = rules.GATE_LENGTH + CONTACT.width + 2 * rules.CONTACT_TO_GATE
HEIGHT = 2910  # five tracks of Metal1, of which one in the middle is wide enough for a via
PAD = Size(380, 260)
TRACKS = (575, 1160, 1750, 2335)  # with the rail's, they are evenly spread for Metal3
RAIL_WIDTH = 290

DIFF_BOTTOM = rules.POLY_PAST_DIFF + POLY.space // 2
WIDE = 820  # a diffusion that holds two rows of contacts
NWELL_BOTTOM = DIFF_BOTTOM + WIDE + rules.NWELL_PAST_DIFF
IMPLANTS_MEET = 1500
TAP_HEIGHT = 835  # Magic draws its own implant around a tap, which must have the minimum area
END_MARGIN = COMP.space // 2  # from a cell's end to its diffusion
IMPLANT_OVERHANG = 40


def _tap() -> tuple[Shape, ...]:
    x, margin = PITCH // 2, rules.IMPLANT_PAST_DIFF
    tap = Box(x - rules.GATE_WIDTH // 2, 0, x + rules.GATE_WIDTH // 2, TAP_HEIGHT)
    implant = Box(IMPLANT_OVERHANG, -margin, PITCH - IMPLANT_OVERHANG, tap.top + margin)
    lower = [(TAP, tap), cut(CONTACT, x, 520), (METAL1, Box(x - 190, 0, x + 190, 650))]
    return (
        *lower,
        (PPLUS, implant),
        *(
            (layer, box._replace(bottom=HEIGHT - box.top, top=HEIGHT - box.bottom))
            for layer, box in (*lower, (NPLUS, implant))
        ),
    )


FRAME = Frame(
    pitch=PITCH,
    height=HEIGHT,
    tracks=TRACKS,
    track_pitch=560,  # Metal3 shares a channel's tracks
    pad=PAD,
    # It overhangs so far that a whole strap fits over the outer taps.
    well=Band(NWELL, NWELL_BOTTOM, HEIGHT + rules.NWELL_PAST_TAP, overhang=50),
    well_past_cell=rules.NWELL_PAST_DIFF - END_MARGIN,
    implants=(
        Band(NPLUS, 0, IMPLANTS_MEET, IMPLANT_OVERHANG),
        Band(PPLUS, IMPLANTS_MEET, HEIGHT, IMPLANT_OVERHANG),
    ),
    rails=(Band(METAL1, -RAIL_WIDTH // 2, RAIL_WIDTH // 2),),
    rail_cuts=(),
    rail_cut_columns=1,
    tap=_tap(),
    tap_columns=2 * rules.TAP_REACH // PITCH - 1,
    diode=(
        (COMP, centred(0, 0, 2 * (PITCH - END_MARGIN), 830)),
        cut(CONTACT, 0, 0),
        (METAL1, centred(0, 0, 560, PAD.height)),
    ),
    diode_columns=2,
    well_takes_diodes=False,  # the KLayout deck counts only n-diffusion
)
