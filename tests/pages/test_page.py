import re

import matplotlib
import numpy as np
import pytest

import regretless as rl
from regretless._pages import figures, page
from regretless._pages.text import Grid
from regretless._tune.charts import charts, play_quantiles, regret_path
from regretless._tune.report import single_page
from regretless._tune.summary import summarize


def report(values):
    tuning = rl.tune(rl.problems.posted_price(values))
    summary = summarize(tuning)
    return single_page("log.csv", summary, charts(tuning, summary), ["A note."])


@pytest.fixture(scope="module")
def drift():
    return rl.tune(rl.problems.posted_price([2.0] * 300 + [9.0] * 700))


@pytest.mark.parametrize("values", [[19.99], [0, 0], [19.99, 19.99, 19.99, 5], [1e-9, 3e-9] * 150])
def test_a_page_is_whole_and_offline(values):
    html = report(values)
    assert html.count("<svg") == 3
    assert html.index("Use a price of") < html.index("<svg") < html.index("Glossary")
    assert not re.search(r"https?:|<script|<link|src=|@import|\bnan\b", html)
    for target in re.findall(r'(?:href="|url\()([^")]*)', html):
        assert f'id="{target.removeprefix("#")}"' in html


def test_a_page_repeats_whatever_the_users_matplotlib_settings():
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        styled = report([1, 2])
    assert styled == report([1, 2])


def test_every_block_escapes_its_text():
    name = '<b>"$\\frac{$ 日本'
    svg = figures.draw(lambda canvas: figures.label(canvas.subplots().xaxis, name))
    assert "$\\frac{$ 日本" in svg
    blocks = [
        page.Paragraph(name),
        page.Headline([(name, name)]),
        page.Glossary([(name, name)]),
        page.Figure(svg, name),
        Grid([name], [[name]]),
    ]
    html = page.render(name, name, [page.Section(name, [page.Section(name, blocks)])])
    assert "<b>" not in html
    assert "<h3>&lt;b&gt;&#34;" in html


def test_thinning_keeps_peaks_and_ends():
    xs, ys = np.linspace(0, 1, 100_000), np.random.default_rng(0).random(100_000)
    ys[[123, 50_001, 77_777]] = 5, -4, 3
    thin_xs, thin_ys = figures.thin(xs, ys)
    assert len(thin_xs) <= 2400
    assert {5, -4, 3, ys[0], ys[-1]} <= set(thin_ys)
    assert (np.diff(thin_xs) > 0).all()


def test_the_regret_path_ends_at_the_printed_figures(drift):
    regret = drift.regret
    end = [1000, regret.external, regret.internal, regret.swap, drift.uniform_regret]
    assert regret_path(drift)[:, -1] == pytest.approx(end)


def test_the_band_follows_play(drift):
    edges, (low, median, high) = play_quantiles(drift)
    assert (edges[0], edges[-1]) == (0, 1000)
    assert ((low <= median) & (median <= high)).all()
    assert median[[25, -1]] == pytest.approx([2, 9], abs=0.2)
