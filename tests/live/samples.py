"""Generated stores and pickles of earlier releases, kept in ``frozen``, and how each goes on.

Run this file with a release on the path to freeze its samples: ``python samples.py 1`` for the
release that writes format 1. A frozen sample is never rewritten.
"""

import json
import lzma
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

import regretless as rl
from regretless._cli.main import main

FROZEN = Path(__file__).with_name("frozen")
RANGE, BOX = rl.Interval(1, 9), rl.Box([1, 1], [2, 9])
# Each has a space, options, and how many asks wait for their outcomes at once.
KINDS = {
    "interval": (RANGE, {}, 4),
    "log-scale": (RANGE, {"log_scale": True, "maximize": False}, 0),
    "box": (BOX, {"log_scale": True}, 4),
    "choices": (rl.Finite(3), {}, 4),
    "swap": (RANGE, {"mode": "swap", "cells": 4, "value_range": (-1, 2)}, 0),
    "swap-late": (rl.Finite(3), {"mode": "swap"}, 4),
    "exp3": (rl.Finite(3), {"mode": "internal-exp3", "maximize": False}, 0),
    "exp3-late": (BOX, {"mode": "internal-exp3", "cells": 2}, 4),
}


def outcome(x):
    return float(np.sin(np.sum(x) / 3) ** 2)


def live(tuner, kind, rounds=70):
    """Every call made, as JSON. Some asks fail, and some are left open."""
    space, options, backlog = KINDS[kind]
    calls, waiting = [], []
    for t in range(rounds):
        if t == 20 and "mode" not in options:
            xs = [call[2] for call in calls if call[0] == "ask"][:5]
            tuner.warm_start(xs, [outcome(x) for x in xs])
            calls.append(["warm", len(xs)])
        waiting.append(asked := tuner.ask())
        calls.append(["ask", asked.id, np.asarray(asked.x).tolist(), asked.propensity])
        if len(waiting) > backlog:
            late = waiting.pop(t * t % len(waiting))
            if backlog and t % 17 == 0:
                tuner.fail(late.id)
                calls.append(["fail", late.id])
            else:
                line = {"holds": (None, late.x), "slope": 0.1} if space == RANGE and t % 2 else {}
                tuner.tell(late.id, outcome(late.x), **line)
                calls.append(["tell", late.id, outcome(late.x)])
    return calls


def go_on(tuner, calls):
    """Tell the open asks, and play ten more rounds."""
    settled = {call[1] for call in calls if call[0] in ("tell", "fail")}
    for _, id, x, _ in (call for call in calls if call[0] == "ask" and call[1] not in settled):
        tuner.tell(id, outcome(x))
    numbers = []
    for _ in range(10):
        asked = tuner.ask()
        tuner.tell(asked.id, outcome(asked.x))
        numbers += [asked.id, *np.atleast_1d(asked.x).tolist(), asked.propensity]
    return [*numbers, *np.atleast_1d(tuner.recommend()).tolist(), (tuner.bound() or Zero).value]


class Zero:
    value = 0.0


def thaw(name, path):
    """Write a sample, which is kept compressed, to ``path``."""
    Path(path).write_bytes(lzma.decompress((FROZEN / f"{name}.xz").read_bytes()))
    return path


def story(name):
    return json.loads((FROZEN / f"{name}.json").read_text())


def keep(name, data):
    with (FROZEN / name).open("xb") as file:
        file.write(lzma.compress(data) if name.endswith(".xz") else json.dumps(data).encode())


def freeze_stores(folder, format):
    for kind, (space, options, _) in KINDS.items():
        path = folder / f"{kind}.db"
        if kind == "choices":
            main(["ask", str(path), "--choices", "basic,pro,=team", "--seed", "5"])
        with rl.Tuner(space, seed=5, store=path, **options) as tuner:
            calls = live(tuner, kind)
        keep(f"{kind}.{format}.db.xz", path.read_bytes())
        keep(f"{kind}.{format}.json", {"calls": calls, "next": go_on(rl.Tuner.open(path), calls)})


