import runpy
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import nnls

import regretless as rl
from regretless._pricing.fit import least_squares_above_zero
from regretless._pricing.levels import Levels

shops = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "shops.py"))
Shop = shops["Shop"]


def history(seed=0, products=6, weeks=40, wobble=0.1, volume=100):
    """Exponential demand whose best price is 10 at a cost of 6, sold at about 9."""
    rng = np.random.default_rng(seed)
    times, by = np.indices((weeks, products)).reshape(2, -1)
    prices = (9 * np.exp(wobble * rng.standard_normal(len(by)))).round(2)
    units = rng.poisson(volume * np.exp((10 - prices) / 4)).astype(float)
    return {"prices": prices, "units": units, "cost": 6, "by": by, "times": times}


def next_prices(found):
    return np.array(list(found.prices.values()))


def test_it_finds_a_known_best_price_and_its_demand():
    found = rl.price_list(**history(volume=3000), current=9)
    assert next_prices(found) == pytest.approx(10, rel=0.02)
    line = found.products[0]
    assert line.elasticity == pytest.approx(-9 / 4, rel=0.04)
    assert line.expected_units == pytest.approx(3000, rel=0.06)
    assert line.uplift == pytest.approx(line.expected_profit - line.current_profit)
    assert found.predict([8, 10], [0, 1]) == pytest.approx([3000 * np.exp(0.5), 3000], rel=0.03)


def test_the_smoother_of_levels_solves_the_dense_problem():
    rng = np.random.default_rng(0)
    cells, weights, values = rng.integers(0, 10, 40), rng.random(40), rng.normal(size=40)
    steps, rows = np.kron(np.eye(2), np.diff(np.eye(5), axis=0)), np.eye(10)[cells]
    gram = rows.T * weights @ rows + 5 / 0.4**2 * steps.T @ steps
    levels = Levels(cells, (2, 5), weights, 0.4)
    assert levels.smooth(values) == pytest.approx(np.linalg.solve(gram, rows.T * weights @ values))
    assert levels.last_variance() == pytest.approx(np.diag(np.linalg.inv(gram))[[4, 9]])


def test_the_noises_two_coefficients_are_those_of_non_negative_least_squares():
    rng = np.random.default_rng(0)
    for _ in range(200):
        table, target = rng.normal(size=(5, 2)) * [1, 10 ** rng.uniform(-9, 9)], rng.normal(size=5)
        found = least_squares_above_zero(table.T @ table, target @ table)
        assert table @ found == pytest.approx(table @ nnls(table, target)[0], abs=1e-9)


def test_run_weekly_it_earns_most_of_the_best_profit():
    ours, fitted = (
        np.mean([shops["share_earned"](Shop(seed, 40), shops[name], 8) for seed in range(5)])
        for name in ("ours", "log_log")
    )
    assert ours > max(0.96, fitted)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"promotions": 0.15, "wander": 0.05}])
def test_intervals_cover(settings):
    covered = [shops["covered"](Shop(seed, 30, **settings)) for seed in range(30)]
    assert (np.mean(covered, axis=0) >= 0.85).all()


def test_it_follows_a_change_of_elasticity():
    for seed in range(5):
        given = history(seed, weeks=80, volume=500)
        late = given["times"] >= 56
        mean = 500 * np.exp((8 - given["prices"][late]) / 2)
        given["units"][late] = np.random.default_rng(seed).poisson(mean)
        found = rl.price_list(**given)
        assert next_prices(found).mean() == pytest.approx(8, rel=0.04)
        assert found.predict([8], [0]) == pytest.approx(500, rel=0.15)


def test_single_offers():
    rng = np.random.default_rng(0)
    prices = rng.uniform(6, 14, 20_000).round(2)
    bought = rng.uniform(0, 16, len(prices)) > prices
    for times in None, np.arange(len(prices)):
        found = rl.price_list(prices, bought, 4, times=times)
        assert found.prices[""] == pytest.approx(10, abs=0.8)


@pytest.mark.parametrize("width", [0.3, 1])
def test_an_offer_is_not_expected_to_sell_more_than_once(width):
    def chance(price):
        return 1 / (1 + np.exp((price - 10) / width))

    grid, shares = np.linspace(5, 15, 101), []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        prices = rng.uniform(5, 15, 1000).round(2)
        found = rl.price_list(prices, rng.random(1000) < chance(prices), current=10)
        assert found.predict(grid).max() <= 1
        shares.append(found.prices[""] * chance(found.prices[""]) / max(grid * chance(grid)))
    assert np.mean(shares) > 0.96


