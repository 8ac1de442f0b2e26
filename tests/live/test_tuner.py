import copy
import math

import numpy as np
import pytest

import regretless as rl
from regretless._decisions import open_asks as asks
from regretless._decisions.records import Distribution
from regretless._decisions.scale import Scale
from regretless._decisions.settings import MODES
from regretless._live.policies.exp3 import Exp3Policy
from regretless._live.policies.swap_bandit import SwapBandit
from regretless._storage.state import dumps

UNIT = rl.Interval(0, 1)


def drive(tuner, outcome, rounds):
    decisions = []
    for _ in range(rounds):
        decisions.append(tuner.ask())
        tuner.tell(decisions[-1].id, outcome(decisions[-1].x))
    return decisions


class Fixed:
    """A policy that never moves, and keeps what it is told."""

    def __init__(self, lows, highs, probabilities):
        self._play = Distribution(
            np.array(lows, float), np.array(highs, float), np.array(probabilities)
        )
        self.heard = []

    def asked(self, ask):
        pass

    def distribution(self, limits=None, request=None):
        return self._play

    def learn(self, ask, seen):
        self.heard.append((ask, seen.loss, seen.revealed))


@pytest.fixture(params=["memory", "store"])
def make(request, tmp_path):
    store = tmp_path / "t.db" if request.param == "store" else None
    return lambda space=UNIT, **options: rl.Tuner(space, store=store, **options)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, None, "much", [1, 2], 10**400])
def test_a_bad_outcome_is_refused_and_the_id_stays_open(make, bad):
    tuner = make()
    id = tuner.ask().id
    with pytest.raises(rl.InputError):
        tuner.tell(id, bad)
    assert (tuner.n_told, tuner.n_open) == (0, 1)
    tuner.tell(np.int64(id), np.float32(0.5))
    assert (tuner.n_told, tuner.n_open) == (1, 0)


def test_repeats_do_nothing_and_contradictions_are_errors(make):
    tuner = make()
    told, failed = tuner.ask().id, tuner.ask().id
    for _ in range(2):
        tuner.tell(told, 0.0)
        tuner.fail(failed)
    for call, cause in [
        (lambda: tuner.tell(told, 1.0), "already told"),
        (lambda: tuner.fail(told), "already told"),
        (lambda: tuner.tell(failed, 0.0), "failed"),
        (lambda: tuner.tell(2, 0.0), "never issued"),
        (lambda: tuner.tell(10**30, 0.0), "never issued"),
        (lambda: tuner.tell(-1, 0.0), "at least 0"),
        (lambda: tuner.tell(0.0, 0.0), "whole number"),
    ]:
        with pytest.raises(rl.InputError, match=cause):
            call()
    assert (tuner.n_told, tuner.n_open) == (1, 0)


def test_late_outcomes_are_credited_with_their_own_propensities(make):
    tuner = make(rl.Finite(3), mode="internal-exp3", maximize=False)
    drive(tuner, lambda x: x / 2, 40)
    before = tuner._engine.policy.state.estimates.tallies.copy()
    waiting = [tuner.ask() for _ in range(3)]
    for decision in (waiting[2], waiting[0], waiting[1]):
        tuner.tell(decision.id, 0.5)
        before[:, decision.x] += np.array([1, 0.5]) / decision.propensity
    assert tuner._engine.policy.state.estimates.tallies == pytest.approx(before)


@pytest.mark.parametrize("mode", MODES)
def test_the_bound_is_the_modes_own_in_the_outcomes_units(make, mode):
    tuner = make(rl.Finite(3), seed=0, mode=mode, value_range=(-5, 5))
    learner = rl.InternalExp3(rl.Finite(3), 9, 0, loss_range=(-5, 5))
    for each in (tuner, learner):
        drive(each, float, 9)
    expected = {
        "swap": (
            "swap",
            pytest.approx(10 * (3 + 18 * (math.log(3) ** 0.5 + math.log(3 * math.e) ** 0.5))),
        ),
        "internal-exp3": ("internal", pytest.approx(learner.bound().value)),
    }
    bound = tuner.bound()
    assert (bound and (bound.regret, bound.value)) == expected.get(mode)
    last = tuner.ask()
    assert tuner.bound() is None
    tuner.tell(last.id, 1)
    assert (tuner.bound() is None) == (mode == "default")


