"""``tune --state``, and ``tune(learner=...)`` beneath it."""

from pathlib import Path

import numpy as np
import pytest
from storage.samples import thaw

import regretless as rl
from regretless._tune import groups

PRICE = "tune price log.csv --value value --state s"
VALUES = np.random.default_rng(0).uniform(1, 90, 300).round(2)


def log(values, shops="a"):
    rows = (f"{value},{shops[k % len(shops)]}\n" for k, value in enumerate(values))
    return "value,shop\n" + "".join(rows)


def test_two_calls_play_as_one():
    price = rl.problems.posted_price
    whole, first = rl.tune(price(VALUES), high=100), rl.tune(price(VALUES[:111]), high=100)
    second = rl.tune(price(VALUES[111:]), learner=first.learner)
    np.testing.assert_array_equal(second.run.round_losses, whole.run.round_losses[111:])
    with pytest.raises(rl.InputError, match="learner's range"):
        rl.tune(price(VALUES), high=50, learner=first.learner)
    assert first.learner.rounds == 300


def test_two_nights_earn_what_one_run_does(cli, write):
    whole = cli("tune price", write(log(VALUES)), "--value value --high 100 --json").json
    write(log(VALUES[:111]))
    first = cli(PRICE, "--high 100 --json").json
    write(log(VALUES[111:]))
    second = cli(PRICE, "--json --report page.html")
    assert first["total"] + second.json["total"] == pytest.approx(whole["total"], rel=1e-12)
    assert second.json["recommendation"] == whole["recommendation"]
    assert (second.json["earlier_rounds"], second.json["rounds"]) == (111, 189)
    for text in (second.err, Path("page.html").read_text(encoding="utf-8")):
        assert "cover only the rows of this run" in text
        assert "beyond" not in text
        assert "already" not in text


def test_new_groups_start_fresh_and_absent_ones_are_kept(cli, write):
    nights = [("ab", "--high 100", [0, 0]), ("bc", "", [5, 0]), ("ac", "", [5, 5])]
    for shops, flags, earlier in nights:
        write(log(VALUES[:10], shops))
        groups = cli(PRICE, "--by shop --json", flags).json["groups"]
        assert [groups[shop]["earlier_rounds"] for shop in shops] == earlier
        assert {group["range"]["high"] for group in groups.values()} == {100}


def test_it_notices_a_repeat_and_data_beyond_the_range(cli, write):
    write(log([5, 7]))
    cli(PRICE)
    assert "already learnt from these very rows" in cli(PRICE).err
    write(log([5, 70]))
    assert "span 0 to 70, beyond the state's range, 0 to 7" in cli(PRICE).err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tune bid log.csv --market value --value 9 --state s", "the price, not the bid"),
        (f"{PRICE} --high 8", "range 0 to 7"),
        (f"{PRICE} --by shop", "without --by"),
        (f"{PRICE} --report s", "same file"),
        ("tune price log.csv --value shop --state s", "shop"),
        ("tune price log.csv --value value --state log.csv", "input file"),
        ("tune price log.csv --value value --state notes", "not a state"),
        ("tune price log.csv --value value --state swap", "not written by tune"),
    ],
)
def test_a_refused_run_changes_nothing(cli, write, command, cause):
    write(log([5, 7]))
    write("text", "notes")
    rl.save(rl.Swap(rl.Interval(0, 7)), "swap")
    cli(PRICE)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(command)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_other_costs_are_another_problem(cli, write):
    write("p,y\n0.2,0\n0.7,1\n")
    command = "tune threshold log.csv --state s"
    assert cli(command, "--score p --label y").status == 0
    assert "--fp-cost 1 and" in cli(command, "--score p --label y --fp-cost 3").err


def test_another_runs_state_is_not_overwritten(cli, write, monkeypatch):
    def overtaken(*arguments, **keywords):
        write("theirs", "s")
        return rl.tune(*arguments, **keywords)

    write(log([5, 7]))
    monkeypatch.setattr(groups, "tune", overtaken)
    assert "another run" in cli(PRICE).err
    assert Path("s").read_text() == "theirs"


def test_a_frozen_state_goes_on(cli, write):
    """The sample is one run with --high 10 over the values 5, 7 and 7."""
    whole = cli("tune price", write(log([5, 7, 7, 4])), "--value value --high 10 --json").json
    thaw("tune", "s")
    write(log([4]))
    found = cli(PRICE, "--json").json
    assert (found["earlier_rounds"], found["recommendation"]) == (3, whole["recommendation"])


def test_by_is_the_same_column_in_any_case(cli, write):
    file = write("shop,value\na,5\na,7\n")
    assert cli("tune price", file, "--value value --state s --by shop").status == 0
    found = cli("tune price", file, "--value value --state s --by Shop --json").json
    assert found["groups"]["a"]["earlier_rounds"] == 2
