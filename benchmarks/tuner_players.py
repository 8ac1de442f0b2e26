"""`Tuner` and its peers, each as a function that gives the actions that it plays."""

import json
from pathlib import Path

import numba
import numpy as np

import regretless as rl

SETTINGS = Path(__file__).with_name("tuner_settings.json")
COMMON = "all workloads"


def setting_of(peer, workload=COMMON):
    """As tuner_search.py chose it."""
    return json.loads(SETTINGS.read_text())[peer][workload]


def ours(reward, rounds, seed, reveal=False):
    tuner = rl.Tuner(rl.Interval(0, 1), seed=seed)
    for t in range(rounds):
        ask = tuner.ask()
        value = reward(t, ask.x)
        if not reveal:
            tuner.tell(ask.id, value)
        elif value:
            tuner.tell(ask.id, value, holds=(None, ask.x), slope=1)
        else:
            tuner.tell(ask.id, value, holds=(ask.x, None))
        yield ask.x


def cats(reward, rounds, seed, leaves, reach, epsilon):
    """``reach`` is the bandwidth in leaves."""
    from vowpalwabbit import Workspace

    learner = Workspace(
        f"--cats {leaves} --bandwidth {reach / leaves} --epsilon {epsilon} --coin "
        f"--min_value 0 --max_value 1 --quiet --random_seed {seed}"
    )
    for t in range(rounds):
        x, density = learner.predict("ca | c")
        learner.learn(f"ca {x}:{-reward(t, x)}:{density} | c")
        yield x
    learner.finish()


def hct(reward, rounds, seed, c):
    from PyXAB.algos.HCT import HCT

    np.random.seed(seed)  # noqa: NPY002 - PyXAB draws from the global generator
    learner = HCT(c=c, domain=[[0, 1]])
    for t in range(rounds):
        (x,) = learner.pull(t + 1)
        learner.receive_reward(t + 1, float(reward(t, x)))
        yield x


def centres(arms):
    return (np.arange(arms) + 0.5) / arms


@numba.njit
def ucb_choices(rewards, delta):
    """River's rule on a (rounds, arms) table, except that a tie goes to the lowest arm."""
    rounds, arms = rewards.shape
    means, counts, spreads = np.zeros(arms), np.zeros(arms), np.zeros(arms)
    chosen = np.empty(rounds, np.int64)
    for t in range(rounds):
        arm = t
        if t >= arms:
            weight, best = delta * np.sqrt(2 * np.log(t)), -np.inf
            for each in range(arms):
                if means[each] + weight * spreads[each] > best:
                    arm, best = each, means[each] + weight * spreads[each]
        counts[arm] += 1
        means[arm] += (rewards[t, arm] - means[arm]) / counts[arm]
        chosen[t], spreads[arm] = arm, 1 / np.sqrt(counts[arm])
    return chosen


def compiled_ucb(reward, rounds, seed, arms, delta):
    """Far faster than river's, which pays for a whole grid and many seeds."""
    xs = centres(arms)
    return xs[ucb_choices(reward(np.arange(rounds)[:, None], xs), delta)]


def river_ucb(reward, rounds, seed, arms, delta):
    from river.bandit import UCB

    learner, choices = UCB(delta=delta, seed=seed), centres(arms).tolist()
    for t in range(rounds):
        x = learner.pull(choices)
        learner.update(x, float(reward(t, x)))
        yield x


def tpe(reward, rounds, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    for t in range(rounds):
        trial = study.ask()
        x = trial.suggest_float("x", 0, 1)
        study.tell(trial, reward(t, x))
        yield x


PEERS = {"UCB": compiled_ucb, "CATS": cats, "HCT": hct}
