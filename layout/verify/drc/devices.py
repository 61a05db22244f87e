"""Rules for transistors, their contacts, implants, wells and taps."""

import klayout.db as db
import numpy as np

from modpla.layout import process as p
from modpla.layout.process import DIFF, ENCLOSURES, LICON, NPC, NSDM, NWELL, POLY, PSDM, TAP
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.drc.measures import (
    Findings,
    badly_enclosed,
    exposed,
    outline,
    places,
    too_close,
)
from modpla.layout.verify.rectangles import Rectangles, closer_than, covered, grown, sizes
from modpla.layout.verify.shapes import Shapes


def device_rules(artwork: Artwork) -> Findings:
    diff, tap, poly, npc = (artwork[layer].boxes for layer in (DIFF, TAP, POLY, NPC))
    nwell, nsdm, psdm = (artwork[layer].boxes for layer in (NWELL, NSDM, PSDM))
    pdiff, ndiff = _split(diff, nwell)
    ntap, ptap = _split(tap, nwell)
    poly_licon, licon = _split(artwork[LICON].boxes, poly)
    tap_licon, diff_licon = _split(licon, tap)
    active = Shapes((artwork[DIFF].region + artwork[TAP].region).merged())

    for name, boxes, other_name, others, distance in (
        ("n-diffusion", ndiff, "nwell", nwell, p.NDIFF_TO_NWELL),
        ("p-tap", ptap, "nwell", nwell, p.PTAP_TO_NWELL),
        ("poly", poly, "tap", tap, p.POLY_TO_TAP),
        ("gate", artwork.gates.boxes, "npc", npc, p.NPC_TO_GATE),
        ("diffusion licon", licon, "poly", poly, p.LICON_TO_GATE),
        ("diffusion licon", licon, "npc", npc, p.DIFF_LICON_TO_NPC),
        ("tap licon", tap_licon, "diff", diff, p.TAP_LICON_TO_DIFF),
        ("poly licon", poly_licon, "diffusion", active.boxes, p.POLY_LICON_TO_DIFF),
        ("poly licon", poly_licon, "p-diffusion", np.vstack([pdiff, ptap]), p.POLY_LICON_TO_PDIFF),
        ("poly licon", poly_licon, "psdm", psdm, p.POLY_LICON_TO_PSDM),
    ):
        yield f"{name} to {other_name} < {distance} nm", too_close(boxes, others, distance)

    for cover_name, cover, name, boxes, margin in (
        ("nwell", nwell, "diffusion", np.vstack([pdiff, ntap]), p.NWELL_PAST_DIFF),
        ("npc", npc, "poly licon", poly_licon, p.NPC_PAST_LICON),
    ):
        yield f"{cover_name} encloses {name} by < {margin} nm", exposed(boxes, cover, margin)

    for layer, cover, cuts in (
        (POLY, poly, poly_licon),
        (DIFF, diff, diff_licon),
        (TAP, active.boxes, tap_licon),
    ):
        enclosure = ENCLOSURES[layer, LICON]
        yield (
            f"{layer.name} encloses licon by < {enclosure}",
            badly_enclosed(cuts, cover, enclosure),
        )

    yield f"diff to tap < {DIFF.space} nm", places(outline(active.region).space_check(DIFF.space))
    yield "diff overlaps tap", too_close(diff, tap, 0)
    yield "nsdm covers p-diffusion", too_close(np.vstack([pdiff, ptap]), nsdm, 0)
    yield "psdm covers n-diffusion", too_close(np.vstack([ndiff, ntap]), psdm, 0)
    butts = artwork[DIFF].region.interacting(artwork[TAP].region).edges()
    butts &= artwork[TAP].region.edges()
    yield from _implant_rules(artwork, butts, np.vstack([ndiff, ntap]), np.vstack([pdiff, ptap]))
    yield from _butting_rules(artwork, butts, active.region)
    yield from _gate_rules(artwork)
    yield from _tap_rules(artwork, tap_licon, ndiff, pdiff)


def _split(boxes: Rectangles, cover: Rectangles) -> tuple[Rectangles, Rectangles]:
    """The rectangles that overlap `cover`, and the others."""
    overlaps = np.zeros(len(boxes), bool)
    overlaps[closer_than(boxes, cover, 0)[0]] = True
    return boxes[overlaps], boxes[~overlaps]


