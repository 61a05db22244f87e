"""The checks of the MyHDL model and of its Verilog. Each returns its findings: none is a pass.

Those that need Icarus raise MissingProgramError without it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Circuit
from modpla.chip.network import Network
from modpla.chip.vector_file import Vectors
from modpla.sim.cosimulation import cosimulate
from modpla.sim.errors import SimulationError
from modpla.sim.icarus import simulate_verilog
from modpla.sim.mismatches import mismatches
from modpla.sim.myhdl_bench import simulate_mask

COSIMULATED_VECTORS = 64


def check_myhdl(network: Network, circuit: Circuit, vectors: Vectors) -> list[str]:
    return mismatches(network, vectors, simulate_mask(circuit, vectors))


def check_verilog(network: Network, verilog: str | Path, vectors: Vectors) -> list[str]:
    """Run all the vectors through the file-driven bench."""
    return _check(simulate_verilog, network, verilog, vectors)


def check_cosimulation(network: Network, verilog: str | Path, vectors: Vectors) -> list[str]:
    """Co-simulate an even spread of the vectors."""
    spread = np.linspace(0, len(vectors) - 1, min(len(vectors), COSIMULATED_VECTORS), dtype=int)
    return _check(cosimulate, network, verilog, vectors[spread])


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
