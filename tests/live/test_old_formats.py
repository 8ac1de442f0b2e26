"""Stores, pickles and saved state of earlier releases open whole, and go on."""

import json
import multiprocessing
import os
import pickle
import signal
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from live.samples import KINDS, RANGE, go_on, live, story, thaw

import regretless as rl
from regretless._cli.main import main
from regretless._storage.sqlite import SqliteFile
from regretless._storage.stores import read_log


def version(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def check_goes_on(tuner, kind, frozen):
    """Only the proved modes' draws are promised to stay the same."""
    calls, following = frozen["calls"], go_on(tuner, frozen["calls"])
    assert (tuner.seed, tuner.n_open) == (5, 0)
    assert tuner.n_told == 10 + sum((call[0] == "ask") - (call[0] == "fail") for call in calls)
    assert following[0] == frozen["next"][0]
    if "mode" in KINDS[kind][1]:
        assert following == pytest.approx(frozen["next"], rel=1e-7)


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_a_frozen_store_opens_whole(kind, format, tmp_path):
    path, frozen = thaw(f"{kind}.{format}.db", tmp_path / "t.db"), story(f"{kind}.{format}")
    space, options, _ = KINDS[kind]
    tuner = rl.Tuner(space, store=path, **options)
    asks = {call[1]: call[2:] for call in frozen["calls"] if call[0] == "ask"}
    told = dict(sorted(call[1:] for call in frozen["calls"] if call[0] == "tell"))
    log = read_log(path)
    assert dict(zip(log.ids.tolist(), log.values.tolist(), strict=True)) == told
    assert log.propensities.tolist() == [asks[id][1] for id in told]
    assert log.xs.ravel() == pytest.approx(np.ravel([asks[id][0] for id in told]), rel=1e-14)
    assert log.n_failed == sum(call[0] == "fail" for call in frozen["calls"])
    assert tuner.status().n_warm == (0 if "mode" in options else 5)
    if kind == "choices":
        assert tuner.choices == ("basic", "pro", "=team")
        tuner.fail(0)  # asked by the command that made the store
        frozen["calls"] += [["ask", 0, 0, 0], ["fail", 0]]
    check_goes_on(tuner, kind, frozen)
    assert version(path) == 2


def test_a_frozen_store_with_names_limits_deadlines_and_corrections(tmp_path):
    path, frozen = thaw("named.2.db", tmp_path / "t.db"), story("named.2")
    assert rl.Tuner.names(path) == ["plans", "shoes"]
    tuner = rl.Tuner.open(path, "shoes")
    found = tuner.status().to_dict()
    assert (found["n_expired"], found["total"]) == (4, pytest.approx(frozen["status"]["total"]))
    assert go_on(tuner, []) == pytest.approx(frozen["next"], rel=1e-7)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "choices"])
def test_the_order_of_asks_and_outcomes_is_rebuilt(kind, tmp_path):
    rl.Tuner.open(path := thaw(f"{kind}.1.db", tmp_path / "t.db")).close()
    with closing(sqlite3.connect(path)) as connection:
        order = [row[0] for row in connection.execute("SELECT kind FROM rl_events ORDER BY id")]
    true = np.array([call[0] for call in story(f"{kind}.1")["calls"]])
    assert [each for each in order if each != "ask"] == true[true != "ask"].tolist()
    # The old default did not move until its second outcome, so the backlog looks one longer.
    shifts = np.flatnonzero(np.array(order) != "ask") - np.flatnonzero(true != "ask")
    assert np.abs(shifts).max() <= (0 if "mode" in KINDS[kind][1] else 1)


def test_an_old_log_from_before_the_migration_is_still_learnt_once(tmp_path):
    tuner = rl.Tuner.open(thaw("choices.1.db", tmp_path / "t.db"))
    xs = [call[2] for call in story("choices.1")["calls"][:5] if call[0] == "ask"]
    old = read_log(tmp_path / "t.db").old
    assert old.points[: len(xs), 0].tolist() == xs
    assert not tuner.warm_start(old.points, old.values).new


