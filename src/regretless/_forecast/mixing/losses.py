"""The losses that a mix can be judged by."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._forecast.mixing import scoring
from regretless._types import Floats
from regretless._validation import number

KINDS = {
    "square": scoring.SQUARE,
    "absolute": scoring.ABSOLUTE,
    "percentage": scoring.PERCENTAGE,
    "pinball": scoring.PINBALL,
    "log": scoring.LOG,
    "brier": scoring.SQUARE,
    "losses": scoring.LOSSES,
    "gains": scoring.GAINS,
}


@dataclass(frozen=True)
class Loss:
    """A loss that is convex in the forecast. Under "gains" it is the negative of the cell."""

    name: str
    quantile: float | None = None

    @classmethod
    def named(cls, name: str, quantile: float | None) -> Loss:
        if not isinstance(name, str) or name not in KINDS:
            raise InputError(f"loss must be one of {', '.join(KINDS)}, not {name!r}")
        if name != "pinball":
            if quantile is not None:
                raise InputError(f"quantile belongs to the pinball loss, not to {name!r}")
            return cls(name)
        level = 0.5 if quantile is None else number(quantile, "quantile")
        if not 0 < level < 1:
            raise InputError(f"quantile must lie strictly between 0 and 1, not {level:g}")
        return cls(name, level)

    @property
    def needs_outcomes(self) -> bool:
        """False for a table of plain gains or losses."""
        return KINDS[self.name] < scoring.LOSSES

    @property
    def of_probabilities(self) -> bool:
        """True if forecasts and outcomes must lie in [0, 1]."""
        return self.name in ("log", "brier")

    @property
    def code(self) -> tuple[int, float]:
        """The loss as the kernels take it."""
        return KINDS[self.name], self.quantile or 0.5

    def value(self, forecasts: ArrayLike, outcomes: ArrayLike) -> Floats:
        """The losses of (T,) or (T, n) forecasts of (T,) outcomes; NaN where either is missing."""
        return self._score(False, forecasts, outcomes)

    def gradient(self, forecasts: ArrayLike, outcomes: ArrayLike) -> Floats:
        """As ``value``, but its derivative in the forecast; 0 at a kink."""
        return self._score(True, forecasts, outcomes)

    def _score(self, slopes: bool, forecasts: ArrayLike, outcomes: ArrayLike) -> Floats:
        cells = np.require(forecasts, np.float64, ["C", "W"])
        table = cells if cells.ndim == 2 else cells.reshape(-1, 1)
        truth = np.array(np.broadcast_to(np.ravel(outcomes), len(table)), np.float64)
        out = np.empty(table.shape)
        scoring.score(*self.code, slopes, table, truth, out)
        return out.reshape(cells.shape)

    def __str__(self) -> str:
        return self.name if self.quantile is None else f"pinball at {self.quantile:g}"
