"""The cost of `tune`'s threshold on the next 5,000 cases of generated, seen streams. The peer is
scikit-learn's cost curve, on the window that is best in hindsight. The detail has the same ratio
under each limit (5% flagged, precision 0.5, recall 0.9), then how often we keep the limit, against
the peer. The peer has no margin, so it costs less where it breaks a limit."""

# A stream has 30,000 cases, about 9% of them positive, and a miss costs 10 false alarms. Both sides
# choose at rows 10,000, 15,000, 20,000 and 25,000, and are judged by the true chances, in 8
# streams. The peer takes the cheapest point of `roc_curve` that meets the limit on its window. Of
# 1,000, 3,000, 10,000 and all cases, its window is the one that keeps the limit most often, and
# then the cheapest. Sudden changes come at row 12,600, inside the first block, which nobody
# foresees.

import numpy as np
from harness import Row
from scipy.special import expit
from sklearn.metrics import roc_curve

import regretless as rl

CASES, BLOCK, MISS = 30_000, 5000, 10
TIME = np.arange(CASES) / CASES
# What is added to the scores' logits, and to those of the true chances.
STREAMS = {
    "steady": (0 * TIME, 0 * TIME),
    "scores jump": (1.0 * (TIME > 0.42), 0 * TIME),
    "scores creep up": (1.5 * TIME, 0 * TIME),
    "scores creep down": (-1.5 * TIME, 0 * TIME),
    "positives thin out": (0 * TIME, -1.0 * (TIME > 0.42)),
}
LIMITS = {"max_flagged": 0.05, "min_precision": 0.5, "min_recall": 0.9}


def stream(seed, name):
    rng = np.random.default_rng(seed)
    logits, (scores, truth) = rng.normal(-3.5, 2, CASES), STREAMS[name]
    chances = expit(logits + truth)
    return expit(logits + scores), rng.random(CASES) < chances, chances


def meets(limit, flagged, caught, positives, cases):
    return (
        (flagged <= limit.get("max_flagged", 1) * cases)
        & (caught >= limit.get("min_precision", 0) * flagged)
        & (caught >= limit.get("min_recall", 0) * positives)
    )


def ours(scores, labels, limit):
    return rl.tune(rl.problems.threshold(scores, labels, 1, MISS, **limit)).recommendation


def cost_curve(window):
    def choose(scores, labels, limit):
        scores, labels = scores[-window:], labels[-window:]
        false, true, thresholds = roc_curve(labels, scores, drop_intermediate=False)
        alarms, caught = false * (~labels).sum(), true * labels.sum()
        allowed = meets(limit, alarms + caught, caught, labels.sum(), len(labels))
        return thresholds[np.where(allowed, alarms - MISS * caught, np.inf).argmin()]

    return choose


def judge(choose, name, limit):
    """The mean cost of a case, and the share of blocks in which the limit holds."""
    results = []
    for seed in range(8):
        scores, labels, chances = stream(seed, name)
        for now in range(2 * BLOCK, CASES, BLOCK):
            flagged = scores[now : now + BLOCK] >= choose(scores[:now], labels[:now], limit)
            chance = chances[now : now + BLOCK]
            kept = meets(limit, flagged.sum(), chance[flagged].sum(), chance.sum(), BLOCK)
            results.append((np.where(flagged, 1 - chance, MISS * chance).mean(), kept))
    return np.mean(results, axis=0)


def beside_peer(name, limit):
    """Our cost over the peer's, and the share of blocks in which each keeps the limit."""
    cost, kept = judge(ours, name, limit)
    peers = (judge(cost_curve(window), name, limit) for window in (1000, 3000, 10_000, CASES))
    peer_cost, peer_kept = min(peers, key=lambda peer: (-peer[1], peer[0]))
    return cost / peer_cost, kept, peer_kept


def rows():
    for name in STREAMS:
        detail = "; ".join(
            "{} {:.2f}, {:.0%} against {:.0%}".format(key, *beside_peer(name, {key: value}))
            for key, value in LIMITS.items()
        )
        yield Row(f"{name}: cost over the peer's", beside_peer(name, {})[0], detail=detail)