def test_the_total_of_one_product_is_its_own_uplift():
    found = rl.price_list(**history(products=1), current=7)
    line = found.products[0]
    assert (found.low, found.high) == pytest.approx((line.uplift_low, line.uplift_high))


@pytest.mark.parametrize("forced", [{"cost": 50}, {"floor": 30}, {"ceiling": 2}])
def test_a_price_forced_far_from_those_tried_says_so(forced):
    note = rl.price_list(**history(products=1) | forced).products[0].note
    assert "far from the prices tried" in note
    assert "within 10%" not in note


def test_a_test_that_the_rules_forbid_says_so():
    line = rl.price_list([4.99] * 3, [5, 6, 7], max_step=0.1, endings=[0.99]).products[""]
    assert line.next_price == 4.99
    assert line.note == "price never moved; no other price is allowed nearby"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_products_may_be_named_by_a_data_frame(frame):
    given = history(products=2)
    by, expected = given.pop("by"), rl.price_list(**history(products=2)).prices
    assert rl.price_list(**given, by=frame({"item": by})).prices == expected
    found = rl.price_list(**given, by=frame({"item": by, "shop": ["x"] * len(by)}))
    assert found.prices == {(key, "x"): price for key, price in expected.items()}
    with pytest.raises(ValueError, match=r"by\[0\] is missing"):
        rl.price_list(**given, by=frame({"item": by, "shop": [None] * len(by)}))


def test_a_new_slow_seller_borrows_from_the_others():
    given = history(products=20)
    for name, more in {
        "prices": [8, 8.2],
        "units": [0, 2],
        "by": [20, 20],
        "times": [38, 39],
    }.items():
        given[name] = np.append(given[name], more)
    line = rl.price_list(**given).products[20]
    assert line.status == "priced"
    assert -3 < line.elasticity < -1.3
    assert line.next_price > 8.2


def test_the_order_of_rows_and_the_units_do_not_matter():
    given = history()
    expected = rl.price_list(**given).prices
    order = np.random.default_rng(1).permutation(len(given["by"]))
    assert (
        rl.price_list(**{k: v[order] if np.ndim(v) else v for k, v in given.items()}).prices
        == expected
    )
    for scale in 1e-9, 1e9:
        assert rl.price_list(**given | {"units": given["units"] * scale}).prices == expected
        found = rl.price_list(**given | {"prices": given["prices"] * scale, "cost": 6 * scale})
        assert next_prices(found) / scale == pytest.approx(list(expected.values()), rel=0.01)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_data_frames_and_dates(frame):
    given = history()
    days = [date(2024, 1, 1) + timedelta(weeks=int(week)) for week in given["times"]]
    table = frame(given | {"times": days, "cost": np.full(len(days), 6.0)})
    assert rl.price_list(**{k: table[k] for k in given}).prices == rl.price_list(**given).prices


def test_a_feature_keeps_advertising_from_the_price():
    given = history(volume=1000)
    advertised = given["prices"] < 8.3
    given["units"] *= 1 + advertised
    plain = rl.price_list(**given, current=9)
    found = rl.price_list(**given, current=9, features={"ad": np.where(advertised, "tv", "none")})
    assert plain.products[0].elasticity < -3.5
    assert found.products[0].elasticity == pytest.approx(-2.25, rel=0.12)
    with_ad, without = found.predict([9, 9], [0, 0], {"ad": ["tv", "none"]})
    assert with_ad / without == pytest.approx(2, rel=0.06)


def test_no_uplift_is_claimed_without_evidence():
    given = history()
    by, prices, units = given["by"], given["prices"], given["units"]
    prices[by == 0] = 9
    units[by == 1] = (prices[by == 1] ** 2).round()
    units[by == 2] = 0
    found = rl.price_list(**given)
    for key, cause in enumerate(["price never moved", "demand rises with price", "no sales"]):
        line = found.products[key]
        assert (line.status, line.note, line.uplift) == ("test", cause, None)
        assert 0.04 < abs(line.next_price / line.current_price - 1) < 0.06
    assert found.uplift == pytest.approx(sum(found.products[k].uplift for k in (3, 4, 5)))
    assert len(found.notices) == 3


