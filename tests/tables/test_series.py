import pytest

from regretless._tables.series import find_series
from regretless._tables.table import read_table


@pytest.mark.parametrize(
    ("name", "cell", "kept", "notice"),
    [
        ("", lambda t: t / 2, False, "a row number, an id or a time: 'column 1'"),
        ("Unnamed: 0", lambda t: 3 * t, False, "a row number"),
        ("Store ID", lambda t: 7, False, "an id"),
        ("month", lambda t: t % 12 + 1, False, "a time"),
        ("draw", lambda t: t + 1, False, "a row number"),
        ("remark", lambda t: 12 if t == 4 else f"note {t}", False, "few or no numbers"),
        ("date", lambda t: f"{28 - t}/02/2024", False, "run backwards"),
        ("last_week", lambda t: 100 + t, True, ""),
        ("day", lambda t: t + 0.5, True, ""),
        ("blank", lambda t: "", False, "no numbers"),
        ("gappy", lambda t: "-" if t % 8 else t, True, ""),
    ],
)
def test_which_columns_are_series(tmp_path, name, cell, kept, notice):
    path = tmp_path / "log.csv"
    path.write_text(f"{name},a,y,\n" + "".join(f"{cell(t)},1.5,2,\n" for t in range(25)))
    series, notices = find_series(read_table(path, ["y"], keep_all=True), [2])
    assert series == [name] * kept + ["a"]
    assert notice in "".join(notices)
    assert bool(notices) != kept


@pytest.mark.parametrize(
    ("name", "band"),
    [
        *((name, True) for name in ("a-lo-90", "A_upper", "a_p10", "lower_a", "Hi 95", "b-hi-80")),
        *((name, False) for name in ("high", "b_low", "a_2", "a_long", "solo90", "y_high")),
    ],
)
def test_which_columns_are_bands(tmp_path, name, band):
    path = tmp_path / "log.csv"
    path.write_text(f"a,{name},y\n1.5,2.5,2\n")
    series, notices = find_series(read_table(path, ["y"], keep_all=True), [2])
    assert (series, len(notices)) == (["a"] + [name] * (not band), band)