def freeze_format_2(folder):
    freeze_stores(folder, 2)
    for kind in ("interval", "swap", "exp3-late"):
        live(tuner := rl.Tuner(KINDS[kind][0], seed=5, **KINDS[kind][1]), kind)
        rl.save(tuner, folder / "tuner")
        keep(f"{kind}.2.state.xz", (folder / "tuner").read_bytes())
    options = {"mode": "swap", "cells": 4, "deadline_asks": 3, "default_outcome": 0}
    with rl.Tuner(RANGE, seed=5, store=folder / "named.db", name="shoes", **options) as tuner:
        for asked in tuner.ask_many(12, low=2, high=6)[::2]:
            tuner.tell(asked.id, outcome(asked.x), x=round(asked.x))
        tuner.correct(4, 0.25)
    rl.Tuner(rl.Finite(2), store=folder / "named.db", name="plans").close()
    keep("named.2.db.xz", (folder / "named.db").read_bytes())
    tuner = rl.Tuner.open(folder / "named.db", "shoes")
    keep("named.2.json", {"status": tuner.status().to_dict(), "next": go_on(tuner, [])})


def shop(tuner, rounds):
    """Each decision of a run with every kind of event. A fifth of the asks stay open."""
    bidding, made = isinstance(tuner, rl.Bidder), []
    contexts = [{"hour": t % 24 or None, "zip": f"0{t % 5}"} for t in range(rounds)]
    values = {"values": 8} if bidding else {}
    tuner.warm_start([2, 4, 6], [1, 0, 1], contexts[:3], **values)
    for t, context in enumerate(contexts):
        made.append(asked := tuner.ask(context, **({"value": 6 + t % 3} if bidding else {})))
        if asked.x is not None and t % 5:
            x = max(1.0, float(np.floor(asked.x))) if t % 7 == 0 else None
            tuner.tell(asked.id, (asked.x > 2 + t % 3) == bidding, x)
            if t % 11 == 0:
                tuner.correct(asked.id, 0)
        if t == rounds // 2 and not isinstance(tuner, rl.Tuner):
            tuner.top_up(3, asks=5)
    return made


def shops():
    """Makers of a tuner of each kind with features."""
    common = {"features": ["hour", "zip"], "seed": 5}
    return {
        "tuner": lambda **more: rl.Tuner(RANGE, **common, **more),
        "pricer": lambda **more: rl.Pricer(RANGE, 0.5, 9, 60, deadline_asks=9, **common, **more),
        "bidder": lambda **more: rl.Bidder(RANGE, 30, period_asks=40, **common, **more),
    }


def freeze_format_features(folder):
    statuses = {}
    for name, make in shops().items():
        with make(store=folder / "features.db", name=name) as tuner:
            shop(tuner, 70)
            statuses[name] = tuner.status().to_dict()
        shop(tuner := make(), 70)
        rl.save(tuner, folder / "tuner")
        keep(f"{name}-features.2.state.xz", (folder / "tuner").read_bytes())
    keep("features.2.db.xz", (folder / "features.db").read_bytes())
    keep("features.2.json", statuses)


def freeze_format_1(folder):
    freeze_stores(folder, 1)
    for kind, (space, options, _) in KINDS.items():
        if kind != "choices":
            live(tuner := rl.Tuner(space, seed=5, **options), kind)
            keep(f"{kind}.1.pickle.xz", pickle.dumps(tuner))
    tuner = rl.Tuner(RANGE, seed=5)
    for _ in range(2500):  # so many that the oldest are kept only as sums
        asked = tuner.ask()
        tuner.tell(asked.id, round(outcome(asked.x), 2))
    keep("long.1.pickle.xz", pickle.dumps(tuner))
    learner = rl.InternalExp3(RANGE, 70, seed=5)
    calls = live(learner, "swap-late")
    rl.save(learner, folder / "learner")
    keep("InternalExp3.1.state.xz", (folder / "learner").read_bytes())
    keep("InternalExp3.1.pickle.xz", pickle.dumps(learner))
    keep("InternalExp3.1.json", {"calls": calls, "next": go_on(learner, calls)})

    import optuna

    from regretless.integrations.optuna import RegretlessSampler

    study = optuna.create_study(sampler=RegretlessSampler(seed=5))
    study.optimize(lambda trial: abs(trial.suggest_float("x", 0, 10) - 3), n_trials=20)
    keep("sampler.1.pickle.xz", pickle.dumps(study.sampler))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        globals()[f"freeze_format_{sys.argv[1]}"](Path(scratch))
