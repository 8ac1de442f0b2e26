"""`Pricer`, `Bidder` and their peers. Each gives the rounds that it enters, with its actions."""

from pathlib import Path

import numba
import numpy as np

import regretless as rl

SETTINGS = Path(__file__).with_name("budget_settings.json")


def ours(market, seed):
    space, selling = rl.Interval(0, market.top), market.values is None
    shared = {"features": list(market.contexts[0]), "horizon": len(market.contexts), "seed": seed}
    if selling:
        learner = rl.Pricer(space, stock=market.budget, **shared)
    else:
        learner = rl.Bidder(space, budget=market.budget, **shared)
    for t, context in enumerate(market.contexts):
        ask = learner.ask(context) if selling else learner.ask(context, value=market.values[t])
        if ask.x is not None:
            learner.tell(ask.id, int(market.outcome(t, ask.x)[0]))
            yield t, ask.x


def unpaced(market, seed):
    tuner = rl.Tuner(rl.Interval(0, market.top), features=list(market.contexts[0]), seed=seed)
    left = market.budget
    for t, context in enumerate(market.contexts):
        ask = tuner.ask(context)
        deal, gain, cost = market.outcome(t, ask.x)
        if cost > left:
            return
        left -= deal * cost
        tuner.tell(ask.id, deal * gain)
        yield t, ask.x


@numba.njit
def best_arm(chances, gains, costs, value, dual):
    """The arm and its expected cost; arm -1 sits the round out."""
    arm, best, spend = -1, 0.0, 0.0
    for each in range(len(chances)):
        net = chances[each] * (value + gains[each] - dual * costs[each])
        if net > best:
            arm, best, spend = each, net, chances[each] * costs[each]
    return arm, spend


@numba.njit
def program_dual(chances, gains, costs, values, rate):
    """Bisect the dual price, then draw one of its ends so that the mean spend is ``rate``."""
    low, high, over, under = 0.0, ((values.max() + gains) / costs).max(), np.inf, 0.0
    for _ in range(16):
        middle, spend = (low + high) / 2, 0.0
        for value in values:
            spend += best_arm(chances, gains, costs, value, middle)[1] / len(values)
        if spend > rate:
            low, over = middle, spend
        else:
            high, under = middle, spend
    return low if np.random.random() * (over - under) < rate - under else high  # noqa: NPY002


@numba.njit
def choices(deals, gains, costs, values, left, window, sharpen, step, seed):
    """The arms played on a (rounds, arms) table. A step of 0 solves the program instead."""
    np.random.seed(seed)  # noqa: NPY002 - Numba's own generator
    rounds, arms = deals.shape
    counts, chances, chosen, dual = np.ones((arms, 2)), np.empty(arms), np.full(rounds, -1), 0.0
    for t in range(rounds):
        rate = left / (rounds - t)
        for arm in range(arms):
            chances[arm] = np.random.beta(counts[arm, 1], counts[arm, 0])  # noqa: NPY002
            chances[arm] *= costs[arm] <= left
        if not step:
            dual = program_dual(chances, gains, costs, values[max(0, t + 1 - window) : t + 1], rate)
        arm, spent = best_arm(chances, gains, costs, values[t], dual)[0], 0.0
        if arm >= 0:
            chosen[t], spent = arm, deals[t, arm] * costs[arm]
            counts[arm, int(deals[t, arm])] += sharpen
        left, dual = left - spent, max(0.0, dual + step * (spent - rate))
    return chosen


def thompson(market, seed, arms, power, sharpen, step=0.0):
    """Arms are equally spaced in [0, 1], then raised to ``power``."""
    xs, limits = market.top * (np.arange(1, arms + 1) / arms) ** power, market.limits[:, None]
    if market.values is None:
        terms = xs <= limits, xs, np.ones(arms), np.zeros(len(limits)), float(market.budget), 1
    else:
        terms = xs >= limits, -xs, xs, market.values, market.budget, 16
    chosen = choices(*terms, float(sharpen), float(step), seed)
    return [(t, xs[arm]) for t, arm in enumerate(chosen.tolist()) if arm >= 0]


PEERS = {"Thompson with an LP": thompson, "Beta with dual descent": thompson}
