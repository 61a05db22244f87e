"""A network as a dot diagram: inputs against terms, and terms against the bits of the weights."""

from itertools import accumulate

import numpy as np
from matplotlib.figure import Figure

from modpla.chip.network import Network
from modpla.tools.pictures import labels
from modpla.tools.pictures.labels import FIRING, INK, Inference, Tick

PITCH = 0.24  # inches between lines, unless the diagram would be too large
LEAST_GROUP = 4  # columns, so that an output's name fits under them
GRID = "#b9c3cc"


def dot_diagram(network: Network, inference: Inference | None = None) -> Figure:
    sources, terms, outputs = network.sources, network.terms, network.outputs
    spans = [max(output.width + 1, LEAST_GROUP) for output in outputs]
    *starts, end = accumulate(spans, initial=len(sources) + 1)
    bits = [start + np.arange(output.width) for start, output in zip(starts, outputs, strict=True)]
    height = max(len(terms), 1) + 1
    pitch = min(PITCH, labels.LARGEST_SIDE / max(end, height))

    columns = [
        Tick(
            i, labels.shortened(name, labels.LONGEST_NAME), bool(inference and inference.sources[i])
        )
        for i, name in enumerate(sources)
    ]
    columns += [
        Tick(int(x), labels.place_value(place)) for xs in bits for place, x in enumerate(xs)
    ]
    key = "● a literal or a weight's bit, ○ a complement"
    figure, axes = labels.labelled_axes(
        (-1, height - 1, end - 1, -1),
        (end * pitch, height * pitch),
        f"{network.name}: {key}"
        + (
            f"\nThe marked inputs are 1, the marked terms fire, and y is {inference.y}"
            if inference
            else ""
        ),
        labels.term_ticks(network, range(len(terms)), inference),
        columns,
        labels.output_ticks(network, [xs.mean() for xs in bits], inference),
    )
    points = 72 * pitch
    axes.vlines([tick.at for tick in columns], -1, height, GRID, lw=points / 24)
    axes.hlines(range(len(terms)), -1, end, GRID, lw=points / 24)
    if inference:
        axes.vlines(np.flatnonzero(inference.sources), -1, height, FIRING, lw=points / 8)
        axes.hlines(np.flatnonzero(inference.fires), -1, end, FIRING, lw=points / 4)

    dots = [(i, t, inverted) for t, term in enumerate(terms) for i, inverted in term]
    for xs, output in zip(bits, outputs, strict=True):
        is_set = np.array(output.weights, np.int64)[:, None] >> np.arange(output.width) & 1
        dots += [(xs[place], t, False) for t, place in np.argwhere(is_set).tolist()]
    x, y, is_hollow = np.reshape(dots, (-1, 3)).T
    faces = np.where(is_hollow, "white", INK)
    axes.scatter(x, y, (0.5 * points) ** 2, faces, edgecolors=INK, lw=points / 14, zorder=3)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure
