"""`Tuner` with features, `Pricer` and their peers. Each gives the actions that it plays."""

from pathlib import Path

import numba
import numpy as np
from tuner_players import centres
from vowpalwabbit import Workspace

import regretless as rl

SETTINGS = Path(__file__).with_name("context_settings.json")


def ours(world, seed, order=iter):
    space = rl.Finite(world.arms) if world.arms else rl.Interval(0, 1)
    tuner = rl.Tuner(space, features=list(world.features), seed=seed)
    for t, context in order(enumerate(world.contexts())):
        ask = tuner.ask(context)
        tuner.tell(ask.id, world.reward(t, ask.x))
        yield ask.x


def pricer(world, seed, order=iter):
    learner = rl.Pricer(rl.Interval(0, 1), features=list(world.features), seed=seed)
    for t, context in order(enumerate(world.contexts())):
        ask = learner.ask(context)
        learner.tell(ask.id, int(ask.x <= world.values[t]))
        yield ask.x


def encoded(world):
    """Each feature as numbers or as the codes of its levels, the most common first.

    A number is standardised. Where it is missing it is 0, and a new category says so.
    """
    for column in world.features.values():
        if column.dtype.kind == "f":
            yield np.nan_to_num((column - np.nanmean(column)) / np.nanstd(column))
            column = np.isnan(column)
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(counts) > 1:
            yield np.argsort(np.argsort(-counts, kind="stable"))[codes]


def lines(world):
    """Each round's features as Vowpal Wabbit's text."""
    columns = list(encoded(world))
    words = (f"f{k}{':%.4f' if c.dtype.kind == 'f' else '=%d'}" for k, c in enumerate(columns))
    return map(" ".join(words).__mod__, zip(*(c.tolist() for c in columns), strict=True))


def workspace(arguments, seed, rate, coin):
    """Coin betting needs no rate."""
    step = "--coin" if coin else f"--learning_rate {rate}"
    return Workspace(f"{arguments} {step} --quiet --random_seed {seed}")


def cats(world, seed, leaves, reach, epsilon, rate, coin):
    """``reach`` is the bandwidth in leaves. Arms take equal parts of the interval."""
    tree = f"--cats {leaves} --bandwidth {reach / leaves} --min_value 0 --max_value 1"
    learner = workspace(f"{tree} --epsilon {epsilon}", seed, rate, coin)
    for t, line in enumerate(lines(world)):
        x, density = learner.predict(f"ca |x {line}")
        action = min(int(x * world.arms), world.arms - 1) if world.arms else x
        learner.learn(f"ca {x}:{-world.reward(t, action)}:{density} |x {line}")
        yield action
    learner.finish()


def actions(world, arms):
    return np.arange(world.arms) if world.arms else centres(arms)


def square_cb(world, seed, arms, gamma, rate, coin):
    xs, rng = actions(world, arms), np.random.default_rng(seed)
    learner = workspace(
        f"--cb_explore_adf --squarecb --gamma_scale {gamma} -q xa", seed, rate, coin
    )
    for t, line in enumerate(lines(world)):
        example = [f"shared |x bias {line}", *(f"|a a{arm}" for arm in range(len(xs)))]
        chances = learner.predict(example)
        totals = np.cumsum(chances)
        arm = totals.searchsorted(rng.random() * totals[-1], side="right")
        example[arm + 1] = f"0:{-world.reward(t, xs[arm])}:{chances[arm]} |a a{arm}"
        learner.learn(example)
        yield xs[arm]
    learner.finish()


@numba.njit(fastmath=True)
def linear_choices(design, rewards, widths, ridge):
    """A ridge regression for each arm, whose intercept has a penalty of 1.

    An arm scores its estimate and ``widths`` standard errors; ``rewards`` is (rounds, arms) too.
    """
    (rounds, arms), size = rewards.shape, design.shape[1]
    weights, inverses = np.zeros((arms, size)), np.zeros((arms, size, size))
    inverses[:] = np.eye(size) / ridge
    inverses[:, 0, 0] = 1
    chosen, scores = np.empty(rounds, np.int64), np.empty(arms)
    for t in range(rounds):
        x, used = design[t], np.flatnonzero(design[t])
        for arm in range(arms):
            mean = variance = 0.0
            for i in used:
                mean += weights[arm, i] * x[i]
                for j in used:
                    variance += x[i] * inverses[arm, i, j] * x[j]
            scores[arm] = mean + widths[t, arm] * np.sqrt(variance)
        arm = chosen[t] = scores.argmax()
        direction = inverses[arm] @ x
        gain = direction / (1 + direction @ x)
        weights[arm] += gain * (rewards[t, arm] - weights[arm] @ x)
        for i in range(size):
            for j in range(size):
                inverses[arm, i, j] -= gain[i] * direction[j]
    return chosen


def linear(world, seed, arms, width, ridge, sample, levels=100):
    """LinTS if it is to ``sample``, and otherwise LinUCB."""
    blocks = [
        column if column.dtype.kind == "f" else column[:, None] == np.unique(column)[:levels]
        for column in encoded(world)
    ]
    xs, design = actions(world, arms), np.column_stack([np.ones(len(blocks[0])), *blocks])
    design = np.ascontiguousarray(design)
    rewards = world.reward(np.arange(len(design))[:, None], xs)
    draws = np.random.default_rng(seed).normal(size=rewards.shape) if sample else 1.0
    return xs[linear_choices(design, rewards, np.full(rewards.shape, width * draws), float(ridge))]


PEERS = {"CATS": cats, "SquareCB": square_cb, "Linear": linear}
