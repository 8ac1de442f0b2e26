"""What the tests of a tuner's SQLite file share."""

import multiprocessing
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest

import regretless as rl
from regretless._storage.stores import read_log

SPACE = rl.Interval(1, 9)
forks = pytest.mark.skipif(sys.platform != "linux", reason="forks, so as not to load Numba anew")


def outcome(x):
    return float(np.sin(np.sum(x)) ** 2)


def drive(tuner, rounds):
    decisions = []
    for _ in range(rounds):
        decisions.append(tuner.ask())
        tuner.tell(decisions[-1].id, outcome(decisions[-1].x))
    return decisions


def sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(each).fetchall() for each in statements][-1]


def start(job):
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    return process


def assert_complete(path, rounds):
    log = read_log(path)
    assert log.ids.tolist() == list(range(rounds))
    assert log.values.tolist() == [outcome(x) for x in log.xs]
    assert rl.Tuner.open(path).n_told == rounds
    assert sql(path, "SELECT count(*) FROM rl_events") == [(2 * rounds,)]
