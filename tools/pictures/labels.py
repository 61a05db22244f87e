"""What a dot diagram and an array's layout share: names on the edges, and one input's results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from modpla.chip import reference
from modpla.chip.errors import InputError
from modpla.chip.network import Network, Term
from modpla.chip.vector_file import as_vectors

INK, FIRING = "#16324f", "#ffb000"
FONT_SIZE = 8
LINE, CHARACTER = 0.112, 0.066  # inches, of a label
LONGEST_NAME, LONGEST_RULE = 24, 44  # characters
LARGEST_SIDE = 28.0  # inches


class Inference(NamedTuple):
    """What a network does for one input."""

    sources: NDArray[np.uint8]  # the inputs, and then any comparisons
    fires: NDArray[np.bool_]  # for each term
    sums: list[int]
    y: int

    @staticmethod
    def of(network: Network, vector: ArrayLike) -> "Inference":
        if network.scan:
            raise InputError("a scanning network's terms fire at many positions: give no vector")
        vectors = as_vectors(np.reshape(vector, (1, -1)), network.vector_width)
        (sources,) = reference.with_comparisons(network, vectors)
        fires = [all(sources[index] != inverted for index, inverted in t) for t in network.terms]
        sums, y = reference.sums(network, vectors)[0], reference.evaluate(network, vectors)[0]
        return Inference(sources, np.array(fires, bool), sums.tolist(), int(y))


class Tick(NamedTuple):
    at: float
    text: str
    is_active: bool = False


def rule(network: Network, term: Term) -> str:
    return " & ".join(network.literal_names(term)) or "always"


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def term_ticks(network: Network, ys: Sequence[float], inference: Inference | None) -> list[Tick]:
    return [
        Tick(
            y, shortened(rule(network, term), LONGEST_RULE), bool(inference and inference.fires[t])
        )
        for t, (term, y) in enumerate(zip(network.terms, ys, strict=False))
    ]


def output_ticks(network: Network, xs: Sequence[float], inference: Inference | None) -> list[Tick]:
    return [
        Tick(
            x,
            shortened(output.name, LONGEST_NAME)
            + f"\nmod {output.modulus}"
            + (f"\nsum {inference.sums[j]}" if inference else ""),
        )
        for j, (output, x) in enumerate(zip(network.outputs, xs, strict=True))
    ]


def place_value(place: int) -> str:
    return str(1 << place) if place < 10 else f"2^{place}"


def labelled_axes(
    window: Sequence[float],
    inches: tuple[float, float],
    title: str,
    rows: Sequence[Tick],
    columns: Sequence[Tick],
    groups: Sequence[Tick],
) -> tuple[Figure, Axes]:
    """Axes of this size for (left, bottom, right, top), with the groups named under the columns.

    Where labels would overlap, only some are shown.
    """
    left, bottom, right, top = window
    x_scale, y_scale = inches[0] / (right - left), inches[1] / abs(top - bottom)
    rows = _spaced(rows, min(bottom, top), max(bottom, top), LINE / y_scale)
    columns = _spaced(columns, left, right, LINE / x_scale)
    groups = _spaced(groups, left, right, (_longest(groups) + 0.05) / x_scale)
    beside, under = _longest(rows) + 0.35, max(_longest(columns) + 0.3, 1.0)
    width = max(beside + inches[0] + 0.4, 1.25 * CHARACTER * max(map(len, title.split("\n"))) + 0.3)
    height = under + inches[1] + 0.65

    figure = Figure((width, height))
    axes = figure.add_axes((beside / width, under / height, inches[0] / width, inches[1] / height))
    figure.suptitle(title, y=1 - 0.12 / height, fontsize=FONT_SIZE + 1, parse_math=False)
    for axis, ticks, rotation in (axes.yaxis, rows, 0), (axes.xaxis, columns, 90):
        axis.set_ticks([tick.at for tick in ticks])
        texts = [tick.text for tick in ticks]
        labels = axis.set_ticklabels(texts, size=FONT_SIZE, rotation=rotation, parse_math=False)
        for label, tick in zip(labels, ticks, strict=True):
            if tick.is_active:
                label.set_bbox({"fc": FIRING, "lw": 0, "pad": 0.3})
    for x, text, _ in groups:
        axes.annotate(
            text,
            (x, 0),
            (0, -28),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            ha="center",
            va="top",
            size=FONT_SIZE,
            weight="bold",
            parse_math=False,
        )
    axes.set(xlim=(left, right), ylim=(bottom, top))
    return figure, axes


def _spaced(ticks: Sequence[Tick], low: float, high: float, least: float) -> list[Tick]:
    kept: list[Tick] = []
    for tick in sorted(ticks):
        if low <= tick.at <= high and (not kept or tick.at - kept[-1].at > 0.99 * least):
            kept.append(tick)
    return kept


def _longest(ticks: Sequence[Tick]) -> float:
    """In inches."""
    lines = (line for tick in ticks for line in tick.text.split("\n"))
    return CHARACTER * max(map(len, lines), default=0)
