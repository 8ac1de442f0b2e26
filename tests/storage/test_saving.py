"""``save`` and ``load``, and the files of earlier releases."""

import json
import os
import pickle

import pytest
from storage.samples import FROZEN, FUTURE, MAKERS, PAST, THREE, UNIT, play, thaw

import regretless as rl
from regretless._storage.state import dumps
from regretless._storage.state.classes import CLASSES, LEARNERS, layout, name_of


def test_every_public_learner_has_a_sample_and_every_listed_class_exists():
    offered = {name: getattr(rl, name) for name in rl.__all__ if name != "Learner"}
    learners = {k for k, v in offered.items() if hasattr(v, "update") and hasattr(v, "strategy")}
    assert learners <= {name.partition("-")[0] for name in MAKERS} == set(LEARNERS)
    assert [name_of(layout(name).cls) for name in CLASSES] == list(CLASSES)


@pytest.mark.parametrize("name", MAKERS)
def test_a_frozen_sample_gives_its_continuation(name, tmp_path):
    learner = rl.load(thaw(name, tmp_path / "a"))
    assert type(learner) is getattr(rl, name.partition("-")[0])
    expected = json.loads((FROZEN / f"{name}.json").read_text())
    assert play(learner, FUTURE) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("name", MAKERS)
def test_a_loaded_learner_continues_to_the_last_bit(name, tmp_path):
    learner = MAKERS[name]()
    play(learner, PAST)
    rl.save(learner, tmp_path / "a")
    assert play(rl.load(tmp_path / "a"), FUTURE) == play(learner, FUTURE)


def test_open_asks_survive(tmp_path):
    learner = rl.InternalExp3(THREE, 100)
    first, _ = learner.ask(), learner.ask()
    rl.save(learner, tmp_path / "a")
    loaded = rl.load(tmp_path / "a")
    for each in (learner, loaded):
        each.tell(first.id, 0.9)
    assert loaded.ask() == learner.ask()


def test_what_cannot_be_saved_leaves_the_old_file(tmp_path):
    class Mine(rl.Swap):
        pass

    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(rl.InputError, match=r"CEPoM\._schedule: it is the function"):
        rl.save(rl.CEPoM(UNIT, 9, schedule=lambda t: t), path)
    with pytest.raises(rl.InputError, match="Mine is not among"):
        rl.save(Mine(THREE), path)
    with pytest.raises(TypeError, match="expected a learner"):
        rl.save(path, rl.Swap(THREE))
    assert path.read_bytes() == b"old"


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(rl.InputError, match="No space left"):
        rl.save(rl.Swap(THREE), tmp_path / "a")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (pickle.dumps([1]), "not a state"), (dumps([1]), "not one learner")],
)
def test_a_foreign_file_is_refused_by_name(data, cause, tmp_path):
    with pytest.raises(rl.InputError, match="cannot read"):
        rl.load(tmp_path / "odd")
    (tmp_path / "odd").write_bytes(data)
    with pytest.raises(rl.InputError, match=f"odd.*{cause}"):
        rl.load(tmp_path / "odd")


@pytest.mark.parametrize("mode", ["default", "swap", "internal-exp3"])
def test_a_saved_tuner_continues_identically(mode, tmp_path):
    def go(tuner):
        for _ in range(150):
            decision = tuner.ask()
            tuner.tell(decision.id, decision.x, holds=(None, decision.x), slope=1)
        return tuner.ask(low=0.5)

    tuner = rl.Tuner(UNIT, mode=mode)
    late = go(tuner)
    rl.save(tuner, tmp_path / "a")
    loaded = rl.load(tmp_path / "a")
    for each in (tuner, loaded):
        each.tell(late.id, 0.1)
        each.correct(3, 0.2)
    assert go(loaded) == go(tuner)
    assert loaded.status().to_dict() == tuner.status().to_dict()


def test_a_tuner_with_a_store_is_not_saved_twice(tmp_path):
    with pytest.raises(rl.InputError, match="saved already"):
        rl.save(rl.Tuner(UNIT, store=tmp_path / "t.db"), tmp_path / "a")
