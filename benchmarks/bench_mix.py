"""Speed against river's `EWARegressor`, which has no batch call, so only `Mixer` is like for like.
Accuracy is against the published MLpol rule. A generated row pools seeds, sizes, four losses and
two delays. Recovery is the RMSE from 50 rows after a wild cell, over that of the clean table; our
screen finds and names such cells."""

# Speed is the least CPU time of a few alternating runs on uniform random forecasts, input checks
# included. River's experts each return one feature, and it is called to predict and to learn each
# row.
#
# Seen tables were looked at while designing the default or its screen. Those held out played no
# part in choosing the form or the constants of either. MLpol here has no screen. The delays are 0
# and 5 rows, and the square loss is compared as it is, not by its root. The default is built to
# lose at most 0.9% more than MLpol behind the same screen, so a worst case near 1.009 restates that
# allowance. One beyond it is mostly a table with outliers, on which the screen helps some runs and
# hurts others.
#
# The wild cell is 0.001, 99999 or -1e9, in row 0, 5, 20 or 100, under the same losses and delays. A
# stuck expert is an added column that holds that value from that row on.

import itertools
import time

import numpy as np
import pandas as pd
from harness import SHARED_DATA, Row, worst_of
from river import base, ensemble

import regretless as rl

FOLDER = SHARED_DATA / "forecasts"
SEEN = (
    *("seasonal", "correlated", "outliers", "sleeping", "switching", "outcomes near zero"),
    "one far better",
)
HELD_OUT = (
    *("one absurd", "heavy tails", "late joiners", "outcome spikes"),
    *("growing errors", "drifting bias", "duplicates", "rounded", "skewed outcomes", "counts"),
)
LOSSES = {}, {"loss": "percentage"}, {"loss": "absolute"}, {"loss": "pinball", "quantile": 0.8}
FAULTS = "one wild forecast", "a stuck expert", "one wild outcome"
OPTIONS = [{**loss, "delay": delay} for loss in LOSSES for delay in (0, 5)]


class Column(base.Regressor):
    def __init__(self, index):
        self.index = index

    def learn_one(self, x, y):
        pass

    def predict_one(self, x):
        return x[self.index]


