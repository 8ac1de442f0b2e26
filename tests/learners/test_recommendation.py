"""The value to use next, on dirty, skewed and changing data."""

import numpy as np
import pytest
from scipy.special import expit

import regretless as rl
from regretless._kernels.change import strongest_change
from regretless._learners import history
from regretless._storage.state import dumps, loads
from regretless.problems import first_price_bid, knapsack, posted_price, reserve_price, threshold


def generators(count):
    return map(np.random.default_rng, range(count))


@pytest.mark.parametrize("typo", [99_999, 1e15])
@pytest.mark.parametrize("rows", [[0], [999], [10, 11, 700]])
def test_absurd_values_do_not_set_the_price_and_are_named(typo, rows):
    values = np.random.default_rng(0).choice([5, 19.99, 31.5], 1000, p=[0.3, 0.6, 0.1])
    values[rows] = typo
    tuning = rl.tune(posted_price(values))
    assert tuning.recommendation == tuning.learner.recommend() == 19.99
    assert (tuning.best_fixed.action, tuning.best_fixed.total) == (typo, typo * len(rows))
    assert (tuning.outliers, tuning.change, tuning.drifted) == (tuple(rows), None, False)


def test_an_absurd_value_in_the_other_problems():
    rng = np.random.default_rng(0)
    bids, market = rng.uniform(0, 10, 900), rng.uniform(0, 10, 300)
    bids[100], market[33] = 1e6, 500
    worth = np.where(market < 500, 10, 1e6)
    instances = [([0.99, 0.99, 1.01], [1, 1, 1.01], 2)] * 33 + [([1e6, 1e5], [2, 1], 2)]
    for problem, sound in [
        (reserve_price(np.arange(900) // 3, bids), (3, 7)),
        (first_price_bid(market, worth), (3, 7)),
        (knapsack(instances, high=10), (2.02, 10)),
    ]:
        tuning = rl.tune(problem)
        assert sound[0] < tuning.recommendation < sound[1]
    assert rl.tune(reserve_price(np.arange(900) // 3, bids)).outliers == (33,)


def test_a_heavy_tail_seldom_lures_it():
    """A price p earns p^-0.2 a buyer, from 1 up."""
    found = [rl.tune(posted_price(1 + rng.pareto(1.2, 200))) for rng in generators(40)]
    assert np.mean([each.recommendation**-0.2 for each in found]) > 0.92
    assert np.mean([each.best_fixed.action**-0.2 for each in found]) < 0.85


def test_a_few_costly_positives_are_not_outliers():
    scores = np.random.default_rng(0).permutation(1000)
    tuning = rl.tune(threshold(scores, np.isin(scores, [900, 950]), fn_cost=500))
    assert 899 < tuning.recommendation <= 900


@pytest.mark.slow
def test_crowded_scores_with_rare_positives():
    excess, changed = [], 0
    for rng in generators(20):
        scores = rng.lognormal(-6.5, 1, 20_000)
        tuning = rl.tune(threshold(scores, rng.random(20_000) < scores, fn_cost=245), 0, 1)
        excess.append(tuning.recommendation_total / tuning.best_fixed.total)
        changed += tuning.change is not None
    assert np.mean(excess) < 1.02
    assert changed <= 1


@pytest.mark.slow
def test_after_a_lasting_change_it_keeps_the_new_answer():
    right = []
    for rng in generators(5):
        logits = rng.normal(-2.5, 1.2, 40_000)
        positive = rng.random(40_000) < expit(logits)
        logits[20_000:] += 2
        log, learner = threshold(expit(logits), positive, fn_cost=10), rl.Swap(rl.Interval(0, 1))
        rl.replay(learner, log[:22_500])
        for stop in range(25_000, 40_001, 2_500):
            tuning = rl.tune(log[stop - 2_500 : stop], learner=learner)
            assert tuning.earlier_rounds + tuning.change.round == pytest.approx(20_000, abs=500)
            assert tuning.change.before == pytest.approx(1 / 11, abs=0.03)
            right.append(tuning.recommendation == pytest.approx(expit(2 - np.log(10)), abs=0.1))
    assert np.mean(right) > 0.95


def test_a_change_that_has_passed_is_not_followed():
    followed = 0
    for rng in generators(10):
        values = rng.beta(2, 3, 3000)
        values[2000:2100] /= 3
        followed += rl.tune(posted_price(values)).recommendation < 0.25
    assert followed == 0


@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_a_threshold_separates_scores_in_their_own_type(kind):
    for low in np.random.default_rng(0).random(10).astype(kind):
        scores = np.array([low, np.nextafter(low, kind(1))])
        split = kind(rl.tune(threshold(scores, [0, 1])).recommendation)
        assert (scores >= split).tolist() == [False, True]


def slow_scan(table, weights, threshold):
    best = (0.0, 0)
    for t in range(1, len(table)):
        errors = weights[:, None] * (table - np.average(table, axis=0, weights=weights))
        share, squares = weights[:t].sum() / weights.sum(), errors**2
        expected = (weights[:t] ** 2).sum() / (weights**2).sum()
        before = np.maximum(squares[:t].sum(axis=0), expected * squares.sum(axis=0))
        after = np.maximum(squares[t:].sum(axis=0), (1 - expected) * squares.sum(axis=0))
        scores = abs(errors[:t].sum(axis=0)) / np.sqrt((1 - share) ** 2 * before + share**2 * after)
        fits = errors[:t].sum(axis=0) ** 2 / (share * (1 - share) * squares.sum(axis=0))
        best = max(best, ((fits * (scores > threshold)).max(), -t))
    return -best[1]


def test_the_scan_agrees_with_a_slow_one():
    for rng in generators(20):
        table, weights = rng.standard_t(2, (60, 3)), rng.uniform(1, 5, 60)
        for bar in 1.0, 2.0, 2.5:
            assert strongest_change(table, weights, bar) == slow_scan(table, weights, bar)


def test_a_thinned_history_is_bounded_unbiased_and_resumes(monkeypatch):
    monkeypatch.setattr(history, "_MOST_PIECES", 8000)
    monkeypatch.setattr(history, "_AFTER_THINNING", 5000)
    rng = np.random.default_rng(0)
    values = rng.beta(2, 3, 40_000) * np.where(np.arange(40_000) < 25_000, 1, 0.5)
    log, whole = posted_price(values), rl.Swap(rl.Interval(0, 1))
    rl.replay(whole, log[:17_000])
    resumed = loads(dumps(whole))
    tuning = rl.tune(log[17_000:], learner=whole)
    rl.replay(resumed, log[17_000:])
    assert resumed.recommend() == tuning.recommendation == pytest.approx(1 / 6, abs=0.03)
    assert tuning.change.round == pytest.approx(8_000, abs=300)
    sample = whole._sketch.sample()
    assert len(sample.losses) < 8_200
    assert sample.weights.sum() == pytest.approx(40_000, rel=0.1)
    np.testing.assert_allclose(sample.losses._arrays[1], values[-sample.ages])


@pytest.mark.parametrize("typo", [1e30, 1e99])
def test_one_huge_round_does_not_stop_the_thinning(monkeypatch, typo):
    monkeypatch.setattr(history, "_MOST_PIECES", 8000)
    monkeypatch.setattr(history, "_AFTER_THINNING", 5000)
    values = np.random.default_rng(0).beta(2, 3, 20_000)
    values[10] = typo
    assert len(rl.tune(posted_price(values)).learner._sample().losses) < 8_200


@pytest.mark.parametrize("rounds", [2000, 100_000])
@pytest.mark.parametrize("typo", [4e12, 4e15, 1e19, 1e25])
def test_a_barcode_among_the_values_is_not_the_next_price(rounds, typo):
    values = np.random.default_rng(0).beta(2, 3, rounds)
    values[10] = typo
    assert rl.tune(posted_price(values)).recommendation == pytest.approx(1 / 3, abs=0.06)
