import csv
import subprocess
import sys
from pathlib import Path

import pytest

import regretless as rl

pytestmark = pytest.mark.usefixtures("write")


def test_a_script_gets_the_same_asks_as_the_library(cli):
    twin = rl.Tuner(rl.Interval(-5, 5), maximize=False, seed=4)
    for flags in ("--low -5 --high 5 --minimize --seed 4", "", "--low -5 --high 5", ""):
        id, x = cli("ask t.db", flags).out.split()
        decision = twin.ask()
        assert (int(id), float(x)) == (decision.id, decision.x)
        assert cli("tell t.db", id, "-1.5e-3 --holds-to", x, "--slope -1").status == 0
        twin.tell(decision.id, -1.5e-3, holds=(None, decision.x), slope=-1)
    assert cli("ask t.db --json").json == vars(twin.ask())
    assert cli("tell t.db 4 --failed").status == 0
    found = cli("status t.db --json").json
    assert (found["n_told"], found["n_failed"], found["n_open"]) == (4, 1, 0)
    assert found["recommendation"] == twin.recommend()


@pytest.mark.parametrize(
    "command",
    ["ask typo.db", "ask typo.db --seed 1", "tell typo.db 0 1", "status typo.db",
     "ask typo.db --low 1", "ask typo.db --low 1 --high 1", "ask typo.db --choices a,a",
     "ask typo.db --low 0 --high 1 --log-scale", "ask no/t.db --choices a,b",
     "ask typo.db --low 1 --high 2 --at-least 3", "ask typo.db --choices a,b --deadline 5",
     "correct typo.db 0 1", "warm typo.db absent.csv --x a --value b --choices a,b"],
)  # fmt: skip
def test_a_mistake_makes_no_store(cli, command):
    result = cli(command)
    assert (result.status, result.out, list(Path().iterdir())) == (2, "", [])


@pytest.mark.parametrize(
    "command",
    ["tell t.db 0", "tell t.db 0 nan", "tell t.db 0 1 --failed", "tell t.db 9 1",
     "tell t.db 0 --faild", "tell t.db 0 1 --holds-to 1", "ask t.db --minimize",
     "tell t.db 0 1 --x c", "correct t.db 0 1", "ask t.db --at-least b --at-most a",
     "ask t.db --choices b,a", "status t.db --export t.db", "status t.db --report t.db"],
)  # fmt: skip
def test_a_mistake_leaves_the_store_as_it_was(cli, command):
    cli("ask t.db --choices a,b")
    before = Path("t.db").read_bytes()
    assert (cli(command).status, Path("t.db").read_bytes()) == (2, before)


def test_a_warm_start_from_a_table(cli, write):
    write("plan,revenue\n" + "basic,1\npro,5\n" * 20 + "gone,9\n")
    command = "warm t.db log.csv --x plan --value revenue --choices basic,pro"
    result = cli(command)
    assert result.out == "Learnt from 40 rows.\n"
    assert "left out 1 row of 41" in result.err
    assert "row 42, with 'gone'" in result.err
    assert "already" in cli(command).out
    refused = cli("warm new.db log.csv --x plan --value revenue --choices a,b")
    assert (refused.status, "row 2" in refused.err, Path("new.db").exists()) == (2, True, False)
    found = cli("status t.db --json").json
    assert (found["recommendation"], found["n_warm"]) == ("pro", 40)


@pytest.mark.parametrize(
    "flags", ["--choices <b>,=1+1,-2", "--low 1 --high 99 --log-scale", "--low 0 --high 1 " * 2]
)
def test_the_report_and_an_export_that_audit_reads(cli, flags):
    cli("ask t.db", flags)
    assert "none yet" in cli("status t.db --report empty.html").out
    tuner = rl.Tuner.open("t.db")
    asked = [tuner.ask() for _ in range(30)]
    for decision in asked:
        tuner.tell(decision.id, decision.id % 3)
    result = cli("status t.db --report page.html --export log.csv")
    page = Path("page.html").read_text()
    assert "<svg" in page
    assert "<b>," not in page
    rows = list(csv.DictReader(Path("log.csv").read_text().splitlines()))
    assert [float(row["propensity"]) for row in rows] == [d.propensity for d in asked]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    if not isinstance(tuner.space, rl.Box):
        assert cli("audit log.csv --json", result.err.split("reads with")[1]).json["rounds"] == 30


def test_help_loads_neither_numpy_nor_numba():
    script = (
        "import sys; from regretless._cli.main import main\n"
        "for name in ('ask', 'tell', 'correct', 'warm', 'status'):\n"
        "    assert main([name, '--help']) == 0\n"
        "assert not {'numpy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_each_new_store_draws_its_own_seed(cli, write):
    write("x,y\n0.5,1\n")
    asked = [cli(f"ask {name} --low 0 --high 1").out for name in ("a.db", "b.db")]
    for name in ("c.db", "d.db"):
        cli(f"warm {name} log.csv --x x --value y --low 0 --high 1")
    seeds = [cli(f"status {name}.db --json").json["seed"] for name in "abcd"]
    assert len(set(seeds)) == 4
    assert cli("ask e.db --low 0 --high 1 --seed", str(seeds[0])).out == asked[0] != asked[1]
    assert cli("ask a.db --low 0 --high 1").out == cli("ask e.db").out


def test_named_tuners_and_the_calls_of_production(cli):
    twin = rl.Tuner(rl.Interval(1, 50), seed=4, deadline_asks=2, default_outcome=0)
    making = "--low 1 --high 50 --seed 4 --deadline-asks 2 --default-outcome 0"
    cli("ask t.db --name plan --choices a,b,c")
    for flags in (making, "", "", making):
        asked = cli("ask t.db --name shoes --at-least 18 --at-most 22 --json", flags).json
        assert asked == vars(twin.ask(low=18, high=22))
    assert cli("tell t.db 0 19.99 --x 19.99 --name shoes").status == 0
    assert cli("correct t.db 0 -2.5 --name shoes").status == 0
    twin.tell(0, 19.99, x=19.99)
    twin.correct(0, -2.5)
    assert cli("status t.db --name shoes --json").json == twin.status().to_dict()
    assert cli("audit t.db --name shoes --json").json["rounds"] == 2
    assert cli("ask t.db --name plan --at-least c").out == "1 c\n"
    assert cli("tell t.db 1 5 --x b --name plan").status == 0
    cli("status t.db --name plan --export log.csv")
    assert Path("log.csv").read_text().splitlines()[1] == "1,c,5.0,1.0,b,0.0,0.0,1.0"
    for command in ("ask t.db", "status t.db --name shoe", "audit t.db"):
        result = cli(command)
        assert (result.status, "'plan', 'shoes'" in result.err) == (2, True)