def speed(experts, length, batch_target):
    rng = np.random.default_rng(0)
    forecasts, outcomes = rng.random((length, experts)), rng.random(length)
    lists, truths = forecasts[: length // 20].tolist(), outcomes[: length // 20].tolist()
    records = [dict(enumerate(row)) for row in lists]

    def river():
        peer = ensemble.EWARegressor([*map(Column, range(experts))])
        for record, outcome in zip(records, truths, strict=True):
            peer.predict_one(record)
            peer.learn_one(record, outcome)
        return len(records)

    def calls():
        mixer = rl.Mixer(experts)
        for row, outcome in zip(lists, truths, strict=True):
            mixer.predict(row)
            mixer.update(outcome)
        return len(lists)

    def batch():
        return len(rl.mix(forecasts, outcomes).predictions)

    rates = dict.fromkeys((river, calls, batch), 0.0)
    for _, work in itertools.product(range(7), rates):
        start = time.process_time()
        rates[work] = max(rates[work], work() / (time.process_time() - start))
    for work, name, target in (
        (calls, "`Mixer`, a call a round", 2),
        (batch, f"`mix`, one batch of {length:,} rows", batch_target),
    ):
        detail = f"{rates[work]:,.0f} against {rates[river]:,.0f} rows/s"
        name = f"{name}, {experts:,} experts: times as fast as river"
        check = experts > 10 and work is batch
        yield Row(name, rates[work] / rates[river], None, target, detail, check)


def mlpol(forecasts, outcomes, **options):
    return rl.mix(forecasts, outcomes, learner="mlpol", screen=False, **options)


def against_mlpol(*table, **options):
    return rl.mix(*table, **options).total_loss / mlpol(*table, **options).total_loss


def spread(ratios):
    worst = np.sort(ratios)[-len(ratios) // 10 :]
    return f"worst tenth {worst.mean():.3f}, worst {worst[-1]:.3f}, of {len(ratios):,}"


def numbers(name, outcome):
    table = pd.read_csv(FOLDER / f"{name}.csv").select_dtypes("number")
    return table.drop(columns=outcome), table[outcome]


def air_passengers():
    """Four models' forecasts of the next month."""
    table = pd.read_csv(FOLDER / "cross_validation.csv").groupby("cutoff").first()
    return table.drop(columns=["unique_id", "ds", "y"]), table["y"]


def covid_hub():
    """A table for each country, target and horizon, with a column a model."""
    table = pd.read_csv(FOLDER / "hub_point.csv").dropna()
    for _, series in table.groupby(["location", "target_type", "horizon"]):
        wide = series.pivot_table("predicted", ["target_end_date", "observed"], "model")
        yield wide, wide.index.get_level_values("observed")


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


def recovery(forecasts, outcomes, fault, **options):
    """A ratio of errors, and whether the cell was named, for each row and value."""
    clean = rl.mix(forecasts, outcomes, **options).predictions - outcomes
    for row, value in itertools.product((0, 5, 20, 100), (1e-3, 99999, -1e9)):
        x, y = forecasts.copy(), outcomes.copy()
        if fault == "a stuck expert":
            x = np.c_[x, np.where(np.arange(len(y)) < row, np.nan, value)]
        else:
            (y if fault == "one wild outcome" else x[:, 0])[row] = value
        mixture = rl.mix(x, y, **options)
        dirty, named = mixture.predictions - outcomes, any(c.row == row for c in mixture.wild)
        yield np.linalg.norm(dirty[row + 50 :]) / np.linalg.norm(clean[row + 50 :]), named


def real_rows():
    for name, target in (("weekly_load", 1450), ("regional_load", 1050)):
        table = numbers(name, "load")
        detail = f"MLpol: {mlpol(*table).rmse:.1f}"
        yield Row(f"{name}.csv (seen): RMSE", rl.mix(*table).rmse, at_most=target, detail=detail)
    table = air_passengers()
    name = "cross_validation.csv, a month ahead (held out): RMSE"
    yield Row(name, rl.mix(*table).rmse, detail=f"MLpol: {mlpol(*table).rmse:.1f}")
    ratios = [against_mlpol(*table) for table in covid_hub()]
    name = "hub_point.csv, short weekly series (held out): mean square loss over MLpol's"
    yield Row(name, np.mean(ratios), detail=spread(ratios))
    seasons = [home_wins(name) for name in ("epl0405", "epl0708")]
    ratios = [against_mlpol(*table, loss=loss) for table in seasons for loss in ("log", "brier")]
    name = "Bookmakers' odds, two seasons (held out): mean log or Brier loss over MLpol's"
    yield Row(name, np.mean(ratios), detail=f"worst {max(ratios):.4f}")


def rows():
    yield from speed(10, 20_000, 20)
    yield from speed(1_000, 2_000, 10)
    if FOLDER.is_dir():
        yield from real_rows()
    sizes = (10, 3), (40, 6), (200, 4), (1000, 12), (500, 50), (300, 200)
    for mark, kinds in (("seen", SEEN), ("held out", HELD_OUT)):
        ratios = {}
        for kind in kinds:
            tables = [generated(kind, seed, *size) for seed in range(100, 105) for size in sizes]
            ratios[kind] = [against_mlpol(*table, **each) for table in tables for each in OPTIONS]
        means = {kind: np.mean(each) for kind, each in ratios.items()}
        best, worst = min(means, key=means.get), max(means, key=means.get)
        detail = (
            f"{spread(np.ravel([*ratios.values()]))}; by kind, from {means[best]:.3f} ({best}) "
            f"to {means[worst]:.3f} ({worst})"
        )
        name = f"Generated, {len(kinds)} kinds ({mark}): mean loss over MLpol's"
        yield Row(name, np.mean([*means.values()]), at_most=1, detail=detail)
    kinds = "growing errors", "late joiners", "drifting bias", "duplicates", "rounded"
    tables = [generated(kind, seed, 400, n) for kind in kinds for seed, n in enumerate((2, 4, 12))]
    recoveries = []
    for fault in FAULTS:
        runs = [run for t in tables for each in OPTIONS for run in recovery(*t, fault, **each)]
        ratios, named = np.array(runs).T
        plain = [ratio for table in tables for ratio, _ in recovery(*table, fault, screen=False)]
        detail = (
            f"{spread(ratios)}; {np.mean(ratios > 1.2):.1%} above 1.2; {named.mean():.0%} named; "
            f"with no screen, the square loss has {np.mean(np.array(plain) > 1.2):.0%} above 1.2"
        )
        recoveries.append(Row(fault, ratios.mean(), at_most=1.2, detail=detail))
    yield from worst_of(f"Recovery on {len(kinds)} held-out kinds", recoveries)
    tables = [generated("one far better", seed, 400, n) for seed, n in enumerate((2, 4, 12))]
    cases = itertools.product(tables, FAULTS, OPTIONS)
    ratios = np.array([run[0] for t, fault, each in cases for run in recovery(*t, fault, **each)])
    # A cell that is no further out than the poor experts' errors passes the screen.
    detail = f"{spread(ratios)}; {np.mean(ratios > 1.2):.1%} above 1.2"
    name = "Recovery where all but one expert are 30 times worse (seen)"
    yield Row(name, ratios.mean(), at_most=1.2, detail=detail)
