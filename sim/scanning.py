"""Runs frames through a scanning macro, in any engine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.network import Network
from modpla.chip.scan.geometry import Scan
from modpla.chip.scan.protocol import Cycle, cycles, macro_steps
from modpla.chip.steps import Player
from modpla.chip.vector_file import Vectors
from modpla.sim.bench import reference_bits
from modpla.sim.errors import SimulationError

SAMPLES_AT_ONCE = 2**21  # engines keep what each step shows in each lane


def scan_frames(network: Network, scan: Scan, vectors: Vectors, play: Player) -> NDArray[Any]:
    """`y` for each frame, each in a lane of its own."""
    results = []
    for frames in np.array_split(vectors, 1 + len(vectors) * scan.sample_count // SAMPLES_AT_ONCE):
        unknown = np.zeros((1, len(frames), network.y_width), np.uint8)
        *_, last = play([*macro_steps(cycles(scan, frames[None], unknown))])
        if not last["done"].all():
            raise SimulationError("done did not rise after a frame")
        results.append(from_lanes(to_lanes(last["y"]), len(frames)))
    return np.concatenate(results)


def back_to_back(
    network: Network, scan: Scan, vectors: Vectors, width: int | None = None
) -> list[Cycle]:
    """The frames one after another in a single lane, with the reference's results."""
    return cycles(scan, vectors[:, None], reference_bits(network, vectors)[:, None], width=width)
