import pickle

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless.problems import posted_price

UNIT = rl.Interval(0, 1)


def footprint(learner):
    return len(pickle.dumps(learner))


@given(st.integers(0, 999), st.integers(2, 20))
def test_each_play_balances_the_true_regrets_as_closely_as_the_proof_needs(seed, n):
    losses = np.random.default_rng(seed).integers(0, 3, (80, n)).astype(float)
    run, pair_regret = rl.replay(rl.Swap(rl.Finite(n)), losses), np.zeros((n, n))
    for strategy, loss in zip(run.plays, losses, strict=True):
        p = strategy.probabilities
        assert p.min() >= 0
        assert p.sum() == pytest.approx(1, abs=1e-12)
        assert oracles.imbalance(pair_regret, p) <= 2 + 1e-9
        pair_regret += p[:, None] * (loss[:, None] - loss)


@pytest.mark.parametrize("n", [2, 3, 10])
def test_the_bound_holds_against_an_adaptive_adversary(n):
    learner, plays, losses = rl.Swap(rl.Finite(n)), [], []
    for _ in range(3000):
        plays.append(learner.strategy().probabilities)
        losses.append(np.eye(n)[plays[-1].argmax()])
        learner.update(losses[-1])
    assert 0 < rl.measure(plays, losses).regret.swap <= learner.bound().value


def test_a_long_run_stays_certain():
    learner = rl.Swap(rl.Finite(2))
    run = rl.replay(learner, np.tile([0.0, 1.0], (100_000, 1)))
    assert learner.strategy().probabilities.tolist() == [1, 0]
    assert run.regret.swap < 1
    assert learner.recommend() == 0


def test_it_lands_exactly_on_a_common_price():
    values = np.random.default_rng(0).choice([19.99, 5, 31.5], 3000, p=[0.6, 0.3, 0.1])
    learner = rl.Swap(rl.Interval(0, 50))
    rl.replay(learner, posted_price(values))
    assert learner.recommend() == learner.strategy().quantile(0.5) == 19.99


def test_it_finds_a_price_that_becomes_common_after_the_summary_was_thinned():
    rng = np.random.default_rng(0)
    late = np.where(rng.random(20_000) < 0.7, 0.7777, rng.random(20_000))
    learner = rl.Swap(UNIT)
    rl.replay(learner, posted_price(np.append(rng.beta(2, 6, 30_000), late)))
    assert learner.recommend() == learner.strategy().quantile(0.5) == 0.7777


@pytest.mark.parametrize("high", [1e3, 1e9])
def test_a_range_that_is_far_too_wide_costs_little(high):
    values = np.random.default_rng(0).beta(2, 3, 5000)
    run = rl.replay(rl.Swap(rl.Interval(0, high)), posted_price(values))
    assert run.total_loss < 0.95 * run.best_fixed.total_loss


