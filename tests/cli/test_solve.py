"""``regretless solve``, as a user runs it."""

import inspect
import io
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from games.plain_program import plain_optimum, scaled

import regretless as rl
from regretless._cli import waiting
from regretless._cli.solve import Parameters

COMMAND = [sys.executable, "-m", "regretless", "solve"]
CHICKEN = """NFG 1 R "Chicken" { "Row" "Column" } { { "Yield" "Dare" } { "Yield" "Dare" } }
6 6 7 2 2 7 0 0"""
ENDLESS = "all-pay --points 31 --learner hedge --gap 1e-12 --rounds 1000000"


@pytest.fixture
def chicken(write):
    return write(CHICKEN, "chicken.nfg")


def test_every_public_game_has_the_plain_programs_best_welfare(cli, shared_data):
    paths = sorted((shared_data / "games").glob("*.nfg"))
    assert len(paths) >= 10
    for path in paths:
        game = rl.read_nfg(path)
        for flags in ("", "--objective welfare"):
            found = cli("solve", path, flags, "--json").json
            assert found["status"] == "solved", path.name
            assert rl.check(game, found["profiles"], found["weights"]).gap <= 1e-4
        best = plain_optimum(scaled(game.payoffs), game.payoffs.sum(axis=0))
        assert sum(found["payoffs"]) == pytest.approx(best, abs=1e-6), path.name


def test_the_two_coordination_files_are_one_game(shared_data):
    for form in ("outcome", "payoff"):
        game = rl.read_nfg(shared_data / "games" / f"coordination_4x4_{form}.nfg")
        assert np.array_equal(game.payoffs, [np.eye(4)] * 2)


def test_text_has_the_support_payoffs_gap_and_status(cli, chicken):
    out = cli("solve", chicken, "--objective welfare").out
    for pattern in (
        "Solved: a correlated equilibrium",
        "The gap is exact",
        "welfare is 10.5, the highest",
        r"Yield +Yield +50\.00%",
        r"Dare +Yield +25\.00%",
        r"Column +5\.25 ",
    ):
        assert re.search(pattern, out), pattern


def test_the_second_player_is_not_transposed(cli, monkeypatch):
    text = b'NFG 1 D "" { "" "" } { 2 2 } 3 3 5 0 0 5 1 1'
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    found = cli("solve - --objective welfare --json").json
    assert (found["profiles"], found["weights"], found["payoffs"]) == ([[1, 1]], [1], [1, 1])


def test_both_ends(cli, chicken):
    found = cli("solve", chicken, "--range --json").json
    assert (found["range"], found["status"]) == (pytest.approx([7.2, 10.5]), "solved")
    lowest = cli("solve", chicken, "--objective welfare --minimize --json").json
    assert lowest["value"] == pytest.approx(sum(found["lowest"]["payoffs"]))
    assert "ranges from 7.2 to 10.5." in cli("solve", chicken, "--range").out


def test_only_coarse_equilibria_keep_prices_high(cli):
    ask = "solve bertrand --points 41 --objective price --range --json"
    assert cli(ask).json["range"][1] <= 0.0501
    assert cli(ask, "--coarse").json["range"][1] == pytest.approx(0.74, abs=0.01)


def test_parameters_reach_the_game(cli):
    found = cli("solve cournot --costs 0,0.1,0.2 --intercept 2 --points inf --json").json
    mean = np.average(found["profiles"], axis=0, weights=found["weights"])
    assert mean == pytest.approx([0.575, 0.475, 0.375], abs=0.01)


def test_every_game_and_parameter_is_offered(cli):
    makers = rl.games.BUILT_IN
    taken = {name for maker in makers.values() for name in inspect.signature(maker).parameters}
    assert taken == set(vars(Parameters()))
    assert list(cli("solve --list --json").json["games"]) == list(makers)
    for text in (cli("solve --list").out, cli("solve --help").out):
        assert all(word in text for word in [*makers, *taken])


def test_what_is_left_out_is_counted_and_json_has_it_all(cli):
    ask = "solve all-pay --points 6 --learner hedge --rounds 20"
    weights, out = cli(ask, "--json").json["weights"], cli(ask).out
    assert (len(weights), sum(weights)) == (36, pytest.approx(1))
    assert f"the 26 not shown hold {100 * sum(weights[10:]):.3g}%" in out
    assert re.search(r"rounds ran out.* when told [\d.]+: gains", out, re.DOTALL)


def test_the_seed_fixes_bandit_play(cli, chicken):
    ask = f"solve {chicken} --feedback bandit --rounds 200 --gap 1e-9 --json --seed"
    first, again, other = (cli(ask, seed).json["weights"] for seed in (1, 1, 2))
    assert first == again != other


