"""Folds the steps that prepare a scikit-learn model's features into the model.

Each feature must come from one raw column. The steps' types say which, and what they do to a value
is found by running them, so that even their rounding is kept.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from modpla.chip.errors import InputError
from modpla.tools.data.encoding import Test
from modpla.tools.importers.boosters import refusals_of
from modpla.tools.importers.ensemble import Ensemble
from modpla.tools.importers.samples import LARGEST, raw_frame
from modpla.tools.importers.scikit_trees import present

ONE_TO_ONE = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    SimpleImputer,
)
ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder)
SIGN = np.uint64(2**63)


def model_input(
    rows: np.ndarray, columns: Any, categories: dict[int, list[Any]], dtype: type = float
) -> Any:
    """The rows as scikit-learn takes them. The code after a column's last is an unknown one."""
    frame = pd.DataFrame(rows.astype(dtype))
    for column, values in categories.items():
        is_text = any(isinstance(value, str) for value in values)
        unknown = "?" + max(map(str, values), key=len) if is_text else max(values, default=0) + 1
        codes = np.nan_to_num(rows[:, column], nan=-1).astype(int)
        table = np.array([*values, unknown, np.nan], object if is_text else float)
        frame[column] = pd.Series(table[codes], dtype=table.dtype)
    return frame.to_numpy() if isinstance(columns, int) else frame.set_axis(columns, axis=1)


