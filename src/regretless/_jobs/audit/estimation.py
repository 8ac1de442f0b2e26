"""From checked decisions to regrets with simultaneous intervals. docs/audit.md has the method."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from regretless._errors import InputError
from regretless._jobs.audit.decisions import Decisions, listed
from regretless._jobs.audit.findings import Alternative, Audit, Estimate, Habit
from regretless._kernels.audit import bet
from regretless._types import Bools, Floats
from regretless._validation import number, numbers

_FEW = 30  # effective outcomes, below which an action is said to have had little chance


def estimate(
    log: Decisions, maximize: bool, outcome_range: tuple[float, float] | None, confidence: float
) -> Audit:
    confidence = number(confidence, "confidence")
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence:g}")
    least, most = _range(log.outcomes, outcome_range)
    unit = most - least
    gains = (log.outcomes - least if maximize else most - log.outcomes) / unit
    halves, lows, highs = (unit * each for each in _pairs(log, gains, 1 - confidence))
    chosen = np.bincount(log.actions, minlength=len(log.names))
    random = bool((np.abs(log.chances - 1) > 1e-9).any())
    judged = (chosen > 0) & random
    effective = _effective(log)
    # A few lucky outcomes set a rare action's baseline in both halves, so it may not be picked.
    trusted = judged & (effective >= min(_FEW, effective.max() / 2))
    allowed = trusted | np.eye(len(lows), len(trusted), dtype=bool) & (log.plays is not None)
    values, held_out = halves.sum(axis=0), _held_out(halves, allowed)

    def figure(value: float, low: float, high: float, known: bool = random) -> Estimate:
        return Estimate(
            float(np.clip(value, low, high)) if known else None, float(low), float(high)
        )

    def pair(source: int, target: int) -> Estimate:
        at = source, target
        return figure(values[at], lows[at], highs[at], judged[target])

    internal = swap = habit = None
    external = figure(held_out[-1], lows[-1].max(), highs[-1].max())
    sources = [-1]
    if log.plays is not None:
        sources = list(range(len(log.names)))
        floors, ceilings = lows[:-1].max(axis=1), highs[:-1].max(axis=1)
        one = _held_out(halves[:, :-1].reshape(2, 1, -1), allowed[:-1].ravel())[0]
        internal = figure(one, floors.max(), ceilings.max())
        summed = max(held_out[:-1].sum(), internal.value or 0.0, external.value or 0.0)
        swap = figure(summed, max(floors.sum(), external.low), ceilings.sum())
    # Rank by the lower end where that shows anything: a rare action's estimate is mostly noise.
    evidence = np.where(judged, lows[sources], 0.0)
    if evidence.max() <= 0:
        evidence = np.where(trusted, values[sources].clip(lows[sources], highs[sources]), 0.0)
    if evidence.max() > 0:
        row, target = divmod(int(evidence.argmax()), len(log.names))
        source = None if log.plays is None else log.names[row]
        habit = Habit(source, log.names[target], pair(sources[row], target))
    alternatives = tuple(
        Alternative(name, int(chosen[b]), float(effective[b]), pair(-1, b))
        for b, name in enumerate(log.names)
    )
    caveats = (*_caveats(log, effective, random, outcome_range is not None), *log.notes)
    about = len(gains), float(log.outcomes.sum()), bool(maximize), confidence, (least, most)
    return Audit(*about, external, internal, swap, habit, alternatives, caveats)


def _range(outcomes: Floats, declared: tuple[float, float] | None) -> tuple[float, float]:
    if declared is None:
        if outcomes.min() == outcomes.max():
            raise InputError(
                f"every outcome is {outcomes[0]:g}, which says nothing of what others could have "
                "been: declare their range (outcome_range, or --outcome-range)"
            )
        return float(outcomes.min()), float(outcomes.max())
    ends = numbers(declared, "outcome_range", ndim=1)
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError(f"outcome_range must be (low, high) with low below high, not {declared}")
    outside = (outcomes < ends[0]) | (outcomes > ends[1])
    if outside.any():
        row = int(outside.argmax())
        raise InputError(
            f"row {row} (counting from 0): the outcome {outcomes[row]:g} is outside the declared "
            f"range, {ends[0]:g} to {ends[1]:g}"
        )
    return float(ends[0]), float(ends[1])


def _pairs(log: Decisions, gains: Floats, risk: float) -> tuple[Floats, Floats, Floats]:
    """Each (source, target)'s gain in two random halves of the log, and its interval's ends."""
    rounds, n = len(gains), len(log.names)
    plays = np.empty((rounds, 0)) if log.plays is None else log.plays
    folds = np.random.default_rng(0).integers(2, size=rounds)
    stakes: Floats = 0.5 ** np.arange(1, math.ceil(math.log2(rounds * n) / 2) + 3, dtype=np.float64)
    pairs = n if log.plays is None else n * n
    price = math.log(2 * pairs * len(stakes) / risk)
    masses = np.append(plays.sum(axis=0), rounds)[:, None]

    def floor(outcomes: Floats) -> tuple[Floats, Floats]:
        wealth, sums = bet(log.actions, outcomes, log.chances, plays, folds, stakes, n)
        return np.maximum(_least_mean(wealth - price, stakes), -masses), sums

    lows, halves = floor(gains)
    highs = -floor(1 - gains)[0]
    if log.plays is not None:
        np.fill_diagonal(lows[:-1], 0.0)
        np.fill_diagonal(highs[:-1], 0.0)
        lows[-1] = np.maximum(lows[-1], lows[:-1].sum(axis=0))
        highs[-1] = np.minimum(highs[-1], highs[:-1].sum(axis=0))
    # The ends cross only if the intervals have failed, as wrong propensities can make them.
    return halves, np.minimum(lows, highs), np.maximum(lows, highs)


def _least_mean(wealth: Floats, stakes: Floats) -> Floats:
    """The m at which exp(wealth - stake m), summed over the stakes, falls to 1.

    The sum's logarithm is convex, so Newton's steps rise towards m and each is a valid bound.
    """
    least: Floats = (wealth / stakes).max(axis=2)
    for _ in range(3):
        terms = np.exp(wealth - stakes * least[..., None])
        total = terms.sum(axis=2)
        least += np.log(total) * total / (terms @ stakes)
    return least


def _held_out(halves: Floats, allowed: Bools) -> Floats:
    """Each row's maximum, picked on one half and scored on the other, so that luck is not paid."""
    picks = np.where(allowed, halves, -np.inf).argmax(axis=2, keepdims=True)
    scores: Floats = np.take_along_axis(halves, picks[::-1], axis=2).sum(axis=(0, 2))
    return scores


