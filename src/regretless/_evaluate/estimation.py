"""From checked decisions to regrets with intervals. docs/internals/audit.md has the method."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from regretless._errors import InputError
from regretless._evaluate.bets import weighted_sums
from regretless._evaluate.decisions import Decisions, Part, listed
from regretless._evaluate.findings import Alternative, Audit, Estimate, Habit
from regretless._evaluate.intervals import steady_play, swap_intervals
from regretless._types import Bools, Floats
from regretless._validation import number, numbers

FEW = 30  # effective outcomes, below which an action is said to have had little chance
RANGE_FROM_LOG = (
    "The outcomes' range is taken from the log. The intervals assume that no action could have had "
    "an outcome beyond it; declare the range if one could."
)
NO_REACTIONS = (
    "Each round is judged as it stood. The log cannot show how rivals or customers would have "
    "reacted in later rounds to other choices."
)


def estimate(
    log: Decisions,
    maximize: bool,
    outcome_range: tuple[float, float] | None,
    confidence: float,
    risk: float,
    horizon: int,
) -> Audit:
    """Audit rows of a log of ``horizon`` rounds. ``risk`` is their part of 1 - ``confidence``."""
    least, most = outcome_ends(log.outcomes, outcome_range)
    whole = Part(1.0, log.outcomes, (least, most))
    unit, gains = most - least, _gains(whole, maximize)
    n = len(log.names)
    chosen = np.bincount(log.actions, minlength=n)
    random = bool((np.abs(log.chances - 1) > 1e-9).any())
    judged = (chosen > 0) & random
    weights, squares = _weights(log)
    effective = weights**2 / squares.clip(1e-300)
    # A few lucky outcomes set a rare action's mean in both halves, so it may not be picked.
    trusted = judged & (effective >= min(FEW, effective.max() / 2))
    # Nothing could have done worse than the worst outcome in every round, or better than the best.
    earned = np.bincount(log.actions, gains, n)
    worst, best = -unit * earned, unit * (chosen - earned)
    parts = log.parts or [whole]
    each_part = [gain_intervals(log, part, maximize, risk / len(parts), horizon) for part in parts]
    lows, highs = np.sum(each_part, axis=0)
    halves = unit * _halves(log, gains)
    values = halves.sum(axis=0).clip(lows, highs)
    allowed = trusted | np.eye(len(lows), n, dtype=bool) & (log.plays is not None)
    held_out = np.minimum(_held_out(halves, allowed), np.where(allowed, values, -np.inf).max(1))

    def figure(
        value: float, low: float, high: float, known: bool = random, source: int = -1
    ) -> Estimate:
        limits = (worst.sum(), best.sum()) if source < 0 else (worst[source], best[source])
        ends = np.clip([np.clip(value, low, high), low, high], *limits) + 0.0
        return Estimate(float(ends[0]) if known else None, float(ends[1]), float(ends[2]))

    def pair(source: int, target: int) -> Estimate:
        at = source, target
        return figure(values[at], lows[at], highs[at], judged[target], source)

    internal = swap = habit = None
    external = figure(held_out[-1], lows[-1].max(), highs[-1].max())
    sources = [-1]
    if log.plays is not None:
        sources = np.flatnonzero(best > 0).tolist() or [0]
        floors, ceilings = lows[:-1].max(axis=1), highs[:-1].max(axis=1)
        floor = max(floors.sum(), external.low)
        one = _held_out(halves[:, :-1].reshape(2, 1, -1), allowed[:-1].ravel())[0]
        one = np.clip(one, floors.max(), ceilings.max())
        swap = figure(max(held_out[:-1].sum(), one, external.value or 0.0), floor, ceilings.sum())
        # Swap regret is a sum of n swaps, so the best of them has at least its share.
        internal = figure(
            max(one, (swap.value or 0.0) / n), max(floors.max(), swap.low / n), ceilings.max()
        )
    # Rank by the lower end where that shows anything: a rare action's estimate is mostly noise.
    evidence = np.where(judged, lows[sources], 0.0)
    if evidence.max() <= 0:
        evidence = np.where(trusted, values[sources], 0.0)
    if evidence.max() > 0:
        row, target = divmod(int(evidence.argmax()), n)
        source = None if log.plays is None else log.names[sources[row]]
        habit = Habit(source, log.names[target], pair(sources[row], target))
    alternatives = tuple(
        Alternative(name, int(chosen[b]), float(effective[b]), pair(-1, b))
        for b, name in enumerate(log.names)
    )
    caveats = (*_caveats(log, effective, random, outcome_range is not None), *log.notes)
    about = len(gains), float(log.outcomes.sum()), bool(maximize), float(confidence), (least, most)
    return Audit(*about, external, internal, swap, habit, alternatives, caveats)


def gain_intervals(log: Decisions, part: Part, maximize: bool, risk: float, horizon: int) -> Floats:
    """What ``part`` adds to each swap's gain, by (lower or upper end, source, target)."""
    unit = part.weight * (part.ends[1] - part.ends[0])
    return unit * np.array(swap_intervals(log, _gains(part, maximize), risk, horizon))


