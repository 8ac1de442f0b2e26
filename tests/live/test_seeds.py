"""Agents that are given no seed share no random numbers."""

import copy
import json

import numpy as np
import pytest

import regretless as rl
from regretless._decisions.settings import MODES

UNIT = rl.Interval(0, 1)
DILEMMA = np.array([[0.75, 0.0], [1.0, 0.25]])  # own action by the rival's; action 1 defects


def draws(agent):
    return [agent.ask().x for _ in range(10)]


@pytest.mark.parametrize("mode", MODES)
def test_tuners_and_stores_draw_their_own_seeds(tmp_path, mode):
    stores = [None, None, tmp_path / "a.db", tmp_path / "b.db"]
    tuners = [rl.Tuner(UNIT, store=store, mode=mode) for store in stores]
    drawn = [draws(tuner) for tuner in tuners]
    assert len(np.unique(drawn)) == 40
    assert [draws(rl.Tuner(UNIT, seed=tuner.seed, mode=mode)) for tuner in tuners] == drawn


def test_internal_exp3_draws_its_own_seed_and_saves_it(tmp_path):
    first, second = (rl.InternalExp3(UNIT, 100) for _ in range(2))
    assert not {*draws(first)} & {*draws(second)}
    rl.save(first, tmp_path / "learner")
    assert draws(rl.load(tmp_path / "learner")) == draws(first)


@pytest.mark.parametrize("seed", [None, 0, 7])
def test_a_store_opened_without_a_seed_keeps_its_own(tmp_path, seed):
    made = rl.Tuner(UNIT, seed=seed, store=tmp_path / "t.db")
    twin = rl.Tuner(UNIT, seed=made.seed)
    for again in (made, rl.Tuner(UNIT, store=tmp_path / "t.db"), rl.Tuner.open(tmp_path / "t.db")):
        assert (again.seed, draws(again)) == (twin.seed, draws(twin))


def test_a_drawn_seed_survives_a_copy_and_a_double():
    tuner = rl.Tuner(UNIT)
    assert copy.deepcopy(tuner).seed == tuner.seed == json.loads(str(tuner.seed), parse_int=float)


def test_rivals_in_a_prisoners_dilemma_keep_the_swap_bound():
    """Rivals with one seed would always act alike, and learn that cooperating pays."""
    rivals, lost = [rl.Tuner(rl.Finite(2), mode="swap") for _ in range(2)], np.zeros(2)
    for _ in range(10_000):
        asks = [rival.ask() for rival in rivals]
        for k, (own, other) in enumerate([asks, asks[::-1]]):
            rivals[k].tell(own.id, DILEMMA[own.x, other.x])
            lost[k] += DILEMMA[1, other.x] - DILEMMA[own.x, other.x]
    # Defecting is dominant, so this is the swap regret.
    assert lost.max() < rivals[0].bound().value / 2
