"""``mix``: a whole table of forecasts, combined row by row."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regretless._forecast.mixing.engine import Engine
from regretless._forecast.mixing.hindsight import Hindsight, hindsight
from regretless._forecast.mixing.inputs import read_forecasts, read_outcomes, read_times
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.mixing_rows import Rows, most_open, schedule
from regretless._forecast.mixing.wild import WildCell, describe, wild_cells
from regretless._learners.base import Bound
from regretless._types import Bools, Floats
from regretless._validation import count


@dataclass(frozen=True, eq=False, repr=False)
class Mixture:
    """What ``mix`` did. Row t of ``predictions`` and ``weights`` uses only outcomes known by then.

    ``forecasts`` and ``outcomes`` are the checked input, with NaN for what is missing. ``times``
    are numbers, or seconds since 1970, if any were given. For a table of gains or losses,
    ``predictions`` holds the mix's own gain or loss, and ``outcomes`` holds zeros.
    """

    predictions: Floats
    weights: Floats
    names: tuple[str, ...]
    forecasts: Floats
    outcomes: Floats
    times: Floats | None
    loss: Loss
    learner: str
    gradient: bool
    delay: int
    _engine: Engine
    _rows: Rows

    @cached_property
    def wild(self) -> tuple[WildCell, ...]:
        """The cells that the screen kept from the learner. Losses still count them as given."""
        return wild_cells(self._engine.found, self.names)

    @property
    def notices(self) -> tuple[str, ...]:
        """A sentence for each column that has a wild cell. Rows count from 0."""
        return describe(self.wild, self.loss)

    @property
    def scored(self) -> Bools:
        """Which rows have an outcome."""
        return ~np.isnan(self.outcomes)

    @cached_property
    def losses(self) -> Floats:
        """Each row's loss; NaN where it has no outcome."""
        return self.loss.value(self.predictions, self.outcomes)

    @property
    def total_loss(self) -> float:
        """The summed loss of the rows with an outcome."""
        return float(np.nansum(self.losses))

    @property
    def rmse(self) -> float | None:
        """The root mean square error of the rows with an outcome; None if there are none."""
        errors = (self.predictions - self.outcomes)[self.scored]
        return math.sqrt(np.mean(errors**2)) if self.loss.needs_outcomes and len(errors) else None

    def bound(self, eps: float | None = None) -> Bound | None:
        """A proved ceiling on regret against the best expert, or the one at quantile ``eps``.

        "hedge" and "quantile" have one, if there is no delay, no two rows share a time, and no
        forecast is missing or set aside in a scored row. It is withheld if the rows' spreads of
        loss grow about 1e100-fold.
        """
        bound = self._engine.bound(eps)
        if bound is None or self.delay or (np.diff(self._rows.times) == 0).any():
            return None
        if (np.isnan(self.forecasts) | self._rows.aside)[self.scored].any():
            return None
        unlearned = self._rows.skipped | (np.arange(len(self.outcomes)) < self._engine.forgotten)
        unlearned &= self.scored
        spreads = np.ptp(self.loss.value(self.forecasts[unlearned], self.outcomes[unlearned]), 1)
        # One such row can be nearly all of the regret, so its spread is rounded up.
        return replace(bound, value=bound.value + float(spreads.sum()) * (1 + 1e-12))

    def hindsight(self, switches: int = 5) -> Hindsight:
        """What the mean, the best expert, the best mix and the best sequence would have lost."""
        return hindsight(self, switches)

    def __repr__(self) -> str:
        rows, experts = self.weights.shape
        return (
            f"<Mixture of {experts:,} experts over {rows:,} rows by {self.learner}: "
            f"total loss {self.total_loss:.6g} ({self.loss})>"
        )


def mix(
    forecasts: Any,
    outcomes: Any = None,
    *,
    loss: str = "square",
    quantile: float | None = None,
    learner: str = "default",
    gradient: bool = True,
    delay: int = 0,
    times: Any = None,
    names: Any = None,
    screen: bool = True,
) -> Mixture:
    """Combine forecasts online: row t's prediction is sum_i weights[t, i] forecasts[t, i].

    ``forecasts`` has a row a round and a column an expert. A missing cell puts that expert to sleep
    for the row, and a row with no outcome teaches nothing. Row t's outcome is first used in row
    t + ``delay`` + 1. ``times`` are sorted numbers or dates: rows that share one are all predicted
    before any is learned. They also drive the continuous-time learners. With ``screen``, a cell far
    out of line is not learned from, and the result's ``wild`` and ``notices`` name it.

    ``loss`` is "square", "absolute", "percentage", "pinball" (at ``quantile``), "log" or "brier";
    or "gains" or "losses" for a table of those, with no outcomes. ``learner`` is "default",
    "hedge", "quantile", "continuous-hedge", "continuous-quantile", "swap", "fixed-share" or
    "mlpol". With ``gradient`` it learns from the loss's tangent at its own prediction, and so
    competes with fixed blends as well as single experts. docs/mix-method.md has the formulas.

    >>> mix([[100, 110], [100, 110], [100, None]], [200, 200, None]).predictions
    array([105., 110., 100.])
    """
    measure, delay = Loss.named(loss, quantile), count(delay, "delay", least=0)
    table, labels = read_forecasts(forecasts, measure, names)
    truth, clock = read_outcomes(outcomes, measure, len(table)), read_times(times, len(table))
    engine, elapsed = Engine(len(labels), measure, learner, gradient, screen), clock - clock[0]
    steps = schedule(clock, min(delay, len(table)))
    rows = engine.rows(table, truth, elapsed, most_open(steps))
    engine.run(rows, steps)
    given = None if times is None else clock
    settings = measure, learner, engine.gradient, delay, engine, rows
    return Mixture(rows.predictions, rows.weights, labels, table, truth, given, *settings)
