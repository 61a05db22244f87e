"""Runs a circuit on many vectors at once, with one bit of a Python integer for each vector."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import HIGH, Circuit


def to_lanes(vectors: NDArray[np.uint8]) -> list[int]:
    """For each input, an integer whose bit v is that input in vector v."""
    packed = np.packbits(np.ascontiguousarray(vectors.T), axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def from_lanes(lanes: Sequence[int], count: int) -> NDArray[Any]:
    """For each of `count` vectors, the number whose bit j is that vector's bit of lane j."""
    numbers = np.zeros(count, np.uint64 if len(lanes) <= 64 else object)
    for place, lane in enumerate(lanes):
        packed = (lane & (1 << count) - 1).to_bytes((count + 7) // 8, "little")
        bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=count, bitorder="little")
        numbers |= bits.astype(numbers.dtype) << place
    return numbers


def signal_lanes(circuit: Circuit, inputs: Sequence[int]) -> list[int]:
    """The lane of every signal. Lanes may be negative: only their low bits have meaning."""
    lanes = [0] * circuit.signal_count
    lanes[HIGH] = -1
    for row in circuit.rows:
        for literal in row.literals:
            lanes[row.miss] |= inputs[literal.input] if literal.inverted else ~inputs[literal.input]
    for gate in circuit.gates:
        results = gate.kind.function(*(lanes[signal] for signal in gate.inputs))
        for signal, result in zip(gate.outputs, results, strict=True):
            lanes[signal] = result
    return lanes


def execute(circuit: Circuit, vectors: NDArray[np.uint8]) -> NDArray[Any]:
    """The circuit's `y` for each vector."""
    lanes = signal_lanes(circuit, to_lanes(vectors))
    return from_lanes([lanes[signal] for signal in circuit.y], len(vectors))
