"""What XGBoost's files do not record: its missing value and, before 3.1, its categories' names.

They do record how much of the training rows reached each leaf. Rows that are read under another
convention fill the leaves in other proportions.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import xlogy

from modpla.chip.errors import InputError
from modpla.chip.fields import as_number
from modpla.tools.importers.ensemble import Ensemble
from modpla.tools.importers.rounding import Rounder
from modpla.tools.importers.samples import LARGEST, read_rows
from modpla.tools.importers.xgboost import Booster

# Later trees weigh each row by its error, so their covers say less about counts.
COMPARED_TREES = 10
MOST_ROWS = 5000
USUAL = (0.0, -1.0)  # marks for a missing value that need not stand out
SUSPECTS = 3  # other values that are tried
CLEAR_RATIO, CLEAR_MARGIN = 2, 5  # by which another convention's misfit must be lower


def settle_conventions(booster: Booster, missing: float | None, data: Any, is_stated: bool) -> None:
    """Give the model this missing value, and refuse rows that contradict it or its codes.

    `is_stated` says that the user chose it, in which case NaN is never doubted.
    """
    ensemble = booster.ensemble
    is_nan = missing is None or missing != missing
    ensemble.missing = None if is_nan else as_number(missing, "missing")
    ensemble.remarks.append(f"Taken as missing: {'only NaN' if is_nan else f'{missing:g} and NaN'}")
    if not is_stated and is_nan:
        ensemble.remarks[-1] += "; give --missing if XGBoost was told another, or 0 for sparse rows"
    if data is None or not ensemble.tests():
        return
    rows = read_rows(ensemble, data, ensemble.cuts())
    rows = rows[:: -(-len(rows) // MOST_ROWS)]
    _refuse_names_for_codes(booster, rows)
    if is_stated and is_nan:
        return
    numeric = [column for column in ensemble.cuts() if column not in ensemble.categories]
    # A split learns its default direction from missing values; without any, all are alike.
    directions = {test.missing for test in ensemble.tests() if test.above is not None}
    lacks_gaps = is_nan and len(directions) == 2 and not np.isnan(rows[:, numeric]).any()
    sentinels = _sentinels(rows[:, numeric]) if is_nan else []
    rivals = _never_thresholds(ensemble, [*USUAL, *sentinels]) if is_nan else [None]
    misfit = _misfit(booster, ensemble.missing, rows)
    others = {rival: _misfit(booster, rival, rows) for rival in rivals}
    for rival, other in sorted(others.items(), key=lambda pair: pair[1]):
        is_likely = other < misfit or (rival in sentinels and other != misfit)
        if CLEAR_RATIO * other + CLEAR_MARGIN < misfit or (lacks_gaps and is_likely):
            raise InputError(_advice(rival))


def _refuse_names_for_codes(booster: Booster, rows: np.ndarray) -> None:
    """Categories that are numbers themselves, such as 10, 20 and 30, could pass for codes."""
    ensemble, ranked = booster.ensemble, rows.copy()
    for column in ensemble.unnamed:
        is_present = ~np.isnan(rows[:, column])
        ranked[is_present, column] = np.unique(rows[is_present, column], return_inverse=True)[1]
    if ensemble.unnamed:
        as_given, as_ranks = (_misfit(booster, ensemble.missing, r) for r in (rows, ranked))
        if CLEAR_RATIO * as_ranks + CLEAR_MARGIN < as_given:
            raise InputError(
                "the rows seem to hold categories, but the model knows only their codes from 0; "
                "give the codes, or fit it with XGBoost 3.1 or later, which saves the names"
            )


def _sentinels(numbers: np.ndarray) -> list[float]:
    """The commonest values that recur and stand apart from the rest of their columns."""
    found: Counter[float] = Counter()
    for column in numbers.T:
        values, counts = np.unique(column[abs(column) < LARGEST], return_counts=True)
        if len(values) > 2:
            if values[0] < 0 <= values[1] or values[1] - values[0] > values[-1] - values[1]:
                found[float(values[0])] += int(counts[0])
            if values[-1] - values[-2] > values[-2] - values[0]:
                found[float(values[-1])] += int(counts[-1])
    return [value for value, count in found.most_common(SUSPECTS) if count > 1]


def _never_thresholds(ensemble: Ensemble, values: list[float]) -> list[float | None]:
    """XGBoost's thresholds are values that it saw, and so did not take for missing."""
    cuts = np.array([cut for cuts in ensemble.cuts().values() for cut in cuts], np.float32)
    thresholds = np.nextafter(cuts, np.inf)
    return [value for value in values if np.float32(value) not in thresholds]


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
