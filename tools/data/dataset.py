"""Labelled samples from a table, a NumPy file or a sampled PLA file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside, refuse
from modpla.chip.network import MOST_INPUTS
from modpla.tools.data import arrays, pla
from modpla.tools.data.cells import place_of, title_of
from modpla.tools.data.columns import Columns, column_named, label_column, sort_columns
from modpla.tools.data.decimals import is_number, make_plain
from modpla.tools.data.encoding import numbers_in
from modpla.tools.data.formats import kind_of, read_table
from modpla.tools.data.header import counts_columns, looks_like_header
from modpla.tools.data.labels import UNKNOWN, amounts_in, classes_in
from modpla.tools.data.table_file import TableFile, as_table_file

TASKS = ("classification", "regression")
TRAINING_ARRAYS = ("x_train", "train_images", "x", "images", "data", "features", "arr_0")
TRAINING_LABELS = ("y_train", "train_labels", "y", "labels", "target", "label", "arr_1")
TEST_ARRAYS = ("x_test", "test_images")


@dataclass(frozen=True)
class Dataset:
    features: pd.DataFrame
    # Samples by outputs: an index into `labels`, or UNKNOWN. For a regression: a float, or NaN.
    targets: np.ndarray
    labels: Sequence[Any]
    label_position: int | None = None  # among the columns of the table it came from
    image_shape: tuple[int, ...] = ()
    output_names: Sequence[str] = ()  # only of a Boolean function, whose inputs are bits already
    weights: np.ndarray | None = None
    columns: Columns | None = None  # if they are known already
    label_name: str = ""

    def __len__(self) -> int:
        return len(self.features)

    @property
    def is_regression(self) -> bool:
        return self.targets.dtype.kind == "f"

    @property
    def is_labelled(self) -> np.ndarray:
        return (~np.isnan(self.targets) if self.is_regression else self.targets != UNKNOWN).any(1)

    def take(self, rows: np.ndarray) -> "Dataset":
        weights = None if self.weights is None else self.weights[rows]
        features, targets = self.features.iloc[rows], self.targets[rows]
        return replace(self, features=features, targets=targets, weights=weights)

    def as_images(self, shape: Sequence[int]) -> "Dataset":
        """The same samples, with each row taken as an image of this height, width and depth."""
        width = self.features.shape[1]
        if self.output_names:
            raise InputError("the inputs of a PLA file are bits already, and take no image shape")
        if len(shape) not in (2, 3) or min(shape) < 1 or prod(shape) != width:
            raise InputError(
                f"an image shape must be 2 or 3 sizes whose product is {width}, the length of a "
                f"row, but is {' x '.join(map(str, shape))}"
            )
        if shape[0] == 1 and is_transposed(self.features, shape):
            found = " x ".join(map(str, self.features.attrs["shape"]))
            raise InputError(f"a signal needs its channels on the last axis, but each is {found}")
        pixels = self.features.to_numpy()
        if pixels.dtype.kind not in "biuf":
            pixels = np.column_stack([numbers_in(cells) for _, cells in self.features.items()])
        if not -1e30 < float(pixels.min(initial=0)) <= float(pixels.max(initial=0)) < 1e30:
            raise InputError("images must hold only finite numbers, between -1e30 and 1e30")
        features = as_frame(pixels.reshape(len(pixels), *shape))
        return replace(self, features=features, image_shape=tuple(shape))

    def images(self) -> np.ndarray:
        return np.ascontiguousarray(self.features.to_numpy()).reshape(-1, *self.image_shape)


def read_dataset(
    path: str | os.PathLike, label: str | None = None, task: str | None = None
) -> tuple[Dataset, Dataset | None]:
    """The file's training samples, and its test samples if it keeps any apart."""
    kind, table = kind_of(path), as_table_file(path)
    if kind == "pla":
        if task == "regression":
            raise InputError(f"{path}: a PLA file's outputs are bits, and make no regression")
        return _from_pla(Path(path)), None
    if kind == "table":
        frame = read_table(replace(table, empty_rows=False), partial(looks_like_header, label))
        with inside(path):
            return _from_table(frame, table, label, task), None
    found = arrays.read_arrays(Path(path))
    with inside(path):
        features = arrays.pick(found, *TRAINING_ARRAYS)
        labels = arrays.pick(found, *([label.lower()] if label else TRAINING_LABELS))
        if features is None or labels is None:
            raise InputError(
                f"needs arrays x and {label or 'y'}, or x_train and y_train, "
                f"but has {', '.join(found) or 'none'}"
            )
        if table.ignore or table.categorical or table.numeric or table.missing:
            raise InputError("--ignore, --categorical, --numeric and --missing are for tables")
        weights = found.get((table.sample_weight or "").lower())
        if table.sample_weight and weights is None:
            raise InputError(f"there is no array {table.sample_weight!r}")
        samples = as_dataset(features, labels, task=task, sample_weight=weights)
        tests = arrays.pick(found, *TEST_ARRAYS), arrays.pick(found, "y_test", "test_labels")
        has_tests = all(array is not None for array in tests)
        return samples, as_dataset(*tests, task=task or TASKS[0]) if has_tests else None


