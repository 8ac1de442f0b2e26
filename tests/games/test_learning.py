"""Self-play by learners, and Theorem 10."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import regretless as rl
from regretless._games.check.checker import examine
from regretless._games.clock import Clock
from regretless._games.learning import matches
from regretless._games.learning.players import NAMES
from regretless._games.learning.self_play import play_learners
from regretless._research.reproduce.design import Kind
from regretless._research.reproduce.reproduction import select

THREE = rl.Game(np.random.default_rng(0).normal(5, 100, (3, 3, 4, 2)))
DILEMMA = rl.Game([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
COURNOT = rl.Game(lambda x, y: (x * (1 - x - y), y * (1 - x - y)), [rl.Interval(0, 1)] * 2)


def play(game, learner, **options):
    played = play_learners(game, learner, Clock(), **options)
    return played, examine(game, played.rows, played.weights)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"CEPoM", "TwoExperts", "Tuner"}))
def test_theorem_10_each_gap_is_a_regret_over_the_rounds(name):
    played, found = play(THREE, name, rounds=60)
    for i, regret in enumerate(played.regrets):
        assert found.gaps[i] == pytest.approx(regret.swap / 60, abs=1e-12)
        assert found.coarse_gaps[i] == pytest.approx(max(regret.external, 0) / 60, abs=1e-12)
        assert found.deviations[i].gain / THREE.ranges[i] == pytest.approx(regret.internal / 60)


def test_theorem_10s_bound_covers_one_swap_and_uniform_play_shows_that_it_is_not_the_gap():
    _, found = play(THREE, rl.DEPoM, rounds=1000)
    for deviation, unit, space in zip(found.deviations, THREE.ranges, THREE.spaces, strict=True):
        assert deviation.gain / unit <= 2 * math.sqrt(math.log(space.n) / 1000)
    played, found = play(rl.games.logit(points=100), "uniform", rounds=10)
    assert found.gap > 10 * played.regrets[0].internal / 10


def test_the_experiments_checker_and_meter_agree():
    readings = select("theorem-10")[0].trial(32, 0)
    for kind in (Kind.INTERNAL, Kind.SWAP):
        for name in ("DEPoM", "Swap"):
            assert readings[kind, f"T x gap, {name}"] == pytest.approx(readings[kind, name])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["swap", "hedge", "cepom", "quantile-hedge", "depom"])
def test_learners_on_the_continuum_beat_uniform_play(name):
    assert (
        play(COURNOT, name, rounds=600)[1].gap < 0.9 * play(COURNOT, "uniform", rounds=600)[1].gap
    )


def test_swap_finds_cournots_quantity_and_the_seed_decides_the_draws():
    played, _ = play(COURNOT, "Swap", rounds=300)
    assert played.weights @ played.rows == pytest.approx([1 / 3, 1 / 3], abs=0.02)
    assert np.array_equal(play(COURNOT, "Swap", rounds=300)[0].weights, played.weights)
    assert not np.array_equal(play(COURNOT, "Swap", rounds=300, seed=1)[0].weights, played.weights)


def test_a_box_against_finitely_many_actions():
    spaces = [rl.Box([0, 0], [1, 1]), rl.Finite(3)]
    game = rl.Game(lambda x, y: (-((x - 0.25) ** 2).sum(-1), 1.0 * y), spaces)
    played, found = play(game, "Swap", rounds=50)
    assert played.rows[played.weights.argmax()] == pytest.approx([0.25, 0.25, 2], abs=0.1)
    assert found.gaps == pytest.approx([each.swap / 50 for each in played.regrets], abs=0.03)


@pytest.mark.parametrize("maximize", [None, True])
def test_bandit_learners_defect(maximize):
    seeds = iter(range(2))

    def make(space):
        return rl.InternalExp3(space, 1500, next(seeds), maximize=True)

    played, _ = play(DILEMMA, make if maximize else "InternalExp3", feedback="bandit", rounds=1500)
    assert (played.weights @ played.rows > 0.7).all()


@pytest.mark.parametrize("learner", ["tuner", rl.Tuner, True, False])
def test_tuners_defect_whichever_way_they_face(learner):
    seeds = iter(range(2))

    def make(space):
        return rl.Tuner(space, maximize=learner, seed=next(seeds))

    chosen = make if isinstance(learner, bool) else learner
    played, _ = play(DILEMMA, chosen, feedback="bandit", rounds=300)
    assert (played.weights @ played.rows > 0.8).all()


def test_solve_gives_the_learners_regrets():
    found = rl.solve(THREE, learner="hedge", rounds=40)
    assert [each.swap / found.rounds for each in found.regrets] == pytest.approx(found.check.gaps)
    assert found.to_dict()["regrets"][2]["internal"] == found.regrets[2].internal
    raced = rl.solve(THREE)
    assert (raced.rounds, raced.regrets, raced.to_dict()["regrets"]) == (None, None, None)


class Stubborn:
    def __init__(self, action):
        self.action, self.told = action, []

    def ask(self):
        return SimpleNamespace(id=len(self.told), x=self.action)

    def tell(self, id, value):
        self.told.append(value)


def test_any_object_with_ask_and_tell_is_told_its_own_loss():
    players = [Stubborn(0), Stubborn(1)]
    queue = iter(players)
    played, _ = play(DILEMMA, lambda space: next(queue), feedback="bandit", rounds=3)
    assert [each.told for each in players] == [[1.0] * 3, [0.0] * 3]
    assert [each.swap for each in played.regrets] == pytest.approx([0.6, 0.0])


def test_a_long_run_keeps_a_bounded_joint_and_no_transcript(monkeypatch):
    whole, _ = play(COURNOT, "uniform", rounds=500)
    monkeypatch.setattr(matches, "MOST_PROFILES", 100)
    monkeypatch.setattr(matches, "_MOST_KEPT", 10_000)
    thin, _ = play(COURNOT, "uniform", rounds=500)
    assert len(thin.rows) <= 100 < len(whole.rows)
    assert thin.weights @ thin.rows == pytest.approx(whole.weights @ whole.rows, abs=0.08)
    assert thin.regrets is None


def test_each_way_to_stop():
    played, found = play(DILEMMA, "Swap", gap=0.01)
    assert (played.status, found.gap <= 0.01, played.rounds < 2000) == ("solved", True, True)
    assert play(DILEMMA, "uniform", gap=0.01, rounds=20)[0].status == "stalled"
    late = play_learners(DILEMMA, "Swap", Clock(limit=0))
    assert (late.status, late.rounds) == ("time limit", 1)

    def interrupt(gap):
        raise KeyboardInterrupt

    stopped = play_learners(DILEMMA, "Hedge", Clock(progress=interrupt), gap=1e-9)
    assert (stopped.status, stopped.rounds) == ("interrupted", 16)


SHARED = rl.Swap(rl.Finite(2))


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        ("oracle", {}, "choose from Swap"),
        ("Swap", {"feedback": "half"}, "feedback must be"),
        ("Swap", {"feedback": "bandit"}, "ask and tell"),
        ("Swap", {"rounds": 0}, "at least 1"),
        ("Swap", {"rounds": 10**9}, "past the limit"),
        ("Tuner", {}, "Set feedback to 'bandit'"),
        ("CEPoM", {}, "needs an Interval"),
        (lambda space: SHARED, {}, "returned twice"),
        (lambda space: rl.Swap(rl.Finite(3)), {}, "was given a learner on"),
        (lambda space: Stubborn(0), {}, "needs a Learner"),
        (lambda space: Stubborn(2), {"feedback": "bandit"}, "is not in"),
    ],
)
def test_bad_input(learner, options, message):
    with pytest.raises(rl.InputError, match=message):
        play(DILEMMA, learner, **options)
