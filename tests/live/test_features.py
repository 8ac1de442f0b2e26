"""Contexts: their checks, their propensities, and their life in memory, a store and a file."""

import csv
import datetime
import json
import math
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from live.samples import shop, shops

import regretless as rl
from regretless._storage.stores import read_log

UNIT = rl.Interval(0, 1)
FEATURES = ["size", "city"]


@pytest.fixture(params=["memory", "store"])
def make(request, tmp_path):
    store = tmp_path / "t.db" if request.param == "store" else None
    return lambda space=UNIT, **more: rl.Tuner(
        space, seed=0, store=store, features=FEATURES, **more
    )


def trained(tuner, rounds=600, levels=("a", "b")):
    """Only the city matters."""
    rng = np.random.default_rng(0)
    for _ in range(rounds // 20):
        contexts = [{"size": rng.normal(), "city": levels[rng.integers(2)]} for _ in range(20)]
        asked = tuner.ask_many(contexts)
        best = [0.2 if each["city"] == levels[0] else 0.8 for each in contexts]
        span = tuner.space.n - 1 if isinstance(tuner.space, rl.Finite) else 1
        values = [
            -abs(d.x / span - x) + rng.normal(0, 0.02) for d, x in zip(asked, best, strict=True)
        ]
        tuner.tell_many([each.id for each in asked], values)
    return tuner


@pytest.mark.parametrize(
    ("bad", "cause"),
    [({"town": "a"}, "'town' is not a feature"), ({"size": "big"}, "has held numbers"),
     ({"city": 7}, "has held text"), ({"size": math.inf}, "finite"), ({"size": 10**400}, "finite"),
     ({"size": np.float32("-inf")}, "finite"), ({"city": "x" * 201}, "past the limit"),
     ({"size": [1, 2]}, "number or text"), ({"size": np.ones(2)}, "number or text"),
     ({"size": datetime.date(2020, 1, 1)}, "number or text"), ({"city": b"a"}, "number or text"),
     ("a", "must map")],
)  # fmt: skip
def test_a_bad_context_is_refused_everywhere_and_changes_nothing(make, bad, cause):
    tuner, good = make(), {"size": 1, "city": "a"}
    twin = rl.Tuner(UNIT, seed=0, features=FEATURES)
    assert tuner.ask(good) == twin.ask(good)
    for call in (
        lambda: tuner.ask(bad),
        lambda: tuner.ask_many([good, bad, good]),
        lambda: tuner.recommend(bad),
        lambda: tuner.status(bad),
        lambda: tuner.propensities([0.1, 0.2], [good, bad]),
        lambda: tuner.warm_start([0.1, 0.2], [1, 2], [good, bad]),
    ):
        with pytest.raises(rl.InputError, match=cause):
            call()
    assert (tuner.ask(good), tuner.status().n_warm) == (twin.ask(good), 0)


def test_a_refused_batch_or_a_look_fixes_no_kind(make):
    tuner = make()
    with pytest.raises(rl.InputError, match=r"context 1 .* has held text"):
        tuner.ask_many([{"size": "big"}, {"size": 2}])
    tuner.recommend({"size": "big"})
    assert tuner.ask({"size": 2}).id == 0


def test_kinds_and_features_survive_reopening(tmp_path):
    path = tmp_path / "t.db"
    with rl.Tuner(UNIT, store=path, features=FEATURES) as tuner:
        tuner.ask({"size": None, "city": "a"})
        tuner.warm_start([0.5], [1], [{"size": 3}])
    for tuner in (rl.Tuner.open(path), rl.Tuner(UNIT, store=path)):
        assert tuner.features == ("size", "city")
        for bad in ({"size": "3"}, {"city": 3}):
            with pytest.raises(rl.InputError, match="has held"):
                tuner.ask(bad)
    with pytest.raises(rl.StoreError, match="features"):
        rl.Tuner(UNIT, store=path, features=["size"])


def test_every_spelling_of_contexts_is_the_same(tmp_path):
    columns = {"size": [1.0, None, 0.0], "city": ["a", None, "b"]}
    frame = pd.DataFrame(columns, index=[7, 3, 5])
    forms = [
        [{"size": 1, "city": "a"}, {}, {"city": "b", "size": Decimal(0)}],
        [{"size": True, "city": np.str_("a")}, None, {"size": np.False_, "city": "b"}],
        [{"size": np.int8(1), "city": "a"}, {"size": math.nan, "city": pd.NA}, frame.iloc[2]],
        columns,
        frame,
        frame.astype({"size": "Int64", "city": "category"}),
        pl.DataFrame(columns),
    ]
    for k, form in enumerate(forms):
        with rl.Tuner(UNIT, store=tmp_path / "t.db", name=str(k), features=frame.columns) as tuner:
            tuner.tell_many([each.id for each in tuner.ask_many(form)], [1, 2, 3])
        contexts = [each.context for each in read_log(tmp_path / "t.db", str(k)).requests]
        assert json.dumps(contexts) == '[[1.0, "a"], [null, null], [0.0, "b"]]'


@pytest.mark.parametrize(
    ("space", "options", "cause"),
    [(rl.Box([0, 0], [1, 1]), {}, "Box"), (UNIT, {"mode": "swap"}, "takes no features"),
     (rl.Finite(257), {}, "past the limit"), (UNIT, {"features": "size"}, "list"),
     (UNIT, {"features": {"a", "b"}}, "list"), (UNIT, {"features": ["a", "a"]}, "twice"),
     (UNIT, {"features": [1]}, "names"), (UNIT, {"features": map(str, range(101))}, "limit")],
)  # fmt: skip
def test_what_takes_no_features_says_so_and_makes_no_store(space, options, cause, tmp_path):
    with pytest.raises(rl.InputError, match=cause):
        rl.Tuner(space, store=tmp_path / "t.db", **{"features": FEATURES} | options)
    assert not list(tmp_path.iterdir())


def test_holds_and_a_context_without_features_are_refused(make):
    tuner = make()
    with pytest.raises(rl.InputError, match="no holds"):
        tuner.tell(tuner.ask().id, 1, holds=(None, None))
    with pytest.raises(rl.InputError, match="this tuner has none"):
        rl.Tuner(UNIT).ask({"size": 1})
    assert [each.id for each in rl.Tuner(UNIT).ask_many([{}, None])] == [0, 1]


@pytest.mark.parametrize("space", [UNIT, rl.Finite(6)])
def test_propensities_are_those_of_the_draws(space):
    tuner = trained(rl.Tuner(space, seed=0, features=FEATURES), 200)
    finite, context = isinstance(space, rl.Finite), {"size": 0.3, "city": "b"}
    xs = np.arange(6) if finite else (np.arange(96) + 0.5) / 96
    expected, drawn = np.zeros(len(xs)), np.zeros(len(xs))
    for _ in range(400):
        chances = tuner.propensities(xs, [context] * len(xs))
        asked = tuner.ask(context)
        cell = asked.x if finite else int(asked.x * 96)
        assert asked.propensity == pytest.approx(chances[cell], rel=1e-12)
        expected += chances / (1 if finite else 96)
        drawn[cell] += 1
    assert expected.sum() == pytest.approx(400)
    assert np.abs(np.cumsum(drawn - expected)).max() < 2 * 400**0.5


@pytest.mark.parametrize("kind", shops())
def test_memory_a_store_and_every_way_of_resuming_agree(kind, tmp_path, monkeypatch):
    make, path = shops()[kind], tmp_path / "t.db"
    memory, stored = make(), make(store=path)
    monkeypatch.setattr(type(memory._engine.policy), "snapshot_every", 100)
    snapshotted = make(store=path, name="other")
    assert shop(memory, 90) == shop(stored, 90) == shop(snapshotted, 90)
    rl.save(memory, tmp_path / "state")
    copies = [rl.load(tmp_path / "state"), pickle.loads(pickle.dumps(memory))]
    copies += [rl.Tuner.open(path), rl.Tuner.open(path, "other")]
    wanted = shop(memory, 45), memory.status().to_dict()
    for copy in copies:
        assert type(copy) is type(memory)
        assert (shop(copy, 45), copy.status().to_dict()) == wanted


@pytest.mark.parametrize("kind", shops())
def test_a_saved_tuner_of_another_version_keeps_its_contexts_and_budget(kind):
    shop(tuner := shops()[kind](), 70)
    state = pickle.loads(pickle.dumps(tuner.__getstate__()))
    state["learnt"].update(version="1.0", policy={})
    (loaded := shops()[kind]()).__setstate__(state)
    assert (loaded.status().left, loaded.n_open) == (tuner.status().left, tuner.n_open)
    assert len(shop(loaded, 20)) == 20


def test_an_old_log_is_told_apart_by_its_contexts(make):
    tuner, a, b = make(), [{"city": "a"}] * 2, [{"city": "b"}] * 2
    assert [tuner.warm_start([0.1, 0.2], [1, 2], each).new for each in (a, b, a)] == [1, 1, 0]
    with pytest.warns(UserWarning, match="left out 1"):
        tuner.warm_start([5, 0.2], [1, 2], [{"city": "c"}, {"city": "d"}])
    assert [each.context[1] for each in tuner.status()._log.old.requests] == [*"aabbd"]
    with pytest.raises(rl.InputError, match="1 xs but 2 contexts"):
        tuner.warm_start([0.1], [1], a)


def test_memory_keeps_a_bounded_number_of_contexts(monkeypatch):
    for module in ("_storage.memory", "_decisions.open_asks"):
        monkeypatch.setattr(f"regretless.{module}.MAX_REMEMBERED_TELLS", 20)
    tuner = rl.Tuner(UNIT, features=FEATURES)
    tuner.warm_start([0.5] * 50, range(50), {"size": range(50)})
    for t in range(200):
        tuner.tell(tuner.ask({"size": t}).id, t)
    tuner.correct(185, 185.5)
    log = tuner.status()._log
    assert 20 <= len(log.ids) <= len(tuner._engine.storage.remembered()["requests"]) <= 30
    assert log.contexts()["size"].tolist() == log.ids.tolist()
    assert [each.context[0] for each in log.old.requests] == log.old.values.tolist()


@pytest.mark.parametrize("space", [UNIT, rl.Finite(6)])
def test_status_says_which_features_matter_and_text_stays_text(space, tmp_path):
    levels = "<script>$a$", "=1+1\ud800"
    tuner = trained(rl.Tuner(space, seed=0, features=FEATURES), levels=levels)
    status, span = tuner.status({"city": levels[1]}), 1 if space is UNIT else 5
    assert status.recommendation == tuner.recommend({"city": levels[1]})
    city, size = json.loads(json.dumps(status.to_dict()))["features"]
    assert (city["name"], city["kind"], size["kind"]) == ("city", "text", "number")
    assert city["importance"] == status.importances["city"] > 10 * size["importance"]
    choices = dict(zip(city["values"], city["choices"], strict=True))
    assert [choices[each] / span for each in levels] == pytest.approx([0.2, 0.8], abs=0.1)
    status.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;$a$" in page


def test_the_export_has_each_feature_under_a_name_of_its_own(tmp_path):
    tuner = rl.Tuner(UNIT, features=["id", "=city"])
    asked = tuner.ask_many([{"id": 0.1, "=city": "=cmd"}, {"=city": "a,\nb"}])
    tuner.tell_many([each.id for each in asked], [1, 2])
    tuner.status().export(tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(newline="") as file:
        rows = [row[4:] for row in csv.reader(file)]
    assert rows == [["feature_id", "'=city"], ["0.1", "'=cmd"], ["", "a,\nb"]]
