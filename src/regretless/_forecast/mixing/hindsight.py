"""What other ways to use the same experts would have lost.

In a row where an expert sleeps, the mixture's own forecast stands in for it. Regret against that
expert therefore counts only the rows in which it was awake, and the best mix and the best sequence
choose among columns with no gaps. The plain mean is that of the experts awake.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.convex import Kinked, Logarithmic, Shape, Square, best_mix
from regretless._forecast.mixing.losses import Loss
from regretless._limits import MAX_SHIFTING_WORK
from regretless._regret.comparators import least_shifting, quantile_rank
from regretless._types import Floats, Ints
from regretless._validation import count, within_limit

if TYPE_CHECKING:
    from regretless._forecast.mixing.mixture import Mixture

_QUANTILES = (0.01, 0.05, 0.1, 0.25, 0.5)


@dataclass(frozen=True)
class Rival:
    """A summed ``loss``, and the mixture's less that. ``rmse`` is for the square and Brier loss."""

    loss: float
    regret: float
    rmse: float | None


@dataclass(frozen=True)
class Quantile:
    """Regret against the expert ranked ceil(eps n), and its proved ``bound``, if any."""

    eps: float
    rank: int
    regret: float
    bound: float | None


@dataclass(frozen=True, eq=False)
class Hindsight:
    """Figures over the ``rounds`` that have an outcome.

    ``awake`` and ``regrets`` have an entry for each expert, and ``best_index`` is the best one's.
    No convex mix loses less than ``best_convex.loss - convex_error``.
    """

    rounds: int
    mixture: Rival
    mean: Rival
    best_expert: Rival
    best_index: int
    best_convex: Rival
    convex_weights: Floats
    convex_error: float
    best_switching: Rival
    switches: int
    quantiles: tuple[Quantile, ...]
    awake: Ints
    regrets: Floats


def hindsight(mixture: Mixture, switches: int = 5) -> Hindsight:
    """Judge a mixture. An expert that is never awake beside an outcome is no rival.

    >>> from regretless import mix
    >>> found = hindsight(mix([[0, 4], [0, 4]], [1, 1]))
    >>> found.mean.loss, found.best_expert.loss, found.convex_weights.round(6)
    (2.0, 2.0, array([0.75, 0.25]))
    """
    switches, loss, scored = count(switches, "switches", least=0), mixture.loss, mixture.scored
    if not scored.any():
        raise InputError("no row has an outcome, so there is nothing to judge")
    table, outcomes = mixture.forecasts[scored], mixture.outcomes[scored]
    mean = loss.value(np.nanmean(table, axis=1), outcomes).sum()
    asleep = np.isnan(table)
    np.copyto(table, mixture.predictions[scored, None], where=asleep)
    awake = len(table) - asleep.sum(axis=0)
    rivals = np.flatnonzero(awake)
    if len(rivals) < len(awake):
        table = table[:, rivals]

    losses, own = loss.value(table, outcomes), float(mixture.losses[scored].sum())
    switching, totals = _least_switching(losses, switches), losses.sum(axis=0)
    del losses
    weights, regrets = np.zeros((2, len(awake)))
    weights[rivals], error = _convex(loss, table, outcomes, totals)
    regrets[rivals] = own - totals

    def rival(total: float) -> Rival:
        rmse = float(np.sqrt(total / len(table))) if loss.name in ("square", "brier") else None
        return Rival(float(total), own - float(total), rmse)

    return Hindsight(
        rounds=len(table),
        mixture=rival(own),
        mean=rival(mean),
        best_expert=rival(totals.min()),
        best_index=int(rivals[totals.argmin()]),
        best_convex=rival(loss.value(table @ weights[rivals], outcomes).sum()),
        convex_weights=weights,
        convex_error=error,
        best_switching=rival(switching),
        switches=switches,
        quantiles=_quantiles(mixture, own - np.sort(totals)),
        awake=awake,
        regrets=regrets,
    )


def _least_switching(losses: Floats, switches: int) -> float:
    if switches >= np.count_nonzero(np.diff(losses.argmin(axis=1))):
        return float(losses.min(axis=1).sum())
    work = losses.size * (switches + 1)
    within_limit(work, MAX_SHIFTING_WORK, "steps (rounds x experts x switches)")
    return least_shifting([losses], losses.shape[1], switches)


def _convex(loss: Loss, table: Floats, outcomes: Floats, totals: Floats) -> tuple[Floats, float]:
    """The best weights, and how far above the optimum their loss can be."""
    if not loss.needs_outcomes:  # a linear loss is least at a corner
        return np.eye(1, len(totals), int(totals.argmin()))[0], 0.0
    shape: Shape
    if loss.name == "log":
        shape, unit = Logarithmic(outcomes), 1.0
    else:
        table = table - outcomes[:, None]
        if loss.name == "percentage":
            table /= outcomes[:, None]
        unit = float(max(table.max(), -table.min())) or 1.0
        table /= unit
        if loss.name in ("square", "brier"):
            shape, unit = Square(), unit * unit
        elif loss.quantile is None:
            shape = Kinked()
        else:
            shape, unit = Kinked(1 - 2 * loss.quantile), unit / 2
    weights, lower = best_mix(table, shape, totals)
    return weights, max(0.0, unit * (shape.total(table @ weights) - lower))


def _quantiles(mixture: Mixture, regrets: Floats) -> tuple[Quantile, ...]:
    """One entry for each distinct rank, at the largest eps that has it: its bound is the least."""
    n, found = len(regrets), []
    for rank in sorted({1, *(quantile_rank(eps, n) for eps in _QUANTILES)}):
        bound = mixture.bound(rank / n)
        value = None if bound is None else bound.value
        found.append(Quantile(rank / n, rank, float(regrets[rank - 1]), value))
    return tuple(found)
