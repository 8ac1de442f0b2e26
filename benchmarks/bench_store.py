"""One caller's durable rounds of ask and tell, each call on disk before it returns, beside two bare
SQLite commits of one small row each, with a write-ahead log and `synchronous = FULL`. Both write to
the temporary folder, in turns of 500 rounds; the figure is the median of 31 turns' ratios. The
slower the disk is to sync, the nearer the ratio is to 1."""

import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, seconds

import regretless as rl

ROUNDS, TURNS, BATCH = 500, 31, 100


def bare(connection):
    for _ in range(2 * ROUNDS):
        connection.execute("INSERT INTO events (value) VALUES (?)", (0.5,))


def single(tuner, rng):
    for worth in rng.beta(2, 3, ROUNDS).tolist():
        asked = tuner.ask()
        tuner.tell(asked.id, asked.x * (asked.x <= worth))


def batched(tuner, rng):
    for worths in rng.beta(2, 3, (ROUNDS // BATCH, BATCH)):
        asked = tuner.ask_many(BATCH)
        prices = np.array([each.x for each in asked])
        tuner.tell_many([each.id for each in asked], prices * (prices <= worths))


def rows():
    rng, space = np.random.default_rng(0), rl.Interval(0, 1)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(Path(folder, "bare.db"), isolation_level=None)) as connection,
        rl.Tuner(space, seed=0, store=Path(folder, "single.db")) as one,
        rl.Tuner(space, seed=0, store=Path(folder, "batched.db")) as many,
    ):
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("CREATE TABLE events (id INTEGER PRIMARY KEY, value REAL)")
        works = partial(bare, connection), partial(single, one, rng), partial(batched, many, rng)
        turns = [[seconds(work, 1) for work in works] for _ in range(1 + TURNS)]
    floor, *ours = ROUNDS / np.array(turns[1:]).T  # the first turn compiles
    names = "ask and tell", f"ask_many and tell_many, {BATCH} at a time"
    for name, speeds, target in zip(names, ours, (0.6, None), strict=True):
        yield Row(
            f"Durable {name}: times as fast as two bare commits",
            float(np.median(speeds / floor)),
            at_least=target,
            detail=f"{np.median(speeds):,.0f} against {np.median(floor):,.0f} rounds a second",
        )
