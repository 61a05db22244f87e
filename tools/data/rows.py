"""Raw rows to input vectors, and on to labels, by what a network file says."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.vector_file import as_vectors, read_vectors
from modpla.tools.data import arrays
from modpla.tools.data.cells import name_key, place_of
from modpla.tools.data.dataset import (
    LABEL_NAMES,
    TEST_ARRAYS,
    TRAINING_ARRAYS,
    as_frame,
    kind_of,
    sampled_rows,
)
from modpla.tools.data.encoding import Encoding, Test, encoding_of, labels_of, numbers_in
from modpla.tools.data.table import read_table


def predict(network: Network, data: Any) -> list[Any]:
    """A label for each row of a data file, DataFrame or array; `y` if the network has no labels."""
    labels = labels_of(network)
    y = evaluate(network, encode_rows(network, data)).tolist()
    if labels is not None and max(y, default=-1) >= len(labels):
        raise InputError(f"labels: there are {len(labels)}, but y can be {max(y)}")
    return y if labels is None else [labels[value] for value in y]


def encode_rows(network: Network, data: Any) -> np.ndarray:
    """The input vector for each row of a data file, DataFrame or array.

    For a network without an encoding, the data must hold its inputs as 0 and 1.
    """
    if encoding := encoding_of(network):
        return encoded(encoding, data)
    if isinstance(data, str | Path) and Path(data).suffix.lower() == ".vec":
        return read_vectors(data, len(network.inputs))
    if isinstance(data, str | Path) and kind_of(data) == "pla":
        cubes = sampled_rows(data).cubes
        with inside(data):
            return as_vectors(cubes, len(network.inputs))
    tests = tuple(Test(column=i, above=0.5) for i in range(len(network.inputs)))
    return encoded(Encoding(columns=network.inputs, inputs=tests), data, only_bits=True)


def encoded(encoding: Encoding, data: Any, only_bits: bool = False) -> np.ndarray:
    is_file = isinstance(data, str | Path)
    frame = _read_frame(data, encoding) if is_file else as_frame(data)
    with inside(data if is_file else "data"):
        if frame.shape[1] == encoding.width + 1:
            frame = _without_label(frame, encoding)
        if only_bits:
            for cells in encoding.find(frame, range(encoding.width)):
                for row in np.flatnonzero(~np.isin(numbers_in(cells), (0, 1)))[:1]:
                    raise InputError(
                        f"{place_of(cells, row)}: must be 0 or 1, as the network has no encoding"
                    )
        return encoding.encode(frame)


def _read_frame(path: str | Path, encoding: Encoding) -> pd.DataFrame:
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
    if names and encoding.columns:
        return frame
    if names:
        return frame.drop(columns=[name for name in names if name_key(name) in LABEL_NAMES][:1])
    if encoding.label_position is None:
        return frame
    return frame.drop(columns=frame.columns[encoding.label_position])
