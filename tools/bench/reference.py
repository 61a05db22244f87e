"""The reference perceptron's rate, beside Verilator's on the yardstick's Verilog."""

import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_vectors
from modpla.chip.reference import evaluate
from modpla.chip.vector_file import Vectors
from modpla.tools.bench import yardstick
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_path

REPEATS = 5

# Verilator gets its vectors packed and in memory; only the reference's time includes packing.
HARNESS = """
#include "Vtop.h"
#include <ctime>
#include <vector>
int main() {
  Vtop top;
  std::vector<char> x(COUNT * size_t(STRIDE));
  std::vector<uint64_t> y(COUNT);
  if (fread(x.data(), STRIDE, COUNT, stdin) != COUNT) return 1;
  clock_t start = clock();
  for (size_t v = 0; v < COUNT; v++) {
    memcpy(&top.x, &x[v * STRIDE], sizeof top.x);
    top.eval();
    y[v] = top.y;
  }
  fprintf(stderr, "%f", double(clock() - start) / CLOCKS_PER_SEC);
  fwrite(y.data(), 8, COUNT, stdout);
}
"""


def run_verilator(network: Network, vectors: Vectors) -> tuple[NDArray[np.uint64], float]:
    """`y`, and the least CPU seconds that computing it took."""
    whole_words = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % 64)))
    packed = np.packbits(whole_words, axis=1, bitorder="little")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "top.v").write_text(yardstick.verilog(network))
        Path(folder, "main.cpp").write_text(HARNESS)
        run_program(
            "verilator", "--cc", "--exe", "--build", "-O3", "-Wno-fatal", "top.v", "main.cpp",
            "--x-assign", "fast", "--x-initial", "fast", "--noassert",
            "-MAKEFLAGS", "OPT_FAST=-O3",
            "-CFLAGS", f"-march=native -DCOUNT={len(packed)} -DSTRIDE={packed.shape[1]}",
            cwd=folder,
        )  # fmt: skip
        model = Path(folder, "obj_dir", "Vtop")
        runs = [
            subprocess.run(model, input=packed.tobytes(), capture_output=True, check=True)
            for _ in range(REPEATS)
        ]
    return np.frombuffer(runs[0].stdout, np.uint64), min(float(run.stderr) for run in runs)


@click.command(help=__doc__)
@click.argument("paths", metavar="[NET]...", nargs=-1)
@click.option("--vectors", "count", default=10**6, show_default=True)
def main(paths: tuple[str, ...], count: int) -> None:
    print_header("Network", "Reference, vectors/s", "Verilator, vectors/s", "Ratio")
    for network in map(load_network, paths or [example_path("digits")]):
        vectors = random_vectors(network, count)
        y, theirs = run_verilator(network, vectors)
        if not np.array_equal(y, evaluate(network, vectors)):
            raise click.ClickException(f"{network.name}: Verilator and the reference disagree")
        timer = timeit.Timer(partial(evaluate, network, vectors), timer=time.process_time)
        ours = min(timer.repeat(REPEATS, number=1))
        print_row(network.name, round(count / ours), round(count / theirs), f"{theirs / ours:.1f}")


if __name__ == "__main__":
    main()
