"""`mix` against river's `EWARegressor` for speed, and against MLpol for accuracy.

Speed is the least CPU time of a few alternating runs on uniform random forecasts, input checks
included. River's experts each return one feature, and it predicts and learns each row.

The two load tables and the generated kinds marked "seen" were looked at while designing the
default. The odds, and the kinds marked "held out", played no part in choosing its form or its
constants. A generated row is the worst ratio of total losses, over seeds, sizes, four losses and
delays of 0 and 5 rows; the square loss is compared as it is, not by its root.
"""

import time

import numpy as np
import pandas as pd
from harness import SHARED_DATA, Row
from river import base, ensemble

import regretless as rl

FOLDER = SHARED_DATA / "forecasts"
SEEN = "seasonal", "correlated", "outliers", "sleeping", "switching", "outcomes near zero"
HELD_OUT = (
    *("one far better", "one absurd", "heavy tails", "late joiners", "outcome spikes"),
    *("growing errors", "drifting bias", "duplicates", "rounded", "skewed outcomes", "counts"),
)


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
    name = f"`mix`, {experts:,} experts, {length:,} rows: times river"
    return Row(name, theirs / ours, None, target, detail)


def against_mlpol(forecasts, outcomes, **options):
    both = (rl.mix(forecasts, outcomes, learner=name, **options) for name in ("default", "mlpol"))
    ours, theirs = (mixture.total_loss for mixture in both)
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
    noise = rng.normal(size=length)
    if kind == "seasonal":
        errors += 3 * np.sin(t / 30 + rng.uniform(0, 7, experts))
    elif kind == "correlated":
        errors += 3 * rng.normal(size=(length, 2)) @ rng.normal(size=(2, experts))
    elif kind == "outliers":
        errors *= np.where(rng.random(errors.shape) < 0.01, 20, 1)
    elif kind == "sleeping":
        errors[:, 1:][rng.random((length, experts - 1)) < 0.3] = np.nan
    elif kind == "switching":
        errors += 5 * (t // 100 % experts != np.arange(experts))
    elif kind == "one far better":
        errors[:, 1:] *= 30
    elif kind == "one absurd":
        errors[:, -1] += 1e9
    elif kind == "heavy tails":
        errors *= rng.standard_t(1.5, errors.shape)
    elif kind == "late joiners":
        errors[:, 1:][t < rng.integers(length, size=experts - 1)] = np.nan
    elif kind == "outcome spikes":
        noise *= np.where(rng.random(length) < 0.01, 30, 1)
    elif kind == "growing errors":
        errors *= np.exp(5 * t / length)
    elif kind == "drifting bias":
        errors += 0.3 * rng.normal(size=errors.shape).cumsum(axis=0)
    elif kind == "duplicates":
        errors[:, 2:] = errors[:, :1]
    elif kind == "outcomes near zero":
        truth = truth - 100
    elif kind == "skewed outcomes":
        return truth * np.exp(errors / 4), truth[:, 0] * np.exp(noise)
    elif kind == "counts":
        return truth / 20 + errors, 1.0 + rng.poisson(truth[:, 0] / 25)
    digits = 0 if kind == "rounded" else 12
    return (truth + errors).round(digits), (truth[:, 0] + noise).round(digits)


def rows():
    for length in (5_000, 20_000, 50_000):
        yield speed(10, length, 20)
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
    options = [{**loss, "delay": delay} for loss in losses for delay in (0, 5)]
    sizes = (10, 3), (40, 6), (200, 4), (1000, 12), (500, 50), (300, 200)
    for kind in SEEN + HELD_OUT:
        tables = [generated(kind, seed, *size) for seed in range(100, 105) for size in sizes]
        ratios = [against_mlpol(*table, **each) for table in tables for each in options]
        name = f"Generated, {kind} ({'seen' if kind in SEEN else 'held out'}): loss over MLpol's"
        detail = f"worst {max(ratios):.4f} and mean {np.mean(ratios):.3f} of {len(ratios)}"
        yield Row(name, max(ratios), at_most=1.01, detail=detail)
