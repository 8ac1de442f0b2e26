"""The three figures of a tuning."""

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._learners.base import replay
from regretless._learners.uniform import Uniform
from regretless._pages.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, draw, label, thin
from regretless._pages.page import Figure, Section
from regretless._tune.summary import Summary
from regretless._tune.tuning import Tuning
from regretless._types import Floats

_WINDOWS = 100
_PLAYS_A_WINDOW = 20
_CHECKPOINTS = 14  # each one runs the meter again


def charts(tuning: Tuning, summary: Summary) -> list[Section]:
    """Draw everything that needs the plays, so that they need not be kept."""
    terms = summary.terms
    return [
        Section(
            f"{terms.payoff.capitalize()} at each {terms.parameter}", [_payoff(tuning, summary)]
        ),
        Section(f"How the {terms.parameter} moved", [_play(tuning, summary)]),
        Section("Regret over time", [_regret(tuning)]),
    ]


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


def regret_path(tuning: Tuning) -> Floats:
    """Rows: the round; external, internal and swap regret; the regret of uniform play."""
    # Checkpoints crowd at the start, where regret bends most and is cheapest to measure.
    spread = np.linspace(0, 1, _CHECKPOINTS + 1)[1:] ** 2
    uniform = replay(Uniform(tuning.space, cells=1), tuning.problem).round_losses.cumsum()
    rows = [(0.0, 0.0, 0.0, 0.0, 0.0)]
    for t in np.unique(np.ceil(spread * tuning.rounds)):
        run = tuning.run.until(int(t))
        blind = uniform[int(t) - 1] - run.best_fixed.total_loss
        rows.append((t, run.regret.external, run.regret.internal, run.regret.swap, blind))
    return np.array(rows).T


def _payoff(tuning: Tuning, summary: Summary) -> Figure:
    terms, best = summary.terms, tuning.best_fixed

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(*thin(*tuning.curve()), color=BLUE)
        axes.plot(
            [best.action],
            [best.total],
            "o",
            color=ORANGE,
            markersize=10,
            fillstyle="none",
            markeredgewidth=1.8,
            label=f"Best fixed: {summary.best_action}",
        )
        axes.plot(
            [tuning.recommendation],
            [tuning.recommendation_total],
            "o",
            color=GREEN,
            markersize=5,
            label=f"Use next: {summary.recommendation}",
        )
        axes.axhline(tuning.total, color=PURPLE, linestyle="--", label="Learning online", zorder=1)
        axes.axhline(tuning.uniform_total, color=GREY, linestyle=":", label="Uniform play")
        axes.margins(y=0.08)
        label(axes.xaxis, terms.parameter)
        label(axes.yaxis, f"total {terms.payoff}")

    return Figure(
        draw(paint, 3.4),
        f"The curve is the total {terms.payoff} had one {terms.parameter} been used for every "
        f"{terms.round}. {'Higher' if terms.maximize else 'Lower'} is better.",
    )


def _play(tuning: Tuning, summary: Summary) -> Figure:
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
        best = f"Best fixed: {summary.best_action}"
        axes.axhline(tuning.best_fixed.action, color=ORANGE, linestyle="--", label=best, zorder=0.9)
        axes.margins(x=0.01)
        label(axes.xaxis, f"{terms.round}, in the order of the log", whole=True)
        label(axes.yaxis, terms.parameter)

    pooled = f" Each step covers about {tuning.rounds / _WINDOWS:,.0f} {terms.round}s."
    return Figure(
        draw(paint),
        f"The learner draws each {terms.parameter} at random, and favours those that have done "
        "well. A narrow band means that it has settled." + pooled * (tuning.rounds >= 2 * _WINDOWS),
    )


def _regret(tuning: Tuning) -> Figure:
    terms = tuning.problem.terms
    rounds, external, internal, swap, uniform = regret_path(tuning)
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
        "losing ground.",
    )