def _implant_rules(
    artwork: Artwork, butts: db.Edges, n_type: Rectangles, p_type: Rectangles
) -> Findings:
    margin = p.IMPLANT_PAST_DIFF
    seams = butts.extended(margin, margin, margin, margin, False)  # where the two implants meet
    for layer, boxes in (NSDM, n_type), (PSDM, p_type):
        eased = Shapes((artwork[layer].region + seams).merged()).boxes
        bare = np.vstack([exposed(boxes, eased, margin), exposed(boxes, artwork[layer].boxes, 0)])
        yield f"{layer.name} encloses diffusion by < {margin} nm", bare


def _butting_rules(artwork: Artwork, butts: db.Edges, active: db.Region) -> Findings:
    """`butts` are edges of diffusion, so they have the tap on their outer side."""
    if butts.is_empty():
        return
    short = butts.extended_out(p.BUTTED_TAP_LENGTH) - artwork[TAP].region
    yield f"butted tap length < {p.BUTTED_TAP_LENGTH} nm", places(short)
    short = butts.extended_out(p.BUTTED_TAP_BETWEEN) & artwork[DIFF].region
    yield f"tap between diffusions < {p.BUTTED_TAP_BETWEEN} nm", places(short)
    close = butts.extended_in(p.BUTTED_TAP_TO_GATE) & artwork.gates.region
    yield f"butted tap to gate < {p.BUTTED_TAP_TO_GATE} nm", places(close)
    ends = butts.extended(p.GRID, p.GRID, p.GRID, p.GRID, False)
    ends -= butts.extended(0, 0, p.GRID, p.GRID, False)
    yield "butted tap and diffusion differ in width", places(ends & active)


def _gate_rules(artwork: Artwork) -> Findings:
    gates, diff, poly = artwork.gates.boxes, artwork[DIFF], artwork[POLY]
    yield "gate is no rectangle", places(artwork.gates.region.non_rectangles())

    upright = covered(grown(gates, 1, 0), diff.boxes) | covered(grown(gates, 0, 1), poly.boxes)
    along = np.where(upright[:, None], [-1, 0, 1, 0], [0, -1, 0, 1])  # from source to drain
    across = along[:, [1, 0, 3, 2]]
    narrow = (sizes(gates) * across[:, 2:]).sum(axis=1) < p.GATE_WIDTH
    yield f"transistor width < {p.GATE_WIDTH} nm", gates[narrow]
    for layer, way, reach in (DIFF, along, p.DIFF_PAST_GATE), (POLY, across, p.POLY_PAST_DIFF):
        short = ~covered(gates + way * reach, artwork[layer].boxes)
        yield f"{layer.name} reaches past a gate by < {reach} nm", gates[short]

    close = outline(poly.region).separation_check(outline(diff.region), p.POLY_TO_DIFF)
    yield f"poly to diff < {p.POLY_TO_DIFF} nm", places(close)


def _tap_rules(
    artwork: Artwork, tap_licon: Rectangles, ndiff: Rectangles, pdiff: Rectangles
) -> Findings:
    taps, nwell = artwork[TAP].region, artwork[NWELL].region
    contacts = db.Region()
    for box in tap_licon.tolist():
        contacts.insert(db.Box(*box))
    yield f"tap area < {p.TAP_AREA / 1e6:g} µm²", places(taps.with_area(0, p.TAP_AREA, False))
    yield "tap has no licon", places(taps.not_interacting(contacts))
    yield "nwell has no tap", places(nwell.not_interacting(contacts))

    substrate = db.Region(artwork.top.bbox()) - nwell
    for name, boxes, body, stride in (
        ("n-diffusion to p-tap", ndiff, substrate, NWELL.width),
        ("p-diffusion to n-tap", pdiff, nwell, NWELL.space),
    ):
        # The reach grows in strides too short to leap from one body over the other.
        reached = contacts & body
        for left in range(p.TAP_REACH - LICON.width // 2, 0, -stride):
            reached = reached.sized(min(left, stride)) & body
        yield (
            f"{name} > {p.TAP_REACH // 1000} µm",
            exposed(boxes, Shapes(reached.merged()).boxes, 0),
        )
