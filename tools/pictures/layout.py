"""The figure of a layout: its layers, its regions and close-ups, with scale bars."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Patch, Rectangle
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from modpla.chip.circuit import Region
from modpla.chip.errors import InputError
from modpla.chip.gates import ADDER
from modpla.layout.array.blocks import Blocks
from modpla.layout.extract import extract
from modpla.layout.geometry import Box
from modpla.layout.verify.artwork import Artwork, read_artwork
from modpla.layout.verify.landmarks import Landmark, crosspoints, landmarks
from modpla.layout.verify.shapes import box_of
from modpla.sim.figures import save_figure
from modpla.tools.pictures.array import array_figure
from modpla.tools.pictures.labels import Inference
from modpla.tools.pictures.layers import (
    draw_layers,
    layer_styles,
    legend_entries,
)

Window = tuple[float, float, float, float]

REGION_COLOURS = {
    Region.DRIVERS: "#e69f00",
    Region.PLANE: "#009e73",
    Region.ADDERS: "#3b82c4",
    Region.READOUT: "#cc79a7",
    Region.COMPARATORS: "#7b68b5",
    Region.LOADER: "#8c6d4f",
    Region.LINE_BUFFERS: "#8c6d4f",  # no chip has both these and a loader
    Region.ACCUMULATORS: "#7a5cc7",
    Region.CONTROL: "#d55e00",
}
DPI = 120
WIDTH = 15  # inches


def plot_layout(
    gds: Path | str | Artwork,
    path: Path | str,
    window: Window | None = None,
    blocks: Blocks | None = None,
    inference: Inference | None = None,
) -> None:
    """Draws the layers, the regions and two close-ups, or else only the layers within `window`.

    `window` is (left, bottom, right, top) in microns. The suffix of `path` picks the format.
    With the `blocks` of an array, the picture names its lines instead.
    """
    artwork = read_artwork(gds)
    box = box_of(artwork.top) if window is None else _clipped(artwork, window)
    if blocks:
        figure = array_figure(artwork, blocks, box, inference, DPI)
    else:
        figure = _overview(artwork) if window is None else _zoom(artwork, box)
    save_figure(figure, path, DPI)


def _clipped(artwork: Artwork, microns: Window) -> Box:
    whole = box_of(artwork.top)
    corners = np.rint(np.multiply(microns, 1000)).reshape(2, 2).clip(whole[:2], whole[2:])
    if not (corners[0] < corners[1]).all():
        raise InputError(
            f"the window {microns} holds nothing: give left, bottom, right and top in µm, "
            f"within {tuple(side / 1000 for side in whole)}"
        )
    return Box(*corners.astype(int).ravel().tolist())


def _zoom(artwork: Artwork, window: Box) -> Figure:
    figure = Figure((12, 11 * _aspect(window) + 1.5), DPI, layout="constrained")
    axes, styles = figure.subplots(), layer_styles(artwork.layers)
    draw_layers(axes, artwork, window, styles, 12 * DPI)
    _frame(axes, window, artwork.top.name)
    axes.set(xlabel="µm", ylabel="µm")
    figure.legend(handles=legend_entries(styles), loc="outside lower center", ncols=7)
    return figure


def _overview(artwork: Artwork) -> Figure:
    whole, cells = box_of(artwork.top), landmarks(artwork)
    stack, styles = artwork.process.stack, layer_styles(artwork.layers)
    pin_layer = stack[stack.pin_level].layer
    heights = WIDTH / 2 * _aspect(whole), 3
    figure = Figure((WIDTH, sum(heights) + 1.2), DPI, layout="constrained")
    (layers, regions), close_ups = figure.subplots(2, 2, height_ratios=heights)
    width, height = (whole.right - whole.left) / 1000, (whole.top - whole.bottom) / 1000
    draw_layers(layers, artwork, whole, styles, WIDTH * DPI // 2)
    size = f"{width:.1f} by {height:.1f} µm, {width * height:,.0f} µm²"
    _frame(layers, whole, f"{artwork.top.name}: {size}")
    _draw_regions(regions, cells)
    _frame(regions, whole, "Regions")

    strips = [cell for cell in cells if cell.cell.startswith("strip")]
    latches = [cell for cell in cells if cell.cell == artwork.process.library.latch.name]
    adders = [cell for cell in cells if cell.region == Region.ADDERS]
    full_adders = [cell for cell in adders if cell.cell == ADDER.name]
    subjects = (
        ("A", strips, "a strip of the AND plane, with its crosspoints ringed")
        if strips
        else ("A", latches, "a latch, which stores one bit"),
        ("B", full_adders or adders, "a full adder" if full_adders else "a gate of the adders"),
    )
    for axes, (letter, choices, title) in zip(close_ups, subjects, strict=True):
        if not choices:
            axes.set_axis_off()
            continue
        widest = max(choices, key=lambda cell: cell.box.right - cell.box.left)
        box = widest.box
        window = Box(box.left - 400, box.bottom - 400, box.right + 400, box.top + 400)
        draw_layers(
            axes, artwork, window, layer_styles(artwork.layers, pin_layer), WIDTH * DPI // 2
        )
        _frame(axes, window, f"{letter}: {title} (up to {pin_layer.name})")
        _outline(axes, box)
        _outline(regions, box, letter)
        if choices is strips:
            _ring_crosspoints(axes, artwork, widest)
    entries = legend_entries(styles)
    figure.legend(handles=entries, loc="outside lower center", ncols=len(entries), frameon=False)
    return figure


def _draw_regions(axes: Axes, cells: list[Landmark]) -> None:
    entries = []
    for region, colour in REGION_COLOURS.items():
        boxes = np.array([cell.box for cell in cells if cell.region == region]) / 1000
        if len(boxes):
            corners = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
            axes.add_collection(PolyCollection(corners, fc=colour, ec="white", lw=0.2))
            entries.append(Patch(fc=colour, label=region))
    axes.legend(handles=entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _ring_crosspoints(axes: Axes, artwork: Artwork, strip: Landmark) -> None:
    extracted = extract(artwork)
    for middle in extracted.location[crosspoints(extracted, [strip])] / 1000:
        axes.add_patch(Ellipse(middle, 0.4, 0.9, fill=False, lw=1.5))


def _outline(axes: Axes, box: Box, letter: str = "") -> None:
    left, bottom, right, top = np.array(box) / 1000
    axes.add_patch(Rectangle((left, bottom), right - left, top - bottom, fill=False, lw=1.2))
    tag = {"fc": "white", "lw": 0, "pad": 1}
    axes.annotate(letter, (left, top), (0, 4), textcoords="offset points", weight="bold", bbox=tag)


def _aspect(box: Box) -> float:
    return float(np.clip((box.top - box.bottom) / (box.right - box.left), 0.25, 1.3))


def _frame(axes: Axes, window: Box, title: str) -> None:
    left, bottom, right, top = np.array(window) / 1000
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_title(title, parse_math=False)
    quarter = (right - left) / 4
    decade = 10 ** np.floor(np.log10(quarter))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= quarter)
    thickness = (right - left) / 200
    bar = AnchoredSizeBar(
        axes.transData, length, f"{length:g} µm", "lower right", pad=0.3, size_vertical=thickness
    )
    axes.add_artist(bar)
