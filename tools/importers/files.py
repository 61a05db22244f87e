"""Converts a file of any supported kind, told by its contents."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from modpla.chip.errors import InputError
from modpla.chip.fields import inside, refuse
from modpla.chip.names import identifier_from
from modpla.chip.text_file import read_text
from modpla.chip.theory.conversion import Conversion, convert
from modpla.chip.theory.mask_file import load_mask_perceptron
from modpla.tools.data.arrays import read_arrays
from modpla.tools.data.formats import head_of, kind_of
from modpla.tools.data.pla import read_pla
from modpla.tools.data.rows import bit_rows
from modpla.tools.importers.arrays import from_arrays
from modpla.tools.importers.boosters import json_of_binary, read_lightgbm, read_xgboost
from modpla.tools.importers.conversion import convert_ensemble
from modpla.tools.importers.ensemble import LEARN_INSTEAD, TASKS
from modpla.tools.importers.pla import from_pla
from modpla.tools.learn.model import describe
from modpla.tools.unrolling import unroll_file

MOST_FILE_BYTES = 128 << 20
PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".sav")
OTHER_SUFFIXES = (".onnx", ".pt", ".pth", ".h5", ".keras", ".tflite", ".safetensors", ".cbm")
# The options that each kind of file takes, beside `name`.
OPTIONS = {
    "a real-weight file": ("data", "bits", "modulus", "method"),
    "a PLA file": ("modulus",),
    "a .npz file": ("data", "bits"),
    "an XGBoost model": ("data", "bits", "input_bits", "task", "missing"),
    "a LightGBM model": ("data", "bits", "input_bits", "task"),
    "unrolling": (),
}
REAL_WEIGHTS, PLA, ARRAYS, XGBOOST, LIGHTGBM, UNROLLING = OPTIONS
UBJSON = b"{[LlIiU]\0*[\1-\x20]"


def convert_file(
    path: str | Path,
    data: Any = None,
    *,
    name: str | None = None,
    bits: int | None = None,
    modulus: int | None = None,
    method: str | None = None,
    input_bits: int | None = None,
    missing: float | None = None,
    task: str | None = None,
    unroll: bool = False,
) -> Conversion:
    """A real-weight file, a PLA file, an XGBoost or LightGBM model or a .npz file, as a network.

    `data` holds rows on which agreement is measured: a file, DataFrame, array or sparse matrix.
    """
    kind = UNROLLING if unroll else _kind_of(path)
    options = {"data": data, "bits": bits, "modulus": modulus, "method": method}
    options |= {"input_bits": input_bits, "missing": missing, "task": task}
    for option, value in options.items():
        if value is not None and option not in OPTIONS[kind]:
            raise InputError(f"{path}: the option {option} does not apply to {kind}")
    if task not in (None, *TASKS):
        refuse("task", f"must be one of {', '.join(TASKS)}", task)
    if unroll:
        return unroll_file(path, name)
    if kind == REAL_WEIGHTS:
        perceptron = load_mask_perceptron(path)
        vectors = None if data is None else bit_rows(perceptron.inputs, data)
        with inside(path):
            perceptron = replace(perceptron, name=name or perceptron.name)
            return convert(perceptron, method or "exact", modulus, bits, vectors)
    name = name or identifier_from(Path(path).stem)
    if kind == PLA:
        return _convert_pla(path, name, modulus)
    if kind == ARRAYS:
        arrays = read_arrays(path)
        with inside(path):
            return from_arrays(arrays, data, name=name, bits=bits)
    text = _model_text(path)
    with inside(path):
        if kind == XGBOOST:
            ensemble = read_xgboost(text, data, task, missing)
        else:
            ensemble = read_lightgbm(text, data, task)
        return convert_ensemble(ensemble, name, data, bits, input_bits)


def _kind_of(path: str | Path) -> str:
    head, suffix = head_of(path), Path(path).suffix.lower()
    if re.match(b"\x80[\2-\5]", head) or suffix in PICKLE_SUFFIXES:
        raise InputError(
            f"{path}: a pickle can run any code, so modpla never opens one; "
            "load it yourself and call modpla.from_sklearn, or use the library's save_model"
        )
    if suffix in OTHER_SUFFIXES or b'"oblivious_trees"' in head or b'"features_info"' in head:
        raise InputError(
            f"{path}: neural networks and the models of ONNX and CatBoost are not read; "
            f"{LEARN_INSTEAD}"
        )
    if re.match(UBJSON, head):
        return XGBOOST
    if re.match(rb"binf|CONFIG-offset|.{0,200}\0{7}(gbtree|dart|gblinear)", head, re.DOTALL):
        raise InputError(
            f"{path}: this is XGBoost's old binary format; load it with an XGBoost before 3.1, "
            'and save it again as JSON with save_model("model.json")'
        )
    if re.match(rb"(\xef\xbb\xbf)?\s*[{\[]", head):
        is_model = re.search(rb'"(learner|nodeid|tree_info)"\s*:', head)
        return XGBOOST if is_model else REAL_WEIGHTS
    if b"max_feature_idx=" in head:
        return LIGHTGBM
    if re.match(rb"booster\[0\]:|0:(\[|leaf=)", head):
        raise InputError(f"{path}: this is a dump, which lacks some facts; use save_model instead")
    if (kind := kind_of(path)) in ("pla", "numpy"):
        return PLA if kind == "pla" else ARRAYS
    *others, last, _ = OPTIONS
    raise InputError(f"{path}: not {', '.join(others)} or {last}; `modpla train` takes tables")


def _convert_pla(path: str | Path, name: str, modulus: int | None) -> Conversion:
    pla = read_pla(path)
    with inside(path):
        network = from_pla(pla, name, modulus)
    summary = f"{describe(network)}\nEqual wherever the file gives a value"
    if pla.inverted.any():
        summary += f", with {pla.inverted.sum()} of the outputs inverted as #.phase says"
    return Conversion(network, 0.0, summary)


def _model_text(path: str | Path) -> str:
    # read_text refuses a file that is too large, whatever its kind.
    if not re.match(UBJSON, head_of(path)) or Path(path).stat().st_size > MOST_FILE_BYTES:
        return read_text(path, MOST_FILE_BYTES)
    with inside(path):
        return json_of_binary(Path(path).read_bytes())
