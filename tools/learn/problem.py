"""What a learner is given: samples as bits, their targets, and what is known of the inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modpla.tools.learn.bits import pack_rows
from modpla.tools.learn.cost import Silicon
from modpla.tools.learn.jitter import Jitter
from modpla.tools.learn.model import Model, Residues


class Limit(NamedTuple):
    terms: float
    area: float  # in the µm² of `cost.Silicon`


class Ramp(NamedTuple):
    """A feature as a number: the sum of some inputs, each times its place value."""

    inputs: Sequence[int]
    values: Sequence[int]


@dataclass(frozen=True)
class Offer:
    """The inputs that terms may use."""

    comparators: np.ndarray  # for each, the columns of gates that make it on the chip
    testable: np.ndarray  # false for a word's bits, which mean nothing one at a time
    ramps: Sequence[Sequence[Ramp]] = ()  # the features, at each of a few resolutions
    jitter: Jitter | None = None
    places: np.ndarray | None = None  # in an image, as shares of its sides
    complements: bool = True


@dataclass(frozen=True)
class Problem:
    vectors: np.ndarray
    targets: np.ndarray  # classes or, for a regression, floats in units of weight
    outputs: int  # the number of classes, or 1 for a regression
    importance: np.ndarray  # of each sample, with a mean of 1
    offer: Offer

    @cached_property
    def rows(self) -> np.ndarray:
        return pack_rows(self.vectors)

    @property
    def is_regression(self) -> bool:
        return self.outputs == 1

    def losses(self, scores: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """For each of these samples, weighted: 1 if it is wrong, or its squared error."""
        targets, importance = self.targets[samples], self.importance[samples]
        if self.is_regression:
            return importance * (scores[0] - targets) ** 2
        return importance * (scores.argmax(axis=0) != targets)

    def loss_of(self, model: Model, samples: np.ndarray) -> float:
        return float(self.losses(model.unit * model.scores(self.rows[samples]), samples).sum())

    def silicon(self) -> Silicon:
        return Silicon(self.offer.comparators, self.outputs, self.offer.places)

    def area_of(self, model: Model) -> float:
        silicon = self.silicon()
        for term, weights in zip(model.terms, model.weights, strict=True):
            if len(term):
                silicon.count(term, weights, 1, model.is_exclusive)
        return silicon.area()

    def fits(self, model: Model, limit: Limit) -> bool:
        return len(model.terms) <= limit.terms and self.area_of(model) <= limit.area


class Candidate(NamedTuple):
    """One way to learn the problem, as validation has seen it."""

    method: str
    area: float
    scores: np.ndarray  # outputs by held-out samples, in logits or the units of the targets
    # Fits these samples within a limit. A number of sweeps asks only to adapt the last result.
    finish: Callable[[np.ndarray, Limit, int | None], Model | Residues]
    is_periodic: bool = False
