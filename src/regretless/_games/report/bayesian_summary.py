"""A Bayesian game's result in sentences and tables, for the terminal and the page alike."""

from __future__ import annotations

from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from regretless._games.report import summary
from regretless._pages.text import Grid, counted

if TYPE_CHECKING:
    from regretless._games.bayesian.result import BayesianEquilibrium

_LISTED = 11  # types
_TRUST = {
    "exact": "every type and action was tried",
    "searched": "expectations are numerical, and the search may have missed a better deviation",
}


def description(found: BayesianEquilibrium) -> str:
    return f"{counted(len(found.game.players), 'player')} with private types"


def distinct_players(found: BayesianEquilibrium) -> list[tuple[int, str]]:
    """Each player's number and name. Where all play alike, the first stands for all."""
    if len(found.strategies) > 1 and len(set(found.strategies)) == 1:
        return [(0, "Every player")]
    return list(enumerate(summary.names(found.game)))


def verdict(found: BayesianEquilibrium) -> list[str]:
    return [
        summary.outcome(found.status, "Bayes-Nash equilibrium", "gap", found.gap, found.requested),
        f"On average over their types, a player can gain {summary.share(found.gap)} of their "
        "payoff range by playing otherwise.",
        f"The gap is {found.check.kind}: {_TRUST[found.check.kind]}.",
    ]


def mean_actions(found: BayesianEquilibrium) -> Grid:
    header, columns = [], []
    for player, name in distinct_players(found):
        prior = found.game._priors[player]
        positions = prior.spaced(_LISTED)
        positions = positions[np.unique(np.linspace(0, len(positions) - 1, _LISTED).astype(int))]
        means = found.game._amounts(found.strategies[player].mean(positions))
        header += [f"{name}: type", "mean action"]
        columns += [[f"{x:.6g}" for x in prior.shown(positions)], [f"{x:z.4g}" for x in means]]
    return Grid(header, list(zip_longest(*columns, fillvalue="")), words=())


def players(found: BayesianEquilibrium) -> tuple[Grid, str]:
    """The payoff, gap and best deviation of each player, and a sentence on how to read them."""
    game, rows = found.game, []
    for player, name in distinct_players(found):
        best, unit = found.check.deviations[player], game.ranges[player]
        action = game._amounts(np.array(best.action))
        move = f"{action:z.6g} with type {best.type:.6g}: gains {best.gain:.3g}"
        rows.append(
            [
                name,
                summary.payoff(found.payoffs[player], unit),
                f"{found.check.gaps[player]:.3g}",
                move if best.gain > 1e-14 * unit else "none gains",
            ]
        )
    return Grid(["Player", "Payoff", "Gap", "Best deviation"], rows, words=(0, 3)), summary.UNITS


def terminal(found: BayesianEquilibrium, source: str | None) -> list[str | Grid]:
    heading = f"{summary.title(found.game, source)}: {description(found)}"
    return [heading, "", *verdict(found), "", mean_actions(found), "", *players(found)]
