"""How a network does on samples that it never saw, and how scikit-learn's trees do there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.progress import Progress
from modpla.chip.reference import evaluate
from modpla.tools.data.dataset import Dataset
from modpla.tools.data.encoding import Encoding, labels_of, numbers_in
from modpla.tools.data.labels import UNKNOWN, label_key
from modpla.tools.data.rows import encode_rows, predict

MOST_BASELINE_WORK = 20_000_000  # samples times columns times classes
RESAMPLINGS = 400


@dataclass(frozen=True)
class ClassScore:
    label: Any
    samples: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class Score:
    value: float  # the accuracy, or R² for a regression
    interval: tuple[float, float]  # of 95% confidence
    error: float | None = None  # a regression's root mean square error, in the target's units
    classes: tuple[ClassScore, ...] = ()


class Tally:
    """Collects the truth for held-out samples, and what networks and the baselines answer."""

    def __init__(self, samples: Dataset, baselines: bool | None, progress: Progress) -> None:
        """Unless they are asked for, the baselines are fitted only where that is quick."""
        self.samples, self._progress = 0, progress
        self._truth: list[np.ndarray] = []
        self._answers: list[np.ndarray] = []
        self._others: dict[str, list[np.ndarray]] = defaultdict(list)
        is_quick = samples.features.size * max(2, len(samples.labels)) <= MOST_BASELINE_WORK
        is_wanted = is_quick if baselines is None else baselines
        self._has_baselines = is_wanted and samples.targets.shape[1] == 1

    def add(
        self,
        network: Network,
        seen: Dataset,
        unseen: Dataset,
        encoding: Encoding | None,
        importance: np.ndarray,
    ) -> None:
        truth, answers = outcomes(network, unseen)
        self._truth.append(truth)
        self._answers.append(answers)
        self.samples += len(unseen)
        if self._has_baselines:
            self._progress("Scoring scikit-learn's trees")
            for model, guesses in baseline_answers(seen, unseen, encoding, importance).items():
                self._others[model].append(guesses)

    def score(self, labels: Sequence[Any]) -> Score | None:
        return (
            score_of(np.hstack(self._truth), np.hstack(self._answers), labels)
            if self._truth
            else None
        )

    def baselines(self) -> dict[str, float]:
        return {
            model: score_of(np.hstack(self._truth), np.hstack(answers)).value
            for model, answers in self._others.items()
            if len(answers) == len(self._truth)
        }


def outcomes(network: Network, samples: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The truth and the network's answer: numbers, bits, or indices into its labels.

    A class that the network does not know is UNKNOWN.
    """
    if samples.is_regression:
        return samples.targets[:, 0], np.array(predict(network, samples.features))
    labels = labels_of(network)
    if labels is None:
        shape = samples.features.shape[1], samples.targets.shape[1]
        if shape != (len(network.inputs), network.y_width):
            raise InputError("must have as many inputs and outputs as the training samples")
        y = evaluate(network, encode_rows(network, samples.features.to_numpy()))
        bits = np.stack([(y >> j) & 1 for j in range(network.y_width)], axis=1).astype(int)
        return samples.targets[samples.targets != UNKNOWN], bits[samples.targets != UNKNOWN]
    y = evaluate(network, encode_rows(network, samples.features))
    return classes_among(labels, samples), y.astype(int)


def classes_among(labels: Sequence[Any], samples: Dataset) -> np.ndarray:
    known = {label_key(label): index for index, label in enumerate(labels)}
    known = {key.casefold(): index for key, index in known.items()} | known
    keys = map(label_key, samples.labels)
    indices = np.array([known.get(key, known.get(key.casefold(), UNKNOWN)) for key in keys])
    if (indices == UNKNOWN).all():
        raise InputError("none of its labels occurs in the training data")
    return indices[samples.targets[:, 0]]


def score_of(truth: np.ndarray, answers: np.ndarray, labels: Sequence[Any] = ()) -> Score:
    if truth.dtype.kind == "f":
        random = np.random.default_rng(0)
        draws = (random.integers(len(truth), size=len(truth)) for _ in range(RESAMPLINGS))
        low, high = np.quantile([_r2(truth[d], answers[d]) for d in draws], [0.025, 0.975])
        error = float(np.sqrt(np.mean((truth - answers) ** 2)))
        return Score(_r2(truth, answers), (float(low), float(high)), error)
    is_right = truth == answers
    low, high = binomtest(int(is_right.sum()), len(truth)).proportion_ci(method="wilson")
    classes = tuple(
        ClassScore(
            label,
            int(np.sum(truth == k)),
            _share(is_right[truth == k]),
            _share(is_right[answers == k]),
        )
        for k, label in enumerate(labels)
    )
    return Score(float(is_right.mean()), (float(low), float(high)), None, classes)


def baseline_answers(
    seen: Dataset, unseen: Dataset, encoding: Encoding | None, importance: np.ndarray
) -> dict[str, np.ndarray]:
    """What scikit-learn's default tree and boosted trees answer, from the unrounded columns."""
    from sklearn import ensemble, tree

    table, questions = (_as_numbers(samples.features, encoding) for samples in (seen, unseen))
    is_used = ~np.isnan(table).all(axis=0)
    targets = seen.targets[:, 0]
    if seen.is_regression:
        models = tree.DecisionTreeRegressor(), ensemble.HistGradientBoostingRegressor()
    else:
        models = tree.DecisionTreeClassifier(), ensemble.HistGradientBoostingClassifier()
        if np.bincount(targets).min() < 2:  # too few to set some aside
            models[1].set_params(early_stopping=False)
    if not is_used.any() or len(np.unique(targets)) < 2:
        return {}
    weights = None if np.ptp(importance) == 0 else importance
    return {
        name: model.set_params(random_state=0)
        .fit(table[:, is_used], targets, sample_weight=weights)
        .predict(questions[:, is_used])
        for name, model in zip(("one tree", "boosted trees"), models, strict=True)
    }


def _as_numbers(frame: pd.DataFrame, encoding: Encoding | None) -> np.ndarray:
    """Numbers as they are, and a bit for each category."""
    if not encoding:
        return np.column_stack([numbers_in(cells) for _, cells in frame.items()])
    tests = [test for test in encoding.inputs if test.bit is None]
    numbers = sorted({test.column for test in tests} - {*encoding.categories})
    others = tuple(test for test in tests if test.column in encoding.categories)
    bits = encoding.model_copy(update={"inputs": others}).encode(frame)
    columns = [numbers_in(cells).clip(-1e30, 1e30) for cells in encoding.find(frame, numbers)]
    return np.column_stack([*columns, bits]).astype(float)


def _r2(truth: np.ndarray, answers: np.ndarray) -> float:
    return float(1 - np.mean((truth - answers) ** 2) / (truth.var() or 1))


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None
