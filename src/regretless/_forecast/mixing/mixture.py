"""``mix``: a whole table of forecasts, combined row by row."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing import export
from regretless._forecast.mixing.engine import Engine
from regretless._forecast.mixing.expert_quantiles import at_levels, depth, read_quantiles
from regretless._forecast.mixing.hindsight import Hindsight, hindsight
from regretless._forecast.mixing.hit_rates import QuantileScores
from regretless._forecast.mixing.inputs import read_forecasts, read_outcomes
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.options import Options
from regretless._forecast.mixing.rows import QuantileRows, Rows, Sheet, most_open, schedule
from regretless._forecast.mixing.summary import Source, Summary
from regretless._forecast.mixing.times import Timeline, read_times, time_column
from regretless._forecast.mixing.wild import Found, WildCell, describe, wild_cells
from regretless._learners.base import Bound
from regretless._pages.result import Result
from regretless._storage.atomic import write_text
from regretless._types import Bools, Floats, Ints
from regretless._validation import count


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(Result):
    """What ``mix`` did. Row t of ``predictions`` and ``weights`` uses only outcomes known by then.

    ``forecasts`` and ``outcomes`` are the checked input, with NaN for what is missing. ``times``
    are numbers, or seconds since 1970, if any were given. For a table of gains or losses,
    ``predictions`` holds the mix's own gain or loss, and ``outcomes`` holds zeros.
    ``quantiles`` has a column for each level asked for, or is None.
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
    current: str | None
    quantiles: Floats | None
    _switches: int
    _screen: bool
    _scores: QuantileScores | None
    _found: Found
    _rows: Rows
    _prover: Engine | None  # only where a bound may hold
    _source: Source

    @cached_property
    def wild(self) -> tuple[WildCell, ...]:
        """The cells that the screen kept from the learner. Losses still count them as given."""
        return wild_cells(self._found, self.names)

    @property
    def notices(self) -> tuple[str, ...]:
        """A sentence for each column with a wild cell, and one if a hit rate is far off.

        Rows count from 0.
        """
        return (*describe(self.wild, self.loss), *self._summary.far_off)

    @property
    def levels(self) -> Floats | None:
        """Those of ``quantiles``, or the one of the pinball loss."""
        return None if self._scores is None else self._scores.levels

    @property
    def hit_rates(self) -> Floats | None:
        """For each of ``levels``, the share of outcomes that were at or below its forecast."""
        return None if self._scores is None else self._scores.rates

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

    @cached_property
    def next_weights(self) -> Floats | None:
        """For gains or losses, the weights of the row to come, with the same experts awake."""
        if self.loss.needs_outcomes:
            return None
        # A row's weights do not depend on its own gains, so a copy of the last row shows the next.
        elapsed = self._rows.times
        longer = mix(
            np.vstack([self.forecasts, self.forecasts[-1]]),
            loss=self.loss.name,
            learner=self.learner,
            gradient=self.gradient,
            delay=self.delay,
            times=None
            if self.times is None
            else np.append(elapsed, np.nextafter(elapsed[-1], np.inf)),
            screen=self._screen,
        )
        return np.array(longer.weights[-1])

    def bound(self, eps: float | None = None) -> Bound | None:
        """A proved ceiling on regret against the best expert, or the one at quantile ``eps``.

        "hedge" and "quantile" have one, if there is no delay, no two rows share a time, and no
        forecast is missing or set aside in a scored row. It is withheld if the rows' spreads of
        loss grow about 1e100-fold.

        Args:
            eps: The share of experts, from the best down, that the rival is the last of.
        """
        if self._prover is None:
            return None
        bound = self._prover.bound(eps)
        if bound is None or self.delay or (np.diff(self._rows.times) == 0).any():
            return None
        if (np.isnan(self.forecasts) | self._rows.aside)[self.scored].any():
            return None
        unlearned = self._rows.skipped | (np.arange(len(self.outcomes)) < self._prover.forgotten)
        unlearned &= self.scored
        spreads = np.ptp(self.loss.value(self.forecasts[unlearned], self.outcomes[unlearned]), 1)
        # One such row can be nearly all of the regret, so its spread is rounded up.
        return replace(bound, value=bound.value + float(spreads.sum()) * (1 + 1e-12))

    def hindsight(self, switches: int | None = None) -> Hindsight:
        """What the mean, the best expert, the best mix and the best sequence would have lost.

        Args:
            switches: How often the best sequence may change expert. By default, as in ``mix``.
        """
        return hindsight(self, self._switches if switches is None else switches)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints. Rows count from 0."""
        return export.to_dict(self._summary)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write each row's prediction, quantiles and weights, as ``--out`` does.

        Args:
            path: The file to write. It is replaced whole, or left as it was.
        """
        write_text(path, export.table(self._summary))

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._forecast.mixing.report import page  # imports Matplotlib

        return page(self._summary, source, notes)

    @cached_property
    def _summary(self) -> Summary:
        return Summary(self, self._source)

    def __repr__(self) -> str:
        rows, experts = self.weights.shape
        hits = ""
        if self._scores is not None:
            pairs = zip(self._scores.rates, self._scores.levels, strict=True)
            hits = "; hit rates " + ", ".join(f"{rate:.3f} at {level:g}" for rate, level in pairs)
        return (
            f"<Mixture of {experts:,} experts over {rows:,} rows by {self.learner}: "
            f"total loss {self.total_loss:.6g} ({self.loss}){hits}>"
        )


