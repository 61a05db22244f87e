"""The trainer as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from modpla.chip.reference import evaluate
from modpla.tools.data.dataset import Dataset, saved_labels
from modpla.tools.data.rows import encode_rows
from modpla.tools.learn.training import TrainOptions, train


class ModuloPerceptronClassifier(ClassifierMixin, BaseEstimator):
    """Learns a modulo perceptron, and predicts with the integer network itself.

    A DataFrame may hold categories, and any data may have missing values. After `fit`,
    `network_` is ready for `build`, and `area_` is its macro's µm² if there is a `max_area`.
    With `image_shape`, each row is an image of that height and width, which `scan` scans.
    """

    def __init__(
        self,
        *,
        max_area: float | None = None,
        max_terms: int | None = None,
        complements: bool = True,
        image_shape: tuple[int, ...] | None = None,
        scan: bool = False,
        effort: float = 1.0,
        name: str = "classifier",
        random_state: Any = 0,
    ) -> None:
        self.max_area = max_area
        self.max_terms = max_terms
        self.complements = complements
        self.image_shape = image_shape
        self.scan = scan
        self.effort = effort
        self.name = name
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        _, y = self._validated(X, y=y)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        labels = saved_labels(self.classes_)
        samples = Dataset(self._frame(X), classes[:, None], labels)
        seed = int(check_random_state(self.random_state).randint(2**31))
        options = TrainOptions(
            max_area=self.max_area,
            max_terms=self.max_terms,
            complements=self.complements,
            holdout=0,
            effort=self.effort,
            seed=seed,
            image_shape=self.image_shape,
            scan=self.scan,
        )
        training = train(samples, options, name=self.name)
        self.network_, self.area_ = training.network, training.area
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        vectors = encode_rows(self.network_, self._frame(X))
        return self.classes_[evaluate(self.network_, vectors).astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _validated(self, X: Any, **settings: Any) -> Any:
        dtype = None if isinstance(X, pd.DataFrame) else "numeric"
        return validate_data(self, X, dtype=dtype, ensure_all_finite=False, **settings)

    def _frame(self, X: Any) -> pd.DataFrame:
        array = self._validated(X, reset=False)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return (X if isinstance(X, pd.DataFrame) else pd.DataFrame(array)).set_axis(names, axis=1)
