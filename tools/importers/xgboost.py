"""XGBoost's models. It sends x < threshold left, in single precision."""

import json
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer
from modpla.chip.network import MOST_OUTPUTS
from modpla.tools.data.encoding import Test
from modpla.tools.importers.ensemble import (
    CLASSIFICATION,
    REGRESSION,
    Ensemble,
    Split,
    chosen_task,
    refuse_unknown,
    single_cut,
)

LOGISTIC, RAW = ("binary:logistic", "reg:logistic"), "binary:logitraw"
CLASSIFIERS = (*LOGISTIC, "binary:hinge", "multi:softmax", "multi:softprob")
LOSSES = ("squarederror", "linear", "squaredlogerror", "pseudohubererror", "absoluteerror")
REGRESSORS = tuple(f"reg:{loss}" for loss in (*LOSSES, "quantileerror", "expectileerror"))
RAW_BASE_SCORE_SINCE = [1, 3, 3]
FIELDS = {
    "learner": "attributes feature_names feature_types gradient_booster learner_model_param "
    "objective",
    "learner_model_param": "base_score boost_from_average num_class num_feature num_target",
    "gradient_booster": "gbtree model name weight_drop",
    "model": "cats gbtree_model_param iteration_indptr tree_info trees weight_drop",
    "gbtree_model_param": "num_parallel_tree num_trees size_leaf_vector",
    "cats": "enc feature_segments sorted_idx",
    "tree": "base_weights categories categories_nodes categories_segments categories_sizes "
    "default_left id leaf_child_counts left_children loss_changes parents right_children "
    "split_conditions split_indices split_type sum_hessian tree_param",
    "tree_param": "num_deleted num_feature num_nodes size_leaf_vector",
}


class Booster(NamedTuple):
    ensemble: Ensemble
    covers: list[np.ndarray]  # the training rows' weight in each leaf of each tree
    rounds: int  # how many count, or 0 for all
    cut: float  # above which the library's single prediction means class 1


def parse_xgboost(
    document: Mapping[str, Any], task: str | None = None, estimator: str | None = None
) -> Booster:
    """`estimator` is "classifier" or "regressor" where scikit-learn's interface holds the model."""
    learner = _part(document, "learner")
    settings, objective = _part(learner, "learner_model_param"), learner["objective"]["name"]
    attributes = learner.get("attributes", {})
    estimator = estimator or json.loads(attributes.get("scikit_learn", "{}")).get("_estimator_type")
    if objective == RAW and document["version"] < RAW_BASE_SCORE_SINCE:
        raise InputError(f"{RAW} has changed its meaning; fit it with a newer XGBoost")
    task = chosen_task(objective, _task_of(objective, estimator), task, "0")
    if int(settings.get("num_target", 1)) > 1:
        raise InputError("the model has several targets; fit and convert one for each")
    booster = learner["gradient_booster"]
    if booster["name"] not in ("gbtree", "dart"):
        raise InputError(
            f"the booster is {booster['name']!s:.40}, but only gbtree and dart are read; "
            "for a linear model, use scikit-learn's"
        )
    booster = _part(learner, "gradient_booster")
    model = _part(booster.get("gbtree", booster), "model")
    outputs = as_integer(int(settings["num_class"]) or 1, "num_class", 1, MOST_OUTPUTS)
    bias = np.zeros(outputs) + json.loads(settings["base_score"])
    if objective in LOGISTIC:
        bias = np.log(bias / (1 - bias))
    # XGBClassifier cuts every prediction at 0.5, even one that is no probability.
    cut = 0.0 if objective == RAW and not estimator else 0.5
    if objective == RAW and task == CLASSIFICATION:
        bias -= cut
    columns = learner.get("feature_names") or int(settings["num_feature"])
    ensemble = Ensemble(columns, bias, task, float32=True)
    for column, names in enumerate(_part(model, "cats")["enc"] if "cats" in model else ()):
        if values := _category_names(names):
            ensemble.name_categories(column, values)
    for column, kind in enumerate(learner.get("feature_types", ())):
        if kind == "c":
            ensemble.among(column, ())

    # After early stopping, XGBoost's estimators predict with the best round's trees.
    rounds = int(attributes.get("best_iteration", -1)) + 1
    parallel = int(_part(model, "gbtree_model_param").get("num_parallel_tree", 1))
    _check_indices(model, outputs * parallel)
    trees = model["trees"][: rounds * outputs * parallel or None]
    scales = booster.get("weight_drop") or model.get("weight_drop") or [1] * len(trees)
    covers = []
    for index, tree in enumerate(trees):
        if int(_part(tree, "tree_param").get("size_leaf_vector", 1)) not in (0, 1):
            raise InputError("trees with vector leaves are not read; fit with one_output_per_tree")
        refuse_unknown("a tree", tree, FIELDS["tree"].split())
        output = as_integer(model["tree_info"][index], "tree_info", 0, outputs - 1)
        unit = scales[index] * ensemble.unit(output)
        leaves = ensemble.add_tree(partial(_node, ensemble, tree, unit))
        covers.append(np.array(tree["sum_hessian"], float)[leaves])
    return Booster(ensemble, covers, rounds, cut)


