"""Keys for retries, and listing, pruning and copying, in each kind of store."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import regretless as rl
from regretless._cli.main import main
from regretless._storage.stores import read_log

SPACE = rl.Interval(1, 9)


def drive(tuner, rounds):
    decisions = []
    for _ in range(rounds):
        decisions.append(asked := tuner.ask())
        tuner.tell(asked.id, float(np.sin(asked.x) ** 2))
    return decisions


def test_an_ask_with_a_key_is_made_once(store):
    for where in (None, store):
        tuner = rl.Tuner(SPACE, seed=0, store=where)
        first, many = tuner.ask(key="a"), tuner.ask_many(3, high=4, key="b")
        tuner.tell(first.id, 1.0)
        again = rl.Tuner.open(where) if where else tuner
        assert (again.ask(key="a"), again.ask_many(3, high=4, key="b")) == (first, many)
        for other in ({"n_or_contexts": 2, "high": 4}, {"n_or_contexts": 3}):
            with pytest.raises(rl.InputError, match="'b' was first used with other arguments"):
                again.ask_many(**other, key="b")
        assert again.ask().id == 4


def test_a_key_reserves_and_tops_up_once(store):
    pricer = rl.Pricer(SPACE, stock=1, store=store)
    asked = pricer.ask_many(2, key="a")
    for _ in range(2):
        pricer.top_up(5, key="b")
    assert (pricer.ask_many(2, key="a"), asked[1].x, pricer.left) == (asked, None, 5)


@pytest.mark.parametrize("key", ["", "a\0", 7, "k" * 201])
def test_a_bad_key_is_refused(key):
    with pytest.raises(rl.InputError, match="key"):
        rl.Tuner(SPACE).ask(key=key)


def test_tuners_are_listed_by_pages(store):
    drive(rl.Tuner(SPACE, store=store, name="b"), 5)
    rl.Tuner(rl.Finite(2), choices=["x", "y"], store=store, name="é")
    rl.Bidder(SPACE, budget=20, store=store, name="B")
    first = rl.list_tuners(store, limit=2, figures=True)
    assert (first.names, first.total, first.next) == (["B", "b"], 3, "b")
    bidder, tuner = first.to_dict()["tuners"]
    assert (bidder["kind"], bidder["left"], bidder["recommendation"]) == ("bidder", 20, None)
    assert (tuner["n_told"], tuner["recommendation"]) == (5, rl.Tuner.open(store, "b").recommend())
    rest = rl.list_tuners(store, after=first.next)
    assert (rest.names, rest.next) == (["é"], None)


def test_pruning_exports_and_changes_nothing_that_follows(store, tmp_path, monkeypatch):
    monkeypatch.setattr("regretless._storage.pruning._STEP", 40)
    whole, tuner = rl.Tuner(SPACE, seed=1), rl.Tuner(SPACE, seed=1, store=store)
    for each in (whole, tuner):
        late = each.ask()
        each.tell(each.ask(key="old").id, 0.5)
        asked = drive(each, 30)
        each.tell_many([one.id for one in each.ask_many(100)], np.linspace(0, 1, 100))
        if each is tuner:
            behind = rl.Tuner.open(store)
        drive(each, 2)
    done = tuner.prune(keep=10, export=tmp_path / "old.csv")
    assert done.to_dict() == {"removed": 123, "still_open": 1}
    with (tmp_path / "old.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["id"]) for row in rows] == list(range(1, 124))
    assert float(rows[1]["propensity"]) == asked[0].propensity
    assert read_log(store).ids.tolist() == list(range(124, 134))
    with pytest.raises(rl.InputError, match="pruned"):
        tuner.correct(5, 1.0)
    for each in (whole, behind):
        each.tell(late.id, 0.25)
    for each in (tuner, behind, rl.Tuner.open(store)):
        assert drive(each, 4) == drive(whole, 4)
    status = tuner.status()
    assert (status.n_told, status.total) == (146, pytest.approx(whole.status().total))
    assert "pruned of 123 old asks" in status.notices[-1]
    with pytest.raises(rl.InputError, match="exists"):
        tuner.prune(keep=0, export=tmp_path / "old.csv")
    assert tuner.prune(older_than=3600).removed == 0
    assert tuner.prune(keep=0).removed == 23
    assert drive(rl.Tuner.open(store), 2) == drive(whole, 2)
    assert rl.Tuner.open(store).status().to_dict()["n_told"] == 148


def test_pruning_keeps_a_budget_and_bounds_the_rows(tmp_path):
    path, sizes = tmp_path / "t.db", []
    pricer = rl.Pricer(SPACE, stock=70, store=path, seed=0, features=["a"])
    for _ in range(3):
        asked = pricer.ask_many([{"a": k} for k in range(60)], key=str(len(sizes)))
        pricer.tell_many(
            [each.id for each in asked], [int(each.id % 3 == 0 <= each.id) for each in asked]
        )
        left = pricer.left
        pricer.prune(keep=5)
        assert rl.Pricer.open(path).left == left
        with closing(sqlite3.connect(path)) as raw:
            sizes.append(raw.execute("SELECT count(*) FROM rl_events").fetchone()[0])
    assert max(sizes) < 50


def test_a_copy_goes_on_as_the_original_would(store, tmp_path):
    source = tmp_path / "source.db"
    tuner, pricer = rl.Tuner(SPACE, store=source), rl.Pricer(SPACE, 0, 9, store=source, name="p")
    kept = tuner.ask(key="k")
    tuner.tell_many([each.id for each in tuner.ask_many(150)], np.linspace(0, 1, 150))
    tuner.prune(keep=80)
    pricer.ask_many(3)
    rl.Tuner(SPACE, store=store, name="first")
    assert rl.copy_store(source, store) == ["default", "p"]
    copy = rl.Tuner.open(store)
    for each in (tuner, copy):
        each.tell(kept.id, 1.0)
        each.correct(100, 0.0)
    assert drive(copy, 5) == drive(tuner, 5)
    assert copy.status().to_dict() == tuner.status().to_dict()
    assert rl.Tuner.open(store, "p").left == 6
    rl.Tuner(SPACE, store=source, name="another")
    with pytest.raises(rl.StoreError, match="named 'default' already; nothing was copied"):
        rl.copy_store(source, store)
    assert rl.Tuner.names(store) == ["default", "first", "p"]


def test_a_store_of_format_1_is_listed_and_copied_untouched(store, tmp_path):
    sample = Path(__file__).with_name("store_format_1.db")
    source = shutil.copy(sample, tmp_path / "old.db")
    assert rl.list_tuners(source, figures=True).names == rl.copy_store(source, store) == ["default"]
    assert source.read_bytes() == sample.read_bytes()
    assert drive(rl.Tuner.open(store), 3) == drive(rl.Tuner.open(source), 3)


def test_the_commands(store, tmp_path, capsys):
    def run(*words):
        assert main(list(map(str, words))) == 0
        return capsys.readouterr().out

    source = tmp_path / "source.db"
    drive(rl.Tuner(SPACE, store=source), 6)
    assert run("copy", source, store).startswith("Copied 1 tuner to ")
    assert run("ask", store, "--key", "k") == run("ask", store, "--key", "k")
    run("tell", store, 6, 0.5)
    assert run("prune", store, "--keep", 2) == "Pruned 5 asks.\n"
    assert json.loads(run("list", store, "--figures", "--json"))["tuners"][0]["n_told"] == 7
    assert json.loads(run("status", store, "--json"))["n_told"] == 7
    assert main(["prune", store]) == 2
