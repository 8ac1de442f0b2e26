"""The first run of each live job after an install: the CPU seconds of a whole process with no
compiled code on disk. It asks and tells 300 times and takes a status, or makes one price list.
Later runs load the compiled code. `price_list` has none. A proved mode's status compiles the
default mode's model too."""

import os
import sys
import tempfile
from functools import partial

import numpy as np
from harness import Row, process

import regretless as rl

UNIT, FEATURES = rl.Interval(0, 1), ["age", "town"]


def live(face=rl.Tuner, holds=False, **settings):
    learner, rng = face(UNIT, seed=0, **settings), np.random.default_rng(0)
    for t, (age, value) in enumerate(rng.random((300, 2)).tolist()):
        context = {"age": age, "town": "ab"[t % 2]} if learner.features else None
        ask = learner.ask(context, **({"value": 1} if face is rl.Bidder else {}))
        sold = ask.x <= value
        if face is not rl.Tuner:
            learner.tell(ask.id, sold if face is rl.Pricer else not sold)
        elif holds and sold:
            learner.tell(ask.id, ask.x, holds=(None, ask.x), slope=1)
        else:
            learner.tell(ask.id, ask.x * sold)
    learner.status()


JOBS = {
    "`Tuner`, with outcomes that hold on an interval": partial(live, holds=True),
    "`Tuner` with features": partial(live, features=FEATURES),
    '`Tuner`, `mode="swap"`': partial(live, mode="swap"),
    '`Tuner`, `mode="internal-exp3"`': partial(live, mode="internal-exp3"),
    "`Pricer`, with features and a stock": partial(
        live, rl.Pricer, features=FEATURES, stock=300, horizon=1000
    ),
    "`Bidder`, with features and a budget": partial(
        live, rl.Bidder, features=FEATURES, budget=300, horizon=3000
    ),
    "`price_list`": lambda: rl.price_list([8, 10, 12, 10] * 9, [148, 100, 67, 99] * 9, cost=7),
}


def rows():
    for name in JOBS:
        with tempfile.TemporaryDirectory() as empty:
            before = sum(os.times()[2:4])
            process(__file__, name, NUMBA_CACHE_DIR=empty)
            yield Row(name, sum(os.times()[2:4]) - before, at_most=15)


if __name__ == "__main__":
    JOBS[sys.argv[1]]()
