"""Learns a scanning network, choosing its window, thresholds and size on validation samples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from modpla.chip.network import Literal, Network
from modpla.chip.progress import Progress
from modpla.chip.scan.geometry import AXES, PositionTest, Scan, Tap
from modpla.tools.learn.model import Residues
from modpla.tools.learn.problem import Limit
from modpla.tools.learn.scan.area import fixed_area
from modpla.tools.learn.scan.boosting import Booster
from modpla.tools.learn.scan.pool import Pool
from modpla.tools.learn.scan.settings import Choices, Setting
from modpla.tools.learn.scan.window import Window
from modpla.tools.learn.validation import folds_of

LARGE = 3000  # from this many samples, one fold validates well enough
TRIAL_ROUNDS, FINAL_ROUNDS = 16, 120
# µm² of terms, beyond which trials are smaller, and beyond which the final rounds are fewer
TRIAL_AREA, FINAL_AREA = 9000, 5000
BATCH = 15_000  # frames, if they are images and there are many
UNIT = 0.25  # the most that a firing with a weight of 1 adds to a logit
JUDGES, JUDGES_JITTER = 4000, 0.5  # held-out frames, filled up with mildly jittered copies
KEPT_POOLS = 4  # for each fold: the fitted and held frames of the best setting, and of its rival


class Trial(NamedTuple):
    doubt: float  # a smooth share of errors on the held-out frames
    accuracy: float
    booster: Booster


class ScanLearner:
    method = "boosting over a sliding window"

    def __init__(
        self,
        frames: np.ndarray,
        bits: int,
        classes: np.ndarray,
        numbers: np.ndarray,
        *,
        complements: bool,
        effort: float,
        seed: int,
        progress: Progress,
    ) -> None:
        """`frames` are samples of `bits` bits, by rows, columns and channels.

        `numbers` has the `y` of each class.
        """
        self._numbers, class_count = numbers, len(numbers)
        self.area = 0.0  # estimated, of the whole chip that was last learnt
        self._frames, self._bits, self._classes = frames, bits, classes
        self._class_count, self._complements = class_count, complements
        self._effort, self._seed, self._progress = effort, seed, progress
        self._choices = Choices(frames, bits, class_count)
        folds = 6 if len(classes) >= LARGE else 3
        fold = folds_of(classes, folds, np.random.default_rng(seed))
        self._splits = [
            (np.flatnonzero(fold != k), np.flatnonzero(fold == k))
            for k in range(1 if len(classes) >= LARGE else folds)
        ]
        if len(classes) < 2 * folds:  # too few to spare any
            self._splits = [(np.arange(len(classes)),) * 2]
        self._trial_pool = lru_cache(KEPT_POOLS * len(self._splits))(self._trial_pool_of)
        self._setting = self._choices.first(np.inf)
        self._trials: dict[Setting, Trial] = {}

    def learn(self, limit: Limit) -> Residues:
        self._setting = self._best_setting(limit)
        self._trial_pool.cache_clear()
        self._booster = self._trials[self._setting].booster
        size = max(20_000, min(16 * len(self._frames), 1_000_000))
        self._pool = self._pool_of(np.arange(len(self._frames)), self._setting, size)
        rounds = FINAL_ROUNDS * min(1, len(self._frames) / LARGE + 0.3)
        rounds *= min(1, np.sqrt(FINAL_AREA / self._room(self._setting, limit).area))
        return self._finish(limit, 0.2, rounds)

    def adapt(self, limit: Limit, sweeps: int) -> Residues:
        """Adapt what was learnt to another limit."""
        return self._finish(limit, 0.7 if sweeps > 5 else 0.85, sweeps)

    def network(self, learnt: Residues, name: str, outputs: Sequence[str]) -> Network:
        """What was learnt as a scanning network, whose inputs are the lines in use."""
        window, planes = self._choices.window(self._setting), self._choices.planes(self._setting)
        sources: list[Tap | PositionTest] = [
            *(Tap(r, c, *plane) for r, c in np.ndindex(window.size) for plane in planes.tolist()),
            *(PositionTest(AXES[axis], least) for axis, least in window.tests),
        ]
        used = sorted({literal.input for term in learnt.terms for literal in term}) or [0]
        place = {old: new for new, old in enumerate(used)}
        terms = [tuple(Literal(place[i], no) for i, no in term) for term in learnt.terms]
        frame = self._frames.shape[1:]
        scan = Scan(frame, window.size, self._bits, tuple(sources[line] for line in used))
        inputs = [_name(source, frame[2]) for source in scan.inputs]
        return replace(learnt._replace(terms=terms).network(name, inputs, outputs), scan=scan)

    def _best_setting(self, limit: Limit) -> Setting:
        """From a likely setting, step along each of its choices for as long as that pays."""
        best = self._choices.first(limit.area)
        # Each choice bears on the others, but only small data can afford a second pass.
        for field in ("jitter", "window", "levels", "area") * (1 + (len(self._splits) > 1)):
            for direction in (1, -1):
                start = best
                while rival := self._choices.step(best, field, direction, limit.area):
                    doubt = self._try(best, limit).doubt
                    # Of two sizes that do about equally well, the smaller is the better.
                    lead = -1 if (field, direction) == ("area", -1) else 1
                    if self._try(rival, limit).doubt >= doubt - lead * _margin(doubt):
                        break
                    best = rival
                if best != start:
                    break
        self._try(best, limit)
        return best

    def _try(self, setting: Setting, limit: Limit) -> Trial:
        if setting not in self._trials:
            trials = [self._try_fold(setting, limit, fold) for fold in range(len(self._splits))]
            doubt, accuracy = np.mean([trial[:2] for trial in trials], axis=0)
            self._trials[setting] = Trial(doubt, accuracy, trials[0].booster)
        return self._trials[setting]

    def _try_fold(self, setting: Setting, limit: Limit, fold: int) -> Trial:
        window = self._choices.window(setting)
        booster = Booster(window, self._class_count, _unit(window), self._complements, self._seed)
        fitted = self._trial_pool(fold, False, setting.levels, setting.jitter)
        held = self._trial_pool(fold, True, setting.levels, JUDGES_JITTER)
        best = max((trial.accuracy for trial in self._trials.values()), default=0)
        step = f"Trying {setting}" + f", after {best:.2%} on validation" * bool(best)
        # Large networks take long, so all trials shrink by what the first one must.
        likely, room = (
            self._room(self._choices.first(limit.area), limit),
            self._room(setting, limit),
        )
        room = room._replace(area=room.area * min(1, TRIAL_AREA / likely.area))
        self._fit(booster, fitted, room, 0, TRIAL_ROUNDS, 0.4, step)
        chances = softmax(booster.logits(held.rows, np.arange(len(held.rows))), axis=0)
        doubt = np.mean((1 - chances[held.classes, np.arange(len(held.rows))]) ** 2)
        is_right = (chances.argmax(axis=0) == held.classes)[: held.sample_count]
        return Trial(float(doubt), is_right.mean(), booster)

    def _trial_pool_of(self, fold: int, is_held: bool, levels: int, jitter: float) -> Pool:
        chosen = self._splits[fold][is_held]
        size = max(JUDGES, 4 * len(chosen)) if is_held else max(6000, min(4 * len(chosen), 200_000))
        return self._pool_of(chosen, Setting((1, 1), levels, jitter, 0), size)

    def _pool_of(self, chosen: np.ndarray, setting: Setting, size: int) -> Pool:
        planes, random = self._choices.planes(setting), np.random.default_rng(self._seed)
        frames, classes = self._frames[chosen], self._classes[chosen]
        return Pool(frames, classes, planes, setting.jitter, size, random)

    def _room(self, setting: Setting, limit: Limit) -> Limit:
        """What is left for terms."""
        fixed = fixed_area(self._choices.window(setting), self._class_count)
        return limit._replace(area=max(1, min(setting.area, limit.area - fixed)))

    def _fit(
        self,
        booster: Booster,
        pool: Pool,
        limit: Limit,
        first_stage: float,
        rounds: float,
        batch_share: float,
        step: str,
    ) -> None:
        fixed = fixed_area(booster.window, self._class_count)
        stages = np.linspace(first_stage, 1, max(3, round(rounds * self._effort)))
        # The smaller the unit, the more often a term fires in each frame.
        frames = BATCH * min(1, 0.2 + pool.sample_count / 20_000) * _unit(booster.window) / UNIT
        size = max(300, int(batch_share * frames))

        def tick() -> None:
            area = fixed + booster.area()
            self._progress(f"{step}: {len(booster.members)} terms in about {area:,.0f} µm²")

        booster.fit(pool, limit, stages, size, tick)

    def _finish(self, limit: Limit, first_stage: float, rounds: float) -> Residues:
        booster, pool, setting = self._booster, self._pool, self._setting
        step = f"Refining {setting}, from {self._trials[setting].accuracy:.2%} on validation"
        self._fit(booster, pool, self._room(setting, limit), first_stage, rounds, 1, step)
        self.area = fixed_area(booster.window, self._class_count) + booster.area()
        seen = booster.scores(pool.rows, np.arange(min(len(pool.rows), 200_000)))
        # A sum that wraps is wrong, and the fewer the samples, the less they say of its range.
        low, high = np.quantile(seen.min(axis=0), 1e-4), np.quantile(seen.max(axis=0), 1 - 1e-4)
        spare = 1 + (high - low) * min(0.25, 1.5 / np.sqrt(pool.sample_count))
        if self._class_count == 2 and self._numbers[0]:
            low, high = 1 - high, 1 - low
        model = booster.model().renumbered(self._numbers, keeps_ties=False)
        return model.wrapped(int(low - spare), int(high + spare))


def _margin(doubt: float) -> float:
    """How much of a difference between two trials is put down to chance."""
    return 0.03 * doubt + 2e-4


def _unit(window: Window) -> float:
    """A stroke passes the window of an image at a few positions, but a signal may dwell."""
    return UNIT if min(window.frame[:2]) > 1 else min(UNIT, 12 / window.position_count)


def _name(source: Tap | PositionTest, channels: int) -> str:
    if isinstance(source, PositionTest):
        return f"{source.axis} >= {source.at_least}"
    place: Sequence[int] = source[: 2 if channels == 1 else 3]
    return f"x[{', '.join(map(str, place))}] > {source.above}"
