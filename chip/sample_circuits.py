"""Small circuits with storage, and steps that say what each must do, for tests and benchmarks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Circuit
from modpla.chip.network import Readout
from modpla.chip.random_networks import random_network
from modpla.chip.reference import evaluate
from modpla.chip.steps import Step, cycle, to_bits
from modpla.chip.synthesis import add_up, embed
from modpla.chip.synthesis.builder import FALSE, TRUE, Builder
from modpla.chip.synthesis.plan import plan_sums

WINDOW, SUM_BITS = 4, 4
WINDOW_NETWORK = random_network(
    3, inputs=WINDOW, terms=6, literals=(2, 3), moduli=[2**SUM_BITS], readout=Readout.SUM
)


class Sample(NamedTuple):
    circuit: Circuit
    steps: list[Step]


def counter(lanes: int) -> Sample:
    """Counts the cycles in which `up` is 1, from the last in which `clear` was."""
    build = Builder()
    clear, carry = build.input("clear"), build.input("up")
    count = [build.register() for _ in range(3)]
    for bit in count:
        total, carry = build.add([bit, carry])
        build.feed(bit, build.all_of([total, clear ^ 1]))
    build.output_bus("count", count)
    build.output("full", build.all_of(count))

    rng, value = np.random.default_rng(0), np.zeros((lanes, 1), int)
    steps: list[Step] = []
    for time in range(12):
        clears, ups = rng.random((2, lanes, 1)) < [[[0.1 if time else 1]], [[0.9]]]
        shown = {"count": to_bits(value[:, 0], 3), "full": (value == 7).astype(np.uint8)}
        inputs = {"clear": clears.astype(np.uint8), "up": ups.astype(np.uint8)}
        steps += cycle(inputs, shown if time else None)
        value = (value + ups) % 8 * ~clears
    return Sample(build.finish("counter"), steps)


def accumulator(lanes: int) -> Sample:
    """Shifts in `sample` when `valid`, and adds up a network over the window, unless `clear`."""
    build = Builder()
    sample, valid, clear = map(build.input, ("sample", "valid", "clear"))
    window = [sample]
    for _ in range(WINDOW - 1):
        window.append(build.delayed(window[-1], valid))
    total = [build.register() for _ in range(SUM_BITS)]
    (word,) = add_up(build, plan_sums(WINDOW_NETWORK), window, onto=[total])
    for bit, data in zip(total, word, strict=True):
        build.feed(bit, build.all_of([data, clear ^ 1]))
    build.output_bus("total", total)

    rng, value = np.random.default_rng(0), np.zeros(lanes, np.uint64)
    seen = np.zeros((lanes, WINDOW), np.uint8)
    steps: list[Step] = []
    for time in range(12):
        samples, valids = (rng.random((2, lanes, 1)) < [[[0.6]], [[0.7]]]).astype(np.uint8)
        is_filling = time < WINDOW - 1
        valids |= is_filling
        inputs = {"sample": samples, "valid": valids, "clear": 0 * valids + is_filling}
        steps += cycle(inputs, {"total": to_bits(value, SUM_BITS)} if time else None)
        seen[:, :1] = samples
        value = (value + evaluate(WINDOW_NETWORK, seen)) % 2**SUM_BITS * (not is_filling)
        seen = np.where(valids, np.roll(seen, 1, axis=1), seen)
    return Sample(build.finish("accumulator"), steps)


def comparators(lanes: int) -> Sample:
    """A latched word is compared with 1, 2, 3 and 4, and the results are a network's inputs."""
    build = Builder()
    write = build.input("write")
    a, b, c = (build.latch(bit, write) for bit in build.input_bus("word", 3))
    x = [build.any_of((a, b, c)), build.any_of((b, c)), build.any_of((build.all_of((a, b)), c)), c]
    y = embed(build, WINDOW_NETWORK, x)
    build.output_bus("y", y)
    build.output_bus("held", [build.latch(y[0], level=0), TRUE, FALSE, write])

    rng, stored = np.random.default_rng(0), np.zeros(lanes, int)
    steps: list[Step] = []
    for time in range(5):
        words, writes = rng.integers(8, size=lanes), rng.random(lanes) < (0.6 if time else 1)
        stored = np.where(writes, words, stored)
        results = evaluate(WINDOW_NETWORK, (stored[:, None] > np.arange(4)).astype(np.uint8))
        held = to_bits(results.astype(int) % 2 + 2 + 8 * writes, 4)
        steps += [
            Step(0, {"word": to_bits(words, 3), "write": to_bits(writes, 1)}),
            Step(1, {}),
            Step(0, {}, {"y": to_bits(results, SUM_BITS)}),
            Step(1, {}, {"held": held}),
            Step(0, {}),
        ]
    return Sample(build.finish("comparators"), steps)


SAMPLES: dict[str, Callable[[int], Sample]] = {
    make.__name__: make for make in (counter, accumulator, comparators)
}
