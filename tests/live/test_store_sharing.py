"""One SQLite file among processes, threads and forks, some of which are killed."""

import multiprocessing
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from stored_tuners import SPACE, assert_complete, drive, forks, start

import regretless as rl
from regretless._storage.stores import read_log

pytestmark = pytest.mark.usefixtures("frequent_snapshots")


@forks
def test_a_tell_that_returned_survives_kill_9(path):
    drive(rl.Tuner(SPACE), 70)  # loads the kernels, which the children inherit
    for attempt in range(12):
        reader, writer = os.pipe()

        def work(writer=writer):
            tuner = rl.Tuner(SPACE, store=path)
            while True:
                os.write(writer, b"%d\n" % drive(tuner, 1)[0].id)

        child = start(work)
        os.close(writer)
        with open(reader) as lines:
            confirmed = [int(lines.readline()) for _ in range(1 + attempt)]
            time.sleep(0.0007 * attempt)
            child.kill()
            child.join()
            confirmed += map(int, lines)
        assert Path(f"{path}-wal").exists()
        assert set(confirmed) <= set(read_log(path).ids.tolist())
    log, twin = read_log(path), rl.Tuner(SPACE, seed=rl.Tuner.open(path).seed)
    told = dict(zip(log.ids.tolist(), log.values, strict=True))
    for id in range(len(told) + log.n_open):
        twin.ask()
        if id in told:
            twin.tell(id, told[id])
    assert drive(rl.Tuner.open(path), 5) == drive(twin, 5)


@forks
@pytest.mark.parametrize("inherited", [False, True])
def test_four_processes_make_and_share_a_store(path, inherited):
    drive(rl.Tuner(SPACE), 70)
    parent = rl.Tuner(SPACE, store=path) if inherited else None
    children = [start(lambda: drive(parent or rl.Tuner(SPACE, store=path), 30)) for _ in range(4)]
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * 4
    assert_complete(path, 120)


def test_threads_share_a_tuner_or_a_store(path):
    stored, memory = rl.Tuner(SPACE, store=path), rl.Tuner(SPACE)
    jobs = [(stored, 20), (stored, 20), (rl.Tuner.open(path), 20), *[(memory, 2000)] * 3]
    threads = [threading.Thread(target=drive, args=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_complete(path, 60)
    assert (memory.n_told, memory.n_open) == (6000, 0)


def test_closing_after_a_clash_lets_go_of_the_file(path):
    with rl.Tuner(SPACE, store=path) as first, rl.Tuner.open(path) as second:
        decision = [*drive(first, 3), first.ask()][-1]
        second.ask()
        first.tell(decision.id, 1.0)  # its one statement is refused
    assert [each.name for each in path.parent.iterdir()] == [path.name]


def test_never_closing_is_quiet_and_loses_nothing(path):
    script = (
        "import sys, regretless as rl\n"
        "tuner = rl.Tuner(rl.Finite(2), store=sys.argv[1])\n"
        "tuner.tell(tuner.ask().id, 1.0)"
    )
    done = subprocess.run([sys.executable, "-Wdefault", "-c", script, path], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (rl.Tuner.open(path).n_told, list(path.parent.iterdir())) == (1, [path])


@forks
def test_reading_the_file_in_the_writers_process_loses_nothing(path):
    """Closing any handle on a file drops the process's POSIX locks, and so SQLite's."""
    drive(rl.Tuner(SPACE), 70)

    def work():
        tuner = rl.Tuner(SPACE, store=path)
        drive(tuner, 3)
        path.read_bytes()
        visit = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute(sys.argv[2])"
        subprocess.run(
            [sys.executable, "-c", f"{visit}; c.close()", path, "PRAGMA user_version"], check=True
        )
        drive(tuner, 3)
        os.kill(os.getpid(), signal.SIGKILL)

    start(work).join()
    assert_complete(path, 6)


@forks
@pytest.mark.parametrize("stored", [False, True])
def test_a_fork_while_another_thread_is_in_a_call(path, stored):
    tuner, done = rl.Tuner(SPACE, store=path if stored else None), threading.Event()
    drive(tuner, 70)

    def busy():
        while not done.wait(1e-5):
            drive(tuner, 1)

    thread = threading.Thread(target=busy)
    thread.start()
    children = [start(lambda: drive(tuner, 3)) for _ in range(6)]
    for child in children:
        child.join(30)
        child.kill()
    done.set()
    thread.join()
    assert [child.exitcode for child in children] == [0] * 6
    if stored:
        assert_complete(path, tuner.n_told)


@forks
def test_a_fork_does_not_wait_for_a_call_that_waits_for_its_turn(path, monkeypatch):
    tuner = rl.Tuner(SPACE, store=path)
    drive(tuner, 3)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        thread = threading.Thread(target=drive, args=(tuner, 1))
        thread.start()
        time.sleep(0.02)
        (child := start(lambda: None)).join()
        assert (child.exitcode, thread.is_alive()) == (0, True)
    thread.join()
    assert_complete(path, 4)


def test_a_store_that_stays_locked_is_given_up_on(path):
    tuner = rl.Tuner(SPACE, store=path)
    tuner._engine.storage.database._patience = 0.05
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(rl.StoreError, match="locked"):
            tuner.ask()
        assert tuner.n_open == 0
    assert rl.Tuner.open(path).ask().id == 0


@pytest.mark.slow
@forks
def test_callers_in_tight_loops_take_turns(path):
    """Counted in others' asks, not in time: without a queue, one caller makes hundreds in a row."""
    drive(rl.Tuner(SPACE, store=path), 70)
    context = multiprocessing.get_context("fork")
    ready, found = context.Barrier(4), context.Queue()

    def work():
        tuner, ids = rl.Tuner.open(path), [0]
        ready.wait()
        while ids[-1] < 2000:
            ids.append(tuner.ask().id)
        found.put(len(ids))

    children = [start(work) for _ in range(4)]
    turns = [found.get(timeout=60) for _ in children]
    for child in children:
        child.join()
    assert min(turns) > 150
