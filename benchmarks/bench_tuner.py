"""Regret a round of `Tuner` over 10,000 rounds, beside river's UCB, Vowpal Wabbit's CATS and
PyXAB's HCT. Each figure is a mean, with the worst tenth in brackets, of at least 40 seeds (5 for
CATS and 3 for HCT). Each peer is shown at one setting, and tuned for each workload on other seeds,
roughly for CATS and HCT. Only drift and four seasons change over time. UCB and HCT are faster
copies, checked against the originals. Optuna's TPE is slow, and has one run of 1,000 rounds."""

# A player sees only the outcome of each choice. Regret is the expected loss against that round's
# best choice. There are 40 seeds for `Tuner` (200 on bump) and 100 for UCB. For CATS and HCT the
# worst tenth is the worst run. TPE has its defaults, beside `Tuner` with ten seeds.
#
# tuner_search.py chose the settings in tuner_settings.json, on 40 seeds for UCB, 3 for CATS and 2
# for HCT. Tuning for a workload tells a peer much: UCB's may take a few equal arms of which one is
# on the peak. With a delta of 0, UCB tries each arm once and is then greedy. It is a compiled copy
# of river's that breaks ties by order, and HCT is PyXAB's without its pass over the whole tree in
# every round.
#
# The unseen workloads were written after the constants were chosen. bump, needle, three hills and
# ledge pay 0 or 1; bump and needle have a wide low peak and a narrow high one. The rest post a
# price to generated buyers.

import numpy as np
from harness import Row, worst_of, worst_tenth
from tuner_players import PEERS, compiled_ucb, hct, ours, river_ucb, setting_of, tpe
from tuner_workloads import SEEN, WORKLOADS, regrets, traffic

TARGETS = {"price": 0.0063, "bump": 0.030, "drift": 0.018}
SEEDS = {"UCB": 100, "CATS": 5, "HCT": 3}


def spread(runs):
    error = runs.std(ddof=1) / np.sqrt(len(runs))
    return f"± {error:.2g} ({worst_tenth(runs):.3g})"


def agreement(rounds=2000, arms=20):
    """Noise starts once each arm has been tried, as river tries them in a random order."""
    noise = np.random.default_rng(0).normal(0, 0.3, rounds) * (np.arange(rounds) >= arms)
    copy, river = (
        list(player(lambda t, x: np.sin(3 * x) + noise[t], rounds, 0, arms, 0.3))[arms:]
        for player in (compiled_ucb, river_ucb)
    )
    name = "Share of choices on which the compiled UCB is river's"
    return Row(
        name, np.equal(copy, river).mean(), at_least=1, detail="rewards without ties", check=True
    )


def hct_agreement(rounds=1000):
    reward, _ = traffic("bump", 0, rounds)
    quick, plain = (list(player(reward, rounds, 0, c=0.01)) for player in (PEERS["HCT"], hct))
    name = "Share of choices on which the quicker HCT is PyXAB's"
    return Row(name, np.equal(quick, plain).mean(), at_least=1, check=True)


def compare(name):
    own = regrets(ours, name, range(200 if name == "bump" else 40))
    details = [f"{spread(own)}, worst run {own.max():.3g}"]
    for peer, player in PEERS.items():
        settings, seeds = (setting_of(peer), setting_of(peer, name)), range(SEEDS[peer])
        common = regrets(player, name, seeds, **settings[0])
        tuned = (
            common if settings[0] == settings[1] else regrets(player, name, seeds, **settings[1])
        )
        figures = (f"{runs.mean():.3g} ({worst_tenth(runs):.3g})" for runs in (common, tuned))
        ahead = ", **ahead**" * bool(min(common.mean(), tuned.mean()) < own.mean())
        details.append("{} {}, tuned {}{}".format(peer, *figures, ahead))
    label = f"{name} ({'seen' if name in SEEN else 'unseen'})"
    return Row(label, own.mean(), at_most=TARGETS.get(name), detail="; ".join(details))


def rows():
    yield agreement()
    yield hct_agreement()
    for name in WORKLOADS:
        yield compare(name)
    short = []
    for name in TARGETS:
        own, (rival,) = regrets(ours, name, range(10), 1000), regrets(tpe, name, [0], 1000)
        detail = f"{own.mean():.3g} {spread(own)} against {rival:.3g}"
        short.append(Row(name, own.mean() / rival, detail=detail))
    yield from worst_of("Regret over TPE's", short)
    plain, shown = (
        regrets(ours, "price", range(20), 500, reveal=on).mean() for on in (False, True)
    )
    detail = f"price, 500 rounds, 20 seeds: {shown:.3g} against {plain:.3g}"
    yield Row(
        "Regret with `holds` over without", shown / plain, at_most=1, detail=detail, check=True
    )
