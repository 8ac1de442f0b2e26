"""Calibration and intervals around a river model. docs/adapters.md describes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

try:
    from river import base
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "these adapters need river: pip install 'regretless[river]'", name="river"
    ) from error
from river import linear_model, preprocessing
from river.conf import Interval

from regretless._errors import InputError
from regretless._forecast.calibration.calibrator import Calibrator
from regretless._forecast.intervals.tracker import IntervalTracker

__all__ = ["CalibratedClassifier", "IntervalRegressor"]


class CalibratedClassifier(base.Wrapper, base.Classifier):  # type: ignore[misc]
    """A binary classifier whose probabilities go through a ``Calibrator``, which is ``stream``.

    Args:
        classifier: A river classifier or pipeline, with labels False and True.
    """

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier
        self.stream = Calibrator()

    @property
    def _wrapped_model(self) -> Any:
        return self.classifier

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        """What river's own checks build one from."""
        yield {"classifier": preprocessing.StandardScaler() | linear_model.LogisticRegression()}

    @property
    def _multiclass(self) -> bool:
        return False

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[bool, float]:
        """The calibrated probability of each label. Nothing changes."""
        chance = self.stream.peek(self._chance(x, **kwargs))
        return {False: 1 - chance, True: chance}

    def learn_one(self, x: dict[Any, Any], y: bool, **kwargs: Any) -> None:
        """Calibrate on what the model says of this row, and let the model learn it."""
        if y not in (False, True):
            raise InputError(f"a label must be False or True, or 0 or 1, not {y!r}")
        chance = self._chance(x)
        self.classifier.learn_one(x, y, **kwargs)
        self.stream.predict(chance)
        self.stream.update(y)

    def _chance(self, x: dict[Any, Any], **kwargs: Any) -> float:
        """A model may name only the labels that it has met, or none."""
        chances = self.classifier.predict_proba_one(x, **kwargs)
        total = sum(chances.values())
        return float(chances.get(True, 0.0) / total) if total else 0.5


class IntervalRegressor(base.Wrapper, base.Regressor):  # type: ignore[misc]
    """A regressor with the bands of an ``IntervalTracker``, which is ``stream``.

    Args:
        regressor: A river regressor or pipeline.
        level: As in ``intervals``; so are ``side``, ``below``, ``low`` and ``high``.
    """

    def __init__(
        self,
        regressor: Any,
        level: float = 0.9,
        side: str = "both",
        below: float | None = None,
        low: float | None = None,
        high: float | None = None,
    ) -> None:
        self.regressor, self.level, self.side, self.below = regressor, level, side, below
        self.low, self.high = low, high
        self.stream = IntervalTracker(level, side=side, below=below, low=low, high=high)

    @property
    def _wrapped_model(self) -> Any:
        return self.regressor

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        """What river's own checks build one from."""
        yield {"regressor": preprocessing.StandardScaler() | linear_model.LinearRegression()}

    def predict_one(self, x: dict[Any, Any], with_interval: bool = False, **kwargs: Any) -> Any:
        """The model's own prediction or, ``with_interval``, its band. Nothing changes."""
        forecast = self.regressor.predict_one(x, **kwargs)
        if not with_interval:
            return forecast
        band = self.stream.peek(forecast)
        return Interval(band.low, band.high)

    def learn_one(self, x: dict[Any, Any], y: float, **kwargs: Any) -> None:
        """Learn the model's error on this row, and let the model learn the row."""
        outcome, forecast = self.stream._read(y), self.regressor.predict_one(x)
        self.regressor.learn_one(x, y, **kwargs)
        self.stream.predict(forecast)
        self.stream.update(outcome)
