"""The checks of the MyHDL model and of its Verilog. Each returns its findings: none is a pass.

Those that need Icarus raise MissingProgramError without it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.network import Network
from modpla.chip.vector_file import Vectors
from modpla.sim.cosimulation import cosimulate
from modpla.sim.errors import SimulationError
from modpla.sim.icarus import simulate_verilog
from modpla.sim.mismatches import mismatches
from modpla.sim.myhdl_bench import Cycle, results

COSIMULATED_VECTORS = 64
# Icarus takes one vector at a time, so all of them would cost the square of the design's size.
# It gets runs of neighbours, which differ in few bits and so cause few events.
RUNS, RUN_LENGTH = 128, 32


def check_myhdl(network: Network, cycles: list[Cycle]) -> list[str]:
    vectors = np.concatenate([cycle.vectors for cycle in cycles])
    return mismatches(network, vectors, results(cycles))


def check_verilog(network: Network, verilog: str | Path, vectors: Vectors) -> list[str]:
    """Run the vectors through the file-driven bench: of very many, an even spread."""
    return _check(simulate_verilog, network, verilog, _spread(vectors, RUNS, RUN_LENGTH))


def check_cosimulation(network: Network, verilog: str | Path, vectors: Vectors) -> list[str]:
    """Co-simulate an even spread of the vectors."""
    return _check(cosimulate, network, verilog, _spread(vectors, COSIMULATED_VECTORS, 1))


def _spread(vectors: Vectors, runs: int, length: int) -> Vectors:
    if len(vectors) <= runs * length:
        return vectors
    starts = np.linspace(0, len(vectors) - length, runs, dtype=int)
    return vectors[np.add.outer(starts, np.arange(length)).ravel()]


def _check(
    engine: Callable[[Network, str | Path, Vectors], NDArray[Any]],
    network: Network,
    verilog: str | Path,
    vectors: Vectors,
) -> list[str]:
    try:
        return mismatches(network, vectors, engine(network, verilog, vectors))
    except SimulationError as error:
        return [f"{Path(verilog).name}: {error}"]
