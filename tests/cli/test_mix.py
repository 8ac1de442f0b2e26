import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regretless as rl
from regretless._forecast.mixing.engine import LEARNERS

DEMAND = Path(__file__).parents[2] / "examples" / "demand.csv"
SMALL = "day,a,b,y\n2024-01-01,10,20,12\n2024-01-02,11,,13\n2024-01-02,9,19,11\n2024-01-05,8,18,\n"
TABLE, OUTCOMES = [[10, 20], [11, None], [9, 19], [8, 18]], [12, 13, 11, None]
TIMES = [0, 1, 1, 4]


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--no-screen", {"screen": False}),
        ("--quantile 0.9", {"loss": "pinball", "quantile": 0.9}),
        ("--loss percentage --delay 1", {"loss": "percentage", "delay": 1}),
        ("--learner mlpol --no-gradient", {"learner": "mlpol", "gradient": False}),
        ("--learner continuous-hedge", {"learner": "continuous-hedge"}),
    ],
)
def test_json_and_csv_agree_with_the_library(cli, write, flags, options):
    found = cli("mix", write(SMALL), "--outcome y --time day --json --out o.csv", flags).json
    mixture = rl.mix(TABLE, OUTCOMES, times=TIMES, **options)
    assert (found["rounds"], found["rmse"]) == (3, pytest.approx(mixture.rmse))
    assert found["forecasts"] == [
        {"row": 5, "time": "2024-01-05", "forecast": pytest.approx(mixture.predictions[-1])}
    ]
    assert list(found["weights"].values()) == pytest.approx(mixture.weights[-1])
    assert found["hindsight"]["best_expert"]["name"] == "ab"[mixture.hindsight().best_index]
    rows = rows_of("o.csv")
    assert [float(row["prediction"]) for row in rows] == pytest.approx(mixture.predictions)
    assert (rows[1]["weight_b"], rows[3]["outcome"]) == ("0.0", "")


def test_forecasts_come_first_and_dates_are_left_out(cli, write):
    result = cli("mix", write(SMALL), "--outcome y")
    assert result.out.startswith("Row  Forecast of y")
    assert result.err == "note: log.csv: left out, as holding no numbers: 'day'\n"


def test_a_row_number_is_pointed_out_unless_the_experts_are_listed(cli, write):
    file = write("n,a,b,y\n1,5,7,6\n2,4,7,6\n3,8,9,8\n")
    assert "looks like a row number, an id or a time: 'n';" in cli("mix", file, "--outcome y").err
    result = cli("mix", file, "--outcome y --experts b,2 --json")
    assert (list(result.json["weights"]), result.err) == (["b", "a"], "")


def test_gains(cli, write):
    file = write("a,b\n" + "0.5,-1\n" * 30)
    found = cli("mix", file, "--gains --json --report p.html").json
    assert found["hindsight"]["best_expert"]["loss"] == -15
    assert (found["rmse"], found["next_weights"]["a"] > 0.9) == (None, True)
    assert cli("mix", file, "--losses --json").json["hindsight"]["best_expert"]["name"] == "b"


def test_outcomes_in_words_gaps_and_none_at_all(cli, write):
    file = write("a,b,y\n0.9,0.4,yes\n0.5,0.5,\n0.2,0.6,no\n0.7,0.5,\n")
    result = cli("mix", file, "--outcome y --loss log --json")
    assert [each["row"] for each in result.json["forecasts"]] == [5]
    assert "1 earlier row with no outcome; the first is row 3" in result.err
    found = cli("mix", write("a,b,y\n1,3,\n"), "--outcome y --json --report p.html").json
    assert (found["forecasts"][0]["forecast"], found["hindsight"]) == (2, None)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("a,b,y\n1,2,3\n1,oops,3\n", "", "row 3, column 'b': 'oops' is not a number"),
        ("a,b,y\n1,2,3\n\n,NA,3\n", "", "row 4: no expert is awake"),
        ("t,a,y\n2,1,3\n1,1,3\n", "--time t", "row 3, column 't': '1' is earlier"),
        ("t,a,y\n1/2/24,1,3\n", "--time t", "--day-first or --month-first"),
        ("a,y\n0.5,1\n1.5,0\n", "--loss brier", "row 3, column 'a': a probability"),
        ("a,y\n1,1\n1,0\n", "--loss percentage", "row 3, column 'y': the percentage"),
        ("a,y\nx,1\n", "", "no column of numbers"),
        ("day,a,y\nMon,1,3\nTue,1,x\n", "", "row 3, column 'y'"),
        (SMALL, "--experts a,y", "'y' is given twice"),
        (SMALL, "--experts a,c", "no column 'c'"),
        (SMALL, "--gains", "exactly one of"),
        (SMALL, "--loss cubic", "must be one of"),
        (SMALL, "--learner best", "must be one of"),
        (SMALL, "--delay -1", "--delay"),
        (SMALL, "--report log.csv", "it is the input file"),
        (SMALL, "--report o.csv", "the same file"),
    ],
)
def test_bad_input(cli, write, text, flags, message):
    result = cli("mix", write(text), "--outcome y --out o.csv", flags)
    assert (result.status, result.out, Path("o.csv").exists()) == (2, "", False)
    assert message in result.err
    assert result.err.count("\n") == 1


def test_skipped_rows_keep_their_numbers(cli, write):
    file = write("t,a,b,y\n1/2/24,1,2,3\n2/2/24,1,x,3\n3/2/24,,,3\n4/2/24,1,2,\n")
    result = cli("mix", file, "--outcome y --time t --day-first --skip-bad-rows --out o.csv")
    assert "skipped 2 bad rows" in result.err
    assert [row["row"] for row in rows_of("o.csv")] == ["2", "5"]