def _weights(log: Decisions, power: int) -> Floats:
    return np.bincount(log.actions, log.chances.clip(1e-100) ** -power, len(log.names)).astype(
        float
    )


def _effective(log: Decisions) -> Floats:
    return np.asarray(_weights(log, 1) ** 2 / _weights(log, 2).clip(1e-300))


def _caveats(log: Decisions, effective: Floats, random: bool, declared: bool) -> Iterator[str]:
    def named(which: Bools) -> str:
        return listed([log.names[b] for b in np.flatnonzero(which).tolist()])

    if not random:
        yield (
            "The log is deterministic: every propensity is 1, so it shows nothing about what "
            "another action would have done. The intervals follow from the outcomes' range alone."
        )
    else:
        if log.plays is None:
            # An action's weights add up, on average, to the rounds in which it had a chance.
            shortfall = len(log.actions) - _weights(log, 1)
            absent, seem = shortfall > 4 * np.sqrt(_weights(log, 2)), "Apparently no"
        else:
            absent, seem = (log.plays == 0).any(axis=0), "No"
        if absent.any():
            yield (
                f"{seem} chance in some or all rounds: {named(absent)}. The log cannot judge an "
                "action in such rounds, so the intervals allow it any outcome in the range."
            )
        if (rare := (effective < _FEW) & ~absent).any():
            yield (
                f"Too little chance to be judged well (under {_FEW} effective outcomes): "
                f"{named(rare)}."
            )
    if log.plays is None:
        yield "Internal and swap regret need each round's whole distribution, which this log lacks."
    if not declared:
        yield (
            "The outcomes' range is taken from the log. The intervals assume that no action could "
            "have had an outcome beyond it; declare the range if one could."
        )
    yield (
        "Each round is judged as it stood. The log cannot show how rivals or customers would have "
        "reacted in later rounds to other choices."
    )
