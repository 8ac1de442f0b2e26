import regretless as rl
from conformance.workloads import ROUNDS, WORKLOADS

FINITE = [name for name, (space, _) in WORKLOADS.items() if isinstance(space, rl.Finite)]
INTERVAL = [name for name, (space, _) in WORKLOADS.items() if isinstance(space, rl.Interval)]


def exp3_on_a_cover(space, ends):
    return rl.InternalExp3(space, ROUNDS, 0, lipschitz=ends[1] - ends[0], loss_range=ends)


def on_any(reduction):
    def make(space, ends):
        return reduction(space, eps=None if isinstance(space, rl.Finite) else 0.3, loss_range=ends)

    return make


def exp3_with_confidence(space, ends):
    return rl.InternalExp3(space, ROUNDS, 0, loss_range=ends, confidence=0.99)


LEARNERS = [
    ("BlumMansour", on_any(rl.BlumMansour), [*FINITE, "slopes"]),
    ("BlumMansour", lambda space, ends: rl.BlumMansour(space, rl.Swap, loss_range=ends), ["table"]),
    ("StoltzLugosi", on_any(rl.StoltzLugosi), [*FINITE, "slopes"]),
    ("ConditionalSwap", on_any(rl.ConditionalSwap), ["one action", "table", "bowls"]),
    (
        "TreeSwap",
        lambda space, ends: rl.TreeSwap(space, ROUNDS, depth=3, loss_range=ends, cells=16),
        [*FINITE, "mixed", "bowls"],
    ),
    ("FixedShare", lambda space, ends: rl.FixedShare(space, loss_range=ends, cells=16), WORKLOADS),
    ("FixedShare", lambda space, ends: rl.FixedShare(space, ROUNDS, loss_range=ends), ["table"]),
    (
        "InternalExp3",
        lambda space, ends: rl.InternalExp3(space, ROUNDS, 0, loss_range=ends),
        FINITE + INTERVAL,
    ),
    ("InternalExp3", exp3_on_a_cover, ["slopes", "bowls"]),
    ("InternalExp3", exp3_with_confidence, ["one action", "table", "steps"]),
]
