"""`Tuner` with its defaults, seeing only the outcome of each choice, beside tuned peers. Regret is
the mean expected loss a round against the best choice (for drift, each half's), over 10,000 rounds.
A missed peak gives it a long tail, so each mean has its standard error, over 200 seeds for `Tuner`,
100 for UCB, and 12 for CATS and HCT (a quarter as many where there is no target). On bump, 200
cannot tell `Tuner`'s mean from its target, so it has 1,000.

price and drift post a price to generated buyers; bump pays 0 or 1, with a wide low peak and a
narrow high one. Optuna's TPE is too slow for that length, so it and `Tuner` also run for 1,000
rounds, with 1 and 10 seeds. Speed is rounds of ask and tell a CPU second, on price, in the best of
six runs. The learners are timed in turns, and so are an old and a new tuner."""

import math
import sys
import time
from itertools import islice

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
    """The regret a round for each seed, and the best rounds a second."""
    regrets, speeds = [], []
    for seed in range(seeds):
        reward, regret = workload(np.random.default_rng(100 + seed), rounds)
        start = time.process_time()
        xs = list(player(reward, rounds, seed))
        speeds.append(rounds / (time.process_time() - start))
        regrets.append(regret(xs))
    return np.array(regrets), max(speeds)


def with_error(regrets):
    return f"{regrets.mean():.3g} ± {regrets.std(ddof=1) / math.sqrt(len(regrets)):.2g}"


def endless():
    """A run on price that keeps nothing of its own."""
    rng = np.random.default_rng(0)
    return ours(lambda t, x: x if x <= rng.beta(2, 3) else 0.0, sys.maxsize, 0)


def advance(run, rounds):
    """The CPU seconds a round of the next ``rounds``."""
    start = time.process_time()
    for _ in islice(run, rounds):
        pass
    return (time.process_time() - start) / rounds


def ageing():
    old = endless()
    advance(old, 1_000_000)
    turns = [(advance(old, 10_000), advance(endless(), 10_000)) for _ in range(5)]
    late, early = np.min(turns, axis=0)
    detail = f"{1e6 * late:.3g} against {1e6 * early:.3g} microseconds"
    yield Row(
        "Time a round, after 1e6 over the first 1e4", late / early, at_most=1.2, detail=detail
    )
    small, large = (process(__file__, rounds)[1] for rounds in (10_000, 1_000_000))
    detail = f"{large:.0f} against {small:.0f} MB"
    yield Row("Peak memory, 1e6 rounds over 1e4", large / small, at_most=1.2, detail=detail)


def rows():
    players = {"Tuner": (ours, 200), "CATS": (cats, 12), "HCT": (hct, 12), "UCB": (ucb, 100)}
    for name, (workload, target) in WORKLOADS.items():
        regrets = {}
        for who, (play, seeds) in players.items():
            used = 1000 if (who, name) == ("Tuner", "bump") else seeds if target else seeds // 4
            regrets[who] = measure(play, workload, 10_000, used)[0]
        detail = ", ".join(f"{who} {with_error(each)}" for who, each in regrets.items())
        yield Row(f"Regret a round, {name}", regrets["Tuner"].mean(), at_most=target, detail=detail)
        if name == "price":
            speeds = dict.fromkeys(players, 0.0)
            for who in [*players] * 6:
                speeds[who] = max(speeds[who], measure(players[who][0], workload, 10_000, 1)[1])
            detail = ", ".join(f"{who} {speed:,.0f}/s" for who, speed in speeds.items())
            ratio = speeds["Tuner"] / speeds["CATS"]
            yield Row("Speed over CATS's", ratio, at_least=1, detail=detail)
        if target:
            over = np.mean(regrets["Tuner"].reshape(-1, 5).mean(axis=1) > target)
            detail = f"the median run: {np.median(regrets['Tuner']):.3g}"
            yield Row(f"Share of five-seed means over the target, {name}", over, detail=detail)
            (rival,), pace = measure(tpe, workload, 1_000, 1)
            regret = measure(ours, workload, 1_000, 10)[0].mean()
            detail = f"TPE {rival:.3g}, at {pace:,.0f}/s"
            yield Row(f"Regret a round, {name}, 1,000 rounds", regret, detail=detail)
    price = WORKLOADS["price"][0]
    plain = measure(ours, price, 500, 20)[0].mean()
    shown = measure(lambda *run: ours(*run, reveal=True), price, 500, 20)[0].mean()
    detail = f"price, 500 rounds, 20 seeds: {shown:.3g} against {plain:.3g}"
    yield Row("Regret with `holds` over without", shown / plain, at_most=1, detail=detail)
    yield from ageing()


if __name__ == "__main__":
    advance(endless(), int(sys.argv[1]))
