"""`Tuner` and its peers, each as a function that gives the actions that it plays."""

import json
from array import array
from functools import partial
from pathlib import Path

import numba
import numpy as np
from PyXAB.algos.HCT import HCT

import regretless as rl

SETTINGS = Path(__file__).with_name("tuner_settings.json")
COMMON = "all workloads"


def setting_of(peer, workload=COMMON, stored=SETTINGS):
    """As the search chose it."""
    return json.loads(stored.read_text())[peer][workload]


def ours(reward, rounds, seed, reveal=False, mode="default"):
    tuner = rl.Tuner(rl.Interval(0, 1), seed=seed, mode=mode)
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


def cats_learner(mode, seed, leaves, reach, epsilon):
    """``reach`` is the bandwidth in leaves. The mode cats draws; cats_pdf gives the density."""
    from vowpalwabbit import Workspace

    return Workspace(
        f"--{mode} {leaves} --bandwidth {reach / leaves} --epsilon {epsilon} --coin "
        f"--min_value 0 --max_value 1 --quiet --random_seed {seed}"
    )


def cats(reward, rounds, seed, **setting):
    learner = cats_learner("cats", seed, **setting)
    for t in range(rounds):
        x, density = learner.predict("ca | c")
        learner.learn(f"ca {x}:{-reward(t, x)}:{density} | c")
        yield x
    learner.finish()


class QuickHCT(HCT):
    """PyXAB's choices, without its pass over the whole tree in every round."""

    stale = ()

    def updateUvalueTree(self):
        super().updateUvalueTree()
        super().updateBackwardTree()

    def updateRewardTree(self, path, reward):
        if not path[-1].rewards:
            path[-1].rewards = array("d")  # PyXAB makes a NumPy array of these twice a round
        super().updateRewardTree(path, reward)

    def updateBackwardTree(self):
        """Bounds change only on this path, and on the last one if its end was split."""
        for node in (*reversed(self.stale), *reversed(self.path)):
            below = max((child.b_value for child in node.children or ()), default=np.inf)
            node.b_value = min(node.u_value, below)

    def updateAllTree(self, path, reward):
        super().updateAllTree(path, reward)
        self.stale = path


def hct(reward, rounds, seed, c, kind=HCT):
    np.random.seed(seed)  # noqa: NPY002 - PyXAB draws from the global generator
    learner = kind(c=c, domain=[[0, 1]])
    for t in range(rounds):
        (x,) = learner.pull(t + 1)
        learner.receive_reward(t + 1, float(reward(t, x)))
        yield x


def centres(arms):
    return (np.arange(arms) + 0.5) / arms


@numba.njit
def ucb_arm(means, spreads, t, delta):
    """River's rule, except that a tie goes to the lowest arm."""
    weight, arm, best = delta * np.sqrt(2 * np.log(t)), 0, -np.inf
    for each in range(len(means)):
        if means[each] + weight * spreads[each] > best:
            arm, best = each, means[each] + weight * spreads[each]
    return arm


@numba.njit
def ucb_choices(rewards, delta):
    """The arms played on a (rounds, arms) table."""
    rounds, arms = rewards.shape
    means, counts, spreads = np.zeros(arms), np.zeros(arms), np.zeros(arms)
    chosen = np.empty(rounds, np.int64)
    for t in range(rounds):
        arm = t if t < arms else ucb_arm(means, spreads, t, delta)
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


PEERS = {"UCB": compiled_ucb, "CATS": cats, "HCT": partial(hct, kind=QuickHCT)}
