"""Linear models as candidates, with weights that take few adders.

A model is fitted with real weights. These are then fixed one by one, each to the integer that
costs least in loss and silicon, while those still free move to make up for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from modpla.tools.learn import cost
from modpla.tools.learn.model import Model, summed
from modpla.tools.learn.problem import Candidate, Limit, Problem, Ramp
from modpla.tools.learn.validation import CLEAR, Validation, lead

PRICES = (0.2, 0.07, 0.025, 0.008)  # the loss that a column of adders must save
MOST_WEIGHTS = 400
RIDGE = 0.3  # on the logit for one standard deviation of a feature
INTEGERS = np.arange(-48, 49)
LARGEST = (19, 23, 27, 32)  # what the largest weight is scaled to; each suits other weights


class _Fit(NamedTuple):
    ramps: Sequence[Ramp]
    means: np.ndarray  # of the features, which the weights take as deviations from these
    weights: np.ndarray  # features and then the bias, by free outputs
    spread: np.ndarray  # the inverse of the loss's curvature in the flattened weights


def linear_candidates(
    problem: Problem, validation: Validation, limit: Limit, to_match: np.ndarray
) -> Iterator[Candidate]:
    """None if even real weights do clearly worse than the losses `to_match`."""
    failures = 0
    for ramps in problem.offer.ramps:
        if failures == 2 or not 0 < len(ramps) * _free_outputs(problem) <= MOST_WEIGHTS:
            continue
        if not (fits := _promising_fits(problem, ramps, validation, to_match)):
            failures += 1  # the more flexible forms come first
            continue
        for price in PRICES:
            models = [_rounded(problem, fit, price) for fit in fits]
            if not all(problem.fits(model, limit) for model in models):
                break
            area = float(np.mean([problem.area_of(model) for model in models]))
            finish = partial(_finish, problem, ramps, price)
            yield Candidate("a linear model", area, validation.scores(models), finish)


def _promising_fits(
    problem: Problem, ramps: Sequence[Ramp], validation: Validation, to_match: np.ndarray
) -> list[_Fit]:
    """A fit for each fold, or none as soon as they are seen to do clearly worse."""
    fits, scores = [], np.zeros((problem.outputs, 0))
    for fitted, held in validation.splits:
        fits.append(fit := _fitted(problem, ramps, fitted))
        real = (_features(problem, ramps, held) - fit.means) @ fit.weights[:-1] + fit.weights[-1]
        scores = np.hstack([scores, _all_outputs(problem, real).T])
        if lead(to_match[: scores.shape[1]], validation.losses(scores)) > CLEAR:
            return []
    return fits


def _finish(
    problem: Problem,
    ramps: Sequence[Ramp],
    price: float,
    chosen: np.ndarray,
    limit: Limit,
    _: int | None,
) -> Model:
    fit = _fitted(problem, ramps, chosen)
    while not problem.fits(model := _rounded(problem, fit, price), limit) and len(model.terms) > 1:
        price *= 1.3
    return model


def _free_outputs(problem: Problem) -> int:
    return 1 if problem.outputs == 2 else problem.outputs


def _all_outputs(problem: Problem, values: np.ndarray) -> np.ndarray:
    """The first of two classes always scores 0."""
    return np.pad(values, ((0, 0), (problem.outputs - values.shape[1], 0)))


def _features(problem: Problem, ramps: Sequence[Ramp], chosen: np.ndarray) -> np.ndarray:
    vectors = problem.vectors[chosen]
    return np.column_stack([vectors[:, r.inputs] @ np.array(r.values, float) for r in ramps])


def _fitted(problem: Problem, ramps: Sequence[Ramp], chosen: np.ndarray) -> _Fit:
    features = _features(problem, ramps, chosen)
    targets, importance = problem.targets[chosen], problem.importance[chosen]
    means, scales = features.mean(axis=0), np.r_[np.maximum(features.std(axis=0), 0.3), 1]
    table = np.column_stack([features - means, np.ones(len(chosen))]) / scales
    ridge = np.r_[np.full(len(ramps), RIDGE), 1e-2]
    if problem.is_regression:
        curvature = table.T * importance @ table + np.diag(ridge)
        weights = np.linalg.solve(curvature, table.T @ (importance * targets))[:, None]
        curvature /= max(1, np.mean(importance * (table @ weights[:, 0] - targets) ** 2))
    else:
        weights, curvature = _logistic(problem, table, targets, importance, ridge)
    each = scales.repeat(weights.shape[1])
    return _Fit(
        ramps, means, weights / scales[:, None], np.linalg.inv(curvature) / np.outer(each, each)
    )


def _logistic(
    problem: Problem,
    table: np.ndarray,
    classes: np.ndarray,
    importance: np.ndarray,
    ridge: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights with the least softmax loss, and its curvature there."""
    free = _free_outputs(problem)
    truth = np.eye(problem.outputs)[classes]

    def log_chances(flat: np.ndarray) -> np.ndarray:
        return log_softmax(_all_outputs(problem, table @ flat.reshape(-1, free)), axis=1)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs, pull = log_chances(flat), ridge.repeat(free) * flat
        slope = table.T @ (importance[:, None] * (np.exp(logs) - truth))[:, -free:]
        return pull @ flat / 2 - importance @ (logs * truth).sum(axis=1), slope.ravel() + pull

    start = np.zeros(table.shape[1] * free)
    flat = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    chances = np.exp(log_chances(flat))[:, -free:]
    curvature = np.diag(ridge.repeat(free))
    for j in range(free):
        for k in range(j + 1):
            coupling = importance * chances[:, j] * ((j == k) - chances[:, k])
            block = table.T * coupling @ table
            curvature[j::free, k::free] += block
            curvature[k::free, j::free] += block * (j != k)
    return flat.reshape(-1, free), curvature


