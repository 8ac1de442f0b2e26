"""The figure of independent mixes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._games.report.heat import short
from regretless._pages.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, draw, label
from regretless._pages.page import Figure
from regretless._types import Floats

DRAWN = 10  # lines in one figure
STYLES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": line}
    for colour, line in zip(
        [BLUE, ORANGE, GREEN, PURPLE, GREY] * 2, cycle(["-", "--", ":", "-."]), strict=False
    )
]


def cumulative(names: Sequence[str], mixes: Sequence[Floats]) -> Figure:
    """The distribution function of each mix, whose rows are in order."""

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for name, rows, style in zip(names, mixes, STYLES, strict=False):
            totals = np.append(0, rows[:, 2].cumsum()).repeat(2)[1:-1]
            axes.plot(rows[:, :2].ravel(), totals, label=f" {short(name, 28)}", **style)
        label(axes.xaxis, "action")
        label(axes.yaxis, "chance of at most this")

    caption = (
        "How each player draws their action. A slope is a range that they mix over, and a step is "
        "one action with a chance of its own."
    )
    if len(mixes) > DRAWN:
        caption += f" These are the first {DRAWN} of {len(mixes)}."
    return Figure(draw(paint, 3.8), caption)
