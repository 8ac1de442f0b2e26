"""Batches, limits, the value really used, corrections and deadlines, in memory and in a store."""

import csv
import itertools
import json
import math
import time

import numpy as np
import pytest

import regretless as rl
from regretless._decisions.records import Distribution
from regretless._decisions.settings import MODES
from regretless._live import engine
from regretless._storage.stores import read_log

PRICES, BOX = rl.Interval(1, 50), rl.Box([1, 1], [2, 9])


@pytest.fixture(params=["memory", "store"])
def make(request, tmp_path):
    store = tmp_path / "t.db" if request.param == "store" else None
    return lambda space=PRICES, **options: rl.Tuner(space, seed=0, store=store, **options)


@pytest.fixture
def clock(monkeypatch):
    now = [1e9]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


def trained(tuner, rounds=60):
    for _ in range(rounds):
        asked = tuner.ask()
        tuner.tell(asked.id, math.exp(-abs(np.sum(asked.x) - 3) / 9))
    return tuner


def exported(tuner, folder):
    tuner.status().export(folder / "log.csv")
    return list(csv.DictReader((folder / "log.csv").read_text().splitlines()))


@pytest.mark.parametrize("mode", MODES)
def test_batches_do_what_single_calls_do(make, mode):
    batched, single = make(mode=mode), rl.Tuner(PRICES, seed=0, mode=mode)
    for _ in range(4):
        asked = batched.ask_many(20, high=40)
        assert asked == [single.ask(high=40) for _ in range(20)]
        ids, xs = np.array([(each.id, each.x) for each in asked[::-1] + asked[:1]]).T
        batched.tell_many(ids.astype(int), xs / 50, xs.round())
        for id, x in zip(ids, xs, strict=True):
            single.tell(int(id), x / 50, x=x.round())
    assert batched.status().to_dict() == single.status().to_dict()
    assert batched.ask_many(0) == []


@pytest.mark.parametrize(
    "batch",
    [([0, 1], [1, math.nan]), ([0, 9], [1, 1]), ([0, 0], [1, 0]), ([0, 2], [1, 1]), ([0, 1], [1]),
     ([0, 1], [1, 5]), ([0, 1.5], [1, 1]), ([0, 1], [1, 1], [2, 99]),
     ([0, 1], [1, 1], [2]), (0, [1])],
)  # fmt: skip
def test_a_bad_batch_changes_nothing(make, batch):
    tuner = make(value_range=(0, 1))
    tuner.fail(tuner.ask_many(3)[2].id)
    with pytest.raises((rl.InputError, TypeError)):
        tuner.tell_many(*batch)
    with pytest.raises(rl.LimitError):
        tuner.ask_many(10**7)
    assert (tuner.n_told, tuner.n_open) == (0, 2)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_columns_of_a_data_frame(make, library):
    frame = pytest.importorskip(library).DataFrame
    tuner = make(rl.Finite(2), choices=["a", "b"])
    rows = frame({"id": [each.id for each in tuner.ask_many(2)], "x": ["b", "a"], "y": [1.0, 0.0]})
    tuner.tell_many(rows["id"], rows["y"], rows["x"])
    assert tuner.warm_start(rows["x"], rows["y"]).used == tuner.n_told == 2
    assert rl.Tuner(BOX).warm_start(frame({"a": [1.5], "b": [3.0]}), rows["y"][:1]).used == 1
    gaps = frame({"x": ["a", None, "b"], "y": [1.0, 2.0, None]})
    for xs, values in [(gaps["x"], [1, 2, 3]), (["a", "a", "b"], gaps["y"])]:
        with pytest.raises(rl.InputError):
            tuner.warm_start(xs, values)


@pytest.mark.parametrize("log_scale", [False, True])
@pytest.mark.parametrize("mode", ["default", "swap"])
def test_within_limits_the_propensity_is_the_exact_density(mode, log_scale):
    # The mean of 1 / density over the draws in a region is its volume.
    tuner = trained(rl.Tuner(BOX, seed=0, mode=mode, log_scale=log_scale), 12)
    uneven = Distribution(
        np.array([[0, 0], [0.4, 0]]), np.array([[0.4, 1], [1, 1]]), np.r_[0.8, 0.2]
    )
    tuner._engine.policy.distribution = lambda *_: uneven
    drawn = tuner.ask_many(20_000, low=[1.2, None], high=[1.7, 4])
    xs, weights = np.array([d.x for d in drawn]), 1 / np.array([d.propensity for d in drawn])
    assert ((xs >= [1.2, 1]) & (xs <= [1.7, 4])).all()
    assert weights.mean() == pytest.approx(0.5 * 3, rel=0.03)
    assert (weights * (xs < [1.3, 2]).all(axis=1)).mean() == pytest.approx(0.1, rel=0.06)


