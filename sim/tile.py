"""A tile's protocol, with the results that the reference perceptron gives."""

from typing import NamedTuple

import numpy as np

from modpla.chip.network import Network
from modpla.chip.tile.pinout import ADDRESS, BYTE, DATA, OUTPUT_PORTS, Pinout
from modpla.chip.tile.programmable import ProgrammablePinout
from modpla.chip.tile.scanning import StreamPinout
from modpla.chip.vector_file import Vectors
from modpla.sim.bench import Bench, reference_bits
from modpla.sim.programmable import tile_steps
from modpla.sim.scanning import back_to_back


class PinState(NamedTuple):
    clk: int
    inputs: Vectors  # a level for each of INPUT_PINS
    outputs: Vectors | None  # what OUTPUT_PINS must then show


def tile_bench(network: Network, pinout: Pinout, vectors: Vectors) -> Bench:
    return Bench([*pinout.steps(vectors, reference_bits(network, vectors))], vectors)


def step_sequence(
    network: Network, pinout: Pinout | StreamPinout, vectors: Vectors
) -> list[PinState]:
    """The same for one vector after another, pin by pin."""
    if isinstance(pinout, StreamPinout):
        steps, rows = [*pinout.steps(back_to_back(network, pinout.scan, vectors, BYTE))], 1
    elif isinstance(pinout, ProgrammablePinout):
        steps, rows = [*tile_steps(network, pinout, [*vectors[:, None]])], 1
    else:
        steps, rows = [*tile_bench(network, pinout, vectors).steps], len(vectors)
    return [
        PinState(
            clk,
            np.hstack([inputs[port][row] for port in (DATA, ADDRESS)]),
            np.hstack([outputs[port][row] for port in OUTPUT_PORTS])
            if outputs and len(outputs) == len(OUTPUT_PORTS)
            else None,
        )
        for row in range(rows)
        for clk, inputs, outputs in steps
    ]
