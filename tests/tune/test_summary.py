import numpy as np
import pytest

import regretless as rl
from regretless._pages import text
from regretless._tune.summary import summarize


@pytest.mark.parametrize(
    ("value", "scale", "shown"),
    [
        (114_000.88, None, "114,000.88"),
        (0.0, None, "0.000"),
        (-1e-13, 60, "0.00"),
        (5.997e-8, None, "5.997e-08"),
        (1e-25, 5.997e-8, "0"),
        (2.5e30, None, "2.5e+30"),
    ],
)
def test_amounts(value, scale, shown):
    assert text.amount(value, scale) == shown


@pytest.mark.parametrize("price", ["19.99", "199.99", "1999999.99", "1.999e-08", "19990000000"])
def test_a_typed_price_is_shown_as_typed(price):
    summary = summarize(rl.tune(rl.problems.posted_price([float(price)] * 3 + [float(price) / 4])))
    assert summary.best_action == price


def random_problems(seed):
    rng = np.random.default_rng(seed)
    xs = rng.beta(2, 3, 200) * 10.0 ** rng.integers(-9, 9)
    yield rl.problems.posted_price(xs)
    yield rl.problems.first_price_bid(xs, xs.max())
    yield rl.problems.threshold(xs + 1e6 * xs.max(), rng.random(200) < xs / xs.max())
    yield rl.problems.knapsack([(*rng.random((2, 20)), 3) for _ in range(5)])


@pytest.mark.parametrize("seed", range(4))
def test_typing_in_a_printed_action_gives_its_total(seed):
    for problem in random_problems(seed):
        tuning = rl.tune(problem)
        summary = summarize(tuning)
        for shown, total in (
            (summary.recommendation, tuning.recommendation_total),
            (summary.best_action, tuning.best_fixed.total),
        ):
            typed = abs(sum(loss([float(shown)])[0] for loss in problem))
            assert typed == pytest.approx(total, rel=2e-6, abs=0)


def test_rounding_goes_away_from_a_cliff():
    assert summarize(rl.tune(rl.problems.posted_price([2 / 3]))).best_action == "0.666666"
    assert summarize(rl.tune(rl.problems.first_price_bid([1 / 3], 9))).best_action == "0.33334"


def test_a_log_with_nothing_to_earn():
    summary = summarize(rl.tune(rl.problems.posted_price([-1, -2])))
    assert "%" not in summary.outcome
    assert summary.swap.startswith("No swap")


def test_it_says_when_no_price_earns_anything():
    def caveats(cost):
        return " ".join(summarize(rl.tune(rl.problems.posted_price([3, 5, 4], cost))).caveats)

    assert "No price in the range would have earned anything" in caveats(20)
    assert "No price" not in caveats(2)
