"""The page of a simulation, or of several learners on the same gains."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._learners.registry import CONTINUOUS
from regretless._pages.figures import BLUE, GREY, ORANGE, draw, label, thin
from regretless._pages.page import Block, Figure, Paragraph, Section, render
from regretless._research.simulate.summary import Summary, caveats, table

_COLUMNS = 120  # with a dozen ragged lines a panel, more would only make the page heavy


def page(
    description: str, summaries: Mapping[str, Summary], source: str | None, notes: Sequence[str]
) -> str:
    """The table, its caveats, and every learner's section."""
    blocks: list[Block] = [table(summaries)]
    blocks += [Paragraph(note, note=True) for note in [*caveats(summaries), *notes]]
    blocks += [_section(*each) for each in summaries.items()]
    subtitle = f"{source}: {description}" if source else description
    return render("Experts in continuous time", subtitle, blocks)


def _section(name: str, found: Summary) -> Section:
    """One learner's two regrets over time, each under its bound."""
    several, proved, times = found.figures["paths"] > 1, found.figures["proved"], found.times
    bound_name = "Bound" if proved else "Bound's formula (not proved here)"

    def paint(canvas: Canvas) -> None:
        both = np.ravel(canvas.subplots(1, 2, sharey=True))
        for axes, (against, curves) in zip(both, found.curves.items(), strict=True):
            lines = [
                (times[found.sampled], path, GREY, "-", 0.4, "" if k else "The first few paths")
                for k, path in enumerate(curves.sample)
            ]
            lines.append((times, curves.mean, BLUE, "-", 1.6, "Mean" if several else "Regret"))
            lines.append((times, curves.bound, ORANGE, "-" if proved else "--", 1.6, bound_name))
            if curves.worst is not None:
                lines.append((times, curves.worst, BLUE, ":", 1.2, "Worst of all paths"))
            for xs, values, colour, dashes, width, meaning in lines:
                points = thin(xs, values, _COLUMNS if several else 600)
                shown = meaning if axes is both[0] else ""
                axes.plot(*points, color=colour, linestyle=dashes, linewidth=width, label=shown)
            axes.set_title(f"Against the {against}")
            label(axes.xaxis, "time")
        label(both[0].yaxis, "regret")

    caption = "Regret over time."
    if not proved:
        caption += f" The dashed line is only a reference: {'; '.join(found.figures['unmet'])}."
    return Section(f"{name}: {CONTINUOUS[name].title}", [Figure(draw(paint), caption)])
