"""``intervals``, and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._forecast import quantiles
from regretless._forecast.intervals import summary, windows
from regretless._forecast.intervals.shape import Shape
from regretless._forecast.intervals.windows import Window
from regretless._forecast.mixing.rows import most_open
from regretless._forecast.pairs import Origin, PairResult, finite, read_pair, steps_of
from regretless._types import Bools, Floats, Ints
from regretless._validation import frozen


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(PairResult):
    """A band for each row, and how well the bands covered.

    The figures are over the ``scored`` rows, and are None if there are none.

    Attributes:
        low: Each row's lower end. A band with only an upper end has the outcomes' bound, or -inf.
        centre: The forecast, corrected by its earlier errors. It lies within the band.
        high: The upper end. A band with only a lower end has the outcomes' bound, or inf.
        forecasts: The input.
        outcomes: NaN where there is none.
        scored: Whether a row has a forecast and an outcome, and some earlier error was known.
        delay: As given.
    """

    low: Floats
    centre: Floats
    high: Floats
    forecasts: Floats
    outcomes: Floats
    scored: Bools
    _shape: Shape = field(kw_only=True)
    _most_open: int = field(kw_only=True)

    @property
    def level(self) -> float:
        """The share of outcomes that the band should hold."""
        return self._shape.level

    @property
    def rounds(self) -> int:
        """How many rows are scored."""
        return int(np.count_nonzero(self.scored))

    @property
    def coverage(self) -> float | None:
        """The share of outcomes within their band. One on an end is within it."""
        return float(self._hits.mean()) if self.rounds else None

    @property
    def below(self) -> float | None:
        """The share of outcomes below their band."""
        return self._mean(self.outcomes < self.low)

    @property
    def above(self) -> float | None:
        """The share of outcomes above their band."""
        return self._mean(self.outcomes > self.high)

    @property
    def mean_width(self) -> float | None:
        """Infinite, if the band has one end and nothing bounds the other."""
        return self._mean(self.high - self.low)

    @property
    def interval_score(self) -> float | None:
        """The mean width, plus each miss's distance over its side's share. Lower is better.

        A band with one end is measured from the outcome in place of the other.
        """
        total = np.zeros(len(self.low))
        sides = (self._shape.below, -1, self.low), (self._shape.above, 1, self.high)
        for share, sign, end in sides:
            if share:
                past = sign * (self.outcomes - end)
                total += np.maximum(past, 0) / share - past
        return self._mean(total)

    @cached_property
    def worst_window(self) -> Window | None:
        """The stretch of outcomes with the least coverage."""
        if not self.rounds:
            return None
        length = windows.window_length(self.rounds, self.level)
        running = windows.running_coverage(self._hits, length)
        start = int(running.argmin())
        first, last = np.flatnonzero(self.scored)[[start, start + length - 1]].tolist()
        chance = windows.worst_by_chance(self.rounds, length, self.level)
        return Window(float(running[start]), first, last, length, chance)

    @property
    def notices(self) -> tuple[str, ...]:
        """What you should know about the data, and about how far to trust the bands."""
        past = self.outcomes[: self._pending().start]
        return (
            *self._origin.notices,
            *self._absences(self.forecasts, "forecast", "such a row gets no band"),
            *self._absences(past, "outcome", "nothing is learned from such a row"),
            *summary.wild_errors(self),
            *summary.cautions(self),
        )

    def to_dict(self) -> dict[str, Any]:
        """The object that ``regretless intervals`` prints with ``--json``."""
        worst, lines = self.worst_window, self._origin.lines
        return {
            "pending": self._pending_json(),
            "rows": len(self.low),
            "rounds": self.rounds,
            "level": self.level,
            "delay": self.delay,
            "coverage": self.coverage,
            "below": self.below,
            "above": self.above,
            "worst_window": worst
            and worst._replace(first=lines[worst.first], last=lines[worst.last])._asdict(),
            "mean_width": self.mean_width and finite(self.mean_width),
            "interval_score": self.interval_score,
            "notices": list(self.notices),
        }

    @cached_property
    def _hits(self) -> Bools:
        return ((self.low <= self.outcomes) & (self.outcomes <= self.high))[self.scored]

    def _mean(self, values: Floats | Bools) -> float | None:
        return float(values[self.scored].mean()) if self.rounds else None

    def _columns(self) -> dict[str, Floats]:
        band = {"low": self.low, "centre": self.centre, "high": self.high}
        return {"forecast": self.forecasts, **band, "outcome": self.outcomes}

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._forecast.intervals.report import page

        return page(self, source, notes)

    def __repr__(self) -> str:
        return f"<Intervals at level {self.level:g} for {len(self.low):,} rows>"


def intervals(
    forecasts: ArrayLike,
    outcomes: ArrayLike,
    level: float = 0.9,
    delay: int = 0,
    *,
    side: str = "both",
    below: float | None = None,
    low: float | None = None,
    high: float | None = None,
    times: Any = None,
) -> Intervals:
    """Put a band around any forecast, from earlier outcomes only, that keeps its coverage.

    Each end is tracked on its own, so the band may lean to one side, or leave a biased forecast
    outside. docs/internals/intervals.md has the method, and what is proved.

    Args:
        forecasts: A point forecast for each row, oldest first. A missing one gets a band of NaN.
        outcomes: What happened. None or NaN where it is not known.
        level: The share of outcomes that the band should hold.
        delay: An outcome is first used this many rows after the next.
        side: "both"; or "upper" or "lower", for a band with only that end.
        below: The share of outcomes that may fall below the band. By default, half the misses.
        low: What no outcome can be below, such as 0.
        high: What no outcome can be above.
        times: Numbers or dates, in order. No row learns from another of its own time.

    >>> outcomes = np.random.default_rng(0).uniform(100, 110, 3000)
    >>> found = intervals([100] * 3001, [*outcomes, None], level=0.8)
    >>> print(f"{found.low[-1]:.0f} to {found.high[-1]:.0f}, covering {found.coverage:.0%}")
    101 to 109, covering 80%
    """
    shape = Shape.of(level, side, below, low, high)
    points, outcomes = read_pair(forecasts, outcomes, ("forecasts", "outcomes"))
    for t in np.flatnonzero((outcomes < shape.floor) | (outcomes > shape.ceiling))[:1]:
        raise InputError(f"outcomes[{t}] is {outcomes[t]}; {shape.rule}")
    steps = steps_of(len(points), delay, times)
    ends, centre = quantiles.track(shape.start(), points, outcomes, steps)
    lows = ends[:, 0].copy() if shape.below else np.where(np.isnan(points), np.nan, shape.floor)
    highs = ends[:, -1].copy() if shape.above else np.where(np.isnan(points), np.nan, shape.ceiling)
    band = frozen(lows), frozen(np.clip(centre, lows, highs)), frozen(highs)
    scored = frozen(_scored(~np.isnan(outcomes - points), steps))
    columns = *band, frozen(points), frozen(outcomes), scored
    origin, most = Origin(range(len(points))), most_open(steps)
    return Intervals(int(delay), *columns, _origin=origin, _shape=shape, _most_open=most)


def _scored(complete: Bools, steps: Ints) -> Bools:
    """Leave out the rows that were forecast before the first ``complete`` one was learned."""
    first = int(complete.argmax())
    return complete & (np.arange(len(complete)) >= np.argmax(steps == ~first) - first)
