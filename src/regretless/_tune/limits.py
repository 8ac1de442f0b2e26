"""A threshold that keeps a least precision, a least recall or a largest share flagged on new rows.

Each limit says that a rate, hits over trials, is at least some level. A threshold is safe if the
rate clears that level by a margin, on the rows since the rate last changed.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from regretless._core.spaces import Interval
from regretless._kernels.change import strongest_change
from regretless._learners.history import Sample
from regretless._types import Bools, Floats
from regretless.problems._cases import Cases

_MARGIN = 2.0  # standard errors
_TREND_MARGIN = 1.0
_TREND = 2.0  # standard errors of a slope
_AHEAD = 0.4  # how far a trend is carried on, as a share of the rows that it was fitted to
_CHANGE = 3.2  # standard errors; one column is tried, and a false alarm only costs some rows
_ABRUPT = 8.0  # how much better than a line a step must fit, since its place was chosen to fit
_MOST_CHANGES = 12


@dataclass(frozen=True)
class Rates:
    """What a threshold does on some rows. ``pending`` labels count only in ``flagged``."""

    precision: float | None
    recall: float | None
    flagged: float
    pending: int


@dataclass(frozen=True)
class Limit:
    """One limit, and the rate that the recommendation ``reached`` on the latest ``rounds``.

    ``status`` is "kept" if that clears the limit by a margin for chance and drift, "unsure" if it
    meets it by less, and "unmet" if no threshold meets it, so that the nearest was taken.
    """

    name: str
    value: float
    reached: float | None
    rounds: int
    status: Literal["kept", "unsure", "unmet"]


class Rows(NamedTuple):
    """Cases in time order, each with its age (the latest is 1) and the rounds it stands for."""

    scores: Floats
    labels: Floats
    ages: Floats
    weights: Floats

    def since(self, start: int) -> Rows:
        return Rows(*(column[start:] for column in self))


def rates(cases: Cases, threshold: float) -> Rates:
    flagged, positive = cases.scores >= threshold, cases.labels == 1
    pending = np.isnan(cases.labels)
    caught, judged = int((flagged & positive).sum()), int((flagged & ~pending).sum())
    return Rates(
        caught / judged if judged else None,
        caught / int(positive.sum()) if positive.any() else None,
        float(flagged.mean()),
        int(pending.sum()),
    )


def with_earlier(cases: Cases, earlier: Sample | None) -> Rows:
    """A learner keeps only losses. They show each label, unless its error costs nothing."""
    count = len(cases.scores)
    rows = Rows(cases.scores, cases.labels, np.arange(count, 0.0, -1), np.ones(count))
    if earlier is None or (np.diff(earlier.losses._offsets) != 1).any():
        return rows
    _, starts, values, _ = earlier.losses._arrays
    labels = np.select([values[1::2] > 0, values[::2] > 0], [1.0, 0.0], np.nan)
    old = np.nextafter(starts, -np.inf), labels, earlier.ages + count, earlier.weights
    return Rows(*map(np.concatenate, zip(old, rows, strict=True)))


def keep_limits(
    rows: Rows, limits: dict[str, float], space: Interval, wish: float, costs: tuple[Floats, Floats]
) -> tuple[float, tuple[Limit, ...]]:
    """The cheapest threshold that keeps the limits, the first of them first.

    ``wish`` is the best without limits, and ``costs`` the knots and values of the cost's curve.
    """
    scores = np.unique(rows.scores[(rows.scores >= space.lo) & (rows.scores <= space.hi)])
    # The lowest score flagged, so that the rows judged are just those that users would flag.
    options = np.unique(np.concatenate([scores, [space.lo, space.hi, wish]]))
    cost = np.where(options == wish, -np.inf, np.interp(options, *costs))
    allowed, found = np.ones(len(options), bool), []

    def cheapest(among: Bools) -> int:
        return int(np.where(among, cost, np.inf).argmin())

    for name, value in limits.items():
        window, level = rows, 1 - value if name == "max_flagged" else value
        trends: list[Rows] = []
        for changes in range(_MOST_CHANGES + 1):
            kept, status, rate = _judge(name, level, window, trends, options, allowed)
            start, gradual = _change(name, window, options[cheapest(kept)])
            if not start or changes == _MOST_CHANGES:
                if gradual:
                    trends.append(window)
                    kept, status, rate = _judge(name, level, window, trends, options, allowed)
                break
            trends = [*trends, window] if gradual else []
            window = window.since(start)
        allowed = kept
        found.append((name, value, rate, int(window.ages[0]), status))
    best = cheapest(allowed)

    def reached(name: str, rate: float) -> float | None:
        return None if np.isnan(rate) else 1 - rate if name == "max_flagged" else rate

    return float(options[best]), tuple(
        Limit(name, value, reached(name, float(rate[best])), rounds, status)
        for name, value, rate, rounds, status in found
    )


def _parts(name: str, rows: Rows) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """Each row's hit and trial if it is flagged, and if it is not."""
    positive, known = 1.0 * (rows.labels == 1), 1.0 * ~np.isnan(rows.labels)
    zero, one = np.zeros(len(known)), np.ones(len(known))
    return {
        "max_flagged": ((zero, one), (one, one)),
        "min_precision": ((positive, known), (zero, zero)),
        "min_recall": ((positive, positive), (zero, positive)),
    }[name]


