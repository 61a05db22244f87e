"""Judges candidates on samples that they were not fitted to, and picks one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modpla.chip.errors import InputError
from modpla.tools.learn.model import Model
from modpla.tools.learn.problem import Candidate, Problem
from modpla.tools.learn.squared import STEPS

FOLDS = 5
LARGE = 15_000  # from this many samples, one fold validates well enough
WORK = 750_000  # folds times samples times classes, beyond which fewer folds are fitted
# In standard errors: what validation cannot tell apart, and what it tells beyond doubt.
CLOSE, CLEAR = 1.0, 2.0
MUCH_LARGER = 3
SPECK = 500  # µm²; the clearance round a smaller macro takes more than the macro does
TRIFLE = 0.005  # of R²; a regression's errors can show a gap that nobody would pay silicon for


class OperatingPoint(NamedTuple):
    positive: int  # the class
    recall: float
    precision: float


def folds_of(targets: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """A fold for each sample, with each class, or the range of a regression, spread evenly."""
    order = np.lexsort((random.random(len(targets)), targets))
    deals = -(-len(targets) // folds)
    # Each run of samples is dealt afresh, so that no fold gets more than its share of rare classes.
    dealt = random.permuted(np.tile(np.arange(folds), (deals, 1)), axis=1).ravel()
    return dealt[np.argsort(order)]


def lead(losses: np.ndarray, rival: np.ndarray) -> float:
    """By how many standard errors the first losses are lower, sample for sample."""
    gaps = rival - losses
    return float(gaps.sum() / max(1e-9, np.sqrt(len(gaps) * gaps.var())))


class Validation:
    def __init__(
        self,
        problem: Problem,
        samples: np.ndarray,
        random: np.random.Generator,
        point: OperatingPoint | None = None,
    ) -> None:
        fold = folds_of(problem.targets[samples], FOLDS, random)
        folds = int(np.clip(WORK // (len(samples) * max(2, problem.outputs)), 2, FOLDS))
        self.splits = [
            (samples[fold != k], samples[fold == k])
            for k in range(1 if len(samples) >= LARGE else folds)
        ]
        if len(samples) < 5 * FOLDS:  # too few to spare any
            self.splits = [(samples, samples)]
        self.held = np.concatenate([held for _, held in self.splits])
        self._problem, self._point = problem, point

    def scores(self, models: Sequence[Model], rest: np.ndarray | None = None) -> np.ndarray:
        """Of each fold's model on its held-out samples. Folds without one keep those of `rest`."""
        parts = [
            model.unit * model.scores(self._problem.rows[held])
            for model, (_, held) in zip(models, self.splits, strict=False)
        ]
        done = sum(part.shape[1] for part in parts)
        return np.hstack(parts if rest is None else [*parts, rest[:, done:]])

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """For as many held-out samples as have scores."""
        return self._problem.losses(scores, self.held[: scores.shape[1]])

    def is_close(self, losses: np.ndarray, best: np.ndarray, errors: float) -> bool:
        """Whether these losses are within so many standard errors of the best, or as good as."""
        trifle = TRIFLE * STEPS**2 if self._problem.is_regression else 0
        return lead(best, losses) < errors or np.mean(losses - best) < trifle

    def choose(
        self, candidates: Sequence[Candidate], wants_small: bool
    ) -> tuple[Candidate, np.ndarray]:
        """The best candidate, or the smallest that cannot be told from it, and its classes' bias.

        A periodic rule says much about inputs that were never seen, so it must be clearly best.
        """
        judged = [(c, bias) for c in candidates if (bias := self._bias(c.scores)) is not None]
        if not judged:
            raise InputError(
                "no network reaches that recall and precision on validation samples; ask for less"
            )
        losses = [self.losses(c.scores + bias[:, None]) for c, bias in judged]
        ranked = sorted(range(len(judged)), key=lambda i: (losses[i].sum(), judged[i][0].area))
        if plain := [i for i in ranked if not judged[i][0].is_periodic]:
            ranked = [i for i in ranked if i in plain or lead(losses[i], losses[plain[0]]) > CLEAR]
        if not wants_small:
            return judged[ranked[0]]
        # The best of many is partly lucky, so to cost several times the area it must be clearly so.
        best, areas = ranked[0], [candidate.area for candidate, _ in judged]
        errors = [CLEAR if MUCH_LARGER * area <= areas[best] else CLOSE for area in areas]
        close = [i for i in ranked if self.is_close(losses[i], losses[best], errors[i])]
        # Among specks, area is not worth an error: the first in rank wins.
        return judged[min(close, key=lambda i: max(areas[i], SPECK))]

    def _bias(self, scores: np.ndarray) -> np.ndarray | None:
        """What to add to each class's score to reach the operating point with the fewest errors."""
        bias = np.zeros(len(scores))
        if not self._point:
            return bias
        positive, least_recall, least_precision = self._point
        targets, importance = self._problem.targets[self.held], self._problem.importance[self.held]
        others = scores.astype(float)
        others[positive] = -np.inf
        margins = scores[positive] - others.max(axis=0)
        order = np.argsort(-margins, kind="stable")
        margins, is_positive = margins[order], targets[order] == positive
        # Taking the first n samples as positive, for each n at which the margin changes.
        hits, taken = np.cumsum(is_positive), np.arange(1, len(order) + 1)
        gains = np.cumsum(
            importance[order] * (1.0 * is_positive - (others.argmax(0) == targets)[order])
        )
        below = np.r_[margins[1:], margins[-1] - 1]
        for caution in (CLOSE, 0):  # new samples should reach it too, if these leave room for that
            reaches = _reaches(hits, hits[-1], least_recall, caution)
            reaches &= _reaches(hits, taken, least_precision, caution) & (below < margins)
            if reaches.any():
                best = np.flatnonzero(reaches)[gains[reaches].argmax()]
                bias[positive] = -(margins[best] + below[best]) / 2
                return bias
        return None


def _reaches(hits: np.ndarray, count: np.ndarray, share: float, caution: float) -> np.ndarray:
    return hits >= share * count + caution * np.sqrt(count * share * (1 - share))
