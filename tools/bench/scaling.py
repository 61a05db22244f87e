"""How time and memory grow from `mnist` to a network with ten times its terms."""

from dataclasses import replace

import click

from modpla.chip.network import Literal, Network
from modpla.chip.network_file import load_network
from modpla.tools.bench.measure import measure_build, warm_up
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_path

SIDE = 28
SHIFTS = [(0, 2), *((down, right) for down in (-1, 0, 1) for right in (-1, 0, 1))]


def with_shifted_copies(network: Network) -> Network:
    """Each term again at every shift of the image: new terms, as local as trained ones are."""
    terms = tuple(
        tuple(Literal((i + SIDE * down + right) % SIDE**2, inverted) for i, inverted in term)
        for down, right in SHIFTS
        for term in network.terms
    )
    outputs = tuple(replace(o, weights=o.weights * len(SHIFTS)) for o in network.outputs)
    return replace(network, name=f"{network.name}_x{len(SHIFTS)}", terms=terms, outputs=outputs)


@click.command(help=__doc__)
def main() -> None:
    small = load_network(example_path("mnist"))
    warm_up()
    print_header("Network", "Terms", "Macro µm²", "Checked s", "Checked MB")
    rows = []
    for network in (small, with_shifted_copies(small)):
        seconds, megabytes, report = measure_build(network)
        rows.append((len(network.terms), report["area_um2"], seconds, megabytes))
        print_row(f"`{network.name}`", *map(round, rows[-1]))
    print_row("Ratio", *(f"{large / base:.1f}" for base, large in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
