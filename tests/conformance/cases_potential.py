from functools import partial

import regretless as rl
from conformance.workloads import ROUNDS, UNIT, WORKLOADS


def depom(space, ends, potential):
    # On a fine cover, high powers magnify the digits that a loss loses when shifted by 1e6.
    fine = potential == "exponential" and space == UNIT
    eps = None if isinstance(space, rl.Finite) else 0.03 if fine else 0.2
    return rl.DEPoM(space, ROUNDS, eps=eps, potential=potential, loss_range=ends)


LEARNERS = [
    ("DEPoM", partial(depom, potential="exponential"), WORKLOADS),
    ("DEPoM", partial(depom, potential="polynomial"), WORKLOADS),
    (
        "BallHedge",
        lambda space, ends: rl.BallHedge(space, ROUNDS, loss_range=ends),
        ["one action", "table", "mixed"],
    ),
    (
        "CEPoM",
        lambda space, ends: rl.CEPoM(space, ROUNDS, loss_range=ends),
        [name for name, (space, _) in WORKLOADS.items() if space == UNIT],
    ),
]
