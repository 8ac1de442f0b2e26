"""``mix_table``: many series, horizons, long tables and a daily job."""

import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import regretless as rl
from regretless._forecast.mixing.engine import LEARNERS
from regretless._forecast.mixing.tables import daily

LEVELS = [0.1, 0.5, 0.9]
WIDE = {"outcome": "y", "time": "t", "origin": "made", "by": "shop"}
LONG = {**WIDE, "model": "model", "forecast": "value"}
OWN = {**LONG, "level": "q"}


def wide(days=24, horizons=3, shops="AB"):
    """Waves in place of random numbers, so that a frozen state can be made of it."""
    keys = [(s, day, day + h) for s in shops for day in range(days) for h in range(1, horizons + 1)]
    frame = pd.DataFrame(keys, columns=["shop", "made", "t"])
    frame["y"] = 50 + 9 * np.sin(frame["t"] / 3 + frame["shop"].map(ord))
    for i, name in enumerate("abc", 1):
        frame[name] = frame["y"] + i * np.sin((frame.index + i) ** 2 * i) * (
            frame["t"] - frame["made"]
        )
    return frame


def long(frame):
    return frame.melt(["shop", "made", "t", "y"], var_name="model", value_name="value").dropna(
        subset="value"
    )


def own(frame):
    parts = (long(frame).assign(q=q).eval(f"value = value + {9 * q - 4.5}") for q in LEVELS)
    return pd.concat(parts, ignore_index=True)


LAYOUTS = {
    "wide": (lambda frame: frame, WIDE),
    "quantiles": (lambda frame: frame, {**WIDE, "quantiles": LEVELS}),
    "long": (long, LONG),
    "own": (own, OWN),
}
every_layout = pytest.mark.parametrize(("shape", "options"), LAYOUTS.values(), ids=LAYOUTS)


def forecasts(mixtures):
    """For each group and time, the prediction and any quantiles."""
    return {
        (key, time): (each.predictions[t], *(() if each.quantiles is None else each.quantiles[t]))
        for key, each in mixtures.items()
        for t, time in enumerate(each.times)
    }


@every_layout
def test_each_group_is_a_mix_with_its_horizons_delay_in_any_order_of_rows(shape, options):
    frame = wide()
    frame.loc[::7, "b"] = np.nan
    found = rl.mix_table(shape(frame).sample(frac=1, random_state=0), **options)
    assert sorted(found) == [(shop, h) for shop in "AB" for h in (1, 2, 3)]
    for (shop, h), mixture in found.items():
        part = frame[(frame["shop"] == shop) & (frame["t"] - frame["made"] == h)]
        x, levels = part[["a", "b", "c"]].to_numpy(), options.get("quantiles")
        if "level" in options:
            x, levels = x[:, :, None] + (9 * np.array(LEVELS) - 4.5), LEVELS
        plain = rl.mix(x, part["y"], delay=h - 1, quantiles=levels)
        assert (mixture.predictions == plain.predictions).all()
        assert np.array_equal(mixture.quantiles, plain.quantiles)


def test_a_horizon_stands_in_for_an_origin_and_dates_for_numbers():
    frame = wide().eval("h = t - made")
    expected = [
        each.predictions.tolist() for each in rl.mix_table(frame.drop(columns="h"), **WIDE).values()
    ]
    dated = frame.assign(**{c: pd.to_datetime(frame[c], unit="D") for c in ("t", "made")})
    for table, options in (
        (frame.drop(columns="made"), {"origin": None}),
        (dated, {}),
        (pl.from_pandas(dated), {}),
        (dated.to_dict("list"), {}),
        (dated.convert_dtypes(), {}),
    ):
        found = rl.mix_table(table, **WIDE | options, horizon="h")
        assert [each.predictions.tolist() for each in found.values()] == expected


