"""Fitted classifiers with scikit-learn's interface, XGBoost's and LightGBM's among them."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble as ensembles
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from modpla.chip.errors import InputError
from modpla.chip.theory.conversion import Conversion
from modpla.tools.data.dataset import saved_labels
from modpla.tools.data.encoding import Test
from modpla.tools.importers.ensemble import Ensemble, Split, convert_ensemble
from modpla.tools.importers.lightgbm import parse_lightgbm
from modpla.tools.importers.xgboost import parse_xgboost

FORESTS = (ensembles.RandomForestClassifier, ensembles.ExtraTreesClassifier)


def from_sklearn(
    model: Any, data: Any = None, *, name: str = "model", bits: int | None = None
) -> Conversion:
    """A tree, forest, boosted trees, or a linear model of 0/1 features, as a network.

    The agreement is with the model's own `predict` on `data`, a DataFrame or an array.
    """
    kind = type(model).__name__
    if not hasattr(model, "__sklearn_tags__") or not is_classifier(model):
        raise InputError(f"{kind} is not a classifier")
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"the {kind} has not been fitted") from None
    if getattr(model, "n_outputs_", 1) > 1:
        raise InputError(f"the {kind} has several outputs; convert one model for each")
    if hasattr(model, "get_booster"):
        if not pd.isna(model.missing):
            raise InputError(f"the {kind} takes {model.missing} for missing; only NaN is supported")
        ensemble = parse_xgboost(json.loads(model.get_booster().save_raw("json")))
    elif hasattr(model, "booster_"):
        ensemble = parse_lightgbm(model.booster_.model_to_string())
    else:
        ensemble = _ensemble_of(model)
        # These trees route missing values even if they never saw one, which would double the pins.
        ensemble.only_bits |= data is None and all(t.above == 0.5 for t in ensemble.tests())
    ensemble.labels = saved_labels(model.classes_)
    classes = None if data is None else pd.Index(model.classes_).get_indexer(model.predict(data))
    return convert_ensemble(ensemble, name, data, bits, classes)


def _ensemble_of(model: Any) -> Ensemble:
    columns = list(getattr(model, "feature_names_in_", ())) or int(model.n_features_in_)
    if isinstance(model, (DecisionTreeClassifier, *FORESTS)):
        ensemble = Ensemble(columns, np.zeros(len(model.classes_)), float32=True)
        for member in getattr(model, "estimators_", [model]):
            shares = member.tree_.value[:, 0]
            if member is model:  # alone, only a leaf's winner matters
                shares = np.eye(shares.shape[1])[shares.argmax(axis=1)]
            ensemble.add_tree(partial(_node, member.tree_.__getstate__()["nodes"], shares))
    elif isinstance(model, ensembles.GradientBoostingClassifier):
        if model.init not in (None, "zero"):
            raise InputError("gradient boosting with an initial model of its own is not supported")
        origin = np.zeros((1, model.n_features_in_), np.float32)
        ensemble = Ensemble(columns, model._raw_predict_init(origin)[0], float32=True)
        for (_, output), member in np.ndenumerate(model.estimators_):
            scores = member.tree_.value[:, 0] * model.learning_rate * ensemble.unit(output)
            ensemble.add_tree(partial(_node, member.tree_.__getstate__()["nodes"], scores))
    elif isinstance(model, ensembles.HistGradientBoostingClassifier):
        if model.is_categorical_ is not None:
            raise InputError("native categories are not supported here; one-hot encode them")
        ensemble = Ensemble(columns, model._baseline_prediction.ravel())
        for members in model._predictors:
            for output, member in enumerate(members):
                ensemble.add_tree(partial(_histogram_node, member.nodes, ensemble.unit(output)))
    elif _is_linear(model):
        weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
        weights = np.atleast_2d(weights)
        ensemble = Ensemble(columns, np.zeros(len(weights)) + model.intercept_, only_bits=True)
        ensemble.groups = [
            [({Test(column=c, above=0.5): True}, w)] for c, w in enumerate(weights.T)
        ]
    else:
        raise InputError(
            f"{type(model).__name__} is not supported; decision trees, forests, "
            "gradient boosting and linear models are"
        )
    return ensemble


def _is_linear(model: Any) -> bool:
    votes_in_pairs = hasattr(model, "support_vectors_") and len(model.classes_) > 2
    return hasattr(model, "coef_") and not votes_in_pairs


def _node(nodes: np.ndarray, scores: np.ndarray, number: int) -> Split | np.ndarray:
    node = nodes[number]
    if node["left_child"] < 0:
        return scores[number]
    test = _test(node["feature"], node["threshold"], node["missing_go_to_left"])
    return Split(test, int(node["left_child"]), int(node["right_child"]))


def _histogram_node(nodes: np.ndarray, unit: np.ndarray, number: int) -> Split | np.ndarray:
    node = nodes[number]
    if node["is_leaf"]:
        return node["value"] * unit
    test = _test(node["feature_idx"], node["num_threshold"], node["missing_go_to_left"])
    return Split(test, int(node["left"]), int(node["right"]))


def _test(column: int, threshold: float, missing_goes_left: bool) -> Test:
    above = None if np.isinf(threshold) else float(threshold)
    return Test(column=int(column), above=above, missing=not missing_goes_left)
