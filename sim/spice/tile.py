"""Follows a tile's protocol in ngspice, through its pins alone."""

from pathlib import Path

import numpy as np

from modpla.chip.network import Network
from modpla.chip.tile.pinout import CONTROL_PINS, INPUT_PINS, OUTPUT_PINS, Pinout
from modpla.chip.vector_file import Vectors
from modpla.layout.process.corners import Corner
from modpla.layout.timing.analysis import time_corner
from modpla.layout.timing.graph import INPUT_SLEW, TimingGraph
from modpla.layout.timing.limits import PORT_OHMS
from modpla.sim.spice.engine import drive_pins
from modpla.sim.spice.ngspice import Drive
from modpla.sim.tile import step_sequence


def check_tile_in_spice(
    network: Network,
    pinout: Pinout,
    graph: TimingGraph,
    vectors: Vectors,
    corner: Corner,
    log: Path | None = None,
) -> list[str]:
    """How the tile's outputs differ from the reference, if they do."""
    steps, ports = step_sequence(network, pinout, vectors), graph.extracted.ports
    times = (
        1.5 * time_corner(graph, graph.corners.slow).period * np.arange(len(steps) + 1, dtype=float)
    )
    rows = np.array([[1, step.clk, 1, *step.inputs] for step in steps])
    drives = {
        ports[pin]: Drive(levels[0], [*zip(times, levels, strict=False)], INPUT_SLEW, PORT_OHMS)
        for pin, levels in zip([*CONTROL_PINS, *INPUT_PINS], rows.T.tolist(), strict=True)
    }
    read = [number for number, step in enumerate(steps) if step.outputs is not None]
    outputs = [ports[pin] for pin in OUTPUT_PINS]
    _, bits = drive_pins(graph, drives, outputs, times[1:][read], times[-1], corner, log)
    return [
        f"result {reading}: {OUTPUT_PINS[pin]} should be {1 - bits[reading, pin]}"
        for reading, pin in np.argwhere(bits != np.array([steps[n].outputs for n in read]))
    ]
