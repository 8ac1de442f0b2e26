"""A tuner's status: as an object, as JSON and in words."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless._core.spaces import Finite
from regretless._decisions.log import DecisionLog
from regretless._decisions.records import Distribution, Request
from regretless._decisions.settings import TunerSettings
from regretless._live import findings
from regretless._live.arguments import named
from regretless._live.budget import Budget
from regretless._live.effects import Effect
from regretless._live.ledger import Progress
from regretless._live.policies.thompson.curve import Curve
from regretless._pages.result import Result
from regretless._pages.text import Grid, amount, counted, shortest
from regretless._storage.atomic import write_text
from regretless._types import Action

_RECENT = 100  # outcomes
_NAMES_SHOWN = 8
_Z = 1.96


@dataclass(frozen=True, repr=False, eq=False)
class Status(Result):
    """What a tuner recommends, and what it has been asked and told, at one moment.

    Without a store, its page and its export show only the outcomes that are still remembered.
    """

    _source: str
    _log: DecisionLog
    _best: Action
    _curve: Curve
    _next: Distribution
    _progress: Progress
    _request: Request | None
    _effects: list[Effect]
    _budget: Budget | None

    @property
    def recommendation(self) -> Action | None:
        """The best value so far, or None before any outcome."""
        return self._best if self.n_told or self.n_warm else None

    @property
    def confident(self) -> bool:
        """Whether the evidence supports the recommendation. If not, it is only a guess."""
        return self._curve.sure

    @property
    def expected(self) -> float | None:
        """The estimated mean outcome of the recommendation, or None until outcomes differ."""
        return self._estimate(0)

    @property
    def expected_low(self) -> float | None:
        """The low end of the model's 95% interval for ``expected``."""
        return self._estimate(-_Z)

    @property
    def expected_high(self) -> float | None:
        return self._estimate(_Z)

    @property
    def notices(self) -> list[str]:
        """Sentences on weak evidence, capped outliers, changes found and what was assumed."""
        budget = findings.budget_notices(self._log.settings, self._budget) if self._budget else []
        return budget + findings.notices(self._log, self._curve)

    @property
    def importances(self) -> dict[str, float]:
        """The outcome that an ask is expected to lose if a feature is shuffled; the most first."""
        return {each.name: each.importance for each in self._effects}

    @property
    def spent(self) -> float | None:
        """The units that a ``Pricer`` sold, or what a ``Bidder`` paid, in this period."""
        return self._budget.spent if self._budget else None

    @property
    def reserved(self) -> float | None:
        """The most that this period's open asks can cost."""
        return self._budget.reserved if self._budget else None

    @property
    def left(self) -> float | None:
        """What is neither spent nor reserved, or None if there is no stock or budget."""
        return self._budget.left if self._budget else None

    @property
    def n_skipped(self) -> int:
        """How many asks had no ``x``, as the stock or the budget could not cover one."""
        return self._budget.account.skipped if self._budget else 0

    @property
    def n_told(self) -> int:
        return self._progress.told

    @property
    def n_expired(self) -> int:
        """How many of ``n_told`` have only the default outcome of a deadline."""
        return self._progress.expired

    @property
    def n_open(self) -> int:
        return self._progress.open

    @property
    def n_failed(self) -> int:
        return self._progress.failed

    @property
    def n_warm(self) -> int:
        """How many rows of old logs were learnt."""
        return self._progress.warmed

    @property
    def total(self) -> float:
        """The sum of the outcomes."""
        # A running sum keeps the rounding error of a huge outcome that was later corrected.
        whole = len(self._log.values) == self.n_told
        return float(self._log.values.sum()) if whole else self._progress.total

    @property
    def mean(self) -> float | None:
        return self.total / self.n_told if self.n_told else None

    def to_dict(self) -> dict[str, Any]:
        settings, best = self._log.settings, self.recommendation
        estimates = "confident", "expected", "expected_low", "expected_high"
        figures = "n_told", "n_expired", "n_open", "n_failed", "n_warm", "total", "mean"
        options = "maximize", "mode", "seed", "deadline", "deadline_asks", "default_outcome"
        return {
            "recommendation": None if best is None else named(settings.choices, best),
            **{name: getattr(self, name) for name in (*estimates, *figures)},
            "outliers": findings.outliers(self._log, self._curve),
            "changes": findings.changes(self._curve),
            "notices": self.notices,
            "space": extent(settings),
            **{name: getattr(settings, name) for name in options},
            **self._features(),
            **self._trade(),
        }

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the asks that have an outcome as CSV, which ``audit`` reads.

        Args:
            path: The file to write. It is replaced whole, or left as it was.
        """
        from regretless._live.export import csv_text

        write_text(path, csv_text(self._log))

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._live.charts import page

        words = source or self._source, description(self), table(self)
        return page(self, *words, [*notes, *self.notices])

    def _features(self) -> dict[str, Any]:
        settings = self._log.settings
        if not (self._request and settings.features):
            return {}
        features = [
            each._asdict()
            | {
                "choices": [
                    named(settings.choices, settings.scale.shown((x,))) for x in each.choices
                ]
            }
            for each in self._effects
        ]
        context = dict(zip(settings.features, self._request.context, strict=True))
        return {"context": context, "features": features}

    def _trade(self) -> dict[str, Any]:
        settings, budget = self._log.settings, self._budget
        if not (self._request and budget):
            return {}
        own = {"value": self._request.value} if settings.trade == "bid" else {"cost": settings.cost}
        return {
            "trade": settings.trade,
            **own,
            settings.resource: budget.amount,
            **{name: getattr(self, name) for name in ("spent", "reserved", "left", "n_skipped")},
            "horizon": budget.account.horizon,
            "n_asks_in_period": budget.account.asks,
            "rate": self._request.rate,
            "period": settings.period,
            "period_asks": settings.period_asks,
        }

    def _estimate(self, errors: float) -> float | None:
        curve = self._curve
        mean, error = float(curve.means[curve.chosen]), float(curve.errors[curve.chosen])
        if error == np.inf:
            return None
        end = (-mean if self._log.maximize else mean) + errors * error
        seen = np.concatenate([self._log.values, self._log.old.values])
        if end < 0 and (seen >= 0).all():  # the model is normal, and knows of no such bounds
            return 0.0
        return float(np.clip(end, *self._log.settings.value_range or (-np.inf, np.inf)))

    def __repr__(self) -> str:
        return f"<Status: {self.n_told:,} told, {self.n_open:,} open; recommended {_shown(self)}>"


def extent(settings: TunerSettings) -> dict[str, Any]:
    """The space, for JSON."""
    space = settings.space
    if isinstance(space, Finite):
        return {"choices": list(settings.choices or range(space.n))}
    low, high = (named(settings.choices, space._action(x)) for x in space._corners())
    return {"low": low, "high": high, "log_scale": settings.log_scale}


def space(settings: TunerSettings) -> str:
    if 0 < len(settings.choices) <= _NAMES_SHOWN:
        return f"a choice among {', '.join(settings.choices)}"
    if isinstance(settings.space, Finite):
        return f"a choice among {counted(settings.space.n, 'action')}"
    ranges = [f"from {shortest(low)} to {shortest(high)}" for low, high, _ in settings.scale.axes]
    scale = ", on a log scale" * settings.log_scale
    return f"a {findings.action_name(settings)} {', and one '.join(ranges)}{scale}"


def description(found: Status) -> str:
    settings = found._log.settings
    goal = "highest" if settings.maximize else "lowest"
    mode = "" if settings.mode == "default" else f" (mode {settings.mode})"
    outcome = "profit" if settings.trade else "outcome"
    about = f"Tuning {space(settings)}, for the {goal} {outcome}{mode}."
    if found._request is None or not (settings.features or settings.trade == "bid"):
        return about
    pairs = zip(settings.features, found._request.context, strict=True)
    known = [
        f"{name} is {x!r}" if isinstance(x, str) else f"{name} is {shortest(x)}"
        for name, x in pairs
        if x is not None
    ]
    if settings.features and not known:
        known.append("every feature is missing")
    if found._request.value is not None:
        known.append(f"winning is worth {shortest(found._request.value)}")
    return f"{about} The recommendation is for a request where {' and '.join(known)}."


def table(found: Status) -> Grid:
    values = found._log.values
    rows = []
    mean, low, high = found.expected, found.expected_low, found.expected_high
    if mean is not None and low is not None and high is not None:
        size = max(abs(low), abs(high))
        rows.append(("Its expected outcome", amount(mean, size)))
        rows.append(("95% interval", f"{amount(low, size)} to {amount(high, size)}"))
    rows.append(("Told", f"{found.n_told:,}"))
    if found.n_expired:
        rows.append(("Of those, by deadline", f"{found.n_expired:,}"))
    rows += [("Open", f"{found.n_open:,}"), ("Failed", f"{found.n_failed:,}")]
    if found.n_warm:
        rows.append(("Rows of old logs", f"{found.n_warm:,}"))
    if found.mean is not None:
        rows.append(("Mean outcome", amount(found.mean)))
    if len(values) > _RECENT:
        rows.append((f"Mean of the last {_RECENT}", amount(float(values[-_RECENT:].mean()))))
    rows += _budget_rows(found)
    guess = found.recommendation is not None and not found.confident
    return Grid(
        (
            "Best guess so far" if guess else f"Recommended {found._log.settings.trade or 'value'}",
            _shown(found),
        ),
        rows,
    )


def _budget_rows(found: Status) -> list[tuple[str, str]]:
    budget, pricing = found._budget, found._log.settings.trade == "price"
    if budget is None:
        return []
    figures = {"Units sold" if pricing else "Spent": budget.spent}
    if budget.left is not None:
        figures |= {"Reserved": budget.reserved, "Left": budget.left}
    rows = [
        (name, f"{x:,.10g}" if pricing else amount(x, budget.amount)) for name, x in figures.items()
    ]
    if budget.left is not None and (horizon := budget.account.horizon):
        rows.append(("Asks left in the horizon", f"{max(0, horizon - budget.account.asks):,}"))
    if found.n_skipped:
        rows.append(("Asks not covered", f"{found.n_skipped:,}"))
    return rows


def _shown(found: Status) -> str:
    return in_words(found._log.settings, found.recommendation)


def in_words(settings: TunerSettings, best: Action | None) -> str:
    if best is None:
        return "none yet"
    if isinstance(settings.space, Finite):
        return str(named(settings.choices, best))
    pairs = zip(np.atleast_1d(best).tolist(), settings.scale.axes, strict=True)
    return ", ".join(_rounded(x, *axis[:2]) for x, axis in pairs)


def _rounded(x: float, low: float, high: float) -> str:
    return shortest(x, lambda y: low <= y <= high and abs(y - x) < 1e-4 * (high - low))
