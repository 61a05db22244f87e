"""Raw rows to input vectors, and on to labels, by what a network file says."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.scan.geometry import Scan
from modpla.chip.vector_file import read_vectors
from modpla.tools.data import arrays
from modpla.tools.data.cells import name_key
from modpla.tools.data.dataset import (
    LABEL_NAMES,
    TEST_ARRAYS,
    TRAINING_ARRAYS,
    as_frame,
    kind_of,
    sampled_rows,
)
from modpla.tools.data.encoding import Encoding, Test, encoding_of, labels_of
from modpla.tools.data.frames import Sampling, encode_frames, frame_shape, sampling_of
from modpla.tools.data.table import read_table


def predict(network: Network, data: Any) -> list[Any]:
    """A label for each row of a data file, DataFrame or array; `y` if the network has no labels.

    A regression gives numbers in its target's units.
    """
    labels = labels_of(network)
    y = evaluate(network, encode_rows(network, data)).tolist()
    if network.regression:
        offset, step = network.regression
        return [float(f"{offset + step * value:.15g}") for value in y]
    if labels is not None and max(y, default=-1) >= len(labels):
        raise InputError(f"labels: there are {len(labels)}, but y can be {max(y)}")
    return y if labels is None else [labels[value] for value in y]


def encode_rows(network: Network, data: Any) -> np.ndarray:
    """The input vector for each row of a data file, DataFrame or array.

    For a network without an encoding, the data must hold its inputs as 0 and 1.
    """
    if network.scan:
        return _encoded_frames(network.scan, sampling_of(network, network.scan), data)
    encoding = encoding_of(network)
    return encoded(encoding, data) if encoding else bit_rows(network.inputs, data)


def bit_rows(inputs: Sequence[str], data: Any) -> np.ndarray:
    """Rows of 0 and 1, in columns that bear the inputs' names or, if none does, their order."""
    tests = tuple(Test(column=i, above=0.5) for i in range(len(inputs)))
    encoding = Encoding(columns=tuple(inputs), inputs=tests, only_bits=True)
    frame = _frame_of(data, encoding)
    if not set(map(name_key, inputs)) & set(map(name_key, frame.columns)):
        encoding = encoding.model_copy(update={"columns": (), "shape": (len(inputs),)})
    return _encoded(encoding, frame, data)


def encoded(encoding: Encoding, data: Any) -> np.ndarray:
    return _encoded(encoding, _frame_of(data, encoding), data)


def feature_frame(encoding: Encoding, data: Any) -> pd.DataFrame:
    """The raw rows, in which `encoding.find` finds the columns."""
    return _without_label(_frame_of(data, encoding), encoding)


def _encoded(encoding: Encoding, frame: pd.DataFrame, data: Any) -> np.ndarray:
    with inside(data if isinstance(data, str | Path) else "data"):
        return encoding.encode(_without_label(frame, encoding))


def _encoded_frames(scan: Scan, sampling: Sampling, data: Any) -> np.ndarray:
    layout = Encoding(shape=frame_shape(scan), inputs=(), label_position=sampling.label_position)
    frame = _frame_of(data, layout)
    with inside(data if isinstance(data, str | Path) else "data"):
        if frame.shape[1] == layout.width + 1:
            frame = _without_label(frame, layout)
        return encode_frames(scan, sampling, frame)


def _frame_of(path: Any, encoding: Encoding) -> pd.DataFrame:
    if not isinstance(path, str | Path):
        return as_frame(path)
    if Path(path).suffix.lower() == ".vec":
        return pd.DataFrame(read_vectors(path, encoding.width))
    kind = kind_of(path)
    if kind == "pla":
        return pd.DataFrame(sampled_rows(path).cubes)
    if kind == "table":
        values = {text for known in encoding.categories.values() for text in known}
        return read_table(path, encoding.columns, values)
    found = arrays.read_arrays(path)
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
