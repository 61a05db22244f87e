"""scikit-learn's trees. They send x <= threshold left."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble as ensembles
from sklearn import tree as trees
from sklearn.utils import get_tags

from modpla.chip.errors import InputError
from modpla.tools.data.encoding import Test
from modpla.tools.importers.ensemble import REGRESSION, Ensemble, Split, refuse_unknown, single_cut

SINGLE = (trees.DecisionTreeClassifier, trees.DecisionTreeRegressor)
FORESTS = (
    ensembles.RandomForestClassifier,
    ensembles.RandomForestRegressor,
    ensembles.ExtraTreesClassifier,
    ensembles.ExtraTreesRegressor,
)
BOOSTED = (ensembles.GradientBoostingClassifier, ensembles.GradientBoostingRegressor)
HISTOGRAM = (ensembles.HistGradientBoostingClassifier, ensembles.HistGradientBoostingRegressor)
TREE_MODELS = (*SINGLE, *FORESTS, *BOOSTED, *HISTOGRAM)
NODE_FIELDS = (
    "left_child right_child feature threshold left_cat_bitset impurity n_node_samples "
    "weighted_n_node_samples missing_go_to_left split_kind"
)
HISTOGRAM_NODE_FIELDS = (
    "value count feature_idx num_threshold missing_go_to_left left right gain depth is_leaf "
    "bin_threshold is_categorical bitset_idx"
)
NUMERIC, BITSET, HASHED = range(3)  # kinds of split


def read_trees(model: Any, columns: list[str] | int, task: str) -> Ensemble:
    if isinstance(model, HISTOGRAM):
        ensemble = Ensemble(columns, model._baseline_prediction.ravel(), task)
    elif isinstance(model, BOOSTED):
        if model.init not in (None, "zero"):
            raise InputError("gradient boosting with an initial model is not read; leave init out")
        origin = np.zeros((1, model.n_features_in_), np.float32)
        ensemble = Ensemble(columns, model._raw_predict_init(origin)[0], task, float32=True)
    else:
        outputs = 1 if task == REGRESSION else len(model.classes_)
        ensemble = Ensemble(columns, np.zeros(outputs), task, float32=True)
    categories = native_categories(model)
    for column, values in categories.items():
        ensemble.name_categories(column, values)

    if isinstance(model, HISTOGRAM):
        order = [*categories, *(c for c in range(ensemble.width) if c not in categories)]
        for members in model._predictors:
            for output, member in enumerate(members):
                refuse_unknown("a node", member.nodes.dtype.names, HISTOGRAM_NODE_FIELDS.split())
                unit = ensemble.unit(output)
                ensemble.add_tree(partial(_histogram_node, ensemble, order, member, unit))
    elif isinstance(model, BOOSTED):
        for (_, output), member in np.ndenumerate(model.estimators_):
            unit = model.learning_rate * ensemble.unit(output)
            _add_tree(ensemble, member, member.tree_.value[:, 0] * unit)
    else:
        members = getattr(model, "estimators_", [model])
        for member in members:
            scores = member.tree_.value[:, 0]
            if task == REGRESSION:
                scores = scores / len(members)
            elif member is model:  # alone, only a leaf's winner matters
                scores = np.eye(scores.shape[1])[scores.argmax(axis=1)]
            _add_tree(ensemble, member, scores)
    if get_tags(model).input_tags.allow_nan:
        return ensemble
    # Its splits have directions for missing values all the same, which would double the inputs.
    return ensemble.retested(
        {test: (test.model_copy(update={"missing": False}), False) for test in ensemble.tests()}
    )


def native_categories(model: Any) -> dict[int, list[Any]]:
    """The categories of each column that the model encodes for itself."""
    if getattr(model, "is_categorical_", None) is None:
        return {}
    encoder = model._preprocessor.transformers_[0][1]
    columns = np.flatnonzero(model.is_categorical_).tolist()
    return dict(zip(columns, map(present, encoder.categories_), strict=True))


def present(categories: np.ndarray) -> list[Any]:
    """An encoder lists a missing value as its last category."""
    return categories[~pd.isna(categories)].tolist()


def _add_tree(ensemble: Ensemble, member: Any, scores: np.ndarray) -> None:
    nodes = member.tree_.__getstate__()["nodes"]
    refuse_unknown("a node", nodes.dtype.names, NODE_FIELDS.split())
    ensemble.add_tree(partial(_node, ensemble, nodes, scores))


def _node(
    ensemble: Ensemble, nodes: np.ndarray, scores: np.ndarray, number: int
) -> Split | np.ndarray:
    node = nodes[number]
    column, left, right = (int(node[key]) for key in ("feature", "left_child", "right_child"))
    if left < 0:
        return scores[number]
    kind = node["split_kind"] if "split_kind" in node.dtype.names else NUMERIC
    if kind == NUMERIC and column not in ensemble.categories:
        return Split(
            _test(column, single_cut(float(node["threshold"])), node["missing_go_to_left"]),
            left,
            right,
        )
    codes = np.arange(len(ensemble.categories.get(column, ())), dtype=np.uint32)
    if kind == NUMERIC:
        goes_left = codes <= node["threshold"]
    elif kind == BITSET:
        goes_left = _in_bitset(node["left_cat_bitset"], codes)
    elif kind == HASHED:
        goes_left = _hashed(node["left_cat_bitset"][0] ^ codes) & 1 == 1
    else:
        raise InputError(f"a split is of the kind {kind}, which modpla does not know")
    return ensemble.split_on_codes(column, goes_left, bool(node["missing_go_to_left"]), left, right)


def _histogram_node(
    ensemble: Ensemble, order: list[int], member: Any, unit: np.ndarray, number: int
) -> Split | np.ndarray:
    """`order` gives the columns as these trees number them: with the categories first."""
    node = member.nodes[number]
    if node["is_leaf"]:
        return node["value"] * unit
    column, left, right = order[node["feature_idx"]], int(node["left"]), int(node["right"])
    if not node["is_categorical"]:
        return Split(_test(column, node["num_threshold"], node["missing_go_to_left"]), left, right)
    codes = np.arange(len(ensemble.categories[column]))
    goes_left = _in_bitset(member.raw_left_cat_bitsets[node["bitset_idx"]], codes)
    return ensemble.split_on_codes(column, goes_left, bool(node["missing_go_to_left"]), left, right)


def _test(column: int, threshold: float, missing_goes_left: bool) -> Test:
    above = None if np.isinf(threshold) else float(threshold)
    return Test(column=column, above=above, missing=not missing_goes_left)


def _in_bitset(words: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return words[codes // 32] >> codes % 32 & 1 == 1


def _hashed(words: np.ndarray) -> np.ndarray:
    """The lowbias32 hash, by which extra trees part categories at random."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
        words = (words ^ words >> shift) * np.uint32(factor)
    return words
