"""The default policy, through ``Tuner``."""

from functools import cache

import numpy as np
import pytest
from live.rates import mostly

import regretless as rl

UNIT = rl.Interval(0, 1)


def run(space, reward, rounds, seed=0):
    tuner, rng, xs = rl.Tuner(space, seed=seed), np.random.default_rng(seed), []
    for t in range(rounds):
        ask = tuner.ask()
        tuner.tell(ask.id, float(reward(ask.x, t, rng)))
        xs.append(ask.x)
    return tuner, np.array(xs)


def finds(best, within, reward, rounds):
    return lambda seed: abs(run(UNIT, reward, rounds, seed)[0].recommend() - best) < within


def late_median(reward, rounds, last, seed):
    return np.median(run(UNIT, reward, rounds, seed)[1][-last:])


def sale(x, t, rng):
    return x * (x <= rng.beta(2, 3))


def price_regret(xs):
    return 16 / 81 - np.mean(xs * (1 - xs) ** 3 * (1 + 3 * xs))


def test_regret_on_a_posted_price_is_far_below_uniform_plays():
    assert np.mean([price_regret(run(UNIT, sale, 3000, seed)[1]) for seed in range(8)]) < 0.012


@pytest.mark.parametrize("best", [0, 0.1, 0.5, 1])
def test_finds_an_optimum_at_or_near_an_edge_in_forty_rounds(best):
    assert mostly(finds(best, 0.01, lambda x, t, rng: 1 - abs(x - best), 40), 20, 0.9)


@pytest.mark.slow
@pytest.mark.parametrize("best", [(0.3, 1.0), (0.3, 0.8, 0.0)])
def test_finds_the_optimum_in_a_box(best):
    box = rl.Box([0] * len(best), [1] * len(best))

    @cache
    def error(seed):
        tuner, _ = run(box, lambda x, t, rng: -((x - best) ** 2).sum(), 100, seed)
        return abs(tuner.recommend() - best).max()

    assert mostly(lambda seed: error(seed) < 0.05, 30, 0.65)  # about 0.85 in three dimensions
    assert mostly(lambda seed: error(seed) < 0.1, 30, 0.9)


