"""What the regressors share, and what the classifiers share."""

from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mpcsim.arrays import Floats, Ints
from mpcsim.errors import InputError
from mpcsim.learning.inputs import require_finite, require_positive

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A model with real-valued outputs."""

    random_state: Seed

    def _outputs(self, X: Floats) -> Floats:
        """(rows, outputs) for checked rows."""
        raise NotImplementedError

    def _checked_outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._outputs(self._checked_rows(X))

    def _checked_rows(self, X: ArrayLike) -> Floats:
        rows: Floats = X if self._is_plain(X) else validate_data(self, X, reset=False, **_FLOATS)  # type: ignore[assignment]
        require_finite("X", rows)
        return rows

    def _is_plain(self, X: object) -> bool:
        """Whether X can skip scikit-learn's validation, which costs many times what one row does."""
        return (
            type(X) is np.ndarray
            and X.dtype == np.float64
            and X.shape[1:] == (self.n_features_in_,)
            and len(X) > 0
            and not hasattr(self, "feature_names_in_")
        )

    def _checked_pairs(self, X: ArrayLike, y: ArrayLike, **options: bool) -> tuple[Floats, NDArray[Any]]:
        rows, targets = validate_data(self, X, y, **_FLOATS, **options)
        require_finite("X", rows)
        return rows, targets

    def _generator(self) -> np.random.Generator:
        try:
            return np.random.default_rng(self.random_state)
        except (TypeError, ValueError):
            raise InputError(f"random_state={self.random_state!r} is no seed. Give a whole number from 0.") from None


_FLOATS = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}


class Regressor(MultiOutputMixin, RegressorMixin, Estimator):  # type: ignore[misc]
    """Takes y as (rows,) or (rows, outputs), and predicts in the same shape."""

    def _fit(self, X: Floats, targets: Floats) -> None:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from X, (rows, inputs), and y, forgetting any earlier fit."""
        self._fit(*self._regression_data(X, y, reset=True))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict for X, (rows, inputs)."""
        outputs = self._checked_outputs(X)
        return outputs[:, 0] if self._flat_targets else outputs

    def _regression_data(self, X: ArrayLike, y: ArrayLike, *, reset: bool) -> tuple[Floats, Floats]:
        rows, targets = self._checked_pairs(X, y, multi_output=True, y_numeric=True, reset=reset)
        columns = np.ascontiguousarray(targets, dtype=np.float64).reshape(len(rows), -1)
        require_finite("y", columns)
        if reset:
            self._flat_targets = targets.ndim == 1
        return rows, columns


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Predicts the class with the highest score, so that labels and scores always agree."""

    class_weight: ClassWeight

    def _fit(self, X: Floats, labels: Ints, costs: Floats) -> None:
        """`labels` index `classes_`, and `costs` weigh each row's error."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from X, (rows, inputs), and the labels y, (rows,)."""
        rows, names = self._checked_pairs(X, y)
        check_classification_targets(names)
        classes, labels = np.unique(names, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"y holds one class only ({classes[0]}). Add examples of another class.")
        try:
            weights = compute_class_weight(self.class_weight, classes=classes, y=names)
        except ValueError as error:
            raise InputError(
                f"class_weight={self.class_weight!r} cannot be used. Give 'balanced' or weights for {classes.tolist()}."
            ) from error
        for name, weight in zip(classes, weights.tolist(), strict=True):
            require_positive(f"class_weight[{name}]", weight)
        self.classes_, self.class_weight_ = classes, weights
        self._fit(rows, labels, weights[labels])
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Scores: (rows,) for two classes, where positive means `classes_[1]`, and otherwise (rows, classes)."""
        scores = self._checked_outputs(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of each row of X."""
        scores = self.decision_function(X)
        labels: NDArray[Any] = self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        return labels

    def _signs(self, labels: Ints) -> Floats:
        """Least-squares targets: +1 for the row's class and −1 for the others. Two classes need one column."""
        classes = len(self.classes_)
        return np.where(labels[:, None] == np.arange(1 if classes == 2 else 0, classes), 1.0, -1.0)
