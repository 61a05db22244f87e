"""Draws the VCD files of `sim.waves`."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from pywellen import Waveform

from modpla.chip.errors import InputError
from modpla.sim.figures import save_figure

INK, FILL, UNKNOWN, WRONG = "#1f4e79", "#dbe8f4", "#eeeeee", "#d62728"
WIDTH, ROW, MAP_ROWS = 12.0, 0.3, 3.5  # inches, inches, and rows for a map of bits
CHARACTERS_ACROSS = 170
MOST_SUMS, MOST_STRETCHES, MOST_MAP_ROWS = 10, 2000, 100
CLOSE_UP = 160  # ns of a stream of samples that get a panel of their own
TIME_LABEL = "time (ns), in a model without gate delays"
SUM = re.compile(r"sum(s_)?(\d+)")  # the reference's, or one output's part of the pins `sums`
# Buses that are separate lines rather than one number.
BIT_MAPS = ("x", "terms", "hidden", "column_enable", "row_enable", "weight_lines", "data", "sums")


class Trace(NamedTuple):
    name: str
    width: int
    times: np.ndarray  # when each value begins
    values: list[int | None]  # None is X or Z


def plot_waves(vcd: str | Path, picture: str | Path) -> None:
    """Draw the file as PNG, SVG or PDF, by the suffix. Loading gets a panel of its own."""
    title, traces, end = _read(Path(vcd))
    mismatch, loading = traces.pop("mismatch", None), traces.pop("loading", None)
    left_out = [name for name in traces if SUM.fullmatch(name)][MOST_SUMS:]
    rows = [trace for name, trace in traces.items() if name not in left_out]
    loaded = int(loading.times[-1]) if loading else 0
    panels = {"loading": (0, loaded), "running": (loaded, end)} if loaded else {"": (0, end)}
    if "done" in traces and 1 in traces["done"].values and end > 2 * CLOSE_UP:
        result = int(traces["done"].times[traces["done"].values.index(1)])
        last = min(end, result + CLOSE_UP // 4)
        panels = {"all": (0, end), "the end of a frame": (max(0, last - CLOSE_UP), last)}
    heights = [MAP_ROWS if _is_map(trace) else 1 for trace in rows]
    tops = np.cumsum([0, *heights])
    height = ROW * tops[-1] + 1.1
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": 0.14, "right": 0.99, "top": 1 - 0.6 / height, "bottom": 0.5 / height}
    grid = figure.subplots(1, len(panels), squeeze=False, gridspec_kw={**margins, "wspace": 0.03})
    wrong = [(a, b) for a, b, value in _stretches(mismatch, 0, end) if value] if mismatch else []
    for axes, (heading, (start, stop)) in zip(grid[0], panels.items(), strict=True):
        character = (stop - start) * len(panels) / CHARACTERS_ACROSS
        for trace, top, bottom in zip(rows, tops[:-1] + 0.15, tops[1:] - 0.15, strict=True):
            _draw(axes, trace, _stretches(trace, start, stop), top, bottom, character)
        for begin, finish in wrong:
            axes.axvspan(begin, finish, color=WRONG, alpha=0.3, zorder=3)
        axes.set(xlim=(start, stop), ylim=(tops[-1], 0), yticks=[], xlabel=TIME_LABEL)
        axes.set_title(heading, fontsize=10)
        axes.tick_params(labelsize=8)
    grid[0, 0].set_yticks((tops[:-1] + tops[1:]) / 2, map(_label, rows), fontsize=8)
    verdict = f"{len(wrong)} wrong, marked in red" if wrong else "y is as expected"
    title += f": {verdict}" if mismatch else ""
    figure.suptitle(title, y=1 - 0.1 / height, color=WRONG if wrong else "black", parse_math=False)
    save_figure(figure, picture, dpi=130)


def _read(path: Path) -> tuple[str, dict[str, Trace], int]:
    """The top scope's name, its signals, and the last time."""
    last_time = re.findall(rb"^#(\d+)", path.read_bytes(), re.MULTILINE)[-1:]
    try:
        variables = list(Waveform(str(path)).all_vars())
        traces = {}
        for variable in variables:
            times, values = zip(*variable.tv, strict=True)
            numbers = [_number(value) for value in values]
            traces[variable.name] = Trace(variable.name, variable.size, np.array(times), numbers)
        return variables[0].full_name.partition(".")[0], traces, int(last_time[0])
    except (RuntimeError, ValueError, IndexError):
        raise InputError(f"{path}: not a VCD file with signals in it") from None


def _number(value: int | str) -> int | None:
    if isinstance(value, int):
        return value
    return None if value.strip("01") else int(value, 2)


def _is_map(trace: Trace) -> bool:
    return trace.name in BIT_MAPS and trace.width > 1


def _label(trace: Trace) -> str:
    bits = f" [{trace.width - 1}:0]" if trace.width > 1 else ""
    if total := SUM.fullmatch(trace.name):
        return f"sum{total[2]}" + " (reference)" * (not total[1])
    return trace.name + bits * (trace.name != "row")


Stretch = tuple[float, float, int | None]


def _stretches(trace: Trace, start: int, stop: int) -> list[Stretch]:
    """(begin, finish, value) for each time that the signal holds still."""
    edges = np.clip([*trace.times, stop], start, stop)
    lasting = np.flatnonzero(np.diff(edges))
    return [(edges[k], edges[k + 1], trace.values[k]) for k in lasting]


def _draw(
    axes: Axes, trace: Trace, stretches: list[Stretch], top: float, bottom: float, character: float
) -> None:
    if not stretches:
        return
    begins, finishes, values = zip(*stretches, strict=True)
    times = [*begins, finishes[-1]]
    if len(stretches) > MOST_STRETCHES and not _is_map(trace):  # too fast to see
        axes.fill_between([times[0], times[-1]], top, bottom, color=INK, linewidth=0)
    elif _is_map(trace):
        digits = "".join(f"{value or 0:0{trace.width}b}" for value in values).encode()
        bits = np.frombuffer(digits, np.uint8).reshape(-1, trace.width).T & 1
        # Several lines share a row of pixels, which shows any of them that is high.
        bits = np.maximum.reduceat(bits, range(0, len(bits), -(-len(bits) // MOST_MAP_ROWS)))
        lines = np.linspace(top, bottom, len(bits) + 1)
        axes.pcolormesh(times, lines, bits, cmap="Blues", vmin=-0.1, vmax=1.2, rasterized=True)
    elif trace.width == 1 and None not in values and trace.name != "y":
        levels = np.where(values, top, bottom)
        axes.stairs(levels, times, baseline=bottom, fill=True, color=FILL)
        axes.stairs(levels, times, baseline=None, color=INK)
    else:
        boxes = [[(a, top), (b, top), (b, bottom), (a, bottom)] for a, b, _ in stretches]
        colours = [UNKNOWN if value is None else FILL for value in values]
        outlines = ["none" if value is None else INK for value in values]
        axes.add_collection(PolyCollection(boxes, fc=colours, ec=outlines, linewidths=0.5))
        free = times[0]
        for begin, finish, value in stretches:
            if value is None:
                continue
            # A value too brief to hold its number borrows the unknown time before it.
            begin, free = max(free, min(begin, finish - 3 * character)), finish
            if room := int((finish - begin) / character):
                text = str(value) if trace.width <= 20 else f"{value:#x}"
                text = text if len(text) <= room else "…" + text[len(text) - room + 1 :]
                middle = (begin + finish) / 2, (top + bottom) / 2
                axes.text(*middle, text, ha="center", va="center_baseline", fontsize=7)
