"""The live commands with features, a stock or a budget."""

from pathlib import Path

import pytest

import regretless as rl
from regretless._storage.stores import read_log

pytestmark = pytest.mark.usefixtures("write")
RANGE, MAKE = rl.Interval(1, 9), "--low 1 --high 9 --seed 4"
LOG = "price,sold,worth,zip,member\n2,yes,8,02134,True\n5,no,7,94110,\n12,no,7,,False\n"


def test_a_script_gets_the_same_bids_as_the_library(cli):
    twin = rl.Bidder(RANGE, 9, 5, features=["zip", "hour"], seed=4)
    flags = f"{MAKE} --budget 9 --horizon 5 --features zip,hour --text zip"
    for hour in range(12):
        asked = twin.ask({"zip": "02134", "hour": hour}, 8)
        result = cli(f"ask t.db --context zip=02134 --context hour={hour} --value 8", flags)
        assert result.out == f"{asked.id} {asked.x or 'none'}\n"
        assert ("numbers" in result.err) == (hour == 0)
        assert cli("tell t.db", asked.id, int(asked.id >= 0)).status == 0
        twin.tell(asked.id, asked.id >= 0)
        flags = ""
    assert cli("ask t.db --value 8 --json").json == vars(twin.ask(value=8))
    assert cli("correct t.db 0 0").status == cli("top-up t.db 4 --asks 7").status == 0
    twin.correct(0, False), twin.top_up(4, 7)
    found = cli("status t.db --json --context zip=94110 --context hour= --value 3").json
    assert found == twin.status({"zip": "94110"}, 3).to_dict()
    assert (found["budget"], found["n_skipped"] > 0) == (13, True)
    shown = cli("status t.db --report page.html").out
    assert all(word in shown for word in ("Reserved", "Left", "Importance", "worth 8"))


@pytest.mark.parametrize(
    "flags",
    ["--features zip --context zip=02134", "--features a --context b=1", "--context a=1",
     "--features a --context a", "--features a --context a=1 --context a=2", "--value 3",
     "--features a --context a=inf", "--features a --text b", "--bidder", "--horizon 5",
     "--stock 5 --budget 5", "--pricer --minimize", "--pricer --period 5"],
)  # fmt: skip
def test_a_mistake_makes_no_store(cli, flags):
    result = cli("ask t.db", MAKE, flags)
    assert (result.status, result.out, list(Path().iterdir())) == (2, "", [])


@pytest.mark.parametrize(
    "command",
    ["ask t.db --context a=big", "ask t.db --bidder", "ask t.db --stock 6", "tell t.db 0 -1",
     "tell t.db 0 1 --holds-to 9", "top-up t.db -1", "status t.db --context b=1"],
)  # fmt: skip
def test_a_mistake_leaves_a_pricer_as_it_was(cli, command):
    cli("ask t.db", MAKE, "--stock 5 --features a --context a=1")
    before = cli("status t.db --json").json
    assert (cli(command).status, cli("status t.db --json").json) == (2, before)


def test_only_a_stock_or_a_budget_is_topped_up(cli):
    cli("ask t.db", MAKE)
    assert "no stock or budget" in cli("top-up t.db 5").err


@pytest.mark.parametrize(
    ("flags", "outcomes"),
    [("--value worth", [8, 7]), ("--cost 0.5 --units sold", [1.5, 0]),
     ("--bidder --won sold --value worth", [6, 0])],
)  # fmt: skip
def test_an_old_log_brings_its_features(cli, write, flags, outcomes):
    command = f"warm t.db {write(LOG)} {MAKE} --features zip,member --x price {flags}"
    assert "--text zip" in cli(command).err
    assert not Path("t.db").exists()
    assert cli(command, "--text zip").out == "Learnt from 2 rows.\n"
    assert "already" in cli(command).out
    old = read_log("t.db").old
    assert [each.context for each in old.requests] == [("02134", 1), ("94110", None)]
    assert old.values.tolist() == outcomes
    assert "takes --" in cli("warm t.db log.csv --x price").err
