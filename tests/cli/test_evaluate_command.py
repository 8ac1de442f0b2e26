import numpy as np
import pytest

import regretless as rl

FLAGS = "--action price --outcome profit --propensity p"
HEADER = "price,profit,p,new,q,hour,shop\n"
PICKS = np.random.default_rng(0).integers(2, size=400)


@pytest.fixture
def log(write):
    rows = ["1.50,3,0.5,$1.5,1,7,<b>\n", "2,1,0.5,1.5,0,,\n"]
    return write(HEADER + "".join(rows[k] for k in PICKS))


def test_each_form_of_policy_gives_what_python_does(cli, log):
    wanted = rl.evaluate(PICKS, 3 - 2 * PICKS, [0.5] * 400, choose=0).to_dict()
    for policy in ("--always 1.5", "--choose new", "--target q"):
        assert cli("evaluate", log, FLAGS, policy, "--json").json == wanted
    even = cli("evaluate", log, FLAGS, "--chance 0.5 --features hour,shop --json").json
    assert (even["value"], even["estimator"]) == (pytest.approx(even["logged"]), "doubly robust")


def test_words_and_page(cli, log, tmp_path):
    result = cli("evaluate", log, FLAGS, "--always 2 --report page.html")
    assert "would have done worse than the log" in result.out
    assert "would have done worse" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_store_as_the_policy_and_as_the_log(cli, log):
    with rl.Tuner(rl.Finite(2), seed=0, store="t.db", choices=["2", "1.5"]) as tuner:
        asked = tuner.ask_many(100)
        tuner.tell_many([each.id for each in asked], [each.x for each in asked])
        wanted = rl.evaluate(1 - PICKS, 3 - 2 * PICKS, [0.5] * 400, tuner).to_dict()
    assert cli("evaluate", log, FLAGS, "--tuner t.db --json").json == wanted
    assert cli("evaluate t.db --always 1.50 --json").json["value"] == 1
    assert "leave out --choose" in cli("evaluate t.db --choose new").err


def test_a_continuous_action_needs_a_width(cli, write):
    prices = np.random.default_rng(0).uniform(0, 10, 500)
    log = write("price,profit,p\n" + "".join(f"{x},{x},0.1\n" for x in prices))
    assert "Give a width" in cli("evaluate", log, FLAGS, "--always 5").err
    found = cli("evaluate", log, FLAGS, "--always 10 --width 4 --continuous 0 10 --json").json
    assert found["value"] == pytest.approx(prices[prices >= 8].mean())


def test_skipped_rows_are_a_caveat(cli, write):
    log = write(HEADER + "1,0,0.5,1,1,1,a\n2,1,0.5,1,0,2,a\n,1,0.5,1,0,3,a\n1,1,0,1,1,4,a\n")
    found = cli("evaluate", log, FLAGS, "--choose new --features hour --skip-bad-rows --json").json
    assert found["rounds"] == 2
    assert "skipped" in found["caveats"][0]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "give one policy"),
        ("--always 2 --target q", "give one policy"),
        ("--always 7", "its actions are 1.50; 2"),
        ("--target new", "given with --choose"),
        ("--target q --width 1", "--width needs"),
        ("--always x --width 1", "must be a number"),
        ("--always 2 --features profit", "not known before"),
        ("--always 2 --features day", "day"),
        ("--tuner none.db", "none.db"),
    ],
)
def test_bad_flags(cli, log, flags, cause):
    result = cli("evaluate", log, FLAGS, flags)
    assert (result.status, cause in result.err) == (2, True), result.err
