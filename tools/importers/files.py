"""Converts a file of any supported kind, told by its contents."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.names import identifier_from
from modpla.chip.text_file import read_text
from modpla.chip.theory.conversion import Conversion, convert
from modpla.chip.theory.mask_file import load_mask_perceptron
from modpla.tools.data.arrays import read_arrays
from modpla.tools.data.dataset import head_of, kind_of
from modpla.tools.data.pla import read_pla
from modpla.tools.data.rows import bit_rows
from modpla.tools.importers.arrays import from_arrays
from modpla.tools.importers.ensemble import Ensemble, convert_ensemble
from modpla.tools.importers.lightgbm import parse_lightgbm
from modpla.tools.importers.pla import from_pla
from modpla.tools.importers.xgboost import document_of_binary, parse_xgboost
from modpla.tools.learn.model import describe
from modpla.tools.unrolling import unroll_file

MOST_FILE_BYTES = 128 << 20
PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".sav")


def convert_file(
    path: str | Path,
    data: Any = None,
    *,
    name: str | None = None,
    bits: int | None = None,
    modulus: int | None = None,
    method: str | None = None,
    unroll: bool = False,
) -> Conversion:
    """A real-weight file, a PLA file, an XGBoost or LightGBM model or a .npz file, as a network.

    `data` holds rows on which agreement is measured: a file, a DataFrame or an array.
    """
    if unroll:
        _refuse_options(path, "unrolling", data=data, bits=bits, modulus=modulus, method=method)
        return unroll_file(path, name)
    head, kind = head_of(path), kind_of(path)
    if re.match(b"\x80[\2-\5]", head) or Path(path).suffix.lower() in PICKLE_SUFFIXES:
        raise InputError(
            f"{path}: a pickle can run any code, so modpla never opens one; "
            "load it yourself and call modpla.from_sklearn, or use the library's save_model"
        )
    is_binary = bool(re.match(b"{[LlIiU]\0*[\1-\x20]", head))
    is_json = bool(re.match(rb"(\xef\xbb\xbf)?\s*[{\[]", head))
    is_lightgbm = b"num_tree_per_iteration=" in head
    if is_json and not is_binary and not re.search(rb'"(learner|nodeid|tree_info)"\s*:', head):
        perceptron = load_mask_perceptron(path)
        vectors = None if data is None else bit_rows(perceptron.inputs, data)
        with inside(path):
            perceptron = replace(perceptron, name=name or perceptron.name)
            return convert(perceptron, method or "exact", modulus, bits, vectors)
    name = name or identifier_from(Path(path).stem)
    if kind == "pla":
        _refuse_options(path, "a PLA file", data=data, bits=bits, method=method)
        pla = read_pla(path)
        with inside(path):
            network = from_pla(pla, name, modulus)
        summary = f"{describe(network)}\nEqual wherever the file gives a value"
        if pla.inverted.any():
            summary += f", with {pla.inverted.sum()} of the outputs inverted as #.phase says"
        return Conversion(network, 0.0, summary)
    _refuse_options(path, "this kind of file", modulus=modulus, method=method)
    if kind == "numpy":
        arrays = read_arrays(path)
        with inside(path):
            return from_arrays(arrays, data, name=name, bits=bits)
    if not (is_json or is_lightgbm):
        raise InputError(
            f"{path}: not a real-weight file, a PLA file, an XGBoost or LightGBM model or a .npz "
            "file; `modpla train` takes tables"
        )
    ensemble = _read_trees(path, is_binary, is_lightgbm)
    with inside(path):
        return convert_ensemble(ensemble, name, data, bits)


def _read_trees(path: str | Path, is_binary: bool, is_lightgbm: bool) -> Ensemble:
    if Path(path).stat().st_size > MOST_FILE_BYTES:
        raise InputError(
            f"{path}: the file is larger than the limit of {MOST_FILE_BYTES >> 20} MiB"
        )
    text = "" if is_binary else read_text(path, MOST_FILE_BYTES)
    with inside(path), np.errstate(all="ignore"):
        try:
            if is_lightgbm:
                ensemble = parse_lightgbm(text)
            else:
                document = (
                    document_of_binary(Path(path).read_bytes()) if is_binary else json.loads(text)
                )
                if "learner" not in document:
                    raise InputError(
                        "this is a dump, which lacks some facts; use save_model instead"
                    )
                ensemble = parse_xgboost(document)
            ensemble.encoding()
        except InputError:
            raise
        except (
            LookupError,
            TypeError,
            ValueError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            raise InputError(f"the model is damaged: {reason}") from None
    return ensemble


def _refuse_options(path: str | Path, what: str, **options: Any) -> None:
    for option, value in options.items():
        if value is not None:
            raise InputError(f"{path}: the option {option} does not apply to {what}")