@pytest.mark.parametrize("mode", MODES)
def test_limits_on_choices_renormalise_their_chances(make, mode):
    tuner = trained(make(rl.Finite(5), mode=mode))
    chances = {d.x: d.propensity for d in tuner.ask_many(300, low=0.5, high=3.9)}
    assert set(chances) <= {1, 2, 3}
    assert mode == "default" or sum(chances.values()) == pytest.approx(1)
    assert vars(tuner.ask(low=4)) == {"id": 360, "x": 4, "propensity": 1}


@pytest.mark.parametrize("mass", [0, 5e-324, 1e-300])
def test_limits_that_hold_almost_no_mass(mass):
    tuner, edges = rl.Tuner(rl.Interval(0, 10)), np.array([[0], [0.5], [1]])
    lopsided = Distribution(edges[:-1], edges[1:], np.array([1, mass]))
    tuner._engine.policy.distribution = lambda *_: lopsided
    asked = tuner.ask(low=7, high=7.5)
    assert (7 <= asked.x <= 7.5, asked.propensity) == (True, pytest.approx(2))


@pytest.mark.parametrize("log_scale", [False, True])
def test_narrow_limits_are_kept_to_the_last_bit(make, log_scale):
    tuner = make(log_scale=log_scale)
    for x in (1, 19.99, 25.5, 50):
        assert vars(tuner.ask(low=x, high=x)).items() >= {"x": x, "propensity": 1}.items()
        for high in (math.nextafter(x, 99), x + 1e-12, math.inf):
            asked = tuner.ask(low=x, high=high)
            assert x <= asked.x <= min(high, 50)
            assert 0 < asked.propensity < math.inf
            tuner.tell(asked.id, 1)


@pytest.mark.parametrize(
    "limits",
    [{"low": 9, "high": 8}, {"low": 51}, {"high": 0}, {"low": math.nan}, {"low": math.inf},
     {"high": "much"}, {"low": [1, 2]}, {"low": [[1], [2, 3]]}],
)  # fmt: skip
def test_bad_limits_issue_no_id(make, limits):
    tuner = make()
    with pytest.raises(rl.InputError):
        tuner.ask(**limits)
    assert tuner.ask().id == 0


@pytest.mark.parametrize("space", [PRICES, BOX, rl.Finite(9)])
def test_the_log_keeps_the_distribution_within_the_limits(tmp_path, space):
    tuner = trained(rl.Tuner(space, store=tmp_path / "t.db", mode="swap"), 9)
    low, high = ([1.5, 2], [1.5, 5]) if space == BOX else (2, 5)
    asked = tuner.ask(low=low, high=high)
    tuner.tell(asked.id, 1)
    log = read_log(tmp_path / "t.db")
    *_, last = log.distributions()
    sides = np.diff(log.settings.scale.actions(np.array([last.lows, last.highs])), axis=0)[0]
    size = math.prod(side for side in sides[log.cells[-1]] if side)
    assert last.probabilities[log.cells[-1]] / size == pytest.approx(asked.propensity)
    assert last.probabilities.sum() == pytest.approx(1)
    found = rl.audit(tmp_path / "t.db")
    assert any("No chance in some" in caveat for caveat in found.caveats)
    assert found.swap.low <= found.swap.value <= found.swap.high


def test_the_default_learns_at_the_value_really_used(make, tmp_path):
    tuner = make()
    for t in range(100):
        price = 1 + t * 17 % 49
        tuner.tell(tuner.ask().id, -abs(price - 20), x=price)
    assert tuner.recommend() == pytest.approx(20, abs=2)
    tuner.tell(99, -abs(price - 20), x=price)
    for id, bad in [(99, 7), (tuner.ask().id, 50.01), (100, math.nan), (100, [2, 3])]:
        with pytest.raises(rl.InputError):
            tuner.tell(id, -abs(price - 20), x=bad)
    rows = exported(tuner, tmp_path)
    assert (len(rows), float(rows[-1]["used"])) == (100, price)
    assert float(rows[0]["action"]) == rl.Tuner(PRICES, seed=0).ask().x


