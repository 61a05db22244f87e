"""Test accuracy of `train --scan` on signals in .ts files, beside boosted trees on the samples."""

import time
from pathlib import Path

import click
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from modpla.tools.bench.table import print_header, print_row
from modpla.tools.data.dataset import as_dataset
from modpla.tools.learn.training import TrainOptions, train

# The default of 20 samples in a leaf suits few of these small sets, so the better of two counts.
LEAF_SIZES = (20, 3)


def read_signals(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Signals of one length, by time and channel, and their labels."""
    lines = (line.strip() for line in path.read_text(encoding="utf-8").splitlines())
    rows = [line.split(":") for line in lines if line and line[0] not in "#@%"]
    signals = np.array([[channel.split(",") for channel in row[:-1]] for row in rows], float)
    return signals.transpose(0, 2, 1), np.array([row[-1] for row in rows])


@click.command(help=__doc__)
@click.argument("training_files", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(training_files: tuple[Path, ...]) -> None:
    print_header("Set", "Signals", "Frame", "Window", "Terms", "CPU s", "Scanning %", "Trees %")
    scores = []
    for path in training_files:
        signals, labels = read_signals(path)
        tests, answers = read_signals(path.with_name(path.name.replace("_TRAIN", "_TEST")))
        rows, test_rows = signals.reshape(len(signals), -1), tests.reshape(len(tests), -1)
        began = time.process_time()
        options = TrainOptions(scan=True, image_shape=(1, *signals.shape[1:]))
        training = train(as_dataset(rows, labels), options, test=as_dataset(test_rows, answers))
        seconds = round(time.process_time() - began)
        trees = max(
            HistGradientBoostingClassifier(min_samples_leaf=size, random_state=0)
            .fit(rows, labels)
            .score(test_rows, answers)
            for size in LEAF_SIZES
        )
        scores.append((100 * (training.accuracy or 0), 100 * trees))
        network = training.network
        assert network.scan
        frame = "x".join(map(str, network.scan.frame))
        sizes = len(signals), frame, network.scan.window[1], len(network.terms), seconds
        print_row(path.stem.removesuffix("_TRAIN"), *sizes, *(f"{s:.1f}" for s in scores[-1]))
    print_row("Mean", *[""] * 5, *(f"{mean:.1f}" for mean in np.mean(scores, axis=0)))


if __name__ == "__main__":
    main()
