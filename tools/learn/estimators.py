"""The trainer as a scikit-learn classifier and regressor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from modpla.chip.reference import evaluate
from modpla.tools.data.columns import sort_columns
from modpla.tools.data.dataset import Dataset, sample_weights
from modpla.tools.data.labels import saved_labels
from modpla.tools.data.rows import encode_rows, predict
from modpla.tools.data.scores import class_scores
from modpla.tools.learn.settings import TrainOptions
from modpla.tools.learn.training import train

FEW_SAMPLES = 200  # up to this total, whole weights count as so many copies of a sample


class _Estimator(BaseEstimator):
    """After `fit`, `network_` is ready for `build`, and `area_` is its µm² under a `max_area`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _train(self, samples: Dataset, sample_weight: Any) -> Self:
        weights = np.ones(len(samples))
        if sample_weight is not None:
            weights = sample_weights(sample_weight, len(samples))
        # Sorted by content, so that the order of the rows makes no difference.
        order = (
            pd.util.hash_pandas_object(samples.features, index=False)
            .to_numpy()
            .argsort(stable=True)
        )
        if weights.sum() <= FEW_SAMPLES and not (weights % 1).any():
            samples = samples.take(order.repeat(weights[order].astype(int)))
        else:
            samples = replace(samples, weights=None if sample_weight is None else weights).take(
                order
            )
        settings = self.get_params()
        name, state = settings.pop("name"), check_random_state(settings.pop("random_state"))
        options = TrainOptions(**settings, holdout=0, seed=int(state.randint(2**31)))
        columns = sort_columns(samples.features, find_index=False)
        training = train(replace(samples, columns=columns), options, name=name)
        self.network_, self.area_ = training.network, training.area
        return self

    def _validated(self, X: Any, **settings: Any) -> Any:
        dtype = None if isinstance(X, pd.DataFrame) else "numeric"
        return validate_data(self, X, dtype=dtype, ensure_all_finite=False, **settings)

    def _frame(self, X: Any) -> pd.DataFrame:
        array = self._validated(X, reset=False)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return (X if isinstance(X, pd.DataFrame) else pd.DataFrame(array)).set_axis(names, axis=1)


class ModuloPerceptronClassifier(ClassifierMixin, _Estimator):
    """Learns a modulo perceptron, and predicts with the integer network itself.

    A DataFrame may hold categories, and any data may have missing values. The parameters are
    those of `TrainOptions`.
    """

    def __init__(
        self,
        *,
        max_area: float | None = None,
        max_terms: int | None = None,
        complements: bool = True,
        image_shape: tuple[int, ...] | None = None,
        scan: bool = False,
        input_bits: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        positive: Any = None,
        process: str | None = None,
        effort: float = 1.0,
        name: str = "classifier",
        random_state: Any = 0,
    ) -> None:
        self.max_area = max_area
        self.max_terms = max_terms
        self.complements = complements
        self.image_shape = image_shape
        self.input_bits = input_bits
        self.scan = scan
        self.class_weight = class_weight
        self.min_recall = min_recall
        self.min_precision = min_precision
        self.positive = positive
        self.process = process
        self.effort = effort
        self.name = name
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        _, y = self._validated(X, y=y)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        samples = Dataset(self._frame(X), classes[:, None], saved_labels(self.classes_))
        return self._train(samples, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        vectors = encode_rows(self.network_, self._frame(X))
        return self.classes_[evaluate(self.network_, vectors).astype(int)]

    def decision_function(self, X: Any) -> np.ndarray:
        """Logits for each class. Of two classes, the second's lead."""
        check_is_fitted(self)
        scores = class_scores(self.network_, self._frame(X))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return softmax(class_scores(self.network_, self._frame(X)), axis=1)


class ModuloPerceptronRegressor(RegressorMixin, _Estimator):
    """Learns a network whose one sum stands for a number, and predicts as the chip does."""

    def __init__(
        self,
        *,
        max_area: float | None = None,
        max_terms: int | None = None,
        complements: bool = True,
        image_shape: tuple[int, ...] | None = None,
        input_bits: int | None = None,
        process: str | None = None,
        effort: float = 1.0,
        name: str = "regressor",
        random_state: Any = 0,
    ) -> None:
        self.max_area = max_area
        self.max_terms = max_terms
        self.complements = complements
        self.image_shape = image_shape
        self.input_bits = input_bits
        self.process = process
        self.effort = effort
        self.name = name
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        _, y = self._validated(X, y=y, y_numeric=True, ensure_min_samples=2)
        return self._train(Dataset(self._frame(X), y.astype(float)[:, None], ()), sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.array(predict(self.network_, self._frame(X)))
