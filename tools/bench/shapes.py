"""Builds and checks seeded random networks of every shape, and lists those that fail."""

import sys
import tempfile
import traceback
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import click

from modpla.chip.network import Network
from modpla.chip.random_networks import LARGE_SHAPES, SHAPES, shaped_network
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.flow import build, check
from modpla.tools.signoff.judges import Judges
from modpla.tools.verdicts import Status, verdict_on, verdict_table

# Each hundred seeds hold one of every large shape.
ROUND = [*islice(cycle(SHAPES), 100 - len(LARGE_SHAPES)), *LARGE_SHAPES]


def trouble_with(network: Network, process: str | None, with_pdk: bool) -> str:
    """What does not pass, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        files = build(network, folder, check=False, process=process).files
        verdicts = dict(check(folder).verdicts)
        if with_pdk:
            faults = Judges(files.gds, network.name, Path(folder), files.process).judge(files.spice)
            verdicts |= {name: verdict_on(found) for name, found in faults.items()}
    return verdict_table({n: v for n, v in verdicts.items() if v.status != Status.PASS})


@click.command(help=__doc__)
@click.option("--first", default=0, show_default=True, help="The first seed.")
@click.option("--count", default=500, show_default=True)
@click.option("--pdk", default=0, metavar="N", help="Run Magic, KLayout and Netgen on every Nth.")
@click.option("--process", metavar="NAME")
def main(first: int, count: int, pdk: int, process: str | None) -> None:
    counts: dict[str, Counter[str]] = {
        "Networks": Counter(),
        "With the PDK": Counter(),
        "Passed": Counter(),
    }
    for seed in range(first, first + count):
        shape, with_pdk = ROUND[seed % len(ROUND)], pdk > 0 and seed % pdk == 0
        try:
            trouble = trouble_with(shaped_network(shape, seed), process, with_pdk)
        except Exception:  # a crash is one more result, not the end of the campaign
            trouble = traceback.format_exc(limit=-3)
        if trouble:
            print(f"shaped_network({shape!r}, {seed}):\n{trouble}", file=sys.stderr, flush=True)
        for column, step in zip(counts.values(), (1, with_pdk, not trouble), strict=True):
            column[shape] += step
    print_header("Shape", *counts)
    for shape in counts["Networks"]:
        print_row(shape, *(column[shape] for column in counts.values()))
    print_row("all", *(column.total() for column in counts.values()))
    sys.exit(0 if counts["Passed"].total() == count else 1)


if __name__ == "__main__":
    main()
