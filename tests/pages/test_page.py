import numpy as np

from regretless._pages import figures, page
from regretless._pages.text import Grid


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
