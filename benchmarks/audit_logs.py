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
