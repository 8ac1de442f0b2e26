"""What the command ``solve`` gives, from Python."""

import json
import pickle

import numpy as np
import pandas
import polars
import pytest

import regretless as rl
from regretless._cli.main import main

CHICKEN = [[[6, 2], [7, 0]], [[6, 7], [2, 0]]]


def untimed(found):
    ends = {end: untimed(found[end]) for end in ("lowest", "highest") if end in found}
    return {key: each for key, each in found.items() if key not in ("seconds", "history")} | ends


@pytest.mark.parametrize(("flag", "call"), [("", rl.solve), ("--range", rl.value_range)])
def test_to_dict_is_what_the_command_prints(capsys, flag, call):
    assert main(f"solve bertrand --points 5 --json {flag}".split()) == 0
    printed, found = (
        json.loads(capsys.readouterr().out),
        call(rl.games.bertrand(points=5)).to_dict(),
    )
    assert (list(found), untimed(found)) == (list(printed), untimed(printed))


def test_a_range_is_a_pair_with_a_page(tmp_path):
    both = rl.value_range(rl.Game(CHICKEN))
    lowest, highest = pickle.loads(pickle.dumps(both))  # as from a worker process
    assert (lowest.value, highest.value) == pytest.approx((7.2, 10.5))
    both.report(tmp_path / "page.html", source="<b>chicken", notes=["Made up."])
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("from 7.2 to 10.5", "&lt;b&gt;chicken", "Made up."))


def test_vector_and_finite_actions_show_in_a_notebook():
    game = rl.Game(
        lambda x, k, y: (-((x - 0.25) ** 2).sum(axis=-1), 1.0 * k, y),
        [rl.Box([0, 0], [1, 1]), rl.Finite(3), rl.Interval(0, 2)],
    )
    assert "Player 1, coordinate 2 and Player 3" in rl.solve(game)._repr_html_()


@pytest.mark.parametrize("library", [pandas, polars], ids=["pandas", "polars"])
def test_frames_and_columns_work_as_arrays_do(library):
    def frame(rows):
        return library.DataFrame(dict(zip("ab", np.array(rows, float).T, strict=True)))

    game = rl.Game([frame(each) for each in CHICKEN], players=library.Series(["x", "y"]))
    assert (game.payoffs.tolist(), game.players) == (CHICKEN, ("x", "y"))
    assert rl.check(game, frame([[0, 1], [1, 0]]), library.Series([0.5, 0.5])).gap == 0
    assert rl.check(game, frame([[1, 0], [0, 0]])).gap == pytest.approx(1 / 7)
    assert rl.solve(game, objective=frame([[1, 0], [0, 0]])).value == pytest.approx(0.5)
    market = rl.games.cournot(costs=library.Series([0.0, 0.25]))
    assert rl.solve(market).profiles[0] == pytest.approx([5 / 12, 1 / 6])
