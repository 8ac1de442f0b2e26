import numpy as np
import pandas as pd
import polars as pl
import pytest

import regretless as rl

START = 1_700_000_000_123_456_789
STEPS = np.array([0, 1, 1, 2, 5, 5, 6, 9, 300, 301, 301, 302])
X, Y = np.random.default_rng(0).random((12, 3)), np.random.default_rng(1).random(12)
SPELLINGS = {
    "int64": lambda ns: ns,
    "list": lambda ns: ns.tolist(),
    "past int64": lambda ns: [2**63 - 5 + int(each - START) for each in ns],
    "past uint64": lambda ns: [2**70 + int(each) for each in ns],
    "datetime64": lambda ns: ns.astype("M8[ns]"),
    "before 1970": lambda ns: (ns - 2 * START).astype("M8[ns]"),
    "timedelta64": lambda ns: ns.astype("m8[ns]"),
    "pandas": lambda ns: pd.Series(pd.to_datetime(ns)),
    "pandas in a zone": lambda ns: pd.to_datetime(ns, utc=True).tz_convert("Asia/Tokyo"),
    "pandas, nullable": lambda ns: pd.Series(ns, dtype="Int64"),
    "polars": lambda ns: pl.Series(ns).cast(pl.Datetime("ns", "UTC")),
}
every_spelling = pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)


@every_spelling
@pytest.mark.parametrize("learner", ["default", "continuous-hedge"])
def test_nanoseconds_stay_apart(spell, learner):
    times = spell(START + STEPS)
    found = rl.mix(X, Y, times=times, learner=learner).predictions
    assert found == pytest.approx(rl.mix(X, Y, times=STEPS, learner=learner).predictions, rel=1e-6)
    mixer = rl.Mixer(3, learner=learner)
    each = times.to_numpy() if isinstance(times, pl.Series) else times  # its scalars are rounded
    for row, outcome, time, expected in zip(X, Y, each, found, strict=True):
        assert mixer.predict(row, time) == expected
        mixer.update(outcome)


@every_spelling
def test_a_nanosecond_out_of_order_is_refused(spell):
    with pytest.raises(rl.InputError, match="row 2: times must be sorted"):
        rl.mix(X[:3], Y[:3], times=spell(START + np.array([0, 6, 5])))


def test_nanoseconds_stay_apart_years_after_the_first_row(tmp_path):
    times = [0, *(START + STEPS[1:]).tolist()]
    expected = rl.mix(X, Y, times=STEPS).predictions.tolist()
    assert rl.mix(X, Y, times=times).predictions.tolist() == expected
    mixer = rl.Mixer(3)
    for row, outcome, time, prediction in zip(X, Y, times, expected, strict=True):
        assert mixer.predict(row, time) == prediction
        mixer.update(outcome)
        rl.save(mixer, tmp_path / "state")
        mixer = rl.load(tmp_path / "state")
