"""Learns one classification, choosing the method and its settings on validation samples."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import count
from typing import NamedTuple

import numpy as np

from modpla.chip.network import Readout
from modpla.tools.learn.bits import pack_rows
from modpla.tools.learn.boosting import Booster, Limit
from modpla.tools.learn.cost import Silicon
from modpla.tools.learn.jitter import Jitter
from modpla.tools.learn.model import Model, Residues, summed
from modpla.tools.learn.modular import modular_fits
from modpla.tools.learn.samples import Samples
from modpla.tools.progress import Progress

PRICES = (0.1, 0.04, 0.015, 0.005, 0.0015, 0.0005)  # from few and short terms to many and long ones
LEAST_JITTER_PRICE = 0.005  # for tables, whose copies hold less that is new than those of images
FOLDS = 5
LARGE = 15_000  # from this many samples, one fold validates well enough
WORK = 750_000  # folds times samples times classes, beyond which fewer folds are fitted
JITTER_JUDGES = 2000  # jitter is slow, so it is tried on folds enough to hold out this many samples
HEADROOM = 0.15  # beyond the scores seen in training, as a share of their range, at each end


def folds_of(classes: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """A fold for each sample, with each class spread evenly."""
    order = np.lexsort((random.random(len(classes)), classes))
    return np.argsort(order) % folds


class Candidate(NamedTuple):
    boosters: list[Booster]  # one for each fold
    errors: list[int]  # of each, on the samples that its fold holds out
    price: float
    jitter: Jitter | None


class Learner:
    def __init__(
        self,
        vectors: np.ndarray,
        classes: np.ndarray,
        class_count: int,
        *,
        jitter: Jitter | None,
        places: np.ndarray | None,
        complements: bool,
        threshold_only: bool,
        effort: float,
        seed: int,
        progress: Progress,
    ) -> None:
        self.method, self.area = "", 0.0  # of what was last learnt
        self._vectors, self._rows = vectors, pack_rows(vectors)
        self._classes, self._class_count = classes, class_count
        self._jitter, self._places, self._complements = jitter, places, complements
        self._is_images = places is not None
        self._threshold_only, self._effort, self._progress = threshold_only, effort, progress
        self._random, self._sweeps = np.random.default_rng(seed), count(1)
        fold = folds_of(classes, FOLDS, self._random)
        folds = int(np.clip(WORK // (len(classes) * class_count), 2, FOLDS))
        self._splits = [
            (np.flatnonzero(fold != k), np.flatnonzero(fold == k))
            for k in range(1 if len(classes) >= LARGE else folds)
        ]
        if len(classes) < 5 * FOLDS:  # too few to spare any
            self._splits = [(np.arange(len(classes)),) * 2]
        self._chosen: Candidate | None = None

    def learn(self, limit: Limit) -> Residues:
        self._progress("Solving modular equations")
        solved, solved_error = self._best_modular(limit)
        # A flawless sum of the inputs leaves nothing to gain.
        if not solved or solved_error or len(solved.terms) > 1 + self._vectors.shape[1]:
            chosen = self._best_boosted(limit)
            held = sum(len(held) for _, held in self._splits[: len(chosen.errors)])
            error, first = sum(chosen.errors) / held, chosen.boosters[0]
            if not solved or (error, len(first.terms)) < (solved_error, len(solved.terms)):
                self._chosen = chosen if error else chosen._replace(boosters=[first])
                self._samples = self._samples_of(np.arange(len(self._classes)), chosen.jitter)
                # At the limit, terms compete for their places, which takes many sweeps to settle.
                is_long = (self._is_images and chosen.jitter) or first.load(limit) > 0.8
                sweeps = 36 if is_long else 8 if chosen.jitter else 4
                return self._finish(self._chosen, limit, sweeps)
        self.method = f"equations modulo {solved.moduli[0]}"
        self.area, self._chosen = self._area_of(_as_model(solved)), None
        return solved

    def resize(self, limit: Limit, sweeps: int) -> Residues:
        """Adapt what was learnt to another limit."""
        return self._finish(self._chosen, limit, sweeps) if self._chosen else self.learn(limit)

    def _best_modular(self, limit: Limit) -> tuple[Residues | None, float]:
        fitted, held = self._splits[0]
        vectors, classes = self._vectors, self._classes
        best, least = None, (1.0, 0)
        for fit in modular_fits(vectors[fitted], classes[fitted], self._class_count, self._random):
            if not self._is_within(_as_model(fit), limit):
                continue
            if self._threshold_only and fit.readout != Readout.THRESHOLD:
                continue
            wrong = fit.classify(vectors) != classes
            # One fold can flatter a fit, which then shows in its own samples.
            merit = (max(wrong[held].mean(), wrong.mean()), len(fit.terms))
            if merit < least:
                best, least = fit, merit
        return best, least[0]

    def _best_boosted(self, limit: Limit) -> Candidate:
        plain = self._descend([self._booster() for _ in self._splits], PRICES, None, limit)
        if not self._jitter or not sum(plain.errors):
            return plain
        folds = -(-JITTER_JUDGES // len(self._splits[0][1]))
        # Jitter holds overfitting back, so the price can fall further.
        lower = [max(plain.price / step, LEAST_JITTER_PRICE) for step in (1, 3)]
        prices = PRICES[-2:] if self._is_images else lower
        jittered = self._descend(deepcopy(plain.boosters[:folds]), prices, self._jitter, limit)
        to_beat = sum(plain.errors[:folds])
        if sum(jittered.errors) > to_beat + 2 * _slack(to_beat):  # it has had little time to pay
            return plain
        return jittered._replace(boosters=jittered.boosters + plain.boosters[folds:])

    def _descend(
        self, boosters: list[Booster], prices: Sequence[float], jitter: Jitter | None, limit: Limit
    ) -> Candidate:
        """Lower the price step by step in each fold, and keep the boosters that validate best."""
        splits = self._splits[: len(boosters)]
        samples = [self._samples_of(fitted, jitter) for fitted, _ in splits]
        step = "Trying jittered samples" if jitter else "Choosing the size on validation data"
        least = len(self._classes)
        for price in prices:
            errors = []
            for booster, fitted, (_, held) in zip(boosters, samples, splits, strict=True):
                self._fit(booster, fitted, price, limit, 4, step)
                errors.append(self._errors(booster, held))
            least = min(least, sum(errors))
            is_full = boosters[0].silicon.area() > 0.9 * limit.area
            # Averaging the folds' boosters will remove some of the noise that larger ones fit.
            slack = _slack(least)
            if sum(errors) <= least + slack:
                best = Candidate(deepcopy(boosters), errors, price, jitter)
                best = best._replace(price=PRICES[-1]) if is_full else best
            if is_full or not sum(errors) or sum(errors) > least + 4 * slack:
                break
        return best

    def _finish(self, chosen: Candidate, limit: Limit, sweeps: int) -> Residues:
        """Fit to all the samples, and add up as many of the folds' boosters as the limit allows."""
        joined: list[Booster] = []
        for member in chosen.boosters:
            self._fit(member, self._samples, chosen.price, limit, sweeps, "Refining")
            if joined and not self._is_within(_sum_of([*joined, member]), limit):
                break
            joined.append(member)
            if member.load(limit) > 0.6:
                break
        model = _sum_of(joined)
        self.method = "boosting" + " with jitter" * bool(chosen.jitter)
        self.area = self._area_of(model)
        low, high = model.bounds()
        if self._is_images or np.isfinite(limit.area):
            # Few inputs come near the bounds, and each bit of the modulus costs area.
            seen = model.scores(self._samples.pool())
            spare = int(HEADROOM * np.ptp(seen)) + 1
            low, high = max(low, int(seen.min()) - spare), min(high, int(seen.max()) + spare)
        return model.wrapped(low, high)

    def _is_within(self, model: Model, limit: Limit) -> bool:
        return len(model.terms) <= limit.terms and self._area_of(model) <= limit.area

    def _area_of(self, model: Model) -> float:
        silicon = Silicon(self._vectors.shape[1], self._class_count)
        for term, weights in zip(model.terms, model.weights, strict=True):
            if len(term):
                silicon.count(term, weights, 1)
        return silicon.area()

    def _booster(self) -> Booster:
        seed = int(self._random.integers(2**31))
        return Booster(
            self._vectors.shape[1], self._class_count, self._complements, seed, self._places
        )

    def _samples_of(self, chosen: np.ndarray, jitter: Jitter | None) -> Samples:
        return Samples(self._rows, self._classes, chosen, jitter)

    def _fit(
        self, booster: Booster, samples: Samples, price: float, limit: Limit, sweeps: int, step: str
    ) -> None:
        def tick() -> None:
            self._progress(f"{step}: sweep {next(self._sweeps)}, {len(booster.terms)} terms")

        booster.fit(samples, price, limit, max(2, round(sweeps * self._effort)), tick)

    def _errors(self, booster: Booster, held: np.ndarray) -> int:
        guesses = booster.model().scores(self._rows[held]).argmax(axis=0)
        return int(np.count_nonzero(guesses != self._classes[held]))


def _slack(errors: int) -> float:
    """How many more errors on validation samples are put down to chance."""
    return errors**0.5 / 2


def _sum_of(boosters: Sequence[Booster]) -> Model:
    models = [booster.model() for booster in boosters]
    return summed(pair for model in models for pair in zip(model.terms, model.weights, strict=True))


def _as_model(fit: Residues) -> Model:
    """Only to weigh its area."""
    return Model([np.array([2 * i + no for i, no in term], int) for term in fit.terms], fit.weights)
