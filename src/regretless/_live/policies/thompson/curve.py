"""What a fit says about the mean loss everywhere, and how sure it is of the best point."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regretless._live.policies.thompson.belief import Belief, Model
from regretless._live.policies.thompson.fit import Fit
from regretless._types import Floats

# Play gains from a prior that pulls cells together. An estimate would lose by it, and be too sure.
CAUTION = 4.0  # times the prior's variance
LEAST_WORTH, MOST_RARITY = 10.0, 25.0  # normal outcomes, times the rarity up to this
MOST_REGRET = 0.25  # share of the gain over even play that a sure choice may be expected to miss


class Curve(NamedTuple):
    """Each cell's mean loss and its standard error, which is infinite while nothing is known.

    ``sure`` says whether the evidence supports the cell ``chosen``. Losses outside ``cap`` counted
    as its ends. ``changes`` are the ids at which the latest changes came, each with whether the
    curve took a new shape. ``unanswered`` asks count as the loss ``blank``.
    """

    lows: Floats
    highs: Floats
    means: Floats
    errors: Floats
    chosen: int
    sure: bool
    cap: tuple[float, float]
    changes: tuple[tuple[int, bool], ...]
    unanswered: int
    blank: float


def best_point(fit: Fit) -> Floats:
    """The centre of the cell that is best once half a standard error is added to its loss."""
    if not fit.accounts:
        return np.full(fit.axes, 0.5) if fit.axes else np.zeros(1)
    belief = Belief(*fit.accounts[0][1:3])
    best = np.argmin((belief.mean + 0.5 * np.sqrt(belief.variance())).clip(*fit.bounds))
    return np.asarray((fit.lows[best] + fit.highs[best]) / 2)


def curve(fit: Fit, point: Floats) -> Curve:
    chosen = int(((fit.lows <= point) & (point <= fit.highs)).all(axis=1).argmax())
    periods, weighed = fit.periods, fit.evidence.weigh()
    means, errors = np.full(len(fit.lows), fit.frame[0]), np.full(len(fit.lows), np.inf)
    settings = fit.settings + np.log(CAUTION) * (np.arange(len(fit.settings)) == 0)
    if fit.accounts and (model := Model(fit.tally, fit.centres(), fit.rarity, settings)).unit:
        belief, unit = model.believe(fit.tally), periods.reach * model.unit
        means = periods.centre + periods.reach * model.level + unit * belief.mean
        errors = np.hypot(unit * np.sqrt(belief.variance()), fit.level_doubt)
    changes = periods.changes
    if periods.undecided:
        changes += ((int(np.ceil(periods.start)), periods.same < 0.5),)
    cap = weighed.centre - weighed.reach, weighed.centre + weighed.reach
    unanswered = fit.evidence.unanswered(weighed)
    found = means, errors, chosen, _sure(fit, chosen), cap, changes
    return Curve(fit.lows, fit.highs, *found, unanswered, weighed.centre)


def _sure(fit: Fit, chosen: int) -> bool:
    """Rare outcomes must be worth more, as the normal model is too sure of a few of them."""
    if not fit.accounts or fit.worth < LEAST_WORTH * min(fit.rarity, MOST_RARITY):
        return False
    chance, belief = fit.accounts[0][0], Belief(*fit.accounts[0][1:3])
    gain = float(fit.volumes() @ belief.mean - belief.mean[chosen])
    return belief.regret(chosen) <= (MOST_REGRET - (1 - chance)) * gain + 1e-9
