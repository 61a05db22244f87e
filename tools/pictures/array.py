"""The layout of an array, with its lines named and its programmed places ringed."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from modpla.layout.array.blocks import Blocks
from modpla.layout.geometry import Box
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.rectangles import locate
from modpla.tools.pictures import labels
from modpla.tools.pictures.labels import FIRING, Inference, Tick
from modpla.tools.pictures.layers import draw_layers, layer_styles

FADE = 0.5  # of the layers, so that the rings stand out
RING = 0.62  # microns across
SMALLEST_RING = 3.5  # points


def array_figure(
    artwork: Artwork, blocks: Blocks, window: Box, inference: Inference | None, dpi: int
) -> Figure:
    """The rings are where the GDS has its cuts, whatever the network says."""
    network, frame = blocks.array.network, artwork.process.frame
    left, bottom, right, top = microns = np.divide(window, 1000).tolist()
    # Large enough to name every line, if that fits.
    scale = min(1.02 * labels.LINE * 1000 / frame.pitch, labels.LARGEST_SIDE / (right - left))
    scale = min(scale, labels.LARGEST_SIDE / (top - bottom))
    xs = blocks.places.on[0, :, 0] / 1000
    ys = blocks.floor.row_centres[-2::-1] / 1000
    middles = [xs[blocks.array.line_count :][group].mean() for group in blocks.array.groups]
    title = (
        f"{network.name}: {right - left:.1f} by {top - bottom:.1f} µm. "
        f"Each ring is a programmed {blocks.library.cut.name}: a literal, or a weight's bit."
    )
    if inference:
        title += f"\nThe marked literals are true, the marked terms fire, and y is {inference.y}."
    figure, axes = labels.labelled_axes(
        microns,
        (scale * (right - left), scale * (top - bottom)),
        title,
        labels.term_ticks(network, ys.tolist(), inference),
        _column_ticks(blocks, xs.tolist(), inference),
        labels.output_ticks(network, middles, inference),
    )
    styles = layer_styles(artwork.layers)
    faded = {layer: (colour, FADE * opacity) for layer, (colour, opacity) in styles.items()}
    draw_layers(axes, artwork, window, faded, round(dpi * scale * max(right - left, top - bottom)))

    height = frame.height / 1000
    for y in ys[np.flatnonzero(inference.fires)] if inference else ():
        band = Rectangle((left, y - height / 2), right - left, height, fc=(FIRING, 0.15), ec=FIRING)
        axes.add_patch(band)
    places = blocks.places.on.reshape(-1, 2)
    rings = places[locate(places, artwork[blocks.library.cut].boxes) >= 0] / 1000
    points = max(72 * scale * RING, SMALLEST_RING)
    x, y = rings.T
    axes.scatter(x, y, points**2, "none", edgecolors="black", lw=points / 6, zorder=3)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    return figure


def _column_ticks(blocks: Blocks, xs: list[float], inference: Inference | None) -> list[Tick]:
    array = blocks.array
    names = [
        (
            "~" * inverted + labels.shortened(name, labels.LONGEST_NAME),
            bool(inference and inference.sources[index] != inverted),
        )
        for index, name in enumerate(array.network.inputs)
        for inverted in range(1 + array.size.complements)
    ]
    names += [(labels.place_value(bit - g.start), False) for g in array.groups for bit in g]
    return [Tick(x, *name) for x, name in zip(xs, names, strict=False)]
