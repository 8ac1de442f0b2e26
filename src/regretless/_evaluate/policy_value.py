"""A policy's mean outcome from importance weights. docs/internals/evaluate.md has the argument.

Gains are outcomes mapped to [0, 1], and a weight is the policy's propensity over the log's.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._evaluate.bets import BOLDEST
from regretless._evaluate.estimation import FEW, NO_REACTIONS, RANGE_FROM_LOG, outcome_ends
from regretless._evaluate.evaluation import Evaluation
from regretless._evaluate.findings import Estimate
from regretless._evaluate.intervals import halvings_for, least_mean
from regretless._evaluate.outcome_model import predictions, running_mean
from regretless._types import Bools, Floats

_OVERLAP_RISK = 0.005  # of each end of the mean weight
_MISSING = 0.05  # share of the policy that a log may lack and still be said to judge it
_ROUNDING = 0.02  # how far above 1 rounded propensities may take the mean weight
_NO_GAPS = (
    "Only the proved interval allows for a small share of the policy going to actions that the log "
    "could not take. Read that one if the policy may do something new."
)


def judge(
    outcomes: Floats,
    weights: Floats,
    untried: Bools,
    features: Sequence[NDArray[Any]],
    maximize: bool,
    outcome_range: tuple[float, float] | None,
    confidence: float,
    notes: Sequence[str],
) -> Evaluation:
    least, most = outcome_ends(outcomes, outcome_range)
    gains, risk = (outcomes - least) / (most - least), (1 - confidence) / 2
    logged, heaviest, effective = gains.mean(), max(weights.max(), 1.0), _effective(weights)
    baselines, centres = predictions(gains, weights, features), running_mean(gains, weights)
    lightest = _fitted_floor(weights - 1, 1.0, _OVERLAP_RISK) + 1
    fullest = 1 - _fitted_floor(1 - weights, heaviest, _OVERLAP_RISK)
    impossible = lightest > 1 + _ROUNDING
    proved = fullest < 1 or _effective(weights**2) < FEW or impossible

    def floors(gains: Floats, baselines: Floats, centres: Floats) -> Floats:
        """Lower ends: the proved one of the value, and those given of the value and the gain."""
        if impossible:
            return np.array([0.0, 0.0, -1.0])
        sure = centres.mean() + _proved_floor(weights * gains - centres, risk)
        if proved:
            return np.array([sure, sure, _proved_floor((weights - 1) * gains, risk)])
        baselines = np.where(untried, 0.0, baselines)  # the log says nothing of these choices
        errors, worst = gains - baselines, heaviest * baselines.max() + 1
        value = centres.mean() + _fitted_floor(baselines + weights * errors - centres, worst, risk)
        return np.array(
            [min(sure, value), value, _fitted_floor((weights - 1) * errors, worst, risk)]
        )

    lows = floors(gains, baselines, centres)
    highs = [1, 1, 0] - floors(1 - gains, 1 - baselines, 1 - centres)
    # The ends cross only if the intervals have failed, as wrong propensities can make them.
    lows, highs = np.minimum(lows, highs), np.maximum(lows, highs)
    value = None
    if weights.any():
        modelled = baselines if features else np.zeros(len(gains))
        value = modelled.mean() + np.average(gains - modelled, weights=weights)
        value = np.clip(value, lows[1], highs[1])

    def figure(low: float, high: float, origin: float = 0.0) -> Estimate:
        """The value between these ends, kept to what is possible, in the outcomes' units."""
        shares = np.clip([np.clip(value or 0.0, low, high), low, high], 0, 1)
        middle, low, high = (least + (most - least) * shares - origin).tolist()
        return Estimate(None if value is None else middle, low, high)

    given, gain = (
        figure(lows[1], highs[1]),
        figure(logged + lows[2], logged + highs[2], outcomes.mean()),
    )
    if not maximize:
        gain = Estimate(gain.value and -gain.value, -gain.high + 0.0, -gain.low + 0.0)
    problem = _problem(weights, effective, fullest < 1, impossible)
    caveats = [_why_wide(weights, fullest < 1)] if proved and problem is None else []
    if untried.any() and problem is None:
        caveats.append(
            f"In {untried.sum():,} of the rounds the policy picks an action that the log never "
            "took. The intervals allow any outcome there."
        )
    caveats += [*_one_row(outcomes, weights), *[_NO_GAPS] * (not proved)]
    caveats += [*notes, *[RANGE_FROM_LOG] * (outcome_range is None), NO_REACTIONS]
    return Evaluation(
        value=given.value,
        low=given.low,
        high=given.high,
        logged=float(outcomes.mean()),
        gain=gain,
        proved=figure(lows[0], highs[0]),
        problem=problem,
        rounds=len(gains),
        effective=effective,
        mean_weight=float(weights.mean()),
        max_weight=float(weights.max()),
        estimator="doubly robust" if features else "self-normalised importance sampling",
        maximize=maximize,
        confidence=confidence,
        outcome_range=(least, most),
        caveats=tuple(caveats),
    )


