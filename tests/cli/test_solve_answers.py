"""The solve command's answers, as the manual describes them."""

import pytest


def test_second_price_bids_are_truthful(cli):
    found = cli("solve second-price --values 5,3 --json").json
    assert (found["status"], found["profiles"], found["regrets"]) == ("solved", [[5, 3]], None)


def test_learners_report_their_regrets(cli):
    command = "solve logit --points 11 --learner hedge --rounds 50"
    found = cli(command, "--json").json
    assert [each["swap"] / 50 for each in found["regrets"]] == pytest.approx(found["check"]["gaps"])
    assert f"{100 * found['gap']:.3g}% by replacing any (swap regret)" in " ".join(
        cli(command).out.split()
    )


def test_a_written_game_has_the_same_range_of_welfare(cli, tmp_path):
    game, page = tmp_path / "game.nfg", tmp_path / "game.html"
    built = cli("solve first-price --points 6 --range --json --write", game).json
    read = cli("solve", game, "--range --json --report", page).json
    assert read["range"] == pytest.approx(built["range"])
    assert "Highest welfare" in page.read_text(encoding="utf-8")
