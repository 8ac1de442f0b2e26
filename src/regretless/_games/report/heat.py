"""A heat map of weighted points, readable whether there are two actions or a continuum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, NullFormatter

from regretless._pages.figures import BLUE, INK, ORANGE, label
from regretless._pages.text import printable
from regretless._types import Floats, Ints

FAINTEST = 1e-3  # a cell with less than this share of the heaviest cell's weight stays white
_CELLS = 70  # along one side; smaller cells could not be seen
NAMED = 8  # up to this many cells a side, each has its label and its probability written
_RINGED = 4  # up to this many small cells, each gets a ring
_SHADES = LinearSegmentedColormap.from_list("shades", ["#d5e8f5", BLUE, "#06283d"])
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


@dataclass(frozen=True)
class Side:
    """One side of the map: where each point lies on it, and the edges of its cells."""

    name: str
    places: Floats
    edges: Floats
    separate: bool  # whether each action has a cell to itself
    labels: Sequence[str] | None = None

    @staticmethod
    def grid(name: str, places: Floats, actions: Floats) -> "Side":
        """Evenly spaced actions. Equally many share each cell, or the map would be striped."""
        size = len(actions)
        step, spacing = -(-size // _CELLS), np.ptp(actions) / max(size - 1, 1) or 1.0
        edges = actions[0] + spacing * (np.arange(0, size + step, step) - 0.5)
        return Side(name, places, edges, step == 1)

    @staticmethod
    def finite(name: str, indices: Floats, labels: Sequence[str]) -> "Side":
        return replace(Side.grid(name, indices, np.arange(float(len(labels)))), labels=labels)

    @staticmethod
    def interval(name: str, places: Floats, low: float, high: float) -> "Side":
        return replace(Side.grid(name, places, np.linspace(low, high, 65)), separate=False)

    @property
    def cells(self) -> Ints:
        return np.searchsorted(self.edges[1:-1], self.places, side="right")


def heat_map(axes: Axes, across: Side, up: Side, weights: Floats, meaning: str) -> None:
    """Shade each cell by its total weight. A finite ``up`` runs downwards, as a table's rows do."""
    totals = np.zeros((len(across.edges) - 1, len(up.edges) - 1))
    np.add.at(totals, (across.cells, up.cells), weights)
    columns, rows = np.nonzero(totals >= FAINTEST * totals.max())
    shown = totals[columns, rows]
    corners = np.stack(
        [across.edges[columns[:, None] + _SQUARE[:, 0]], up.edges[rows[:, None] + _SQUARE[:, 1]]],
        axis=-1,
    )
    written = max(totals.shape) <= NAMED
    uneven = not written and np.median(shown) < shown.max() / 20
    scale = LogNorm(shown.min(), shown.max()) if uneven else Normalize(0, shown.max())
    # Shapes, not an image: the page allows no images.
    cells = PolyCollection(list(corners), array=shown, cmap=_SHADES, norm=scale)
    cells.set(edgecolor="white" if written else "face", linewidth=2 if written else 0.3)
    axes.add_collection(cells)
    axes.set(xlim=across.edges[[0, -1]], ylim=up.edges[[-1, 0] if up.labels else [0, -1]])
    axes.grid(not written)
    axes.spines[:].set_visible(True)
    _mark(axes.xaxis, across)
    _mark(axes.yaxis, up)
    if across.labels and sum(len(each.get_text()) for each in axes.get_xticklabels()) > 36:
        for each in axes.get_xticklabels():
            each.set(rotation=30, horizontalalignment="right", rotation_mode="anchor")

    middles = corners.mean(axis=1)
    if written or len(shown) <= _RINGED:
        for middle, weight in zip(middles, shown, strict=True):
            _write(axes, middle, weight, dark=scale(weight) > 0.35, inside=written)
    else:
        bar = axes.figure.colorbar(cells, label=meaning, format=FuncFormatter(_share), aspect=30)
        bar.ax.yaxis.set_minor_formatter(NullFormatter())
        assert bar.solids is not None
        bar.solids.set(rasterized=False, edgecolor="face")


def _write(axes: Axes, middle: Floats, weight: float, *, dark: bool, inside: bool) -> None:
    x, y = middle
    if inside:
        colour = "white" if dark else INK
        axes.text(x, y, _share(weight), color=colour, ha="center", va="center", size=9)
        return
    axes.plot(x, y, "o", color=ORANGE, fillstyle="none", markersize=16, clip_on=False)
    inward = -1 if x > np.mean(axes.get_xlim()) else 1
    side = "left" if inward > 0 else "right"
    offset = (12 * inward, 0)
    axes.annotate(_share(weight), (x, y), offset, textcoords="offset points", ha=side, va="center")


def _share(weight: float, _: object = None) -> str:
    return f"{100 * weight:.3g}%"


def _mark(axis: Axis, side: Side) -> None:
    label(axis, "")
    axis.set_label_text(short(side.name, 40))
    if side.labels:
        count = len(side.labels)
        places = range(0, count, 1 if count <= NAMED else -(-(count - 1) // 5))
        axis.set_ticks(places, [short(side.labels[place], 14) for place in places])


def short(text: str, most: int) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "…"