def test_a_written_game_is_the_same_game(cli, write):
    assert cli("solve logit --points 7 --write logit.nfg").err == "note: wrote logit.nfg\n"
    game, back = rl.games.logit(points=7), rl.read_nfg("logit.nfg")
    assert np.array_equal(game.payoffs, back.payoffs)
    assert game.actions == back.actions


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "give a built-in game's name"),
        ("logitt", "no such file, nor a built-in game (logit,"),
        (".", "cannot be read"),
        ("short.nfg", "short.nfg, line 2: a 2 x 2 game needs 8 payoffs, but the file has 7"),
        ("chicken.nfg --points 3", "--points applies only to built-in games"),
        ("chicken.nfg --objective price", "no objective 'price'"),
        ("chicken.nfg --report chicken.nfg", "it is the input file"),
        ("chicken.nfg --write out --report ./out", "the same file"),
        ("chicken.nfg --write absent/out.nfg", "there is no folder"),
        ("chicken.nfg --zero-sum", "is no payoff table"),
        ("logit --sheet 2", "is no payoff table"),
        ("private-values --values inf --learner swap", "solved by its own learners"),
        ("logit --write out.nfg", "give --points"),
        ("logit --slope 2", "logit has no --slope; it takes --players"),
        ("logit --costs a", "--costs takes numbers"),
        ("logit --costs 1,nan", "--costs must be finite"),
        ("logit --players 3 --costs 1,1", "each of 3 players"),
        ("logit --points 2.5", "whole number"),
        ("logit --points " + "9" * 400, "--points must be finite"),
        ("logit --points 100000", "past the limit"),
        ("logit --spread 1e-320", "spread is too small"),
        ("private-values --objective revenue", "6.7e+36 payoffs are past the limit"),
        ("private-values --objective revenue --points inf", "3 values and 5 points"),
        ("private-values --range --players 3", "3 values and 5 points"),
        ("logit --gap 0", "--gap must be above 0"),
        ("logit --time-limit nan", "--time-limit must be finite"),
        ("logit --minimize", "needs an --objective"),
        ("logit --range --learner swap", "learners do not choose"),
        ("logit --learner nobody", "no learner 'nobody'"),
        ("logit --rounds 0", "rounds must be at least 1"),
        ("logit --feedback none", "--feedback"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_gets_one_message(cli, write, chicken, flags, cause):
    write(CHICKEN.removesuffix(" 0"), "short.nfg")
    found = cli("solve", flags)
    assert (found.status, found.out, found.err.count("\n")) == (2, "", 1)
    assert cause in found.err
    assert sorted(os.listdir()) == ["chicken.nfg", "short.nfg"]


def assert_true_gap(found, status):
    checked = rl.check(rl.games.all_pay(points=31), found["profiles"], found["weights"])
    assert (found["status"], found["gap"]) == (status, pytest.approx(checked.gap))


def test_a_time_limit_gives_the_best_so_far(cli):
    assert_true_gap(cli("solve", ENDLESS, "--time-limit 0.05 --json").json, "time limit")
    assert "Stopped by the time limit" in cli("solve", ENDLESS, "--time-limit 0.05").out


def test_a_log_gets_progress_too(cli, monkeypatch):
    monkeypatch.setattr(waiting, "_FIRST_NOTICE", 0.0)
    monkeypatch.setattr(waiting, "_NEXT_NOTICE", 0.01)
    found = cli("solve", ENDLESS, "--time-limit 0.2 --json")
    assert found.json["status"] == "time limit"
    assert re.search(r"note: \d+ s: .* Ctrl-C prints the best result so far", found.err)


def test_a_payoff_table(cli, write):
    write(",Yield,Dare\nYield,6,2\nDare,7,0\n", "chicken.csv")
    assert "ranges from 7.2 to 10.5." in cli("solve chicken.csv --symmetric --range").out
    found = cli("solve chicken.csv --zero-sum --write out.nfg --json").json
    assert (found["payoffs"], rl.read_nfg("out.nfg").actions[1]) == ([2, -2], ("Yield", "Dare"))


def test_mixes_and_bid_functions_in_words(cli):
    out = cli("solve all-pay --values 1,0.6").out
    assert re.search(r"Bidder 2 +0.18\d* +0.000 to 0.6\d\d +0 \(40%\)", out), out
    out = cli("solve private-values --values inf --points 21").out
    assert re.search(r"Solved: a Bayes-Nash equilibrium.* 0.8 +0.4\n", out, re.DOTALL), out


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_terminal_shows_progress_and_ctrl_c_gives_the_best_so_far(tmp_path):
    screen, terminal = os.openpty()
    result = tmp_path / "result.json"
    with (
        result.open("wb") as out,
        subprocess.Popen(
            [*COMMAND, *ENDLESS.split(), "--json"],
            stdout=out,
            stderr=terminal,
            env=os.environ | {"TERM": "xterm"},
            # A test run in the background hands down a SIGINT that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        os.close(terminal)
        shown = b""
        while b"Gap " not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # how Linux says that the terminal has closed
            while os.read(screen, 4096):  # a terminal that is not read would block the command
                pass
    os.close(screen)
    assert process.returncode == 130
    assert_true_gap(json.loads(result.read_bytes()), "interrupted")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert not re.search(r"\| +(numpy|numba|scipy|matplotlib)$", imports, re.MULTILINE)


def page_of(cli, *flags):
    found = cli("solve", *flags, "--report page.html")
    assert found.status == 0, found.err
    with open("page.html", encoding="utf-8") as file:
        page = file.read()
    assert "<image" not in page  # the page's policy would hide it
    return found.out, page


@pytest.mark.parametrize(
    ("flags", "figures", "words"),
    [
        ("chicken.nfg --range", 4, ">50%<"),
        ("cournot --players 3", 4, "Firm 2 and Firm 3"),
        ("all-pay --points 75 --learner hedge --rounds 5", 2, "share a cell"),
        ("private-values --values 3 --points 9", 2, "Bid against value"),
        ("alone.nfg", 2, ">100%<"),
    ],
)
def test_the_page(cli, write, chicken, flags, figures, words):
    write('NFG 1 R "" { "" } { 3 } 1 3 2', "alone.nfg")
    _, page = page_of(cli, flags)
    assert page.count("<svg") == figures
    assert words in page


def test_labels_stay_text(cli, write):
    label = "<b>$^$\x1b[red]"
    write(re.sub("Chicken|Row|Dare", lambda _: label, CHICKEN), "odd.nfg")
    out, page = page_of(cli, "odd.nfg --objective welfare")
    assert r"<b>$^$\x1b[red]" in out
    assert r"&lt;b&gt;$^$\x1b[red]" in page
    assert "\x1b" not in out + page
    assert "<b>" not in page
    assert cli("solve odd.nfg --json").json["actions"][0] == ["Yield", label]
