"""A tuner's status in words and as JSON."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless._core.spaces import Finite
from regretless._live.log import Log
from regretless._live.policies.policy import Play
from regretless._live.settings import Settings
from regretless._pages.text import Grid, amount, counted, shortest
from regretless._types import Action

_RECENT = 100  # outcomes
_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Status:
    """``play`` is the distribution of the next ask."""

    name: str
    log: Log
    recommendation: Action
    play: Play
    warmed: int

    @property
    def informed(self) -> bool:
        return bool(self.warmed or len(self.log.values))


def named(settings: Settings, action: Action) -> Any:
    """An action for JSON: a choice's name, a number or a list of numbers."""
    return settings.choices[int(action)] if settings.choices else np.asarray(action).tolist()


def space(settings: Settings) -> str:
    if 0 < len(settings.choices) <= _NAMES_SHOWN:
        return f"a choice among {', '.join(settings.choices)}"
    if isinstance(settings.space, Finite):
        return f"a choice among {counted(settings.space.n, 'action')}"
    ranges = [f"from {shortest(low)} to {shortest(high)}" for low, high, _ in settings.scale.axes]
    return f"a value {', and one '.join(ranges)}{', on a log scale' * settings.log_scale}"


def description(settings: Settings) -> str:
    goal = "highest" if settings.maximize else "lowest"
    return f"Tuning {space(settings)}, for the {goal} outcome (mode {settings.mode})."


def recommendation(found: Status) -> str:
    settings = found.log.settings
    if not found.informed:
        return "none yet"
    if isinstance(settings.space, Finite):
        return str(named(settings, found.recommendation))
    xs = np.atleast_1d(found.recommendation).tolist()
    return ", ".join(
        _rounded(x, *axis[:2]) for x, axis in zip(xs, settings.scale.axes, strict=True)
    )


def _rounded(x: float, low: float, high: float) -> str:
    return shortest(x, lambda y: low <= y <= high and abs(y - x) < 1e-4 * (high - low))


def table(found: Status) -> Grid:
    log = found.log
    rows = [("Told", f"{len(log.values):,}"), ("Open", f"{log.n_open:,}")]
    rows.append(("Failed", f"{log.n_failed:,}"))
    if found.warmed:
        rows.append(("Rows of old logs", f"{found.warmed:,}"))
    if len(log.values):
        rows.append(("Mean outcome", amount(float(log.values.mean()))))
    if len(log.values) > _RECENT:
        rows.append((f"Mean of the last {_RECENT}", amount(float(log.values[-_RECENT:].mean()))))
    return Grid(("Recommended value", recommendation(found)), rows)


def as_json(found: Status) -> dict[str, Any]:
    log, settings = found.log, found.log.settings
    if isinstance(settings.space, Finite):
        extent: dict[str, Any] = {"choices": settings.choices or list(range(settings.space.n))}
    else:
        low, high = (named(settings, settings.space._action(x)) for x in settings.space._corners())
        extent = {"low": low, "high": high, "log_scale": settings.log_scale}
    return {
        "recommendation": named(settings, found.recommendation) if found.informed else None,
        "n_told": len(log.values),
        "n_open": log.n_open,
        "n_failed": log.n_failed,
        "n_warm": found.warmed,
        "total": float(log.values.sum()),
        "mean": float(log.values.mean()) if len(log.values) else None,
        "space": extent,
        "maximize": settings.maximize,
        "mode": settings.mode,
        "seed": settings.seed,
    }