@pytest.mark.parametrize("mode", ["swap", "internal-exp3"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0), ()])
def test_no_bound_after_an_overlap_or_a_failure(make, mode, order, monkeypatch):
    for policy in (SwapBandit, Exp3Policy):
        monkeypatch.setattr(policy, "snapshot_every", 2)
    tuner = make(mode=mode)
    for _ in order:
        tuner.ask()
    for id in order:
        tuner.tell(id, 1.0)  # the best outcome, which leaves the swap mode's play as it was
    if not order:
        tuner.fail(tuner.ask().id)
    drive(tuner, float, 3)
    again = make(mode=mode)
    assert tuner.bound() is (again if again.n_told else copy.deepcopy(tuner)).bound() is None


def test_open_asks_differ_and_the_seed_fixes_them():
    def first(seed):
        tuner = rl.Tuner(UNIT, seed=seed)
        return [tuner.ask().x for _ in range(200)]

    assert first(1) == first(1)
    assert len({*first(1), *first(2)}) == 400


@pytest.mark.parametrize("mode", ["swap", "internal-exp3"])
def test_an_outcome_outside_the_declared_range_changes_nothing(make, mode):
    tuner = make(mode=mode, value_range=(-5, 10))
    id = tuner.ask().id
    with pytest.raises(rl.InputError, match=r"20000.*-5.*10"):
        tuner.tell(id, 20_000)
    tuner.tell(id, 10)
    assert tuner.n_told == 1


@pytest.mark.parametrize(("outcome", "best"), [(lambda x: 1 - abs(x - 0.1), 0.1), (float, 1.0)])
@pytest.mark.parametrize("sign", [1, -1])
def test_it_finds_an_optimum_at_or_near_an_edge(outcome, best, sign):
    for seed in range(10):
        tuner = rl.Tuner(UNIT, maximize=sign > 0, seed=seed)
        drive(tuner, lambda x: sign * outcome(x), 100)
        assert tuner.recommend() == pytest.approx(best, abs=0.02)


def test_a_box_on_a_log_scale():
    def error(seed):
        tuner = rl.Tuner(rl.Box([1e-6, 1], [1, 1e4]), seed=seed, log_scale=True)
        drive(tuner, lambda x: -np.square(np.log10(x) - [-4, 3]).sum(), 200)
        return abs(np.log10(tuner.recommend()) - [-4, 3]).max()

    assert np.mean([error(seed) < 0.4 for seed in range(10)]) >= 0.9


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, -1), (1, 1e6)])
def test_the_play_does_not_depend_on_units(factor, shift):
    plain = drive(rl.Tuner(UNIT, seed=0), lambda x: float(0.2 < x < 0.5), 150)
    space = rl.Interval(shift, shift + factor)
    moved = drive(
        rl.Tuner(space, seed=0), lambda x: shift + factor * (0.2 < (x - shift) / factor < 0.5), 150
    )
    assert [(d.x - shift) / factor for d in moved] == pytest.approx([d.x for d in plain], abs=1e-6)
    assert [d.propensity * factor for d in moved] == pytest.approx([d.propensity for d in plain])


@pytest.mark.parametrize("mode", MODES)
def test_one_action_is_played_for_certain(mode):
    tuner = rl.Tuner(rl.Finite(1), mode=mode)
    assert {(d.x, d.propensity) for d in drive(tuner, lambda _: 0.5, 5)} == {(0, 1.0)}
    assert tuner.recommend() == 0


@pytest.mark.slow
def test_a_long_run_stays_sure_of_the_better_action_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(asks, "MAX_REMEMBERED_TELLS", 1000)
    tuner = rl.Tuner(rl.Finite(2), maximize=False, seed=0)
    drive(tuner, float, 10_000)
    early = len(dumps(tuner))
    last = drive(tuner, float, 90_000)[-1000:]
    assert np.mean([d.x for d in last]) < 0.02
    assert len(dumps(tuner)) < 1.5 * early
    status = tuner.status()
    assert (status.n_told, 0 < status.mean < 0.02) == (100_000, True)
    tuner.tell(last[0].id, last[0].x)
    with pytest.raises(rl.InputError, match="too old"):
        tuner.tell(0, 0.0)
    assert tuner.n_told == 100_000


def test_the_oldest_open_ask_lapses_past_the_limit(monkeypatch):
    monkeypatch.setattr(asks, "MAX_OPEN_ASKS", 5)
    tuner = rl.Tuner(UNIT)
    for _ in range(7):
        tuner.ask()
    with pytest.raises(rl.InputError, match="lapsed"):
        tuner.tell(1, 0.0)
    tuner.tell(2, 0.0)
    assert tuner.n_told == 1


