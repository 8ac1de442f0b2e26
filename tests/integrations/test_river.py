import numpy as np
import pytest
from river import checks, evaluate, linear_model, metrics, naive_bayes

import regretless as rl
from regretless.integrations.river import CalibratedClassifier, IntervalRegressor

RNG = np.random.default_rng(0)
SIGNAL = RNG.normal(size=1000)
X = [dict(enumerate(row)) for row in (SIGNAL[:, None] + RNG.normal(0, 0.1, (1000, 5))).tolist()]
Y = SIGNAL + RNG.normal(size=1000)


@pytest.mark.parametrize("adapter", [CalibratedClassifier, IntervalRegressor])
def test_river_s_own_checks(adapter):
    checks.check_estimator(adapter(**next(adapter._unit_test_params())))


def test_it_repairs_naive_bayes_as_calibrate_does():
    rows, bare, given = list(zip(X, Y > 0, strict=True)), naive_bayes.GaussianNB(), []
    for x, y in rows:
        given.append(bare.predict_proba_one(x).get(True, 0.0) if given else 0.5)
        bare.learn_one(x, y)
    wanted, model = rl.calibrate(given, Y > 0), CalibratedClassifier(naive_bayes.GaussianNB())
    loss = evaluate.progressive_val_score(rows, model, metrics.LogLoss()).get()
    assert loss == pytest.approx(wanted.after.log_loss, abs=0.002)
    assert loss < wanted.before.log_loss - 0.3
    assert model.stream.peek(0.9) == pytest.approx(
        rl.calibrate([*given, 0.9], [*(Y > 0), None]).probabilities[-1]
    )


def test_its_bands_are_those_of_intervals():
    model, points, bands = IntervalRegressor(linear_model.LinearRegression(), 0.8), [], []
    for x, y in zip(X, Y, strict=True):
        points.append(model.predict_one(x))
        bands.append(model.predict_one(x, with_interval=True))
        model.learn_one(x, y)
    wanted = rl.intervals(points, Y, 0.8)
    assert [[band.lower, band.upper] for band in bands] == np.c_[wanted.low, wanted.high].tolist()


def test_a_bad_outcome_changes_nothing():
    classifier = CalibratedClassifier(linear_model.LogisticRegression())
    regressor = IntervalRegressor(linear_model.LinearRegression(), low=0)
    for model, bad in (classifier, "spam"), (regressor, -1):
        with pytest.raises(rl.InputError):
            model.learn_one(X[0], bad)
        assert (model.stream.rows, model._wrapped_model.weights) == (0, {})
