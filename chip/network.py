"""A modulo perceptron: AND terms, weights modulo M, and a readout."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple


class Literal(NamedTuple):
    input: int
    inverted: bool = False


Term = tuple[Literal, ...]


class Readout(StrEnum):
    THRESHOLD = "threshold"
    SUM = "sum"
    ARGMAX = "argmax"


@dataclass(frozen=True)
class Output:
    name: str
    modulus: int
    weights: tuple[int, ...]

    @property
    def width(self) -> int:
        """Bits in this output's sum."""
        return (self.modulus - 1).bit_length()


@dataclass(frozen=True)
class Network:
    name: str
    readout: Readout
    inputs: tuple[str, ...]
    terms: tuple[Term, ...]
    outputs: tuple[Output, ...]
    # The file's optional keys: how raw features become inputs, and how `y` becomes a label.
    extras: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def y_width(self) -> int:
        """Bits in `y`."""
        if self.readout == Readout.SUM:
            return sum(output.width for output in self.outputs)
        if self.readout == Readout.THRESHOLD:
            return len(self.outputs)
        return max(1, (len(self.outputs) - 1).bit_length())
