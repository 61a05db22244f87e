"""Times every command from the shell and from Python, on generated inputs of two sizes.

The shell's time has start-up in it. Python's is that of a process in which all has run before.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import NamedTuple

import click
import numpy as np
import pandas as pd

import modpla
from modpla.chip.random_networks import random_network, random_vectors
from modpla.tools.bench.table import print_header, print_row


class Size(NamedTuple):
    terms: int
    vectors: int
    rows: int  # of a table


SMALL, LARGE = Size(20, 100, 200), Size(1000, 10_000, 20_000)
SWEPT_AREAS = (500, 1000)


def write_inputs(size: Size) -> None:
    inputs = 16 + size.terms // 10
    network = random_network(
        0, inputs=inputs, terms=size.terms, literals=(2, 5), moduli=[64] * 3, readout="argmax",
        density=0.4, largest_weight=2,
    )  # fmt: skip
    modpla.save_network(network, "net.json")
    modpla.write_vectors(random_vectors(network, size.vectors), "net.vec")
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(size.rows, 8)), columns=[*"abcdefgh"])
    is_up = rows.a * rows.b + np.sin(2 * rows.c) > rows.d / 2
    rows.assign(label=np.where(is_up, "up", "down")).to_csv("table.csv", index=False)
    cubes = np.random.default_rng(0).choice([*"01--"], (size.terms, 24))
    lines = ("".join(cube) + " 1" for cube in cubes)
    Path("cubes.pla").write_text("\n".join([".i 24", ".o 1", *lines, ".e\n"]))


def simulate(engine: str) -> None:
    network = modpla.load_network("net.json")
    modpla.simulate(network, modpla.read_vectors("net.vec", len(network.inputs)), engine)


def jobs(with_pdk: bool) -> dict[str, Callable[[], object]]:
    """Each command line, in an order that makes its inputs first, and the same in Python."""
    load, table = modpla.load_network, Path("table.csv")
    engines = ("reference", "myhdl", "icarus", "layout")
    areas = ",".join(map(str, SWEPT_AREAS))
    return {
        "build net.json -o out --no-check": partial(modpla.build, "net.json", "out", check=False),
        "build net.json -o out": partial(modpla.build, "net.json", "out"),
        "check out": partial(modpla.check, "out"),
        **({"signoff out": partial(modpla.sign_off, "out")} if with_pdk else {}),
        "plot out -o layout.png": partial(modpla.plot, "out", "layout.png"),
        "plot net.json -o dots.png": partial(modpla.plot, "net.json", "dots.png"),
        **{f"sim net.json --vectors net.vec --engine {e}": partial(simulate, e) for e in engines},
        "export net.json -o rtl --variant rtl": lambda: modpla.export_chip(
            load("net.json"), "rtl", "rtl"
        ),
        "tinytapeout net.json -o tile": partial(modpla.make_tile, "net.json", "tile"),
        "train table.csv -o model.json": partial(modpla.train, table),
        "predict model.json table.csv": lambda: modpla.predict(load("model.json"), table),
        f"sweep table.csv -o sweep --areas {areas}": partial(modpla.sweep, table, SWEPT_AREAS),
        "convert cubes.pla -o cubes.json": partial(modpla.convert_file, "cubes.pla"),
    }


def measure(size: Size, with_pdk: bool) -> dict[str, tuple[float, float]]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs(size)
        for line, function in jobs(with_pdk).items():
            command = [sys.executable, "-m", "modpla", *line.split()]
            shell = partial(subprocess.run, command, check=True, capture_output=True)
            seconds[line] = timeit(shell, number=1), timeit(function, number=1)
    return seconds


@click.command(help=__doc__)
@click.option("--pdk", "with_pdk", is_flag=True, help="Also time `signoff`.")
def main(with_pdk: bool) -> None:
    measure(SMALL, False)  # compiles and imports
    small, large = (measure(size, with_pdk) for size in (SMALL, LARGE))
    print_header("`modpla`", "Small: shell s", "Python s", "Large: shell s", "Python s")
    for line in small:
        print_row(f"`{line}`", *(f"{each:.2f}" for each in (*small[line], *large[line])))


if __name__ == "__main__":
    main()
