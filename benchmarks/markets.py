"""Generated shop traffic, a seeded generator of markets, and the loop that plays in them."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

BLOCK = 50  # asks, during which demand stands still
POINTS = 491  # actions at which demand is tabulated; it is linear between them


class Traffic(NamedTuple):
    """One visitor for each ask, who buys if their ``luck`` is below the chance of a sale.

    Report ``k`` follows ask number ``due[k]`` and gives the outcome of ``visitor[k]``. It is made
    only if ``if_sold[k]`` is what happened, so the time of a tell can depend on the outcome.
    """

    low: float
    high: float
    priced: bool  # if not, the actions are the arms 0 to ``high`` and a sale pays 1
    chances: np.ndarray  # for each block, at equal steps from low to high
    luck: np.ndarray
    sizes: np.ndarray  # the units in an order
    wild: int  # the visitor whose outcome is misreported as 99,999, or -1
    due: np.ndarray
    visitor: np.ndarray
    if_sold: np.ndarray


def reports(sale_due, no_sale_due):
    """``due``, ``visitor`` and ``if_sold``, from when each outcome would be told (inf: never)."""
    due = np.column_stack([sale_due, no_sale_due]).ravel()
    order = np.argsort(due, kind="stable")
    order = order[due[order] < len(sale_due)]
    return due[order].astype(np.int64), order // 2, order % 2 == 0


def drive(player, traffic):
    """Ask once for each visitor and tell what is due; return the chance of a sale and the action.

    The player learns of the traffic through ``tell`` alone. Numba can compile this function.
    """
    low, high, priced, chances, luck, sizes, wild, due, visitor, if_sold = traffic
    rounds, steps, report = len(luck), chances.shape[1] - 1, 0
    chance, xs, outcomes = np.empty(rounds), np.empty(rounds), np.zeros(rounds)
    for t in range(rounds):
        xs[t] = x = player.ask()
        place = (x - low) / (high - low) * steps
        point = min(int(place), steps - 1)
        left, right = chances[t // BLOCK, point], chances[t // BLOCK, point + 1]
        chance[t] = left + (place - point) * (right - left)
        if luck[t] < chance[t]:
            outcomes[t] = sizes[t] * (x if priced else 1.0)
        if t == wild:
            outcomes[t] = 99_999.0
        while report < len(due) and due[report] <= t:
            outcome = outcomes[visitor[report]]
            if (outcome > 0) == if_sold[report]:
                player.tell(visitor[report], outcome)
            report += 1
    return chance, xs


def revenues(traffic):
    """The expected revenue of an order of one unit, for each block and tabulated price."""
    return traffic.chances * np.linspace(traffic.low, traffic.high, traffic.chances.shape[1])


def regret(traffic, chance, xs, start=0):
    """Expected revenue lost from ask ``start`` on, as a percentage of each round's best price's."""
    best = np.repeat(revenues(traffic).max(axis=1), BLOCK)[start:]
    return 100 * (1 - (chance * xs)[start:].sum() / best.sum())


def uniform_regret(traffic):
    """The expected regret of uniform play, which needs no run."""
    table = revenues(traffic)
    means = ((table[:, 1:] + table[:, :-1]) / 2).mean(axis=1)
    return 100 * (1 - means.sum() / table.max(axis=1).sum())


# Each shape's family, and the share of visitors who would pay z, given three uniform numbers.
SHAPES = (
    ("smooth demand", lambda z, a, b, c: np.exp(-z)),
    ("smooth demand", lambda z, a, b, c: np.maximum(1 - z / 2, 0)),
    ("smooth demand", lambda z, a, b, c: (1 + z) ** -(1.5 + 2.5 * a)),
    ("a cliff in demand", lambda z, a, b, c: expit((1 - z) / (0.03 + 0.12 * a))),
    (
        "two kinds of buyer",
        lambda z, a, b, c: (
            expit((1 - z) / (0.05 + 0.15 * a))
            + (0.15 + 0.6 * b) * expit((1 - z / (1.8 + 1.7 * c)) / (0.05 + 0.15 * a))
        ),
    ),
)
CONVERSIONS = {"conversion under 1%": 0.01, "conversion 1 to 10%": 0.1, "conversion over 10%": 1}
FAMILIES = (
    *CONVERSIONS,
    *dict.fromkeys(family for family, _ in SHAPES),
    "best price at an edge",
    "heavy tails",
    "seasons",
    "drift",
    "all told at once",
    "batches",
    "sales told late",
    "no sale told late",
    "outcomes lost at random",
    "only sales told",
)


class Market(NamedTuple):
    traffic: Traffic
    families: frozenset[str]


def _log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _demand(rng, families):
    """The range of prices, and the chance of a sale at a price before seasons and drift."""
    high = _log_uniform(rng, 1, 1000)
    low = high / _log_uniform(rng, 2, 50)
    place = rng.uniform(-0.1, 1.1)
    best = np.clip(low + place * (high - low), 0.9 * low, 1.1 * high)
    conversion = _log_uniform(rng, 0.002, 0.5)
    (family, shape), form = SHAPES[rng.integers(len(SHAPES))], rng.random(3)
    families |= {family, next(name for name, most in CONVERSIONS.items() if conversion < most)}
    if not 0.03 < place < 0.97:
        families.add("best price at an edge")
    zs = np.linspace(0, 5, 5001)
    unit = best / zs[np.argmax(zs * shape(zs, *form))]
    level = conversion / shape(np.clip(best, low, high) / unit, *form)
    return low, high, lambda x: level * shape(x / unit, *form)


def _changes(rng, families, blocks):
    """For each block, the logarithms of factors on conversion and on what visitors would pay."""
    level, worth, t = np.zeros(blocks), np.zeros(blocks), np.arange(blocks)
    if rng.random() < 0.3:
        families.add("seasons")
        turn = (t * BLOCK / _log_uniform(rng, 500, 7000) + rng.random()) % 1
        wave = (turn < 2 / 7) - 2 / 7 if rng.random() < 0.5 else np.sin(2 * np.pi * turn) / 2
        level += wave * np.log(rng.uniform(1.3, 3))
        worth += wave * rng.uniform(-0.3, 0.3) * (rng.random() < 0.5)
    if rng.random() < 0.3:
        families.add("drift")
        jump, walk = t > blocks * rng.uniform(0.2, 0.8), rng.normal(size=blocks).cumsum()
        path = (jump, t, walk)[rng.integers(3)].astype(float)
        path = (path - path.mean()) / np.ptp(path)
        level += path * rng.uniform(-0.7, 0.7)
        worth += path * rng.choice([-1, 1]) * np.log(rng.uniform(1.3, 2.5))
    return level, worth


def _sizes(rng, families, rounds):
    """Sizes do not depend on the price, so they leave the best price where it is."""
    if rng.random() >= 0.3:
        return np.ones(rounds)
    families.add("heavy tails")
    if rng.random() < 0.5:
        return np.ceil(rng.lognormal(0, rng.uniform(0.8, 1.6), rounds))
    return np.floor(1 + rng.pareto(rng.uniform(1.2, 2.5), rounds))


def _feedback(rng, families, rounds):
    """After which ask a sale would be told, and after which no sale would."""
    now = np.arange(rounds, dtype=float)
    due, wait = np.array([now, now]), _log_uniform(rng, 30, 3000)
    late, missing = rng.choice(3, p=[0.55, 0.2, 0.25]), rng.choice(3, p=[0.7, 0.18, 0.12])
    if late == 1:
        families.add("sales told late")
        due[0] += np.ceil(rng.exponential(wait, rounds))
    if late == 2 and missing != 2:
        families.add("no sale told late")  # at a time-out, before which every sale comes
        due[0] += np.floor(wait * rng.random(rounds) ** 4 * (rng.random() < 0.5))
        due[1] += np.ceil(wait)
    if rng.random() < 0.25:
        families.add("batches")
        size = round(_log_uniform(rng, 20, 2000))
        due += size - 1 - due % size
    if missing == 1:
        families.add("outcomes lost at random")
        due[:, rng.random(rounds) < rng.uniform(0.1, 0.7)] = np.inf
    if missing == 2:
        families.add("only sales told")
        due[1] = np.inf
    if (due == now).all():
        families.add("all told at once")
    return due


def market(seed):
    rng, families = np.random.default_rng([7, seed]), set()
    blocks = int(rng.integers(10_000 // BLOCK, 15_000 // BLOCK, endpoint=True))
    rounds = blocks * BLOCK
    low, high, demand = _demand(rng, families)
    level, worth = np.exp(_changes(rng, families, blocks))[..., None]
    chances = np.minimum(level * demand(np.linspace(low, high, POINTS) / worth), 1)
    visitors = rng.random(rounds), _sizes(rng, families, rounds)
    told = reports(*_feedback(rng, families, rounds))
    return Market(Traffic(low, high, True, chances, *visitors, -1, *told), frozenset(families))
