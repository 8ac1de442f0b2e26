"""Inputs that break similar tools, each with its right answer, through the public names alone."""

import json
import pickle
import sys

import numpy as np
import pytest

import regretless as rl
from regretless._cli.main import main

UNIT = rl.Interval(0, 1)
CHICKEN = np.array([[[6, 2], [7, 0]], [[6, 7], [2, 0]]], dtype=float)
UNITS = [(1e-9, 0), (1e9, 0), (1, -1), (1, 1e6)]


def joint(game, **options):
    """A finite game's equilibrium as a table, once the checker has agreed with it."""
    found, table = rl.solve(game, **options), np.zeros(game.payoffs.shape[1:])
    np.add.at(table, tuple(found.profiles.T), found.weights)
    assert found.status == "solved"
    assert rl.check(game, table).gap <= 1e-4
    return table


def nfg(folder, text):
    (folder / "game.nfg").write_text(text)
    return rl.read_nfg(folder / "game.nfg")


def drive(tuner, rounds):
    """The values asked for, when each earns itself."""
    values = []
    for _ in range(rounds):
        decision = tuner.ask()
        tuner.tell(decision.id, decision.x)
        values.append(decision.x)
    return values


@pytest.mark.parametrize("make", [rl.Swap, rl.Hedge, rl.QuantileHedge])
def test_weights_overflow_on_a_long_run(make):
    run = rl.replay(make(rl.Finite(2)), np.tile([0.0, 1.0], (100_000, 1)))
    assert np.all(run.round_losses[1000:] < 1e-6)


@pytest.mark.parametrize(("scale", "shift"), UNITS)
def test_result_depends_on_units(scale, shift):
    losses = np.random.default_rng(0).random((50, 3))
    plain, other = rl.Swap(rl.Finite(3)), rl.Swap(rl.Finite(3))
    rl.replay(plain, losses)
    rl.replay(other, losses * scale + shift)
    assert other.strategy().probabilities == pytest.approx(plain.strategy().probabilities, abs=1e-6)
    best = joint(rl.Game(CHICKEN * scale + shift), objective="welfare")
    assert best.ravel() == pytest.approx([0.5, 0.25, 0.25, 0], abs=1e-7)


def test_loss_outside_a_declared_range():
    learner = rl.Hedge(rl.Finite(2))
    learner.update([0, 1])
    before = learner.strategy().probabilities.tolist()
    with pytest.raises(rl.InputError, match="loss_range"):
        learner.update([20_000, 0])
    assert (learner.rounds, learner.strategy().probabilities.tolist()) == (1, before)


@pytest.mark.parametrize("outcome", [np.nan, np.inf])
def test_nan_or_infinite_outcome(outcome):
    tuner = rl.Tuner(UNIT)
    decision = tuner.ask()
    with pytest.raises(rl.InputError):
        tuner.tell(decision.id, outcome)
    assert tuner.n_open == 1
    tuner.fail(decision.id)
    assert (tuner.n_open, tuner.n_told) == (0, 0)


def test_resume_repeats_itself(tmp_path):
    with rl.Tuner(UNIT, store=tmp_path / "tuner.db") as tuner:
        first = drive(tuner, 3)
    with rl.Tuner(UNIT, store=tmp_path / "tuner.db") as tuner:
        assert first + drive(tuner, 3) == drive(rl.Tuner(UNIT, seed=tuner.seed), 6)


def test_late_feedback(tmp_path):
    store, log = tmp_path / "tuner.db", tmp_path / "log.csv"
    with rl.Tuner(UNIT, store=store) as tuner:
        drive(tuner, 10)  # so that the propensities differ
        asks = [tuner.ask() for _ in range(3)]
        for k in (2, 0, 1):
            tuner.tell(asks[k].id, k)
    assert len({ask.x for ask in asks}) == 3
    assert main(["status", str(store), "--export", str(log)]) == 0
    rows = {int(row["id"]): row for row in np.genfromtxt(log, delimiter=",", names=True)}
    for k, ask in enumerate(asks):
        credited = rows[ask.id]["outcome"], rows[ask.id]["propensity"]
        assert credited == pytest.approx((k, ask.propensity))


def test_repeated_or_unknown_id():
    tuner = rl.Tuner(UNIT)
    told = tuner.ask().id
    tuner.tell(told, 1)
    tuner.tell(told, 1)
    for bad in (told, told + 1):
        with pytest.raises(rl.InputError):
            tuner.tell(bad, 2)
    assert tuner.n_told == 1


