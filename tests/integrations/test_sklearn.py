import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import regretless as rl
from regretless.integrations.sklearn import CalibratedClassifier, IntervalRegressor

IN_ORDER = "the rows of one call are taken as the next in time"


def data(seed, rows=3000):
    """Five near copies of one feature, which naive Bayes counts five times."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=rows)
    return signal[:, None] + rng.normal(0, 0.1, (rows, 5)), signal + rng.normal(size=rows)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_s_own_checks():
    check_estimator(IntervalRegressor(Ridge(), cv=2))
    check_estimator(
        CalibratedClassifier(LogisticRegression(), cv=2),
        expected_failed_checks={
            "check_methods_sample_order_invariance": IN_ORDER,
            "check_methods_subset_invariance": IN_ORDER,
        },
    )


def test_naive_bayes_is_repaired_even_if_its_rows_are_sorted_by_class():
    for seed in range(3):
        (x, y), (later, truth) = data(seed), data(seed + 10)
        order, names = np.argsort(y > 0, kind="stable"), np.array(["no", "yes"])
        x, y = pd.DataFrame(x[order]).add_prefix("x"), names[1 * (y[order] > 0)]
        later, truth = pd.DataFrame(later).add_prefix("x"), names[1 * (truth > 0)]
        model = make_pipeline(StandardScaler(), CalibratedClassifier(GaussianNB())).fit(x, y)
        best = log_loss(truth, LogisticRegression().fit(x, y).predict_proba(later))
        assert log_loss(truth, model.predict_proba(later)) < best + 0.01
        assert log_loss(truth, GaussianNB().fit(x, y).predict_proba(later)) > best + 0.3
        assert set(model.predict(later)) == {"no", "yes"}


def test_bands_cover_a_test_set_larger_than_the_training_set():
    covered = []
    for seed in range(8):
        later, truth = data(seed + 10)
        model = IntervalRegressor(Ridge(), 0.8).fit(*data(seed, 600))
        low, high = model.predict_interval(later).T
        covered.append(((low <= truth) & (truth <= high)).mean())
    assert np.mean(covered) == pytest.approx(0.8, abs=0.025)


def test_batches_in_time_give_the_numbers_of_the_batch_forms():
    x, y = data(0, 200)
    bayes, ridge = GaussianNB().fit(x, y > 0), Ridge().fit(x, y)
    chances = rl.calibrate(bayes.predict_proba(x)[:, 1], y > 0, times=np.arange(200) // 20)
    bands = rl.intervals(ridge.predict(x), y, times=np.arange(200) // 20)
    classifier = CalibratedClassifier(FrozenEstimator(bayes))
    regressor = IntervalRegressor(FrozenEstimator(ridge))
    for rows in np.arange(200).reshape(-1, 20):
        if rows[0]:
            found = classifier.predict_proba(x[rows])[:, 1]
            assert found == pytest.approx(chances.probabilities[rows])
            assert regressor.predict_interval(x[rows])[:, 1] == pytest.approx(bands.high[rows])
        classifier.partial_fit(x[rows], y[rows] > 0)
        regressor.partial_fit(x[rows], y[rows])
    assert bayes.class_count_.sum() == 200


def test_a_model_that_learns_online_goes_on_learning():
    x, y = data(0, 100)
    model = CalibratedClassifier(GaussianNB()).partial_fit(x, y > 0, classes=[False, True])
    assert model.stream_.rows == 0
    model.partial_fit(x, y > 0)
    assert (model.stream_.rows, model.estimator_.class_count_.sum()) == (100, 200)


def test_a_bad_batch_changes_nothing():
    x, y = data(0, 100)
    classifier = CalibratedClassifier(GaussianNB()).fit(x, 1 * (y > 0))
    regressor = IntervalRegressor(Ridge(), low=-50).fit(x, y)
    for model, bad in (classifier, [0, 1, 2]), (regressor, [0, 1, -99]), (regressor, [0, 1]):
        with pytest.raises(ValueError, match=r"binary|must lie in|inconsistent"):
            model.partial_fit(x[:3], bad)
        assert model.stream_.rows == 100
