"""What docs/internals/mixing.md promises, on hostile tables and against adaptive opponents."""

import copy

import numpy as np
import pytest

import regretless as rl
from regretless._forecast.mixing import scoring
from regretless._forecast.mixing.engine import LEARNERS
from regretless._forecast.mixing.losses import Loss

LOSSES = ["square", "absolute", "percentage", "pinball", "log", "brier"]
every_learner = pytest.mark.parametrize("learner", LEARNERS)


def options_for(loss):
    return {"loss": loss, "quantile": 0.9 if loss == "pinball" else None}


def assert_near_mlpol(forecasts, outcomes, factor, **options):
    ours, theirs = (
        np.nancumsum(rl.mix(forecasts, outcomes, learner=learner, **options).losses)
        for learner in ("default", "mlpol")
    )
    assert (ours <= factor * theirs).all()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("delay", [0, 4])
def test_outliers_leave_the_default_near_mlpol_at_every_row(loss, delay):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        errors = rng.normal(size=(200, 4)) * rng.uniform(0.5, 3, 4)
        x = 100 + errors * np.where(rng.random(errors.shape) < 0.01, 20, 1)
        x[:, 1:][rng.random((200, 3)) < 0.1 * (seed % 2)] = np.nan
        y = 100 + rng.normal(size=200)
        if loss in ("log", "brier"):
            x, y = (x / 10 - 9.5).clip(0, 1), 1.0 * (y > 100)
        y[::17] = np.nan
        assert_near_mlpol(x, y, 1.01, delay=delay, **options_for(loss))


@pytest.mark.parametrize("loss", ["absolute", "pinball", "log"])
def test_an_opponent_cannot_overdraw_the_budget(loss):
    rng, options = np.random.default_rng(0), options_for(loss)
    ours, theirs = rl.Mixer(3, **options), rl.Mixer(3, learner="mlpol", **options)
    x, y = rng.random((400, 3)) ** 3, np.empty(400)
    for t, row in enumerate(x):
        y[t] = ours.predict(row) < theirs.predict(row)
        ours.update(y[t])
        theirs.update(y[t])
    assert_near_mlpol(x, y, 1.009 + 1e-12, **options)


@pytest.mark.parametrize("name", LOSSES)
def test_exposure_covers_every_outcome_up_to_the_extreme(name):
    loss, rng = Loss.named(name, options_for(name)["quantile"]), np.random.default_rng(0)
    for base, forecast, outcome in rng.random((300, 3)) ** 4:
        extreme = scoring.severity.py_func(loss.code[0], base, outcome)
        extra = np.diff(loss.value([base, forecast], outcome))[0]
        assert (
            extra
            <= scoring.exposure.py_func(*loss.code, base, forecast, extreme) * (1 + 1e-6) + 1e-12
        )


def test_rows_that_never_get_an_outcome_give_their_stake_back():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(300, 4)), rng.normal(size=300)
    y[100:200] = np.nan
    kept = ~np.isnan(y)
    assert rl.mix(x, y).predictions[kept] == pytest.approx(rl.mix(x[kept], y[kept]).predictions)


@pytest.mark.parametrize("learner", ["hedge", "quantile"])
@pytest.mark.parametrize("experts", [2, 3, 20])
@pytest.mark.parametrize("scales", ["steady", "growing", "shrinking", "wild", "leap"])
def test_the_bounds_hold_against_an_adaptive_opponent(learner, experts, scales):
    rng, t = np.random.default_rng(0), np.arange(120)
    powers = {"steady": 0 * t, "growing": t / 20, "shrinking": -t / 2}
    powers |= {"wild": rng.uniform(-45, 45, 120), "leap": np.where(t < 5, -95, 95)}
    for spare in (np.min, np.median):
        mixer, rows = rl.Mixer(experts, loss="losses", learner=learner), []
        for power in powers[scales]:
            weights = mixer.allocate() + 1e-12 * np.arange(experts)
            rows.append(10.0**power * (weights > spare(weights)))
            mixer.update(rows[-1])
        for length in (1, 2, 6, 7, 30, 120):
            mixture = rl.mix(rows[:length], loss="losses", learner=learner)
            regrets = mixture.total_loss - np.sort(np.sum(rows[:length], axis=0))
            for rank in (1, (experts + 1) // 2):
                if bound := mixture.bound(rank / experts):
                    assert regrets[rank - 1] <= bound.value
                else:
                    assert np.ptp(powers[scales][:length]) > 99


@every_learner
@pytest.mark.parametrize("loss", ["square", "percentage", "pinball", "log", "gains"])
@pytest.mark.parametrize("gradient", [True, False])
def test_predictions_stay_between_those_awake_at_any_scale(learner, loss, gradient):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        shape = (60, 5 if seed % 2 else 1)
        cells = rng.uniform(0.5, 1, (60, 5)) * 10.0 ** rng.choice([-99, -30, 0, 30, 99], shape)
        cells = cells.clip(0, 1) if loss == "log" else cells * rng.choice([-1, 1], (60, 5))
        x, y = cells[:, 1:], None if loss == "gains" else cells[:, 0]
        x[:, 1:][rng.random((60, 3)) < 0.3] = np.nan
        options = {"learner": learner, "gradient": gradient, **options_for(loss)}
        times = np.sort(10.0 ** rng.uniform(-99, 99, 60))
        mixture = rl.mix(x, y, delay=seed % 3, times=times, **options)
        said = mixture.predictions
        assert ((np.nanmin(x, 1) <= said) & (said <= np.nanmax(x, 1))).all()
        assert mixture.weights.min() >= 0
        assert mixture.weights.sum(axis=1) == pytest.approx(1)
        assert not mixture.weights[np.isnan(x)].any()


@every_learner
@pytest.mark.parametrize("loss", ["square", "percentage", "gains"])
@pytest.mark.parametrize("delay", [0, 3])
def test_weights_ignore_all_that_is_not_yet_known(learner, loss, delay):
    rng = np.random.default_rng(0)
    known = rng.uniform(1, 2, (60, 4)), rng.uniform(1, 2, 60), rng.random(60).cumsum()
    x, y, times = other = copy.deepcopy(known)
    x[41 - (loss == "gains") * (1 + delay) :] *= -1e6
    y[40 - delay :] *= 1e-6
    times[41:] *= 1e6
    first, second = (
        rl.mix(x, None if loss == "gains" else y, loss=loss, learner=learner, delay=delay, times=t)
        for x, y, t in (known, other)
    )
    assert (first.weights[:41] == second.weights[:41]).all()
    assert (first.weights != second.weights).any()


@pytest.mark.parametrize("absurd", [1e3, 1e9, 1e15])
def test_an_absurd_expert_does_not_blur_mlpol(absurd):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 4)), rng.normal(size=100)
    x[50:, 3], x[:50, 3] = absurd, np.nan
    assert_near_mlpol(x, y, 1.01)
    assert rl.mix(x, y).weights[-1, 3] * absurd < 10


def test_percentages_of_outcomes_near_zero_leave_the_default_near_mlpol():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        truth = 10 * np.sin(np.arange(200) / 9)
        x, y = truth[:, None] + 2 * rng.normal(size=(200, 4)), truth + rng.normal(size=200)
        assert_near_mlpol(x, y, 1.01, loss="percentage")
