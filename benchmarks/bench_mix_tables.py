"""Quantiles from `mix`, scored by their mean pinball loss, against MLpol run at each level.
Generated tables have lengths of 15, 100 and 1,000 rows. The forecast hub has 24 groups of 10 or 11
weeks, and its own ensemble is among the models. Speed is with 10 experts."""

# MLpol is the published rule, under each level's pinball loss. The score is half the weighted
# interval score. Generated tables have 4 or 10 experts, five levels and delays of 0 and 2. A group
# of the hub has three or four models. Speed is the least CPU time of a few runs.

import itertools

import numpy as np
import pandas as pd
from harness import SHARED_DATA, Row, cpu_seconds, worst_tenth
from quantile_workloads import HELD_OUT, LEVELS, SEEN, generated

import regretless as rl

FOLDER = SHARED_DATA / "forecasts"
HUB = {
    "outcome": "observed",
    "time": "target_end_date",
    "origin": "forecast_date",
    "by": ["location", "target_type"],
    "model": "model",
    "forecast": "predicted",
    "level": "quantile_level",
}
KINDS = {"point forecasts": False, "own quantiles": True}


def score(quantiles, outcomes, levels):
    errors = outcomes[:, None] - quantiles
    return np.maximum(levels * errors, (levels - 1) * errors).mean()


def compare(forecasts, outcomes, levels, delay=0):
    """Our score over MLpol's, and the share of outcomes within our outer quantiles and its own."""
    ours = rl.mix(forecasts, outcomes, quantiles=levels, delay=delay).quantiles
    options = {"loss": "pinball", "learner": "mlpol", "screen": False, "delay": delay}
    theirs = np.empty_like(ours)
    for j, level in enumerate(levels):
        table = forecasts[:, :, j] if forecasts.ndim == 3 else forecasts
        theirs[:, j] = rl.mix(table, outcomes, quantile=level, **options).predictions
    held = (np.mean((q[:, 0] <= outcomes) & (outcomes <= q[:, -1])) for q in (ours, theirs))
    return score(ours, outcomes, levels) / score(theirs, outcomes, levels), *held


def generated_rows():
    marks = {"seen": SEEN, "held out": HELD_OUT}
    for (name, own), (mark, kinds) in itertools.product(KINDS.items(), marks.items()):
        runs = {length: [] for length in (15, 100, 1000)}
        for length, kind, seed, n in itertools.product(runs, kinds, range(100, 104), (4, 10)):
            x, y = generated(kind, seed, length, n)
            runs[length] += [compare(x if own else x[:, :, 2], y, LEVELS, late) for late in (0, 2)]
        ratios = np.concatenate([*runs.values()])[:, 0]
        held = ", ".join(f"{np.mean(each, axis=0)[1]:.0%}" for each in runs.values())
        detail = (
            f"worst tenth {worst_tenth(ratios):.3f}; by length, the 90% band holds {held}; at "
            f"1,000 rows MLpol's holds {np.mean(runs[1000], axis=0)[2]:.0%}"
        )
        name = f"Generated {name} ({mark}): score over MLpol's"
        yield Row(name, ratios.mean(), at_most=1, detail=detail, check=mark == "seen")


def real_rows():
    levels = np.array([0.05, 0.1, 0.5, 0.9, 0.95])
    regional, weekly = (pd.read_csv(FOLDER / f"{each}_load.csv") for each in ("regional", "weekly"))
    points = regional.iloc[:, 1:-1].to_numpy()
    for name, x, frame in (
        ("weekly_load.csv, point forecasts", weekly.iloc[:, :-1].to_numpy(), weekly),
        ("regional_load.csv, as 65 point forecasts", points, regional),
        ("regional_load.csv, as 13 experts' quantiles", points.reshape(-1, 13, 5), regional),
    ):
        (ratio, ours, theirs), late = (
            compare(x, frame["load"].to_numpy(), levels, d) for d in (0, 6)
        )
        detail = f"the 90% band holds {ours:.0%}, MLpol's {theirs:.0%}; 6 rows late, {late[0]:.3f}"
        yield Row(f"{name} (seen): score over MLpol's", ratio, at_most=1, detail=detail)

    found = rl.mix_table(FOLDER / "hub_quantile.csv.gz", **HUB).to_dict()
    whole, each = found["quantiles"], [group["quantiles"] for group in found["groups"].values()]
    ratios = np.array([one["interval_score"] / one["median_interval_score"] for one in each])
    name = "hub_quantile.csv.gz (seen): score over that of the median of models"
    detail = (
        f"the largest groups decide it; by group, ahead in {np.sum(ratios < 1)} of {len(ratios)}, "
        f"mean {ratios.mean():.2f}, worst {ratios.max():.2f}"
    )
    yield Row(name, whole["interval_score"] / whole["median_interval_score"], detail=detail)

    columns = {"time": "ds", "origin": "cutoff"}
    found = rl.mix_table(FOLDER / "cross_validation.csv", "y", **columns).values()
    ours, mean = np.sum([(m.total_loss, m.hindsight().mean.loss) for m in found], axis=0)
    name = "cross_validation.csv, three horizons: RMSE over the plain mean's"
    yield Row(name, np.sqrt(ours / mean))


def speed_rows():
    x, y = generated("honest", 0, 50_000, 10)
    plain = len(y) / cpu_seconds(lambda: rl.mix(x[:, :, 2], y), 5)
    detail = f"with no quantiles, {plain:,.0f}"
    for name, own in KINDS.items():
        table = np.ascontiguousarray(x[:, :, ::2] if own else x[:, :, 2])
        took = cpu_seconds(lambda table=table: rl.mix(table, y, quantiles=LEVELS[::2]), 5)
        name = f"Three quantiles from {name}: rows a second"
        yield Row(name, len(y) / took, at_least=300_000, detail=detail)
    rng, rows = np.random.default_rng(0), np.arange(500_000)
    x, y = rng.random((len(rows), 10)), rng.random(len(rows))
    table = dict(zip("abcdefghij", x.T.copy(), strict=True)) | {"y": y}
    alone = cpu_seconds(lambda: rl.mix(x, y))
    for length in (1000, 100):
        groups = len(rows) // length
        shops = table | {"shop": rows % groups, "t": rows // groups}
        took = cpu_seconds(lambda t=shops: rl.mix_table(t, "y", time="t", by="shop", workers=1))
        name = f"`mix_table` on series of {length:,} rows: time over `mix` on them as one array"
        detail = f"{1000 * took / groups:.2f} ms for each of {groups:,} series, on one worker"
        yield Row(name, took / alone, detail=detail, check=True)


def rows():
    yield from generated_rows()
    if FOLDER.is_dir():
        yield from real_rows()
    yield from speed_rows()
