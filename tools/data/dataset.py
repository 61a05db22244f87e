"""Labelled samples from a table, a NumPy file or a sampled PLA file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.network import MOST_INPUTS, MOST_OUTPUTS
from modpla.tools.data import arrays, pla
from modpla.tools.data.cells import category_of, distinct, name_key, number_in, usual_spellings
from modpla.tools.data.encoding import numbers_in
from modpla.tools.data.table import read_table

LABEL_NAMES = ("class", "label", "target", "y")
TRAINING_ARRAYS = ("x_train", "train_images", "x", "images", "data", "features", "arr_0")
TRAINING_LABELS = ("y_train", "train_labels", "y", "labels", "target", "label", "arr_1")
TEST_ARRAYS = ("x_test", "test_images")
UNKNOWN = -1


@dataclass(frozen=True)
class Dataset:
    features: pd.DataFrame
    targets: np.ndarray  # samples by outputs: an index into `labels`, or UNKNOWN
    labels: Sequence[Any]
    label_position: int | None = None  # among the columns of the table it came from
    image_shape: tuple[int, ...] = ()
    output_names: Sequence[str] = ()  # only of a Boolean function, whose inputs are bits already

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: np.ndarray) -> "Dataset":
        return replace(self, features=self.features.iloc[rows], targets=self.targets[rows])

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
        return replace(self, features=pd.DataFrame(pixels), image_shape=tuple(shape))

    def images(self) -> np.ndarray:
        return np.ascontiguousarray(self.features.to_numpy()).reshape(-1, *self.image_shape)


def head_of(path: str | Path) -> bytes:
    """The start of a file. A pipe can be read only once, so it is not looked into."""
    if Path(path).exists() and not Path(path).is_file():
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(1 << 16)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def kind_of(path: str | Path) -> str:
    """`numpy`, `pla` or `table`, by the name or else the contents."""
    head = head_of(path)
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: spreadsheets are not read; save the sheet as CSV")
    if head.startswith(arrays.MAGIC):
        return "numpy"
    return "pla" if suffix in (".pla", ".esop") or pla.looks_like_pla(head) else "table"


def read_dataset(path: str | Path, label: str | None = None) -> tuple[Dataset, Dataset | None]:
    """The file's training samples, and its test samples if it keeps any apart."""
    kind = kind_of(path)
    if kind == "pla":
        return _from_pla(path), None
    if kind == "table":
        frame = read_table(path, [label] if label else [])
        with inside(path):
            name = _label_column(frame, label)
            position, labels = frame.columns.get_loc(name), frame.pop(name)
            if not isinstance(name, str):
                frame.columns = range(frame.shape[1])
            return as_dataset(frame, labels, position), None
    found = arrays.read_arrays(path)
    with inside(path):
        features = arrays.pick(found, *TRAINING_ARRAYS)
        labels = arrays.pick(found, *([label.lower()] if label else TRAINING_LABELS))
        if features is None or labels is None:
            raise InputError(
                f"needs arrays x and {label or 'y'}, or x_train and y_train, "
                f"but has {', '.join(found) or 'none'}"
            )
        tests = arrays.pick(found, *TEST_ARRAYS), arrays.pick(found, "y_test", "test_labels")
        has_tests = all(array is not None for array in tests)
        return as_dataset(features, labels), as_dataset(*tests) if has_tests else None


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


def as_dataset(features: Any, labels: Any, label_position: int | None = None) -> Dataset:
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
    targets, names = _classes(pd.Series(labels.ravel()))
    samples = Dataset(frame, targets[:, None], names, label_position)
    return samples.as_images(shape) if is_image else samples


def saved_labels(labels: Any) -> list[Any]:
    """The labels as values that JSON can hold."""
    plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
    return [label if isinstance(label, str | int | float) else str(label) for label in plain]


def label_key(label: Any) -> str:
    """Some files end each row with a full stop."""
    text = category_of(label) or str(label).strip()
    return text.removesuffix(".") or text


def _classes(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each sample's class and the sorted labels. Only an empty cell or `?` is no label."""
    codes, values = distinct(cells)
    texts = ["" if value == "?" else label_key(value) for value in values]
    counts = np.bincount(codes, minlength=len(values)).tolist()
    usual = usual_spellings(zip(texts, counts, strict=True))
    # A label is printed as it is most often written.
    by_count = np.argsort(counts, kind="stable")
    written = {texts[k]: values[k] for k in by_count if usual[texts[k]] == texts[k] != ""}
    if len(written) > min(MOST_OUTPUTS, max(20, len(cells) // 2)):
        raise InputError(
            f"the label has {len(written):,} different values in {len(cells):,} rows, but it must "
            f"be one of at most {MOST_OUTPUTS:,} classes that recur; is it the right column?"
        )
    numbers = {text: number_in(text) for text in written}
    is_numeric = all(number is not None and number == number for number in numbers.values())
    order = sorted(
        written, key=lambda text: (numbers[text] if is_numeric else 0, text.casefold(), text)
    )
    index = {text: k for k, text in enumerate(order)}
    targets = np.array([index.get(usual[text], UNKNOWN) for text in texts])[codes]
    return targets, saved_labels(written[text] for text in order)


def _label_column(frame: pd.DataFrame, label: str | None) -> Any:
    if label in frame.columns:
        return label
    names = {name_key(name): name for name in frame.columns if isinstance(name, str)}
    if label is None:
        return next((names[name] for name in LABEL_NAMES if name in names), frame.columns[-1])
    if name_key(label) in names:
        return names[name_key(label)]
    if label.isdecimal() and 1 <= int(label[:9]) <= frame.shape[1]:
        return frame.columns[int(label) - 1]
    listed = ", ".join(list(names.values())[:12]) + ", ..." * (len(names) > 12)
    raise InputError(
        f"there is no column {label!r}; "
        + (f"the columns are {listed}" if names else "with no header, give its number, from 1")
    )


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