@pytest.mark.parametrize("log_scale", [False, True])
def test_propensities_are_densities_in_the_users_units(log_scale):
    # The mean of 1 / density over the draws in a region is its volume.
    policy = Fixed([[0, 0], [0.25, 0]], [[0.25, 1], [1, 1]], [0.6, 0.4])
    tuner = rl.Tuner(rl.Box([2, 10], [8, 30]), seed=0, log_scale=log_scale)
    tuner._engine.policy = policy
    drawn = tuner.ask_many(20_000)
    assert np.mean([1 / d.propensity for d in drawn]) == pytest.approx(120, rel=0.03)
    corner = [(d.x[0] < 3 and d.x[1] < 15) / d.propensity for d in drawn]
    assert np.mean(corner) == pytest.approx(5, rel=0.05)


def test_an_action_without_mass_is_never_drawn():
    atoms = [[0], [1], [2], [3]]
    tuner = rl.Tuner(rl.Finite(4), seed=0)
    tuner._engine.policy = Fixed(atoms, atoms, [0, 0.3, 0.7, 0])
    drawn = tuner.ask_many(5000)
    assert {(d.x, d.propensity) for d in drawn} == {(1, 0.3), (2, 0.7)}
    assert np.mean([d.x == 1 for d in drawn]) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("log_scale", [False, True])
def test_a_sale_reveals_the_revenue_at_every_lower_price(log_scale):
    space = rl.Interval(2, 50)
    tuner = rl.Tuner(space, log_scale=log_scale)
    policy = tuner._engine.policy = Fixed([[0.5]], [[1]], [1.0])
    sale = tuner.ask()
    tuner.tell(sale.id, sale.x, holds=(None, sale.x), slope=1)
    [(asked, loss, revealed)] = policy.heard
    assert (loss, revealed.low) == (-sale.x, 0)
    assert revealed.high == pytest.approx(asked.point[0])
    prices = np.linspace(2, sale.x, 50)
    points = Scale(space, log_scale).points(prices[:, None])[:, 0]
    assert revealed.loss(points) == pytest.approx(-prices, rel=1e-4)


@pytest.mark.parametrize(
    "options", [{"holds": (2, 3)}, {"holds": (1, 0)}, {"holds": 1}, {"slope": 1},
                {"holds": (math.nan, 1)}]
)  # fmt: skip
def test_a_bad_interval_leaves_the_id_open(make, options):
    tuner = make()
    with pytest.raises(rl.InputError):
        tuner.tell(tuner.ask().id, 1.0, **options)
    assert tuner.n_open == 1


def test_a_slope_too_steep_for_the_space_is_named():
    tuner = rl.Tuner(rl.Interval(0, 1e50))
    with pytest.raises(rl.InputError, match="slope of size 1e"):
        tuner.tell(tuner.ask().id, 1.0, holds=(None, None), slope=1e60)


def test_a_warm_start(make):
    tuner, xs = make(rl.Interval(10, 20)), np.random.default_rng(0).uniform(10, 20, 200)
    for bad, cause in [(([9], [1]), "not in"), (([11], [1, 2]), "1 xs but 2")]:
        with pytest.raises(rl.InputError, match=cause):
            tuner.warm_start(*bad)
    tuner.warm_start([], [])
    tuner.warm_start(xs, -np.abs(xs - 17))
    assert (tuner.recommend(), tuner.n_told) == (pytest.approx(17, abs=0.3), 0)


def test_a_copy_with_an_open_ask_continues_identically():
    tuner = rl.Tuner(UNIT)
    drive(tuner, float, 30)
    late, twin = tuner.ask(), copy.deepcopy(tuner)
    for each in (tuner, twin):
        each.tell(late.id, 0.3)
    assert drive(tuner, float, 30) == drive(twin, float, 30)


@pytest.mark.parametrize(
    ("space", "options"),
    [
        (rl.Box([0] * 4, [1] * 4), {}),
        (rl.Ball([0], 1), {}),
        (rl.Interval(1, 1 + 1e-15), {}),
        (rl.Box([1e-150] * 3, [1] * 3), {"log_scale": True}),
        (rl.Box([0] * 3, [1e-99] * 3), {}),
        (rl.Finite(3), {"log_scale": True}),
        (rl.Finite(10**6), {"mode": "swap"}),
        (rl.Finite(10**6), {"mode": "internal-exp3"}),
        (UNIT, {"log_scale": True}),
        (UNIT, {"mode": "best"}),
        (UNIT, {"maximize": "no"}),
        (UNIT, {"seed": -1}),
        (UNIT, {"cells": 4}),
        (UNIT, {"value_range": (1, 1)}),
    ],
)
def test_bad_settings_make_no_store(tmp_path, space, options):
    with pytest.raises((rl.InputError, TypeError)):
        rl.Tuner(space, store=tmp_path / "t.db", **options)
    assert not list(tmp_path.iterdir())
