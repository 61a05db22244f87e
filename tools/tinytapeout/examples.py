"""Inputs with known results, for a project's tests and its datasheet."""

from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.scan.geometry import Scan
from modpla.chip.vector_file import Vectors
from modpla.tools.data.encoding import Encoding, Test, encoding_of
from modpla.tools.data.frames import frame_shape, sampling_of
from modpla.tools.data.rows import encode_rows

TRIED_ROWS, KEPT_ROWS = 200, 4
MOST_FULL_WIDTH = 40  # in a wider row, all but about this many columns are 0


class Example(NamedTuple):
    row: list[Any]
    x: Vectors
    y: int


def row_encoding(network: Network) -> Encoding:
    """A network without an encoding takes its inputs themselves as rows."""
    if network.scan:
        return Encoding(shape=frame_shape(network.scan), inputs=())
    tests = tuple(Test(column=i, above=0.5) for i in range(len(network.inputs)))
    return encoding_of(network) or Encoding(columns=network.inputs, inputs=tests, only_bits=True)


def varied(network: Network, vectors: Vectors, count: int) -> np.ndarray:
    """The indices of vectors with as many different results as there are."""
    order = np.random.default_rng(0).permutation(len(vectors))
    results = pd.Series(evaluate(network, vectors[order]))
    repeats = results.groupby(results).cumcount().to_numpy()
    return order[np.argsort(repeats, kind="stable")[:count]]


def example_rows(network: Network) -> list[Example]:
    """Made-up rows of short numbers and known categories."""
    random = np.random.default_rng(0)
    rows = _frames(network, network.scan, random) if network.scan else _rows(network, random)
    if network.scan:
        vectors = encode_rows(network, rows.astype(float))
    else:
        vectors = row_encoding(network).encode(pd.DataFrame(rows))
    kept = varied(network, vectors, KEPT_ROWS)
    results = evaluate(network, vectors[kept]).tolist()
    return list(map(Example, rows[kept].tolist(), vectors[kept], results))


def _rows(network: Network, random: np.random.Generator) -> np.ndarray:
    encoding = row_encoding(network)
    cuts: list[list[float]] = [[] for _ in range(encoding.width)]
    for test in encoding.inputs:
        cuts[test.column] += [] if test.above is None else [test.above]
    rows = np.empty((TRIED_ROWS, encoding.width), object)
    for column in range(encoding.width):
        values = np.array(_values(encoding, column, cuts[column]), object)
        rows[:, column] = random.choice(values, TRIED_ROWS)
        if column not in encoding.categories:
            rows[random.random(TRIED_ROWS) * encoding.width > MOST_FULL_WIDTH, column] = 0
    return rows


def _frames(network: Network, scan: Scan, random: np.random.Generator) -> np.ndarray:
    sampling, width = sampling_of(network, scan), prod(scan.frame)
    rows = np.zeros((TRIED_ROWS, width), object)
    for row, place in np.argwhere(random.random(rows.shape) * width < MOST_FULL_WIDTH):
        offset, step = (
            sampling.offsets[place % scan.frame[2]],
            sampling.steps[place % scan.frame[2]],
        )
        rows[row, place] = _shortest(offset + step * random.integers(2**scan.bits), step / 4)
    return rows


def _values(encoding: Encoding, column: int, cuts: list[float]) -> list[Any]:
    if column in encoding.categories:
        return list(encoding.categories[column]) or [""]
    if encoding.only_bits:
        return [0, 1]
    if word := encoding.words.get(column):
        numbers = word.numbers()[word.missing :: 1 + 2**word.bits // 32].tolist()
        return [_shortest(number, word.step / 4) for number in numbers]
    ends = sorted({cut for cut in cuts if abs(cut) < 1e30})
    if not ends:
        return [0]
    margin = (ends[-1] - ends[0]) / len(ends) or min(abs(ends[0]), 1) or 1
    spans = pairwise([ends[0] - 2 * margin, *ends, ends[-1] + 2 * margin])
    return [_shortest((low + high) / 2, (high - low) / 4) for low, high in spans]


def _shortest(number: float, tolerance: float) -> float:
    """A number nearby with few digits."""
    nearby = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    short = next(value for value in nearby if abs(value - number) <= tolerance)
    return int(short) if short.is_integer() and abs(short) < 1e15 else short
