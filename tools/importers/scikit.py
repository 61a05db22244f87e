"""Fitted models with scikit-learn's interface, XGBoost's and LightGBM's among them."""

import json
import sys
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from modpla.chip.errors import InputError
from modpla.chip.theory.conversion import Conversion
from modpla.tools.data.labels import saved_labels
from modpla.tools.importers.boosters import classes_of, read_lightgbm, read_xgboost, refusals_of
from modpla.tools.importers.conventions import settle_conventions
from modpla.tools.importers.conversion import convert_ensemble
from modpla.tools.importers.ensemble import (
    CLASSIFICATION,
    LEARN_INSTEAD,
    REGRESSION,
    Ensemble,
    Library,
)
from modpla.tools.importers.lightgbm import parse_lightgbm
from modpla.tools.importers.pipelines import Preparation, model_input
from modpla.tools.importers.scikit_trees import TREE_MODELS, native_categories, read_trees
from modpla.tools.importers.xgboost import parse_xgboost

LIBRARIES = {"sklearn": "scikit-learn", "xgboost": "XGBoost", "lightgbm": "LightGBM"}


def from_sklearn(
    model: Any,
    data: Any = None,
    *,
    name: str = "model",
    bits: int | None = None,
    input_bits: int | None = None,
    missing: float | None = None,
    task: str | None = None,
) -> Conversion:
    """Trees or a linear model, alone or at the end of a pipeline, as a network.

    The agreement is with the model's own `predict` on `data`: a file, DataFrame, array or sparse
    matrix. `missing` is for XGBoost, and `task` for a Booster whose objective leaves it open.
    """
    model = getattr(model, "best_estimator_", model)
    last = model
    while isinstance(last, Pipeline):
        last = last[-1]
    library = _library_of(last)
    if missing is not None and library != "xgboost":
        raise InputError("the option missing is only for XGBoost; other models record theirs")
    if type(model).__name__ == "Booster" and library in ("xgboost", "lightgbm"):
        if library == "xgboost":
            ensemble = read_xgboost(model.save_raw("json").decode(), data, task, missing)
        else:
            ensemble = read_lightgbm(model.model_to_string(), data, task)
        return convert_ensemble(ensemble, name, data, bits, input_bits)

    task = _task_of(last, task)
    is_file = isinstance(data, str | PathLike)
    steps = _leading_steps(model)
    if steps:
        columns = _columns_of(next(step for _, step in steps if hasattr(step, "n_features_in_")))
        preparation = Preparation(Pipeline(steps), columns, _is_float32(data))
        features = None if data is None or is_file else preparation.transform(data)
        inner = _read(last, task, features, missing, preparation.is_sparse())
        ensemble, categories = preparation.fold_into(inner), preparation.categories
    else:
        ensemble = _read(last, task, data, missing, hasattr(data, "nnz"))
        categories = native_categories(last)
    if data is None and input_bits is None:
        _assume_bits(ensemble, is_plain=not steps and library == "sklearn")
    if task == CLASSIFICATION:
        ensemble.labels = saved_labels(last.classes_)
    title = f"{LIBRARIES[library]} {sys.modules[library].__version__}"

    def outcomes(rows: Any, **options: Any) -> np.ndarray:
        with refusals_of(title):
            predicted = np.asarray(model.predict(rows, **options))
        if task == REGRESSION:
            return predicted.astype(float).ravel()
        # With a custom loss or two softmax classes, the boosters give scores in place of labels.
        if predicted.ndim == 2 or (library == "lightgbm" and callable(last.objective)):
            return classes_of(predicted, 0)
        return pd.Index(last.classes_).get_indexer(predicted)

    def predict(rows: np.ndarray) -> np.ndarray:
        if steps or library == "sklearn":
            dtype = preparation.dtype if steps else float
            return outcomes(model_input(rows, ensemble.columns, categories, dtype))
        if library == "lightgbm":
            return outcomes(rows)
        return outcomes(ensemble.encoding_of(()).with_gaps(rows), validate_features=False)

    ensemble.library = Library(title, predict)
    # XGBoost would not know that these dense rows' zeros are missing.
    as_is = data is not None and not is_file and (steps or missing is None)
    return convert_ensemble(
        ensemble, name, data, bits, input_bits, outcomes(data) if as_is else None
    )