@every_layout
@pytest.mark.parametrize("seed", range(3))
def test_no_forecast_uses_an_outcome_from_after_its_origin(shape, options, seed):
    frame = wide(shops="A").sample(frac=0.7, random_state=seed)  # so that horizons are miscounted
    frame["t"] -= seed == 2  # and some forecasts are of their own origin's time
    before = rl.mix_table(shape(frame), **options)
    for change in (3, 11, 17):
        after = rl.mix_table(
            shape(frame.assign(y=frame["y"] + 5 * (frame["t"] >= change))), **options
        )
        old, new = forecasts(before), forecasts(after)
        for key, mixture in before.items():
            for made, time in zip(mixture._source.origins, mixture.times, strict=True):
                if int(made) < change or time <= change:
                    assert old[key, time] == new[key, time] or [*mixture.times].count(time) > 1
        assert old != new


def day_by_day(frame, shape, options, state, sent, lag=0):
    """Each day's table has that day's forecasts, and an outcome alone or with all before it."""
    made = {}
    for day in range(frame["made"].max() + 1):
        known = frame.assign(y=frame["y"].where(frame["t"] <= day - lag))
        if sent == "history":
            today = shape(known[known["made"] <= day])
        else:
            told = known[known["t"] == day - lag].drop_duplicates("shop")[["shop", "t", "y"]]
            today = pd.concat([shape(known[known["made"] == day]), told])
        last = rl.mix_table(today, **options, state=state)
        for at, values in forecasts(last).items():
            assert made.setdefault(at, values) == values
    return made, last


@every_layout
@pytest.mark.parametrize("sent", ["history", "news"])
def test_daily_runs_equal_one_run(shape, options, sent, tmp_path):
    frame = wide(days=16, horizons=2, shops="A")
    frame.loc[frame["t"] == 6, "y"] = np.nan
    frame.loc[frame["made"] == 13, "a"] = 99999
    made, last = day_by_day(frame, shape, options, tmp_path / "s", sent)
    whole = rl.mix_table(shape(frame.assign(y=frame["y"].where(frame["t"] < 16))), **options)
    assert made == forecasts(whole)
    assert np.array_equal(last.hit_rates, whole.hit_rates)
    for key, mixture in whole.items():
        runs = last[key].to_dict()["all_runs"]
        assert runs == {
            "rounds": mixture.scored.sum(),
            "total_loss": pytest.approx(mixture.total_loss),
        }


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_goes_on_and_takes_in_a_new_expert(learner, tmp_path):
    frame, options = wide(days=150, horizons=2, shops="A"), {**WIDE, "learner": learner, "delay": 1}
    first = rl.mix_table(frame[:40], **options, state=tmp_path / "s")
    second = rl.mix_table(frame[40:60], **options, state=tmp_path / "s")
    assert forecasts(first) | forecasts(second) == forecasts(rl.mix_table(frame[:60], **options))
    third = rl.mix_table(
        frame[60:].eval("exact = y").drop(columns="a"), **options, state=tmp_path / "s"
    )
    assert "new experts have joined: 'exact'" in " ".join(third.notices)
    for mixture in third.values():
        assert mixture.names == ("a", "b", "c", "exact")
        assert mixture.weights.sum(axis=1) == pytest.approx(1)
        assert mixture.weights[-20:].mean(axis=0).argmax() == 3


def test_daily_runs_equal_one_run_with_horizons_and_no_origins(tmp_path):
    def shape(frame):
        return frame.eval("h = t - made").drop(columns="made")

    frame, options = wide(days=12, shops="A"), {**WIDE, "origin": None, "horizon": "h"}
    made, _ = day_by_day(frame, shape, options, tmp_path / "s", "news")
    assert made == forecasts(rl.mix_table(shape(frame), **options))


def test_a_model_joins_while_quantiles_wait(tmp_path):
    frame = wide(days=22, horizons=2, shops="A")
    frame["a"] = frame["a"].where(frame["made"] >= 5)
    made, last = day_by_day(frame, own, OWN, tmp_path / "s", "news")
    assert last["A", 2].names == ("b", "c", "a")
    assert last["A", 2].weights[-1].argmax() == 2
    whole = forecasts(rl.mix_table(own(frame), **OWN))
    assert np.mean([np.abs(np.subtract(made[at], whole[at])) for at in whole]) < 0.3