class Preparation:
    """The steps of a pipeline before its model."""

    def __init__(self, steps: Pipeline, columns: list[str] | int, float32: bool) -> None:
        self._steps, self._columns = steps, columns
        self._width = columns if isinstance(columns, int) else len(columns)
        self.dtype = np.float32 if float32 else float
        self.categories: dict[int, list[Any]] = {}
        self._sources = self._sources_after(steps, list(range(self._width)))

    def transform(self, data: Any) -> Any:
        with refusals_of("The pipeline"):
            return self._steps.transform(data)

    def is_sparse(self) -> bool:
        origin = model_input(np.zeros((1, self._width)), self._columns, self.categories)
        return hasattr(self.transform(origin), "nnz")

    def fold_into(self, model: Ensemble) -> Ensemble:
        """The model of the raw columns."""
        if len(self._sources) != model.width:
            raise InputError("a step adds or drops columns by its data; remove the empty columns")
        raw = Ensemble(self._columns, model.bias, model.task, keeps_columns=False)
        raw.float32 = self.dtype is np.float32
        for column, values in self.categories.items():
            raw.name_categories(column, values)
        tables = self._category_tables()
        if model.slopes is None:
            raw.groups = model.retested(self._raw_tests(model, raw, tables)).groups
        else:
            self._fold_slopes(model.slopes, raw, tables)
        return raw

    def _sources_after(self, step: Any, sources: list[int]) -> list[int]:
        """The raw column of each of the step's outputs, from those of its inputs."""
        is_identity = isinstance(step, preprocessing.FunctionTransformer) and step.func is None
        if step is None or step == "passthrough" or is_identity:
            return sources
        if isinstance(step, Pipeline):
            for _, inner in step.steps:
                sources = self._sources_after(inner, sources)
            return sources
        if isinstance(step, ColumnTransformer):
            outputs = []
            for name, inner, _ in step.transformers_:
                chosen = [sources[i] for i in step._transformer_to_input_indices[name]]
                outputs += self._sources_after(inner, chosen) if chosen and inner != "drop" else []
            return outputs
        if isinstance(step, SelectorMixin):
            return [sources[i] for i in step.get_support(indices=True)]
        if isinstance(step, ENCODERS):
            self.categories |= dict(zip(sources, map(present, step.categories_), strict=True))
            return np.repeat(sources, getattr(step, "_n_features_outs", 1)).tolist()
        if isinstance(step, ONE_TO_ONE):
            if getattr(step, "add_indicator", False) or getattr(step, "clip", False):
                raise InputError(
                    f"{type(step).__name__} is read only without add_indicator or clip"
                )
            if not pd.isna(getattr(step, "missing_values", None)):
                raise InputError("SimpleImputer is read only where NaN is the missing value")
            return sources
        raise InputError(
            f"the pipeline's {type(step).__name__} is not read; linear scalers, SimpleImputer, "
            "category encoders, feature selectors and ColumnTransformer are. Convert the last "
            "step alone, and prepare its features off the chip"
        )

    def _features(self, rows: np.ndarray) -> np.ndarray:
        found = self.transform(model_input(rows, self._columns, self.categories, self.dtype))
        return np.asarray(found.toarray() if hasattr(found, "nnz") else found, float)

    def _features_of(self, values: dict[int, float]) -> np.ndarray:
        """One row's. The columns that a step refuses with their value here keep the value 0."""
        row = np.zeros((1, self._width))
        row[0, list(values)] = list(values.values())
        try:
            return self._features(row)[0]
        except InputError:
            if len(values) <= 1:
                return self._features(np.zeros_like(row))[0]
        alone = {column: self._features_of({column: value}) for column, value in values.items()}
        other = self._features_of({})
        return np.array([alone.get(source, other)[f] for f, source in enumerate(self._sources)])

    def _category_tables(self) -> np.ndarray:
        """The features for each code from 0 up, then an unknown one, then missing values."""
        counts = {column: len(values) for column, values in self.categories.items()}
        rows = np.zeros((max(counts.values(), default=1), self._width))
        for column, count in counts.items():
            rows[:count, column] = range(count)
        gaps = dict.fromkeys(self._sources, np.nan)
        return np.vstack(
            [self._features(rows), self._features_of({**counts}), self._features_of(gaps)]
        )

    def _raw_tests(
        self, model: Ensemble, raw: Ensemble, tables: np.ndarray
    ) -> dict[Test, tuple[Test, bool]]:
        tests = model.tests()
        if any(self._sources[feature] not in raw.categories for feature in model.categories) or (
            model.categories.keys() - model.unnamed
        ):
            raise InputError("categories are read in the pipeline or in its model, but not in both")
        outcomes = model.encoding_of(tests).encode(raw_frame(model, tables)).astype(bool)
        numeric = [t for t in tests if self._sources[t.column] not in raw.categories]
        if (model.missing is not None and numeric) or any(t.zero_is_missing for t in numeric):
            raise InputError(
                "the model takes a prepared value of 0, or another, for missing; "
                "fit it with NaN for missing, on dense features (sparse_threshold=0)"
            )
        cuts = self._raw_cuts([test for test in numeric if test.above is not None], model.float32)
        new = {}
        for test, (*by_code, unknown, missing) in zip(tests, outcomes.T.tolist(), strict=True):
            column = self._sources[test.column]
            if column in raw.categories:
                codes = [code for code, bit in enumerate(by_code) if bit != unknown]
                new[test] = raw.among(column, codes, missing != unknown), unknown
            else:
                new[test] = Test(column=column, above=cuts.get(test), missing=missing), False
        return new

    def _raw_cuts(self, tests: list[Test], float32: bool) -> dict[Test, float]:
        """For each test, the largest raw value that fails it, by bisection of all doubles."""
        features = np.array([test.column for test in tests], int)
        columns = np.array(self._sources)[features]
        # Tests of different columns share a row.
        lines = pd.Series(columns).groupby(columns).cumcount().to_numpy()
        rows = np.zeros((lines.max(initial=0) + 1, self._width))
        above = np.array([test.above for test in tests], float)
        low, high = (_rank(np.full(len(tests), end)) for end in (-(LARGEST**0.75), LARGEST**0.75))
        while (high - low > 1).any():
            middle = low + (high - low) // 2
            rows[lines, columns] = _unrank(middle)
            values = self._features(rows)[lines, features]
            passes = (values.astype(np.float32) if float32 else values) > above
            low, high = np.where(passes, low, middle), np.where(passes, middle, high)
        cuts = _unrank(low).astype(self.dtype)
        return dict(zip(tests, cuts.tolist(), strict=True))

    def _fold_slopes(self, slopes: np.ndarray, raw: Ensemble, tables: np.ndarray) -> None:
        def by_column(features: np.ndarray) -> np.ndarray:
            scores = np.zeros((self._width, slopes.shape[1]))
            np.add.at(scores, self._sources, features[:, None] * slopes)
            return scores

        numeric = sorted(set(self._sources) - self.categories.keys())
        *by_code, base, gap = map(by_column, tables)  # at the base, numbers are 0
        raw.bias = raw.bias + base.sum(axis=0)
        far = 2.0**20  # so that the slope loses no digits to a scaler's offset
        raw.slopes = np.zeros_like(base)
        distant = by_column(self._features_of(dict.fromkeys(numeric, far)))
        raw.slopes[numeric] = (distant - base)[numeric] / far
        for column in sorted(set(self._sources)):
            codes = range(len(self.categories.get(column, ())))
            tests = {raw.among(column, [code]): by_code[code] for code in codes}
            if np.isfinite(gap[column]).all():
                tests[Test(column=column, missing=True)] = gap
            for test, scores in tests.items():
                if (weights := scores[column] - base[column]).any():
                    raw.groups.append([({test: True}, weights)])
        raw.slopes = raw.slopes if numeric else None


def _rank(numbers: np.ndarray) -> np.ndarray:
    """Integers that ascend as these doubles do, with none left out."""
    bits = numbers.view(np.uint64)
    return np.where(bits & SIGN, ~bits, bits | SIGN)


def _unrank(ranks: np.ndarray) -> np.ndarray:
    return np.where(ranks & SIGN, ranks ^ SIGN, ~ranks).view(float)