def _totals(name: str, rows: Rows, options: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted hits and trials at each option."""
    order = np.argsort(-rows.scores, kind="stable")
    flagged = np.searchsorted(-rows.scores[order], -options, "right")
    hits, trials = (
        weights @ outside + np.append(0, (weights * (inside - outside))[order].cumsum())[flagged]
        for inside, outside in zip(*_parts(name, rows), strict=True)
    )
    return hits, trials


def _lead(name: str, level: float, rows: Rows, options: Floats, weights: Floats) -> Floats:
    """By how many standard errors each option's rate is above ``level``."""
    hits, trials = _totals(name, rows, options, weights)
    variance = level * (1 - level) * np.maximum(_totals(name, rows, options, weights**2)[1], 0)
    return np.asarray((hits - level * trials + 1e-9) / np.maximum(np.sqrt(variance), 1e-12))


def _judge(
    name: str, level: float, rows: Rows, trends: list[Rows], options: Floats, allowed: Bools
) -> tuple[Bools, Literal["kept", "unsure", "unmet"], Floats]:
    """The safe options or, if there is none, the nearest; and every option's rate."""
    hits, trials = _totals(name, rows, options, rows.weights)
    rate = np.where(trials > 0, hits / np.maximum(trials, 1e-9), np.nan)
    met = allowed & (rate >= level - 1e-12)
    leads = _lead(name, level, rows, options, rows.weights)
    safe = met & (leads >= _MARGIN)
    for each in trends:
        weights = _trend_weights(each, _parts(name, each)[0][1] > 0)
        safe &= _lead(name, level, each, options, weights) >= _TREND_MARGIN
    if safe.any():
        return safe, "kept", rate
    # The nearest must not be a few lucky rows, so each rate is marked down by its noise.
    merit = leads if met.any() else hits / (trials + 1) - 1 / np.sqrt(np.abs(trials) + 1e-9)
    merit = np.where(met if met.any() else allowed, merit, -np.inf)
    return merit == merit.max(), "unsure" if met.any() else "unmet", rate


def _trend_weights(rows: Rows, counted: Bools) -> Floats:
    """Weights whose sum reads a straight line through the rows some way after the last."""
    ages, weights = rows.ages, rows.weights
    middle = np.average(ages, weights=weights * counted)
    variance = np.average((ages - middle) ** 2, weights=weights * counted)
    return np.asarray(weights * (1 + (middle - ages) * (middle + _AHEAD * ages[0]) / variance))


def _change(name: str, rows: Rows, threshold: float) -> tuple[int, bool]:
    """The first row after the clearest change in the rate, or 0; and whether there is a trend."""
    hits, trials = np.where(rows.scores >= threshold, *_parts(name, rows))
    tried = np.flatnonzero(trials)
    hits, weights = hits[tried], rows.weights[tried]
    if len(tried) < 3 or hits.min() == hits.max():
        return 0, False

    def explained(shape: Floats) -> float:
        """In squared standard errors."""
        (variance, link), (_, noise) = np.cov(shape, hits, aweights=weights, ddof=0)
        return float(len(hits) * link**2 / (variance * noise))

    line = explained(rows.ages[tried])
    if not (start := strongest_change(hits[:, None].copy(), weights, _CHANGE)):
        return 0, line > _TREND**2
    step = explained(np.where(np.arange(len(tried)) >= start, 1.0, 0.0))
    return int(tried[start]), step - line < _ABRUPT
