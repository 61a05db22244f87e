"""Drives the extracted transistors of a build or a tile with a data file's test frames.

Compares them with the reference, and gives the speed and energy at the typical corner.
It also takes the macro of an ordinary network, for which a frame is one cycle.
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.reference import evaluate
from modpla.chip.scan.protocol import LATENCY, cycles, macro_steps
from modpla.chip.steps import Step, cycle
from modpla.chip.tile.pinout import BYTE
from modpla.chip.vector_file import Vectors
from modpla.layout.timing.activity import Activity
from modpla.layout.timing.analysis import time_corner
from modpla.sim.bench import reference_bits
from modpla.sim.specification import ScanningTileSpecification
from modpla.sim.switch import play_on_switches
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.build_folder import BuildFolder
from modpla.tools.checks import Evidence
from modpla.tools.data.rows import encode_rows

ENERGY_FRAMES = 32


def steps_of(evidence: Evidence, frames: Vectors) -> list[Step]:
    """`frames` go by turns and lanes. Each lane gets its own back to back."""
    network, specification = evidence.network, evidence.specification
    results = np.stack([reference_bits(network, turn) for turn in frames])
    if isinstance(specification, ScanningTileSpecification):
        pinout = specification.pinout
        return [*pinout.steps(cycles(pinout.scan, frames, results, width=BYTE))]
    if network.scan:
        return [*macro_steps(cycles(network.scan, frames, results))]
    return [s for x, y in zip(frames, results, strict=True) for s in cycle({"x": x}, {"y": y})]


def results_at_pins(evidence: Evidence, vectors: Vectors) -> np.ndarray:
    shown = play_on_switches(evidence.extracted, steps_of(evidence, vectors[None]), True)
    y = next(ports[name] for ports in shown for name in ("y", "uo_out") if name in ports)
    return from_lanes(to_lanes(y), len(y))


def energy_and_cycles(evidence: Evidence, vectors: Vectors) -> tuple[float, int]:
    """In pJ, for a frame that follows another."""
    activity, states = Activity(evidence.graph, evidence.graph.corners.typical), []
    play = partial(play_on_switches, evidence.extracted, has_races=True)
    steps = steps_of(evidence, np.stack([np.roll(vectors, 1, axis=0), vectors]))
    play(steps, watch=lambda simulator: states.append(simulator.high(activity.x)))
    count = (len(states) - (1 + LATENCY) * bool(evidence.network.scan)) // 2
    by_frame = np.stack(states[-count:], axis=1).reshape(-1, len(activity.x))
    return activity.cycles(by_frame).energy.sum() / len(vectors), count


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--frames", default=1000, show_default=True, help="How many to simulate.")
def main(data: Path, folders: tuple[Path, ...], frames: int) -> None:
    print_header("Chip", "Frames", "Equal to the reference", "MHz", "Frames a second", "nJ a frame")
    for folder in folders:
        evidence = Evidence(BuildFolder.open(folder))
        vectors = encode_rows(evidence.network, data)[:frames]
        equal = np.sum(results_at_pins(evidence, vectors) == evaluate(evidence.network, vectors))
        megahertz = 1000 / time_corner(evidence.graph, evidence.graph.corners.typical).period
        energy, count = energy_and_cycles(evidence, vectors[:ENERGY_FRAMES])
        speed = f"{megahertz:.1f}", round(1e6 * megahertz / count)
        print_row(evidence.network.name, len(vectors), int(equal), *speed, f"{energy / 1000:.3g}")


if __name__ == "__main__":
    main()
