"""Learns one output: lets the methods compete on validation samples, and fits the winner."""

from collections.abc import Iterator

import numpy as np

from modpla.chip.network import Readout
from modpla.chip.progress import Progress
from modpla.tools.learn.boosted import Boosting
from modpla.tools.learn.linear import linear_candidates
from modpla.tools.learn.model import Model, Residues
from modpla.tools.learn.modular import Period, modular_fits
from modpla.tools.learn.problem import Candidate, Limit, Problem
from modpla.tools.learn.trees import tree_candidates
from modpla.tools.learn.validation import OperatingPoint, Validation


class Learner:
    def __init__(
        self,
        problem: Problem,
        is_known: np.ndarray,
        *,
        point: OperatingPoint | None,
        threshold_only: bool,
        wants_small: bool,
        effort: float,
        seed: int,
        progress: Progress,
    ) -> None:
        """`is_known` marks the samples that have a target."""
        self._known = np.flatnonzero(is_known) if is_known.any() else np.zeros(1, int)
        self.method, self.area = "", 0.0  # of what was last learnt
        self._problem, self._random = problem, np.random.default_rng(seed)
        self._point = point
        self._threshold_only, self._wants_small = threshold_only, wants_small
        self._effort, self._progress = effort, progress

    def learn(self, limit: Limit, spared: np.ndarray | None = None) -> Model | Residues:
        is_spared = np.zeros(len(self._known), bool) if spared is None else spared[self._known]
        self._samples = self._known if is_spared.all() else self._known[~is_spared]
        self._validation = Validation(self._problem, self._samples, self._random, self._point)
        self._chosen, self._bias = self._validation.choose(
            self._candidates(limit), self._wants_small
        )
        self.method = self._chosen.method
        return self._finish(limit, None)

    def take_in_the_rest(self, limit: Limit) -> Model | Residues:
        self._samples = self._known
        return self.adapt(limit, 8)

    def adapt(self, limit: Limit, sweeps: int) -> Model | Residues:
        """Fit what was learnt to another limit, or to more samples."""
        fit = self._finish(limit, sweeps)
        return fit if self.area <= limit.area else self.learn(limit)

    def _finish(self, limit: Limit, sweeps: int | None) -> Model | Residues:
        fit = self._chosen.finish(self._samples, limit, sweeps)
        self.area = self._problem.area_of(fit if isinstance(fit, Model) else _as_model(fit))
        return fit.biased(self._bias) if isinstance(fit, Model) else fit

    def _candidates(self, limit: Limit) -> list[Candidate]:
        problem, validation = self._problem, self._validation
        candidates = []
        self._progress("Solving modular equations")
        for candidate, is_beyond_doubt in (
            () if problem.is_regression or self._point else self._modular(limit)
        ):
            if is_beyond_doubt:
                return [candidate]
            candidates.append(candidate)
        boosting = Boosting(problem, validation, self._effort, self._random, self._progress)
        boosted = list(boosting.candidates(limit, self._wants_small))
        if problem.offer.places is not None:
            return candidates + boosted
        self._progress("Trying trees and linear models")
        to_match = min((validation.losses(c.scores) for c in boosted), key=np.sum)
        return [
            *candidates,
            *boosted,
            *tree_candidates(problem, validation, limit),
            *linear_candidates(problem, validation, limit, to_match),
        ]

    def _modular(self, limit: Limit) -> Iterator[tuple[Candidate, bool]]:
        """With each, whether it is a flawless sum of the inputs, which leaves nothing to gain."""
        problem, validation = self._problem, self._validation
        (fitted, first), held = validation.splits[0], validation.held
        vectors, classes = problem.vectors, problem.targets
        for fit, period in modular_fits(
            vectors[fitted], classes[fitted], problem.outputs, self._random
        ):
            if not problem.fits(model := _as_model(fit), limit):
                continue
            if self._threshold_only and fit.readout != Readout.THRESHOLD:
                continue
            guesses = fit.classify(vectors).astype(int)
            wrong = guesses != classes
            # It has seen the other folds' samples, so they count only if the first agrees.
            if wrong[first].mean() > 2 * wrong[fitted].mean() + 0.02:
                continue
            is_beyond_doubt = period == Period.SHOWN and not wrong[self._samples].any()
            yield (
                Candidate(
                    f"equations modulo {fit.moduli[0]}" if period else "counting",
                    problem.area_of(model),
                    np.eye(problem.outputs)[:, guesses[held]],
                    lambda *_, fit=fit: fit,  # type: ignore[misc]
                    bool(period),
                ),
                is_beyond_doubt and max(map(len, fit.terms)) <= 1,
            )


def _as_model(fit: Residues) -> Model:
    """Only to weigh its area."""
    return Model([np.array([2 * i + no for i, no in term], int) for term in fit.terms], fit.weights)
