"""Remarks 1 and 3: learners on a cover, and what jumps and slopes add to their bounds."""

import math

import numpy as np
import oracles
import pytest

import regretless as rl

UNIT = rl.Interval(0, 1)


def distances(rounds, seed=0):
    centres = np.random.default_rng(seed).beta(2, 6, rounds)
    return [rl.Piecewise([c], [c, -c], [-1, 1]) for c in centres]


def test_blum_mansour_on_a_cover_is_one_hedge_on_every_map():
    learner, losses = rl.BlumMansour(UNIT, eps=0.15), distances(30)
    points = learner._support.lows[:, 0]
    n, totals = len(points), np.zeros((len(points), len(points)))
    for t, loss in enumerate(losses, 1):
        rows = np.exp(-math.sqrt(4 * n * math.log(n) / t) * totals)
        p = oracles.stationary(rows / rows.sum(axis=1, keepdims=True))
        assert learner.strategy().expect(loss) == pytest.approx(p @ loss(points))
        learner.update(loss)
        totals += np.outer(p, loss(points))
    assert learner.bound().against == "every point of the cover"
    assert learner.bound().value <= math.sqrt(n * 30 * math.log(n))
    assert learner.bound(lipschitz=2).value == pytest.approx(learner.bound().value + 30 * 2 * 0.15)


def test_blum_mansour_keeps_its_bound_and_has_less_swap_regret_than_depom_on_its_cover():
    for seed in range(4):
        losses, learner = distances(1000, seed), rl.BlumMansour(UNIT, horizon=1000, lipschitz=1)
        own = rl.replay(learner, losses).regret.swap
        assert own <= learner.bound().value < 300
        assert own < rl.replay(rl.DEPoM(UNIT, 1000, eps=learner._eps), losses).regret.swap


def test_jumps_that_all_fall_beside_the_cover_need_the_term_for_jumps():
    # Four points miss a dip of random width, and only the declared jumps pay for that.
    reach = np.random.default_rng(0).uniform(0, 0.12, 3000)
    dips = [rl.Piecewise([0.25 - r, 0.25 + r], [1, 0, 1]) for r in reach]
    learner = rl.BallHedge(UNIT, 3000, cells=4)
    regret = rl.replay(learner, dips).ball_regret(1).value
    assert learner.bound().value < regret <= learner.bound(jumps=2, density=1 / 0.12).value


@pytest.mark.parametrize(("dimensions", "eps"), [(1, 0.03), (2, 0.1), (3, 0.18)])
def test_depom_keeps_a_bound_below_the_trivial_one_on_sloped_losses_with_jumps(dimensions, eps):
    losses = rl.adversaries.sloped(400, dimensions=dimensions, jumps=1, density=1, lipschitz=0.1)
    learner = rl.DEPoM(losses.space, 400, eps=eps)
    regret = rl.replay(learner, losses).regret.internal
    bound = learner.bound(jumps=1, density=1, lipschitz=0.1)
    jumping = 2 * (math.e - 1) * 400 * eps + math.log(len(learner._p))
    assert bound.value == pytest.approx(learner.bound().value + 400 * 0.1 * eps + jumping)
    assert regret <= bound.value < 400


@pytest.mark.slow
@pytest.mark.parametrize("dimensions", [2, 3])
def test_swap_learns_sloped_losses_with_jumps(dimensions):
    shares = []
    for seed in range(3):
        losses = rl.adversaries.sloped(200, seed, dimensions=dimensions)
        run = rl.replay(rl.Swap(losses.space), losses)
        anywhere = np.random.default_rng(seed).random((500, dimensions))
        blind = sum(loss(anywhere).mean() for loss in losses) - run.best_fixed.total_loss
        shares.append(run.regret.external / blind)
    assert np.mean(shares) < 0.35


def test_cepom_scales_its_drift_by_a_pieces_share_so_the_actions_unit_does_not_matter():
    losses = oracles.random_steps(np.random.default_rng(0), 30)
    wide = [rl.Piecewise(50 * each.breaks, each.values) for each in losses]
    _, first = oracles.stepwise(rl.CEPoM(UNIT, 30), losses)
    _, second = oracles.stepwise(rl.CEPoM(rl.Interval(0, 50), 30), wide)
    np.testing.assert_allclose(first, second, atol=1e-8)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rl.BlumMansour(UNIT), "either eps or both"),
        (lambda: rl.BlumMansour(UNIT, lipschitz=1), "either eps or both"),
        (lambda: rl.BlumMansour(rl.Finite(2), eps=0.1), "needs no cover"),
        (lambda: rl.ConditionalSwap(UNIT, eps=0.001), "larger eps"),
        (lambda: rl.ConditionalSwap(rl.Finite(257)), "limit"),
        (lambda: rl.DEPoM(UNIT, 9, eps=0.2).bound(jumps=1), "jumps needs density"),
        (lambda: rl.DEPoM(UNIT, 9, eps=0.2).bound(density=1), "density needs jumps"),
        (lambda: rl.DEPoM(UNIT, 9, eps=0.2).bound(lipschitz=-1), "lipschitz"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(rl.InputError, match=cause):
        call()
