"""Trains at several areas, side by side, and plots accuracy against area."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import joblib

from modpla.chip.errors import InputError, MissingProgramError
from modpla.chip.names import identifier_from
from modpla.chip.network_file import save_network
from modpla.chip.progress import Progress, silent
from modpla.tools.data.dataset import Dataset, read_dataset
from modpla.tools.learn.result import Training
from modpla.tools.learn.settings import TrainOptions
from modpla.tools.learn.training import FEWEST_SCORED, Data, train
from modpla.tools.output import staged_folder


def sweep(
    data: Data,
    areas: Sequence[float],
    options: TrainOptions | None = None,
    *,
    label: str | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[float, Training]:
    """A training for each area limit, on local processes or a Dask scheduler's cluster.

    All are scored on the same held-out samples. A file's own test set is left
    alone, since a sweep is for choosing.
    """
    options = options or TrainOptions()
    samples = data if isinstance(data, Dataset) else read_dataset(data, label, options.task)[0]
    if len(samples) < FEWEST_SCORED or (
        options.holdout is not None and len(samples) * options.holdout < 1
    ):
        raise InputError("a sweep needs held-out samples; give more data or a larger holdout")
    name = "network" if isinstance(data, Dataset) else identifier_from(Path(data).stem)
    limits = sorted(set(areas), reverse=True)  # the longest runs start first
    runs = [
        joblib.delayed(train)(samples, replace(options, max_area=limit, baselines=False), name=name)
        for limit in limits
    ]
    results = {}
    with _workers(scheduler):
        progress(f"Training {len(limits)} networks")
        finished = joblib.Parallel(jobs, return_as="generator")(runs)
        for limit, training in zip(limits, finished, strict=True):
            results[limit] = training
            progress(f"Trained {len(results)} of {len(limits)} networks")
    return dict(sorted(results.items()))


def save_sweep(results: dict[float, Training], folder: str | Path) -> None:
    """Write each network, the figures as `sweep.csv`, and their plot as `sweep.png`."""
    with staged_folder(folder, "sweep") as stage:
        with open(stage / "sweep.csv", "w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["network", "max_area_um2", "area_um2", "terms", "held_out_accuracy"])
            for limit, result in results.items():
                network = result.network
                file_name = f"{network.name}_{limit:.12g}.json"
                save_network(network, stage / file_name)
                table.writerow([file_name, limit, result.area, len(network.terms), result.accuracy])
        _plot(list(results.values()), stage / "sweep.png")


def _plot(results: Sequence[Training], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

    points = sorted({(r.area or 0, r.accuracy or 0, len(r.network.terms)) for r in results})
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Macro area (µm²)")
    axes.plot([point[0] for point in points], [point[1] for point in points], "o-")
    for area, accuracy, terms in points:
        place = area, accuracy
        axes.annotate(f"{terms} terms", place, (0, -16), textcoords="offset points", ha="center")
    is_regression = bool(results[0].network.regression)
    axes.set_ylabel(
        f"{'R²' if is_regression else 'Accuracy'} on {results[0].held_out:,} held-out samples"
    )
    axes.set_title(results[0].network.name)
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    if not is_regression:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.margins(0.15)
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.003))
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=130)


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise MissingProgramError("a scheduler needs Dask: pip install 'modpla[cluster]'") from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers there: {error}") from None
    with client, joblib.parallel_config("dask"):
        yield
