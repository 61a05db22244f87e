"""The row that SKY130's cells stand in, with its rails, taps and diodes."""

from modpla.layout.cells.frame import Band, Frame
from modpla.layout.geometry import Box, Shape, Size, centred, cut
from modpla.layout.process.sky130 import rules
from modpla.layout.process.sky130.layers import (
    DIFF,
    LI,
    LICON,
    MCON,
    MET1,
    NSDM,
    NWELL,
    POLY,
    PSDM,
    TAP,
)

PITCH = 480  # a gate contact and the poly space beside it
HEIGHT = 2120  # the least in which the mirror adder's five met1 tracks fit
PAD = Size(320, 260)
TRACKS = (390, 860, 1260, 1730)
RAIL_WIDTH = 230

DIFF_BOTTOM = rules.POLY_PAST_DIFF + POLY.space // 2
DIFF_TOP = DIFF_BOTTOM + rules.GATE_WIDTH
NWELL_BOTTOM = HEIGHT - DIFF_TOP - rules.NWELL_PAST_DIFF
NSDM_TOP = 990  # covers the wide transistors of a strip
PSDM_BOTTOM = HEIGHT - DIFF_TOP - rules.IMPLANT_PAST_DIFF


def _tap() -> tuple[Shape, ...]:
    x, y = PITCH // 2, 405
    implant = y + rules.GATE_WIDTH // 2 + rules.IMPLANT_PAST_DIFF
    lower = [
        (TAP, centred(x, y, LICON.width, rules.GATE_WIDTH)),
        cut(LICON, x, y),
        (LI, Box(x - LI.width // 2, 0, x + LI.width // 2, DIFF_TOP)),
    ]
    upper = [
        (layer, b._replace(bottom=HEIGHT - b.top, top=HEIGHT - b.bottom)) for layer, b in lower
    ]
    implants = (PSDM, Box(0, 0, PITCH, implant)), (NSDM, Box(0, HEIGHT - implant, PITCH, HEIGHT))
    return *lower, *upper, *implants


FRAME = Frame(
    pitch=PITCH,
    height=HEIGHT,
    tracks=TRACKS,
    track_pitch=PAD.height + MET1.space,
    pad=PAD,
    well=Band(NWELL, NWELL_BOTTOM, NWELL_BOTTOM + NWELL.width, overhang=40),
    well_past_cell=40,
    implants=(Band(NSDM, 0, NSDM_TOP), Band(PSDM, PSDM_BOTTOM, HEIGHT)),
    rails=(Band(LI, -LI.width // 2, LI.width // 2), Band(MET1, -RAIL_WIDTH // 2, RAIL_WIDTH // 2)),
    rail_cuts=(MCON,),
    rail_cut_columns=3,
    tap=_tap(),
    tap_columns=2 * rules.TAP_REACH // PITCH - 1,
    diode=(
        (DIFF, centred(0, 0, 420, 300)),
        cut(LICON, 0, 0),
        (LI, centred(0, 0, 330, LI.width)),
        cut(MCON, 0, 0),
    ),
    diode_columns=2,
    well_takes_diodes=True,
)