def test_outcomes_that_come_late_are_learned_once(tmp_path):
    frame = wide(days=20, horizons=1, shops="A")
    options = {**WIDE, "learner": "mlpol"}
    made, last = day_by_day(frame, lambda each: each, options, tmp_path / "s", "history", lag=2)
    assert made == forecasts(rl.mix_table(frame, **options, delay=2))
    assert last["A", 1].to_dict()["all_runs"]["rounds"] == 17


def test_a_run_made_again_changes_nothing_and_absent_series_are_kept(tmp_path):
    frame, options = wide(days=5, horizons=1), {**WIDE, "state": tmp_path / "s"}
    known = frame.assign(y=frame["y"].where(frame["t"] < 5))
    first, again = (rl.mix_table(known, **options) for _ in range(2))
    for key, mixture in first.items():
        assert again[key].predictions.tolist() == [mixture.predictions[-1]]
    assert (
        "in 10 rounds no later than those that the state has mixed (up to '4')" in again.notices[0]
    )
    told = frame.loc[frame["t"] == 5, ["shop", "made", "t", "y"]]
    for shop in "AB":
        found = rl.mix_table(told[told["shop"] == shop], **options)
        assert list(found) == [(shop, 1)]
        assert found[shop, 1].to_dict()["all_runs"]["rounds"] == 5
    nothing = rl.mix_table(frame, **options)
    nothing.report(tmp_path / "p.html")
    nothing.to_csv(tmp_path / "o.csv")
    assert (len(nothing), nothing.to_dict()["groups"]) == (0, {})


def test_the_state_waits_for_only_so_many(tmp_path, monkeypatch):
    monkeypatch.setattr(daily, "MAX_OVERDUE", 3)
    found = rl.mix_table(wide(10, 1, "A").assign(y=np.nan), **WIDE, state=tmp_path / "s")
    assert "no longer waits for the oldest 6 outcomes" in found.notices[-1]
    assert "4 forecasts with no outcome yet" in found.notices[-2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"by": ()}, "made with --by shop"),
        ({"loss": "absolute"}, "made with --loss square"),
        ({"quantiles": LEVELS}, "made without --quantiles"),
        ({"delay": 1}, "made with --delay 0"),
        ({"origin": None}, "made with --origin"),
    ],
)
def test_a_state_refuses_other_settings_and_stays_as_it_was(change, message, tmp_path):
    frame, path = wide(4, 1, "A"), tmp_path / "s"
    held = rl.mix_table(frame, **WIDE, state=path, save=False)
    assert not path.exists()
    held.save_state()
    saved = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        rl.mix_table(frame, **WIDE | change, state=path)
    assert path.read_bytes() == saved


def test_a_frozen_state_goes_on(tmp_path):
    """The sample is of the first 12 origins of this table, with the outcomes known by then."""
    table, path = own(wide(days=20, horizons=2, shops="A")), tmp_path / "s"
    path.write_bytes(lzma.decompress(Path(__file__).with_name("daily.state.xz").read_bytes()))
    found, whole = (
        forecasts(rl.mix_table(table, **OWN, state=path)),
        forecasts(rl.mix_table(table, **OWN)),
    )
    assert len(found) == 19
    gaps = np.abs([np.subtract(found[at], whole[at]) for at in found])
    assert gaps[:, 0].max() < 1e-9
    assert gaps.max() < 0.3  # the quantiles' constants may be tuned


def test_workers_give_the_same_results_and_state(tmp_path):
    table, found = own(wide(days=12)), []
    for workers in (1, 2):
        options = {**OWN, "state": tmp_path / f"{workers}" / "s", "hindsight": True}
        options["state"].parent.mkdir()
        first = rl.mix_table(table[table["made"] < 8], **options, workers=workers)
        second = rl.mix_table(table, **options, workers=1)
        found.append([first.to_dict()["groups"], second.to_dict()["groups"]])
    assert found[0] == found[1]