@pytest.mark.parametrize("arms", [1, 2, 1000])
def test_finds_the_one_good_arm(arms):
    def reward(x, t, rng):
        return (x == arms // 2) + rng.normal(0, 0.1)

    runs = [run(rl.Finite(arms), reward, 1000 + 8 * arms, seed) for seed in range(5)]
    assert [tuner.recommend() for tuner, _ in runs] == [arms // 2] * 5
    assert np.mean([xs[-500:] == arms // 2 for _, xs in runs]) > 0.9


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, -1), (1, 1e6)])
@pytest.mark.parametrize("space", [UNIT, rl.Finite(5)])
def test_play_does_not_depend_on_units(space, scale, shift):
    def reward(x, t, rng):
        return np.sin(3 * x) + rng.normal()

    moved = run(space, lambda *round_: scale * reward(*round_) + shift, 300)[1]
    assert moved == pytest.approx(run(space, reward, 300)[1], abs=1e-4)


def test_outcomes_that_span_hundreds_of_orders_of_magnitude():
    def reward(x, t, rng):
        return 1e-200 * x if t < 3 else 1 - abs(x - 0.3)

    assert mostly(finds(0.3, 0.03, reward, 200), 30, 0.7)  # about 0.9


def test_constant_outcomes_leave_play_even_at_first():
    xs = [run(UNIT, lambda x, t, rng: 7, 500, seed)[1] for seed in range(20)]
    assert np.histogram(xs, 4, (0, 1), density=True)[0] == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("end", [0, 1])
def test_finds_rare_sales_at_the_very_end_of_the_range(end):
    def reward(x, t, rng):
        return abs(x - end) < 0.002 and rng.random() < 0.02

    assert mostly(finds(end, 0.002, reward, 3000), 10, 0.8)


def test_heavy_tails():
    def reward(x, t, rng):
        return -abs(x - 0.6) + 0.1 * rng.standard_t(2)

    assert mostly(finds(0.6, 0.06, reward, 3000), 10, 0.8)


@pytest.mark.slow
def test_follows_a_sudden_change():
    def reward(x, t, rng):
        return -abs(x - (0.2 if t < 3000 else 0.8)) + rng.normal(0, 0.2)

    assert mostly(lambda seed: abs(late_median(reward, 3500, 200, seed) - 0.8) < 0.1, 10, 0.8)


@pytest.mark.slow
def test_notices_a_better_place_though_the_old_one_is_unchanged():
    def reward(x, t, rng):
        return -abs(x - 0.2) + 1.5 * (t > 2000 and x > 0.7) + rng.normal(0, 0.1)

    assert mostly(lambda seed: late_median(reward, 8000, 500, seed) > 0.7, 20, 0.7)  # about 0.9


def test_late_outcomes_from_before_a_change_do_not_undo_it():
    def choice(seed):
        tuner, rng = rl.Tuner(rl.Finite(2), seed=seed), np.random.default_rng(seed)

        def tell(asks, best):
            for ask in asks:
                tuner.tell(ask.id, (ask.x == best) + rng.normal(0, 0.1))

        tell((tuner.ask() for _ in range(500)), 0)
        stale = tuner.ask_many(1000)
        tell((tuner.ask() for _ in range(200)), 1)
        tell(stale, 0)
        return tuner.recommend()

    assert mostly(choice, 20, 0.9)


def test_batches_told_out_of_order_and_in_part():
    def error(seed):
        tuner, rng = rl.Tuner(UNIT, seed=seed), np.random.default_rng(seed)
        for _ in range(10):
            asks = [tuner.ask() for _ in range(100)]
            for k in rng.permutation(100)[:70]:
                tuner.tell(asks[k].id, -abs(asks[k].x - 0.3) + rng.normal(0, 0.05))
        return abs(tuner.recommend() - 0.3)

    assert mostly(lambda seed: error(seed) < 0.04, 20, 0.9)


def test_an_old_log_guides_the_first_ask():
    def error(seed):
        tuner, xs = rl.Tuner(UNIT, seed=seed), np.random.default_rng(seed).random(5000)
        tuner.warm_start(xs, -abs(xs - 0.7))
        return abs(tuner.ask().x - 0.7)

    assert mostly(lambda seed: error(seed) < 0.03, 20, 0.8)


def test_every_distribution_tiles_the_cube_and_leaves_no_cell_out():
    tuner = rl.Tuner(rl.Box([0, 0], [1, 1]), seed=0)
    for _ in range(400):
        play, ask = tuner._engine.policy.distribution(), tuner.ask()
        assert (play.highs - play.lows).prod(axis=1).sum() == 1
        assert play.probabilities.sum() == pytest.approx(1)
        assert play.probabilities.min() > 0
        assert ((play.lows <= ask.x) & (ask.x < play.highs)).all(axis=1).sum() == 1
        tuner.tell(ask.id, -abs(ask.x - 0.3).sum())


def test_within_limits_play_goes_to_the_best_value_there():
    def late_mean(seed):
        tuner, _ = run(UNIT, lambda x, t, rng: -abs(x - 0.2) + rng.normal(0, 0.1), 300, seed)
        xs = []
        for _ in range(300):
            ask = tuner.ask(low=0.6, high=0.9)
            tuner.tell(ask.id, -abs(ask.x - 0.2))
            xs.append(ask.x)
        return np.mean(xs[-100:])

    assert np.mean([late_mean(seed) for seed in range(5)]) < 0.65


@cache
def sell(seed, rounds, on_sale, on_refusal):
    """The recommendation, and the prices asked."""
    tuner, xs = rl.Tuner(UNIT, seed=seed), []
    for value in np.random.default_rng(seed).beta(2, 3, rounds):
        ask = tuner.ask()
        if ask.x <= value:
            tuner.tell(ask.id, ask.x, holds=(None, ask.x) if on_sale else None, slope=1.0 * on_sale)
        else:
            tuner.tell(ask.id, 0.0, holds=(ask.x, None) if on_refusal else None)
        xs.append(ask.x)
    return tuner.recommend(), np.array(xs)


@pytest.mark.slow
def test_revealed_stretches_speed_learning():
    plain = np.mean([price_regret(sell(seed, 400, False, False)[1]) for seed in range(16)])
    # The first ten runs are those of the next test, whose first 400 rounds are the same.
    runs = [sell(seed, 1500 if seed < 10 else 400, True, True)[1] for seed in range(16)]
    shown = np.mean([price_regret(xs[:400]) for xs in runs])
    assert shown < 0.9 * plain


@pytest.mark.slow
@pytest.mark.parametrize("told", [(True, False), (False, True), (True, True)])
def test_revealed_stretches_do_not_bias_the_price(told):
    prices = [sell(seed, 1500, *told)[0] for seed in range(10)]
    assert np.mean(prices) == pytest.approx(1 / 3, abs=0.06)