@pytest.mark.slow
def test_slows_with_history(monkeypatch):
    """Python's calls and the size of the state stand in for time, which tests cannot measure.

    Work inside NumPy or Numba makes no calls, but it can only grow if the state does.
    """
    # Reports are remembered up to a limit, which is lowered so that both readings are past it.
    monkeypatch.setattr("regretless._decisions.open_asks.MAX_REMEMBERED_TELLS", 100)

    def calls_and_bytes():
        events, usual = [], sys.getprofile()
        sys.setprofile(lambda *_: events.append(None))
        try:
            drive(tuner, 1000)
        finally:
            sys.setprofile(usual)
        return np.array([len(events), len(pickle.dumps(tuner))])

    tuner = rl.Tuner(UNIT, seed=0)
    drive(tuner, 4000)
    early = calls_and_bytes()
    drive(tuner, 94_000)
    assert (calls_and_bytes() < 1.5 * early).all()


@pytest.mark.parametrize(("loss", "best"), [(lambda x: np.abs(x - 0.1), 0.1), (lambda x: -x, 1)])
def test_optimum_at_an_edge(loss, best):
    learner = rl.Swap(UNIT)
    rl.replay(learner, [loss] * 300)
    assert learner.recommend() == pytest.approx(best, abs=1e-6)
    assert learner.strategy().quantile(0.5) == pytest.approx(best, abs=1e-6)


def test_one_action_or_none():
    run = rl.replay(rl.Swap(rl.Finite(1)), [[3.0], [-1.0]])
    assert (run.total_loss, run.regret.external, run.regret.swap) == (2, 0, 0)
    with pytest.raises(rl.InputError, match="below its high end"):
        rl.Swap(rl.Interval(1, 1))


def test_one_missing_forecast():
    forecasts = np.random.default_rng(0).random((10, 3))
    forecasts[5, 1] = np.nan
    mixture = rl.mix(forecasts, np.full(10, 0.5))
    assert mixture.weights[5, 1] == 0
    assert mixture.weights[5].sum() == pytest.approx(1)
    assert np.isfinite(mixture.predictions).all()


def test_unnormalised_start():
    predictions = rl.mix([[100, 110]] * 20, [200] * 20).predictions
    assert 100 <= predictions.min() <= predictions.max() <= 110


@pytest.mark.parametrize("learner", ["default", "continuous-hedge", "continuous-quantile"])
def test_equal_timestamps(learner, tmp_path, capsys):
    table = tmp_path / "table.csv"
    table.write_text("day,a,b,y\n2024-01-01,1,3,2\n2024-01-01,2,4,2\n2024-01-02,1,5,1\n")
    flags = ["--outcome", "y", "--time", "day", "--learner", learner, "--json"]
    assert main(["mix", str(table), *flags]) == 0
    assert json.loads(capsys.readouterr().out)["rounds"] == 3


def test_unequal_action_counts():
    own = np.array([[1, -1, 2], [-1, 1, 2]])
    assert joint(rl.Game([own, -own])) == pytest.approx(np.array([[0.25, 0.25, 0]] * 2), abs=1e-3)


def test_second_player_transposed():
    own = np.array([[3, 0], [5, 1]])
    assert joint(rl.Game([own, own.T]))[1, 1] > 0.999


@pytest.mark.parametrize("objective", [None, "welfare"])
def test_degenerate_game(objective):
    for game in (
        rl.Game(np.zeros((2, 3, 3))),
        rl.Game(CHICKEN.repeat(2, axis=1).repeat(3, axis=2)),
        rl.games.all_pay(points=11),
        rl.Game(lambda x, y: (0, 0), [UNIT, UNIT]),
    ):
        found = rl.solve(game, objective=objective)
        assert found.status == "solved"
        assert rl.check(game, found.profiles, found.weights).gap < 1e-9


def test_solver_fails_in_silence():
    game = rl.Game(np.random.default_rng(0).random((2, 80, 80)))
    found = rl.solve(game, gap=1e-9, objective="worst-welfare", time_limit=1e-6)
    assert (found.status, found.optimal_over) == ("time limit", None)
    assert found.gap == pytest.approx(rl.check(game, found.profiles, found.weights).gap)


@pytest.mark.parametrize("count", [7, 9])
def test_wrong_payoff_count(count, tmp_path):
    with pytest.raises(rl.InputError, match=rf"(?=.* 8\b)(?=.* {count}\b)"):
        nfg(tmp_path, 'NFG 1 R "" { "" "" } { 2 2 }' + " 1" * count)


def test_valid_nfg_refused(tmp_path):
    text = 'NFG 1 D "" { "" "" } { { "a" "b" } { "c" } } { { "" 1/2, -3/4 } } 1 0'
    assert nfg(tmp_path, text).payoffs.tolist() == [[[0.5], [0]], [[-0.75], [0]]]


def test_optimum_on_a_tie():
    result = rl.tune(rl.problems.posted_price([19.99, 19.99, 19.99, 5]))
    assert result.best_fixed.action == result.recommendation == 19.99
    assert result.best_fixed.total == pytest.approx(59.97, rel=1e-15)


def test_one_bidder_bids_twice():
    assert rl.problems.reserve_price([1, 1, 1], [10, 12, 7], ["a", "a", "b"])[0](0) == -7
