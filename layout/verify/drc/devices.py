"""Rules for transistors, their contacts, implants, wells and taps."""

import klayout.db as db
import numpy as np

from modpla.layout.geometry import Layer
from modpla.layout.process.rules import Material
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

Materials = dict[Layer | Material, Rectangles]


def device_rules(artwork: Artwork) -> Findings:
    layers, rules = artwork.layers, artwork.process.rules
    diff, tap = artwork[layers.diff], artwork[layers.tap]
    active = Shapes((diff.region + tap.region).merged())
    materials = _materials(artwork, active)

    def name(part: Layer | Material) -> str:
        return part.name if isinstance(part, Layer) else part.format(contact=layers.contact.name)

    for one, other, distance in rules.spacings:
        close = too_close(materials[one], materials[other], distance)
        yield f"{name(one)} to {name(other)} < {distance} nm", close
    for cover, inner, margin in rules.overlaps:
        bare = exposed(materials[inner], materials[cover], margin)
        yield f"{name(cover)} encloses {name(inner)} by < {margin} nm", bare

    on_diffusion = _split(materials[Material.ACTIVE_CONTACT], tap.boxes)[1]
    for layer, boxes, contacts in (
        (layers.poly, materials[layers.poly], materials[Material.POLY_CONTACT]),
        (layers.diff, diff.boxes, on_diffusion),
        (layers.tap, active.boxes, materials[Material.TAP_CONTACT]),
    ):
        enclosure = rules.enclosures[layer, layers.contact]
        short = badly_enclosed(contacts, boxes, enclosure)
        yield f"{layer.name} encloses {layers.contact.name} by < {enclosure}", short

    close_edges = outline(active.region).space_check(layers.diff.space)
    yield f"diff to tap < {layers.diff.space} nm", places(close_edges)
    yield "diff overlaps tap", too_close(diff.boxes, tap.boxes, 0)
    butts = diff.region.interacting(tap.region).edges() & tap.region.edges()
    yield from _implant_rules(artwork, butts, materials)
    yield from _butting_rules(artwork, butts, active.region)
    yield from _gate_rules(artwork)
    yield from _tap_rules(artwork, materials)


def _materials(artwork: Artwork, active: Shapes) -> Materials:
    layers = artwork.layers
    found: Materials = {layer: artwork[layer].boxes for layer in layers.drawn}
    well, contacts = found[layers.nwell], found[layers.contact]
    found[Material.P_DIFFUSION], found[Material.N_DIFFUSION] = _split(found[layers.diff], well)
    found[Material.N_TAP], found[Material.P_TAP] = _split(found[layers.tap], well)
    found[Material.P_GATE], found[Material.N_GATE] = _split(artwork.gates.boxes, well)
    found[Material.POLY_CONTACT], on_active = _split(contacts, found[layers.poly])
    return found | {
        Material.ACTIVE_CONTACT: on_active,
        Material.TAP_CONTACT: _split(on_active, found[layers.tap])[0],
        Material.ACTIVE: active.boxes,
        Material.GATE: artwork.gates.boxes,
    }


def _split(boxes: Rectangles, cover: Rectangles) -> tuple[Rectangles, Rectangles]:
    """The rectangles that overlap `cover`, and the others."""
    overlaps = np.zeros(len(boxes), bool)
    overlaps[closer_than(boxes, cover, 0)[0]] = True
    return boxes[overlaps], boxes[~overlaps]


def _implant_rules(artwork: Artwork, butts: db.Edges, materials: Materials) -> Findings:
    layers, margin = artwork.layers, artwork.process.rules.implant_past_diff
    n_type = np.vstack([materials[Material.N_DIFFUSION], materials[Material.N_TAP]])
    p_type = np.vstack([materials[Material.P_DIFFUSION], materials[Material.P_TAP]])
    for layer, kind, boxes in (layers.n_implant, "p", p_type), (layers.p_implant, "n", n_type):
        yield f"{layer.name} covers {kind}-diffusion", too_close(boxes, materials[layer], 0)
    seams = butts.extended(margin, margin, margin, margin, False)  # where the two implants meet
    for layer, boxes in (layers.n_implant, n_type), (layers.p_implant, p_type):
        eased = Shapes((artwork[layer].region + seams).merged()).boxes
        bare = np.vstack([exposed(boxes, eased, margin), exposed(boxes, artwork[layer].boxes, 0)])
        yield f"{layer.name} encloses diffusion by < {margin} nm", bare