def test_an_audit_credits_the_value_asked_and_says_so(tmp_path):
    tuner = rl.Tuner(rl.Finite(2), store=tmp_path / "t.db", seed=0)
    asked = tuner.ask_many(40)
    tuner.tell_many(range(40), np.arange(40) % 2, xs=[0] * 40)
    found, ones = rl.audit(tmp_path / "t.db"), sum(each.x for each in asked)
    assert sorted(each.chosen for each in found.alternatives) == sorted([40 - ones, ones])
    assert any(f"In {ones} of the rounds another value" in caveat for caveat in found.caveats)


@pytest.mark.parametrize("mode", MODES)
def test_corrections_replace_what_was_learnt(make, mode, tmp_path):
    tuner = make(rl.Finite(2), mode=mode)
    asked = tuner.ask_many(60)
    tuner.tell_many(range(60), [each.x for each in asked])
    assert tuner.recommend() == 1
    for each in asked * 2:
        tuner.correct(each.id, 1 - each.x)
    assert (tuner.recommend(), tuner.n_told) == (0, 60)
    assert tuner.status().total == sum(1 - each.x for each in asked)
    assert {row["source"] for row in exported(tuner, tmp_path)} == {"corrected"}
    if mode != "default":
        assert np.mean([each.x for each in tuner.ask_many(500)]) < 0.5


def test_only_an_outcome_can_be_corrected(make):
    tuner = make(value_range=(0, 1))
    tuner.ask_many(3)
    tuner.tell(0, 1)
    tuner.fail(1)
    bad = [
        (0, 2, "outside"),
        (0, math.nan, "finite"),
        (1, 0, "failed"),
        (2, 0, "open"),
        (3, 0, "never"),
    ]
    for id, value, cause in bad:
        with pytest.raises(rl.InputError, match=cause):
            tuner.correct(id, value)
    assert (tuner.status().total, tuner.n_open) == (1, 1)


@pytest.mark.parametrize("mode", ["swap", "internal-exp3"])
@pytest.mark.parametrize(
    "breach",
    [lambda tuner: tuner.tell(tuner.ask(low=2).id, 1), lambda tuner: tuner.correct(0, 0),
     lambda tuner: tuner.tell(tuner.ask().id, 1, x=2)],
)  # fmt: skip
def test_the_bound_is_withheld_once_its_conditions_fail(make, mode, breach):
    tuner = trained(make(mode=mode), 3)
    asked = tuner.ask()
    tuner.tell(asked.id, 1, x=asked.x)
    tuner.correct(asked.id, 1)
    assert tuner.bound() is not None
    breach(tuner)
    assert trained(tuner, 3).bound() is None


def test_an_ask_counts_as_the_default_after_its_deadline(make, clock, tmp_path):
    tuner = make(deadline=60, default_outcome=-1, mode="swap", value_range=(-1, 9))
    tuner.ask_many(3)
    tuner.tell(1, 5)
    clock[0] += 59
    assert (tuner.ask().id, tuner.n_open) == (3, 3)
    clock[0] += 1
    assert (tuner.n_told, tuner.n_open, tuner.status().n_expired) == (3, 1, 2)
    with pytest.raises(rl.InputError, match="deadline"):
        tuner.fail(0)
    tuner.tell(0, 9, x=2)
    with pytest.raises(rl.InputError, match="use correct"):
        tuner.tell(0, 8)
    found = [(row["outcome"], row["source"]) for row in exported(tuner, tmp_path)]
    assert found == [("9.0", "told"), ("5.0", "told"), ("-1.0", "deadline")]
    tuner.tell(2, -1)
    assert (tuner.status().n_expired, tuner.status().total, tuner.bound()) == (0, 13, None)


def test_a_deadline_in_asks_is_the_same_as_telling_each_refusal(make):
    tuner, twin = make(deadline_asks=5, default_outcome=0), rl.Tuner(PRICES, seed=0)
    for id in range(80):
        asked = tuner.ask()
        assert asked == twin.ask()
        if id >= 5 and (id - 5) % 3:
            twin.tell(id - 5, 0)
        if id % 3 == 0:
            tuner.tell(id, asked.x)
            twin.tell(id, asked.x)


@pytest.mark.parametrize(
    "options",
    [{"deadline": 5}, {"default_outcome": 0}, {"deadline": 0, "default_outcome": 0},
     {"deadline_asks": 1.5, "default_outcome": 0}, {"deadline": 5, "default_outcome": math.nan},
     {"deadline": 5, "default_outcome": 2, "mode": "swap"}, {"choices": ["a"]}],
)  # fmt: skip
def test_bad_options_make_no_store(make, options, tmp_path):
    with pytest.raises(rl.InputError):
        make(**options)
    assert not list(tmp_path.iterdir())


