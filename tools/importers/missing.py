"""What XGBoost took for a missing value, which its files do not record.

They do record how much of the training rows reached each leaf. Rows that are read under another
convention fill the leaves in other proportions.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import xlogy

from modpla.chip.errors import InputError
from modpla.chip.fields import as_number
from modpla.tools.importers.ensemble import Ensemble
from modpla.tools.importers.rounding import Rounder
from modpla.tools.importers.samples import read_rows
from modpla.tools.importers.xgboost import Booster

# Later trees weigh each row by its error, so their covers say less about counts.
COMPARED_TREES = 10
MOST_ROWS = 5000
SUSPECTS = 3  # of the columns' extreme values, the commonest
CLEAR_RATIO, CLEAR_MARGIN = 2, 5  # by which another convention's misfit must be lower


def set_missing(booster: Booster, missing: float | None, data: Any, is_stated: bool) -> None:
    """Give the model this convention, unless the rows contradict it.

    `is_stated` says that the user chose it, in which case NaN is never doubted.
    """
    ensemble = booster.ensemble
    is_nan = missing is None or missing != missing
    ensemble.missing = None if is_nan else as_number(missing, "missing")
    ensemble.remarks.append(f"Taken as missing: {'only NaN' if is_nan else f'{missing:g} and NaN'}")
    if not is_stated and is_nan:
        ensemble.remarks[-1] += "; give --missing if XGBoost was told another, or 0 for sparse rows"
    if data is None or (is_stated and is_nan) or not ensemble.tests():
        return
    rows = read_rows(ensemble, data, ensemble.cuts())
    rows = rows[:: -(-len(rows) // MOST_ROWS)]
    numeric = [column for column in ensemble.cuts() if column not in ensemble.categories]
    # A split learns its default direction from missing values; without any, all are alike.
    directions = {test.missing for test in ensemble.tests() if test.above is not None}
    lacks_gaps = is_nan and len(directions) == 2 and not np.isnan(rows[:, numeric]).any()
    misfit = _misfit(booster, ensemble.missing, rows)
    for rival in _suspects(ensemble, rows[:, numeric]) if is_nan else [None]:
        other = _misfit(booster, rival, rows)
        if CLEAR_RATIO * other + CLEAR_MARGIN < misfit or (lacks_gaps and other < misfit):
            raise InputError(_advice(rival))


def _suspects(ensemble: Ensemble, numbers: np.ndarray) -> list[float | None]:
    """0, and the extreme values that recur, unless a threshold shows that they were values."""
    ends = np.concatenate([np.fmin.reduce(numbers), np.fmax.reduce(numbers)])
    values, counts = np.unique(numbers[np.isin(numbers, ends)], return_counts=True)
    recurring = [v for n, v in sorted(zip(-counts, values.tolist(), strict=True)) if n < -1]
    cuts = np.array([cut for cuts in ensemble.cuts().values() for cut in cuts], np.float32)
    thresholds = np.nextafter(cuts, np.inf)
    suspects = dict.fromkeys([0.0, *recurring[:SUSPECTS]])
    return [v for v in suspects if abs(v) < 1e38 and np.float32(v) not in thresholds]


def _misfit(booster: Booster, missing: float | None, rows: np.ndarray) -> float:
    """The G statistic of the leaves' counts against their covers, averaged over the first trees."""
    groups = booster.ensemble.groups[:COMPARED_TREES]
    rounder = Rounder(replace(booster.ensemble, groups=groups, missing=missing))
    counts = np.diff(rounder.firings(rows).indptr)
    total = 0.0
    for span, covers in zip(rounder.groups, booster.covers, strict=False):
        shares = (covers / (covers.sum() or 1)).clip(min=1e-9)
        total += 2 * xlogy(counts[span], counts[span] / (len(rows) * shares)).sum()
    return total / len(groups)


def _advice(rival: float | None) -> str:
    if rival is None:
        return (
            "the rows fill the leaves as in training only if NaN alone is missing; "
            "give --missing nan, and rows that are not sparse"
        )
    cause = "on a sparse matrix, or with missing=0" if rival == 0 else f"with missing={rival:g}"
    return (
        f"the splits and the rows suggest that the model was fitted {cause}, which XGBoost does "
        f"not save; give --missing {rival:.9g} if it was, and --missing nan if not"
    )