def _butting_rules(artwork: Artwork, butts: db.Edges, active: db.Region) -> Findings:
    """`butts` are edges of diffusion, so they have the tap on their outer side."""
    if butts.is_empty():
        return
    layers, rules = artwork.layers, artwork.process.rules
    if rules.butting is None:
        yield "tap touches diffusion", places(butts)
        return
    tap_length, between, to_gate = rules.butting
    short = butts.extended_out(tap_length) - artwork[layers.tap].region
    yield f"butted tap length < {tap_length} nm", places(short)
    short = butts.extended_out(between) & artwork[layers.diff].region
    yield f"tap between diffusions < {between} nm", places(short)
    close = butts.extended_in(to_gate) & artwork.gates.region
    yield f"butted tap to gate < {to_gate} nm", places(close)
    ends = butts.extended(rules.grid, rules.grid, rules.grid, rules.grid, False)
    ends -= butts.extended(0, 0, rules.grid, rules.grid, False)
    yield "butted tap and diffusion differ in width", places(ends & active)


def _gate_rules(artwork: Artwork) -> Findings:
    layers, rules = artwork.layers, artwork.process.rules
    gates, diff, poly = artwork.gates.boxes, artwork[layers.diff], artwork[layers.poly]
    yield "gate is no rectangle", places(artwork.gates.region.non_rectangles())

    upright = covered(grown(gates, 1, 0), diff.boxes) | covered(grown(gates, 0, 1), poly.boxes)
    along = np.where(upright[:, None], [-1, 0, 1, 0], [0, -1, 0, 1])  # from source to drain
    across = along[:, [1, 0, 3, 2]]
    devices = artwork.process.devices
    for side, way, least in (
        ("width", across, devices.gate_width),
        ("length", along, devices.gate_length),
    ):
        small = (sizes(gates) * way[:, 2:]).sum(axis=1) < least
        yield f"transistor {side} < {least} nm", gates[small]
    for layer, way, reach in (
        (layers.diff, along, rules.diff_past_gate),
        (layers.poly, across, rules.poly_past_diff),
    ):
        short = ~covered(gates + way * reach, artwork[layer].boxes)
        yield f"{layer.name} reaches past a gate by < {reach} nm", gates[short]

    close = outline(poly.region).separation_check(outline(diff.region), rules.poly_to_diff)
    yield f"poly to diff < {rules.poly_to_diff} nm", places(close)


def _tap_rules(artwork: Artwork, materials: Materials) -> Findings:
    layers, rules = artwork.layers, artwork.process.rules
    taps, nwell = artwork[layers.tap].region, artwork[layers.nwell].region
    contacts = db.Region()
    for box in materials[Material.TAP_CONTACT].tolist():
        contacts.insert(db.Box(*box))
    yield (
        f"tap area < {rules.tap_area / 1e6:g} µm²",
        places(taps.with_area(0, rules.tap_area, False)),
    )
    yield f"tap has no {layers.contact.name}", places(taps.not_interacting(contacts))
    yield "nwell has no tap", places(nwell.not_interacting(contacts))

    substrate = db.Region(artwork.top.bbox()) - nwell
    for name, boxes, body, stride in (
        ("n-diffusion to p-tap", materials[Material.N_DIFFUSION], substrate, layers.nwell.width),
        ("p-diffusion to n-tap", materials[Material.P_DIFFUSION], nwell, layers.nwell.space),
    ):
        # The reach grows in strides too short to leap from one body over the other.
        reached = contacts & body
        for left in range(rules.tap_reach - layers.contact.width // 2, 0, -stride):
            reached = reached.sized(min(left, stride)) & body
        yield (
            f"{name} > {rules.tap_reach // 1000} µm",
            exposed(boxes, Shapes(reached.merged()).boxes, 0),
        )
