"""Test accuracy, size and training time of `train`, beside scikit-learn's trees."""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from modpla.chip.network_file import save_network
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.flow import build
from modpla.tools.learn.fitting import macro_area
from modpla.tools.learn.settings import TrainOptions
from modpla.tools.learn.training import train


def compare(paths: list[Path], options: TrainOptions, lays_out: bool, keep: Path | None) -> None:
    """Each training file is learnt whole, and scored on the test file beside it."""
    scale, digits = (1, 3) if options.task == "regression" else (100, 2)
    measure, area = "R²" if scale == 1 else "Accuracy %", "Area" if lays_out else "Estimated"
    print_header(
        "Data", measure, "One tree", "Boosted trees", "Terms", f"{area} µm²", "CPU s", "Method"
    )
    figures = []
    for path in paths:
        test = path.with_name(path.name.replace(".train.", ".test."))
        start = time.process_time()
        result = train(path, replace(options, baselines=True), test=test)
        seconds = time.process_time() - start
        if keep:
            save_network(result.network, keep / f"{path.name.partition('.')[0]}.json")
        size = result.area or (macro_area(result.network) if lays_out else result.estimated_area)
        scores = result.accuracy or 0, *result.baselines.values()
        figures.append([*np.multiply(scale, scores), len(result.network.terms), size or 0, seconds])
        _print(path.name.partition(".")[0], figures[-1], digits, result.method)
    if len(paths) > 1:
        _print("Mean", np.mean(figures, axis=0).tolist(), digits, "")


def _print(name: str, figures: list[float], digits: int, method: str) -> None:
    places = (digits,) * 3 + (0, 0, 0)
    print_row(name, *(f"{f:,.{n}f}" for f, n in zip(figures, places, strict=True)), method)


def _mnist(path: Path, limit: float, keep: Path | None) -> None:
    start = time.process_time()
    result = train(path, TrainOptions(max_area=limit or None))
    middle, network = time.process_time(), result.network
    if keep:
        save_network(network, keep / f"mnist_{limit:.0f}.json")
    with TemporaryDirectory() as folder:
        built = build(network, folder)
    print_row(
        round(limit) or "none",
        f"{100 * (result.accuracy or 0):.2f}",
        round(built.report["area_um2"]),
        "pass" if built.passed else "not all run",
        len(network.inputs),
        len(network.terms),
        sum(map(len, network.terms)),
        round(middle - start),
        round(time.process_time() - middle),
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--mnist", multiple=True, type=float, help="Train MNIST to this area; 0 for none.")
@click.option(
    "--keep", type=click.Path(exists=True, path_type=Path), help="Save its networks here."
)
@click.option("--only", metavar="NAME,...", help="Just these tables or functions.")
@click.option("--input-bits", type=int)
@click.option("--max-area", type=float)
@click.option("--tiles")
@click.option("--lay-out", is_flag=True, help="Measure each area instead of estimating it.")
def main(
    folder: Path,
    mnist: tuple[float, ...],
    keep: Path | None,
    only: str | None,
    lay_out: bool,
    **options: Any,
) -> None:
    if not mnist:
        for kind in ("tables", "iwls", "regression"):
            paths = sorted(folder.glob(f"{kind}/*.train.*"))
            paths = [p for p in paths if not only or p.name.partition(".")[0] in only.split(",")]
            task = "regression" if kind == "regression" else None
            if paths:
                is_laid_out = bool(lay_out or options["max_area"] or options["tiles"])
                compare(paths, TrainOptions(task=task, **options), is_laid_out, keep)
        return
    sizes = "Inputs", "Terms", "Literals"
    print_header("--max-area", "Accuracy %", "Area µm²", "Checks", *sizes, "Train s", "Build s")
    for limit in mnist:
        _mnist(folder / "mnist.npz", limit, keep)


if __name__ == "__main__":
    main()