def _library_of(model: Any) -> str:
    packages = [kind.__module__.partition(".")[0] for kind in type(model).__mro__]
    for package in packages:
        if package in LIBRARIES:
            return package
    raise InputError(
        f"a {type(model).__name__} is no model of {', '.join(LIBRARIES.values())}; {LEARN_INSTEAD}"
    )


def _task_of(model: Any, wanted: str | None) -> str:
    kind = type(model).__name__
    if not hasattr(model, "__sklearn_tags__") or not (is_classifier(model) or is_regressor(model)):
        raise InputError(f"the {kind} is neither a classifier nor a regressor")
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"the {kind} has not been fitted") from None
    task = CLASSIFICATION if is_classifier(model) else REGRESSION
    if wanted not in (None, task):
        raise InputError(f"the {kind} is for {task}, but the task is {wanted}")
    return task


def _leading_steps(model: Any) -> list[tuple[str, Any]]:
    """The steps before the model itself, also where pipelines nest."""
    steps = []
    while isinstance(model, Pipeline):
        steps += [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
        model = model[-1]
    return [(f"step{index}", step) for index, step in enumerate(steps)]


def _columns_of(model: Any) -> list[str] | int:
    return list(getattr(model, "feature_names_in_", ())) or int(model.n_features_in_)


def _is_float32(data: Any) -> bool:
    dtypes = data.dtypes if isinstance(data, pd.DataFrame) else [getattr(data, "dtype", None)]
    return {str(dtype) for dtype in dtypes if str(dtype).startswith("float")} == {"float32"}


def _read(model: Any, task: str, data: Any, missing: float | None, is_sparse: bool) -> Ensemble:
    kind = type(model).__name__
    if hasattr(model, "get_booster"):
        document = json.loads(model.get_booster().save_raw("json"))
        booster = parse_xgboost(document, task, "regressor" if task == REGRESSION else "classifier")
        own = 0 if is_sparse else model.missing
        settle_conventions(booster, own if missing is None else missing, data, missing is not None)
        return booster.ensemble
    if hasattr(model, "booster_"):
        return parse_lightgbm(model.booster_.model_to_string(), task, data)
    if not (isinstance(model, TREE_MODELS) or _is_linear(model)):
        raise InputError(
            f"the {kind} is no sum of terms, as trees, forests, gradient boosting and linear "
            f"models are; {LEARN_INSTEAD}"
        )
    link = getattr(getattr(model, "_loss", getattr(model, "_base_loss", None)), "link", None)
    if task == REGRESSION and link and type(link).__name__ != "IdentityLink":
        raise InputError(
            f"the {kind} predicts the exponential of a sum, but the chip gives only the sum; "
            "fit it with a squared error, to the target or to its logarithm"
        )
    if isinstance(model, TREE_MODELS):
        if getattr(model, "n_outputs_", 1) == 1:
            return read_trees(model, _columns_of(model), task)
    else:
        slopes = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
        slopes = np.atleast_2d(slopes).T.astype(float)
        if task == CLASSIFICATION or slopes.shape[1] == 1:
            bias = np.zeros(slopes.shape[1]) + model.intercept_
            return Ensemble(_columns_of(model), bias, task, slopes=slopes, keeps_columns=False)
    raise InputError(f"the {kind} has several outputs; fit and convert one model for each")


def _is_linear(model: Any) -> bool:
    votes_in_pairs = hasattr(model, "support_vectors_") and len(getattr(model, "classes_", ())) > 2
    return hasattr(model, "coef_") and hasattr(model, "intercept_") and not votes_in_pairs


def _assume_bits(ensemble: Ensemble, is_plain: bool) -> None:
    """Without rows, take the features for 0 and 1 where the model allows nothing better."""
    if ensemble.slopes is not None:
        if not is_plain:
            raise InputError("a linear model of real features needs rows to scale them; give data")
        ensemble.only_bits = True
        ensemble.remarks.append("The features must be 0 or 1; for real ones, give rows")
    # These trees route missing values even if they never saw one, which would double the pins.
    elif is_plain and not ensemble.categories:
        ensemble.only_bits = all(test.above == 0.5 for test in ensemble.tests())
