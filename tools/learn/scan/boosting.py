"""Revises, adds and drops the terms of a scanning network, round by round, within an area."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modpla.tools.learn.loss import add_weights
from modpla.tools.learn.model import Model, summed
from modpla.tools.learn.problem import Limit
from modpla.tools.learn.scan.area import LITERAL, WEIGHT, crowded, term_area
from modpla.tools.learn.scan.loss import Batch, loss_of_shift, shift, slopes
from modpla.tools.learn.scan.pool import Pool
from modpla.tools.learn.scan.search import grow
from modpla.tools.learn.scan.window import (
    Window,
    blocks_of,
    counts_of,
    firing_rate,
    firings,
    lines_at,
)

WEIGHTS = np.array([-8, -4, -2, -1, 0, 1, 2, 4, 8])  # each takes one input of an adder
FRAMES_AT_ONCE = 8192
SCORED_FOR_EACH_DRAWN = 9
TRIES = 3  # at other literals, for each term in a round
PATIENCE = 0.5  # firings for each frame, in logits at a weight of 1, that are always searched
OVERSIZE = 1.3  # the model grows to this many times the limit, and is then pruned down
# What dropping one of the weaker terms loses for each µm² overstates the price of area, since
# the other terms would make up for some of it.
PRICE_SHARE = 0.5
NEWCOMER_DISCOUNT = 0.4  # a new term earns more once the others have adapted to it
RIDGE = 1.0


@dataclass(eq=False)
class Member:
    term: np.ndarray
    weights: np.ndarray  # for each class


class Booster:
    def __init__(
        self, window: Window, class_count: int, unit: float, complements: bool, seed: int
    ) -> None:
        """One firing of a term with a weight of 1 adds `unit` to a logit."""
        self.window, self._unit = window, np.float32(unit)
        self.members: list[Member] = []
        self._bias = np.zeros(class_count, np.float32)  # in logits
        self._is_free = np.arange(class_count) >= (class_count == 2)  # of two, the first scores 0
        self._barred = np.tile([0, 0 if complements else np.inf], window.line_count)
        self._price = 0.0  # the loss that a µm² must save
        self._random = np.random.default_rng(seed)

    def area(self) -> float:
        """Of the terms and their adders."""
        return crowded(sum(term_area(member.term, member.weights) for member in self.members))

    def model(self) -> Model:
        bias = np.zeros(0, np.int64), np.rint(self._bias / self._unit).astype(np.int64)
        return summed([bias, *((member.term, member.weights) for member in self.members)])

    def scores(self, rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Classes by the chosen frames, in units of weight."""
        parts = []
        for part in np.split(chosen, range(FRAMES_AT_ONCE, len(chosen), FRAMES_AT_ONCE)):
            blocks = blocks_of(rows, part)
            parts.append(np.repeat(self._bias[:, None] / self._unit, len(part), axis=1))
            for member in self.members:
                frames, _ = firings(self.window.lookup, blocks, member.term)
                add_weights(parts[-1], frames, member.weights)
        return np.hstack(parts)

    def logits(self, rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return self._unit * self.scores(rows, chosen)

    def fit(
        self,
        pool: Pool,
        limit: Limit,
        stages: np.ndarray,
        batch_size: int,
        tick: Callable[[], None],
    ) -> None:
        """A round for each of `stages`, which rise from 0 for a new model to 1 for a finished one.

        Batches grow towards the end, so that chance decides less and less.
        """
        for stage in stages:
            size = int(batch_size * (0.4 if stage < 0.15 else 1 + 2 * max(0, 2 * stage - 1) ** 2))
            batch = pool.batch(self.logits, size, SCORED_FOR_EACH_DRAWN * size, self._random)
            self._move_bias(batch)
            order = [self.members[i] for i in self._random.permutation(len(self.members))]
            counts = {member: self._revise(batch, member) for member in order}
            room = 1 + (OVERSIZE - 1) * np.clip((0.85 - stage) / 0.5, 0, 1)
            allowed = Limit(room * limit.terms, room * limit.area)
            is_settling = stage > 0.85 and self._load(allowed) > 0.985
            births = 0 if is_settling else self._birth_count(allowed)
            newcomers = dict(filter(None, (self._newcomer(batch) for _ in range(births))))
            self._prune(batch, counts, newcomers, allowed)
            tick()

    def _load(self, limit: Limit) -> float:
        return max((len(self.members) + 1) / limit.terms, self.area() / limit.area)

    def _birth_count(self, limit: Limit) -> int:
        fitting = min(limit.terms, limit.area / term_area(np.zeros(10), np.ones(3)))
        return int(2 + fitting * (0.16 if self._load(limit) < 0.9 else 0.03))

    def _move_bias(self, batch: Batch) -> None:
        once = np.ones(len(batch.rows), np.int32)
        slope, curvature = slopes(batch, once)
        step = (-0.7 * slope / (curvature + 1e-3)).clip(-1, 1) * self._is_free
        shift(batch, step, once)
        self._bias += step

    def _logits(self, weights: np.ndarray) -> np.ndarray:
        return self._unit * weights.astype(np.float32)

    def _prices(self, discount: float = 1.0) -> np.ndarray:
        return (discount * self._price * LITERAL + 1e-4 + self._barred).astype(np.float32)

    def _counts(self, batch: Batch, term: np.ndarray) -> np.ndarray:
        return counts_of(self.window.lookup, batch.blocks, len(batch.rows), term)

    def _rate(self, batch: Batch, term: np.ndarray) -> float:
        return firing_rate(self.window.lookup, batch.blocks, len(batch.rows), term)

    def _stem(self, term: np.ndarray) -> np.ndarray:
        """The term without a random literal, or now and then two."""
        dropped = min(1 + (self._random.random() < 0.2), len(term) - 1)
        return np.delete(term, self._random.permutation(len(term))[:dropped])

    def _grow(
        self,
        batch: Batch,
        stem: np.ndarray,
        logits: np.ndarray,
        present: np.ndarray,
        prices: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The search takes time for each firing, so a stem that fires often is seldom searched."""
        if self._rate(batch, stem) > PATIENCE / self._unit / self._random.uniform(0.1, 1):
            return stem, present, np.inf
        return grow(self.window.lookup, batch, stem, logits, present, prices)

    def _revise(self, batch: Batch, member: Member, discount: float = 1.0) -> np.ndarray:
        """Look for better literals, and then for better weights. Returns the term's counts."""
        counts, prices = self._counts(batch, member.term), self._prices(discount)
        logits = self._logits(member.weights)
        for _ in range(TRIES):
            stem = self._stem(member.term)
            rival, rival_counts, change = self._grow(batch, stem, logits, counts, prices)
            if change + prices[rival].sum() - prices[member.term].sum() < -1e-3:
                shift(batch, logits, rival_counts - counts)
                member.term, counts = rival, rival_counts
        self._reweigh(batch, member, counts, discount)
        return counts

    def _reweigh(self, batch: Batch, member: Member, counts: np.ndarray, discount: float) -> None:
        """Newton's estimate proposes the best change of one weight, and the exact loss decides."""
        usual = _usual(counts)
        spread = counts - np.int32(usual)
        prices = (
            discount * self._price * WEIGHT * (WEIGHTS != 0)
            + RIDGE * (self._unit * WEIGHTS) ** 2 / 2
        )
        for _ in range(3):
            slope, curvature = slopes(batch, spread)
            present = member.weights[:, None]
            steps = self._unit * (WEIGHTS - present)
            outlay = prices - prices[WEIGHTS.searchsorted(present)]
            hope = -slope[:, None] * steps - curvature[:, None] * steps**2 / 2 - outlay
            is_near = np.abs(WEIGHTS - present) <= np.maximum(2, np.abs(present))
            output, rung = divmod((hope * is_near * self._is_free[:, None]).argmax(), len(WEIGHTS))
            logits = np.zeros_like(self._bias)
            logits[output] = steps[output, rung]
            if not (is_near[output, rung] and self._is_free[output] and hope[output, rung] > 0):
                break
            if -loss_of_shift(batch, logits, spread) <= outlay[output, rung]:
                break
            shift(batch, logits, spread)
            self._bias -= usual * logits
            member.weights[output] = WEIGHTS[rung]

    def _newcomer(self, batch: Batch) -> tuple[Member, np.ndarray] | None:
        """Improves a seed and real weights for it in turn, and then gives it integer weights."""
        term, counts = self._seed(batch)
        for attempt in range(6):
            usual = np.full_like(counts, _usual(counts))
            slope, curvature = slopes(batch, counts - usual)
            step = -slope / (curvature + RIDGE) * self._is_free
            gain = -step * slope
            logits = (step * (gain >= np.sort(gain)[-3:][0])).clip(-1, 1).astype(np.float32)
            stem, prices = self._stem(term) if attempt else term, self._prices(NEWCOMER_DISCOUNT)
            rival, rival_counts, change = self._grow(batch, stem, logits, usual, prices)
            if change < 0:
                term, counts = rival, rival_counts
        member = Member(term, np.zeros(len(self._bias), np.int64))
        self._reweigh(batch, member, counts, NEWCOMER_DISCOUNT)
        if not member.weights.any():
            return None
        self.members.append(member)
        return member, self._revise(batch, member, NEWCOMER_DISCOUNT)

    def _seed(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """A few literals that hold at a varied place of a hard frame, and their counts."""
        window, random = self.window, self._random
        right = batch.chances[np.arange(len(batch.rows)), batch.classes]
        hardness = np.cumsum(batch.importance * (1.001 - right))
        frames = np.full(4, hardness.searchsorted(random.random() * hardness[-1]), np.uint32)
        positions = random.integers(window.position_count, size=4, dtype=np.uint32)
        words = lines_at(window.lookup, batch.rows, frames, positions).view(np.uint8)
        choices = np.unpackbits(words, axis=1, count=window.line_count, bitorder="little")
        lines = choices[np.abs(choices[:, : window.tap_count].mean(axis=1) - 0.4).argmin()]
        # Taps that are 1, taps that are 0 and position tests each get their share of the draws.
        kinds = np.where(np.arange(len(lines)) < window.tap_count, lines, 2)
        odds = np.array([1, 1, 0.4])[kinds] / np.bincount(kinds)[kinds]
        literals = (2 * np.arange(len(lines)) + 1 - lines)[np.argsort(random.exponential(1 / odds))]
        literals = np.append(literals[np.isfinite(self._barred[literals])], 0)
        for length in range(2, 14):
            term = np.unique(literals[:length])
            if self._rate(batch, term) < 0.75 / self._unit:
                break
        return term, self._counts(batch, term)

    def _prune(
        self,
        batch: Batch,
        counts: dict[Member, np.ndarray],
        newcomers: dict[Member, np.ndarray],
        limit: Limit,
    ) -> None:
        """Drop the terms that earn least for their area, and set the price of area by the rest."""
        counts = counts | newcomers

        def worth(member: Member) -> float:
            changes = np.int32(_usual(counts[member])) - counts[member]
            loss = loss_of_shift(batch, self._logits(member.weights), changes)
            return loss / term_area(member.term, member.weights)

        worths = {member: worth(member) for member in self.members}
        if worths:
            share = PRICE_SHARE * min(1, self._load(limit) + 0.1) ** 2
            self._price = share * max(0, np.quantile(list(worths.values()), 0.2))
        self.members.sort(
            key=lambda member: -worths[member] / (NEWCOMER_DISCOUNT if member in newcomers else 1)
        )
        while self.members and (self._load(limit) > 1 or worths[self.members[-1]] <= 0):
            member = self.members.pop()
            self._bias += _usual(counts[member]) * self._logits(member.weights)


def _usual(counts: np.ndarray) -> int:
    """About the median count. A weight that changes along with the bias disturbs the least."""
    return int(np.median(counts[:: 1 + len(counts) // 256]))