def test_a_group_is_found_by_its_id_as_a_number():
    found = rl.mix_table(wide(3, 1, "A").assign(shop=17), **WIDE)
    assert found[17, 1] is found["17", 1]
    assert (list(found), (18, 1) in found) == ([("17", 1)], False)


def test_the_overview_agrees_with_hindsight():
    frame = wide()
    frame.loc[::5, "b"] = frame.loc[frame["shop"] == "B", "a"] = frame.loc[3:9, "y"] = np.nan
    for table in (frame, wide()):
        found = rl.mix_table(table, **WIDE)
        for brief, mixture in zip(found._overview.standings, found.values(), strict=True):
            full = mixture.hindsight()
            losses = full.mixture.loss, full.mean.loss, full.best_expert.loss
            assert brief[:4] == pytest.approx((full.rounds, *losses))
            assert brief.best_name == mixture.names[full.best_index]


def test_some_of_the_models_and_levels_between_theirs():
    table = own(wide())
    points = table[table["q"] == 0.5].assign(q=np.nan)
    found = rl.mix_table(
        pd.concat([table, points]), **OWN, experts="c,a", quantiles=[0.3, 0.9], current="a"
    )
    assert (found["A", 1].names, found["A", 1].current) == (("a", "c"), "a")
    assert found["A", 1].quantiles.shape == (24, 2)
    assert "left out in 432 rows with no level" in found.notices[0]


def test_a_wild_cell_of_a_long_table_is_named_by_its_own_row():
    table = own(wide(horizons=1, shops="A"))
    rows = table.index[(table["model"] == "b") & (table["made"] == 15)]
    table.loc[rows, "value"] = 99999
    assert (
        f"model 'b' is far out of line, and was set aside: 99999 in row {rows[1]}"
        in rl.mix_table(table, **OWN).notices[-1]
    )


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda t: t, {"by": ()}, "row 0 already has the forecast of 'a' for this time"),
        (lambda t: t, {"level": None}, "already has the forecast"),
        (lambda t: t.assign(y=t.index), {}, "column 'y': row 0 has another outcome for '1'"),
        (lambda t: t.assign(q=100 * t["q"]), {}, "column 'q': a quantile's level must lie"),
        (lambda t: t.assign(made=t["made"].where(t.index != 4)), {}, "row 4, column 'made'"),
        (lambda t: t.assign(model=t["model"].where(t.index != 4)), {}, "row 4, column 'model'"),
        (lambda t: t.assign(shop=t["shop"].where(t.index != 4)), {}, "row 4, column 'shop'"),
        (lambda t: t.assign(made="2024-01-01"), {}, "both must be dates, or both numbers"),
        (lambda t: t.assign(value=np.nan), {}, "no row holds a forecast"),
        (lambda t: t.assign(h=0), {"origin": None, "horizon": "h"}, "counts the steps ahead"),
        (lambda t: t.assign(h=1.5), {"horizon": "h"}, "a whole number"),
        (lambda t: t[:0], {}, "no rows"),
        (lambda t: t, {"time": "made", "origin": "t"}, "every --time is before its --origin"),
        (lambda t: t, {"time": None}, "need --time"),
        (lambda t: t, {"forecast": None}, "both --model and --forecast"),
        (lambda t: t, {"by": "t"}, "--time and --by name the same column"),
        (lambda t: t, {"by": "town"}, "no column 'town'"),
        (lambda t: t, {"experts": "z"}, "no model is named 'z'"),
        (lambda t: t, {"current": "z"}, "model 'z' is not among the experts"),
    ],
)
def test_bad_tables(spoil, options, message):
    with pytest.raises(ValueError, match=message):
        rl.mix_table(spoil(own(wide(4, 2))), **OWN | options)


def test_steps_ahead_given_as_the_origin_get_a_notice():
    table = wide(days=6, shops="A")
    assert not rl.mix_table(table, **WIDE).to_dict()["notices"]
    table = table.assign(made=table["t"] - table["made"], t=table["t"] + 2000)
    assert "nothing is learned" in " ".join(rl.mix_table(table, **WIDE).to_dict()["notices"])
