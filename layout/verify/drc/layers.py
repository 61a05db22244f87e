"""Rules for each layer by itself, and for the vias between the conductors."""

import klayout.db as db

from modpla.layout.geometry import Layer
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.drc.measures import Findings, badly_enclosed, exposed, outline, places
from modpla.layout.verify.rectangles import Rectangles, closer_than, grown, sizes


def layer_rules(artwork: Artwork) -> Findings:
    layers, rules = artwork.layers, artwork.process.rules
    yield from _forbidden_layers(artwork)
    for layer in layers.drawn:
        boxes = artwork[layer].boxes
        yield f"{layer.name} edge is slanted", places(artwork.slanted[layer])
        yield (
            f"{layer.name} is off the {rules.grid} nm grid",
            boxes[(boxes % rules.grid).any(axis=1)],
        )
        if layer in (layers.contact, *layers.vias):
            yield from _cut_rules(artwork, layer)
        elif layer.width:
            yield from _drawing_rules(artwork, layer)
    for layer, space in rules.wide_spaces.items():
        close = _near_wide(artwork[layer].region, rules.wide_metal, space)
        yield f"wide {layer.name} space < {space} nm", close
    for (layer, cut), enclosure in rules.enclosures.items():
        if layer in layers.conductors:
            short = badly_enclosed(artwork[cut].boxes, artwork[layer].boxes, enclosure)
            yield f"{layer.name} encloses {cut.name} by < {enclosure}", short
    for layer in layers.conductors:
        # Some tools read a pin shape as metal and others do not, so it must add none.
        bare = exposed(artwork.pins(layer).boxes, artwork[layer].boxes, 0)
        yield f"pin shape reaches past {layer.name}", bare


def _forbidden_layers(artwork: Artwork) -> Findings:
    layers = artwork.layers
    allowed = {(layer.number, layer.datatype) for layer in layers.drawn}
    allowed |= {(layer.number, layers.pin_datatype) for layer in layers.conductors}
    for info in artwork.layout.layer_infos():
        if (key := (info.layer, info.datatype)) not in allowed:
            yield f"layer {key[0]}/{key[1]} is not allowed", places(artwork.drawn(*key))


def _drawing_rules(artwork: Artwork, layer: Layer) -> Findings:
    region = artwork[layer].region
    yield f"{layer.name} width < {layer.width} nm", places(region.width_check(layer.width))
    yield f"{layer.name} space < {layer.space} nm", places(outline(region).space_check(layer.space))
    if layer.area:
        small = region.with_area(0, layer.area, False)
        yield f"{layer.name} area < {layer.area / 1e6:g} µm²", places(small)
    if hole := artwork.process.rules.hole_areas.get(layer):
        small = region.holes().with_area(0, hole, False)
        yield f"{layer.name} hole < {hole / 1e6:g} µm²", places(small)


def _cut_rules(artwork: Artwork, cut: Layer) -> Findings:
    boxes = artwork[cut].boxes
    misshapen = (sizes(boxes) != cut.width).any(axis=1)
    yield f"{cut.name} is no {cut.width} nm square", boxes[misshapen]
    # Magic measures between the pads of the cuts, which is stricter on a diagonal.
    layers = artwork.layers
    metal = dict(zip(layers.vias, layers.conductors, strict=False)).get(cut, layers.conductors[0])
    margin = artwork.process.rules.enclosures[metal, cut].around
    pads = grown(boxes, margin, margin)
    one, other = closer_than(pads, pads, cut.space - 2 * margin)
    yield f"{cut.name} space < {cut.space} nm", boxes[one[one < other]]


def _near_wide(region: db.Region, wide_metal: int, space: int) -> Rectangles:
    half = wide_metal // 2
    stout = region.with_bbox_min(wide_metal, None, False)
    wide = stout.sized(-half).sized(half)
    if wide.is_empty():
        return places(wide)
    attached = (wide.sized(space) & region) - wide
    return places(
        outline(wide).separation_check(outline(region), space) + attached.space_check(space)
    )
