"""An equilibrium in sentences and tables, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite
from regretless._games.check.checker import Deviation
from regretless._games.clock import Status
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.game import Game
from regretless._games.model.private_values import PrivateValues
from regretless._pages.text import Grid, amount, counted
from regretless._types import Floats

if TYPE_CHECKING:
    from regretless._games.equilibrium import Equilibrium

UNITS = "A gap is a share of the player's payoff range; a gain is in the payoffs' units."

_LISTED = 10  # rows of joint actions, or of players
_STOPS = {
    "time limit": "Stopped by the time limit",
    "interrupted": "Interrupted",
    "stalled": "Stalled",
}


def title(game: Game | BayesianGame, source: str | None) -> str:
    return game.title or source or "The game"


def description(game: Game) -> str:
    players = counted(len(game.spaces), "player")
    counts = [f"{space.n:,}" for space in game.spaces if isinstance(space, Finite)]
    if isinstance(game, PrivateValues):
        players = f"{game.bidders} bidders with {len(game.values)} values, a player for each value"
    if not game.finite:
        return f"{players}, on a continuum of actions"
    if len(counts) > 3 and len(set(counts)) == 1:
        return f"{players}, {counts[0]} actions each"
    return f"{players}, {' x '.join(counts)} actions"


def concept(found: Equilibrium) -> str:
    return f"{'coarse ' * found.coarse}correlated equilibrium"


def judged_gap(found: Equilibrium) -> tuple[str, float]:
    """The name and size of the gap that the request was about."""
    return ("coarse gap", found.coarse_gap) if found.coarse else ("gap", found.gap)


def outcome(
    status: Status, sought: str, name: str, gap: float, requested: float, played: bool = False
) -> str:
    if status == "solved":
        return f"Solved: a {sought} with a {name} of {gap:.3g}, within the {requested:g} requested."
    stop = "Stalled, as the rounds ran out" if played and status == "stalled" else _STOPS[status]
    return (
        f"{stop}: this is the best result so far. Its {name} is {gap:.3g}, "
        f"{'above' if gap > requested else 'within'} the {requested:g} requested."
    )


def verdict(found: Equilibrium) -> list[str]:
    """Whether the request was met, how far the gap can be trusted, and what was achieved."""
    name, gap = judged_gap(found)
    status = outcome(found.status, concept(found), name, gap, found.requested, bool(found.rounds))
    if found.coarse:
        status += f" Its correlated gap is {found.gap:.3g}."
    trust = {
        "exact": "every deviation was accounted for",
        "bounded": f"the true gap is at most {found.check.error:.3g} higher",
        "searched": "the search may have missed a better deviation",
    }[found.check.kind]
    kind = f"The gap is {found.check.kind}: {trust}."
    move = "always playing one action" if found.coarse else "playing other than recommended"
    gain = f"A player can gain {share(gap)} of their payoff range by {move}."
    if share(gap) == "0%":
        gain = f"No player was found to gain by {move}."
    return [status, gain, kind, *_achieved(found), *_learnt(found)]


def _learnt(found: Equilibrium) -> list[str]:
    if found.rounds is None:
        return []
    played = f"The learners played {counted(found.rounds, 'round')}."
    if not (found.game.finite and found.regrets):  # on a continuum they are slow to measure
        return [played]
    external, internal, swap = (
        share(max(0, *(getattr(each, kind) for each in found.regrets)) / found.rounds)
        for kind in ("external", "internal", "swap")
    )
    return [
        f"{played} At most, a learner would have gained {external} of their payoff range a round "
        f"with one fixed action (external regret), {internal} by replacing one action (internal "
        f"regret), and {swap} by replacing any (swap regret)."
    ]


def share(part: float) -> str:
    """A percentage in plain decimals; what is below the last of them is rounding."""
    return f"{np.format_float_positional(round(100 * part, 10), 3, fractional=False, trim='-')}%"


def _achieved(found: Equilibrium) -> list[str]:
    sentences = []
    if found.value is not None:
        end = "lowest" if found.minimize else "highest"
        claim = {
            None: f"which is not known to be the {end}",
            "all actions": f"the {end} of any {concept(found)}",
        }.get(found.optimal_over, f"the {end} found among {found.optimal_over}; it is not proved")
        sentences.append(f"The {found.objective} is {value_of(found, found.objective)}, {claim}.")
    if others := [name for name in found.values if name != found.objective]:
        listed = ", ".join(f"{name} {value_of(found, name)}" for name in others)
        sentences.append(f"On average: {listed}.")
    return sentences


def value_of(found: Equilibrium, name: str | None) -> str:
    value = found.values.get(name or "", found.value) or 0.0
    return payoff(value, found.game.ranges.max()) if name == "welfare" else amount(value)


def payoff(value: float, unit: float) -> str:
    """Enough digits to tell places within the payoff range apart, and none of rounding noise."""
    if abs(value) <= 1e-9 * unit:
        return "0"
    digits = 6 + max(0, int(np.log10(abs(value) / unit))) if unit else 15
    return f"{value:,.{min(digits, 15)}g}"


def span(lowest: Equilibrium, highest: Equilibrium) -> str:
    """The answer to: how low and how high can the objective be?"""
    name = lowest.objective
    low, high = value_of(lowest, name), value_of(highest, name)
    extent = f"is {low} at both ends" if low == high else f"ranges from {low} to {high}"
    if not (lowest.optimal_over and highest.optimal_over):
        return f"The search fell short, so this may not be the true range: the {name} {extent}."
    kind = concept(lowest).removesuffix("um") + "a"
    if lowest.game.finite:
        return f"Over all {kind} the {name} {extent}."
    return (
        f"Over the {kind} found, the {name} {extent}. The true range may be wider, as not every "
        "action was tried, or narrower, as a small gap is allowed."
    )


def support(found: Equilibrium) -> tuple[Grid, str]:
    """The heaviest joint actions, and a sentence on those left out."""
    game, size = found.game, len(found.weights)
    rest = f"The support has {counted(size, 'joint action')}"
    if found.mixes:
        rest = "The players draw their actions independently"
    if isinstance(game, PrivateValues):
        return _mean_bids(game, found), f"{rest}; the table gives mean bids."
    if found.mixes:
        return _mixes(game, found.mixes), f"{rest}, so this is a Nash equilibrium within its gap."
    rows = [
        [*(action(game, *each) for each in enumerate(profile)), f"{100 * weight:#.4g}%"]
        for weight, profile in zip(found.weights[:_LISTED], found.profiles, strict=False)
    ]
    if size > _LISTED:
        held = f"{100 * found.weights[_LISTED:].sum():.3g}%"
        rest += f"; the {size - _LISTED:,} not shown hold {held} of the probability"
    return Grid([*names(game), "Probability"], rows, words=range(len(game.spaces))), f"{rest}."


def _mixes(game: Game, mixes: Sequence[Floats]) -> Grid:
    rows = []
    for name, pieces in zip(names(game), mixes, strict=True):
        low, high, chance = pieces.T
        # The solver keeps apart an interval's end and what beats it by a hair.
        atom = high - low <= 1e-8 * (high[-1] - low[0])
        single: dict[str, float] = {}
        for x, p in zip(low[atom], chance[atom], strict=True):
            single[f"{x:z.6g}"] = single.get(f"{x:z.6g}", 0) + p
        atoms = ", ".join(f"{x} ({100 * p:.3g}%)" for x, p in single.items() if p >= 5e-4) or "none"
        spread = ~atom & (chance >= 1e-3 * chance[~atom].max(initial=0))
        digits = max(0, 3 - int(np.log10(high[-1] - low[0] or 1)))
        span = (
            f"{low[spread][0]:z.{digits}f} to {high[spread][-1]:z.{digits}f}"
            if spread.any()
            else "none"
        )
        rows.append([name, f"{chance @ (low + high) / 2:z.4g}", span, atoms])
    return Grid(["Player", "Mean action", "Mixes over", "Single actions"], rows, words=(0, 2, 3))


def bids(game: PrivateValues, found: Equilibrium) -> Floats:
    """The (joint actions, bidders, values) bids."""
    return game._bids(found.profiles).reshape(-1, game.bidders, len(game.values))


def _mean_bids(game: PrivateValues, found: Equilibrium) -> Grid:
    means = np.array([found.mean_action(bidder, game.values) for bidder in range(game.bidders)])
    levels = np.unique(np.linspace(0, len(game.values) - 1, _LISTED + 1).round().astype(int))
    rows = [[f"{game.values[k]:.4g}", *(f"{bid:.4f}" for bid in means[:, k])] for k in levels]
    return Grid(["Value", *(f"Bidder {i + 1}" for i in range(game.bidders))], rows, words=())


def players(found: Equilibrium) -> tuple[Grid, str]:
    """The payoff, gap and best deviation of each player, and a sentence on how to read them."""
    game, check, called = found.game, found.check, names(found.game)
    gaps = check.coarse_gaps if found.coarse else check.gaps
    deviations = check.coarse_deviations if found.coarse else check.deviations
    rows = [
        [
            called[player],
            payoff(found.payoffs[player], game.ranges[player]),
            f"{gaps[player]:.3g}",
            _deviation(game, player, deviations[player]),
        ]
        for player in sorted(np.argsort(-gaps, kind="stable")[:_LISTED])
    ]
    note = UNITS
    if len(gaps) > _LISTED:
        note += f" Of {len(gaps):,} players, these {_LISTED} have the largest gaps."
    gap_name = judged_gap(found)[0].capitalize()
    return Grid(["Player", "Payoff", gap_name, "Best deviation"], rows, words=(0, 3)), note


def _deviation(game: Game, player: int, deviation: Deviation) -> str:
    if deviation.gain <= 1e-14 * game.ranges[player]:
        return "none gains"
    if deviation.recommended is None:
        return f"always {action(game, player, deviation.action)}: gains {deviation.gain:.3g}"
    for digits in range(6, 18):  # a bid that just wins differs from its rival's in a late digit
        told, played = (
            action(game, player, each, digits) for each in (deviation.recommended, deviation.action)
        )
        if told != played:
            break
    return f"{played} when told {told}: gains {deviation.gain:.3g}"


def names(game: Game | BayesianGame) -> Sequence[str]:
    """A name that is empty or a bare number would be lost among the actions."""
    given = (name or str(place) for place, name in enumerate(game.players, 1))
    return [f"Player {name}" if name.isdecimal() else name for name in given]


def action(game: Game, player: int, chosen: ArrayLike, digits: int = 6) -> str:
    """An action's label, or its coordinates."""
    point = np.atleast_1d(chosen)
    if labels := game.actions[player]:
        return labels[int(point[0])] or f"#{int(point[0]) + 1}"
    return " ".join(f"{x:z.{digits}g}" for x in point[~np.isnan(point)])


def end_name(found: Equilibrium) -> str:
    return f"{'Lowest' if found.minimize else 'Highest'} {found.objective}"


def terminal(results: Sequence[Equilibrium], source: str | None) -> list[str | Grid]:
    """Everything that the command prints about one result, or the two ends of a range."""
    game = results[0].game
    parts: list[str | Grid] = [f"{title(game, source)}: {description(game)}", ""]
    parts += [span(*results)] if len(results) > 1 else []
    for found in results:
        if len(results) > 1:
            parts += ["", end_name(found), "=" * len(end_name(found))]
        parts += [*verdict(found), "", *support(found), "", *players(found)]
    return parts
