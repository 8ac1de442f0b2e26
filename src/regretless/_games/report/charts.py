"""The figures of one equilibrium: where the probability lies, and the gap over time."""

from __future__ import annotations

from itertools import combinations, islice
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import NullFormatter

from regretless._core.spaces import Finite, Interval
from regretless._games.model.private_values import PrivateValues
from regretless._games.report import summary
from regretless._games.report.heat import FAINTEST, NAMED, Side, heat_map
from regretless._games.report.mixes import cumulative
from regretless._pages.figures import BLUE, GREY, ORANGE, draw, label, thin
from regretless._pages.page import Block, Figure, Paragraph
from regretless._types import Floats

if TYPE_CHECKING:
    from regretless._games.equilibrium import Equilibrium

_PAIRS = 10  # every pair of five players


def distribution(found: Equilibrium) -> list[Block]:
    """A heat map for each pair of players, or of their coordinates where actions are vectors."""
    if isinstance(found.game, PrivateValues):
        return [_bid_against_value(found.game, found)]
    if found.mixes:
        return [cumulative(summary.names(found.game), found.mixes)]
    sides = [side for player in range(len(found.game.spaces)) for side in _sides(found, player)]
    if len(sides) == 1:
        nobody = Side.finite("", np.zeros(len(found.weights)), [""])
        return [_map(sides[0], nobody, found.weights, "How often each action is played.")]
    blocks: list[Block] = []
    for first, second in islice(combinations(sides, 2), _PAIRS):
        caption = f"How often {first.name} and {second.name} play each pair of actions"
        caption += ", whatever the others do." if len(sides) > 2 else "."
        # The first player of a table picks the row; on a continuum the first is x.
        across, up = (second, first) if first.labels else (first, second)
        blocks.append(_map(across, up, found.weights, caption))
    if (pairs := len(sides) * (len(sides) - 1) // 2) > _PAIRS:
        blocks.append(Paragraph(f"These are the first {_PAIRS} of {pairs} pairs.", note=True))
    return blocks


def _sides(found: Equilibrium, player: int) -> list[Side]:
    game, places = found.game, found.profiles[:, player].reshape(len(found.weights), -1).T
    name, space = summary.names(game)[player], game.spaces[player]
    if isinstance(space, Interval):
        return [Side.interval(name, places[0], space.lo, space.hi)]
    if not isinstance(space, Finite):
        ends = enumerate(zip(*space._corners(), strict=True))
        return [Side.interval(f"{name}, coordinate {k + 1}", places[k], *end) for k, end in ends]
    if game.grid is not None and len(game.grid) > NAMED:
        return [Side.grid(name, game.grid[places[0]], game.grid)]
    return [Side.finite(name, places[0], game.actions[player] or ())]


def _bid_against_value(game: PrivateValues, found: Equilibrium) -> Figure:
    bids = summary.bids(game, found)
    values = Side.grid("Value", np.broadcast_to(game.values, bids.shape).ravel(), game.values)
    if game.grid is None:
        offers = Side.interval("Bid", bids.ravel(), 0, 1)
    else:
        offers = Side.grid("Bid", bids.ravel(), game.grid)
    weights = found.weights.repeat(bids[0].size)
    weights /= np.bincount(values.cells, weights)[values.cells]
    slope = (game.bidders - 1) / game.bidders

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        heat_map(axes, values, offers, weights, "Probability, given the value")
        theory = f"Value \N{MULTIPLICATION SIGN} {game.bidders - 1}/{game.bidders}"
        axes.plot([0, 1], [0, slope], "--", color=ORANGE, label=theory)

    caption = (
        "Bid against value, for all bidders together. The line is the equilibrium bid when values "
        "are uniform on the whole interval."
    )
    return Figure(draw(paint, 4.4), caption)


def _map(across: Side, up: Side, weights: Floats, caption: str) -> Figure:
    if not (across.separate and up.separate):
        caption += " Neighbouring actions share a cell."
    if len(weights) > 1:
        caption += f" A cell stays white below {FAINTEST:.1%} of the heaviest."
    height = min(4.2, 1.4 + 0.6 * len(up.edges))
    svg = draw(
        lambda canvas: heat_map(canvas.subplots(), across, up, weights, "Probability"), height
    )
    return Figure(svg, caption)


def gap_over_time(found: Equilibrium) -> Figure:
    name, last = summary.judged_gap(found)
    seconds, gaps = np.array([*found.history, (found.seconds, last)]).T
    # A logarithmic axis has no zero, and what lies below this is rounding.
    floor = min(max(gaps[gaps > 0].min(initial=1), 1e-16), found.requested) / 10
    shown = gaps.clip(min=floor)

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        marker = "." if len(gaps) < 100 else ""
        axes.plot(*thin(seconds, shown), color=BLUE, marker=marker, label="During the search")
        axes.plot(seconds[-1], shown[-1], "o", color=ORANGE, label=f"The result: {last:.3g}")
        axes.axhline(found.requested, color=GREY, linestyle="--", label="Requested")
        axes.set(yscale="log", ylabel=name.capitalize(), xlim=(0, 1.05 * seconds.max()))
        axes.set_ylim(min(shown.min(), found.requested) / 4, max(shown.max(), found.requested) * 4)
        axes.yaxis.set_major_formatter(lambda gap, _: f"{gap:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        label(axes.xaxis, "seconds")

    caption = f"The {name} over time. The result's comes from the separate checker."
    if gaps.min() < floor:
        caption += f" Gaps below {floor:.1g}, such as 0, are drawn there."
    return Figure(draw(paint), caption)