def test_looking_at_an_old_store_leaves_it_as_it_is(tmp_path, capsys, monkeypatch):
    path = thaw("swap.1.db", tmp_path / "t.db")
    before = path.read_bytes()
    assert main(["status", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n_told"] == rl.audit(path).rounds == 70
    assert rl.Tuner.names(path) == ["default"]
    for refused in (lambda: rl.Tuner(RANGE, store=path), lambda: rl.Tuner.open(path, "other")):
        with pytest.raises(rl.StoreError):
            refused()
    monkeypatch.setattr(os, "access", lambda *_: False)  # the tests may run as root
    reader = rl.Tuner.open(path)
    assert reader.bound().value > 0
    with pytest.raises(rl.StoreError, match="read-only"):
        reader.ask()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    "spoil",
    ["UPDATE events SET value = 5 WHERE id = 3", "DELETE FROM events WHERE id = 3",
     "DELETE FROM events WHERE id > 9", "DELETE FROM asks WHERE id > 9", "DROP TABLE arrays"],
)  # fmt: skip
def test_a_damaged_old_store_is_refused_and_untouched(spoil, tmp_path):
    path = thaw("swap.1.db", tmp_path / "t.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(spoil)
    before = path.read_bytes()
    with pytest.raises(rl.StoreError, match="damaged"):
        rl.Tuner.open(path)
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="forks, so as not to load Numba anew")
@pytest.mark.parametrize(
    ("at", "left"),
    [("CREATE TABLE rl_arrays", 1), ("DROP TABLE settings", 1), ("DROP TABLE events", 1),
     ("PRAGMA user_version = 2", 1), ("PRAGMA journal_mode = WAL", 2)],
)  # fmt: skip
def test_kill_9_in_a_migration_leaves_one_format_or_the_other(at, left, tmp_path):
    path, execute = thaw("swap-late.1.db", tmp_path / "t.db"), SqliteFile.execute
    before = path.read_bytes()

    def fatal(file, statement, *values):
        execute(file, "PRAGMA cache_size = 1")  # so that pages reach the file before the commit
        rows = execute(file, statement, *values)
        if statement.startswith(at):
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    def work():
        SqliteFile.execute = fatal
        rl.Tuner.open(path)

    (child := multiprocessing.get_context("fork").Process(target=work)).start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert path.read_bytes() != before or not at.startswith("DROP")
    assert (rl.Tuner.names(path), version(path)) == (["default"], left)
    check_goes_on(rl.Tuner.open(path), "swap-late", story("swap-late.1"))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "choices"])
def test_an_old_pickle_goes_on(kind, tmp_path):
    tuner = pickle.loads(thaw(f"{kind}.1.pickle", tmp_path / "a").read_bytes())
    frozen = story(f"{kind}.1")
    _, id, value = next(call for call in frozen["calls"] if call[0] == "tell")
    tuner.tell(id, value)
    with pytest.raises(rl.InputError, match="already told"):
        tuner.tell(id, value / 2 + 0.1)
    rl.save(tuner, tmp_path / "b")
    check_goes_on(tuner := rl.load(tmp_path / "b"), kind, frozen)
    assert 0 < tuner.status().mean < 1


def test_an_old_pickle_keeps_what_it_learnt(tmp_path):
    tuner = pickle.loads(thaw("long.1.pickle", tmp_path / "a").read_bytes())
    assert (tuner.n_told, tuner.recommend()) == (2500, pytest.approx(1.5 * np.pi, abs=0.3))


@pytest.mark.parametrize("kind", ["interval", "swap", "exp3-late"])
def test_a_frozen_saved_tuner_goes_on(kind, tmp_path):
    check_goes_on(rl.load(thaw(f"{kind}.2.state", tmp_path / "a")), kind, story(f"{kind}.2"))


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("name", ["tuner", "pricer", "bidder"])
def test_a_frozen_tuner_with_features_and_a_budget_opens_whole(name, saved, tmp_path):
    if saved:
        tuner = rl.load(thaw(f"{name}-features.2.state", tmp_path / "a"))
    else:
        tuner = rl.Tuner.open(thaw("features.2.db", tmp_path / "t.db"), name)
    found, frozen = tuner.status().to_dict(), story("features.2")[name]
    assert (type(tuner).__name__.lower(), tuner.features) == (name, ("hour", "zip"))
    counts = [key for key in frozen if key.startswith("n_")]
    for key in [*counts, "total", "spent", "reserved", "left", "horizon", "rate"]:
        assert found.get(key) == pytest.approx(frozen.get(key)), key
    with pytest.raises(rl.InputError, match="has held text"):
        tuner.recommend({"zip": 2})


def test_a_saved_tuner_of_another_version_learns_again_from_what_it_remembers():
    live(tuner := rl.Tuner(RANGE, seed=0), "interval")
    state = tuner.__getstate__()
    state["learnt"].update(version="1.0", policy={})
    (loaded := rl.Tuner(RANGE)).__setstate__(state)
    assert (loaded.n_open, loaded.recommend()) == (4, pytest.approx(1.5 * np.pi, abs=1))


@pytest.mark.parametrize("how", ["state", "pickle"])
def test_an_old_internal_exp3_goes_on(how, tmp_path):
    path, frozen = thaw(f"InternalExp3.1.{how}", tmp_path / "a"), story("InternalExp3.1")
    learner = rl.load(path) if how == "state" else pickle.loads(path.read_bytes())
    assert go_on(learner, frozen["calls"]) == pytest.approx(frozen["next"], rel=1e-7)


def test_an_old_pickled_sampler_goes_on(tmp_path):
    optuna = pytest.importorskip("optuna")
    sampler = pickle.loads(thaw("sampler.1.pickle", tmp_path / "a").read_bytes())
    study = optuna.create_study(sampler=sampler)
    study.optimize(lambda trial: abs(trial.suggest_float("x", 0, 10) - 3), n_trials=40)
    assert study.best_value < 0.5
