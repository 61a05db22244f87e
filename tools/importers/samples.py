"""Rows to try a model on, as a matrix of numbers and category codes with NaN in the gaps."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.tools.data.encoding import Test, numbers_in
from modpla.tools.data.rows import feature_frame
from modpla.tools.importers.ensemble import Ensemble

MOST_CELLS = 20_000_000  # in made-up rows
LARGEST = 1e30  # fits single precision


def read_rows(ensemble: Ensemble, data: Any, columns: Iterable[int]) -> np.ndarray:
    """These columns of a file, DataFrame or array. The others are 0."""
    wanted = list(columns)
    encoding = ensemble.encoding_of(Test(column=column) for column in wanted)
    frame = feature_frame(encoding, data)
    rows = np.zeros((len(frame), ensemble.width), order="F")
    with inside(data if isinstance(data, str | PathLike) else "data"):
        if not len(frame):
            raise InputError("there are no rows to measure the agreement on")
        for column, cells in zip(wanted, encoding.find(frame, wanted), strict=True):
            if column in ensemble.categories and column not in ensemble.unnamed:
                places, names = encoding.categories_in(column, cells)
                codes = [ensemble.categories[column].get(name, np.nan) for name in names]
                rows[:, column] = np.array(codes)[places]
            else:
                rows[:, column] = numbers_in(cells)
    return rows


def raw_frame(ensemble: Ensemble, rows: np.ndarray) -> pd.DataFrame:
    """The rows as a user would give them, with names in place of codes."""
    frame = pd.DataFrame(rows)
    for column in ensemble.categories.keys() - ensemble.unnamed:
        codes = np.nan_to_num(rows[:, column], nan=-1).astype(int)
        frame[column] = pd.Categorical.from_codes(codes, list(ensemble.categories[column]))
    return frame


def crosses(rows: np.ndarray, count: int) -> np.ndarray:
    """Rows in which a quarter of the values come from another row."""
    random = np.random.default_rng(0)
    count = min(count, MOST_CELLS // rows.shape[1])
    pairs = rows[random.integers(len(rows), size=(2, count))]
    is_swapped = random.integers(4, size=(count, rows.shape[1]), dtype=np.uint8) == 0
    np.copyto(pairs[0], pairs[1], where=is_swapped)
    return pairs[0]


def random_rows(ensemble: Ensemble, count: int, gaps: float = 0) -> np.ndarray:
    """Values on either side of the splits. A share `gaps` of them is missing."""
    random = np.random.default_rng(0)
    rows = np.zeros((min(count, MOST_CELLS // ensemble.width), ensemble.width), order="F")
    for column, cuts in ensemble.cuts().items():
        if ensemble.only_bits:
            values = np.array([0, 1])
        elif column in ensemble.categories:
            codes = list(ensemble.categories[column].values())
            values = np.array(codes + [max(codes, default=-1) + 1] * (column in ensemble.unnamed))
        elif cuts:
            at = np.unique(cuts).clip(-LARGEST, LARGEST)
            at = at.astype(np.float32) if ensemble.float32 else at
            values = np.concatenate([at, np.nextafter(at, np.inf), at[:1] - 1, at[-1:] + 1])
        else:
            values = random.normal(size=len(rows))
        rows[:, column] = random.choice(values, len(rows))
        if gaps and not ensemble.only_bits:
            marks = [np.nan] if ensemble.missing is None else [np.nan, ensemble.missing]
            is_gap = random.random(len(rows)) < gaps
            rows[is_gap, column] = random.choice(marks, is_gap.sum())
    return rows
