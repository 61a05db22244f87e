"""XGBoost's and LightGBM's saved models, each with its library's own predict if that is here."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from modpla.chip.errors import InputError, MissingProgramError
from modpla.tools.importers.conventions import settle_conventions
from modpla.tools.importers.ensemble import REGRESSION, Ensemble, Library
from modpla.tools.importers.lightgbm import parse_lightgbm, tree_text
from modpla.tools.importers.xgboost import parse_xgboost

OWN_READING = "modpla's own reading of the trees ({})"
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def json_of_binary(model: bytes) -> str:
    """The JSON form of a model in XGBoost's default format, UBJSON."""
    if not find_spec("xgboost"):
        raise MissingProgramError(
            "a binary XGBoost model needs `pip install xgboost`; a .json model does not"
        )
    xgboost = import_module("xgboost")
    with refusals_of("XGBoost"):
        booster = xgboost.Booster(model_file=bytearray(model))
    # An older XGBoost silently drops the fields that it does not know.
    saved = re.search(rb"version\[(?:#L\0{7}\x03)?[iU](.)[iU](.)", model[-200:], re.DOTALL)
    if saved and [ord(saved[1]), ord(saved[2])] > _release(xgboost):
        raise InputError(
            f"XGBoost {ord(saved[1])}.{ord(saved[2])} saved this, and the {xgboost.__version__} "
            "that is installed may misread it; update that, or save the model as .json"
        )
    return booster.save_raw("json").decode()


def read_xgboost(text: str, data: Any, task: str | None, missing: float | None) -> Ensemble:
    with _damage():
        document = json.loads(text)
        if "learner" not in document or "learner_train_param" in document["learner"]:
            raise InputError("this is a dump, which lacks some facts; use save_model instead")
        booster = parse_xgboost(document, task)
        saved_by = list(map(int, document["version"][:2]))
        ensemble = booster.ensemble
        ensemble.encoding()
    is_sparse = hasattr(data, "nnz")
    settle_conventions(
        booster, 0 if missing is None and is_sparse else missing, data, missing is not None
    )
    if not find_spec("xgboost"):
        ensemble.library = OWN_READING.format("XGBoost is not installed")
        return ensemble
    xgboost = import_module("xgboost")
    name = f"XGBoost {xgboost.__version__}"
    if saved_by > _release(xgboost):
        ensemble.library = OWN_READING.format(f"the installed {name} is older than the file")
        return ensemble
    with refusals_of(name):
        model = xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))

    def predict(rows: np.ndarray) -> np.ndarray:
        gap = np.nan if ensemble.missing is None else ensemble.missing
        matrix = xgboost.DMatrix(rows, missing=gap)
        return model.predict(matrix, validate_features=False, iteration_range=(0, booster.rounds))

    is_index = document["learner"]["objective"]["name"] == "multi:softmax"
    ensemble.library = _library(name, predict, ensemble.task, None if is_index else booster.cut)
    return ensemble


def read_lightgbm(text: str, data: Any, task: str | None) -> Ensemble:
    with _damage():
        ensemble = parse_lightgbm(text, task, data)
        ensemble.encoding()
    if not find_spec("lightgbm"):
        ensemble.library = OWN_READING.format("LightGBM is not installed")
        return ensemble
    lightgbm = import_module("lightgbm")
    name = f"LightGBM {lightgbm.__version__}"
    # With the sizes, LightGBM reads in threads, where any error ends the process.
    trees = re.sub(r"(?m)^tree_sizes=.*\n", "", tree_text(text))
    trees = re.sub(r"(?m)^Tree=", "\nTree=", re.sub(r"\n+", "\n", trees))
    with refusals_of(name):
        model = lightgbm.Booster(model_str=f"{trees}\nend of trees\npandas_categorical:null\n")
    cut = 0.5 if re.search(r"(?m)^objective=(?!custom)", trees) else 0
    ensemble.library = _library(name, model.predict, ensemble.task, cut)
    return ensemble


def classes_of(scores: np.ndarray, cut: float) -> np.ndarray:
    return scores.argmax(axis=1) if scores.ndim == 2 else (scores > cut).astype(int)


@contextmanager
def refusals_of(library: str) -> Iterator[None]:
    """Turn a library's errors into ours, and keep its warnings to itself."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    except Exception as error:  # LightGBM's has no narrower base
        reason = str(error).strip().partition("\n")[0][-200:]
        raise InputError(f"{library} refuses the model or the rows: {reason}") from None


def _library(
    name: str, predict: Callable[[np.ndarray], np.ndarray], task: str, cut: float | None
) -> Library:
    """`cut` is None where `predict` gives the class's index itself."""

    def outcomes(rows: np.ndarray) -> np.ndarray:
        with refusals_of(name):
            predicted = predict(rows)
        if task == REGRESSION:
            return predicted.astype(float)
        return predicted.astype(int) if cut is None else classes_of(predicted, cut)

    return Library(name, outcomes)


def _release(library: Any) -> list[int]:
    return list(map(int, library.__version__.split(".")[:2]))


@contextmanager
def _damage() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except DAMAGE as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"the model is damaged: {reason}") from None
