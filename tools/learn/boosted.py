"""Boosted candidates: single boosters and sums of several, each at many sizes."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from modpla.chip.progress import Progress
from modpla.tools.learn.boosting import Booster
from modpla.tools.learn.jitter import Jitter
from modpla.tools.learn.model import Model, summed
from modpla.tools.learn.problem import Candidate, Limit, Problem
from modpla.tools.learn.samples import Samples
from modpla.tools.learn.validation import CLEAR, Validation

PRICES = (0.1, 0.04, 0.015, 0.005, 0.0015, 0.0005)  # from few and short terms to many and long ones
LEAST_JITTER_PRICE = 0.005  # for tables, whose copies hold less that is new than those of images
JUDGES = 2000  # jitter is slow, so it is tried on folds enough to hold out this many samples
SHRINK = 0.55  # of the area, at each step
FULL = 0.9  # of the area allowed
FEWEST_FOR_SUM = 250  # held-out samples
MEMBERS = 5  # of a sum of boosters
PARTNERS = 2  # further boosters in each fold, to see what a sum gains
RIVAL_TERMS = 80  # in all the rivals of a squeezed booster; among many terms, none is vital
ROOM_FOR_MORE = 0.6  # the share of the limit up to which a booster may be joined by others


class Stage(NamedTuple):
    teams: list[list[Booster]]  # for each fold, a booster and any partners that are added to it
    scores: np.ndarray
    price: float
    jitter: Jitter | None
    area: float = np.inf  # a limit of its own, for each booster

    @property
    def boosters(self) -> list[Booster]:
        return [team[0] for team in self.teams]


class Boosting:
    def __init__(
        self,
        problem: Problem,
        validation: Validation,
        effort: float,
        random: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._problem, self._validation, self._random = problem, validation, random
        self._effort, self._progress, self._sweeps = effort, progress, count(1)
        self._judges = min(len(validation.splits), -(-JUDGES // len(validation.splits[0][1])))
        self._is_images = problem.offer.places is not None
        self._final: Samples | None = None

    def candidates(self, limit: Limit, wants_small: bool) -> Iterator[Candidate]:
        boosters = [self._booster() for _ in self._validation.splits]
        stages, best = self._descend(boosters, PRICES, None, limit, None)
        if self._problem.offer.jitter and self._loss(best):
            best = self._jittered(best, limit)
        # Data that fill the whole area gain from the many sweeps that only the finish can afford.
        if not wants_small or self._is_images or _mean_area(best.boosters) > FULL * limit.area:
            yield self._candidate(best, len(best.boosters) if self._loss(best) else 1)
            return
        stages = [stage for stage in stages if stage is not best]
        can_show_gain = self._loss(best) and len(self._validation.held) >= FEWEST_FOR_SUM
        if can_show_gain and best.boosters[0].load(limit) <= ROOM_FOR_MORE:
            stages.append(best)
            best = self._with_partners(best, limit)
        for stage in (*stages, best, *self._shrunk(best, limit, [*stages, best])):
            candidate = self._candidate(stage, MEMBERS if len(stage.teams[0]) > 1 else 1)
            if candidate.area <= limit.area or len(stage.teams[0]) == 1:
                yield candidate

    def _candidate(self, stage: Stage, most_members: int) -> Candidate:
        partners = (partner for team in stage.teams for partner in team[1:])
        members = [*stage.boosters, *partners][:most_members]
        area = (
            self._problem.area_of(_sum_of(members)) if members[1:] else _mean_area(stage.boosters)
        )
        method = "boosting" + " with jitter" * bool(stage.jitter)
        return Candidate(method, area, stage.scores, partial(self._finish, stage, members))

    def _descend(
        self,
        boosters: list[Booster],
        prices: Sequence[float],
        jitter: Jitter | None,
        limit: Limit,
        rest: np.ndarray | None,
    ) -> tuple[list[Stage], Stage]:
        """Lower the price step by step in each fold. The best stage is the last that does well."""
        splits = self._validation.splits[: len(boosters)]
        samples = [Samples(self._problem, fitted, jitter) for fitted, _ in splits]
        step = "Trying jittered samples" if jitter else "Choosing the size on validation data"
        stages: list[Stage] = []
        for price in prices:
            for booster, fitted in zip(boosters, samples, strict=True):
                self._fit(booster, fitted, price, limit, 4, step)
            scores = self._validation.scores([booster.model() for booster in boosters], rest)
            is_full = boosters[0].silicon.area() > FULL * limit.area
            stages.append(
                Stage(
                    [[deepcopy(each)] for each in boosters],
                    scores,
                    PRICES[-1] if is_full else price,
                    jitter,
                )
            )
            loss, least = self._loss(stages[-1]), min(stages, key=self._loss)
            # A sum of boosters will remove some of the noise that larger ones fit.
            slack = self._slack(least)
            if loss <= self._loss(least) + slack:
                best = stages[-1]
            if is_full or not loss or loss > self._loss(least) + 4 * slack:
                break
        return stages, best

    def _jittered(self, plain: Stage, limit: Limit) -> Stage:
        # Jitter holds overfitting back, so the price can fall further.
        lower = [max(plain.price / step, LEAST_JITTER_PRICE) for step in (1, 3)]
        prices = PRICES[-2:] if self._is_images else lower
        boosters, jitter = deepcopy(plain.boosters[: self._judges]), self._problem.offer.jitter
        _, best = self._descend(boosters, prices, jitter, limit, plain.scores)
        if self._loss(best) > self._loss(plain) + 2 * self._slack(plain):
            return plain  # only if clearly worse, as jitter has had little time to pay
        return best._replace(teams=best.teams + plain.teams[self._judges :])

    def _shrunk(self, stage: Stage, limit: Limit, rivals: list[Stage]) -> Iterator[Stage]:
        """Ever smaller boosters, alone and in their sums, until they do clearly worse.

        Terms that have competed for room do far better than those that a high price lets in.
        """
        validation = self._validation
        samples = [Samples(self._problem, fitted, stage.jitter) for fitted, _ in validation.splits]
        to_match = validation.losses(min(rivals, key=self._loss).scores)
        single = self._scored(stage, [[booster] for booster in stage.boosters])
        while len(stage.boosters[0].terms) > 2:
            teams, area = deepcopy(stage.teams), SHRINK * _mean_area(stage.boosters)
            if area >= stage.area:  # the readout alone takes more
                return
            for team, fitted in zip(teams, samples, strict=True):
                for booster in team:
                    self._fit(
                        booster, fitted, stage.price, limit._replace(area=area), 5, "Shrinking"
                    )
            before, stage = single, self._scored(stage._replace(area=area), teams)
            yield (single := self._scored(stage, [team[:1] for team in teams]))
            if len(teams[0]) > 1:
                yield stage
            if not validation.is_close(validation.losses(stage.scores), to_match, CLEAR):
                if len(teams[0]) == 1 and self._loss(single) > self._loss(before):
                    return
                stage = single

    def _with_partners(self, stage: Stage, limit: Limit) -> Stage:
        """The stage with the scores that a sum of boosters gets, none of which saw the samples."""
        teams, splits = [], self._validation.splits
        for booster, (fitted, _) in zip(stage.boosters, splits, strict=True):
            plain, samples = (Samples(self._problem, fitted, j) for j in (None, stage.jitter))
            partners = [self._booster() for _ in range(max(PARTNERS, MEMBERS // len(splits) - 1))]
            for partner in partners:
                for price in (price for price in PRICES if price > stage.price):
                    self._fit(partner, plain, price, limit, 3, "Trying a sum of networks")
                self._fit(partner, samples, stage.price, limit, 5, "Trying a sum of networks")
            teams.append([booster, *partners])
        return self._scored(stage, teams)

    def _scored(self, stage: Stage, teams: list[list[Booster]]) -> Stage:
        return stage._replace(teams=teams, scores=self._validation.scores([*map(_sum_of, teams)]))

    def _finish(
        self,
        stage: Stage,
        members: list[Booster],
        chosen: np.ndarray,
        limit: Limit,
        sweeps: int | None,
    ) -> Model:
        """Fit to these samples, and add up as many of the boosters as the limit allows."""
        own = limit._replace(area=min(limit.area, stage.area))
        if sweeps is None:
            # At the limit, terms compete for their places, which takes many sweeps to settle.
            is_long = (self._is_images and stage.jitter) or members[0].load(limit) > 0.8
            sweeps = 36 if is_long else 12 if own != limit else 8 if stage.jitter else 4
        if not self._final or len(self._final.rows) != len(chosen):
            self._final = Samples(self._problem, chosen, stage.jitter)
        if len(members) == 1 and own != limit:
            # A squeezed booster can lose a vital term to the limit, so several folds compete.
            rivals = stage.boosters[: 1 + RIVAL_TERMS // (1 + len(members[0].terms))]
            for rival in rivals:
                self._fit(rival, self._final, stage.price, own, sweeps, "Refining")
            models = (rival.model() for rival in rivals)
            return min(models, key=lambda model: self._problem.loss_of(model, chosen))
        joined: list[Booster] = []
        for member in members:
            self._fit(member, self._final, stage.price, own, sweeps, "Refining")
            if joined and not self._problem.fits(_sum_of([*joined, member]), limit):
                break
            joined.append(member)
            if member.load(limit) > ROOM_FOR_MORE:
                break
        return _sum_of(joined)

    def _booster(self) -> Booster:
        return Booster(self._problem, int(self._random.integers(2**31)))

    def _fit(
        self, booster: Booster, samples: Samples, price: float, limit: Limit, sweeps: int, step: str
    ) -> None:
        def tick() -> None:
            self._progress(f"{step}: sweep {next(self._sweeps)}, {len(booster.terms)} terms")

        booster.fit(samples, price, limit, max(2, round(sweeps * self._effort)), tick)

    def _loss(self, stage: Stage) -> float:
        return float(self._validation.losses(stage.scores).sum())

    def _slack(self, stage: Stage) -> float:
        """How much more loss on validation samples is put down to chance."""
        return float(np.linalg.norm(self._validation.losses(stage.scores))) / 2


def _mean_area(boosters: Sequence[Booster]) -> float:
    return float(np.mean([booster.silicon.area() for booster in boosters]))


def _sum_of(boosters: Sequence[Booster]) -> Model:
    models = [booster.model() for booster in boosters]
    total = summed(pair for m in models for pair in zip(m.terms, m.weights, strict=True))
    return replace(total, unit=models[0].unit / len(models))
