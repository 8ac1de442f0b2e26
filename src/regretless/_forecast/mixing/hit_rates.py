"""How often the outcome really fell below each quantile, and what the quantiles lost."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from regretless._pages.text import Grid, amount, counted
from regretless._types import Bools, Floats

_EVIDENCE = 6.0  # nats; by Chernoff's bound, independent hits pass it by chance once in 200 at most
_NAMED = 3


class QuantileScores(NamedTuple):
    """Sums over the ``rounds`` with an outcome, with an entry a level.

    ``hits`` counts outcomes at or below the quantile, and ``ties`` those at it. ``median`` is the
    pinball loss of the median of the experts' own quantiles, or NaN if they gave none.
    """

    levels: Floats
    rounds: int
    hits: Floats
    ties: Floats
    pinball: Floats
    median: Floats

    @classmethod
    def of(
        cls, levels: Floats, quantiles: Floats, outcomes: Floats, cells: Floats | None = None
    ) -> QuantileScores:
        scored = ~np.isnan(outcomes)
        lines, truth = np.compress(scored, quantiles.T, axis=1), outcomes[scored]
        median = np.full(len(levels), np.nan)
        if cells is not None and cells.shape[2]:
            middle = _median(cells)[:, scored]  # where no expert has a level, the mix stands in
            median = _pinball(levels, np.where(np.isnan(middle), lines, middle), truth)
        hits, ties = (truth <= lines).sum(1, float), (truth == lines).sum(1, float)
        return cls(levels, len(truth), hits, ties, _pinball(levels, lines, truth), median)

    @property
    def rates(self) -> Floats:
        return self.hits / (self.rounds or math.nan)

    @property
    def far_off(self) -> Bools:
        """Where the gap from the level both matters and is more than chance. A tie suits both."""
        level, rounds = self.levels, max(self.rounds, 1)
        rate = np.clip(level, (self.hits - self.ties) / rounds, self.hits / rounds)
        rate = np.clip(rate, 1e-12, 1 - 1e-12)
        divergence = rate * np.log(rate / level) + (1 - rate) * np.log((1 - rate) / (1 - level))
        matters = abs(rate - level) > 0.1 * np.sqrt(level * (1 - level))
        return np.asarray(matters & (self.rounds * divergence > _EVIDENCE))

    @property
    def warning(self) -> str:
        """A sentence, or nothing if no level is far off."""
        far = np.flatnonzero(self.far_off)
        if not len(far):
            return ""
        worst = sorted(far[np.argsort(-abs(self.rates - self.levels)[far])[:_NAMED]])
        named = ", ".join(f"{self.rates[j]:.1%} for {level_name(self.levels[j])}" for j in worst)
        more = f" and {counted(len(far) - _NAMED, 'more level')}" if len(far) > _NAMED else ""
        return (
            "the share of outcomes at or below a quantile is far from its level: "
            f"{named}{more}, over {counted(self.rounds, 'round')}"
        )

    @property
    def interval_scores(self) -> tuple[float, float]:
        """Twice the mean pinball loss, of the mix and of the experts' median.

        For a median and pairs of levels around it, that is the weighted interval score.
        """
        scale = 2 / (self.rounds or math.nan)
        return scale * float(self.pinball.mean()), scale * float(self.median.mean())

    def sentences(self) -> list[str]:
        if len(self.levels) < 2 or not self.rounds:
            return []
        low, high = self.levels[[0, -1]]
        inside = (self.hits[-1] - self.hits[0] + self.ties[0]) / self.rounds
        own, median = self.interval_scores
        paired = len(self.levels) % 2 and np.allclose(self.levels + self.levels[::-1], 1)
        name = "weighted interval score" if paired else "quantile score"
        rival = "" if math.isnan(median) else f"; the median of the experts has {amount(median)}"
        return [
            f"The band from {level_name(low)} to {level_name(high)} held {inside:.1%} of "
            f"{counted(self.rounds, 'outcome')}, and should hold {level_name(high - low)}.",
            f"The quantiles' {name} is {amount(own)}{rival}.",
        ]

    def grid(self) -> Grid:
        losses = [self.pinball, self.median][: 1 + (not np.isnan(self.median).all())]
        scale, rates, far = self.pinball.max() / self.rounds, self.rates, self.far_off
        rows = [
            [
                level_name(level),
                f"{rates[j]:.1%}" + " (far off)" * bool(far[j]),
                *(amount(each[j] / self.rounds, scale) for each in losses),
            ]
            for j, level in enumerate(self.levels)
        ]
        header = ["Quantile", "Hit rate", "Pinball loss", "That of the experts' median"]
        return Grid(header[: len(rows[0])], rows)

    def to_dict(self) -> dict[str, Any]:
        def known(value: float) -> float | None:
            return None if math.isnan(value) else value

        own, median = self.interval_scores
        return {
            "levels": self.levels.tolist(),
            "rounds": self.rounds,
            "hit_rates": [*map(known, self.rates.tolist())],
            "far_off": self.far_off.tolist(),
            "pinball": [*map(known, (self.pinball / (self.rounds or math.nan)).tolist())],
            "interval_score": known(own),
            "median_interval_score": known(median),
        }


def total(parts: Iterable[QuantileScores]) -> QuantileScores:
    """Of one or more, at the same levels."""
    levels, *sums = zip(*parts, strict=True)
    return QuantileScores(levels[0], *map(sum, sums))  # type: ignore[arg-type]


def level_name(level: float) -> str:
    return f"{100 * level:.8g}%"


def _pinball(levels: Floats, lines: Floats, truth: Floats) -> Floats:
    errors = truth - lines
    return np.asarray((errors * (levels[:, None] - (errors < 0))).sum(axis=1))


def _median(cells: Floats) -> Floats:
    """Of those awake, with a line a level. NumPy's ``nanmedian`` is slow on a short axis."""
    ordered = cells.transpose(2, 0, 1).copy()
    ordered.sort()
    n, gaps = ordered.shape[2], np.isnan(ordered[:, :, -1])
    medians = (ordered[:, :, (n - 1) // 2] + ordered[:, :, n // 2]) / 2
    rest = ordered[gaps]
    rows, awake = np.arange(len(rest)), n - np.isnan(rest).sum(axis=1)
    medians[gaps] = (rest[rows, (awake - 1) // 2] + rest[rows, awake // 2]) / 2
    return np.asarray(medians)
