"""The verdict on a seller's prices. All logs are generated, so their true regret is known."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import regretless as rl

ROOT = Path(__file__).resolve().parents[2]
PRICES, BUYERS = np.array([2.0, 4, 6, 8]), 20


def shop(usual, rounds=20_000, seed=0, exploration=0.12):
    """Buyers' values are uniform up to 10, so the best price is 5 plus half the cost."""
    rng = np.random.default_rng(seed)
    play = exploration / 4 + (1 - exploration) * (usual == PRICES)
    drawn = rng.choice(4, rounds, p=play)
    sold = rng.binomial(BUYERS, 1 - PRICES / 10, (rounds, 4))
    log = {
        "actions": PRICES[drawn],
        "units": sold[np.arange(rounds), drawn],
        "probabilities": np.tile(play, (rounds, 1)),
        "labels": PRICES,
        "outcome_range": (0, BUYERS),
    }
    return log, lambda cost: rl.measure(log["probabilities"], -sold * (PRICES - cost)).regret.swap


@pytest.mark.parametrize(
    ("usual", "rounds", "cost", "verdict", "words"),
    [
        (6, 20_000, 2, "competitive", "at most"),
        (8, 20_000, 2, "not competitive", "at least"),
        (6, 100, 2, "undecided", "A longer"),
        (6, 20_000, (1.5, 2.5), "competitive", "No cost from 1.5 to 2.5 is ruled out"),
        (8, 20_000, (0, 2), "not competitive", "every one from 0 to 2."),
        (2, 20_000, (0, 9), "not competitive", "from 0 to 9 that leaves a profit"),
        (2, 20_000, 5, "undecided", "no profit"),
        (2, 20_000, (5, 6), "undecided", "no profit"),
    ],
)
def test_known_sellers(usual, rounds, cost, verdict, words):
    found = rl.audit(**shop(usual, rounds)[0], cost=cost)
    assert (found.competition.verdict, words in found.competition.reason) == (verdict, True)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False)) == found.to_dict()


def test_a_wide_range_excuses_a_high_price_at_the_costs_that_would_make_it_best():
    found = rl.audit(**shop(8)[0], cost=(0, 7), tolerance=0.3).competition
    low, high = found.plausible_costs
    assert found.verdict == "competitive"
    assert 0 < low < found.cost < high < 7
    for at in found.by_cost:
        assert (at.low <= 0.3 * at.profit) == (low <= at.cost <= high)


@pytest.mark.parametrize(("usual", "end"), [(2, "low"), (6, "high")])
def test_the_figures_stand_at_the_cost_that_is_best_for_the_seller(usual, end):
    log, _ = shop(usual)
    found = rl.audit(**log, cost=(0, 5))
    least = min(getattr(at, end) / at.profit for at in found.competition.by_cost[:-1])
    assert getattr(found.swap, end) / found.total <= least + 1e-9
    assert found.total == pytest.approx((log["actions"] - found.competition.cost) @ log["units"])


def test_the_intervals_hold_at_every_cost_at_once():
    missed = 0
    for seed in range(40):
        log, regret = shop(8, 500, seed, exploration=0.6)
        found = rl.audit(**log, cost=(0, 4), confidence=0.8)
        ends = [(at.cost, at.low, at.high) for at in found.competition.by_cost[::5]]
        ends.append((found.competition.cost, found.swap.low, found.swap.high))
        missed += not all(low <= regret(cost) <= high for cost, low, high in ends)
    assert missed <= 8


def test_units_revenue_and_profits_agree():
    log, _ = shop(8, 2000)
    del log["outcome_range"]
    units, prices = log.pop("units"), log["actions"]
    first = rl.audit(**log, units=units, cost=1)
    assert rl.audit(**log, revenue=prices * units, cost=1) == first
    profits = (prices - 1) * units
    last = rl.audit(**log, outcomes=profits, outcome_range=first.outcome_range, tolerance=0.1)
    assert (last.swap, last.competition.verdict) == (first.swap, first.competition.verdict)
    assert rl.audit(**log, outcomes=profits).competition is None


def test_the_verdict_does_not_depend_on_the_currency():
    log, _ = shop(8, 5000)
    cents = log | {"actions": 100 * log["actions"], "labels": 100 * PRICES}
    first, second = rl.audit(**log, cost=(1, 6)), rl.audit(**cents, cost=(100, 600))
    assert second.competition.plausible_costs == pytest.approx(
        100 * np.array(first.competition.plausible_costs)
    )