def test_it_follows_drift():
    rng = np.random.default_rng(0)
    learner = rl.Swap(UNIT)
    run = rl.replay(learner, posted_price(np.append(rng.beta(2, 6, 5000), rng.beta(6, 2, 5000))))
    assert run.regret.external < -300
    assert run.regret.swap < 45
    assert learner.recommend() == pytest.approx(0.6, abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize("d", [1, 2, 3])
def test_lipschitz_callables(d):
    rng = np.random.default_rng(d)
    best = np.array([0.3137, 0.8123, 0.5519])[:d]
    centres = best + 0.05 * rng.standard_normal((1000, d))
    losses = [lambda x, c=c: np.abs(x - c).sum(axis=1) for c in centres]
    learner = rl.Swap(rl.Box([0] * d, [1] * d))
    run = rl.replay(learner, losses)
    assert run.regret.swap < 4 * d
    assert learner.recommend() == pytest.approx(best, abs=0.02)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_rounds():
    rng, learner, sizes = np.random.default_rng(0), rl.Swap(UNIT), []
    for _ in range(12):
        level = rng.uniform(0.1, 0.9, 20).repeat(1000)
        rl.replay(learner, posted_price(level + 0.001 * rng.random(len(level))))
        sizes.append(footprint(learner))
    assert max(sizes) < 12e6
    assert len(learner._support) <= 91


def test_memory_is_bounded_for_callables_which_it_never_keeps():
    learner, moving = rl.Swap(rl.Box([0, 0], [1, 1])), np.zeros(2)
    for t in range(3000):
        moving[:] = 0.5 + 0.4 * np.sin([t / 200, t / 77])
        learner.update(lambda x: np.abs(x - moving).sum(axis=1))
    assert footprint(learner) < 2e6


def test_a_learner_does_not_hold_on_to_a_long_batch():
    learner, losses = rl.Swap(UNIT), posted_price(np.random.default_rng(0).random(5000))
    rl.replay(learner, losses)
    for waiting, *_ in learner._sketch._waiting:
        assert not np.shares_memory(waiting._arrays[1], losses._arrays[1])


def test_asking_for_a_recommendation_changes_nothing():
    losses = posted_price(np.random.default_rng(0).random(200))
    asked, left_alone = rl.Swap(UNIT), rl.Swap(UNIT)
    for loss in losses:
        asked.recommend()
        asked.update(loss)
    rl.replay(left_alone, losses)
    grid = np.linspace(0, 1, 999)
    np.testing.assert_array_equal(asked.strategy().cdf(grid), left_alone.strategy().cdf(grid))


def test_an_interval_only_a_few_doubles_wide():
    space = rl.Interval(1, 1 + 1e-15)
    run = rl.replay(rl.Swap(space), posted_price([1 + 4e-16] * 20))
    assert run.best_fixed.action == 1 + 4e-16


def test_limits_are_refused_at_once():
    with pytest.raises(rl.LimitError, match="8,192"):
        rl.Swap(rl.Finite(100_000))
    with pytest.raises(rl.LimitError, match="dimensions"):
        rl.Swap(rl.Box([0] * 20, [1] * 20))


@pytest.mark.parametrize("row", [0, 1, 500])
def test_one_huge_value_does_not_stop_the_learning(row):
    values = np.insert(100 * np.random.default_rng(0).beta(2, 3, 10_000), row, 6000)
    result = rl.tune(posted_price(values))
    assert result.total > 0.9 * result.best_fixed.total


def test_without_drift_it_recommends_the_best_fixed_action():
    excess = []
    for seed in range(35, 55):
        rng = np.random.default_rng(seed)
        rare = rng.random(1000) < 0.02
        result = rl.tune(rl.problems.threshold(rng.normal(rare * 2.5), rare, fn_cost=50))
        excess.append(result.recommendation_total / result.best_fixed.total)
    assert np.mean(excess) < 1.02


def test_it_never_recommends_a_point_that_it_has_not_called():
    def loss(x):
        return (x - 1) * (x >= 0.5576222191265732)

    learner = rl.Swap(UNIT)
    for _ in range(60):
        learner.update(loss)
        assert loss(learner.recommend()) < -0.43


def test_the_recommendation_follows_a_collapse_in_demand():
    values = np.random.default_rng(0).beta(2, 3, 2000)
    result = rl.tune(posted_price(np.append(values, values / 4)))
    assert result.recommendation == pytest.approx(1 / 12, rel=0.25)


@pytest.mark.parametrize("n", [3, 40])
def test_blocks_grow_on_steady_losses_and_a_loop_plays_as_a_batch_does(n):
    rng = np.random.default_rng(n)
    losses = rng.random((6000, n))
    losses[4000:, 0] -= 0.5
    run = rl.replay(rl.Swap(rl.Finite(n)), losses)
    looped, plays = rl.Swap(rl.Finite(n)), []
    for loss in losses:
        plays.append(looped.strategy().probabilities)
        looped.update(loss)
    np.testing.assert_array_equal(plays, [each.probabilities for each in run.plays])
    assert np.diff(plays[3000:4000], axis=0).any(axis=1).sum() < 700
    gains = np.transpose(plays) @ losses
    assert run.regret.swap == pytest.approx((gains.diagonal() - gains.min(axis=1)).sum())


def test_rounds_that_share_a_play_are_measured_as_if_one_by_one():
    losses = posted_price(np.random.default_rng(0).beta(2, 3, 3000).round(2))
    run = rl.replay(rl.Swap(UNIT), losses)
    apart = rl.measure([rl.Strategy(UNIT, *each._explicit()) for each in run.plays], losses)
    assert len({each.cdf(0.3) for each in run.plays}) < 2500
    for kind in ("external", "internal", "swap"):
        assert getattr(run.regret, kind) == pytest.approx(getattr(apart.regret, kind))
