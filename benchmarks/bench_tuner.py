"""`Tuner` with its defaults, seeing only the outcome of each choice, beside tuned peers. Regret is
the mean expected loss a round against the best choice (for drift, each half's), over 10,000 rounds:
10 seeds for `Tuner`, 2 for a peer (1 where there is no target). price and drift post a price to
generated buyers; bump pays 0 or 1, with a wide low peak and a narrow high one. The other workloads
have no target. Optuna's TPE is too slow for that length, so it and `Tuner` also run for 1,000
rounds, TPE with one seed. Speed is rounds of ask and tell a CPU second, on price."""

import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import Row, process

import regretless as rl

GRID = np.linspace(0, 1, 2001)


def market(*phases):
    """A posted price, with Beta values whose shape changes at equal steps."""

    def make(rng, rounds):
        from scipy.stats import beta

        phase = np.arange(rounds) * len(phases) // rounds
        values = np.choose(phase, [rng.beta(*shape, rounds) for shape in phases]).tolist()
        curves = [GRID * beta.sf(GRID, *shape) for shape in phases]
        return (
            lambda t, x: x if x <= values[t] else 0.0,
            lambda xs: np.choose(phase, [c.max() - np.interp(xs, GRID, c) for c in curves]).mean(),
        )

    return make


def coins(floor, *peaks):
    """A reward of 0 or 1, whose mean has a bell for each (height, centre, width)."""

    def mean(x):
        return floor + sum(high * math.exp(-(((x - at) / wide) ** 2)) for high, at, wide in peaks)

    def make(rng, rounds):
        luck, best = rng.random(rounds).tolist(), max(map(mean, GRID))
        return lambda t, x: float(luck[t] < mean(x)), lambda xs: best - np.mean([*map(mean, xs)])

    return make


WORKLOADS = {
    "price": (market((2, 3)), 0.0063),
    "bump": (coins(0.1, (0.5, 0.2, 0.1), (0.8, 0.8, 0.03)), 0.030),
    "drift": (market((2, 6), (6, 2)), 0.018),
    "dear buyers": (market((5, 2)), None),
    "four seasons": (market((6, 2), (3, 3), (2, 8), (4, 2)), None),
    "needle": (coins(0.2, (0.3, 0.7, 0.2), (0.6, 0.13, 0.02)), None),
}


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


def cats(reward, rounds, seed):
    from vowpalwabbit import Workspace

    learner = Workspace(
        "--cats 32 --bandwidth 0.016 --epsilon 0.2 --coin --min_value 0 --max_value 1 --quiet "
        f"--random_seed {seed}"
    )
    for t in range(rounds):
        x, density = learner.predict("ca | c")
        learner.learn(f"ca {x}:{-reward(t, x)}:{density} | c")
        yield x
    learner.finish()


def hct(reward, rounds, seed):
    from PyXAB.algos.HCT import HCT

    np.random.seed(seed)  # noqa: NPY002 - PyXAB draws from the global generator
    learner = HCT(c=0.03, domain=[[0, 1]])
    for t in range(rounds):
        (x,) = learner.pull(t + 1)
        learner.receive_reward(t + 1, reward(t, x))
        yield x


def ucb(reward, rounds, seed):
    from river.bandit import UCB

    learner, arms = UCB(delta=0.1, seed=seed), [(k + 0.5) / 20 for k in range(20)]
    for t in range(rounds):
        x = learner.pull(arms)
        learner.update(x, reward(t, x))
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


def measure(player, workload, rounds, seeds):
    """The mean regret a round, and the best rounds a second."""
    regrets, speeds = [], []
    for seed in range(seeds):
        reward, regret = workload(np.random.default_rng(100 + seed), rounds)
        start = time.process_time()
        xs = list(player(reward, rounds, seed))
        speeds.append(rounds / (time.process_time() - start))
        regrets.append(regret(xs))
    return float(np.mean(regrets)), max(speeds)


def long_run(rounds):
    """The CPU seconds a round of a run on price that keeps nothing of its own."""
    rng, start = np.random.default_rng(0), time.process_time()
    for _ in ours(lambda t, x: x if x <= rng.beta(2, 3) else 0.0, rounds, 0):
        pass
    return (time.process_time() - start) / rounds


def apart(rounds):
    """The CPU seconds a round and the peak megabytes of a long run, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        peak = process(__file__, rounds, f"{folder}/seconds")[1]
        return float(Path(folder, "seconds").read_text()), peak


def rows():
    peers = {"CATS": cats, "HCT": hct, "UCB": ucb}
    for name, (workload, target) in WORKLOADS.items():
        regret, speed = measure(ours, workload, 10_000, 10)
        seeds = 2 if target else 1
        theirs = {peer: measure(play, workload, 10_000, seeds) for peer, play in peers.items()}
        detail = ", ".join(f"{peer} {figures[0]:.3g}" for peer, figures in theirs.items())
        yield Row(f"Regret a round, {name}", regret, at_most=target, detail=detail)
        if name == "price":
            detail = "".join(f", {peer} {figures[1]:,.0f}" for peer, figures in theirs.items())
            ratio = speed / theirs["CATS"][1]
            yield Row("Speed over CATS's", ratio, at_least=1, detail=f"{speed:,.0f}/s{detail}")
        if target:
            rival, pace = measure(tpe, workload, 1_000, 1)
            regret = measure(ours, workload, 1_000, 10)[0]
            detail = f"TPE {rival:.3g}, at {pace:,.0f}/s"
            yield Row(f"Regret a round, {name}, 1,000 rounds", regret, detail=detail)
    price = WORKLOADS["price"][0]
    plain = measure(ours, price, 500, 20)[0]
    shown = measure(lambda *run: ours(*run, reveal=True), price, 500, 20)[0]
    detail = f"price, 500 rounds, 20 seeds: {shown:.3g} against {plain:.3g}"
    yield Row("Regret with `holds` over without", shown / plain, at_most=1, detail=detail)
    (short, small), (long, large) = apart(10_000), apart(1_000_000)
    detail = f"{1e6 * long:.3g} against {1e6 * short:.3g} microseconds"
    yield Row("Time a round, 1e6 rounds over 1e4", long / short, at_most=1.2, detail=detail)
    detail = f"{large:.0f} against {small:.0f} MB"
    yield Row("Peak memory, 1e6 rounds over 1e4", large / small, at_most=1.2, detail=detail)


if __name__ == "__main__":
    long_run(3_000)  # loads the kernels
    Path(sys.argv[2]).write_text(str(long_run(int(sys.argv[1]))))
