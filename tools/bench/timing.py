"""The delay and energy that builds state, beside ngspice's on the extracted layouts.

Each of NETWORKS is a file or the name of an example. A ratio is the stated figure over ngspice's.
"""

import random
import tempfile
from pathlib import Path

import click
import numpy as np

from modpla.chip.network import Network, Readout
from modpla.chip.network_file import load_network
from modpla.chip.random_networks import random_network, random_vectors
from modpla.layout.extract import extract
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.timing.graph import TimingGraph
from modpla.sim.spice.engine import run_cycles, telling_vectors
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_names, example_path
from modpla.tools.flow import build


def small_network(seed: int) -> Network:
    rng = random.Random(seed)
    readout = list(Readout)[seed % len(Readout)]
    return random_network(
        seed,
        inputs=rng.choice((4, 8, 16, 32)),
        terms=rng.choice((6, 10, 16)),
        literals=(1, 4),
        moduli=(rng.choice((2, 5, 8, 16, 64)),) * (2 if readout == Readout.ARGMAX else 1),
        readout=readout,
    )


def compare(network: Network, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        built = build(network, folder, check=False)
        graph = TimingGraph(extract(built.files.gds))
    stated, ratios = built.report["timing"], []
    for corner in DEFAULT_PROCESS.corners.timed:
        vectors, claim = (
            telling_vectors(network, graph, count, corner),
            stated["corners"][str(corner)],
        )
        if corner == DEFAULT_PROCESS.corners.typical:
            vectors = np.concatenate([vectors, random_vectors(network, 2 * count)])
        cycles = run_cycles(graph, vectors, corner, 1000 / claim["max_clock_mhz"])
        ratios.append(claim["delay_ns"] / cycles.settling.max())
        if corner == DEFAULT_PROCESS.corners.typical:
            energy_ratio = stated["energy_pj"] / cycles.energy[-2 * count :].mean()
    figures = (stated["delay_ns"], *ratios, stated["energy_pj"], energy_ratio)
    print_row(network.name, len(graph.extracted), *(f"{figure:.2f}" for figure in figures))


@click.command(help=__doc__)
@click.argument("networks", nargs=-1)
@click.option("--generated", default=0, help="Add this many small random networks.")
@click.option(
    "--vectors",
    default=6,
    show_default=True,
    help="At each corner; a third settle late. Twice as many random ones give the energy.",
)
def main(networks: tuple[str, ...], generated: int, vectors: int) -> None:
    ratios = (f"Ratio at {corner.process}" for corner in DEFAULT_PROCESS.corners.timed)
    print_header("Network", "Transistors", "Delay ns", *ratios, "Energy pJ", "Ratio")
    for name in networks:
        compare(
            load_network(example_path(name) if name in example_names() else Path(name)), vectors
        )
    for seed in range(generated):
        compare(small_network(seed), vectors)


if __name__ == "__main__":
    main()
