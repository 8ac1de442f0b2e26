"""Calibration and intervals around a scikit-learn model. docs/adapters.md describes them."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, Self

import numpy as np

try:
    from sklearn import base
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "these adapters need scikit-learn: pip install 'regretless[sklearn]'", name="sklearn"
    ) from error
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted

from regretless._errors import InputError
from regretless._forecast.calibration.calibrator import Calibrator
from regretless._forecast.intervals.tracker import IntervalTracker
from regretless._types import Floats

__all__ = ["CalibratedClassifier", "IntervalRegressor"]


class _Adapter(base.MetaEstimatorMixin, base.BaseEstimator):  # type: ignore[misc]
    """A model, and a streaming form that is fed its predictions.

    A subclass names the model's ``_method``, and has ``_start``, ``_values`` and ``_outcomes``.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model, and learn from its out-of-fold predictions, in shuffled order.

        A ``FrozenEstimator`` is left as it is, so these rows must be new to it.
        """
        y, stream = column_or_1d(y, warn=True), self._start()
        model = base.clone(self.estimator).fit(X, y)
        outcomes = self._outcomes(model, y)
        if isinstance(model, FrozenEstimator):
            check_consistent_length(X, y)
            predicted = getattr(model, self._method)(X)
        else:
            predicted = cross_val_predict(self.estimator, X, y, cv=self.cv, method=self._method)
        values = self._values(predicted)
        for t in check_random_state(self.random_state).permutation(len(y)).tolist():
            stream.predict(values[t])
            stream.update(outcomes[t])
        self.estimator_, self.stream_ = model, stream
        return self

    def partial_fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Learn the next rows in time, which were all predicted before any was known.

        A model that has ``partial_fit`` and is not frozen then learns them too, with ``params``.
        If the model is not fitted yet, these rows only fit it.
        """
        y, fitted = column_or_1d(y, warn=True), hasattr(self, "stream_")
        model = self.estimator_ if fitted else base.clone(self.estimator)
        stream = deepcopy(self.stream_) if fitted else self._start()
        frozen = isinstance(model, FrozenEstimator)
        if fitted or frozen:
            check_consistent_length(X, y)
            first, outcomes = stream.rows, self._outcomes(model, y)
            for value in self._values(getattr(model, self._method)(X)):
                stream.predict(value)
            for row, outcome in enumerate(outcomes, first):
                stream.update(outcome, row)
        if hasattr(model, "partial_fit") and not frozen:
            model.partial_fit(X, y, **params)
        elif not fitted:
            model.fit(X, y)
        self._outcomes(model, y)
        self.estimator_, self.stream_ = model, stream
        return self

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def _ahead(self, X: Any) -> Floats:
        """The answers for these rows as the next in time. Nothing changes."""
        check_is_fitted(self)
        values, stream = self._values(getattr(self.estimator_, self._method)(X)), self.stream_
        return np.array(list(map(deepcopy(stream).predict, values)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = deepcopy(get_tags(self.estimator).input_tags)
        return tags


class CalibratedClassifier(base.ClassifierMixin, _Adapter):  # type: ignore[misc]
    """A binary classifier whose probabilities go through a ``Calibrator``, which is ``stream_``.

    Args:
        estimator: A classifier with ``predict_proba``. Freeze one that is fitted already.
        cv: The folds of ``fit``, as in ``cross_val_predict``.
        random_state: For the order in which ``fit`` learns the rows.
    """

    _method = "predict_proba"

    def __init__(self, estimator: Any, *, cv: Any = 5, random_state: Any = 0) -> None:
        self.estimator, self.cv, self.random_state = estimator, cv, random_state

    @property
    def classes_(self) -> Any:
        return self.estimator_.classes_

    def predict_proba(self, X: Any) -> Floats:
        """A column for each class. The rows are taken as the next in time, in order."""
        chances = self._ahead(X)
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Any) -> Any:
        """The likelier class, by the calibrated probabilities."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _start(self) -> Calibrator:
        return Calibrator()

    def _values(self, predicted: Any) -> Any:
        return np.clip(predicted[:, 1], 0, 1).tolist()  # a sum of shares can round past 1

    def _outcomes(self, model: Any, y: Any) -> Any:
        check_classification_targets(y)
        if (found := len(unique_labels(model.classes_, y))) != 2:
            raise InputError(
                "Only binary classification is supported. The model and the labels have "
                f"{found} class{'es' * (found > 1)}."
            )
        return (y == model.classes_[1]).tolist()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class IntervalRegressor(base.RegressorMixin, _Adapter):  # type: ignore[misc]
    """A regressor with the bands of an ``IntervalTracker``, which is ``stream_``.

    Args:
        estimator: A regressor of one target. Freeze one that is fitted already.
        level: As in ``intervals``; so are ``side``, ``below``, ``low`` and ``high``.
        cv: The folds of ``fit``, as in ``cross_val_predict``.
        random_state: For the order in which ``fit`` learns the rows.
    """

    _method = "predict"

    def __init__(
        self,
        estimator: Any,
        level: float = 0.9,
        *,
        side: str = "both",
        below: float | None = None,
        low: float | None = None,
        high: float | None = None,
        cv: Any = 5,
        random_state: Any = 0,
    ) -> None:
        self.estimator, self.cv, self.random_state = estimator, cv, random_state
        self.level, self.side, self.below = level, side, below
        self.low, self.high = low, high

    def predict(self, X: Any) -> Any:
        """The model's own predictions."""
        check_is_fitted(self)
        return self.estimator_.predict(X)

    def predict_interval(self, X: Any) -> Floats:
        """A column of lower ends and one of upper. The rows are taken as the next in time."""
        return self._ahead(X)[:, [0, 2]]

    def _start(self) -> IntervalTracker:
        return IntervalTracker(
            self.level, side=self.side, below=self.below, low=self.low, high=self.high
        )

    def _values(self, predicted: Any) -> Any:
        return column_or_1d(predicted).tolist()

    def _outcomes(self, model: Any, y: Any) -> Any:
        return y.tolist()
