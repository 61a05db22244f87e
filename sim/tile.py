"""Simulates the transistors of a whole tile through its pins alone."""

from collections.abc import Iterator

import numpy as np

from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.tile.pinout import INPUT_PINS, OUTPUT_PINS, Pinout, Step
from modpla.chip.vector_file import Vectors
from modpla.layout.verify.transistors import Extracted
from modpla.sim.switch import LANES, UNKNOWN, Simulator, SwitchError


def reference_steps(network: Network, pinout: Pinout, vectors: Vectors) -> Iterator[Step]:
    """The protocol for these vectors, with the outputs that the reference perceptron gives."""
    y = evaluate(network, vectors)
    bits = np.stack([y >> bit & 1 for bit in range(network.y_width)], 1)
    return pinout.steps(vectors, bits.astype(np.uint8))


def step_sequence(network: Network, pinout: Pinout, vectors: Vectors) -> list[Step]:
    """The same for one vector after another, so that each array is a single row."""
    steps = list(reference_steps(network, pinout, vectors))
    return [
        Step(clk, inputs[row], None if outputs is None else outputs[row])
        for row in range(len(vectors))
        for clk, inputs, outputs in steps
    ]


def check_tile(network: Network, pinout: Pinout, tile: Extracted, vectors: Vectors) -> list[str]:
    """How the tile differs from the reference, if it does.

    Every pin that changes passes through the unknown level. A latch that any glitch or skew could
    disturb then becomes unknown, and so the result holds for all delays.
    """
    simulator = Simulator(tile, min(LANES, len(vectors)))
    for start in range(0, len(vectors), LANES):
        batch = np.resize(vectors[start : start + LANES], (simulator.lanes, vectors.shape[1]))
        try:
            _follow(simulator, reference_steps(network, pinout, batch))
        except SwitchError as error:
            return [f"vector {start + error.lane}: {error}"]
    return []


def _follow(simulator: Simulator, steps: Iterator[Step]) -> None:
    pins = ["clk", *INPUT_PINS]
    before = np.full((len(pins), simulator.lanes), UNKNOWN)
    for clk, inputs, outputs in steps:
        levels = np.vstack([np.full(simulator.lanes, clk), inputs.T])
        for moment in (np.where(levels == before, levels, UNKNOWN), levels):
            simulator.step(dict(zip(pins, moment, strict=True)))
        before = levels
        if outputs is not None:
            simulator.check_quiet()
            for lane, pin in np.argwhere(simulator.read(OUTPUT_PINS) != outputs)[:1]:
                raise SwitchError(f"{OUTPUT_PINS[pin]} should be {outputs[lane, pin]}", lane)
