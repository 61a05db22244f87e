"""The delay and energy that builds state, beside ngspice's on the extracted layouts.

Each of NETWORKS is a file or the name of an example. Without any, a few small random networks run.
"""

import tempfile
from pathlib import Path

import click

from modpla.chip.network import Network, Readout
from modpla.chip.network_file import load_network
from modpla.chip.random_networks import random_network
from modpla.layout.extract import extract
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.table import TYPICAL
from modpla.sim.spice.engine import run_cycles, telling_vectors
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_names, example_path
from modpla.tools.flow import build

SMALL = {
    "one term": dict(inputs=3, terms=1, literals=(3, 3), moduli=(2,), density=1),
    "parity": dict(inputs=6, terms=8, literals=(1, 3), moduli=(2,), density=1),
    "sum": dict(inputs=5, terms=5, moduli=(8,)),
    "threshold": dict(inputs=8, terms=8, moduli=(32,), readout=Readout.THRESHOLD),
    "argmax": dict(inputs=6, terms=5, moduli=(8, 8), readout=Readout.ARGMAX),
    "modulo 3": dict(inputs=5, terms=5, moduli=(3,)),
}


def compare(name: str, network: Network, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        built = build(network, folder, check=False)
        graph = TimingGraph(extract(built.files.gds))
    stated = built.report["timing"]
    cycles = run_cycles(graph, telling_vectors(network, graph, count), TYPICAL)
    delay, energy = cycles.settling.max(), cycles.energy.mean()
    figures = (stated["delay_ns"], delay, stated["delay_ns"] / delay, stated["energy_pj"], energy)
    print_row(name, len(graph.extracted), *(f"{figure:.2f}" for figure in figures))


@click.command(help=__doc__)
@click.argument("networks", nargs=-1)
@click.option("--vectors", default=12, show_default=True, help="Half are chosen to settle late.")
def main(networks: tuple[str, ...], vectors: int) -> None:
    print_header(
        "Network", "Transistors", "Stated ns", "ngspice ns", "Ratio", "Stated pJ", "ngspice pJ"
    )
    for name in networks:
        path = example_path(name) if name in example_names() else Path(name)
        compare(path.stem, load_network(path), vectors)
    for name, shape in ({} if networks else SMALL).items():
        compare(name, random_network(1, **shape), vectors)  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