def _part(parent: Mapping[str, Any], key: str) -> Any:
    refuse_unknown(key, parent[key], FIELDS[key].split())
    return parent[key]


def _check_indices(model: Mapping[str, Any], trees_per_round: int) -> None:
    """XGBoost trusts these, and would crash on a damaged model."""
    starts = list(range(0, len(model["trees"]) + 1, trees_per_round))
    if model.get("iteration_indptr", starts) != starts:
        raise ValueError("iteration_indptr does not fit the trees")
    for index, tree in enumerate(model["trees"]):
        parents = tree["parents"]
        if tree["id"] != index or not all(0 <= parent < len(parents) for parent in parents[1:]):
            raise ValueError(f"tree {index} has a wrong id or parent")


def _task_of(objective: str, estimator: str | None) -> str | None:
    if objective == RAW:
        return {"classifier": CLASSIFICATION, "regressor": REGRESSION}.get(estimator or "")
    if objective in CLASSIFIERS and estimator != "regressor":
        return CLASSIFICATION
    if objective in REGRESSORS and estimator != "classifier":
        return REGRESSION
    raise InputError(
        f"the objective {objective!s:.40} is not read for a {estimator or 'model'}: it must give "
        "a class or the plain sum of its trees, as binary:logistic and reg:squarederror do"
    )


def _node(ensemble: Ensemble, tree: Any, unit: np.ndarray, number: int) -> Split | np.ndarray:
    left, right = tree["left_children"][number], tree["right_children"][number]
    value = np.float32(tree["split_conditions"][number])
    if left == -1:
        return float(value) * unit
    if min(left, right) <= 0:
        raise ValueError(f"node {number} has the children {left} and {right}")
    column, missing = tree["split_indices"][number], not tree["default_left"][number]
    kind = tree["split_type"][number] if tree.get("split_type") else 0
    if kind == 1:
        at = tree["categories_nodes"].index(number)
        start, size = tree["categories_segments"][at], tree["categories_sizes"][at]
        codes = tree["categories"][start : start + size]
        return Split(ensemble.among(column, codes, missing), left, right)
    if kind != 0:
        raise InputError(f"a split is of the kind {kind!r:.20}, which modpla does not know")
    below = single_cut(float(np.nextafter(value, np.float32(-np.inf))))
    return Split(Test(column=column, above=below, missing=missing), left, right)


def _category_names(column: Mapping[str, Any]) -> list[Any]:
    if "offsets" not in column:
        return column["values"]
    text = column["utf8_bytes"] if "utf8_bytes" in column else column["values"]
    if min(text, default=0) < 0:
        raise InputError(
            "this XGBoost cut short names that are not ASCII; rename them, or fit with XGBoost 3.5"
        )
    return [bytes(text[start:end]).decode() for start, end in pairwise(column["offsets"])]
