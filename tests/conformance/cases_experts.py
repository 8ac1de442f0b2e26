import regretless as rl
from conformance.workloads import WORKLOADS

LEARNERS = [
    (
        "QuantileHedge",
        lambda space, ends: rl.QuantileHedge(space, loss_range=ends, cells=32),
        WORKLOADS,
    ),
    ("TwoExperts", lambda _, ends: rl.TwoExperts(loss_range=ends), ["two actions"]),
]
