"""The benchmark games as payoff arrays, and SciPy's HiGHS on their full linear program."""

import time
from functools import cache

import numpy as np
from scipy import optimize, sparse

NAMES = ("logit", "first-price", "all-pay", "random")


def payoffs(name, size=201, players=2, seed=0):
    """A (players, size, ..., size) array, each player's payoffs scaled to [0, 1]."""
    grid = np.linspace(1, 2.5, size) if name == "logit" else np.linspace(0, 1, size)
    actions = np.array(np.meshgrid(*[grid] * players, indexing="ij"))
    highest = actions == actions.max(axis=0)
    wins = highest / highest.sum(axis=0)
    if name == "logit":
        appeal = np.exp((2 - actions) / 0.25)
        raw = (actions - 1) * appeal / (1 + appeal.sum(axis=0))
    elif name == "first-price":
        raw = wins * (np.linspace(1, 0.8, players).reshape(-1, *[1] * players) - actions)
    elif name == "all-pay":
        raw = wins - actions
    elif name == "random":
        raw = np.random.default_rng(seed).random(actions.shape)
    else:
        raise ValueError(f"no game {name!r}; there are {', '.join(NAMES)}")
    return np.array([(own - own.min()) / np.ptp(own) for own in raw])


def full_matrix(table):
    """One sparse row for each player, recommended action and deviation."""
    blocks = []
    cells = np.arange(table[0].size).reshape(table[0].shape)
    for player, own in enumerate(table):
        n = own.shape[player]
        own, where = (np.moveaxis(each, player, 0).reshape(n, -1) for each in (own, cells))
        for action in range(n):
            gains = np.delete(own, action, axis=0) - own[action]
            starts = np.arange(n) * own.shape[1]
            entries = gains.ravel(), np.tile(where[action], n - 1), starts
            blocks.append(sparse.csr_array(entries, shape=(n - 1, cells.size)))
    matrix = sparse.vstack(blocks, format="csr")
    matrix.eliminate_zeros()
    return matrix


def full_highs(table, objective, time_limit=120):
    """The optimum (NaN if it is not reached) and the solver's CPU seconds, without the set-up."""
    matrix = full_matrix(table)
    rows, columns = matrix.shape
    start = time.process_time()
    result = optimize.linprog(
        -objective.ravel(),
        A_ub=matrix,
        b_ub=np.zeros(rows),
        A_eq=np.ones((1, columns)),
        b_eq=[1],
        options={"time_limit": time_limit},
    )
    return -result.fun if result.status == 0 else np.nan, time.process_time() - start


@cache
def full_highs_welfare(name, size=201):
    """``full_highs`` for the best welfare of a named game, run once in a process."""
    table = payoffs(name, size)
    return full_highs(table, table.sum(axis=0))


def full_highs_seconds(name, size=201):
    return full_highs_welfare(name, size)[1]
