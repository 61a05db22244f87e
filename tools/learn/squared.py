"""The squared error of a regression's integer scores, with the same methods as `loss.Batch`."""

import numpy as np

from modpla.tools.learn.loss import Batch

STEPS = 64  # units of weight in one standard deviation of the targets
RIDGE = 0.3  # a weight shrinks as if this times the root of their number more samples wanted 0


class SquaredBatch(Batch):
    """The loss is that of normal noise, as large as the errors are when the batch is made."""

    def _start(self) -> None:
        self._errors = (self.targets - self.scores[0]).astype(np.float32)
        variance = max(1.0, float(np.average(self._errors**2, weights=self.importance)))
        self._precision = self.importance / np.float32(variance)
        self.ridge = RIDGE * float(np.sqrt(self.importance.sum())) / variance
        self.stride = 2 ** max(0, round(np.log2(variance) / 2) - 2)

    def add(self, samples: np.ndarray, weights: np.ndarray) -> None:
        self._errors[samples] -= weights[0]

    def gains(self, weights: np.ndarray, holders: np.ndarray) -> np.ndarray:
        weight = np.float32(weights[0])
        errors = self._errors - weight / 2
        errors[holders] += weight
        return self._precision * weight * errors

    def slopes(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precision = self._precision[samples]
        return np.array([-precision @ self._errors[samples]]), precision.sum(keepdims=True)

    def step_gain(self, samples: np.ndarray, output: int, step: int) -> float:
        return float(step * self._precision[samples] @ (self._errors[samples] - step / 2))