def test_a_price_that_moves_only_with_a_feature_is_not_identified():
    given = history()
    cut = np.random.default_rng(0).random(len(given["by"])) < 0.2
    given |= {"prices": 9 - 2.0 * cut, "units": given["units"] * (1 + cut)}
    found = rl.price_list(**given, features={"promoted": cut})
    assert found.uplift is None
    assert {line.note for line in found.products.values()} == {"too little evidence"}


@pytest.mark.parametrize("seed", range(25))
def test_no_price_breaks_a_rule_and_only_true_conflicts_are_named(seed):
    rng = np.random.default_rng(seed)
    given = history(seed, products=8, weeks=rng.integers(1, 12), volume=rng.choice([0.3, 50]))
    step, margin, endings = (
        rng.uniform(0.02, 0.2),
        rng.uniform(0, 0.3),
        [[0.99], [0, 0.5], None][seed % 3],
    )
    floor, ceiling = ({k: rng.uniform(*ends) for k in range(1, 8)} for ends in [(6, 10), (8, 13)])
    rules = {"max_step": step, "min_margin": margin, "floor": floor, "ceiling": ceiling}
    found = rl.price_list(**given, **rules, endings=endings, current={0: 9 if seed % 3 else 8.99})
    cents = np.arange(1, 3000)
    every = (
        cents[np.isin(cents % 100, np.round(np.multiply(endings, 100))) if endings else ...] / 100
    )
    for key, line in found.products.items():
        ok = (abs(every / line.current_price - 1) <= step) & (every - 6 >= margin * every)
        allowed = every[ok & (every >= floor.get(key, 0)) & (every <= ceiling.get(key, 99))]
        assert found.prices[key] in allowed if len(allowed) else key in found.conflicts


def test_conflicting_rules_are_named():
    found = rl.price_list(**history(), floor={0: 12}, ceiling=11)
    assert found.conflicts == {
        0: "the floor needs at least 12.00, and the ceiling allows at most 11.00"
    }
    assert 0 not in found.prices
    with pytest.raises(ValueError, match=r"least margin .* largest step"):
        rl.price_list(**history(), min_margin=0.9, max_step=0.1)


def test_stock_is_cleared_at_the_highest_price_that_does_so():
    stock = {0: 4 * 1000 * np.exp(0.5), 1: 4 * 1000 * np.exp(-0.2), 2: 1e6}
    found = rl.price_list(**history(volume=1000), stock=stock, periods=4, floor=7.5)
    assert [found.prices[k] for k in range(4)] == pytest.approx([8, 10.8, 7.5, 10], rel=0.03)
    assert found.products[2].note == "clears only 0% of the stock; held by the floor"


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("units", -3, "returns"),
        ("prices", 0, "price of 0"),
        ("units", 99999, "20 times"),
        ("prices", 899, "8 times"),
    ],
)
def test_odd_rows_are_left_out_and_named(column, value, cause):
    given = history()
    clean = {k: np.delete(v, 239) if np.ndim(v) else v for k, v in given.items()}
    given[column][239] = value
    found = rl.price_list(**given)
    assert found.prices == rl.price_list(**clean).prices
    assert cause in found.notices[0]
    assert "row 239" in found.notices[0]


def test_the_latest_known_cost_counts():
    given = history()
    given["cost"] = np.select([given["times"] < 20, given["times"] < 39], [5, 7], np.nan)
    assert {line.cost for line in rl.price_list(**given).products.values()} == {7}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prices": [], "units": []}, "no prices"),
        ({"units": [1]}, "units has shape"),
        ({"prices": [1, -2]}, "negative"),
        ({"units": [1, np.nan]}, r"units\[1\]"),
        ({"units": [-1, -1]}, "no row has"),
        ({"by": ["a", None]}, r"by\[1\] is missing"),
        ({"by": ["a", "b"], "cost": [1, None]}, "no cost for 'b'"),
        ({"cost": {"x": 1}}, "names no product"),
        ({"times": [1, None]}, r"times\[1\]"),
        ({"times": ["1/2/24", "1/3/24"]}, "times must be"),
        ({"max_step": 10}, "0.1 for 10%"),
        ({"endings": [99]}, "0.99"),
        ({"min_margin": 30}, "share of the price"),
        ({"stock": 5}, "periods"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        rl.price_list(**{"prices": [1, 2], "units": [3, 2]} | change)
