"""``regretless calibrate`` and ``regretless intervals``."""

from pathlib import Path

import pandas as pd
import pytest

import regretless as rl

EXAMPLES = Path(__file__).parents[2] / "examples"
CALIBRATE, INTERVALS = "--probability p --label y", "--forecast p --outcome y"


def without_rows(found):
    """A file's rows are numbered by their lines."""
    for part in [*found["pending"], found.get("worst_window", {})]:
        for key in "row", "time", "first", "last":
            part.pop(key, None)
    return found | {"notices": len(found["notices"])}


def test_calibrate_prints_what_python_returns(cli):
    table = pd.read_csv(EXAMPLES / "scores.csv")
    wanted = rl.calibrate(table["score"], table["returned"].map({"yes": 1, "no": 0}), delay=2)
    command = "calibrate", EXAMPLES / "scores.csv", "--probability score --label returned --delay 2"
    assert without_rows(cli(*command, "--json").json) == without_rows(wanted.to_dict())
    text = cli(*command).out
    assert f"{wanted.probabilities[-1]:.4g}" in text
    assert "was beyond what chance explains, and is now within it" in text


@pytest.mark.parametrize(
    "shape", [{}, {"level": 0.8, "below": 0.05, "high": 1300}, {"side": "upper", "low": 0}]
)
def test_intervals_prints_what_python_returns(cli, shape):
    table = pd.read_csv(EXAMPLES / "demand.csv")
    wanted = rl.intervals(table["weather"], table["demand"], **shape)
    flags = [f"--{name}={value}" for name, value in shape.items()]
    command = "intervals", EXAMPLES / "demand.csv", "--forecast weather --outcome demand", flags
    assert without_rows(cli(*command, "--json").json) == without_rows(wanted.to_dict())
    text = cli(*command, "--time date").out
    assert "2025-02-03" in text
    assert f"held {wanted.coverage:.1%} of outcomes" in text


@pytest.mark.parametrize(("job", "flags"), [("calibrate", CALIBRATE), ("intervals", INTERVALS)])
def test_a_file_as_a_spreadsheet_saves_it(cli, write, job, flags):
    clean = write("day,p,y\n2024-01-30,0.25,1\n2024-01-31,0.5,0\n2024-02-01,0.75,\n")
    typed = write("Our log\n\nDay;P;Y\n30.01.2024;0,25;1\n31.01.2024;0,5;0\n1.2.2024;0,75;\n", "b")
    found = [cli(job, each, flags, "--time day --json").json for each in (clean, typed)]
    assert [(each["pending"][0]["row"], each["pending"][0]["time"]) for each in found] == [
        (4, "2024-02-01"),
        (6, "1.2.2024"),
    ]
    assert without_rows(found[0]) | {"notices": 0} == without_rows(found[1]) | {"notices": 0}


@pytest.mark.parametrize(("job", "flags"), [("calibrate", CALIBRATE), ("intervals", INTERVALS)])
def test_skipped_rows_are_counted_and_the_rest_keep_their_numbers(cli, write, job, flags):
    log = write("p,y\n0.5,1\noops,0\n0.5,0\n0.5,\n")
    found = cli(job, log, flags, "--skip-bad-rows --out out.csv --report page.html")
    assert "skipped 1 bad row of 4" in found.err
    assert "skipped 1 bad row of 4" in Path("page.html").read_text(encoding="utf-8")
    assert pd.read_csv("out.csv")["row"].tolist() == [2, 4, 5]


@pytest.mark.parametrize(
    ("command", "cells", "cause"),
    [
        (f"calibrate {CALIBRATE}", "1.5,1", "log.csv, row 3, column 'p': a probability must lie"),
        (f"calibrate {CALIBRATE}", ",1", "row 3, column 'p': the cell is empty"),
        (f"calibrate {CALIBRATE}", "0.5,0.5", "row 3, column 'y': '0.5' is not a label"),
        (f"calibrate {CALIBRATE} --time p", "0.5,1", "two flags name the column 'p'"),
        (f"calibrate {CALIBRATE} --day-first", "0.5,1", "need --time"),
        (f"calibrate {CALIBRATE} --out log.csv", "0.5,1", "it is the input file"),
        (f"intervals {INTERVALS} --level 90", "1,1", "--level must lie between 0 and 1"),
        (f"intervals {INTERVALS} --below 0.2", "1,1", "--below must lie between 0 and 0.1"),
        (f"intervals {INTERVALS} --low 0", "1,-2", "row 3, column 'y': an outcome must lie in"),
        (f"intervals {INTERVALS} --delay -1", "1,1", "--delay"),
    ],
)
def test_bad_input(cli, write, command, cells, cause):
    found = cli(command, write(f"p,y\n0.5,1\n{cells}\n"))
    assert (found.status, found.out, len(found.err.splitlines())) == (2, "", 1)
    assert cause in found.err


@pytest.mark.parametrize(("job", "flags"), [("calibrate", CALIBRATE), ("intervals", INTERVALS)])
def test_a_file_with_its_newest_row_first_is_pointed_out(cli, write, job, flags):
    log = write("day,p,y\n2024-01-03,0.5,1\n2024-01-02,0.4,0\n2024-01-01,0.3,1\n")
    assert "the dates in column 'day' run backwards" in cli(job, log, flags).err
    assert "sort the rows by time" in cli(job, log, flags, "--time day").err


def test_a_table_of_several_horizons_is_pointed_out(cli, write):
    rows = (f"2024-01-{day + h:02},5,{day + h}\n" for day in range(20) for h in (1, 2, 3))
    found = cli("intervals", write("day,p,y\n" + "".join(rows)), INTERVALS)
    assert "rows repeat a date in column 'day' and its outcome" in found.err
