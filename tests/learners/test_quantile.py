"""QuantileHedge and TwoExperts: slow oracles, and the bounds against adversaries."""

import itertools
import math

import numpy as np
import pytest
from scipy import special

import regretless as rl
from regretless._core.batches import as_batch
from regretless._kernels.expert_weights import two_expert_weights

GAMMA = 1.306929727719281
KAPPA = 1 / (math.sqrt(2 * math.pi) * special.erfi(GAMMA / math.sqrt(2)))


def m0(x):
    return special.hyp1f1(-0.5, 0.5, x)


def phi(t, x):
    return math.sqrt(t) * m0(np.maximum(x, 0) ** 2 / (2 * t))


def potential(t, gap):
    edge = GAMMA * math.sqrt(t)
    inside = gap / 2 + KAPPA * math.sqrt(t) * m0(np.minimum(gap, edge) ** 2 / (2 * t))
    return np.where(gap < edge, inside, edge / 2)


def trailing_share(t, gap):
    p = np.empty(2)
    two_expert_weights(np.array([0.0, gap]), float(t), p)
    return p[0]


def test_quantile_hedge_follows_the_paper_line_by_line():
    losses = np.random.default_rng(0).random((300, 7)) * np.linspace(0.6, 1, 7)
    run, regrets = rl.replay(rl.QuantileHedge(rl.Finite(7)), losses), np.zeros(7)
    for t, gains in enumerate(1 - 2 * losses, 1):
        weights = phi(t, regrets / 2 - 1) - phi(t, regrets / 2 + 1)
        p = weights / weights.sum()
        np.testing.assert_allclose(run.plays[t - 1].probabilities, p, atol=1e-10)
        regrets += gains - p @ gains


def test_two_experts_follows_the_paper_line_by_line():
    rng = np.random.default_rng(0)
    losses = np.vstack([rng.integers(0, 2, (100, 2)), rng.random((200, 2)) * [0.7, 1]])
    run, totals = rl.replay(rl.TwoExperts(), losses), np.zeros(2)
    for t, loss in enumerate(losses, 1):
        gap = abs(totals[0] - totals[1])
        share = (potential(t, gap + 1) - potential(t, gap - 1)) / 2
        assert run.plays[t - 1].probabilities[totals.argmax()] == pytest.approx(share, abs=1e-11)
        totals += loss


@pytest.mark.parametrize("t", [1, 2, 3, 4, 7, 30, 1000, 10**6])
def test_no_fractional_step_raises_regret_more_than_the_potential(t):
    gaps = np.linspace(0, min(t - 1, 2 * math.sqrt(t) + 2), 401)[:, None]
    moves = np.linspace(-1, 1, 81)
    shares = np.array([[trailing_share(t, gap)] for gap in gaps[:, 0]])
    rise = shares * moves + np.maximum(-(gaps + moves), 0)
    before = potential(t - 1, gaps) if t > 1 else 0
    assert (before + rise <= potential(t, np.abs(gaps + moves)) + 1e-10).all()


def test_two_experts_keeps_its_bound_on_every_sequence_of_eighths():
    worst = np.zeros(1)  # the greatest regret that ends at each gap
    for t in range(1, 121):
        gaps, after = np.arange(len(worst)), np.full(len(worst) + 8, -np.inf)
        shares = np.array([trailing_share(t, gap / 8) for gap in gaps])
        for move in range(-8, 9):
            rise = (shares * move + np.maximum(-(gaps + move), 0)) / 8
            np.maximum.at(after, np.abs(gaps + move), worst + rise)
        worst = after
        assert worst.max() <= GAMMA * math.sqrt(t) / 2 + 1e-12
    assert worst.max() > 0.97 * GAMMA * math.sqrt(120) / 2


def punish_the_favourites(p, regrets, t, rng):
    return (p >= np.median(p)) * 1.0


def split_at_random(p, regrets, t, rng):
    return rng.integers(0, 2, len(p)) * rng.choice([1, rng.random()])


def drain_the_potential(p, regrets, t, rng):
    corners = np.array(list(itertools.product([0.0, 1.0], repeat=len(p))))
    return corners[phi(t, regrets + (corners @ p)[:, None] - corners).sum(axis=1).argmin()]


@pytest.mark.parametrize("adversary", [punish_the_favourites, split_at_random, drain_the_potential])
@pytest.mark.parametrize("n", [2, 6])
def test_the_bounds_hold_in_every_round_against_adaptive_adversaries(adversary, n):
    learners = [rl.QuantileHedge(rl.Finite(n)), rl.Hedge(rl.Finite(n))]
    for learner in learners + [rl.TwoExperts()] * (n == 2):
        regrets, rng = np.zeros(n), np.random.default_rng(n)
        for t in range(1, 251):
            p = learner.strategy().probabilities
            loss = adversary(p, regrets, t, rng)
            learner.update(loss)
            regrets += p @ loss - loss
            assert regrets.max() <= learner.bound().value
            if isinstance(learner, rl.QuantileHedge):
                for rank, regret in enumerate(np.sort(regrets)[::-1], 1):
                    assert regret <= learner.bound(rank / n).value


def test_the_quantile_bound_scales_with_the_range_and_covers_the_meter():
    learner = rl.QuantileHedge(rl.Finite(100), loss_range=(-1, 1))
    run = rl.replay(learner, np.random.default_rng(0).choice([-1, 1], (400, 100)))
    assert learner.bound(0.1).value == pytest.approx(2 * 2.7211 * 20, rel=1e-4)
    assert learner.bound(1e-9).value == learner.bound().value == pytest.approx(148.52, rel=1e-4)
    assert run.quantile_regret(0.1) < learner.bound(0.1).value
    for eps in (0, 1.5, math.nan, "a"):
        with pytest.raises(rl.InputError, match="eps"):
            learner.bound(eps)


@pytest.mark.parametrize(("rounds", "n"), [(300_000, 2), (20, 100_000)])
def test_long_and_wide_runs_stay_finite(rounds, n):
    losses = np.ones((rounds, n))
    losses[:, 0] = 0
    learners = [rl.QuantileHedge(rl.Finite(n)), rl.Hedge(rl.Finite(n))]
    for learner in learners + [rl.TwoExperts()] * (n == 2):
        (plays,) = learner._replay(as_batch(learner.space, losses))
        assert rounds - plays.masses(np.array([0])).sum() <= learner.bound().value
        assert learner.strategy().probabilities[0] > (0.999 if n == 2 else 0.01)
