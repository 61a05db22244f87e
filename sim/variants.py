"""Runs a network on one of the paper's chips: loads it through the pins, then applies vectors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.hdl.eeprom import eeprom
from modpla.chip.hdl.image import Image, make_image, read_sums
from modpla.chip.hdl.kernel import fresh_kernel, run
from modpla.chip.hdl.paper_mask import paper_mask
from modpla.chip.hdl.pins import Chip, Sample, Stimulus
from modpla.chip.hdl.programmable import programmable
from modpla.chip.hdl.serial import serial
from modpla.chip.network import Network
from modpla.chip.vector_file import Vectors
from modpla.sim.icarus import known, run_bench
from modpla.sim.myhdl_bench import clock_steps

CHIPS: dict[str, Callable[[Image], Chip]] = {
    "paper": paper_mask,
    "programmable": lambda image: programmable(image.size),
    "eeprom": lambda image: eeprom(image.size),
    "serial": lambda image: serial(image.size),
}
MOST_SERIAL_BITS = 1 << 18  # on `x`, over all lanes

Runner = Callable[[Chip, Sequence[Stimulus]], list[Sample]]


def run_in_myhdl(chip: Chip, steps: Sequence[Stimulus]) -> list[Sample]:
    samples: list[Sample] = []
    with fresh_kernel():
        signals = chip.pins.signals()
        logic = chip.block(**chip.parameters, **signals)
        run(logic, clock_steps(chip.pins, signals, steps, samples))
    return samples


def run_in_icarus(chip: Chip, steps: Sequence[Stimulus]) -> list[Sample]:
    return run_bench(chip.verilog("chip").encode(), "chip", chip.pins, steps)


def program(chip: Chip, image: Image, xs: list[int]) -> tuple[list[Stimulus], list[int]]:
    """The steps that load the chip and apply each `x`, and those at which to read `sums`."""
    steps, ends = chip.loading(image), []
    for x in xs:
        steps += chip.inference(x)
        ends.append(len(steps) - 1)
    return steps, ends


def simulate_variant(
    network: Network, vectors: Vectors, variant: str, runner: Runner
) -> NDArray[Any]:
    """`y` for each vector, on the smallest chip of this variant that holds the network."""
    image = make_image(network)
    # The serial chip takes thousands of cycles for a vector, but as many for a lane of them.
    lanes = min(len(vectors), MOST_SERIAL_BITS // image.size.inputs) if variant == "serial" else 1
    chip = serial(image.size, lanes) if lanes > 1 else CHIPS[variant](image)
    padded = np.pad(vectors, ((0, -len(vectors) % lanes), (0, 0)))
    batches = padded.reshape(-1, lanes, image.size.inputs)
    xs = to_lanes(batches.transpose(2, 1, 0).reshape(-1, len(batches)))
    steps, ends = program(chip, image, xs)
    samples = runner(chip, steps)
    words: list[int] = []
    for sums in known([samples[end] for end in ends], "sums"):
        bits = [sums >> place * lanes for place in range(image.size.output_bits)]
        words += from_lanes(bits, lanes).tolist() if lanes > 1 else [sums]
    return read_sums(network, words[: len(vectors)])
