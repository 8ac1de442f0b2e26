"""The page of a Bayesian game's result: the bid functions, and what each type could gain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._games.report import bayesian_summary as words
from regretless._games.report import summary
from regretless._games.report.heat import short
from regretless._games.report.mixes import DRAWN, STYLES
from regretless._pages.figures import draw, label
from regretless._pages.page import Block, Figure, Glossary, Headline, Paragraph, Section, render

if TYPE_CHECKING:
    from regretless._games.bayesian.result import BayesianEquilibrium

_POINTS, _TAIL = 201, 0.05
_TERMS = [
    ("Type", "What only one player knows, such as a bidder's value or a firm's cost."),
    (
        "Bayes-Nash equilibrium",
        "Each player has an action, or a lottery over actions, for each type. No type gains by "
        "doing something else, given how likely the others' types are and what those do.",
    ),
    (
        "Gap",
        "What a player would gain on average if each type played its best reply, as a share of "
        "that player's payoff range. The largest over the players is the result's gap.",
    ),
]


def page(found: BayesianEquilibrium, source: str | None, notes: Sequence[str]) -> str:
    players, reading = words.players(found)
    gap = f"Gap ({found.check.kind})", f"{found.gap:.3g}"
    blocks: list[Block] = [
        Headline([("Status", found.status.capitalize()), gap]),
        Paragraph(" ".join(words.verdict(found))),
        Section("What is played", [_strategies(found), words.mean_actions(found)]),
        Section("Payoffs and deviations", [players, Paragraph(reading, note=True), _gains(found)]),
        *(Paragraph(note, note=True) for note in notes),
        Section("What the words mean", [Glossary(_TERMS)]),
    ]
    return render(summary.title(found.game, source), words.description(found), blocks)


def _strategies(found: BayesianEquilibrium) -> Figure:
    game, shown = found.game, words.distinct_players(found)

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for (player, name), style in zip(shown, STYLES, strict=False):
            prior, strategy = game._priors[player], found.strategies[player]
            positions = prior.spaced(_POINTS)
            positions = positions[np.argsort(prior.shown(positions))]
            types, means = prior.shown(positions), game._amounts(strategy.mean(positions))
            low, high = (
                game._amounts(strategy.quantile(positions, np.full(len(positions), level)))
                for level in (_TAIL, 1 - _TAIL)
            )
            marker = "o" if prior.finite and len(types) < 50 else ""
            axes.plot(types, means, marker=marker, label=f" {short(name, 28)}", **style)
            if marker:
                axes.vlines(types, low, high, color=style["color"], alpha=0.3, linewidth=6)
            else:
                axes.fill_between(types, low, high, color=style["color"], alpha=0.2, linewidth=0)
        label(axes.xaxis, "type")
        label(axes.yaxis, "action")

    caption = (
        "Mean action against type: in an auction, the bid function. Where a type draws its action "
        f"at random, the shade holds {1 - 2 * _TAIL:.0%} of its draws."
    )
    if len(shown) > DRAWN:
        caption += f" These are the first {DRAWN} of {len(shown)} players."
    return Figure(draw(paint, 4.0), caption)


def _gains(found: BayesianEquilibrium) -> Figure:
    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for (player, name), style in zip(words.distinct_players(found), STYLES, strict=False):
            own = found.check._interim[player]
            types = found.game._priors[player].shown(own.positions)
            order = np.argsort(types)
            gains = own.gains[order].round(12)
            axes.plot(types[order], gains, marker=".", label=f" {short(name, 28)}", **style)
        axes.set_ylim(bottom=0)
        label(axes.xaxis, "type")
        label(axes.yaxis, "gain, in payoff ranges")

    caption = "What each type that the checker tried gains by its best reply. The gap is the mean."
    return Figure(draw(paint), caption)
