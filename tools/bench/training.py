"""Test accuracy, size and training time of `train`, beside scikit-learn's boosted trees."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from modpla.chip.network_file import save_network
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.data.dataset import Dataset, read_dataset
from modpla.tools.data.rows import predict
from modpla.tools.flow import build
from modpla.tools.learn.settings import TrainOptions
from modpla.tools.learn.training import train


def boosted_trees(seen: Dataset, unseen: Dataset) -> tuple[np.ndarray, int]:
    """The labels that default boosted trees give, with categories one-hot, and their leaves."""
    both = pd.concat([seen.features, unseen.features]).astype(str)
    numbers = both.apply(pd.to_numeric, errors="coerce").dropna(axis=1)
    words = both.drop(columns=numbers.columns)
    table = np.column_stack([numbers, *(pd.get_dummies(words[name]) for name in words)])
    trees = HistGradientBoostingClassifier(random_state=0)
    trees.fit(table[: len(seen)], np.array(seen.labels)[seen.targets[:, 0]])
    leaves = sum(tree.get_n_leaf_nodes() for step in trees._predictors for tree in step)
    return trees.predict(table[len(seen) :]), leaves


def compare(paths: list[Path]) -> None:
    print_header("Data", "Accuracy %", "Terms", "CPU s", "Trees %", "Leaves", "Trees' CPU s")
    figures = []
    for path in paths:
        seen = read_dataset(path)[0]
        unseen = read_dataset(path.with_name(path.name.replace(".train.", ".test.")))[0]
        truth = np.array(unseen.labels)[unseen.targets[:, 0]]
        start = time.process_time()
        network = train(path).network
        middle = time.process_time()
        guesses, leaves = boosted_trees(seen, unseen)
        seconds = middle - start, time.process_time() - middle
        ours, theirs = (
            100 * np.mean(truth == g) for g in (predict(network, unseen.features), guesses)
        )
        figures.append((ours, len(network.terms), seconds[0], theirs, leaves, seconds[1]))
        _print(path.name.partition(".")[0], *figures[-1])
    _print("Mean", *np.mean(figures, axis=0))


def _print(name: str, *figures: float) -> None:
    digits = (2, 0, 1) * 2
    print_row(name, *(f"{figure:,.{n}f}" for figure, n in zip(figures, digits, strict=True)))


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
def main(folder: Path, mnist: tuple[float, ...], keep: Path | None) -> None:
    if not mnist:
        for pattern in ("tables/*.train.csv", "iwls/*.train.pla"):
            if paths := sorted(folder.glob(pattern)):
                compare(paths)
        return
    sizes = "Inputs", "Terms", "Literals"
    print_header("--max-area", "Accuracy %", "Area µm²", "Checks", *sizes, "Train s", "Build s")
    for limit in mnist:
        _mnist(folder / "mnist.npz", limit, keep)


if __name__ == "__main__":
    main()
