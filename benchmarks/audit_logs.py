"""Generated logs of four actions with 0/1 gains, and every action's gain in every round."""

import numpy as np

MEANS = np.array([0.3, 0.5, 0.45, 0.2])
WORLDS = {
    "tied": lambda share, plays, last: 0.5,
    "stationary": lambda share, plays, last: MEANS,
    "drifting": lambda share, plays, last: 0.5 + 0.4 * np.sin(9 * share + np.arange(4)),
    "adaptive": lambda share, plays, last: 0.7 - 0.4 * plays - 0.2 * np.eye(4)[last],
}


def logs(world, runs, rounds, seed):
    """Actions, plays and gains, with a leading axis of runs, of an epsilon-greedy learner."""
    rng, every = np.random.default_rng(seed), np.arange(runs)
    plays, gains = np.empty((2, runs, rounds, 4))
    actions = np.zeros((runs, rounds), dtype=int)
    means = rng.random((runs, 4))
    for t in range(rounds):
        exploration = max(0.1, (t + 1) ** -0.2)
        plays[:, t] = exploration / 4 + (1 - exploration) * np.eye(4)[means.argmax(axis=1)]
        chances = WORLDS[world](t / rounds, plays[:, t], actions[:, t - 1])
        gains[:, t] = rng.random((runs, 4)) < chances
        drawn = (plays[:, t, :-1].cumsum(axis=1) < rng.random((runs, 1))).sum(axis=1)
        means[every, drawn] += 0.05 * (gains[every, t, drawn] - means[every, drawn])
        actions[:, t] = drawn
    return actions, plays, gains


# Logs in which the outcome ignores the action, so that every regret is exactly 0. Each gives the
# arguments of `audit`, with no list of actions and no range: both come from the log.


def rare_actions(rng, rounds, share, outcomes):
    """Two main actions, and a share of the rounds spread over 10,000 others."""
    rare = rng.random(rounds) < share
    actions = np.where(rare, rng.integers(2, 10_002, rounds), rng.integers(2, size=rounds))
    return actions, outcomes, np.where(rare, share / 10_000, (1 - share) / 2)


def equal_arms(rng, n, outcomes):
    return rng.integers(n, size=len(outcomes)), outcomes, np.full(len(outcomes), 1 / n)


def chasing_luck(rng, outcomes, n=300):
    """Half of the time, repeat the action that last had an outcome above 0."""
    actions, favourites = rng.integers(n, size=(2, len(outcomes)))
    favourite = favourites[0]
    for t, repeats in enumerate(rng.random(len(outcomes)) < 0.5):
        favourites[t] = favourite
        actions[t] = favourite if repeats else actions[t]
        favourite = actions[t] if outcomes[t] > 0 else favourite
    return actions, outcomes, 0.5 / n + 0.5 * (actions == favourites)


def clicks(rng, rounds, rate):
    return (rng.random(rounds) < rate).astype(float)


NO_REGRET = {
    "5% over 10,000 rare actions, 200 rows": lambda rng: rare_actions(
        rng, 200, 0.05, clicks(rng, 200, 0.5)
    ),
    "half over 10,000 rare actions, normal outcomes, 1,000 rows": lambda rng: rare_actions(
        rng, 1000, 0.5, rng.normal(size=1000)
    ),
    "40 equal arms, 0.5% clicks, 10,000 rows": lambda rng: equal_arms(
        rng, 40, clicks(rng, 10_000, 0.005)
    ),
    "10 equal arms, Pareto losses, 2,000 rows": lambda rng: equal_arms(
        rng, 10, -rng.pareto(1.2, 2000)
    ),
    "300 arms chasing luck, 2% clicks, 2,000 rows": lambda rng: chasing_luck(
        rng, clicks(rng, 2000, 0.02)
    ),
}

# The outcomes of prices drawn evenly from 1 to 50.
OUTCOMES = {
    "0/1": lambda rng, x: clicks(rng, len(x), 0.6 - x / 100),
    "0.5% clicks": lambda rng, x: clicks(rng, len(x), 0.005),
    "revenue, 20% buy": lambda rng, x: x * clicks(rng, len(x), 0.2 * np.exp(1 - x / 15)),
    "revenue, 2% buy": lambda rng, x: x * clicks(rng, len(x), 0.02 * np.exp(1 - x / 15)),
    "normal": lambda rng, x: rng.normal(-(((x - 15) / 30) ** 2)),
    "log-normal baskets, 5% buy": lambda rng, x: (
        rng.lognormal(3, 1, len(x)) * clicks(rng, len(x), 0.05)
    ),
}


def normal_widths(bins, outcomes, n):
    """The width of each bin's 95% normal interval, from its importance-weighted gains."""
    gains = (n * (bins == np.arange(n)[:, None]) - 1) * (outcomes - outcomes.mean())
    return 2 * 1.96 * gains.std(axis=1) * np.sqrt(len(outcomes))
