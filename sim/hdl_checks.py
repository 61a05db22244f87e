"""The checks of a circuit's Verilog as it is on disk. Each returns its findings: none is a pass.

They raise MissingProgramError without Icarus.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.steps import Levels, Step, lane_count
from modpla.sim.bench import Bench
from modpla.sim.cosimulation import cosimulate
from modpla.sim.errors import SimulationError
from modpla.sim.icarus import play_in_icarus

Engine = Callable[[Circuit, Path, Sequence[Step]], list[Levels]]

# Icarus takes one vector at a time, so all of them would cost the square of the design's size.
COSIMULATED_STEPS, CLOCKED_STEPS = 128, 1024
# Without storage it gets runs of neighbours, which differ in few bits and so cause few events.
RUNS, RUN_LENGTH = 128, 32


def check_verilog(circuit: Circuit, verilog: Path, bench: Bench) -> list[str]:
    """Play the bench from a file: of very many lanes, an even spread."""
    if circuit.storage:
        bench = _spread(bench, CLOCKED_STEPS // len(bench.steps), 1)
    return _check(play_in_icarus, circuit, verilog, _spread(bench, RUNS, RUN_LENGTH))


def check_cosimulation(circuit: Circuit, verilog: Path, bench: Bench) -> list[str]:
    """Co-simulate an even spread of the lanes."""
    bench = _spread(bench, COSIMULATED_STEPS // len(bench.steps), 1)
    return _check(cosimulate, circuit, verilog, bench)


def _spread(bench: Bench, runs: int, length: int) -> Bench:
    lanes, runs = lane_count(bench.steps), max(runs, 2)
    if lanes <= runs * length:
        return bench
    starts = np.linspace(0, lanes - length, runs, dtype=int)
    return bench.only(np.add.outer(starts, np.arange(length)).ravel())


def _check(engine: Engine, circuit: Circuit, verilog: Path, bench: Bench) -> list[str]:
    try:
        return bench.findings(engine(circuit, verilog, bench.steps))
    except SimulationError as error:
        return [f"{verilog.name}: {error}"]
