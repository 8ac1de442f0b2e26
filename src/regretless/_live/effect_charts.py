"""The part of a status page that is about features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter

from regretless._core.spaces import Finite
from regretless._decisions.settings import TunerSettings
from regretless._live.effects import Effect
from regretless._live.findings import action_name, effects_table, mattering
from regretless._pages.figures import BLUE, draw, label
from regretless._pages.page import Block, Figure, Paragraph, Section
from regretless._pages.text import Grid, printable, shortest

_DRAWN = 6
_NAME_LENGTH = 24


def section(effects: Sequence[Effect], settings: TunerSettings) -> Section:
    about = (
        "A feature's importance is the outcome that the tuner expects to lose on an ask if that "
        "feature is shuffled among the requests. These are the beliefs of its model, and not "
        "proof of a cause. Features that say the same thing share their importance."
    )
    blocks: list[Block] = [effects_table(effects, settings), Paragraph(about, note=True)]
    shown = mattering(effects)[:_DRAWN]
    if isinstance(settings.space, Finite):
        blocks += [_grid(each, settings) for each in shown]
    elif shown:
        choices = [x for each in shown for x in each.choices]
        room = 0.1 * (max(choices) - min(choices)) or 0.01 * settings.scale.axes[0][2]
        ends = min(choices) - room, max(choices) + room
        blocks += [_figure(each, action_name(settings), ends) for each in shown]
    return Section("Which features matter", blocks)


def _grid(effect: Effect, settings: TunerSettings) -> Grid:
    names = settings.choices
    rows = [
        (value if isinstance(value, str) else shortest(value), names[x] if names else str(x))
        for value, x in zip(effect.values, map(int, effect.choices), strict=True)
    ]
    return Grid((effect.name, "Most common choice"), rows, words=(0, 1))


def _figure(effect: Effect, action: str, ends: tuple[float, float]) -> Figure:
    """All figures share the ``ends`` of the action's axis, so that their slopes can be compared."""
    textual = effect.kind == "text"

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        if textual:
            order = np.argsort(effect.choices)
            axes.plot(np.take(effect.choices, order), range(len(order)), "o", color=BLUE)
            axes.set_yticks(range(len(order)), [_short(effect.values[k]) for k in order])
            axes.set(xlim=ends, ylim=(-0.5, len(order) - 0.5))
        else:
            axes.plot(effect.values, effect.choices, "o-", color=BLUE)
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.10g}"))
            axes.locator_params("x", nbins=5)
            axes.set(ylim=ends)
        label(axes.xaxis if textual else axes.yaxis, f"mean {action}")
        (axes.yaxis if textual else axes.xaxis).set_label_text(_short(effect.name))

    which = "its most common levels" if textual else "values across its usual range"
    caption = f"The mean {action} for logged requests, with {effect.name} set to {which}."
    return Figure(draw(paint, height=2.3), caption)


def _short(text: str) -> str:
    shown = printable(text)
    return shown if len(shown) <= _NAME_LENGTH else f"{shown[: _NAME_LENGTH - 3]}..."
