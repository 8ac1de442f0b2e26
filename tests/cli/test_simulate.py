import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import regretless as rl

SMALL = "simulate --experts 3 --paths 20 --steps 30"


def test_json_is_what_the_library_gives(cli):
    found = cli(SMALL, "--correlation 0.4 --volatility 2 --seed 5 --eps 0.5 --json").json
    learner = rl.ContinuousQuantile(3, volatility=2)
    result = rl.simulate(learner, paths=20, steps=30, correlation=0.4, seed=5, eps=0.5)
    assert found["learners"]["quantile"] == result.to_dict()
    assert [each["proved"] for each in found["learners"].values()] == [True, True, True, False]


def test_text_and_page_say_where_a_bound_is_not_proved(cli, write):
    matrix = write("1,0.5,0\n0.5,1,0\n0,0,1\n", "<b>.csv")
    result = cli(
        SMALL, "--uneven --learner hedge --drift 1,0,0 --report p.html --correlation", matrix
    )
    page = Path("p.html").read_text(encoding="utf-8")
    assert "Not proved for hedge: the gains have drift" in result.out
    assert "not proved here" in page
    assert "<b>.csv" not in page


@pytest.mark.parametrize(
    "times", [("0", "1", "1", "4"), ("2024-01-30", "2024-01-31", "2024-01-31", "2024-02-03")]
)
def test_a_file_with_uneven_and_equal_times(cli, write, times):
    file = write("day,a,b\n{},0,0\n{},1,-1\n{},2,1\n{},1,3\n".format(*times))
    found = cli("simulate", file, "--time day --values levels --volatility 2 --json").json
    series = rl.ContinuousHedge(2, volatility=2).replay([[1, -1], [1, 2], [-1, 2]], [1, 0, 3])
    assert found["learners"]["hedge"]["regret"]["mean"] == pytest.approx(series.regret[-1])
    assert not any(each["proved"] for each in found["learners"].values())


def test_the_default_clock_needs_no_scale(cli, write):
    gains = np.random.default_rng(0).normal(size=(40, 2))
    expected = rl.ContinuousQuantile(2).replay(gains, (gains**2).max(axis=1)).reward[-1]
    for unit in (1e-9, 1e9):
        file = write("a,b\n" + "".join(f"{a},{b}\n" for a, b in gains * unit))
        found = cli("simulate", file, "--values gains --json").json
        assert found["learners"]["quantile"]["reward"] / unit == pytest.approx(expected)


def test_the_dow_jones_stocks(cli, shared_data):
    found = cli("simulate --json", shared_data / "portfolio" / "djia.csv").json
    assert (found["experts"], found["learners"]["hedge"]["steps"]) == (30, 506)
    assert all(
        each["regret"]["mean"] < each["regret"]["bound"] for each in found["learners"].values()
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--paths 100000000", "limit"),
        ("--steps 100000000000 --uneven", "limit"),
        ("--correlation wavy", "not a number"),
        ("--drift 1,x", "--drift"),
        ("--volatility 0", "--volatility"),
        ("--horizon nan", "--horizon"),
        ("--time t", "only with a FILE"),
        ("log.csv --paths 5", "only without a FILE"),
        ("log.csv", "row 3, column 'b': a price must be above 0"),
        ("log.csv --column a --time t", "sort the rows by time"),
        ("log.csv --column a --learner fixed-hedge", "--volatility"),
        ("log.csv --report log.csv", "input file"),
    ],
)
def test_bad_input(cli, write, flags, cause):
    write("t,a,b\n1,1,1\n3,2,-1\n2,3,1\n")
    result = cli("simulate", flags)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_help_imports_no_numpy():
    code = (
        "import sys; from regretless._cli.main import main; main(['simulate', '--help']); "
        "sys.exit('numpy' in sys.modules or 'numba' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "Usage" in done.stdout


def test_a_correlation_matrix_may_name_its_rows_and_columns(cli, write):
    named = write(",a,b,c\na,1,0.4,0.4\nb,0.4,1,0.4\nc,0.4,0.4,1\n", "named.csv")
    bare = write("1,0.4,0.4\n0.4,1,0.4\n0.4,0.4,1\n", "bare.csv")
    found, expected = (cli(SMALL, "--json --correlation", each).json for each in (named, bare))
    assert found == expected
    refused = cli("simulate --correlation", bare)
    assert "3 columns of correlations, but --experts is 10" in refused.err