def _rounded(problem: Problem, fit: _Fit, price: float) -> Model:
    free, largest = fit.weights.shape[1], max(1e-3, abs(fit.weights[:-1]).max())
    prices = price * np.repeat([len(ramp.inputs) for ramp in fit.ramps], free)
    _, unit, weights = min(
        (_fixed(fit, largest / size, prices) for size in LARGEST), key=lambda result: result[0]
    )
    bias = weights[-1] - fit.means @ weights[:-1]
    # The second of two classes wins from a score of 1, so its bias is rounded up.
    weights[-1] = np.ceil(bias) if problem.outputs == 2 else bias
    *slopes, bias = _all_outputs(problem, np.rint(weights).astype(np.int64))
    pairs = [
        (np.array([2 * source]), value * row)
        for ramp, row in zip(fit.ramps, slopes, strict=True)
        for source, value in zip(ramp.inputs, ramp.values, strict=True)
    ]
    return replace(summed([(np.zeros(0, np.int64), bias), *pairs]), unit=unit)


def _fixed(fit: _Fit, unit: float, prices: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The total cost, the unit, and the weights in that unit, all integers but the bias."""
    weights, spread = fit.weights.ravel() / unit, fit.spread / unit**2
    adders, total = cost.adders(INTEGERS), 0.0
    waiting = np.arange(len(prices))
    while len(waiting):
        # The weight that matters least goes first, since the others can best stand in for it.
        index = waiting[np.argmin(weights[waiting] ** 2 / spread[waiting, waiting])]
        waiting, column = waiting[waiting != index], spread[index].copy()
        costs = (INTEGERS - weights[index]) ** 2 / (2 * column[index]) + prices[index] * adders
        total += costs.min()
        weights += (INTEGERS[costs.argmin()] - weights[index]) * column / column[index]
        spread -= np.outer(column, column / column[index])
    return total, unit, weights.reshape(fit.weights.shape)
