"""Simultaneous intervals for the gain of every swap. docs/internals/audit.md has the argument.

Gains lie in [0, 1]. Results are by (source, target), and the last source is "any action".
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from regretless._evaluate.bets import BOLDEST, centred_bets, plain_bets
from regretless._evaluate.decisions import Decisions
from regretless._types import Floats, Ints

_FAVOURED = 0.25  # the extra weight on the stake that suits rare outcomes
_EARLY = 4  # the first this many actions, or segments, to appear share half of the risk
_ROUNDING = 0.005  # how far from 1 the propensities of a whole distribution may total


def swap_intervals(
    log: Decisions, gains: Floats, risk: float, horizon: int
) -> tuple[Floats, Floats]:
    """The lower and upper ends. Without distributions, "any action" is the only source."""
    rounds, n, halvings = len(gains), len(log.names), halvings_for(horizon)
    # Each end has half of the risk, and shares it equally between two kinds of bet.
    if log.plays is None:
        floor, masses = _from_propensities(log, risk / 4, halvings), np.array([rounds])
    else:
        floor = _centred(log.actions, log.plays, n, risk / 4, halvings)
        masses = np.append(log.plays.sum(axis=0), rounds)
    lows, highs = (np.maximum(floor(each), -masses[:, None]) for each in (gains, 1 - gains))
    if log.plays is not None:
        for ends in (lows, highs):
            np.fill_diagonal(ends[:-1], 0.0)
            ends[-1] = np.maximum(ends[-1], ends[:-1].sum(axis=0))
    # The ends cross only if the intervals have failed, as wrong propensities can make them.
    return np.minimum(lows, -highs), np.maximum(lows, -highs)


def steady_play(log: Decisions) -> tuple[int, Floats] | None:
    """The one distribution that all the propensities agree with, and the rounds that revealed it.

    It is revealed once the actions seen have propensities that total 1. No other may appear later.
    """
    n = len(log.names)
    if log.declared and np.allclose(log.chances, 1 / n, rtol=_ROUNDING, atol=0):
        return 0, np.full(n, 1 / n)
    firsts = np.sort(_first_rounds(log))
    firsts = firsts[firsts < len(log.actions)]
    chances = log.chances[firsts]
    slack = np.minimum(_ROUNDING, np.minimum.accumulate(chances) / 2)
    whole = np.abs(chances.cumsum() - 1) <= slack
    play = np.bincount(log.actions[firsts], chances, n).astype(np.float64)
    steady = np.allclose(log.chances, play[log.actions], rtol=1e-9, atol=0)
    return (int(firsts[-1]) + 1, play) if steady and whole[-1] and not whole[:-1].any() else None


def _first_rounds(log: Decisions) -> Ints:
    """The round in which each action first appears, or the number of rounds if it never does."""
    firsts = np.full(len(log.names), len(log.actions))
    np.minimum.at(firsts, log.actions, np.arange(len(log.actions)))
    return firsts


def share_by_place(places: Ints) -> Floats:
    """Shares of a risk for the things that appear first, second and so on. All places total 1."""
    return _EARLY / ((places + _EARLY) * (places + _EARLY + 1.0))


def _from_propensities(log: Decisions, risk: float, halvings: Floats) -> Callable[[Floats], Floats]:
    """Lower ends from plain bets and, if the log is steady, centred ones. Each has ``risk``."""
    stakes = 0.5 * halvings
    # The log chooses which actions appear, so risk goes to places in the order of appearance.
    firsts = _first_rounds(log)
    weights = risk * share_by_place(np.searchsorted(np.sort(firsts), firsts)) / len(stakes)
    steady = steady_play(log)

    def floor(gains: Floats) -> Floats:
        wealth = plain_bets(log.actions, gains, log.chances, stakes, len(firsts))
        lows = least_mean((wealth[:-1] + wealth[-1] + np.log(weights)[:, None])[None], stakes)
        if steady is None:
            return lows
        start, play = steady
        # With declared actions there are two ways to be steady: evenly from the start, or not.
        share = (0.25 if start else 0.75) if log.declared else 1.0
        later = _centred(log.actions[start:], play[None], 0, share * risk, halvings)(gains[start:])
        return np.where(play > 0, np.maximum(lows, later - start), lows)

    return floor


def _centred(
    actions: Ints, plays: Floats, sources: int, risk: float, halvings: Floats
) -> Callable[[Floats], Floats]:
    """Lower ends from centred bets. "Any action" has ``risk``, and so have the other sources."""
    # Rare outcomes are bounded best by the largest stake that leaves the baseline uncut. Each
    # target's stakes pass through it, as judged by the first distribution, which precedes any draw.
    mantissas, exponents = np.frexp(BOLDEST * plays[0].clip(halvings[-1]))
    stakes = np.minimum(mantissas[:, None] * halvings, 0.5)
    favoured = np.arange(len(halvings)) == np.minimum(-exponents, len(halvings) - 1)[:, None]
    singles = (_FAVOURED * favoured + (1 - _FAVOURED) / len(halvings)) / len(stakes)
    pairs = max(sources * (sources - 1), 1) * len(halvings)

    def floor(gains: Floats) -> Floats:
        wealth = centred_bets(actions, gains, plays, stakes, sources).reshape(-1, *stakes.shape)
        wealth[:-1] += math.log(risk / pairs)
        wealth[-1] += np.log(risk * singles)
        return least_mean(wealth, stakes)

    return floor


def halvings_for(rounds: int) -> Floats:
    """1, 1/2, 1/4 and so on, down to the scale of the stake that suits the noisiest log."""
    return 0.5 ** np.arange(math.ceil(math.log2(rounds + 1) / 2) + 3, dtype=np.float64)


def least_mean(wealth: Floats, stakes: Floats) -> Floats:
    """The m at which exp(wealth - stake m), summed over the stakes, falls to 1.

    The sum's logarithm is convex, so Newton's steps rise towards m and each is a valid bound.
    """
    least: Floats = (wealth / stakes).max(axis=2)
    for _ in range(3):
        terms = np.exp(wealth - stakes * least[..., None])
        total = terms.sum(axis=2)
        least += np.log(total) * total / (terms * stakes).sum(axis=2)
    return least
