"""Slow, obvious versions of the fast code, and generators of awkward input."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

import regretless as rl


def piecewise(sloped=True):
    """Losses in [0, 1] on [0, 1], whose breaks may coincide, touch an end or lie outside."""
    place = st.sampled_from([-0.5, 0.0, 0.1, 0.25, 0.3, 0.5, 0.77, 1.0, 1.5]) | st.floats(0.01, 1)
    end = st.integers(0, 4).map(lambda k: k / 4)

    @st.composite
    def build(draw):
        breaks = sorted(draw(st.lists(place, max_size=4)))
        at_zero = np.array([draw(end) for _ in range(len(breaks) + 1)])
        at_one = np.array([draw(end) for _ in at_zero]) if sloped else at_zero
        closed = draw(st.sampled_from(["left", "right"]))
        return rl.Piecewise(breaks, at_zero, at_one - at_zero, closed)

    return build()


def random_steps(rng, rounds, jumps=2):
    return [rl.Piecewise(np.sort(rng.random(jumps)), rng.random(jumps + 1)) for _ in range(rounds)]


def corner_points(losses, lo=0.0, hi=1.0):
    """Every breakpoint, the doubles on both sides of it, and the ends."""
    breaks = np.concatenate([loss.breaks for loss in losses])
    points = np.concatenate([[lo, hi], breaks, *(np.nextafter(breaks, to) for to in (-9e9, 9e9))])
    return np.unique(points[(lo <= points) & (points <= hi)])


def regrets(masses, own, at_targets):
    """(external, internal, swap) from (T, sources) masses and losses, and (T, targets) losses."""
    table = np.zeros((masses.shape[1], at_targets.shape[1]))
    for mass, source_loss, target_loss in zip(masses, own, at_targets, strict=True):
        table += mass[:, None] * (source_loss[:, None] - target_loss[None, :])
    best = table.max(axis=1).clip(min=0)
    return table.sum(axis=0).max(), best.max(), best.sum()


def figures(run):
    return run.regret.external, run.regret.internal, run.regret.swap


def stepwise(learner, losses):
    """The strategies of the plain loop, and their expected losses."""
    strategies, expected = [], []
    for loss in losses:
        strategies.append(learner.strategy())
        expected.append(strategies[-1].expect(loss))
        learner.update(loss)
    return strategies, np.array(expected)


def stationary(rates):
    """The stationary distribution of an irreducible chain, in exact arithmetic."""
    n = len(rates)
    w = [[Fraction(rates[i][j]) if i != j else 0 for j in range(n)] for i in range(n)]
    rows = [[w[i][j] - (sum(w[j]) if i == j else 0) for i in range(n)] + [0] for j in range(n - 1)]
    rows.append([Fraction(1)] * (n + 1))
    for k in range(n):
        pivot = next(i for i in range(k, n) if rows[i][k])
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [x / rows[k][k] for x in rows[k]]
        for i in set(range(n)) - {k}:
            rows[i] = [x - rows[i][k] * y for x, y in zip(rows[i], rows[k], strict=True)]
    return np.array([float(row[-1]) for row in rows])


def imbalance(rates, p):
    positive = np.maximum(rates, 0)
    return np.abs(p @ positive - p * positive.sum(axis=1)).sum()
