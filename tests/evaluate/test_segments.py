import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import regretless as rl


def shop(seed=0, rounds=6000):
    """Each action is best in one region, and the two are equal over the whole log."""
    rng = np.random.default_rng(seed)
    region, actions = rng.choice(3, rounds, p=[0.2, 0.4, 0.4]), rng.integers(2, size=rounds)
    means = np.array([[0.9, 0.1], [0.3, 0.6], [0.4, 0.5]])[region]
    outcomes = (rng.random(rounds) < means[np.arange(rounds), actions]) * 1.0
    regrets = np.bincount(region, np.ptp(means, axis=1) / 2)
    return actions, outcomes, np.array(["north", "south", "west"])[region], regrets


@pytest.mark.parametrize("whole", [False, True])
def test_habits_that_cancel_over_the_log_are_found_in_their_segments(whole):
    chances = (
        {"probabilities": np.full((6000, 2), 0.5)} if whole else {"propensities": [0.5] * 6000}
    )
    for seed in range(20):
        actions, outcomes, region, regrets = shop(seed)
        found = rl.audit(actions, outcomes, **chances, by=region)
        assert found.external.low <= 0 < found.segmented.low < regrets.sum() < found.segmented.high
        assert found.segmented.value == pytest.approx(regrets.sum(), rel=0.2)
        assert found.costliest_segment == "north"
        habit = found.segments["north"].habit
        assert (habit.source, habit.target) == ("1" if whole else None, "0")
        for each, true in zip(found.segments.values(), regrets, strict=True):
            assert each.external.low < true < each.external.high


def test_a_segment_is_its_own_rows_with_a_share_of_the_risk():
    actions, outcomes, region, _ = shop(rounds=4000)
    plays, rows = np.full((4000, 2), 0.5), region == "south"
    by = np.where(np.arange(4000) == 0, "first", region)
    rows[0] = False
    found = rl.audit(actions, outcomes, probabilities=plays, by=by)
    place = list(dict.fromkeys(by)).index("south")
    confidence = 1 - 0.025 * 4 / ((place + 4) * (place + 5))
    alone = rl.audit(
        actions[rows], outcomes[rows], probabilities=plays[rows], confidence=confidence
    )
    assert vars(found.segments["south"].swap) == pytest.approx(vars(alone.swap))
    whole = rl.audit(actions, outcomes, probabilities=plays, confidence=0.975)
    assert vars(found.swap) == pytest.approx(vars(whole.swap))
    assert "under 30 decisions): first." in found.caveats[-1]


def test_many_segments_seldom_claim_regret_where_there_is_none():
    claims = 0
    for rng in map(np.random.default_rng, range(40)):
        actions, outcomes = rng.integers(3, size=1500), (rng.random(1500) < 0.3) * 1.0
        by = rng.zipf(1.5, 1500).clip(0, 12) * 2 + np.append(0, outcomes[:-1])
        found = rl.audit(actions, outcomes, np.full(1500, 1 / 3), by=by)
        figures = [found.segmented, *(each.external for each in found.segments.values())]
        assert all(each.low <= each.value <= each.high for each in figures)
        claims += any(each.low > 0 for each in figures)
    assert claims <= 2


def test_segments_come_in_any_form_and_keep_gaps_and_long_ids():
    log = [0, 1] * 4, [0, 1, 1, 0] * 2, [0.5] * 8
    columns = {"shop": ["a", "a", None, "b"] * 2, "size": [1, 2, 1, None] * 2}
    frame = pd.DataFrame(columns)
    wanted = rl.audit(*log, by=columns)
    assert list(wanted.segments) == ["(missing), 1", "a, 1", "a, 2", "b, (missing)"]
    for form in (frame, frame.convert_dtypes(), pl.DataFrame(columns), frame.to_dict("records")):
        assert rl.audit(*log, by=form) == wanted
    ids = [2**62, 2**62 + 1, None, None] * 2
    for form in (ids, pl.Series(ids), pd.Series(ids, dtype="Int64"), pl.DataFrame({"id": ids})):
        assert list(rl.audit(*log, by=form).segments) == ["(missing)", *map(str, ids[:2])]
    days = pd.Series(pd.to_datetime(["2024-01-01", "2024-01-02"] * 4)).astype("datetime64[ns]")
    for form in (days, days.to_numpy(), pl.from_pandas(days)):
        assert [name[:10] for name in rl.audit(*log, by=form).segments] == [
            "2024-01-01",
            "2024-01-02",
        ]


def test_a_deterministic_log_has_no_estimate_in_any_segment():
    found = rl.audit([0, 1] * 4, [0, 1] * 4, [1] * 8, by=list("aabbaabb"))
    assert (found.segmented.value, found.costliest_segment) == (None, None)
    assert "No segment shows" in found._repr_html_()


def test_a_store_is_audited_by_segment(tmp_path):
    with rl.Tuner(rl.Finite(2), seed=0, store=tmp_path / "a.db") as tuner:
        asked = tuner.ask_many(1000)
        tuner.tell_many([d.id for d in asked], [float(d.x == t % 2) for t, d in enumerate(asked)])
    found = rl.audit(tmp_path / "a.db", by=["even", "odd"] * 500)
    assert [each.habit.target for each in found.segments.values()] == ["0", "1"]
    assert json.loads(json.dumps(found.to_dict()))["segments"]["odd"]["regret"]["swap"]["low"] > 0


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        ("region", "each row's segment"),
        ({}, "each row's segment"),
        (["region"], "12,000 outcomes but by has shape"),
        (5, "by must map"),
        (np.arange(12_000), "limit of 20,000"),
    ],
)
def test_bad_segments(by, cause):
    with pytest.raises(rl.InputError, match=cause):
        rl.audit([0, 1] * 6000, [0, 1] * 6000, [0.5] * 12_000, by=by)
