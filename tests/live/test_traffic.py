"""The default policy and its status on generated shop traffic. The best price is 15."""

import math
from collections import defaultdict

import numpy as np
import pytest
from live.rates import mostly

import regretless as rl

PRICES = rl.Interval(1, 50)
NEVER = 10**9


def share_of_best(prices):
    return prices / 15 * np.exp(1 - prices / 15)


def shop(seed, rounds, conversion=0.2, waits=(0, 0), level=lambda t: 1, told=None, **settings):
    """``waits`` are those of a sale and of no sale. Return the tuner and each share lost."""
    tuner, due, prices = rl.Tuner(PRICES, seed=seed, **settings), defaultdict(list), []
    for t, luck in enumerate(np.random.default_rng(seed).random(rounds).tolist()):
        ask = tuner.ask()
        revenue = ask.x * (luck < conversion * level(t) * math.exp(1 - ask.x / 15))
        due[t + waits[not revenue]].append((ask.id, told(t, revenue) if told else revenue))
        for outcome in due.pop(t, ()):
            tuner.tell(*outcome)
        prices.append(ask.x)
    return tuner, 1 - share_of_best(np.array(prices))


def lost(seeds, rounds, **market):
    """In the second half. Uniform play loses 0.32."""
    return np.mean([shop(seed, rounds, **market)[1][rounds // 2 :] for seed in range(seeds)])


@pytest.mark.slow
def test_rare_sales():
    assert lost(6, 10_000, conversion=0.01) < 0.2


@pytest.mark.parametrize("waits", [(0, 300), (0, 2000), (0, NEVER), (300, 0), (500, 800)])
def test_delay_that_depends_on_the_outcome(waits):
    assert lost(4, 4000, waits=waits) < 0.1


def test_late_outcomes_as_costs_in_other_units():
    costs = {"told": lambda t, revenue: 1e6 - 100 * revenue, "maximize": False}
    assert lost(4, 4000, waits=(0, 300), **costs) < 0.1


def test_a_wait_longer_than_the_rows_kept():
    runs = [shop(seed, 12_000, waits=(0, 6000))[0].status() for seed in range(3)]
    assert np.mean([each.expected for each in runs]) == pytest.approx(3, rel=0.12)
    assert not any(each.to_dict()["changes"] for each in runs)


def test_a_deadline_with_sales_told_after_it():
    assert lost(4, 4000, waits=(200, NEVER), deadline_asks=50, default_outcome=0) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("wild", [99_999, -1e30])
@pytest.mark.parametrize("when", [0, 700])
def test_one_wild_outcome_is_capped_and_named(wild, when):
    runs = [shop(seed, 3000, told=lambda t, y: wild if t == when else y) for seed in range(4)]
    assert np.mean([loss[1500:] for _, loss in runs]) < 0.12
    for tuner, _ in runs:
        (outlier,) = tuner.status().to_dict()["outliers"]
        assert (outlier["id"], outlier["value"]) == (when, wild)
        assert abs(outlier["counted_as"]) <= 100
        assert any(f"id {when} " in notice for notice in tuner.status().notices)


def test_a_rare_jackpot_is_no_outlier():
    def choice(seed):
        tuner, rng = rl.Tuner(rl.Finite(2), seed=seed), np.random.default_rng(seed)
        arms = rng.integers(0, 2, 6000)
        tuner.warm_start(arms, np.where(arms, 1000.0 * (rng.random(6000) < 0.01), rng.random(6000)))
        return tuner.recommend(), tuner.status().to_dict()["outliers"]

    assert [choice(seed) for seed in range(10)] == [(1, [])] * 10


@pytest.mark.slow
def test_weekends_move_the_level_and_not_the_price():
    runs = [shop(seed, 8000, 0.15, level=lambda t: 1 + (t // 500 % 7 >= 5)) for seed in range(5)]
    assert np.mean([loss[4000:] for _, loss in runs]) < 0.12
    kinds = [each["kind"] for tuner, _ in runs for each in tuner.status().to_dict()["changes"]]
    assert kinds.count("level") >= 12
    assert kinds.count("shape") <= 2


@pytest.mark.slow
def test_a_new_shape_is_named():
    def found(seed):
        tuner, rng = rl.Tuner(rl.Interval(0, 1), seed=seed), np.random.default_rng(seed)
        for t in range(1500):
            ask = tuner.ask()
            tuner.tell(ask.id, rng.normal(-abs(ask.x - (0.2 if t < 1000 else 0.8)), 0.2))
        last = tuner.status().to_dict()["changes"][-1]
        return last["kind"] == "shape" and abs(last["id"] - 1000) < 30

    assert mostly(found, 10, 0.8)


def old_log(seed, rows, conversion=0.2):
    prices = np.repeat([5.0, 10, 15, 20, 30, 45], rows)
    luck = np.random.default_rng(seed).random(len(prices))
    tuner = rl.Tuner(PRICES, seed=seed)
    tuner.warm_start(prices, prices * (luck < conversion * np.exp(1 - prices / 15)))
    return tuner


def test_the_order_of_an_old_log_is_no_change():
    tuners = [old_log(seed, 1000) for seed in range(20)]
    found = np.array([tuner.recommend() for tuner in tuners])
    assert ((found >= 12) & (found <= 20)).mean() >= 0.9
    assert ((found >= 9) & (found <= 22)).all()
    assert "steady market" in tuners[0].status().notices[-1]


@pytest.mark.slow
@pytest.mark.parametrize(("conversion", "rounds"), [(0.2, 1000), (0.02, 2000)])
def test_the_interval_holds_the_true_outcome(conversion, rounds):
    def holds(seed):
        found = shop(seed, rounds, conversion)[0].status()
        truth = 15 * conversion * share_of_best(found.recommendation)
        return found.expected_low <= truth <= found.expected_high

    assert mostly(holds, 20, 0.8)


def test_confidence_needs_evidence():
    assert np.mean([old_log(seed, 50, 0.01).status().confident for seed in range(30)]) <= 0.1
    assert np.mean([old_log(seed, 2000).status().confident for seed in range(10)]) >= 0.9
    tuner = shop(0, 100, conversion=0)[0]
    found = tuner.status()
    assert (found.confident, found.expected) == (False, None)
    assert "too little evidence" in found.notices[0]
    assert "Best guess so far" in found._repr_html_()


@pytest.mark.parametrize("rounds", [500, 6000])
def test_a_correction_undoes_a_typo_however_old(rounds):
    def expected(typo):
        tuner = rl.Tuner(rl.Finite(1), seed=0)
        for t in range(rounds):
            tuner.tell(tuner.ask().id, typo if t < 20 and t % 2 else t % 3)
        for t in range(1, 20, 2):
            tuner.correct(t, t % 3)
        return tuner.status().expected

    assert expected(200) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("space", "settings"),
    [
        (rl.Interval(1, 100), {"log_scale": True}),
        (rl.Box([0, 0], [1, 1]), {}),
        (rl.Finite(3), {"choices": ["<b>a", "b", "c"]}),
        (rl.Finite(300), {}),
    ],
)
def test_the_page_draws_what_old_logs_taught(space, settings):
    tuner, rng = rl.Tuner(space, seed=0, **settings), np.random.default_rng(0)
    tuner.warm_start([ask.x for ask in tuner.ask_many(50)], rng.random(50))
    page = tuner.status()._html(None, ())
    assert "What has been learnt" in page
    assert "<b>a" not in page


def test_slow_failures_are_not_taken_for_the_quick_successes_that_are_most_common():
    def status(seed):
        tuner, rng = rl.Tuner(rl.Finite(1), seed=seed), np.random.default_rng(seed)
        won = rng.random(1500) < 0.8
        for t in range(1500):
            if tuner.ask() and won[t]:
                tuner.tell(t, 1)
            if t >= 500 and not won[t - 500]:
                tuner.tell(t - 500, 0)
        return tuner.status()

    runs = [status(seed) for seed in range(10)]
    assert np.mean([each.expected for each in runs]) == pytest.approx(0.8, abs=0.015)
    assert np.mean([bool(each.to_dict()["changes"]) for each in runs]) <= 0.2
