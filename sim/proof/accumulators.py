"""Checks what a scanning network's accumulators must count, and finds them among registers."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from operator import or_

import numpy as np

from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.reference import sums
from modpla.chip.scan.geometry import AXES, PositionTest
from modpla.chip.scan.stages import Stages, merged_terms
from modpla.chip.steps import to_bits
from modpla.sim.proof.errors import Unproved
from modpla.sim.proof.logic import Logic
from modpla.sim.proof.storage import Register

FIRST_LANES = 16  # at the first position; each term has a lane too, in which it fires


def check_tallies(stages: Stages) -> None:
    """Each output's sum must follow from its accumulator, however often each term fires."""
    weights_of, biases = merged_terms(stages.network, stages.scan)
    firings = [prod(map(len, stages.scan.spans(term))) for term in weights_of]
    for j, output in enumerate(stages.network.outputs):
        index, unit, offset = stages.tallies[j]
        width, steps, first = stages.accumulators[index]
        errors = [
            unit * step - row[j] for step, row in zip(steps, weights_of.values(), strict=True)
        ]
        errors.append(offset + unit * first - biases[j])
        reaches = [step * most for step, most in zip(steps, firings, strict=True)]
        low, high = (first + sum(end(reach, 0) for reach in reaches) for end in (min, max))
        if low < 0 or high >> width:
            errors.append(unit << width)  # what wrapping loses
        if stages.terms != tuple(weights_of) or any(error % output.modulus for error in errors):
            raise Unproved(f"the accumulator for output {output.name!r} does not keep its sum")


def find_accumulators(
    stages: Stages,
    logic: Logic,
    registers: Sequence[Register],
    place: Sequence[Sequence[int]],
    lines: Sequence[int | None],
) -> list[Sequence[Register | None]]:
    """Each accumulator's registers, lowest first, or None for each if the chip has no such one.

    This only guesses, from the carries between the registers and from a simulation.
    """
    words = _words(logic, registers)
    positions, inputs = _cases(stages)
    rng, count = np.random.default_rng(0), len(inputs)
    is_first = ~positions.any(axis=1)
    before = [rng.integers(1 << len(word), size=count) for word in words]
    lanes = {line: lane for line, lane in zip(lines, to_lanes(inputs), strict=True) if line}
    newest = (positions + stages.scan.window - 1).T
    outputs = ([register.output for register in word] for word in words)
    for bits, values in zip([*place, *outputs], [*newest, *before], strict=True):
        lanes |= dict(zip(bits, to_lanes(to_bits(values, len(bits) + 1)), strict=False))
    data = iter(logic.simulate_from(lanes, [register.data for word in words for register in word]))
    after = [from_lanes([next(data) for _ in word], count).astype(np.int64) for word in words]

    gains = sums(stages.step, np.pad(inputs, ((0, 0), (0, len(stages.start_bits))))).T
    found: list[Sequence[Register | None]] = [[None] * one.width for one in stages.accumulators]
    for word, old, new in zip(words, before, after, strict=True):
        # The likeliest one, even if it differs: the proof can then say where.
        misses = {
            index: np.count_nonzero((np.where(is_first, start, old) + gain - new) % 2 ** len(word))
            for index, (start, gain) in enumerate(zip(stages.starts, gains, strict=True))
            if len(found[index]) == len(word) and not any(found[index])
        }
        if not misses:
            raise Unproved(f"{len(word)} registers carry into each other, as no accumulator does")
        found[min(misses, key=misses.__getitem__)] = word
    return found


def _words(logic: Logic, registers: Sequence[Register]) -> list[list[Register]]:
    """A bit of an accumulator depends on itself and on the bits below it."""
    own = {register.output >> 1: 1 << index for index, register in enumerate(registers)}
    support: list[int] = []
    for number, (_, bits) in enumerate(logic.nodes):
        support.append(reduce(or_, (support[bit >> 1] for bit in bits), own.get(number, 0)))
    left = sorted(registers, key=lambda register: support[register.data >> 1].bit_count())
    words = []
    while left:
        members = support[left[-1].data >> 1] | own[left[-1].output >> 1]
        words.append([register for register in left if own[register.output >> 1] & members])
        left = [register for register in left if not own[register.output >> 1] & members]
    return words


def _cases(stages: Stages) -> tuple[np.ndarray, np.ndarray]:
    """For each lane, a position of the window and the network's inputs there."""
    scan, rng = stages.scan, np.random.default_rng(0)
    terms = [()] * FIRST_LANES + [*stages.terms] * 4
    inputs = rng.integers(2, size=(len(terms), len(scan.inputs)), dtype=np.uint8)
    positions = np.zeros((len(terms), 2), np.int64)
    for lane, term in enumerate(terms):
        for index, inverted in term:
            inputs[lane, index] = not inverted
        if term:
            positions[lane] = [rng.integers(span.start, span.stop) for span in scan.spans(term)]
    for index, source in enumerate(scan.inputs):
        if isinstance(source, PositionTest):
            inputs[:, index] = positions[:, AXES.index(source.axis)] >= source.at_least
        else:
            inputs[:, index] = inputs[:, scan.inputs.index(source)]
    return positions, inputs
