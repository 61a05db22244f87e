"""Compares what an engine gave with the reference perceptron."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.vector_file import Vectors

SHOWN = 5


def mismatches(network: Network, vectors: Vectors, y: NDArray[Any]) -> list[str]:
    """A line for each of the first wrong results, and a count of the rest."""
    expected = evaluate(network, vectors)
    wrong = np.flatnonzero(y != expected)
    lines = [
        f"y is {y[k]}, not {expected[k]}, for the vector {''.join(map(str, vectors[k]))}"
        for k in wrong[:SHOWN]
    ]
    if len(wrong) > SHOWN:
        lines.append(f"y is wrong for {len(wrong)} of {len(vectors)} vectors")
    return lines
