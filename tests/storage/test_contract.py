"""What every backend must do. A new one needs only a line in ``storage``."""

import numpy as np
import pytest

import regretless as rl
from regretless._decisions.log import DecisionLog
from regretless._decisions.records import Ask, Distribution, OldLog, Outcome, Receipt
from regretless._decisions.settings import TunerSettings
from regretless._storage.ask_index import BLOCK
from regretless._storage.memory import MemoryStorage
from regretless._storage.stores import open_storage

SETTINGS = TunerSettings(rl.Box([0, 0], [10, 10]), seed=0)
HALVES = Distribution(
    np.array([[0, 0], [0.5, 0]]), np.array([[0.5, 1], [1, 1]]), np.array([0.25, 0.75])
)


@pytest.fixture(params=["memory", "sqlite", "sqlite, none at hand", "postgres", "postgres, none"])
def storage(request, tmp_path, monkeypatch):
    if request.param == "memory":
        return MemoryStorage(SETTINGS)
    if "none" in request.param:
        monkeypatch.setattr("regretless._storage.sql._RECENT", 0)
    store = tmp_path / "t.db"
    if "postgres" in request.param:
        store = request.getfixturevalue("postgres").new_store()
    neighbour = open_storage(store, "neighbour", {}, SETTINGS)
    add(neighbour, ask(0), Outcome(0, "tell", 99.0))
    return open_storage(store, "mine", {}, SETTINGS)


def ask(id, limits=None):
    return Ask(id, (2 / 3, id / 9), 1, 0.75, HALVES, (20 / 3, id / 0.9), 0.015, 1e9 + id, limits)


def settled(id):
    return ask(id), Outcome(id, "tell", 1.0)


def add(storage, *events):
    with storage.transaction(True):
        for event in events:
            storage.append(event)


def test_an_open_ask_comes_back_to_the_last_bit(storage):
    add(storage, given := ask(0, limits=((0.1, 0.0), (0.9, 1 / 3))))
    with storage.transaction(False):
        found, outcome = storage.find(0)
    assert (found._replace(distribution=HALVES), outcome) == (given, None)
    for name, array in vars(HALVES).items():
        assert np.array_equal(getattr(found.distribution, name), array)


def test_the_latest_outcome_is_found(storage):
    add(storage, ask(0), ask(1), Outcome(1, "fail", None))
    for each in [("expire", 0.0), ("tell", 1 / 3, (6.5, 0.0)), ("correct", -1e100, (6.5, 0.0))]:
        add(storage, Outcome(0, *each))
        with storage.transaction(False):
            found, outcome = storage.find(0)
            assert (found[:4], outcome) == (ask(0)[:4], Outcome(0, *each))
            assert storage.find(1)[1] == Outcome(1, "fail", None)


@pytest.mark.parametrize("id", [1, 10**30])
def test_an_id_never_issued_is_refused(storage, id):
    add(storage, ask(0))
    with pytest.raises(rl.InputError, match="the newest is 0"), storage.transaction(False):
        storage.find(id)


def test_open_asks_are_found_in_order(storage):
    add(storage, *map(ask, range(5)), *(Outcome(id, "tell", 1.0) for id in (0, 2, 4)))
    with storage.transaction(False):
        found = [storage.next_open(start) for start in range(6)]
    assert [each and each.id for each in found] == [1, 1, 3, 3, None, None]


def test_lookups_agree_with_a_plain_record_as_the_log_grows(storage):
    """Outcomes come at any distance from their asks: in the same block of the index, or not."""
    rng, latest = np.random.default_rng(0), {}
    for step in range(3 * BLOCK + 9):
        if not latest or rng.random() < 0.4:
            add(storage, ask(len(latest)))
            latest[len(latest)] = None
        else:
            id = int(rng.integers(len(latest)))
            latest[id] = Outcome(id, "correct" if latest[id] else "tell", float(step))
            add(storage, latest[id])
        with storage.transaction(False):
            for id in {0, len(latest) - 1, *rng.integers(len(latest), size=3).tolist()}:
                assert storage.find(id)[1] == latest[id]
                still_open = [k for k in range(id, len(latest)) if latest[k] is None]
                assert getattr(storage.next_open(id), "id", None) == min(still_open, default=None)


def test_the_events_make_the_same_log(storage):
    old = OldLog(np.array([[0.1, 0.2]]), np.array([7.0]))
    add(storage, *map(ask, range(5)), old, Outcome(3, "expire", 0.0), Outcome(1, "fail", None))
    add(storage, Outcome(0, "tell", 1.0, (6.0, 1.0)), Outcome(0, "correct", 2.0, (6.0, 1.0)))
    with storage.transaction(False):
        log = DecisionLog.of(SETTINGS, storage.events())
    assert (log.ids.tolist(), log.values.tolist()) == ([0, 3], [2, 0])
    assert (log.n_open, log.n_failed) == (2, 1)
    assert log.xs.tolist() == [list(ask(0).action), list(ask(3).action)]
    assert log.used.tolist() == [[6, 1], list(ask(3).action)]
    assert log.overridden.tolist() == log.corrected.tolist() == (~log.expired).tolist() == [1, 0]
    assert np.column_stack(log.old[:2]).tolist() == [[0.1, 0.2, 7]]


def test_a_receipt_is_found_by_its_key(storage):
    with storage.transaction(True):
        storage.append(ask(0))
        storage.keep_receipt("it's ?%s", receipt := Receipt(b"\\\0", [0, -1]))
        assert storage.receipt("it's ?%s") == receipt
    with storage.transaction(False):
        assert (storage.receipt("it's ?%s"), storage.receipt("IT'S ?%s")) == (receipt, None)


def test_a_store_keeps_nothing_of_a_transaction_that_fails(store):
    storage = open_storage(store, None, {}, SETTINGS)
    with pytest.raises(TypeError):
        add(storage, ask(0), None)
    add(storage, ask(0))
    with storage.transaction(False):
        [only] = storage.events()
    assert only.distribution.probabilities.tolist() == [0.25, 0.75]


def test_an_ask_at_hand_is_dropped_when_another_caller_settles_it(store):
    mine, other = (open_storage(store, None, {}, SETTINGS) for _ in range(2))
    add(mine, ask(0))
    add(other, told := Outcome(0, "tell", 1.0))
    with mine.transaction(False):
        assert mine.find(0)[1] == told


def test_the_work_of_a_lookup_does_not_grow_with_the_log(tmp_path):
    """Counted in steps of SQLite's machine, which a scan of the events would multiply."""
    storage, steps = open_storage(tmp_path / "t.db", None, {}, SETTINGS), []
    for start, stop in [(0, 100), (100, 100 + 15 * BLOCK)]:
        add(storage, *(each for id in range(start, stop) for each in settled(id)))
        steps.append([])
        storage.database._connection.set_progress_handler(lambda: steps[-1].append(1), 1)
        with storage.transaction(False):
            storage.find(stop - 1)
            storage.next_open(stop - 2)
            with pytest.raises(rl.InputError):
                storage.find(stop)
        storage.database._connection.set_progress_handler(None, 1)
    assert 0 < len(steps[1]) < 2 * len(steps[0])
