"""XGBoost's model files. It sends x < threshold left, in single precision."""

import json
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from modpla.chip.errors import InputError, MissingProgramError
from modpla.chip.fields import as_integer
from modpla.chip.network import MOST_OUTPUTS
from modpla.tools.data.cells import category_of
from modpla.tools.data.encoding import Test
from modpla.tools.importers.ensemble import Ensemble, Split

LOGISTIC = ("binary:logistic", "reg:logistic")
OBJECTIVES = (*LOGISTIC, "binary:logitraw", "binary:hinge", "multi:softmax", "multi:softprob")


def document_of_binary(data: bytes) -> Any:
    """The JSON form of a model in XGBoost's default format, UBJSON."""
    try:
        import xgboost
    except ImportError:
        raise MissingProgramError(
            "a binary XGBoost model needs `pip install xgboost`; a .json model does not"
        ) from None
    try:
        return json.loads(xgboost.Booster(model_file=bytearray(data)).save_raw("json"))
    except xgboost.core.XGBoostError:
        raise InputError("XGBoost cannot read this model") from None


def parse_xgboost(document: Mapping[str, Any]) -> Ensemble:
    learner = document["learner"]
    settings, objective = learner["learner_model_param"], learner["objective"]["name"]
    if objective not in OBJECTIVES or int(settings.get("num_target", 1)) > 1:
        raise InputError(f"needs a classifier with one label, but the objective is {objective}")
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear":
        raise InputError("needs trees, but the booster is gblinear")
    model = booster.get("gbtree", booster)["model"]
    outputs = as_integer(int(settings["num_class"]) or 1, "num_class", 1, MOST_OUTPUTS)
    bias = np.zeros(outputs) + json.loads(settings["base_score"])
    ensemble = Ensemble(
        learner.get("feature_names") or int(settings["num_feature"]),
        np.log(bias / (1 - bias)) if objective in LOGISTIC else bias,
        float32=True,
    )
    names = [_category_names(column) for column in model.get("cats", {}).get("enc", ())]
    trees = model["trees"]
    # After early stopping, XGBoost's classifier predicts with the best round's trees.
    if best := learner.get("attributes", {}).get("best_iteration"):
        each = outputs * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        trees = trees[: (int(best) + 1) * each]
    for index, tree in enumerate(trees):
        if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
            raise InputError("trees with vector leaves (multi_output_tree) are not supported")
        scale = booster["weight_drop"][index] if "weight_drop" in booster else 1
        unit = scale * ensemble.unit(model["tree_info"][index])
        ensemble.add_tree(partial(_node, ensemble, names, tree, unit))
    return ensemble


def _node(
    ensemble: Ensemble, names: list[list[str]], tree: Any, unit: np.ndarray, number: int
) -> Split | np.ndarray:
    left, right = tree["left_children"][number], tree["right_children"][number]
    value = np.float32(tree["split_conditions"][number])
    if left < 0:
        return float(value) * unit
    column, missing = tree["split_indices"][number], not tree["default_left"][number]
    if tree.get("split_type") and tree["split_type"][number]:
        at = tree["categories_nodes"].index(number)
        codes = tree["categories"][tree["categories_segments"][at] :][
            : tree["categories_sizes"][at]
        ]
        among = ensemble.name_categories(column, codes, names[column] if names else [])
        return Split(Test(column=column, among=among, missing=missing), left, right)
    below = float(np.nextafter(value, np.float32(-np.inf)))
    return Split(Test(column=column, above=below, missing=missing), left, right)


def _category_names(column: Mapping[str, Any]) -> list[str]:
    if "offsets" not in column:
        return list(map(category_of, column["values"]))
    if min(column["values"], default=0) < 0:
        raise InputError("XGBoost cuts short category names that are not ASCII; rename them")
    text = bytes(column["values"]).decode()
    return [category_of(text[start:end]) for start, end in pairwise(column["offsets"])]
