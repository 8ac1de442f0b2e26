import csv
import json
from pathlib import Path

import numpy as np
import pytest

import regretless as rl

FLAGS = "--action price --outcome profit --propensity p_taken"
HEADER = "price,profit,p_taken,p_1.5,p_<b>\n"


@pytest.fixture
def log(write):
    picks = np.random.default_rng(0).integers(2, size=1000)
    return write(HEADER + "".join(f"{['1.50,3', '<b>,1'][k]},0.5,0.5,0.5\n" for k in picks))


def test_names_the_habit(cli, log, tmp_path):
    result = cli("audit", log, FLAGS, "--probabilities p_ --report page.html")
    assert "Most costly habit: whenever it chose <b>, choosing 1.5 would have earned" in result.out
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "chose &lt;b&gt;" in page
    assert "<b>," not in page


def test_json_from_propensities_alone(cli, log):
    found = json.loads(cli("audit", log, FLAGS, "--minimize --json").out)
    assert found["regret"]["swap"] is None
    external, possible = found["regret"]["external"], found["total"] - 1000  # each costs at least 1
    assert 0 < external["low"] < external["value"] == external["high"] == possible
    assert found["habit"]["target"] == "<b>"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1.5,1,0,0.5,0.5", "above 0"),
        ("1.5,1,0.5,0.5,0.9", "row 3: the row's probabilities must sum to 1, over p_1.5; p_<b>"),
        ("1.5,1,0.2,0.5,0.5", "disagrees"),
        ("7,1,0.5,0.5,0.5", "not among those listed: p_1.5; p_<b>"),
    ],
)
def test_bad_rows_are_named_or_skipped(cli, write, row, cause):
    file = write(f"{HEADER}1.5,1,0.5,0.5,0.5\n{row}\n")
    result = cli("audit", file, FLAGS, "--probabilities p_")
    assert result.status == 2
    assert "row 3" in result.err
    assert cause in result.err
    skipped = cli(
        "audit", file, FLAGS, "--probabilities p_ --skip-bad-rows --outcome-range 0 1 --json"
    )
    assert json.loads(skipped.out)["rounds"] == 1


@pytest.mark.parametrize(
    ("labels", "actions"),
    [
        (("4.5", "9"), ("$4.50", "$9.00")),
        (("999", "1200"), ("999", "1,200")),
        (("1.5", "2"), ("1,50", "2,00")),
        (("low", "high"), ("Low", "High")),
        (("a", "A"), ("a", "A")),
    ],
)
def test_an_action_finds_its_column_however_it_is_spelled(cli, write, labels, actions):
    rows = "".join(f"{actions[k]};{k};0.5;0.5\n" for k in (0, 1, 1))
    file = write("x;y;p_{};p_{}\n".format(*labels) + rows)
    result = cli("audit", file, "--action x --outcome y --probabilities p_ --json")
    chosen = {each["action"]: each["chosen"] for each in result.json["alternatives"]}
    assert (chosen, result.err) == (dict(zip(labels, (1, 2), strict=True)), "")


def test_outcomes_in_words_and_two_spellings_of_one_action(cli, write):
    file = write("x,sold,p\n1.1,True,0.5\n1.10,False,0.5\n2,True,0.5\n")
    result = cli("audit", file, "--action x --outcome sold --propensity p --json")
    assert (result.json["total"], len(result.json["alternatives"])) == (2, 2)
    assert "took spellings such as '1.1', '1.10' as one action" in result.err


def test_continuous_actions(cli, write):
    file = write("x,y,f\n" + "".join(f"{x},{x},2\n" for x in np.linspace(0, 0.5, 500)))
    result = cli("audit", file, "--action x --outcome y --propensity f --continuous 0 0.5 --bins 2")
    assert "always choosing 0.25 to 0.5" in result.out


def test_a_store_needs_no_flags(cli, tmp_path):
    tuner = rl.Tuner(rl.Interval(1, 100), seed=0, store=tmp_path / "s.db")
    assert "no decision" in cli("audit", tmp_path / "s.db").err
    for _ in range(20):
        decision = tuner.ask()
        tuner.tell(decision.id, decision.x)
    assert json.loads(cli("audit", tmp_path / "s.db", "--json").out)["rounds"] == 20


def test_an_exported_log_agrees_with_its_store(cli, tmp_path):
    store, table = tmp_path / "s.db", tmp_path / "log.csv"
    with rl.Tuner(rl.Finite(3), seed=0, store=store) as tuner:
        for t in range(60):
            decision = tuner.ask()
            tuner.tell(decision.id, decision.x + t % 5)
    assert cli("status", store, "--export", table).status == 0
    flags = "--action action --outcome outcome --propensity propensity --probabilities p_ --json"
    exported = json.loads(cli("audit", table, flags).out)["regret"]
    stored = json.loads(cli("audit", store, "--json").out)["regret"]
    assert exported["swap"] == pytest.approx(stored["swap"])


CHOICES = [
    "=cmd",
    "'=cmd",
    "''=cmd",
    "'tis",
    "'",
    "@a",
    "-x",
    "-2",
    "NA",
    "'NA",
    "1.1",
    "1.10",
    'a";b',
]


def test_names_survive_an_export(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("ask s.db", ["--choices=" + ",".join(CHOICES)])
    with rl.Tuner.open("s.db") as tuner:
        for decision in [tuner.ask() for _ in range(80)]:
            tuner.tell(decision.id, decision.x)
    cli("status s.db --export log.csv")
    rows = list(csv.reader(Path("log.csv").read_text().splitlines()))
    assert {cell for row in rows for cell in row if cell[0] in "=+-@"} == {"-2"}
    flags = "--action action --outcome outcome --propensity propensity --json"
    stored, listed, bare = (
        {each["action"]: each["chosen"] for each in cli("audit", source).json["alternatives"]}
        for source in ("s.db --json", f"log.csv {flags} --probabilities p_", f"log.csv {flags}")
    )
    assert list(stored) == CHOICES
    assert listed == stored
    assert bare == {name: count for name, count in stored.items() if count}
    assert cli("warm s.db log.csv --x action --value outcome").out == "Learnt from 80 rows.\n"


def test_another_systems_apostrophes_are_kept(cli, write):
    file = write("x,y,p\n'=a,1,0.5\n'b,0,0.5\n")
    found = cli("audit", file, "--action x --outcome y --propensity p --json").json
    assert [each["action"] for each in found["alternatives"]] == ["'=a", "'b"]


def test_the_text_gives_each_actions_interval(cli, log):
    lines = cli("audit", log, FLAGS).out.splitlines()
    rows = {line.split()[0]: line.split() for line in lines if line.endswith(("better", "worse"))}
    for each in cli("audit", log, FLAGS, "--json").json["alternatives"]:
        value, low, _, high, verdict = rows[each["action"]][3:]
        shown = [float(cell.replace(",", "")) for cell in (value, low, high)]
        assert shown == pytest.approx(list(each["gain"].values()), abs=0.01)
        assert verdict == ("better" if each["action"] == "1.50" else "worse")


def test_a_store_of_warm_rows_says_what_to_do(cli, write):
    cli("warm s.db", write("x,y\n1,2\n3,4\n"), "--x x --value y --low 0 --high 5")
    result = cli("audit s.db")
    assert result.status == 2
    assert "ask and tell first. Rows from a warm start have no propensities" in result.err
    cli("status s.db --report page.html")
    assert "regretless audit" not in Path("page.html").read_text(encoding="utf-8")
