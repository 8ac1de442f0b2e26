"""The page of ``simulate``."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._pages.figures import BLUE, GREY, ORANGE, draw, label, thin
from regretless._pages.page import Figure, Paragraph, Section, render
from regretless._research.simulate import summary
from regretless._research.simulate.simulation import Simulation

_SAMPLE_PATHS = 8
_COLUMNS = 120  # with a dozen ragged lines a panel, more would only make the page heavy
_TITLES = {
    "hedge": "multiplicative weights, anytime",
    "fixed-hedge": "multiplicative weights, known horizon",
    "quantile": "the quantile potential",
    "independent": "the potential for independent experts",
}


def section(name: str, paths: Simulation) -> Section:
    """One learner's two regrets over time, each under its bound."""
    several = len(paths.regret) > 1
    bound_name = "Bound" if paths.proved else "Bound's formula (not proved here)"

    def paint(canvas: Canvas) -> None:
        panels = (
            ("Against the best expert", paths.regret, paths.bound),
            (f"Against the top {paths.eps:g}", paths.quantile_regret, paths.quantile_bound),
        )
        both = np.ravel(canvas.subplots(1, 2, sharey=True))
        for axes, (title, regret, bound) in zip(both, panels, strict=True):
            lines = [(regret.mean(axis=0), BLUE, "-", 1.6, "Mean" if several else "Regret")]
            lines.append((bound, ORANGE, "-" if paths.proved else "--", 1.6, bound_name))
            if several:
                lines.append((regret.max(axis=0), BLUE, ":", 1.2, "Worst of all paths"))
                lines[:0] = [
                    (path, GREY, "-", 0.4, "" if k else "The first few paths")
                    for k, path in enumerate(regret[:_SAMPLE_PATHS])
                ]
            for values, colour, dashes, width, meaning in lines:
                points = thin(paths.times, values, _COLUMNS if several else 600)
                shown = meaning if axes is both[0] else ""
                axes.plot(*points, color=colour, linestyle=dashes, linewidth=width, label=shown)
            axes.set_title(title)
            label(axes.xaxis, "time")
        label(both[0].yaxis, "regret")

    caption = "Regret over time."
    if not paths.proved:
        caption += f" The dashed line is only a reference: {'; '.join(paths.unmet)}."
    return Section(f"{name}: {_TITLES[name]}", [Figure(draw(paint), caption)])


def page(description: str, found: summary.Found, sections: Sequence[Section]) -> str:
    """The table, its caveats, and every learner's section."""
    notes = [Paragraph(note, note=True) for note in summary.notes(found)]
    return render(
        "Experts in continuous time", description, [summary.table(found), *notes, *sections]
    )
