"""Switch-level simulation of the transistors that a layout holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.vector_file import as_vectors
from modpla.layout.verify.transistors import Extracted
from modpla.sim.switch.simulator import UNKNOWN, Simulator, SwitchError

__all__ = ["UNKNOWN", "Simulator", "SwitchError", "simulate_transistors"]

LANES = 1024  # enough to fill vector instructions, while a stage still fits the fastest cache


def simulate_transistors(extracted: Extracted, vectors: NDArray[np.uint8]) -> NDArray[Any]:
    """The macro's `y` for each vector, after one precharge and one evaluation.

    Each vector starts from unknown charge, and so stands for every history before it. Raises
    SwitchError if an output is unknown or floats, or if current flows in either clock phase.
    """
    inputs = [f"x[{bit}]" for bit in range(len(extracted.bus("x")))]
    outputs = [f"y[{bit}]" for bit in range(len(extracted.bus("y")))]
    vectors = as_vectors(vectors, len(inputs))
    simulator = Simulator(extracted, min(LANES, max(1, len(vectors))))
    bits = np.empty((len(vectors), len(outputs)), np.uint8)
    for start in range(0, len(vectors), LANES):
        batch = vectors[start : start + LANES]
        padded = np.resize(batch, (simulator.lanes, len(inputs)))
        simulator.reset()
        phase = "precharge"
        try:
            simulator.step({"clk": 1, **dict(zip(inputs, padded.T, strict=True))})
            simulator.check_quiet()
            phase = "evaluation"
            # While the clock is between levels, a node that any race could discharge loses its
            # charge, and stays unknown unless the settled circuit discharges it too.
            simulator.step({"clk": UNKNOWN})
            simulator.step({"clk": 0})
            simulator.check_quiet()
            bits[start : start + LANES] = simulator.read(outputs)[: len(batch)]
        except SwitchError as error:
            vector = start + error.lane
            raise SwitchError(f"vector {vector}, {phase}: {error}", vector) from None
    return from_lanes(to_lanes(bits), len(vectors))
