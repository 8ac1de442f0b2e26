"""CPU seconds of each job's first run after an install, when it compiles the code that later runs
load. Each is the faster of two whole processes, and the target is 15."""

# A live job asks and tells 300 times and takes a status, which in a proved mode compiles the
# default mode's model too. Commands run on the example files.

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, process

import regretless as rl
from regretless._cli.main import program

UNIT, FEATURES = rl.Interval(0, 1), ["age", "town"]
TARGET = 15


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


def command(line):
    os.chdir(Path(__file__).parents[1] / "examples")
    sys.argv[1:] = line.split()
    sys.exit(program())


MIX = "mix demand.csv --outcome demand --time date"
COMMANDS = {
    "tune": "tune price buyers.csv --value value",
    "price": "price sales.csv --price price --units units --cost cost --by product --time week",
    "mix": MIX,
    "mix --quantiles": f"{MIX} --quantiles 0.1,0.5,0.9",
    "intervals": "intervals demand.csv --forecast calendar --outcome demand --time date",
    "calibrate": "calibrate scores.csv --probability score --label returned",
    "audit": "audit decisions.csv --action price --outcome revenue --probabilities p_",
    "solve cournot": "solve cournot",
    "solve all-pay": "solve all-pay",
}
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
    **{f"`{name}`": partial(command, line) for name, line in COMMANDS.items()},
}


def first_run(name):
    with tempfile.TemporaryDirectory() as empty:
        before = sum(os.times()[2:4])
        process(__file__, name, NUMBA_CACHE_DIR=empty)
        return sum(os.times()[2:4]) - before


def rows():
    passes = [{name: first_run(name) for name in JOBS} for _ in range(2)]
    times = {name: sorted(each[name] for each in passes) for name in JOBS}
    within = "; ".join(f"{name} {low:.0f}" for name, (low, _) in times.items() if low <= TARGET)
    yield Row("The median job", np.median([low for low, _ in times.values()]), detail=within)
    for name, (low, high) in times.items():
        yield Row(name, low, at_most=TARGET, detail=f"the slower run took {high:.1f}", check=True)


if __name__ == "__main__":
    JOBS[sys.argv[1]]()
