"""What ``tune`` prints for good input."""

import gc
import io
import json
import runpy
import weakref
from pathlib import Path

import pytest

import regretless as rl
from regretless._cli import output
from regretless._tune import groups

TIES = "value\n19.99\n19.99\n19.99\n5\n"
EXAMPLES = Path(__file__).parents[2] / "examples"


def test_an_optimum_on_a_tie_is_exact(cli, write):
    best = cli("tune price", write(TIES), "--value value --json").json["best_fixed"]
    assert best == {"action": 19.99, "total": pytest.approx(59.97)}
    out = cli("tune price log.csv --value value").out
    assert out.startswith("Next price: 19.99\n")
    assert "Best fixed price in hindsight, 19.99 59.97" in " ".join(out.split())
    for words in ("Learning online", "Uniform play", "External", "Internal", "Swap", "earned"):
        assert words in out


def test_json_is_the_librarys_object(cli, write):
    expected = rl.tune(rl.problems.posted_price([19.99, 19.99, 19.99, 5])).to_dict()
    found = cli("tune price", write(TIES + "oops\n"), "--value value --skip-bad-rows --json")
    assert found.json == {**expected, "skipped_rows": 1}
    assert "skipped 1 bad row" in found.err


def test_json_has_no_infinity(capsys):
    output.show_json({"regret": {"error": float("inf")}, "list": [float("nan"), 1.5]})
    assert json.loads(capsys.readouterr().out) == {"regret": {"error": None}, "list": [None, 1.5]}


@pytest.mark.parametrize(
    ("flags", "from_data"), [("", True), ("--low 1", True), ("--high 30", False)]
)
def test_a_range_from_the_data_is_announced(cli, write, flags, from_data):
    found = cli("tune price", write(TIES), "--value value --json --report page.html", flags)
    assert found.json["range"]["from_data"] is from_data
    assert ("taken from the data" in found.err) is from_data
    assert ("taken from the data" in Path("page.html").read_text("utf-8")) is from_data


@pytest.mark.parametrize(
    ("bidders", "flag", "second_price"),
    [("a a b", "--bidder who", 7), ("NA NA b", "--bidder who", 10), ("a a b", "", 10)],
)
def test_the_second_price_comes_from_another_bidder(cli, write, bidders, flag, second_price):
    write("lot,bid,who\n1,10,{}\n1,12,{}\n1,7,{}\n".format(*bidders.split()))
    found = cli("tune reserve log.csv --auction lot --bid bid --high 5 --json", flag).json
    assert found["total"] == pytest.approx(second_price)


@pytest.mark.parametrize(
    ("text", "flags", "surplus", "doubt"),
    [
        ("1 9\n1 7\n", "--market 1 --value 2", 2, True),
        ("1 9\n1 7\n", "--market 1 --value 3", 4, False),
        ("1 9\n1 7\n", "--market 1 --value-column 2", 14, False),
        ("m,v\n1,9\n1,7\n", "--market m --value v", 14, False),
    ],
)
def test_a_bids_value_is_a_number_or_a_column(cli, write, text, flags, surplus, doubt):
    found = cli("tune bid", write(text), flags, "--json")
    assert found.json["best_fixed"] == {"action": 1, "total": pytest.approx(surplus)}
    assert ("--value-column 2" in found.err) is doubt


def test_error_costs_move_the_threshold_and_are_saved(cli, write):
    command = "tune threshold", write("s,y\n0.2,no\n0.4,yes\n0.6,no\n0.8,yes\n"), "--score s"
    for costs, best in (("--fp-cost 5", 0.8), ("--fn-cost 5", 0.4)):
        found = cli(*command, "--label y --json", costs).json
        assert found["best_fixed"] == {"action": best, "total": 1}
    out = cli(*command, "--label y").out
    assert "would have saved" in out
    assert "earned" not in out


def test_knapsack_from_a_table_in_groups(cli, write):
    write("shop,job,p,w\na,1,6,2\na,1,5,1\na,1,4,1\nb,1,6,2\nb,2,1,1\n")
    flags = "--value p --weight w --capacity 2 --instance job --by shop --json"
    groups = cli("tune knapsack log.csv", flags).json["groups"]
    found = {key: (each["rounds"], each["best_fixed"]["total"]) for key, each in groups.items()}
    assert found == {"a": (1, 9), "b": (2, 7)}