def _gains(part: Part, maximize: bool) -> Floats:
    least, most = part.ends
    return (part.outcomes - least if maximize else most - part.outcomes) / (most - least)


def checked_confidence(confidence: float) -> float:
    confidence = number(confidence, "confidence")
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence:g}")
    return confidence


def outcome_ends(outcomes: Floats, declared: tuple[float, float] | None) -> tuple[float, float]:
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


def _halves(log: Decisions, gains: Floats) -> Floats:
    """Each swap's estimated gain by (half of the log, source, target), with "any action" last.

    The source's rounds are credited with the target's weighted mean, so that the two halves total
    a gain that is possible.
    """
    rounds, n = len(gains), len(log.names)
    plays = np.empty((rounds, 0)) if log.plays is None else log.plays
    folds = np.random.default_rng(0).integers(2, size=rounds)
    weights, weighted = weighted_sums(log.actions, gains, log.chances, plays, folds, n).swapaxes(
        2, 3
    )

    def in_source(each: Floats | None) -> Floats:
        own = np.bincount(folds * n + log.actions, each, 2 * n).reshape(2, n)
        others = own.sum(axis=1, keepdims=True) - own
        pairs = own[:, : plays.shape[1], None] * (1 - np.eye(plays.shape[1], n))
        return np.concatenate([pairs, others[:, None]], axis=1)

    counts, earned = in_source(None), in_source(gains)
    # A target never drawn when the source had a chance is credited with what the source earned.
    means = earned.sum(axis=0) / counts.sum(axis=0).clip(1)
    np.divide(weighted.sum(axis=0), weights.sum(axis=0), out=means, where=weights.any(axis=0))
    halves: Floats = (weighted - weights * means) - (earned - counts * means)
    halves[:, np.arange(plays.shape[1]), np.arange(plays.shape[1])] = 0.0
    return halves


def _held_out(halves: Floats, allowed: Bools) -> Floats:
    """Each row's maximum, picked on one half and scored on the other, so that luck is not paid."""
    picks = np.where(allowed, halves, -np.inf).argmax(axis=2, keepdims=True)
    scores: Floats = np.take_along_axis(halves, picks[::-1], axis=2).sum(axis=(0, 2))
    return scores


def _weights(log: Decisions) -> tuple[Floats, Floats]:
    """Each action's sum of importance weights, and of their squares."""
    weights, n = 1 / log.chances.clip(1e-100), len(log.names)
    sums, squares = (np.bincount(log.actions, each, n) for each in (weights, weights * weights))
    return sums.astype(np.float64), squares.astype(np.float64)


def _caveats(log: Decisions, effective: Floats, random: bool, ranged: bool) -> Iterator[str]:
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
            weights, squares = _weights(log)
            shortfall = len(log.actions) - weights
            absent, seem = shortfall > 4 * np.sqrt(squares), "Apparently no"
        else:
            absent, seem = (log.plays == 0).any(axis=0), "No"
        if absent.any():
            yield (
                f"{seem} chance in some or all rounds: {named(absent)}. The log cannot judge an "
                "action in such rounds, so the intervals allow it any outcome in the range."
            )
        if (rare := (effective < FEW) & ~absent).any():
            yield (
                f"Too little chance to be judged well (under {FEW} effective outcomes): "
                f"{named(rare)}."
            )
    if log.plays is None:
        yield "Internal and swap regret need each round's whole distribution, which this log lacks."
        if random and steady_play(log) is None:
            yield (
                "The propensities do not add up to one fixed distribution, so an action's chance "
                "is unknown in the rounds that passed it over. Logging whole distributions would "
                "narrow the intervals, most of all if good or bad outcomes are rare."
            )
    if not log.declared:
        yield "Only the actions that appear in the log are compared."
    if not ranged:
        yield RANGE_FROM_LOG
    yield NO_REACTIONS
