"""LightGBM's text models. It sends x <= threshold left, in double precision."""

import json
import re
from functools import partial
from typing import Any

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer
from modpla.chip.network import MOST_OUTPUTS, MOST_TERMS
from modpla.tools.data.encoding import NEAR_ZERO, Test
from modpla.tools.importers.ensemble import (
    CLASSIFICATION,
    REGRESSION,
    Ensemble,
    Split,
    chosen_task,
    refuse_unknown,
)
from modpla.tools.importers.pandas_categories import category_columns

CLASSIFIERS = ("binary", "cross_entropy", "xentropy", "multiclass", "multiclassova")
REGRESSORS = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
VERSIONS = ("v2", "v3", "v4")
HEADER_FIELDS = (
    "tree version num_class num_tree_per_iteration label_index max_feature_idx objective "
    "average_output feature_names monotone_constraints feature_infos tree_sizes"
)
TREE_FIELDS = (
    "num_leaves num_cat split_feature split_gain threshold decision_type left_child right_child "
    "leaf_value leaf_weight leaf_count internal_value internal_weight internal_count "
    "cat_boundaries cat_threshold is_linear shrinkage"
)
CATEGORICAL, MISSING_GOES_LEFT = 1, 2  # bits of a split's decision type
NO_MISSING, ZERO_IS_MISSING, NAN_IS_MISSING = range(3)  # the two bits above those


def tree_text(text: str) -> str:
    """The header and the trees, without blanks around the lines."""
    lines = "\n".join(line.strip() for line in text.splitlines())
    # Before version 2.2, only the importances follow the trees.
    end = re.search(r"(?m)^(end of trees|feature importances:)$", lines)
    if not end:
        raise InputError("the file is cut short: it has no line 'end of trees'; copy it again")
    start = re.search(r"(?m)^tree$", lines)
    return lines[start.start() if start else 0 : end.start()]


def parse_lightgbm(text: str, task: str | None = None, data: Any = None) -> Ensemble:
    """`data` can settle which columns were categories in pandas."""
    header, *trees = map(_fields, re.split(r"(?m)^Tree=\d+$", tree_text(text)))
    if (version := header.get("version", ["v1"])[0]) not in VERSIONS:
        raise InputError(
            f"the format is {version:.20}, but only {', '.join(VERSIONS)} are read; "
            "save the model with LightGBM 2.1 to 4"
        )
    refuse_unknown("the header", header, HEADER_FIELDS.split())
    if len(trees) != len(header.get("tree_sizes", trees)):
        raise InputError(
            f"there are {len(trees)} trees, but {len(header['tree_sizes'])} tree_sizes"
        )
    outputs = as_integer(int(header["num_class"][0]), "num_class", 1, MOST_OUTPUTS)
    if int(header["num_tree_per_iteration"][0]) != outputs or len(trees) % outputs:
        raise ValueError("there must be one tree for each class in each round")
    objective = header.get("objective", ["custom"])
    task = chosen_task(objective[0], _task_of(objective, outputs), task, "0")
    names = header["feature_names"]
    is_unnamed = names == [f"Column_{i}" for i in range(len(names))]
    ensemble = Ensemble(len(names) if is_unnamed else names, np.zeros(outputs), task)
    saved = re.search(r"(?:\r|\n)\s*pandas_categorical:([^\r\n]*)", text)
    lists = (json.loads(saved[1]) if saved else None) or []
    for column, values in category_columns(ensemble, header["feature_infos"], lists, data).items():
        ensemble.name_categories(column, values)
    scale = outputs / len(trees) if "average_output" in header and task == REGRESSION else 1
    for index, tree in enumerate(trees):
        if tree.get("is_linear") == ["1"]:
            raise InputError("linear trees are not read; fit the model without linear_tree")
        refuse_unknown("a tree", tree, TREE_FIELDS.split())
        _check_sizes(tree)
        ensemble.add_tree(partial(_node, ensemble, tree, scale * ensemble.unit(index % outputs)))
    return ensemble


def _fields(block: str) -> dict[str, list[str]]:
    pairs = (line.partition("=") for line in block.splitlines() if line)
    return {key.strip(): value.split() for key, _, value in pairs}


def _check_sizes(tree: dict[str, list[str]]) -> None:
    """LightGBM trusts these, and would crash on a damaged tree."""
    leaves, sets = int(tree["num_leaves"][0]), int(tree["num_cat"][0])
    uses = sum(int(kind) & CATEGORICAL for kind in tree.get("decision_type", ()))
    if len(tree["leaf_value"]) != leaves or not leaves or uses != sets:
        raise ValueError("num_leaves or num_cat does not fit its tree")
    ends = list(map(int, tree["cat_boundaries"])) if sets else [0]
    if ends != sorted(ends) or (ends[0], ends[-1]) != (0, len(tree.get("cat_threshold", ()))):
        raise ValueError("cat_boundaries does not fit cat_threshold")


def _task_of(objective: list[str], outputs: int) -> str | None:
    if objective[0] in CLASSIFIERS or (objective[0] == "custom" and outputs > 1):
        return CLASSIFICATION
    if objective[0] in REGRESSORS and "sqrt" not in objective:
        return REGRESSION
    if objective[0] == "custom":
        return None
    raise InputError(
        f"the objective {' '.join(objective):.40} is not read: it must give a class or the plain "
        "sum of its trees, as binary and regression do"
    )


def _node(
    ensemble: Ensemble, tree: dict[str, list[str]], unit: np.ndarray, number: int
) -> Split | np.ndarray:
    if number < 0 or tree["num_leaves"] == ["1"]:
        return float(tree["leaf_value"][~number]) * unit
    column, kind, left, right = (
        int(tree[key][number])
        for key in ("split_feature", "decision_type", "left_child", "right_child")
    )
    if kind >> 2 not in (NO_MISSING, ZERO_IS_MISSING, NAN_IS_MISSING):
        raise InputError(f"a split has the decision type {kind}, which modpla does not know")
    threshold = float(tree["threshold"][number])
    if kind & CATEGORICAL:
        at = as_integer(int(threshold), "a category split's threshold", 0, MOST_TERMS)
        start, end = map(int, tree["cat_boundaries"][at : at + 2])
        words = np.array(tree["cat_threshold"][start:end], "<u4").view(np.uint8)
        codes = np.flatnonzero(np.unpackbits(words, bitorder="little")).tolist()
        return Split(ensemble.among(column, codes), right, left)
    # A split that never saw a missing value takes one for 0.
    missing = threshold < 0 if kind >> 2 == NO_MISSING else not kind & MISSING_GOES_LEFT
    if column in ensemble.categories:  # ordered categories are split by their codes
        goes_left = np.arange(len(ensemble.categories[column])) <= threshold
        goes_left[0] = not missing if kind >> 2 == ZERO_IS_MISSING else goes_left[0]
        return ensemble.split_on_codes(column, goes_left, not missing, left, right)
    if threshold == -NEAR_ZERO:  # that value itself counts as 0
        threshold = float(np.nextafter(threshold, -np.inf))
    test = Test(
        column=column,
        above=None if threshold == np.inf else threshold,
        missing=missing,
        zero_is_missing=kind >> 2 == ZERO_IS_MISSING,
    )
    return Split(test, left, right)
