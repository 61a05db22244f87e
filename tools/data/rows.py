"""Raw rows to input vectors, and on to labels, by what a network file says."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.network import Network
from modpla.chip.progress import Progress, silent
from modpla.chip.reference import evaluate
from modpla.chip.scan.geometry import Scan
from modpla.chip.vector_file import read_vectors
from modpla.tools.data import arrays
from modpla.tools.data.cells import name_key, without_marks
from modpla.tools.data.columns import column_named
from modpla.tools.data.dataset import (
    TASKS,
    TEST_ARRAYS,
    TRAINING_ARRAYS,
    Dataset,
    as_frame,
    labelled,
    read_dataset,
    sampled_rows,
)
from modpla.tools.data.decimals import is_number, make_plain
from modpla.tools.data.encoding import Encoding, Test, encoding_of, labels_of
from modpla.tools.data.experience import experience_of, surprises
from modpla.tools.data.formats import kind_of, read_table
from modpla.tools.data.frames import Sampling, encode_frames, frame_shape, sampling_of
from modpla.tools.data.header import LABEL_NAMES, fits_header
from modpla.tools.data.table_file import as_table_file


def predict(network: Network, data: Any, note: Progress = silent) -> list[Any]:
    """A label for each row of a data file, DataFrame or array; `y` if the network has no labels.

    A regression gives numbers in its target's units. `note` is told of unlikely values.
    """
    labels = labels_of(network)
    y = evaluate(network, encode_rows(network, data, note)).tolist()
    if network.regression:
        offset, step = network.regression
        return [float(f"{offset + step * value:.15g}") for value in y]
    if labels is not None and max(y, default=-1) >= len(labels):
        raise InputError(f"labels: there are {len(labels)}, but y can be {max(y)}")
    return y if labels is None else [labels[value] for value in y]


def encode_rows(network: Network, data: Any, note: Progress = silent) -> np.ndarray:
    """The input vector for each row of a data file, DataFrame or array.

    For a network without an encoding, the data must hold its inputs as 0 and 1.
    """
    if network.scan:
        return _encoded_frames(network.scan, sampling_of(network, network.scan), data)
    if not (encoding := encoding_of(network)):
        return bit_rows(network.inputs, data)
    experience = experience_of(network)
    frame = feature_frame(encoding, data, experience.decimal)
    with inside(_source(data)):
        vectors = encoding.encode(frame)
    for line in surprises(experience, encoding, frame) if note is not silent else ():
        note(f"{_source(data)}: {line}")
    return vectors


def bit_rows(inputs: Sequence[str], data: Any) -> np.ndarray:
    """Rows of 0 and 1, in columns that bear the inputs' names or, if none does, their order."""
    tests = tuple(Test(column=i, above=0.5) for i in range(len(inputs)))
    encoding = Encoding(columns=tuple(inputs), inputs=tests, only_bits=True)
    frame = _frame_of(data, encoding)
    if not set(map(name_key, inputs)) & set(map(name_key, frame.columns)):
        encoding = encoding.model_copy(update={"columns": (), "shape": (len(inputs),)})
    with inside(_source(data)):
        return encoding.encode(_features_in(frame, encoding, data, None))


def encoded(encoding: Encoding, data: Any) -> np.ndarray:
    frame = feature_frame(encoding, data)
    with inside(_source(data)):
        return encoding.encode(frame)


def feature_frame(encoding: Encoding, data: Any, decimal: str | None = None) -> pd.DataFrame:
    """The raw rows, in which `encoding.find` finds the columns. `decimal` is training's mark."""
    frame = _frame_of(data, encoding)
    with inside(_source(data)):
        return _features_in(frame, encoding, data, decimal)


def read_test_set(path: str | os.PathLike, encoding: Encoding | None, like: Dataset) -> Dataset:
    """Samples to score on, read by what is known of the training samples and their encoding."""
    task = TASKS[like.is_regression]
    if not encoding or like.label_position is None or kind_of(path) != "table":
        return read_dataset(path, like.label_name or None, task)[0]
    frame = _frame_of(replace(as_table_file(path), empty_rows=False), encoding)
    with inside(path):
        is_named = like.label_name and isinstance(frame.columns[0], str)
        name = column_named(frame, like.label_name if is_named else str(like.label_position + 1))
        mark = like.columns.decimal if like.columns else None
        if all(map(is_number, frame[name].unique())):
            frame = make_plain(frame, [name], as_table_file(path).decimal or mark)[0]
        labels = without_marks(frame.pop(name), encoding.missing_marks)
        return labelled(_features_in(frame, encoding, path, mark), labels, task)


def _encoded_frames(scan: Scan, sampling: Sampling, data: Any) -> np.ndarray:
    layout = Encoding(shape=frame_shape(scan), inputs=(), label_position=sampling.label_position)
    frame = feature_frame(layout, data)
    with inside(_source(data)):
        return encode_frames(scan, sampling, frame)


def _source(data: Any) -> object:
    return data if isinstance(data, str | os.PathLike) else "data"


def _features_in(
    frame: pd.DataFrame, encoding: Encoding, data: Any, decimal: str | None
) -> pd.DataFrame:
    """The rows without their label and, if they are a table's text, with numbers in plain form."""
    frame = _without_label(frame, encoding)
    if "separator" in frame.attrs and isinstance(data, str | os.PathLike):
        tested = {test.column for test in encoding.inputs} or set(range(encoding.width))
        numbers = encoding.find(frame, sorted(tested - {*encoding.categories}))
        names = [cells.name for cells in numbers]
        frame = make_plain(frame, names, as_table_file(data).decimal, decimal or ".")[0]
    return frame


def _frame_of(path: Any, encoding: Encoding) -> pd.DataFrame:
    if not isinstance(path, str | os.PathLike):
        return as_frame(path)
    if Path(path).suffix.lower() == ".vec":
        return pd.DataFrame(read_vectors(Path(path), encoding.width))
    kind = kind_of(path)
    if kind == "pla":
        return pd.DataFrame(sampled_rows(Path(path)).cubes)
    if kind == "table":
        return read_table(as_table_file(path), partial(fits_header, encoding))
    found = arrays.read_arrays(Path(path))
    features = arrays.pick(found, *TEST_ARRAYS, *TRAINING_ARRAYS, *list(found) * (len(found) == 1))
    with inside(path):
        if features is None:
            raise InputError(f"needs an array x or x_test, but has {', '.join(found) or 'none'}")
        is_one_image = len(encoding.shape) > 1 and features.shape == encoding.shape
        return as_frame(features[None] if is_one_image else features)


def _without_label(frame: pd.DataFrame, encoding: Encoding) -> pd.DataFrame:
    """Where columns go by position, the label's must not be counted."""
    names = [name for name in frame.columns if isinstance(name, str)]
    if frame.shape[1] != encoding.width + 1 or (names and encoding.columns):
        return frame
    if labels := [name for name in names if name_key(name) in LABEL_NAMES]:
        return frame.drop(columns=labels[0])
    if encoding.label_position is None:
        return frame
    return frame.drop(columns=frame.columns[encoding.label_position])