def test_the_page_says_what_was_left_out(cli, write):
    file = write("day,a,b,y\nMon,1,2,3\nTue,1,2,x\nWed,4,2,3\n")
    assert cli("mix", file, "--outcome y --skip-bad-rows --report p.html").status == 0
    page = Path("p.html").read_text(encoding="utf-8")
    assert "skipped 1 bad row of 3" in page
    assert "left out, as holding no numbers" in page


def test_names_stay_text(cli, write):
    file = write("=1+1,<b>$x$</b>,y\n1,2,3\n2,4,3\n")
    assert cli("mix", file, "--outcome y --out o.csv --report p.html").status == 0
    assert not any(name.startswith("=") for name in rows_of("o.csv")[0])
    assert "<b>$" not in Path("p.html").read_text(encoding="utf-8")


def test_the_page_stays_small_for_a_large_table(cli, write):
    cells = np.random.default_rng(0).normal(size=(3000, 90)).round(2)
    file = write("\n".join(",".join(map(str, row)) for row in cells.tolist()))
    assert cli("mix", file, "--outcome 1 --report p.html").status == 0
    page = Path("p.html").read_text(encoding="utf-8")
    assert (page.count("<svg"), len(page) < 1_000_000) == (3, True)


def test_the_example_and_the_help(cli):
    found = cli("mix", DEMAND, "--outcome demand --time date --json").json
    assert found["rmse"] < found["hindsight"]["mean"]["rmse"]
    assert len(found["forecasts"]) == 2
    shown = cli("mix --help").out
    assert all(name in shown for name in LEARNERS)


def test_rows_of_one_time_do_not_learn_from_each_other(cli, write):
    outcomes = np.random.default_rng(0).normal(size=100)
    file = write("t,a,b,y\n" + "".join(f"{t},-1,1,{y}\n" * 4 for t, y in enumerate(outcomes)))
    assert cli("mix", file, "--outcome y --time t --json").json["rmse"] > 0.98 * outcomes.std()


def test_next_weights_have_learned_the_last_time(cli, write):
    found = cli("mix", write("t,a,b\n" + "1,1,0\n" * 5), "--gains --time t --json").json
    assert (found["weights"]["a"], found["next_weights"]["a"]) == (0.5, 1)


@pytest.mark.usefixtures("write")
def test_an_outcome_that_recurs_is_pointed_out_until_its_date_is_the_time(cli, shared_data):
    file = shared_data / "forecasts" / "cross_validation.csv"
    for flags in ("", "--time cutoff"):
        assert "rows repeat a date in column 'ds'" in cli("mix", file, "--outcome y", flags).err
    pd.read_csv(file).sort_values("ds").to_csv("sorted.csv", index=False)
    result = cli("mix sorted.csv --outcome y --time ds --learner mlpol --out o.csv")
    assert "repeat" not in result.err
    weights = pd.read_csv("o.csv").groupby("time")["weight_Naive"]
    assert (weights.max() - weights.min()).max() == 0


@pytest.mark.parametrize("column", ["weather", "demand"])
@pytest.mark.usefixtures("write")
def test_a_wild_cell_is_named_everywhere(cli, column):
    frame = pd.read_csv(DEMAND)
    frame.loc[99, column] = 99999
    frame.to_csv("dirty.csv", index=False)
    result = cli("mix dirty.csv --outcome demand --time date --json --report p.html")
    assert result.json["wild"] == [{"row": 101, "column": column, "value": 99999}]
    for text in (result.err, *result.json["notices"], Path("p.html").read_text(encoding="utf-8")):
        assert "was set aside: 99999 in row 101" in text
    assert cli("mix dirty.csv --outcome demand --json --no-screen").json["wild"] == []


def test_bands_are_left_out_unless_listed(cli, write):
    file = write("A,A-lo-90,A-hi-90,B,y\n5,3,7,6,5\n6,4,8,5,7\n")
    result = cli("mix", file, "--outcome y --json")
    assert list(result.json["weights"]) == ["A", "B"]
    assert "the ends of intervals: 'A-lo-90', 'A-hi-90'" in result.err
    assert len(cli("mix", file, "--outcome y --experts A,A-lo-90 --json").json["weights"]) == 2


@pytest.mark.parametrize("rows", [12, 200])
@pytest.mark.parametrize("odd", ["2,1000,2", "2,1000,1e9", "2,1e9,1000", "1000,1000,1000"])
def test_the_warning_of_a_stranger_survives_an_odd_row(cli, write, odd, rows):
    cells = np.random.default_rng(0).normal(1000, 20, (rows, 2))
    lines = [f"{t % 3 + 1},{a},{y}" for t, (a, y) in enumerate(cells)]
    lines[5] = odd
    result = cli("mix", write("\n".join(["horizon,a,y", *lines])), "--outcome y")
    assert "never near the outcome: 'horizon';" in result.err


@pytest.mark.parametrize(
    ("text", "flags", "names"),
    [
        ("Returns,,as of,May\na,b,c,d\n", "--experts a,b", ["a", "b"]),
        ("7203,6758,9984,8306\n", "--experts 7203,6758", ["7203", "6758"]),
        ('"a,b",c,d,e\n', "--experts a,b --experts c", ["a,b", "c"]),
    ],
)
def test_the_experts_names_find_the_header(cli, write, text, flags, names):
    result = cli("mix", write(text + "1,2,3,4\n" * 5), "--gains --json", flags)
    assert (list(result.json["weights"]), result.json["rounds"]) == (names, 5)
