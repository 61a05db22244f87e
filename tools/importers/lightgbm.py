"""LightGBM's text model files. It sends x <= threshold left, in double precision."""

import json
import re
from functools import partial

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer
from modpla.chip.network import MOST_OUTPUTS
from modpla.tools.data.cells import category_of
from modpla.tools.data.encoding import Test
from modpla.tools.importers.ensemble import Ensemble, Split

OBJECTIVES = ("binary", "cross_entropy", "multiclass", "multiclassova")
CATEGORICAL, MISSING_GOES_LEFT = 1, 2  # bits of a split's decision type
NO_MISSING, ZERO_IS_MISSING = 0, 1  # the two bits above those


def parse_lightgbm(text: str) -> Ensemble:
    body, end, notes = "\n".join(text.splitlines()).partition("end of trees")
    if not end:
        raise InputError("the file is cut short: it has no line 'end of trees'")
    header, *trees = map(_fields, re.split(r"(?m)^Tree=\d+\s*$", body))
    if len(trees) != len(header.get("tree_sizes", trees)):
        raise InputError(
            f"there are {len(trees)} trees, but {len(header['tree_sizes'])} tree_sizes"
        )
    objective = header.get("objective", ["custom"])[0]
    if objective not in OBJECTIVES:
        raise InputError(f"needs a classifier, but the objective is {objective}")
    names = header["feature_names"]
    is_unnamed = names == [f"Column_{i}" for i in range(len(names))]
    outputs = as_integer(int(header["num_class"][0]), "num_class", 1, MOST_OUTPUTS)
    ensemble = Ensemble(len(names) if is_unnamed else names, np.zeros(outputs))
    categories = _category_names(header, notes)
    for index, tree in enumerate(trees):
        if tree.get("is_linear") == ["1"]:
            raise InputError("linear trees are not supported")
        ensemble.add_tree(
            partial(_node, ensemble, categories, tree, ensemble.unit(index % outputs))
        )
    return ensemble


def _fields(block: str) -> dict[str, list[str]]:
    pairs = (line.partition("=") for line in block.splitlines())
    return {key.strip(): value.split() for key, _, value in pairs}


def _category_names(header: dict[str, list[str]], notes: str) -> dict[int, list[str]]:
    """For a model fitted to a DataFrame, the category that each code stands for."""
    saved = re.search(r"(?m)^pandas_categorical:(.*)", notes)
    lists = json.loads(saved[1]) if saved else None
    if not lists:
        return {}
    listed = re.search(r"\[categorical_feature: ([\d,]+)\]", notes)
    columns = [i for i, info in enumerate(header["feature_infos"]) if re.match(r"-?\d", info)]
    columns = sorted(map(int, listed[1].split(","))) if listed else columns
    if len(columns) != len(lists):
        raise InputError(
            "cannot tell which columns the categories are of; use unordered categories"
        )
    return {c: list(map(category_of, names)) for c, names in zip(columns, lists, strict=True)}


def _node(
    ensemble: Ensemble,
    names: dict[int, list[str]],
    tree: dict[str, list[str]],
    unit: np.ndarray,
    number: int,
) -> Split | np.ndarray:
    if number < 0 or tree["num_leaves"] == ["1"]:
        return float(tree["leaf_value"][~number]) * unit
    column, kind, left, right = (
        int(tree[key][number])
        for key in ("split_feature", "decision_type", "left_child", "right_child")
    )
    threshold = float(tree["threshold"][number])
    if kind & CATEGORICAL:
        start, end = map(int, tree["cat_boundaries"][int(threshold) :][:2])
        words = np.array(tree["cat_threshold"][start:end], "<u4").view(np.uint8)
        codes = np.flatnonzero(np.unpackbits(words, bitorder="little")).tolist()
        among = ensemble.name_categories(column, codes, names.get(column, []))
        return Split(Test(column=column, among=among), right, left)
    # A split that never saw a missing value takes one for 0.
    missing = threshold < 0 if kind >> 2 == NO_MISSING else not kind & MISSING_GOES_LEFT
    test = Test(
        column=column,
        above=None if threshold == np.inf else threshold,
        missing=missing,
        zero_is_missing=kind >> 2 == ZERO_IS_MISSING,
    )
    return Split(test, left, right)
