"""Generated logs for `tune`. Each takes a generator, and the time of every row from 0 to 1.

A time of 1 gives rows like those that will come next.
"""

import numpy as np
from scipy.special import expit

from regretless.problems import first_price_bid, posted_price, reserve_price, threshold


def steady(rng, time):
    return posted_price(rng.beta(2, 3, len(time)))


def pareto(rng, time):
    return posted_price(1 + rng.pareto(1.2, len(time)))


def few_rich_buyers(rng, time):
    rich = rng.random(len(time)) < 0.02
    return posted_price(rng.lognormal(0, 0.3, len(time)) * np.where(rich, 100, 1))


def one_typo(rng, time):
    values = rng.lognormal(3, 0.5, len(time))
    if time[0] < 1:
        values[rng.integers(len(time))] = 99_999
    return posted_price(values)


def rare_positives(rng, time):
    positive = rng.random(len(time)) < 0.02
    return threshold(rng.normal(2.5 * positive), positive, fn_cost=50)


def crowded_scores(rng, time):
    scores = rng.lognormal(-6.5, 1, len(time))
    return threshold(scores, rng.random(len(time)) < scores, fn_cost=245)


def scores_rise(rng, time):
    logits = rng.normal(-2.5, 1.2, len(time))
    positive = rng.random(len(time)) < expit(logits)
    return threshold(expit(logits + 2 * (time > 2 / 3)), positive, fn_cost=10)


def heavy_tailed_bids(rng, time):
    return reserve_price(np.arange(len(time)).repeat(3), rng.pareto(1.5, 3 * len(time)))


def slow_drift(rng, time):
    return posted_price(rng.lognormal(time, 0.4))


def late_small_change(rng, time):
    return first_price_bid(rng.lognormal(3.5 + 0.25 * (time > 0.9), 0.4), 100)


def passing_sale(rng, time):
    return posted_price(rng.beta(2, 3, len(time)) * np.where(abs(time - 0.8) < 0.03, 0.5, 1))


def fewer_visitors_buy(rng, time):
    interested = rng.random(len(time)) < np.where(time > 0.8, 0.1, 0.4)
    return posted_price(rng.gamma(3, 5, len(time)) * interested)


# Each with its number of rows.
SEEN = {
    steady: 1_000,
    pareto: 200,
    few_rich_buyers: 500,
    one_typo: 2_000,
    rare_positives: 1_000,
    crowded_scores: 20_000,
    scores_rise: 30_000,
}
UNSEEN = {
    heavy_tailed_bids: 300,
    slow_drift: 5_000,
    late_small_change: 5_000,
    passing_sale: 5_000,
    fewer_visitors_buy: 5_000,
}
