"""`mix` against river's `EWARegressor` for speed, and against MLpol for accuracy.

Speed is the least CPU time of a few alternating runs on uniform random forecasts, input checks
included. River's experts each return one feature, and it predicts and learns each row. The two load
tables were looked at while designing the default; the odds and the generated kinds here were not.
"""

import time

import numpy as np
import pandas as pd
from harness import SHARED_DATA, Row
from river import base, ensemble

import regretless as rl

FOLDER = SHARED_DATA / "forecasts"


class Column(base.Regressor):
    def __init__(self, index):
        self.index = index

    def learn_one(self, x, y):
        pass

    def predict_one(self, x):
        return x[self.index]


def speed(experts, length, target):
    rng = np.random.default_rng(0)
    forecasts, outcomes = rng.random((length, experts)), rng.random(length)
    records = [dict(enumerate(row)) for row in forecasts[: length // 20].tolist()]
    ours = theirs = np.inf
    for _ in range(7):
        peer, start = ensemble.EWARegressor([*map(Column, range(experts))]), time.process_time()
        for record, outcome in zip(records, outcomes[: len(records)].tolist(), strict=True):
            peer.predict_one(record)
            peer.learn_one(record, outcome)
        middle = time.process_time()
        rl.mix(forecasts, outcomes)
        theirs = min(theirs, (middle - start) / len(records))
        ours = min(ours, (time.process_time() - middle) / length)
    detail = f"{1 / ours:,.0f} against {1 / theirs:,.0f} rows/s"
    return Row(f"`mix`, {experts:,} experts: times river", theirs / ours, None, target, detail)


def against_mlpol(forecasts, outcomes, **options):
    both = (rl.mix(forecasts, outcomes, learner=name, **options) for name in ("default", "mlpol"))
    ours, theirs = (mixture.total_loss if options else mixture.rmse for mixture in both)
    return ours / theirs


def home_wins(name):
    table = pd.read_csv(FOLDER / f"{name}.csv", encoding="latin1")
    books = [c[:-1] for c in table if c[-1] == "H" and f"{c[:-1]}D" in table and c[:2] != "Bb"]
    odds = np.stack([table[[book + side for side in "HDA"]].to_numpy(float) for book in books], 1)
    return 1 / odds[:, :, 0] / (1 / odds).sum(axis=2), table["FTR"] == "H"


def generated(kind, seed, length, experts):
    rng, t = np.random.default_rng(seed), np.arange(length)[:, None]
    truth = 100 + 10 * np.sin(t / 9)
    errors = rng.normal(size=(length, experts)) * rng.uniform(0.5, 3, experts)
    if kind == "seasonal":
        errors += 3 * np.sin(t / 30 + rng.uniform(0, 7, experts))
    elif kind == "correlated":
        errors += 3 * rng.normal(size=(length, 2)) @ rng.normal(size=(2, experts))
    elif kind == "outliers":
        errors *= np.where(rng.random(errors.shape) < 0.01, 20, 1)
    else:
        errors[:, 1:][rng.random((length, experts - 1)) < 0.3] = np.nan
    return truth + errors, truth[:, 0] + rng.normal(size=length)


def rows():
    yield speed(10, 50_000, 20)
    yield speed(1_000, 2_000, 10)
    if FOLDER.is_dir():
        for name, target in (("weekly_load", 1450), ("regional_load", 1050)):
            table = pd.read_csv(FOLDER / f"{name}.csv").select_dtypes("number")
            data = table.drop(columns="load"), table["load"]
            detail = f"MLpol: {rl.mix(*data, learner='mlpol').rmse:.1f}"
            yield Row(f"{name}.csv: RMSE", rl.mix(*data).rmse, at_most=target, detail=detail)
        for name in ("epl0405", "epl0708"):
            worst = max(against_mlpol(*home_wins(name), loss=loss) for loss in ("log", "brier"))
            yield Row(f"{name}.csv: log or Brier loss over MLpol's", worst, at_most=1.01)
    losses = {}, {"loss": "percentage"}, {"loss": "absolute"}, {"loss": "pinball", "quantile": 0.8}
    sizes = (200, 4), (1000, 12), (500, 50), (300, 200)
    for kind in ("seasonal", "correlated", "outliers", "sleeping"):
        tables = [generated(kind, seed, *size) for seed in range(3) for size in sizes]
        ratios = [against_mlpol(*table, **loss) for table in tables for loss in losses]
        detail = f"mean {np.mean(ratios):.3f} of {len(ratios)}"
        yield Row(f"Generated, {kind}: worst error over MLpol's", max(ratios), 1.01, detail=detail)
