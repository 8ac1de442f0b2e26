"""The three figures of a tuning."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._core.batches import PiecewiseBatch
from regretless._core.spaces import Interval
from regretless._core.support import Support
from regretless._learners.recommendation import influence
from regretless._pages.figures import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, draw, label, thin
from regretless._pages.page import Figure, Section
from regretless._regret.meter import measure_batch
from regretless._tune.summary import Summary, name_rounds
from regretless._types import Bools, Floats

if TYPE_CHECKING:
    from regretless._tune.tuning import Tuning

_WINDOWS = 100
_PLAYS_A_WINDOW = 20
_CHECKPOINTS = 14  # each one runs the meter again
_FLATTENS = 5  # one thing this many times the size of the rest leaves the rest unreadable


class View(NamedTuple):
    """What the figures show, so that a few absurd rounds cannot flatten them.

    ``losses`` are 0 in the rounds ``left_out``, and ``span`` is the part of the range to draw.
    """

    losses: PiecewiseBatch
    left_out: Bools
    span: Interval


def charts(tuning: Tuning, summary: Summary) -> list[Section]:
    """Draw everything that needs the plays, so that they need not be kept."""
    terms, view = summary.terms, choose_view(tuning)
    payoff = f"{terms.payoff.capitalize()} at each {terms.parameter}"
    return [
        Section(payoff, [_payoff(tuning, summary, view)]),
        Section(f"How the {terms.parameter} moved", [_choices(tuning, summary, view)]),
        Section("What learning cost", [_regret(tuning, view)]),
    ]


def choose_view(tuning: Tuning) -> View:
    """Leave out the outliers, and any round that is worth far more than all the usual ones."""
    losses: PiecewiseBatch = tuning.problem
    gains, weights = -losses._extremes(tuning.space)[0], influence(losses, tuning.space)
    left_out = (weights < 1) & (gains > _FLATTENS * (gains * weights).sum())
    left_out[list(tuning.outliers)] = True
    if left_out.any():
        offsets, starts, values, slopes = losses._arrays
        kept = ~left_out.repeat(np.diff(offsets) + 1)
        losses = PiecewiseBatch(offsets, starts, values * kept, slopes * kept, losses._right)
    changes = tuning.problem._sorted(tuning.space)[0]
    return View(losses, left_out, _busy_span(tuning, changes.at[~left_out[changes.rounds]]))


def _busy_span(tuning: Tuning, breaks: Floats) -> Interval:
    """The whole range, unless all but a few of the ascending ``breaks`` lie in a small part."""
    space, few = tuning.space, int(math.log2(len(breaks) + 1) / 1.5)
    usual = breaks[few : len(breaks) - few]
    marks = [tuning.recommendation, *usual[:1], *usual[-1:]]
    if tuning.current and space.lo <= tuning.current.action <= space.hi:
        marks.append(tuning.current.action)
    low, high = min(marks), max(marks)
    room = (high - low) / 2 or abs(high)
    if not 0 < 2 * _FLATTENS * room < space.hi - space.lo:
        return space
    return Interval(max(space.lo, low - room), min(space.hi, high + room))


def play_quantiles(tuning: Tuning) -> tuple[Floats, Floats]:
    """The edges of windows of rounds, and the 10%, 50% and 90% points of each window's play."""
    edges = np.linspace(0, tuning.rounds, min(tuning.rounds, _WINDOWS) + 1).round()
    shares = (np.arange(50) + 0.5) / 50
    rows = []
    for first, last in zip(edges[:-1], edges[1:] - 1, strict=True):
        rounds = np.unique(np.linspace(first, last, _PLAYS_A_WINDOW).round())
        pooled = [tuning.run.plays[int(t)].quantile(shares) for t in rounds]
        rows.append(np.quantile(pooled, [0.1, 0.5, 0.9], method="inverted_cdf"))
    return edges, np.array(rows).T


def regret_path(tuning: Tuning, view: View) -> Floats:
    """Rows: the round; external, internal and swap regret; the regret of uniform play."""
    # Checkpoints crowd at the start, where regret bends most and is cheapest to measure.
    spread = np.linspace(0, 1, _CHECKPOINTS + 1)[1:] ** 2
    uniform = _uniform_losses(tuning, view).cumsum()
    rows = [(0.0, 0.0, 0.0, 0.0, 0.0)]
    for t in np.unique(np.ceil(spread * tuning.rounds)):
        run = tuning.run
        if t < tuning.rounds or view.left_out.any():
            run = measure_batch(run.plays, view.losses[: int(t)], None)
        blind = uniform[int(t) - 1] - run.best_fixed.total_loss
        rows.append((t, run.regret.external, run.regret.internal, run.regret.swap, blind))
    return np.array(rows).T


def _uniform_losses(tuning: Tuning, view: View) -> Floats:
    return view.losses._over(Support.cells(np.array([tuning.space.lo, tuning.space.hi])))[:, 0]


