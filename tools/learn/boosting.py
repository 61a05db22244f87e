"""Grows, revises and drops terms, each for as long as the loss it saves pays for its silicon."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from modpla.tools.learn import cost
from modpla.tools.learn.loss import LOGIT, Batch
from modpla.tools.learn.model import Model, summed
from modpla.tools.learn.problem import Limit, Problem
from modpla.tools.learn.samples import Samples
from modpla.tools.learn.search import search_term
from modpla.tools.learn.squared import STEPS

LARGEST_WEIGHT, LARGEST_IN_REGRESSION = 16, 4 * STEPS
NEWCOMER_DISCOUNT = 0.7  # a new term earns more once the others have adapted to it
CHANCE_FIT = 60  # long terms fit noise, so further literals cost this many times the least price
NO_TERM, NOBODY = np.zeros(0, np.int64), np.zeros(0, np.uint32)


class Booster:
    def __init__(self, problem: Problem, seed: int) -> None:
        classes, offer = problem.outputs, problem.offer
        self.terms: list[tuple[np.ndarray, np.ndarray]] = []  # each with its weight for each class
        self.bias = np.zeros(classes, np.int64)
        self.silicon = problem.silicon()
        self.price = 0.0  # the loss that one column of silicon must save
        self.entry_price = (
            0.0  # and what a term must save beyond that, where their number is limited
        )
        self._least_price = 0.0
        allowed = np.column_stack([offer.testable, offer.testable & offer.complements])
        self._barred = np.where(allowed.ravel(), 0, np.inf)
        largest = LARGEST_IN_REGRESSION if problem.is_regression else LARGEST_WEIGHT
        self._weights = np.arange(-largest, largest + 1)
        self._adders = cost.adders(self._weights)
        self._unit = 1 if problem.is_regression else LOGIT
        self._outputs = np.arange(1 if classes == 2 else 0, classes)
        self._random = np.random.default_rng(seed)

    def model(self) -> Model:
        return replace(summed([(NO_TERM, self.bias), *self.terms]), unit=self._unit)

    def load(self, limit: Limit) -> float:
        return max(self._loads(limit))

    def fit(
        self, samples: Samples, price: float, limit: Limit, sweeps: int, tick: Callable[[], None]
    ) -> None:
        """Sweep at `price`, or at the higher one that keeps the model at the limit."""
        self._least_price = price
        for remaining in reversed(range(sweeps)):
            tick()
            by_terms, by_area = np.clip(np.square(self._loads(limit)), 0.6, 1.3)
            self.price = max(price, self.price * by_area)
            self.entry_price = max(price, self.entry_price * by_terms)
            self.silicon.update_wire_share()
            batch = samples.batch(self.model(), self._random)
            tries = min(20, 2 + len(samples.rows) // 25)  # few samples hide few terms
            newcomers = max(tries + 2 * len(self._outputs), len(self.terms) // 4)
            self._sweep(batch, newcomers if remaining else 0, samples.draw_size)
            self._trim(batch, limit, 1.15 if remaining > 2 else 1.0)

    def _loads(self, limit: Limit) -> tuple[float, float]:
        return (len(self.terms) + 1) / limit.terms, self.silicon.area() / limit.area

    def _sweep(self, batch: Batch, newcomers: int, draw_size: int) -> None:
        slope, curvature = batch.slopes(batch.everyone)
        step = np.zeros_like(self.bias)
        newton = np.rint(-0.7 * slope / (curvature + 1e-3))
        step[self._outputs] = newton.clip(-2 * batch.stride, 2 * batch.stride)[self._outputs]
        self._weight_prices = self.price * self._adders + batch.ridge * self._weights**2 / 2
        batch.add(batch.everyone, step)
        self.bias = self.bias + step
        queue, self.terms = self.terms, []
        for _ in range(newcomers):
            weights = np.zeros_like(self.bias)
            weights[self._random.choice(self._outputs)] = self._random.choice([-4, -2, 2, 4])
            queue.append((NO_TERM, (batch.stride * weights).clip(*self._weights[[0, -1]])))
        for index in self._random.permutation(len(queue)):
            term, weights = queue[index]
            self._revise(batch, term, weights, draw_size)

    def _revise(self, batch: Batch, term: np.ndarray, weights: np.ndarray, draw_size: int) -> None:
        """Find the best literals for these weights, then the best weights, or drop the term."""
        is_new = not len(term)
        holders = NOBODY if is_new else batch.firing(term)
        if not is_new:
            self.silicon.count(term, weights, -1)
        discount = NEWCOMER_DISCOUNT if is_new else 1.0
        prices = self.price * self.silicon.literal_costs(self._some_term() if is_new else term)
        floor = CHANCE_FIT * self._least_price
        refund = max(0, floor - 2 * self.price)  # for the first literal
        prices = np.maximum(prices, floor) + self.price * self.silicon.comparator_costs()
        prices = discount * prices + self._barred
        gains = batch.gains(weights, holders)
        seed = int(self._random.integers(2**31))
        rival = search_term(batch.rows, gains, prices, term, draw_size, int(is_new), seed)
        fired, profit = holders, gains[holders].sum() - prices[term].sum()
        if len(rival) and not np.array_equal(rival, term):
            rivals = batch.firing(rival)
            if (rival_profit := gains[rivals].sum() - prices[rival].sum()) > profit:
                term, fired, profit = rival, rivals, rival_profit
        fixed = (
            self.price * self.silicon.term_cost()
            + self._weight_prices[weights - self._weights[0]].sum()
        )
        if not len(term) or profit <= discount * (fixed + self.entry_price - refund):
            batch.add(holders, -weights)
            return
        if fired is not holders:
            batch.move(holders, fired, weights)
        weights = self._reweighed(batch, fired, weights)
        if weights.any():
            self.terms.append((term, weights))
            self.silicon.count(term, weights, 1)

    def _some_term(self) -> np.ndarray:
        """A newcomer starts where another term is, since that is where the image varies."""
        return self.terms[self._random.integers(len(self.terms))][0] if self.terms else NO_TERM

    def _reweighed(self, batch: Batch, fired: np.ndarray, weights: np.ndarray) -> np.ndarray:
        prices, outputs = self._weight_prices, self._outputs
        for _ in range(3):
            slope, curvature = (values[outputs, None] for values in batch.slopes(fired))
            present = weights[outputs, None]
            steps, outlay = self._weights - present, prices - prices[present - self._weights[0]]
            hope = -slope * steps - curvature * steps**2 / 2 - outlay
            reach = np.maximum(4 * batch.stride, np.abs(present))  # of Newton's method
            hope[np.abs(steps) > reach] = 0
            best = np.unravel_index(hope.argmax(), hope.shape)
            output, step = int(outputs[best[0]]), int(steps[best])
            if hope[best] <= 0 or batch.step_gain(fired, output, step) <= outlay[best]:
                break
            change = np.zeros_like(weights)
            change[output] = step
            batch.add(fired, change)
            weights = weights + change
        return weights

    def _trim(self, batch: Batch, limit: Limit, allowed: float) -> None:
        """Drop the terms that earn least for their area, until the load is as allowed."""

        def worth(pair: tuple[np.ndarray, np.ndarray]) -> float:
            term, weights = pair
            holders = batch.firing(term)
            columns = len(term) + cost.TERM + cost.adders(weights).sum()
            return batch.gains(weights, holders)[holders].sum() / (
                self.price * columns + self.entry_price
            )

        while self.terms and self.load(limit) > allowed:
            # Terms stand in for each other, so they are ranked again after every few.
            self.terms.sort(key=worth, reverse=True)
            for _ in range(1 + len(self.terms) // 16):
                if self.load(limit) > allowed:
                    term, weights = self.terms.pop()
                    self.silicon.count(term, weights, -1)
                    batch.add(batch.firing(term), -weights)
            if np.argmax(self._loads(limit)):
                self.price *= 1.05
            else:
                self.entry_price = 1.2 * max(self.entry_price, 10 * self.price)
