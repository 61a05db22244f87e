"""The softmax loss of integer scores on a batch of samples, kept up to date as terms change."""

from typing import Any

import numpy as np

from modpla.chip.compiled import compiled
from modpla.tools.learn.bits import columns_of, firing_samples

LOGIT = 0.5  # what one unit of weight adds to a class's logit
DECAY = 0.3  # a ridge penalty on logits
_ODDS = np.exp(-LOGIT * np.arange(80)).astype(np.float32)  # by distance from the top score


class Batch:
    """Weighted samples with their score and probability for each class, classes first."""

    def __init__(
        self, rows: np.ndarray, targets: np.ndarray, importance: np.ndarray, scores: np.ndarray
    ) -> None:
        self.rows, self.targets, self.scores = rows, targets, np.ascontiguousarray(scores)
        self.importance = importance.astype(np.float32)
        self.everyone = np.arange(len(rows), dtype=np.uint32)
        self.columns = columns_of(rows, np.arange(len(rows)))
        self._start()

    def _start(self) -> None:
        self.chances = chances_of(self.scores)
        self.ridge = DECAY * LOGIT**2  # a weight costs half of this times its square
        self.stride = 1  # a small step in a weight

    def firing(self, term: np.ndarray) -> np.ndarray:
        return firing_samples(self.columns, term, len(self.rows))

    def add(self, samples: np.ndarray, weights: np.ndarray) -> None:
        add_weights(self.scores, samples, weights)
        _softmax(self.scores, self.chances, samples)

    def move(self, before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> None:
        """Take the weights from the samples `before` and give them to those `after`."""
        change = np.zeros(len(self.rows), np.int8)
        change[after] = 1
        change[before] -= 1
        self.add(before[change[before] < 0], -weights)
        self.add(after[change[after] > 0], weights)

    def gains(self, weights: np.ndarray, holders: np.ndarray) -> np.ndarray:
        """How much less loss each sample has with the weights than without; `holders` have them."""
        return _gains(self.chances, self.targets, self.importance, weights, holders)

    def slopes(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each class, the slope and curvature of the loss in a weight given to the samples."""
        return _slopes(self.chances, self.targets, self.importance, samples)

    def step_gain(self, samples: np.ndarray, output: int, step: int) -> float:
        """The loss saved by moving one class's score on the samples."""
        chances = self.chances[output]
        return float(_step_gain(chances, self.targets, self.importance, samples, output, step))


def chances_of(scores: np.ndarray) -> np.ndarray:
    chances = np.empty(scores.shape, np.float32)
    _softmax(scores, chances, np.arange(scores.shape[1], dtype=np.uint32))
    return chances


@compiled
def add_weights(scores: np.ndarray, samples: np.ndarray, weights: np.ndarray) -> None:
    for output, weight in enumerate(weights):
        if weight:
            for sample in samples:
                scores[output, sample] += weight


@compiled(fastmath=True, error_model="numpy")
def _softmax(scores: np.ndarray, chances: np.ndarray, samples: np.ndarray) -> None:
    for sample in samples:
        top = scores[0, sample]
        for output in range(len(scores)):
            top = max(top, scores[output, sample])
        total = np.float32(0)
        for output in range(len(scores)):
            chances[output, sample] = _ODDS[min(top - scores[output, sample], len(_ODDS) - 1)]
            total += chances[output, sample]
        for output in range(len(scores)):
            chances[output, sample] /= total


@compiled(fastmath=True, error_model="numpy", inline="always")
def _log(value: Any) -> np.float32:
    """A logarithm good to 1e-5 that the compiler can vectorise, which the C library's is not."""
    bits = np.float32(max(value, np.float32(1e-7))).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23  # leaves a mantissa within sqrt(2) of 1
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    z = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    series = z * (np.float32(2) + z * z * (np.float32(2 / 3) + z * z * np.float32(2 / 5)))
    return np.float32(exponent) * np.float32(0.69314718) + series


@compiled(fastmath=True, error_model="numpy")
def _gains(
    chances: np.ndarray,
    classes: np.ndarray,
    importance: np.ndarray,
    weights: np.ndarray,
    holders: np.ndarray,
) -> np.ndarray:
    sign = np.ones(len(classes), np.float32)
    for sample in holders:
        sign[sample] = -1
    growth = np.ones(len(classes), np.float32)  # of the softmax's denominator
    gains = np.zeros(len(classes), np.float32)
    for output, weight in enumerate(weights):
        if weight:
            logit, chance = np.float32(LOGIT * weight), chances[output]
            up, down = np.float32(np.expm1(logit)), np.float32(np.expm1(-logit))
            for sample in range(len(classes)):
                growth[sample] += chance[sample] * (up if sign[sample] > 0 else down)
                gains[sample] += logit if classes[sample] == output else np.float32(0)
    for sample in range(len(classes)):
        gains[sample] = importance[sample] * (gains[sample] - sign[sample] * _log(growth[sample]))
    return gains


@compiled(fastmath=True, error_model="numpy")
def _slopes(
    chances: np.ndarray, classes: np.ndarray, importance: np.ndarray, samples: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    slope, curvature = np.zeros(len(chances)), np.zeros(len(chances))
    for output in range(len(chances)):
        first = second = np.float32(0)
        for sample in samples:
            chance = chances[output, sample]
            first += importance[sample] * (chance - np.float32(classes[sample] == output))
            second += importance[sample] * (chance - chance * chance)
        slope[output], curvature[output] = LOGIT * first, LOGIT**2 * second
    return slope, curvature


@compiled(fastmath=True, error_model="numpy")
def _step_gain(
    chances: np.ndarray,
    classes: np.ndarray,
    importance: np.ndarray,
    samples: np.ndarray,
    output: int,
    step: int,
) -> np.float32:
    logit, change = np.float32(LOGIT * step), np.float32(np.expm1(LOGIT * step))
    gain = np.float32(0)
    for sample in samples:
        own = logit if classes[sample] == output else np.float32(0)
        gain += importance[sample] * (own - _log(np.float32(1) + chances[sample] * change))
    return gain