def _effective(weights: Floats) -> float:
    """How many equal weights these are worth."""
    if not weights.any():
        return 0.0
    shares = weights / weights.max()
    return float(shares.sum() ** 2 / (shares**2).sum())


def _log_wealth(terms: Floats, stakes: Floats) -> Floats:
    return np.array([np.log1p(stake * terms).sum() for stake in stakes])


def _proved_floor(terms: Floats, risk: float) -> float:
    """A lower end for the terms' average expectation, given only that none can be below -1."""
    stakes = BOLDEST * halvings_for(len(terms))
    wealth = _log_wealth(terms, stakes) + math.log(risk / len(stakes))
    return float(least_mean(wealth[None, None], stakes)[0, 0]) / len(terms)


def _fitted_floor(terms: Floats, worst: float, risk: float) -> float:
    """A narrower one, with no proof, for terms of at least ``-worst``.

    Its stake is the best in hindsight, and its wealth need reach only half as far, since Markov's
    inequality is loose by more than that where sums are near normal.
    """
    price = -math.log(2 * risk)
    normal = math.sqrt(2 * price / max((terms**2).sum(), 1e-300))
    stakes = np.unique(np.minimum(normal * 1.25 ** np.arange(-2, 4), BOLDEST / worst))
    return float(((_log_wealth(terms, stakes) - price) / stakes).max()) / len(terms)


def _problem(weights: Floats, effective: float, short: bool, impossible: bool) -> str | None:
    """Why the log cannot judge the policy, if it cannot."""
    mean = weights.mean()
    if not weights.any():
        return "it never took an action that the policy would have taken"
    if impossible:
        return (
            f"the weights average {mean:.3g}, and true ones average at most 1. Check the "
            "propensities, and that the policy's choice does not depend on the logged action"
        )
    if short and mean < 1 - _MISSING:
        return (
            f"the overlap is poor. The weights average {mean:.3g} where they should average 1, so "
            f"about {1 - mean:.0%} of the policy's choices had little or no chance in the log, or "
            "the propensities are wrong"
        )
    if effective < FEW:
        return f"its rows count as {effective:.1f} for this policy, and at least {FEW} are needed"
    return None


def _one_row(outcomes: Floats, weights: Floats) -> Iterator[str]:
    """A caveat, if one row moves the estimate further than all the others together."""
    pulls = weights * np.abs(outcomes - np.median(outcomes))
    if pulls.max() > pulls.sum() / 2:
        row = int(pulls.argmax())
        yield (
            f"The estimate rests on one row: decision {row + 1:,}, counting from 1, with the "
            f"outcome {outcomes[row]:g} and a weight of {weights[row]:,.1f}. Check it."
        )


def _why_wide(weights: Floats, short: bool) -> str:
    cause = (
        f"The weights average {weights.mean():.4g}, so a few of the policy's choices had no chance"
        if short
        else f"A few rows have weights up to {weights.max():,.1f}, and rarer ones may be heavier"
    )
    return f"{cause}. The intervals allow any outcome for what the log may lack, and so are wider."
