"""A tuner in a store: what is kept, what a call costs, and what is refused."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from stored_tuners import SPACE, assert_complete, drive, forks, outcome, sql, start

import regretless as rl
from regretless._decisions.settings import MODES
from regretless._live.engine import Engine
from regretless._live.policies.swap_bandit import SwapBandit
from regretless._storage.stores import read_log

pytestmark = pytest.mark.usefixtures("frequent_snapshots")
SAMPLE = Path(__file__).with_name("store_format_1.db")


@pytest.mark.parametrize(
    ("space", "mode"),
    [
        *((SPACE, mode) for mode in MODES),
        (rl.Finite(5), "default"),
        (rl.Box([1, 1], [2, 9]), "default"),
    ],
)
def test_reopening_continues_as_an_unbroken_run(store, space, mode):
    options = {"seed": 7, "mode": mode, "log_scale": isinstance(space, rl.Box)}
    both = [rl.Tuner(space, **options), rl.Tuner(space, store=store, **options)]
    rng, waiting = np.random.default_rng(0), []
    for round in range(120):
        if round % 19 == 3:
            both[1] = rl.Tuner.open(store)
        if round == 30 and mode == "default":
            for tuner in both:
                tuner.warm_start([waiting[0].x], [0.3])
        mine, stored = (tuner.ask() for tuner in both)
        assert (mine.id, mine.propensity) == (stored.id, stored.propensity)
        assert np.array_equal(mine.x, stored.x)
        waiting.append(mine)
        if len(waiting) > 4:
            late = waiting.pop(rng.integers(5))
            line = {"holds": (None, late.x), "slope": 0.1} if space == SPACE and round % 2 else {}
            for tuner in both:
                if round % 11:
                    tuner.tell(late.id, outcome(late.x), **line)
                else:
                    tuner.fail(late.id)
    assert np.array_equal(both[0].recommend(), both[1].recommend())
    assert (both[0].n_told, both[0].n_open) == (both[1].n_told, both[1].n_open)


def test_reopening_replays_only_a_short_tail_and_writes_nothing(path, monkeypatch):
    drive(rl.Tuner(SPACE, store=path), 69)
    before, replayed, apply = path.read_bytes(), [], Engine.apply
    monkeypatch.setattr(Engine, "apply", lambda *given: replayed.append(apply(*given)))
    with rl.Tuner.open(path) as tuner:
        assert (tuner.n_told, len(replayed)) == (69, 10)
    assert path.read_bytes() == before
    with pytest.raises(rl.StoreError, match="closed"):
        tuner.ask()


def test_the_log_has_each_told_ask_and_each_distribution_once(path):
    tuner = rl.Tuner(SPACE, store=path, log_scale=True, mode="swap", value_range=(-9, 0))
    asked = [tuner.ask() for _ in range(20)]
    for decision in asked[:1:-1]:
        tuner.tell(decision.id, -decision.x)
    tuner.fail(0)
    log = read_log(path)
    assert (log.n_open, log.n_failed, log.ids.tolist()) == (1, 1, list(range(2, 20)))
    assert log.xs[:, 0].tolist() == (-log.values).tolist() == [d.x for d in asked[2:]]
    assert log.propensities.tolist() == [d.propensity for d in asked[2:]]
    assert len(set(log.distributions())) == 1
    assert sql(path, "SELECT count(*) FROM rl_arrays") == [(3,)]


def test_a_call_waits_for_the_disk(tmp_path, monkeypatch):
    monkeypatch.undo()
    with rl.Tuner(SPACE, store=tmp_path / "t.db") as tuner:
        assert tuner._engine.storage.database.execute("PRAGMA synchronous") == [(3,)]


def test_most_calls_write_one_page(path):
    log = Path(f"{path}-wal")
    with rl.Tuner(SPACE, store=path) as tuner:
        [(page,)] = sql(path, "PRAGMA page_size")
        sizes, asked = [], []
        for _ in range(20):
            asked.append(tuner.ask())
            sizes.append(log.stat().st_size)
        for decision in asked:
            tuner.tell(decision.id, 0.5)
            sizes.append(log.stat().st_size)
    assert np.median(np.diff(sizes) // page) == 1


def test_a_caller_that_is_alone_needs_one_statement_a_call(path):
    tuner, statements = rl.Tuner(SPACE, store=path, mode="swap"), []
    tuner.ask()
    tuner._engine.storage.database._connection.set_trace_callback(statements.append)
    tuner.tell(tuner.ask().id, 0.5)
    assert [each.split()[0] for each in statements] == ["INSERT"] * 2
    assert read_log(path).ids.tolist() == [1]


@pytest.mark.parametrize("mode", MODES)
def test_callers_that_wrongly_think_themselves_alone_act_as_one(path, mode):
    twin, rng, waiting = rl.Tuner(SPACE, seed=0, mode=mode), np.random.default_rng(0), []
    callers = [rl.Tuner(SPACE, seed=0, mode=mode, store=path) for _ in range(2)]
    for turn in range(80):
        for _ in range(rng.integers(1, 8)):
            if waiting and rng.random() < 0.5:
                told = waiting.pop(rng.integers(len(waiting)))
                for tuner in (callers[turn % 2], twin):
                    tuner.tell(told.id, outcome(told.x))
            else:
                waiting.append(callers[turn % 2].ask())
                assert waiting[-1] == twin.ask()
    assert rl.Tuner.open(path).ask() == twin.ask()


def test_a_caller_that_was_alone_cannot_contradict_another(path):
    mine = rl.Tuner(SPACE, store=path)
    asked = mine.ask()
    rl.Tuner.open(path).tell(asked.id, 1.0)
    with pytest.raises(rl.InputError, match="already told"):
        mine.tell(asked.id, 2.0)


def test_a_caller_follows_a_store_that_is_restored_from_a_backup(path):
    tuner = rl.Tuner(SPACE, store=path)
    tuner.ask()
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        lost = tuner.ask(), tuner.ask()
        backup.backup(live)
    assert (tuner.ask(), tuner.ask()) == lost
    assert read_log(path).n_open == 3


@forks
def test_a_write_that_the_system_refuses_loses_nothing(path):
    drive(rl.Tuner(SPACE, store=path), 5)

    def work():
        import resource

        tuner, usual = rl.Tuner.open(path), resource.getrlimit(resource.RLIMIT_FSIZE)
        decision = tuner.ask()
        end = os.path.getsize(f"{path}-wal")
        for size in (
            0,
            end + 10,
            end + 500,
        ):  # the write-ahead log fails at once, or part of the way
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
            with pytest.raises(rl.StoreError, match="cannot use"):
                tuner.tell(decision.id, 99.0)
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
            assert tuner.n_told == 5
        tuner.tell(decision.id, outcome(decision.x))

    child = start(work)
    child.join()
    assert child.exitcode == 0
    assert_complete(path, 6)


def test_the_same_old_log_is_learnt_once(path):
    for _ in range(2):
        rl.Tuner(SPACE, store=path).warm_start([2, 3], [0.5, 1])
    assert sql(path, "SELECT kind FROM rl_events") == [("warm",)]


@pytest.mark.parametrize("seed", [3, None])
def test_the_frozen_sample_opens_and_continues(path, seed):
    shutil.copy(SAMPLE, path)
    tuner = rl.Tuner(rl.Interval(1, 9), seed=seed, store=path)
    assert (tuner.n_told, tuner.n_open, tuner.seed) == (70, 1, 3)
    log = read_log(path)
    assert log.values == pytest.approx(-np.abs(log.xs[:, 0] - 4))
    assert tuner.recommend() == pytest.approx(4, abs=0.3)
    tuner.tell(71, -1.0)
    assert (tuner.ask().id, tuner.n_told) == (72, 71)


def test_a_snapshot_of_another_version_is_passed_over(path, monkeypatch):
    with monkeypatch.context() as other:
        other.setattr(SwapBandit, "version", 0)
        other.setattr(Engine, "snapshot", lambda _: b"unreadable")
        drive(rl.Tuner(SPACE, seed=1, mode="swap", store=path), 70)
    assert sql(path, "SELECT id FROM rl_snapshots") == [(128,)]
    drive(twin := rl.Tuner(SPACE, seed=1, mode="swap"), 70)
    assert drive(rl.Tuner.open(path), 5) == drive(twin, 5)
    assert sql(path, "SELECT id FROM rl_snapshots") == [(141,)]


def test_named_tuners_share_a_file_and_nothing_else(path):
    spaces = {"shoes": SPACE, "'); DROP TABLE rl_events; --": rl.Finite(3), "007": SPACE}
    twins = {name: rl.Tuner(space, mode="swap") for name, space in spaces.items()}
    for _ in range(3):
        for name, twin in twins.items():
            tuner = rl.Tuner(twin.space, seed=twin.seed, store=path, name=name, mode="swap")
            assert drive(tuner, 25) == drive(twin, 25)
    assert rl.Tuner.names(path) == sorted(spaces)
    assert rl.Tuner.open(path, "007").n_told == rl.audit(path, name="shoes").rounds == 75
    for absent in (None, "7"):
        with pytest.raises(rl.StoreError, match=r"no tuner named.*'shoes'"):
            rl.Tuner.open(path, absent)


@pytest.mark.parametrize("name", ["", " ", "a\nb", 7, "x" * 201])
def test_a_bad_name_makes_no_store(path, name):
    with pytest.raises(rl.InputError, match="name"):
        rl.Tuner(SPACE, store=path, name=name)
    assert not path.exists()


def test_a_read_only_store_is_read_and_leaves_nothing_behind(path, monkeypatch):
    drive(rl.Tuner(SPACE, store=path), 5)
    with monkeypatch.context() as powerless:
        powerless.setattr(os, "access", lambda *_: False)  # the tests may run as root
        reader = rl.Tuner.open(path)
    assert (reader.n_told, list(path.parent.iterdir())) == (5, [path])
    with pytest.raises(rl.StoreError, match="read-only"):
        reader.ask()
    writer = rl.Tuner.open(path)
    drive(writer, 2)
    assert reader.status().n_told == 7


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def foreign(path):
    path.unlink()
    sql(path, "PRAGMA journal_mode = WAL", "CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("price,sold\n" * 99), "not a regretless store"),
        (lambda path: path.write_text("\n"), "not a regretless store"),
        (foreign, "not a regretless store"),
        (lambda path: sql(path, "PRAGMA user_version = 3"), "newer"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
        (lambda path: overwrite(path, 3 * 4096, b"\xff" * 4096), "damaged"),
        (lambda path: sql(path, "UPDATE rl_events SET value = 5 WHERE id = 3"), "damaged"),
        (lambda path: sql(path, "DELETE FROM rl_events WHERE id = 3"), "damaged"),
        (lambda path: sql(path, "DROP TABLE rl_arrays"), "damaged"),
        (lambda path: sql(path, "UPDATE rl_tuners SET settings = '{}'"), "damaged"),
    ],
)
def test_a_bad_store_is_refused_and_untouched(path, spoil, cause):
    with rl.Tuner(SPACE, store=path) as tuner:
        drive(tuner, 8)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(rl.StoreError, match=cause):
        rl.Tuner(SPACE, store=path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize("spoil", ["DELETE FROM rl_ask_index", "UPDATE rl_ask_index SET ask = 2"])
def test_a_damaged_index_is_refused(path, spoil):
    with rl.Tuner(SPACE, store=path) as tuner:
        tuner.ask_many(130)
    sql(path, f"{spoil} WHERE event = 3")
    with pytest.raises(rl.StoreError, match="damaged"):
        rl.Tuner.open(path)


@pytest.mark.parametrize(
    "other",
    [{"space": rl.Interval(1, 8)}, {"maximize": False}, {"seed": 1}, {"log_scale": True},
     {"mode": "swap"}],
)  # fmt: skip
def test_other_settings_are_refused(path, other):
    rl.Tuner(SPACE, seed=0, store=path).ask()
    before = path.read_bytes()
    with pytest.raises(rl.StoreError, match=f"made with {next(iter(other))}"):
        rl.Tuner(**{"space": SPACE, **other}, store=path)
    assert path.read_bytes() == before


def test_a_full_disk_loses_nothing_and_the_tuner_goes_on(path):
    tuner = rl.Tuner(SPACE, store=path)
    twin = rl.Tuner(SPACE, seed=tuner.seed)
    connection, refused = tuner._engine.storage.database, set()

    def retried(call, *given):
        connection.execute("PRAGMA max_page_count = 1")  # which means the present size
        try:
            return call(*given)
        except rl.StoreError:
            refused.add(call.__name__)
        assert tuner.n_told == twin.n_told
        connection.execute("PRAGMA max_page_count = 1000000")
        return call(*given)

    for _ in range(150):
        decision = retried(tuner.ask)
        assert decision == twin.ask()
        retried(tuner.tell, decision.id, outcome(decision.x))
        twin.tell(decision.id, outcome(decision.x))
    assert "ask" in refused  # a tell is small, and seldom needs a new page
