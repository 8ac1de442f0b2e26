"""The equilibrium constraints written out one entry at a time, and their linear program."""

import numpy as np
from scipy import optimize


def scaled(payoffs):
    return np.array([(own - own.min()) / (np.ptp(own) or 1) for own in np.array(payoffs, float)])


def constraint_matrix(table, coarse=False):
    shape, rows = table.shape[1:], {}
    for cell, profile in enumerate(np.ndindex(shape)):
        for player, own in enumerate(table):
            for target in range(shape[player]):
                moved = (*profile[:player], target, *profile[player + 1 :])
                key = player, None if coarse else profile[player], target
                rows.setdefault(key, np.zeros(own.size))[cell] = own[moved] - own[profile]
    return np.array(list(rows.values()))


def plain_optimum(table, objective, coarse=False):
    matrix = constraint_matrix(table, coarse)
    ones = np.ones((1, objective.size))
    result = optimize.linprog(-objective.ravel(), matrix, np.zeros(len(matrix)), ones, [1])
    assert result.status == 0
    return -result.fun


def dense(joint, shape):
    weights = np.zeros(shape)
    weights[tuple(joint.profiles.T)] = joint.weights
    return weights


def random_table(seed, most=(9, 5, 3)):
    """Two to four players; by turns plain, with ties, with a duplicate, with a constant payoff."""
    rng = np.random.default_rng(seed)
    players = 2 + seed % 3
    size = (players, *rng.integers(1 + (seed % 5 > 0), most[players - 2] + 1, players))
    payoffs = rng.integers(0, 3, size).astype(float) if seed % 4 == 1 else rng.random(size)
    if seed % 4 == 2:
        payoffs[:, -1] = payoffs[:, 0]
    if seed % 4 == 3:
        payoffs[-1] = 7
    return scaled(payoffs)


def auction(size, all_pay=False):
    bids = np.array(np.meshgrid(*[np.linspace(0, 1, size)] * 2, indexing="ij"))
    wins = (1 + np.sign(bids - bids[::-1])) / 2
    return scaled(wins - bids if all_pay else wins * (np.reshape([1, 0.8], (2, 1, 1)) - bids))
