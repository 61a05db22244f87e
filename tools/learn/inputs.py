"""Turns samples into the bits that learners are offered, and says what each is and costs."""

from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from modpla.chip.errors import InputError
from modpla.tools.data.dataset import Dataset
from modpla.tools.data.encoding import Encoding, Test
from modpla.tools.data.quantising import image_encoding, table_encoding, word_encoding
from modpla.tools.learn import cost
from modpla.tools.learn.jitter import Jitter, image_jitter, table_jitter
from modpla.tools.learn.problem import Offer, Ramp
from modpla.tools.learn.settings import TrainOptions

# How a linear model takes its features: to so many bits, and in so many straight pieces.
# A thermometer costs an adder for each level, but its pieces cost nothing.
ON_THRESHOLDS = ((4, 3), (4, 1), (3, 1))
ON_WORDS = ((4, 3), (5, 1), (4, 1), (3, 1))
ON_WORDS_FOR_REGRESSION = ((4, 3), (8, 1), (6, 1), (4, 1))


class Inputs(NamedTuple):
    encoding: Encoding | None  # none for a Boolean function
    names: list[str]
    vectors: np.ndarray
    offer: Offer


def inputs_for(samples: Dataset, options: TrainOptions, kept: Set[str] | None = None) -> Inputs:
    """`kept` names the only tests to offer."""
    frame, bits = samples.features, options.input_bits
    if samples.output_names:
        if bits:
            raise InputError("the inputs of a PLA file are bits already, and make no words")
        count = frame.shape[1]
        ramps = [[Ramp([i], [1]) for i in range(count)]]
        offer = Offer(
            np.zeros(count), np.ones(count, bool), ramps, complements=bool(options.complements)
        )
        return Inputs(None, list(frame.columns), frame.to_numpy(), offer)
    if samples.image_shape:
        encoding = image_encoding(samples.images(), samples.label_position, bits)
    else:
        encoding = table_encoding(frame, samples.label_position, samples.columns)
        encoding = word_encoding(encoding, frame, bits) if bits else encoding
    if kept:
        named = zip(encoding.input_names(), encoding.inputs, strict=True)
        encoding = encoding.model_copy(update={"inputs": tuple(t for n, t in named if n in kept)})
    vectors, tests = encoding.encode(frame), encoding.inputs
    comparators = np.array([_comparator(encoding, test) for test in tests])
    testable = np.array([test.bit is None for test in tests])
    if shape := samples.image_shape:
        pixels = np.unravel_index([test.column for test in tests], shape)
        places = np.array(pixels[:2]) / max(shape[:2])
        jitter: Jitter | None = image_jitter(samples.images(), encoding)
        offer = Offer(comparators, testable, (), jitter, places, bool(options.complements))
    else:
        forms = ON_WORDS_FOR_REGRESSION if samples.is_regression else ON_WORDS
        choices = [_ramps(encoding, vectors, *form) for form in (forms if bits else ON_THRESHOLDS)]
        ramps = [choice for i, choice in enumerate(choices) if choice not in choices[:i]]
        jitter = table_jitter(vectors, encoding)
        offer = Offer(comparators, testable, ramps, jitter, None, bool(options.complements))
    return Inputs(encoding, encoding.input_names(), vectors, offer)


def _comparator(encoding: Encoding, test: Test) -> float:
    word = encoding.words.get(test.column)
    if not word or test.bit is not None:
        return 0
    if test.above is None:  # one code, which takes every bit
        return cost.comparator(word.bits)
    code = int(word.codes(np.array([test.above + word.step / 2]))[0])
    return cost.comparator(word.bits + 1 - (code & -code).bit_length())


def _ramps(encoding: Encoding, vectors: np.ndarray, bits: int, pieces: int) -> list[Ramp]:
    """Each column of numbers to about so many bits, and every other test by itself."""
    tests, ramps = encoding.inputs, []
    thermometers, words = defaultdict(list), defaultdict(list)
    for index, test in enumerate(tests):
        if test.above is not None:
            thermometers[test.column].append(index)
        elif test.bit is not None:
            words[test.column].append(index)
        else:
            ramps.append(Ramp([index], [1]))
    for column, levels in thermometers.items():
        cuts = np.array([tests[index].above for index in levels], float)
        if pieces == 1 and (word := words[column]):
            codes = vectors[:, word] @ (1 << np.arange(len(word)))
            top = word[max(0, int(np.ptp(codes)).bit_length() - bits) :]
            if len(top) < len(levels):
                ramps.append(Ramp(top, [1 << place for place in range(len(top))]))
                continue
        values = [1] * len(levels)
        if len(levels) >= 2**bits:
            steps = np.linspace(cuts[0], cuts[-1], 2**bits - 1)
            nearest, counts = np.unique(
                abs(cuts - steps[:, None]).argmin(axis=1), return_counts=True
            )
            levels, values = [levels[k] for k in nearest], counts.tolist()
        for piece in np.array_split(range(len(levels)), min(pieces, len(levels))):
            ramps.append(Ramp([levels[k] for k in piece], [values[k] for k in piece]))
    return ramps