@pytest.mark.parametrize(("usual", "verdict"), [(6, "undecided"), (8, "not competitive")])
def test_propensities_alone_can_fail_a_seller_but_not_pass_one(usual, verdict):
    log, _ = shop(usual)
    chances = log.pop("probabilities")[0, np.searchsorted(PRICES, log["actions"])]
    for cost in (2, (1, 2)):
        assert rl.audit(**log, propensities=chances, cost=cost).competition.verdict == verdict


def test_a_seller_who_never_tries_a_lower_price_does_not_pass():
    rng = np.random.default_rng(0)
    prices = rng.choice([8, 9], 20_000, p=[0.9, 0.1])
    units, chances = rng.binomial(BUYERS, 1 - prices / 10), np.tile([0.9, 0.1], (20_000, 1))
    found = rl.audit(prices, units=units, probabilities=chances, labels=[8, 9], cost=1)
    assert found.swap.high < found.competition.allowed
    assert found.competition.verdict == "undecided"
    assert "lowest listed" in found.competition.reason


def test_continuous_prices_and_segments():
    rng = np.random.default_rng(0)
    prices, kind = rng.uniform(2, 10, 8000), rng.integers(2, size=8000)
    units = rng.binomial(BUYERS, 1 - prices / 10)
    log = {"units": units, "propensities": np.full(8000, 1 / 8), "space": rl.Interval(2, 10)}
    found = rl.audit(prices, **log, bins=4, cost=(1, 2), by=kind)
    assert found.competition.verdict == "not competitive"
    assert found.total == pytest.approx((prices - found.competition.cost) @ units)
    assert sum(each.total for each in found.segments.values()) == pytest.approx(found.total)


def test_a_pricers_store_has_its_units_and_its_cost(tmp_path):
    path, rng = tmp_path / "s.db", np.random.default_rng(0)
    pricer = rl.Pricer(rl.Interval(1, 10), cost=2, seed=0, store=path)
    asked = pricer.ask_many(200)
    prices = np.array([each.x for each in asked])
    units = rng.binomial(3, 1 - prices / 10)
    pricer.tell_many([each.id for each in asked], units)
    own, other = rl.audit(path, tolerance=0.2), rl.audit(path, cost=0.5)
    assert (own.competition.cost, own.total) == (2, pytest.approx(rl.audit(path).total))
    assert other.total == pytest.approx((prices - 0.5) @ units)


def test_another_store_has_no_units(tmp_path):
    tuner = rl.Tuner(rl.Interval(1, 10), seed=0, store=tmp_path / "s.db")
    for decision in tuner.ask_many(5):
        tuner.tell(decision.id, decision.x)
    assert rl.audit(tmp_path / "s.db", tolerance=0.1).competition.verdict == "undecided"
    with pytest.raises(rl.InputError, match="only a Pricer's store"):
        rl.audit(tmp_path / "s.db", cost=1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cost": None}, "units needs a cost"),
        ({"cost": -1}, "cost"),
        ({"cost": float("nan")}, "cost"),
        ({"cost": (2, 1)}, "above the highest"),
        ({"cost": (1, 2, 3)}, "one number"),
        ({"cost": 8}, "no price up to 8"),
        ({"tolerance": 10}, "such as 0.1"),
        ({"maximize": False}, "more is better"),
        ({"revenue": [1, 1]}, "only one of"),
        ({"units": None, "outcomes": [0, 1]}, "units= or revenue="),
        ({"actions": ["low", "high"]}, "needs prices"),
        ({"actions": [0, 8], "units": None, "revenue": [0, 8]}, "give the units"),
        ({"outcome_range": (0, 0.5)}, "outside the declared"),
    ],
)
def test_bad_input(changes, cause):
    log = {"actions": [4, 8], "units": [1, 0], "propensities": [0.5, 0.5], "cost": 1}
    with pytest.raises(rl.InputError, match=cause):
        rl.audit(**log | changes)


@pytest.mark.slow
def test_the_example_tells_the_sellers_apart():
    example = runpy.run_path(str(ROOT / "examples" / "audit_pricing.py"))
    logs = [example["market"](example[name], 30_000, 0) for name in ("competitive", "holds_high")]
    for cost in (1.0, (0.8, 1.1)):
        fair, high = (example["audit"](log, cost) for log in logs)
        assert fair.competition.verdict == "competitive"
        assert high.competition.verdict == "not competitive"
        assert high.habit.source == "1.9"
        assert float(high.habit.target) < 1.9
