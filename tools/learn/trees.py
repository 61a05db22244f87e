"""Single decision trees as candidates. Their leaves exclude each other, and so need no adders."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from modpla.tools.learn.model import Model, summed
from modpla.tools.learn.problem import Candidate, Limit, Problem
from modpla.tools.learn.validation import Validation

LEAVES = (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64)
MOST_BITS = 10_000_000  # samples times inputs; so much data repays more than one tree

Leaf = tuple[list[int], int]  # the literals on its path, and its class


def tree_candidates(problem: Problem, validation: Validation, limit: Limit) -> Iterator[Candidate]:
    if problem.is_regression or not problem.offer.complements or problem.vectors.size > MOST_BITS:
        return
    trees = [_grown(problem, fitted) for fitted, _ in validation.splits]
    for leaves in LEAVES:
        models = [_model(problem, tree, leaves) for tree in trees]
        if not all(problem.fits(model, limit) for model in models):
            return
        area = float(np.mean([problem.area_of(model) for model in models]))
        scores = validation.scores(models)
        wrong = (validation.losses(scores).sum() + 1) / (scores.shape[1] + 2)
        finish = partial(_finish, problem, leaves, float(wrong))
        yield Candidate("a decision tree", area, scores, finish)


def _finish(
    problem: Problem, leaves: int, wrong: float, chosen: np.ndarray, limit: Limit, _: int | None
) -> Model:
    tree = _grown(problem, chosen)
    while not problem.fits(model := _model(problem, tree, leaves), limit) and leaves > 1:
        leaves -= 1
    # A tree only names a class, so all its answers are as sure as validation found them.
    odds = max(1.1, (problem.outputs - 1) * (1 - wrong) / wrong)
    return replace(model, unit=float(np.log(odds)) * (2 if problem.outputs == 2 else 1))


def _grown(problem: Problem, chosen: np.ndarray) -> Any:
    """Its nodes are numbered as they were made, best split first."""
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_leaf_nodes=LEAVES[-1], criterion="entropy", random_state=0)
    tested = np.asfortranarray(problem.vectors[chosen] * problem.offer.testable, np.float32)
    return tree.fit(tested, problem.targets[chosen], problem.importance[chosen])


def _model(problem: Problem, tree: Any, most_leaves: int) -> Model:
    """The tree as it was when it had that many leaves. The default class has no terms."""
    nodes = tree.tree_
    lows, highs, inputs = nodes.children_left, nodes.children_right, nodes.feature
    classes = tree.classes_[nodes.value[:, 0].argmax(axis=1)]

    def leaves_under(node: int, path: list[int]) -> list[Leaf]:
        if not 0 < highs[node] < 2 * most_leaves - 1:
            return [(path, int(classes[node]))]
        below = leaves_under(lows[node], [*path, 2 * inputs[node] + 1])
        below += leaves_under(highs[node], [*path, 2 * inputs[node]])
        return below if len({label for _, label in below}) > 1 else [(path, below[0][1])]

    leaves = leaves_under(0, [])
    sizes = np.bincount([label for _, label in leaves], [5 + len(path) for path, _ in leaves])
    votes = np.eye(problem.outputs, dtype=np.int64)
    votes[:, 0] *= problem.outputs > 2
    default = votes[sizes.argmax()]
    pairs = [(np.array(path, np.int64), votes[label] - default) for path, label in leaves]
    return replace(summed([(np.zeros(0, np.int64), default), *pairs]), is_exclusive=True)