def _from_table(
    frame: pd.DataFrame, table: TableFile, label: str | None, task: str | None
) -> Dataset:
    ignore, categorical, numeric = (
        {column_named(frame, name) for name in names}
        for names in (table.ignore, table.categorical, table.numeric)
    )
    weight = [column_named(frame, table.sample_weight)] if table.sample_weight else []
    candidates = frame.drop(columns=[*ignore, *weight])
    if candidates.shape[1] < 2:
        raise InputError("there must be at least one column beside the label")
    name = column_named(frame, label) if label else label_column(candidates, task == "regression")
    features = frame.columns.drop(name)
    columns = sort_columns(frame[features], {*ignore, *weight}, categorical, numeric)
    numbers = features.delete([*columns.categorical, *columns.ignored])
    has_numbers = all(map(is_number, frame[name].unique()))
    frame, decimal = make_plain(frame, [*numbers, *weight, *[name] * has_numbers], table.decimal)
    position, labels = frame.columns.get_loc(name), frame.pop(name)
    weights = _checked_weights(frame[weight[0]]) if weight else None
    if not isinstance(name, str) or counts_columns(frame.columns):
        frame.columns = range(frame.shape[1])
    return replace(
        labelled(frame, labels, task),
        label_position=position,
        weights=weights,
        columns=replace(columns, missing=tuple(table.missing), decimal=decimal),
        label_name=name if isinstance(name, str) else "",
    )


def as_frame(features: Any) -> pd.DataFrame:
    """A table with one row for each sample. Images are laid out row by row."""
    if isinstance(features, pd.DataFrame):
        return features
    array = features.toarray() if hasattr(features, "nnz") else np.asarray(features)  # sparse rows
    if array.dtype.names:
        return pd.DataFrame(array.ravel())
    if array.ndim < 2 or array.dtype.kind not in "biufUO":
        raise InputError(f"samples must be rows or images, but are {array.dtype} {array.shape}")
    if (width := prod(array.shape[1:])) > MOST_INPUTS:
        raise InputError(f"a sample has {width:,} values, but the limit is {MOST_INPUTS:,}")
    frame = pd.DataFrame(array.reshape(len(array), width))
    frame.attrs["shape"] = array.shape[1:]
    return frame


def is_transposed(rows: pd.DataFrame, shape: Sequence[int]) -> bool:
    """Whether the rows were arrays of several axes, and those are not the ones of `shape`."""
    axes = [size for size in rows.attrs.get("shape", ()) if size > 1]
    return len(axes) > 1 and axes != [size for size in shape if size > 1]


def as_dataset(
    features: Any, labels: Any, *, task: str | None = None, sample_weight: Any = None
) -> Dataset:
    """Samples from a DataFrame, rows or images, and a label for each."""
    frame, shape = as_frame(features), np.shape(features)[1:]
    labels = np.asarray(labels)
    is_table = labels.ndim == 2 and labels.shape[1] > 1 and labels.dtype.kind in "biuf"
    if is_table and np.isin(labels, (0, 1)).all():
        labels = labels.argmax(axis=1) if (labels.sum(axis=1) == 1).all() else labels
    if labels.shape not in ((len(frame),), (len(frame), 1)) or labels.dtype.kind not in "biufUSO":
        raise InputError(f"{len(frame)} samples need one label each, not {labels.shape} of them")
    if frame.empty:
        raise InputError("there must be at least one sample, and one column beside the label")
    if len(shape) == 3 and shape[0] == 1:  # one channel, put first
        shape = shape[1:]
    is_image = len(shape) in (2, 3) and min(shape[:2]) >= 4 and frame.dtypes.iloc[0].kind in "biuf"
    labels = labels.astype(str) if labels.dtype.kind == "S" else labels
    samples = labelled(frame, pd.Series(labels.ravel(), name="label"), task)
    if sample_weight is not None:
        samples = replace(samples, weights=sample_weights(sample_weight, len(frame)))
    return samples.as_images(shape) if is_image else samples


def sample_weights(values: Any, count: int) -> np.ndarray:
    if (shape := np.asarray(values).shape) != (count,):
        raise InputError(f"{count} samples need one weight each, not {shape} of them")
    return _checked_weights(pd.Series(np.asarray(values), name="sample_weight"))


def labelled(frame: pd.DataFrame, labels: pd.Series, task: str | None) -> Dataset:
    if task not in (None, *TASKS):
        refuse("task", f"must be {' or '.join(TASKS)}", task)
    if task == "regression":
        return Dataset(frame, amounts_in(labels)[:, None], ())
    with inside(f"column {title_of(labels)}"):
        targets, names = classes_in(labels, is_certain=task is not None)
    return Dataset(frame, targets[:, None], names)


def _checked_weights(cells: pd.Series) -> np.ndarray:
    weights = numbers_in(cells)
    for row in np.flatnonzero(~((weights >= 0) & (weights < 1e30)))[:1]:
        raise InputError(f"{place_of(cells, row)}: a weight must be a number from 0 up")
    if not weights.any():
        raise InputError("the sample weights are all zero")
    return weights


def sampled_rows(path: str | Path) -> pla.Pla:
    """A PLA file in which each cube is one sample."""
    cover = pla.read_pla(path)
    for cube in np.flatnonzero((cover.cubes == pla.DASH).any(axis=1))[:1]:
        raise InputError(
            f"{path}: line {cover.lines[cube]}: a sample needs 0 or 1 for every input; "
            "`modpla convert` takes a function that is given by cubes"
        )
    return cover


def _from_pla(path: str | Path) -> Dataset:
    cover = sampled_rows(path)
    if cover.kind == "esop" or not len(cover.cubes):
        raise InputError(f"{path}: has no samples; `modpla convert` takes other PLA files")
    targets = np.where(cover.values <= pla.ONE, cover.values.astype(np.int64), UNKNOWN)
    frame = pd.DataFrame(cover.cubes, columns=list(cover.input_names))
    return Dataset(frame, targets, (0, 1), output_names=cover.output_names)
