import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless.problems import first_price_bid, posted_price, reserve_price, threshold

ACTIONS = np.arange(0, 13) / 2
amounts = st.lists(st.integers(0, 5), min_size=1, max_size=12)


def totals(problem):
    return sum(loss(ACTIONS) for loss in problem).tolist()


@given(amounts)
def test_posted_price(values):
    assert totals(posted_price(values)) == [-sum(x for v in values if x <= v) for x in ACTIONS]


@given(amounts)
def test_first_price_bid(market):
    expected = [-sum(4 - x for m in market if x >= m) for x in ACTIONS]
    assert totals(first_price_bid(market, 4)) == expected
    assert totals(first_price_bid(market, [4] * len(market))) == expected


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=12))
def test_threshold(cases):
    expected = [sum(3 * (s < x) if y else 2 * (s >= x) for s, y in cases) for x in ACTIONS]
    assert totals(threshold(*zip(*cases, strict=True), fp_cost=2, fn_cost=3)) == expected


bid = st.tuples(st.sampled_from("xyz"), st.integers(0, 5), st.sampled_from(["a", "b", "c", None]))


@given(st.lists(bid, min_size=1, max_size=12))
def test_reserve_price(bids):
    auctions = {}
    for row, (auction, amount, bidder) in enumerate(bids):
        highest = auctions.setdefault(auction, {})
        highest[bidder or row] = max(amount, highest.get(bidder or row, 0))
    problem = reserve_price(*zip(*bids, strict=True))
    for loss, highest in zip(problem, auctions.values(), strict=True):
        top, second, *_ = [*sorted(highest.values(), reverse=True), 0]
        assert loss(ACTIONS).tolist() == [-max(x, second) * (x <= top) for x in ACTIONS]


def test_bids_with_no_bidder_count_apart():
    assert reserve_price([1, 1, 1], [10, 12, 7], [np.nan, np.nan, 3])[0](0) == -10


def test_labels_may_be_minus_one_and_one():
    assert totals(threshold([1, 4], [-1, 1], 2, 3)) == totals(threshold([1, 4], [0, 1], 2, 3))
    with pytest.raises(rl.InputError, match=r"labels\[0\] is -1"):
        threshold([1, 2, 3], [-1, 0, 1])


def test_a_threshold_can_call_every_case_negative():
    assert rl.tune(threshold([0.2, 0.9, 1.0], [0, 0, 0])).best_fixed.total == 0


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_same_prices_in_any_currency(unit):
    values = np.random.default_rng(0).beta(2, 3, 2000)
    plain, scaled = rl.tune(posted_price(values)), rl.tune(posted_price(values * unit))
    assert scaled.total / unit == pytest.approx(plain.total, rel=1e-6)
    assert scaled.recommendation / unit == pytest.approx(plain.recommendation)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: posted_price([]), "no values"),
        (lambda: posted_price([1, np.nan]), r"values\[1\] is nan"),
        (lambda: first_price_bid([1, 2], [1, 2, 3]), "one length"),
        (lambda: threshold([0.1, 0.2], [1, 0.5]), r"labels\[1\] is 0.5"),
        (lambda: threshold([0.1], [1], fp_cost=-1), "negative"),
        (lambda: reserve_price([1, None], [1, 2]), r"auctions\[1\] is missing"),
        (lambda: reserve_price([1], [-2]), "negative"),
        (lambda: rl.tune(posted_price([1]), low=3), "is empty"),
    ],
)
def test_bad_records(make, cause):
    with pytest.raises(rl.InputError, match=cause):
        make()
