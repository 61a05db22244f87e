"""The training samples, with any jittered copies of them, and a batch for each sweep."""

from collections import deque

import numpy as np

from modpla.tools.learn.jitter import Jitter
from modpla.tools.learn.loss import Batch, chances_of
from modpla.tools.learn.model import Model
from modpla.tools.learn.problem import Problem
from modpla.tools.learn.squared import SquaredBatch

LARGEST_BATCH = 70_000
COPIES = 6
FORGIVENESS = 0.5  # a copy may be distorted past recognition, so hopeless ones count for less


class Samples:
    def __init__(self, problem: Problem, chosen: np.ndarray, jitter: Jitter | None) -> None:
        self.rows, self._is_regression = problem.rows[chosen], problem.is_regression
        self._targets = problem.targets[chosen].astype(float if problem.is_regression else np.int32)
        self._importance = problem.importance[chosen]
        self._chosen, self._jitter = chosen, jitter
        self._copies: deque[np.ndarray] = deque(maxlen=COPIES)
        self._batch_size = min(LARGEST_BATCH, len(chosen) * (3 if jitter else 1))
        self.draw_size = 512 * int(np.clip(self._batch_size // 2048, 2, 8))
        if len(chosen) < 400:
            self.draw_size //= 4

    def batch(self, model: Model, random: np.random.Generator) -> Batch:
        """Nearly all the samples that the model finds hard, and a few that stand for the rest."""
        if self._jitter:
            for _ in range(max(1, 2 - len(self._copies))):
                self._copies.append(self._jitter(self._chosen, random))
        rows, repeats = np.vstack([self.rows, *self._copies]), 1 + len(self._copies)
        targets, scores = np.tile(self._targets, repeats), model.scores(rows)
        importance = np.tile(self._importance, repeats) / repeats
        if self._is_regression:
            errors = abs(targets - scores[0])
            odds = errors + errors.mean() + 1
        else:
            right = chances_of(scores)[targets, np.arange(len(rows))].astype(float)
            importance *= (right + 1e-3) ** (FORGIVENESS if self._jitter else 0)
            odds = np.sqrt(1 - right.clip(max=1)) + 0.02
        for _ in range(4):
            odds = np.minimum(1, odds * self._batch_size / odds.sum())
        if len(rows) <= self._batch_size:
            odds[:] = 1
        kept = np.flatnonzero(random.random(len(rows)) < odds)
        kind = SquaredBatch if self._is_regression else Batch
        return kind(rows[kept], targets[kept], (importance / odds)[kept], scores[:, kept])