def test_the_readers_flags_and_standard_input(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a:1,250\nb:1,250\n")))
    found = cli("tune price - --value 2 --delimiter : --decimal , --no-header --json").json
    assert found["best_fixed"] == {"action": 1.25, "total": 2.5}


def test_a_group_is_tuned_as_its_own_file_would_be(cli, write):
    write("g,v\nb,3\na,1\nb,5\nc,x\na,2\nb,4\n")
    found = cli("tune price log.csv --value v --by g --skip-bad-rows --json")
    assert list(found.json["groups"]) == ["b", "a"]
    assert found.json["groups"]["b"] == rl.tune(rl.problems.posted_price([3, 5, 4])).to_dict()
    assert "no good row are left out: 'c'" in found.err


def test_many_groups_make_one_table_and_one_notice(cli, write):
    write("g,v\n" + "".join(f"item{g},{v}\n" for g in range(30) for v in (1, 2)))
    found = cli("tune price log.csv --value v --by g")
    assert [line.split()[0] for line in found.out.splitlines()[2:32]] == [
        f"item{g}" for g in range(30)
    ]
    assert len(found.err.splitlines()) == 1


def test_only_the_largest_groups_are_charted(cli, write, monkeypatch):
    monkeypatch.setattr("regretless._tune.tunings.CHARTED_GROUPS", 1)
    write("g,v\nsmall,1\nlarge,1\nlarge,2\n")
    assert cli("tune price log.csv --value v --by g --report page.html").status == 0
    page = Path("page.html").read_text("utf-8")
    assert "largest 1 of the 2 groups" in page
    assert "<h2>g: large</h2>" in page
    assert "<h2>g: small</h2>" not in page


def test_plays_are_dropped_group_by_group(cli, write, monkeypatch):
    runs = []

    def tune(*args, **options):
        gc.collect()
        assert not any(run() for run in runs)
        tuning = rl.tune(*args, **options)
        runs.append(weakref.ref(tuning.run.plays))
        return tuning

    monkeypatch.setattr(groups, "tune", tune)
    assert cli("tune price", write("g,v\na,1\nb,2\n"), "--value v --by g").status == 0
    assert len(runs) == 2


def test_names_stay_text(cli, write):
    names = ["[bold]x[/red]", "<script>a()</script>", "$\\frac{$", "\x1b[2Jx\ny", "{{ 7*7 }} 日本"]
    by = "[/b]<i>$_$"
    write(f"{by},v\n" + "".join(f'"{name}",3\n' for name in names))
    command = "tune price log.csv --value v --by", [by]
    assert list(cli(*command, "--json").json["groups"]) == names
    out = cli(*command, "--report page.html").out
    page = Path("page.html").read_text("utf-8")
    for name in [by, *names]:
        shown = name.replace("\x1b", "\\x1b").replace("\n", "\\n")
        assert shown in out
        assert shown.replace("<", "&lt;").replace(">", "&gt;") in page
    assert "\x1b" not in out + page
    assert "<script" not in page
    assert "<i>" not in page


def test_the_example_is_what_its_script_makes_and_has_a_cliff(cli, tmp_path):
    runpy.run_path(str(EXAMPLES / "make_buyers.py"))["write"](tmp_path / "buyers.csv")
    assert (tmp_path / "buyers.csv").read_text() == (EXAMPLES / "buyers.csv").read_text()
    assert cli("tune price", EXAMPLES / "buyers.csv", "--value value").out.split()[2] == "19.99"


def test_the_next_value_is_compared_with_todays(cli, write):
    command = "tune price", write("v\n10\n10\n10\n4\n"), "--value v --current 4"
    assert "would have earned 14.00 (87.5%) more than today's 4." in cli(*command).out
    assert cli(*command, "--json").json["current"]["total"] == 16
    write("s,y\n1,0\n2,0\n3,1\n4,1\n")
    out = cli("tune threshold log.csv --score s --label y --current 4").out
    assert "would have cost 1.0000 (100.0%) less than today's 4." in out


def test_todays_value_is_the_last_in_each_groups_column(cli, write):
    write("g,v,now\na,10,3\nb,6,\na,10,8\nc,5,5\na,10,\n")
    command = "tune price log.csv --value v --by g --current now"
    found = cli(command, "--json")
    totals = [
        each["current"] and each["current"]["total"] for each in found.json["groups"].values()
    ]
    assert totals == [24, None, 5]
    assert "its last value is taken as today's" in found.err
    out = cli(command).out
    assert "+25.0%" in out
    assert "earned 6.00 (20.7%) more than today's, in the 2 groups with one" in out


def test_todays_rho_from_a_column(cli, write):
    write("g,value,weight,rho\na,6,2,0\na,5,1,0\na,4,1,0\n")
    found = cli("tune knapsack log.csv --capacity 2 --by g --current rho --json").json
    assert found["groups"]["a"]["current"] == {
        "action": 0,
        "total": 6,
        "gain": 3,
        "gain_share": 0.5,
    }


@pytest.mark.parametrize(
    ("current", "cause"),
    [("nan", "must be finite"), ("x", "no column 'x'"), ("a", "row 2"), ("b", "'b' is empty")],
)
def test_a_bad_current_value_is_refused(cli, write, current, cause):
    found = cli("tune price", write("v,a,b\n1,oops,\n2,3,\n"), "--value v --current", current)
    assert (found.status, found.out) == (2, "")
    assert cause in found.err
