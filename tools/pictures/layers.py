"""Draws a layout's layers in colour: as pixels when there are many shapes, else as polygons."""

import io
from collections.abc import Sequence
from pathlib import Path

import klayout.db as db
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline
from PIL import Image

from modpla.layout import process
from modpla.layout.design import Box
from modpla.layout.process import Layer
from modpla.layout.verify.artwork import Artwork, read_artwork
from modpla.layout.verify.rectangles import meeting
from modpla.layout.verify.shapes import box_of

# Colour and opacity, from the bottom up. Implants would only tint everything, and are left out.
STYLES = {
    process.NWELL: ("#e8e3c8", 0.7),
    process.DIFF: ("#2fa84f", 0.8),
    process.TAP: ("#9a7b1c", 0.8),
    process.POLY: ("#e0302a", 0.75),
    process.LI: ("#9d8fd6", 0.5),
    process.LICON: ("#202020", 0.85),
    process.MET1: ("#1f6fe0", 0.4),
    process.MCON: ("#0b2a6b", 0.7),
    process.MET2: ("#e040b0", 0.4),
    process.VIA1: ("#70104f", 0.7),
    process.MET3: ("#10b8c0", 0.35),
    process.VIA2: ("#075a5e", 0.7),
    process.MET4: ("#f59a10", 0.45),
    process.VIA3: ("#804a00", 0.7),
}
ALL_LAYERS = tuple(STYLES)
CELL_LAYERS = ALL_LAYERS[: ALL_LAYERS.index(process.MET2)]
LARGEST_POLYGON_VIEW = 30_000**2
SUPERSAMPLING = 2


def layout_png(gds: Path | str | Artwork, pixels: int = 3000) -> bytes:
    """A bare picture of exactly the bounding box, `pixels` along its longer side."""
    artwork, file = read_artwork(gds), io.BytesIO()
    image = _raster(artwork, box_of(artwork.top), ALL_LAYERS, pixels)
    image.quantize(method=Image.Quantize.FASTOCTREE).save(file, "png", compress_level=3)
    return file.getvalue()


def draw_layers(
    axes: Axes, artwork: Artwork, window: Box, layers: Sequence[Layer], pixels: int
) -> None:
    """Draws in microns."""
    left, bottom, right, top = np.array(window) / 1000
    if (window.right - window.left) * (window.top - window.bottom) > LARGEST_POLYGON_VIEW:
        image = _raster(artwork, window, layers, SUPERSAMPLING * pixels).reduce(SUPERSAMPLING)
        axes.imshow(image, extent=(left, right, bottom, top), interpolation="none")
        return
    frame = db.Region(db.Box(*window).enlarged(500))
    for layer in layers:
        colour, opacity = STYLES[layer]
        outlines = [
            Outline([(point.x / 1000, point.y / 1000) for point in (*ring, ring[0])], closed=True)
            for polygon in (artwork[layer].region.interacting(frame) & frame).each()
            for ring in _rings(polygon)
        ]
        outline = Outline.make_compound_path(*outlines)
        axes.add_artist(PathPatch(outline, fc=(colour, opacity), ec=colour, lw=0.5))


def legend_entries(layers: Sequence[Layer]) -> list[Patch]:
    return [Patch(fc=STYLES[layer], ec=STYLES[layer][0], label=layer.name) for layer in layers]


def _rings(polygon: db.Polygon) -> list[list[db.Point]]:
    holes = (polygon.each_point_hole(hole) for hole in range(polygon.holes()))
    return [list(ring) for ring in (polygon.each_point_hull(), *holes)]


def _raster(artwork: Artwork, window: Box, layers: Sequence[Layer], pixels: int) -> Image.Image:
    """Gives each pixel a bit for each layer over it, and each set of bits its blended colour."""
    size = np.array(window[2:]) - window[:2]
    width, height = shape = np.maximum(np.rint(size * pixels / size.max()), 1).astype(int)
    steps = np.zeros((height + 1, width + 1), np.int16)
    palette = np.ones((1, 3))
    for bit, layer in enumerate(layers):
        boxes = artwork[layer].boxes
        boxes = boxes[meeting(boxes, np.array([window]))[0]].reshape(-1, 2, 2)
        corners = np.rint((boxes - window[:2]) * shape / size).clip(0, shape).astype(int)
        for x, y in np.ndindex(2, 2):
            step = np.int16(1 << bit if x == y else -1 << bit)
            np.add.at(steps, (corners[:, y, 1], corners[:, x, 0]), step)
        colour, opacity = STYLES[layer]
        palette = np.vstack(
            [palette, palette * (1 - opacity) + np.multiply(to_rgb(colour), opacity)]
        )
    bits = steps.cumsum(axis=0, dtype=np.int16).cumsum(axis=1, dtype=np.int16)[-2::-1, :-1]
    return Image.fromarray(np.rint(255 * palette).astype(np.uint8).take(bits, axis=0))
