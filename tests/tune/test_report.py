import html
import re

import matplotlib
import numpy as np
import pytest

import regretless as rl
from regretless._tune.charts import choose_view, play_quantiles, regret_path
from regretless.problems import first_price_bid, posted_price, threshold

VALUES = (50 * np.random.default_rng(0).beta(2, 3, 500)).round(2)


@pytest.fixture
def report(tmp_path):
    def write(problem, **options):
        rl.tune(problem, **options).report(tmp_path / "page.html", notes=["A note."])
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return write


@pytest.fixture(scope="module")
def drift():
    return rl.tune(posted_price([2.0] * 300 + [9.0] * 700))


@pytest.mark.parametrize("values", [[19.99], [0, 0], [19.99, 19.99, 19.99, 5], [1e-9, 3e-9] * 150])
def test_a_page_is_whole_and_offline(report, values):
    page = report(posted_price(values))
    assert page.count("<svg") == 3
    assert page.index("Use a price of") < page.index("<svg") < page.index("A note.")
    assert not re.search(r"https?:|<script|<link|src=|@import|\bnan\b|\bbeta\b|None", page)
    for target in re.findall(r'(?:href="|url\()([^")]*)', page):
        assert f'id="{target.removeprefix("#")}"' in page


def test_a_page_repeats_whatever_the_users_matplotlib_settings(report):
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        styled = report(posted_price([1, 2]))
    assert styled == report(posted_price([1, 2]))


def test_a_notebook_shows_the_page_with_todays_value():
    view = rl.tune(posted_price([10, 10, 10, 4]), current=4)._repr_html_()
    page = html.unescape(html.unescape(view))
    assert "would have earned 14.00 (87.5%) more than today's 4." in page
    assert "Today: 4" in page


@pytest.mark.parametrize("typo", [1e5, 1e12])
def test_an_outlier_is_named_by_the_answer_and_flattens_nothing(report, typo):
    problem = posted_price(np.insert(VALUES, 250, typo))
    page = report(problem)
    assert page.index("rests on buyer 251 alone") < page.index("<svg")
    assert f"{rl.tune(problem).recommendation_total:,.2f}" in page
    for figure in re.findall(r"<svg.*?</svg>", page, re.DOTALL):
        ticks = re.findall(r">([\d,.]+)</text>", figure)
        assert 0 < max(float(tick.replace(",", "")) for tick in ticks) < VALUES.sum()


@pytest.mark.parametrize(
    ("problem", "left_out"),
    [
        (posted_price([*VALUES, 2000]), []),
        (first_price_bid(VALUES, [*[60] * 499, 1e9]), [499]),
        (threshold([-1e9, *VALUES], [0, *(VALUES > 20)]), []),
    ],
)
def test_figures_keep_to_the_usual_rounds(problem, left_out):
    view = choose_view(rl.tune(problem))
    assert np.flatnonzero(view.left_out).tolist() == left_out
    assert -50 < view.span.lo <= VALUES.min() < VALUES.max() < view.span.hi < 100


def test_an_ordinary_log_is_drawn_whole():
    tuning = rl.tune(posted_price(VALUES))
    view = choose_view(tuning)
    assert (view.span, view.left_out.any()) == (tuning.space, False)


def test_the_regret_path_ends_at_the_printed_figures(drift):
    regret = drift.regret
    end = [1000, regret.external, regret.internal, regret.swap, drift.uniform_regret]
    assert regret_path(drift, choose_view(drift))[:, -1] == pytest.approx(end)


def test_the_band_follows_play(drift):
    edges, (low, median, high) = play_quantiles(drift)
    assert (edges[0], edges[-1]) == (0, 1000)
    assert ((low <= median) & (median <= high)).all()
    assert median[[25, -1]] == pytest.approx([2, 9], abs=0.2)