@dataclass(frozen=True)
class Recipe:
    """How to mix a series, and what to compare the mix with."""

    options: Options
    current: str | None
    switches: int

    def run(
        self,
        forecasts: Floats,
        cells: Floats | None,
        outcomes: Floats,
        elapsed: Floats,
        steps: Ints,
    ) -> tuple[Engine, Sheet]:
        engine = self.options.engine(forecasts.shape[1])
        sheet = engine.sheet(forecasts, most_open(steps), cells)
        sheet.rows.outcomes[:], sheet.rows.times[:] = outcomes, elapsed
        engine.run(sheet, steps)
        return engine, sheet

    def result(
        self,
        names: tuple[str, ...],
        rows: Rows,
        more: QuantileRows | None,
        times: Floats | None,
        source: Source,
        found: Found,
        prover: Engine | None,
    ) -> Mixture:
        options, scores = self.options, None
        if more is not None:
            levels = np.array(options.levels)
            scores = QuantileScores.of(levels, more.quantiles, rows.outcomes, more.cells)
        elif (level := options.loss.quantile) is not None:
            scores = QuantileScores.of(np.array([level]), rows.predictions[:, None], rows.outcomes)
        return Mixture(
            predictions=rows.predictions,
            weights=rows.weights,
            names=names,
            forecasts=rows.forecasts,
            outcomes=rows.outcomes,
            times=times,
            loss=options.loss,
            learner=options.learner,
            gradient=options.gradient,
            delay=options.delay,
            current=self.current if self.current in names else None,
            quantiles=None if more is None else more.quantiles,
            _switches=self.switches,
            _screen=options.screen,
            _scores=scores,
            _found=found,
            _rows=rows,
            _prover=None if prover is None or prover.members else prover,
            _source=source,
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
    current: str | None = None,
    switches: int = 5,
    quantiles: Iterable[float] | None = None,
    low: float | None = None,
    high: float | None = None,
) -> Mixture:
    """Combine forecasts online: row t's prediction is sum_i weights[t, i] forecasts[t, i].

    Args:
        forecasts: A table, data frame or mapping of columns, with a row a round and a column an
            expert. A missing cell puts that expert to sleep for the row. With ``quantiles``, it
            may hold the experts' own: an array of rows, experts and levels, or a mapping from each
            expert to a table with a column a level. ``predictions`` then mixes their medians.
        outcomes: What happened in each row. A row with none gets a forecast, and teaches nothing.
        loss: "square", "absolute", "percentage", "pinball", "log" or "brier"; or "gains" or
            "losses" for a table of those, with no outcomes.
        quantile: The level of the pinball loss.
        learner: "default", "hedge", "quantile", "continuous-hedge", "continuous-quantile", "swap",
            "fixed-share" or "mlpol". docs/internals/mixing.md has the formulas.
        gradient: Learn from the loss's tangent at the prediction, and so compete with fixed blends
            as well as single experts.
        delay: Row t's outcome is first used in row t + ``delay`` + 1.
        times: Sorted numbers or dates. Rows that share one are all predicted before any is learned.
            They also drive the continuous-time learners.
        names: The experts' names. By default, the columns'.
        screen: Do not learn from cells far out of line; name them in ``wild`` and ``notices``.
        current: The name of the expert in use today, for the report to compare the mix with.
        switches: How often the best sequence in hindsight may change expert.
        quantiles: Levels that ascend, such as [0.1, 0.5, 0.9]. The result's ``quantiles`` never
            cross, and may lie beyond every forecast. Its ``hit_rates`` say how well they held.
        low: The least that a quantile may be, such as 0.
        high: The most that a quantile may be.

    >>> mix([[100, 110], [100, 110], [100, None]], [200, 200, None]).predictions
    array([105., 110., 100.])
    """
    measure = Loss.named(loss, quantile)
    options = Options.checked(measure, learner, gradient, screen, delay, quantiles, low, high)
    if options.levels and depth(forecasts) > 2:
        levels = np.array(options.levels)
        own, labels = read_quantiles(forecasts, levels, names)
        table, cells = at_levels(own, levels, levels)
    else:
        (table, labels), cells = read_forecasts(forecasts, measure, names), None
    truth = read_outcomes(outcomes, measure, len(table))
    recipe = Recipe(options, current, count(switches, "switches", least=0))
    if current is not None and current not in labels:
        raise InputError(f"current must be the name of an expert, and {current!r} is not")
    given, elapsed = None, np.arange(len(table), dtype=np.float64)
    if times is not None:
        times = time_column(times, len(table))
        given, elapsed, _ = read_times(times, 0, Timeline())
    steps = schedule(elapsed, min(options.delay, len(table)))
    engine, (_, rows, more) = recipe.run(table, cells, truth, elapsed, steps)
    name = getattr(outcomes, "name", None)
    source = Source(name if isinstance(name, str) and name else "outcome", range(len(table)), times)
    return recipe.result(labels, rows, more, given, source, engine.found, engine)
