"""Draws a layout's layers in colour: as pixels when there are many shapes, else as polygons."""

import io
from collections.abc import Mapping
from pathlib import Path

import klayout.db as db
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline
from PIL import Image

from modpla.layout.geometry import Box, Layer
from modpla.layout.process.rules import Layers
from modpla.layout.verify.artwork import Artwork, read_artwork
from modpla.layout.verify.rectangles import meeting
from modpla.layout.verify.shapes import box_of

Style = tuple[str, float]  # colour and opacity
# Of each conductor, and of the cut under it. The last is the top one's.
WIRE_STYLES = (
    (("#9d8fd6", 0.5), ("#202020", 0.85)),
    (("#1f6fe0", 0.4), ("#0b2a6b", 0.7)),
    (("#e040b0", 0.4), ("#70104f", 0.7)),
    (("#10b8c0", 0.35), ("#075a5e", 0.7)),
    (("#f59a10", 0.45), ("#804a00", 0.7)),
)
LARGEST_POLYGON_VIEW = 30_000**2
SUPERSAMPLING = 2


def layer_styles(layers: Layers, top: Layer | None = None) -> dict[Layer, Style]:
    """In the order of drawing, up to a conductor. Implants would only tint everything."""
    styles = {
        layers.nwell: ("#e8e3c8", 0.7),
        layers.diff: ("#2fa84f", 0.8),
        layers.tap: ("#9a7b1c", 0.8),
        layers.poly: ("#e0302a", 0.75),
    }
    cuts = (layers.contact, *layers.vias)
    pairs = WIRE_STYLES[-len(cuts) :]
    for conductor, cut, pair in zip(layers.conductors, cuts, pairs, strict=True):
        styles[conductor], styles[cut] = pair
        if conductor == top:
            break
    return styles


def layout_png(gds: Path | str | Artwork, pixels: int = 3000) -> bytes:
    """A bare picture of exactly the bounding box, `pixels` along its longer side."""
    artwork, file = read_artwork(gds), io.BytesIO()
    image = _raster(artwork, box_of(artwork.top), layer_styles(artwork.layers), pixels)
    image.quantize(method=Image.Quantize.FASTOCTREE).save(file, "png", compress_level=3)
    return file.getvalue()


def draw_layers(
    axes: Axes, artwork: Artwork, window: Box, styles: Mapping[Layer, Style], pixels: int
) -> None:
    """Draws in microns."""
    left, bottom, right, top = np.array(window) / 1000
    if (window.right - window.left) * (window.top - window.bottom) > LARGEST_POLYGON_VIEW:
        image = _raster(artwork, window, styles, SUPERSAMPLING * pixels).reduce(SUPERSAMPLING)
        axes.imshow(image, extent=(left, right, bottom, top), interpolation="none")
        return
    frame = db.Region(db.Box(*window).enlarged(500))
    for layer, (colour, opacity) in styles.items():
        outlines = [
            Outline([(point.x / 1000, point.y / 1000) for point in (*ring, ring[0])], closed=True)
            for polygon in (artwork[layer].region.interacting(frame) & frame).each()
            for ring in _rings(polygon)
        ]
        outline = Outline.make_compound_path(*outlines)
        axes.add_artist(
            PathPatch(outline, fc=(colour, opacity), ec=(colour, min(1, 1.5 * opacity)), lw=0.5)
        )


def legend_entries(styles: Mapping[Layer, Style]) -> list[Patch]:
    return [Patch(fc=style, ec=style[0], label=layer.name) for layer, style in styles.items()]


def _rings(polygon: db.Polygon) -> list[list[db.Point]]:
    holes = (polygon.each_point_hole(hole) for hole in range(polygon.holes()))
    return [list(ring) for ring in (polygon.each_point_hull(), *holes)]


def _raster(
    artwork: Artwork, window: Box, styles: Mapping[Layer, Style], pixels: int
) -> Image.Image:
    """Gives each pixel a bit for each layer over it, and each set of bits its blended colour."""
    size = np.array(window[2:]) - window[:2]
    width, height = shape = np.maximum(np.rint(size * pixels / size.max()), 1).astype(int)
    steps = np.zeros((height + 1, width + 1), np.int16)
    palette = np.ones((1, 3))
    for bit, (layer, (colour, opacity)) in enumerate(styles.items()):
        boxes = artwork[layer].boxes
        boxes = boxes[meeting(boxes, np.array([window]))[0]].reshape(-1, 2, 2)
        corners = np.rint((boxes - window[:2]) * shape / size).clip(0, shape).astype(int)
        for x, y in np.ndindex(2, 2):
            step = np.int16(1 << bit if x == y else -1 << bit)
            np.add.at(steps, (corners[:, y, 1], corners[:, x, 0]), step)
        palette = np.vstack(
            [palette, palette * (1 - opacity) + np.multiply(to_rgb(colour), opacity)]
        )
    bits = steps.cumsum(axis=0, dtype=np.int16).cumsum(axis=1, dtype=np.int16)[-2::-1, :-1]
    return Image.fromarray(np.rint(255 * palette).astype(np.uint8).take(bits, axis=0))