def test_a_store_keeps_its_deadline_until_it_is_given_another(tmp_path):
    path = tmp_path / "t.db"
    rl.Tuner(PRICES, store=path).ask_many(9)
    rl.Tuner(PRICES, store=path, deadline_asks=4, default_outcome=0)
    for tuner in (rl.Tuner(PRICES, store=path), rl.Tuner.open(path)):
        tuner.ask()
        assert tuner.n_open == 4


def test_a_policy_is_shown_the_same_in_memory_in_a_store_and_in_a_replay(
    tmp_path, monkeypatch, clock
):
    default = type(rl.Tuner(PRICES)._engine.policy)

    class Listener(default):
        snapshot_every = 10**6

    heard = {}
    for name in ("asked", "learn", "failed", "correct"):

        def listen(self, ask, *seen, name=name):
            noted = name, ask._replace(distribution=ask.distribution.probabilities.tolist())
            heard.setdefault(self, []).append((*noted, [each[:2] for each in seen]))
            getattr(default, name)(self, ask, *seen)

        setattr(Listener, name, listen)
    monkeypatch.setattr(engine, "policy_for", lambda settings: Listener(settings.space))
    options = {"seed": 0, "deadline": 4, "default_outcome": 0, "log_scale": True}
    memory = rl.Tuner(PRICES, **options)
    stores = itertools.cycle([rl.Tuner(PRICES, store=tmp_path / "t.db", **options) for _ in "ab"])
    for id in range(60):
        clock[0] += 1
        for tuner in (memory, next(stores)):
            tuner.ask(low=id % 4 * 5 or None)
            if id % 6 == 1:
                tuner.tell(id - 1, id, x=id % 50 + 1, holds=(None, None))
            elif id % 6 == 2:
                tuner.fail(id)
                tuner.correct(id - 2, 0.5)
            elif id % 6 == 3 and id > 6:
                tuner.tell(id - 5, 3, x=9)
    assert next(stores).ask_many(0) == []
    rl.Tuner.open(tmp_path / "t.db")
    first, *others = heard.values()
    assert {each[0] for each in first} == {"asked", "learn", "failed", "correct"}
    assert others == [first] * 3


def test_an_old_log_is_used_where_it_can_be_and_only_once(make):
    tuner, xs = make(), [0.5, 10, 20, 99, 30]
    for new in (True, False):
        with pytest.warns(UserWarning, match="left out 2 of 5 rows.*row 0"):
            assert tuner.warm_start(xs, [9, 1, 2, 9, 1]) == rl.WarmStart(3, (0, 3), new)
    assert tuner.status().n_warm == 3


def test_an_old_log_of_choices_by_name(make):
    tuner = make(rl.Finite(2), choices=["basic", "pro"])
    with pytest.warns(UserWarning, match="left out 9"):
        tuner.warm_start(["basic", "gone", "pro"] * 9, [1, 99, 5] * 9)
    assert tuner.status().to_dict()["recommendation"] == "pro"


def test_the_status_is_a_result(make, tmp_path):
    tuner = make()
    assert tuner.status().recommendation is None
    status = trained(tuner).status()
    tuner.ask()
    assert (status.recommendation, status.n_told, status.n_open) == (tuner.recommend(), 60, 0)
    status.report(tmp_path / "page.html", notes=["<b>note"])
    assert "&lt;b&gt;note" in (tmp_path / "page.html").read_text()
    assert "60 told" in repr(status)
    assert status._repr_html_().startswith("<iframe sandbox")
    assert json.loads(json.dumps(status.to_dict(), allow_nan=False))["n_told"] == 60


@pytest.mark.parametrize("mode", MODES)
def test_a_saved_tuner_goes_on_as_the_original_does(mode, tmp_path):
    tuner = trained(rl.Tuner(PRICES, mode=mode, deadline_asks=9, default_outcome=0), 20)
    waiting = tuner.ask(high=9)
    rl.save(tuner, tmp_path / "tuner")
    loaded = rl.load(tmp_path / "tuner")
    for each in (tuner, loaded):
        each.tell(waiting.id, 1, x=9)
        each.correct(3, 0)
    assert trained(loaded, 20).ask_many(12) == trained(tuner, 20).ask_many(12)
    assert loaded.status().to_dict() == tuner.status().to_dict()


def test_a_stored_tuner_is_not_saved_a_second_time(tmp_path):
    with pytest.raises(rl.InputError, match="saved already"):
        rl.save(rl.Tuner(PRICES, store=tmp_path / "t.db"), tmp_path / "tuner")
    assert not (tmp_path / "tuner").exists()
