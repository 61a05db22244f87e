"""The frame that every leaf cell fits: its row, its columns and its routing tracks.

A row has VGND along its bottom edge and VPWR along its top; every second row is upside down.
Gates lie on the multiples of PITCH, and sources and drains half-way between them.
"""

from modpla.layout import process
from modpla.layout.design import Box
from modpla.layout.process import Layer

PITCH = 480  # a gate contact and the poly space beside it
HEIGHT = 2120  # the least in which the mirror adder's five met1 tracks fit

# A pad holds any mcon or via. Pads on neighbouring tracks and columns clear each other, so the
# router needs no rule beyond one net for each grid point.
PAD_WIDTH, PAD_HEIGHT = 320, 260
TRACKS = (390, 860, 1260, 1730)
TRACK_PITCH = PAD_HEIGHT + process.MET1.space
RAIL_WIDTH = 230

DIFF_BOTTOM = process.POLY_PAST_DIFF + process.POLY.space // 2
DIFF_TOP = DIFF_BOTTOM + process.GATE_WIDTH
NWELL_BOTTOM = HEIGHT - DIFF_TOP - process.NWELL_PAST_DIFF
WELL_OVERHANG = 40  # past the ends of a row
NSDM_TOP = 990  # covers the wide transistors of a strip
PSDM_BOTTOM = HEIGHT - DIFF_TOP - process.IMPLANT_PAST_DIFF

Shape = tuple[Layer, Box]


def centred(x: int, y: int, width: int, height: int) -> Box:
    return Box(x - width // 2, y - height // 2, x + width // 2, y + height // 2)


def cut(layer: Layer, x: int, y: int) -> Shape:
    return layer, centred(x, y, layer.width, layer.width)


def upside_down(box: Box) -> Box:
    return Box(box.left, HEIGHT - box.top, box.right, HEIGHT - box.bottom)


def rail(left: int, right: int, y: int) -> list[Shape]:
    """Li1 for the cells' contacts, and last the met1 that carries the current."""
    return [
        *(cut(process.MCON, x, y) for x in range(left + PITCH // 2, right, 3 * PITCH)),
        *(
            (layer, Box(left, y - width // 2, right, y + width // 2))
            for layer, width in ((process.LI, process.LI.width), (process.MET1, RAIL_WIDTH))
        ),
    ]


def implants(left: int, right: int) -> list[Shape]:
    return [
        (process.NSDM, Box(left, 0, right, NSDM_TOP)),
        (process.PSDM, Box(left, PSDM_BOTTOM, right, HEIGHT)),
    ]


def well(left: int, right: int) -> Shape:
    """The n-well of a row, which merges with that of the upside-down row above."""
    top = NWELL_BOTTOM + process.NWELL.width
    return process.NWELL, Box(left - WELL_OVERHANG, NWELL_BOTTOM, right + WELL_OVERHANG, top)


def taps() -> list[Shape]:
    """One column that ties the substrate to VGND and the well to VPWR."""
    x, y = PITCH // 2, 405
    implant = y + process.GATE_WIDTH // 2 + process.IMPLANT_PAST_DIFF
    lower = [
        (process.TAP, centred(x, y, process.LICON.width, process.GATE_WIDTH)),
        cut(process.LICON, x, y),
        (process.LI, Box(x - 85, 0, x + 85, DIFF_TOP)),
    ]
    return [
        *lower,
        *((layer, upside_down(box)) for layer, box in lower),
        (process.PSDM, Box(0, 0, PITCH, implant)),
        (process.NSDM, Box(0, HEIGHT - implant, PITCH, HEIGHT)),
    ]


DIODE_COLUMNS = 2


def diode(x: int, y: int) -> list[Shape]:
    """A patch of diffusion under a row's outer track, which drains a wire during etching."""
    return [
        (process.DIFF, centred(x, y, 420, 300)),
        cut(process.LICON, x, y),
        (process.LI, centred(x, y, 330, process.LI.width)),
        cut(process.MCON, x, y),
    ]
