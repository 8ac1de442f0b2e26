import regretless as rl
from conformance.workloads import ROUNDS, WORKLOADS

LEARNERS = [
    ("Swap", lambda space, _: rl.Swap(space), WORKLOADS),
    ("Uniform", lambda space, _: rl.Uniform(space, cells=16), WORKLOADS),
    ("Hedge", lambda space, ends: rl.Hedge(space, loss_range=ends, cells=64), WORKLOADS),
    ("Hedge", lambda space, ends: rl.Hedge(space, ROUNDS, loss_range=ends, cells=64), WORKLOADS),
]
