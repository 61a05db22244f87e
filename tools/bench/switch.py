"""Switch-level simulation of the extracted `mnist` macro on MNIST's 10,000 test images.

DATA is a folder that holds mnist.npz, with the arrays x_test and y_test.
"""

import tempfile
import time
from pathlib import Path

import click
import numpy as np

from modpla.chip.reference import evaluate
from modpla.layout.extract import extract
from modpla.sim.switch import simulate_transistors
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_path
from modpla.tools.flow import build

BACKGROUND = 64  # a pixel is 1 when it is brighter


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    arrays = np.load(data / "mnist.npz")
    labels = arrays["y_test"]
    vectors = arrays["x_test"].reshape(len(labels), -1) > BACKGROUND
    with tempfile.TemporaryDirectory() as folder:
        built = build(example_path("mnist"), folder, check=False)
        extracted = extract(built.files.gds)
    simulate_transistors(extracted, vectors[:1])  # loads the compiled kernel
    start = time.perf_counter()
    y = simulate_transistors(extracted, vectors)
    seconds = time.perf_counter() - start
    equal = int((y == evaluate(built.files.network, vectors)).sum())
    print_header("Transistors", "Images", "Seconds", "Equal to the reference", "Accuracy")
    print_row(len(extracted), len(y), f"{seconds:.2f}", equal, f"{(y == labels).mean():.2%}")


if __name__ == "__main__":
    main()
