"""The one figure style, and figures as SVG to set inside a page."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from regretless._types import Floats

# Okabe and Ito's colours, which stay distinct with the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
GREY, INK = "#7b8794", "#1c2530"

_WIDTH = 5.2  # inches; narrow, so that the labels can still be read on a phone
_STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 10,
    "grid.color": "#e9edf0",
    "legend.columnspacing": 1.2,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "svg.fonttype": "none",
    "svg.hashsalt": "regretless",  # the same input gives the same page
    "text.color": INK,
    "text.parse_math": False,  # a name may hold dollar signs
}
_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
# HTML needs no namespaces, and the numbered ids would repeat from one figure to the next.
_NEEDLESS = re.compile(r' xmlns(?::xlink)?="[^"]*"|(?<=<g) id="[^"]*"')


def draw(paint: Callable[[Figure], None], height: float = 3.2) -> Markup:
    """Let ``paint`` fill a figure, put its labelled artists in one legend, and return the SVG."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        paint(figure)
        if any(axes.get_legend_handles_labels()[0] for axes in figure.axes):
            figure.legend(loc="outside lower center", ncols=2)
        out = io.StringIO()
        figure.savefig(out, format="svg", metadata=_METADATA)
    svg = out.getvalue()
    return Markup(_NEEDLESS.sub("", svg[svg.index("<svg") :]))


def label(axis: Axis, name: str, *, whole: bool = False) -> None:
    """Name an axis, and write its numbers out in full. With ``whole`` they are integers."""
    axis.set_label_text(name[:1].upper() + name[1:])
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.12g}"))


def thin(xs: Floats, ys: Floats, columns: int = 600) -> tuple[Floats, Floats]:
    """Keep the first, last, lowest and highest point in each of ``columns`` strips of ``xs``.

    ``xs`` ascend. The line through these looks like the whole one, with every peak and cliff.
    """
    if len(xs) <= 4 * columns:
        return xs, ys
    starts = np.unique(np.searchsorted(xs, np.linspace(xs[0], xs[-1], columns, endpoint=False)))
    kept = [
        (start, start + ys[start:stop].argmin(), start + ys[start:stop].argmax(), stop - 1)
        for start, stop in zip(starts, [*starts[1:], len(xs)], strict=True)
    ]
    index = np.unique(kept)
    return xs[index], ys[index]