def _without(tuning: Tuning, view: View) -> str:
    if not (rounds := np.flatnonzero(view.left_out).tolist()):
        return ""
    return f" The figure leaves out {name_rounds(tuning, rounds)}, which would dwarf the rest."


def _cropped(tuning: Tuning, summary: Summary, view: View) -> str:
    shown = f" Of the range, {summary.span}, only the part that holds nearly all the data is shown."
    return shown * (view.span != tuning.space)


def _payoff(tuning: Tuning, summary: Summary, view: View) -> Figure:
    terms, sign = summary.terms, -1 if summary.terms.maximize else 1
    knots, losses = view.losses._curve(view.span)
    marks = [
        (tuning.best_fixed.action, f"Best fixed: {summary.best_action}", ORANGE, "o", 10, "none"),
        (tuning.recommendation, f"Use next: {summary.recommendation}", GREEN, "o", 5, "full"),
    ]
    if tuning.current:
        marks.append((tuning.current.action, f"Today: {summary.current}", INK, "D", 5, "full"))
    levels = [
        (tuning.run.round_losses[~view.left_out].sum(), "Learning online", PURPLE, "--"),
        (_uniform_losses(tuning, view).sum(), "Uniform play", GREY, ":"),
    ]

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(*thin(knots, sign * losses), color=BLUE)
        for action, name, colour, marker, size, fill in marks:
            if view.span.lo <= action <= view.span.hi:
                total = sign * np.interp(action, knots, losses)
                axes.plot(action, total, marker, c=colour, ms=size, fillstyle=fill, label=name)
        for level, name, colour, dashes in levels:
            if view.span == tuning.space or level <= losses.max() + np.ptp(losses):
                axes.axhline(sign * level, color=colour, linestyle=dashes, label=name, zorder=1)
        axes.margins(y=0.08)
        label(axes.xaxis, terms.parameter)
        label(axes.yaxis, f"total {terms.payoff}")

    return Figure(
        draw(paint, 3.4),
        f"The curve is the total {terms.payoff} had one {terms.parameter} been used for every "
        f"{terms.round}. {'Higher' if terms.maximize else 'Lower'} is better."
        f"{_without(tuning, view)}{_cropped(tuning, summary, view)}",
    )


def _choices(tuning: Tuning, summary: Summary, view: View) -> Figure:
    terms = summary.terms
    edges, (low, median, high) = play_quantiles(tuning)
    edges = edges + 0.5  # round 1 lies over the tick 1

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.use_sticky_edges = False
        axes.stairs(median, edges, baseline=None, color=BLUE, linewidth=1.6, label="Median choice")
        axes.stairs(
            high, edges, baseline=low, fill=True, color=BLUE, alpha=0.18, label="8 in 10 choices"
        )
        name = f"Use next: {summary.recommendation}"
        axes.axhline(tuning.recommendation, color=GREEN, linestyle="--", label=name, zorder=0.9)
        axes.margins(x=0.01)
        if view.span != tuning.space:
            axes.set_ylim(view.span.lo, view.span.hi)
        label(axes.xaxis, f"{terms.round}, in the order of the log", whole=True)
        label(axes.yaxis, terms.parameter)

    pooled = f" Each step covers about {tuning.rounds / _WINDOWS:,.0f} {terms.round}s."
    return Figure(
        draw(paint),
        f"The learner draws each {terms.parameter} at random, and favours those that have done "
        "well. A narrow band means that it has settled."
        f"{pooled * (tuning.rounds >= 2 * _WINDOWS)}{_cropped(tuning, summary, view)}",
    )


def _regret(tuning: Tuning, view: View) -> Figure:
    terms = tuning.problem.terms
    rounds, external, internal, swap, uniform = regret_path(tuning, view)
    # Beside uniform play the learner's lines often lie flat on the axis.
    close_up = bool(uniform.max() > 4 * swap.max())

    def paint(canvas: Canvas) -> None:
        panels = canvas.subplots(1 + close_up, sharex=True, squeeze=False)[:, 0]
        panels[0].plot(rounds, uniform, ":", color=GREY, label="Uniform play (external)")
        for axes in panels:
            for name, values, colour, dashes in (
                ("Swap regret", swap, BLUE, "-"),
                ("External regret", external, ORANGE, "--"),
                ("Internal regret", internal, GREEN, "-."),
            ):
                axes.plot(rounds, values, dashes, color=colour, label=name * (axes is panels[0]))
            label(axes.yaxis, f"{terms.payoff} missed" if terms.maximize else "avoidable cost")
        if close_up:
            panels[1].set_title("Close-up, without uniform play")
        label(panels[-1].xaxis, f"{terms.round}s so far", whole=True)

    return Figure(
        draw(paint, 4.8 if close_up else 3.2),
        "Regret so far; lower is better. A line that flattens means that learning has stopped "
        f"losing ground.{_without(tuning, view)}",
    )
