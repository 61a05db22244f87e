"""Loads networks into a laid-out programmable chip through its pins, and runs them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Circuit
from modpla.chip.hdl.arrays import array_inputs, array_writes
from modpla.chip.hdl.image import ArraySize, Image, group_width, make_image, read_sums
from modpla.chip.hdl.pins import Stimulus
from modpla.chip.hdl.programmable import programmable
from modpla.chip.network import Network
from modpla.chip.steps import Levels, Player, Step, cycle, to_bits, to_numbers
from modpla.chip.synthesis.programmable import programmable_circuit
from modpla.chip.tile.programmable import ProgrammablePinout, programmable_tile_circuit
from modpla.chip.vector_file import Vectors
from modpla.layout.verify.transistors import Extracted
from modpla.sim.bench import Bench
from modpla.sim.proof.programmable import prove_programmable, prove_programmable_tile
from modpla.sim.variants import run_in_myhdl

LANES = 64  # each must be loaded, and so many cost a switch-level simulation no more than one
BENCH_ROUNDS = 8  # of vectors, in each lane
RANDOM_LANES, RANDOM_CYCLES = 4, 24

Job = tuple[Network, Vectors]


@dataclass(frozen=True)
class ProgrammableSpecification:
    network: Network  # what the bench loads first
    size: ArraySize

    @cached_property
    def circuit(self) -> Circuit:
        return programmable_circuit(self.size, self.network.name)

    def bench(self, vectors: Vectors) -> Bench:
        """After the network, the pins change at random, and the MyHDL chip says what must show."""
        rounds = _rounds(_spread(vectors), LANES)
        image = make_image(self.network, self.size)
        return Bench(
            [*network_steps(self.network, image, rounds), *_random_steps(image, len(rounds[0]))]
        )

    def short_bench(self, vectors: Vectors) -> Bench:
        image = make_image(self.network, self.size)
        return Bench([*network_steps(self.network, image, _rounds(vectors, 1))])

    def prove(self, extracted: Extracted) -> list[str]:
        return prove_programmable(self.size, extracted)


@dataclass(frozen=True)
class ProgrammableTileSpecification:
    network: Network  # its name is that of the tile's module
    size: ArraySize

    @cached_property
    def pinout(self) -> ProgrammablePinout:
        return ProgrammablePinout.for_image(make_image(self.network, self.size))

    @cached_property
    def circuit(self) -> Circuit:
        return programmable_tile_circuit(self.pinout, self.network.name)

    def bench(self, vectors: Vectors) -> Bench:
        return Bench([*tile_steps(self.network, self.pinout, _rounds(_spread(vectors), LANES))])

    def short_bench(self, vectors: Vectors) -> Bench:
        return Bench([*tile_steps(self.network, self.pinout, _rounds(vectors, 1))])

    def prove(self, extracted: Extracted) -> list[str]:
        return prove_programmable_tile(self.pinout, extracted)


def run_in_turn(
    play: Player, size: ArraySize, jobs: Sequence[Job], lanes: int = LANES
) -> list[NDArray[Any]]:
    """`y` for each network's vectors. One chip runs them all, and is not switched off between."""
    lanes = min(lanes, max(len(vectors) for _, vectors in jobs))
    parts = [
        [*network_steps(network, make_image(network, size), _rounds(vectors, lanes))]
        for network, vectors in jobs
    ]
    shown = iter(play([step for steps in parts for step in steps]))
    results = []
    for (network, vectors), steps in zip(jobs, parts, strict=True):
        sums = [levels["sums"] for _, levels in zip(steps, shown, strict=False) if levels]
        results.append(read_sums(network, to_numbers(np.vstack(sums)[: len(vectors)])))
    return results


def network_steps(network: Network, image: Image, rounds: Sequence[Vectors]) -> Iterator[Step]:
    """Loads every lane, and then gives each a vector of each round."""
    size, lanes = image.size, len(rounds[0])
    for stimulus in array_writes(image):
        yield from cycle(_levels(size, [stimulus] * lanes))
    for vectors in rounds:
        x = np.pad(vectors, ((0, 0), (0, size.inputs - vectors.shape[1])))
        pins = {**_levels(size, [{}] * lanes), "x": x}
        yield from cycle(pins, {"sums": expected_sums(network, size, vectors)})


def tile_steps(
    network: Network, pinout: ProgrammablePinout, rounds: Sequence[Vectors]
) -> Iterator[Step]:
    yield from pinout.loading_steps(len(rounds[0]))
    for vectors in rounds:
        yield from pinout.steps(vectors, expected_sums(network, pinout.image.size, vectors))


def expected_sums(network: Network, size: ArraySize, vectors: Vectors) -> Vectors:
    """The bits of `sums`, from the definition of the perceptron."""
    fires = np.ones((len(vectors), len(network.terms)), np.int64)
    for column, term in zip(fires.T, network.terms, strict=True):
        for index, inverted in term:
            column &= vectors[:, index] != inverted
    fields = [
        (fires @ np.array(output.weights, np.int64))[:, None] >> np.arange(group_width(output)) & 1
        for output in network.outputs
    ]
    bits = np.hstack(fields).astype(np.uint8)
    return np.pad(bits, ((0, 0), (0, size.output_bits - bits.shape[1])))


def _spread(vectors: Vectors) -> Vectors:
    return vectors[:: -(-len(vectors) // (LANES * BENCH_ROUNDS))]


def _rounds(vectors: Vectors, lanes: int) -> list[Vectors]:
    """The last is filled up with the first vectors."""
    return [*np.resize(vectors, (-(-len(vectors) // lanes), lanes, vectors.shape[1]))]


def _levels(size: ArraySize, stimuli: Sequence[Stimulus]) -> Levels:
    """A lane for each. In silicon, `power` is the supply."""
    return {
        port: to_bits((stimulus.get(port, 0) for stimulus in stimuli), width)
        for port, width in array_inputs(size).items()
        if port != "power"
    }


def _random_steps(image: Image, lanes: int) -> Iterator[Step]:
    rng, size = np.random.default_rng(0), image.size

    def stimulus() -> Stimulus:
        def word(width: int) -> int:
            # Terms fire only if their masks are nearly empty.
            density = rng.choice((0.03, 0.5, 0.97)) if width > 1 else 0.5
            return to_numbers((rng.random((1, width)) < density).astype(np.uint8))[0]

        return {port: word(width) for port, width in array_inputs(size).items()} | {"power": 1}

    runs = [[stimulus() for _ in range(RANDOM_CYCLES)] for _ in range(RANDOM_LANES)]
    chip, loading = programmable(size), array_writes(image)
    samples = [run_in_myhdl(chip, loading + run)[len(loading) :] for run in runs]
    chosen = [lane * RANDOM_LANES // lanes for lane in range(lanes)]
    for k in range(RANDOM_CYCLES):
        sums = to_bits((samples[run][k]["sums"] for run in chosen), size.output_bits)
        yield from cycle(_levels(size, [runs[run][k] for run in chosen]), {"sums": sums})
