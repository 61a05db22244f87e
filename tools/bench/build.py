"""Area, time and peak memory of builds, beside the standard-cell yardstick.

Takes the example networks unless files are given.
"""

from dataclasses import replace
from statistics import geometric_mean
from typing import Any

import click

from modpla.chip.network import Network
from modpla.chip.network_file import load_network
from modpla.chip.random_networks import random_network
from modpla.tools.bench import yardstick
from modpla.tools.bench.measure import measure_build, warm_up
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_path, parallel_example_names

# Shapes that no example has. Random terms have no locality, which makes them hard to wire.
GENERATED: dict[str, dict[str, Any]] = {
    "esop": dict(inputs=16, terms=200, literals=(3, 10), moduli=[2] * 4, density=0.4),
    "linear": dict(inputs=128, terms=128, literals=(1, 1), moduli=[1024], largest_weight=15),
    "long_terms": dict(inputs=256, terms=60, literals=(20, 60), moduli=[16] * 2, largest_weight=1),
    "wide_sums": dict(inputs=12, terms=24, literals=(1, 3), moduli=[2**20, 2**12]),
    "detectors": dict(
        inputs=96, terms=150, literals=(2, 5), moduli=[16] * 12, readout="threshold",
        complemented=0, density=0.1, largest_weight=3,
    ),
    "classifier": dict(
        inputs=400, terms=300, literals=(2, 8), moduli=[64] * 5, readout="argmax",
        density=0.25, largest_weight=2,
    ),
}  # fmt: skip


def generated_networks(seed: int) -> list[Network]:
    return [replace(random_network(seed, **shape), name=name) for name, shape in GENERATED.items()]


@click.command(help=__doc__)
@click.argument("paths", metavar="[NET]...", nargs=-1)
@click.option("--generated", "seed", type=int, metavar="SEED", help="Take generated networks.")
@click.option("--effort", default="1", show_default=True)
def main(paths: tuple[str, ...], seed: int | None, effort: str) -> None:
    networks = [*map(load_network, paths), *(generated_networks(seed) if seed is not None else ())]
    networks = networks or [load_network(example_path(name)) for name in parallel_example_names()]
    warm_up()
    print_header(
        "Network", "Macro µm²", "Yardstick µm²", "Ratio", "Longest path ns",
        "No check s", "Yosys s", "Checked s", "Checked MB", "Checks passed",
    )  # fmt: skip
    ratios, times = [], []
    for network in networks:
        bare = measure_build(network, "--effort", effort, "--no-check")
        seconds, megabytes, report = measure_build(network, "--effort", effort)
        cells = yardstick.measure(network)
        ratios.append(report["area_um2"] / cells.placed_um2)
        times.append(bare.seconds / cells.seconds)
        verdicts = list(report["checks"].values())
        print_row(
            f"`{network.name}`", round(report["area_um2"]), round(cells.placed_um2),
            f"{ratios[-1]:.3f}", f"{report['timing']['longest_path_ns']:.1f}",
            f"{bare.seconds:.1f}", f"{cells.seconds:.1f}", f"{seconds:.1f}", megabytes,
            f"{verdicts.count('pass')} of {len(verdicts)}",
        )  # fmt: skip
    print(
        f"\nArea ratio: geometric mean {geometric_mean(ratios):.3f}, largest {max(ratios):.3f}. "
        f"Time without checks, over Yosys's: geometric mean {geometric_mean(times):.2f}."
    )


if __name__ == "__main__":
    main()
