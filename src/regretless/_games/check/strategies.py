"""What players gain by leaving independent strategies, with types or without. This knows no solver.

An expected payoff is a sum over the rivals' atoms and over short ranges of their actions, each
taken at its mean. The range that holds the player's own action is cut there, so a jump at a tie
costs no accuracy.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regretless._core.spaces import Finite, Interval
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.behaviour import Behaviour, interleaved
from regretless._games.model.joint import around
from regretless._games.model.priors import middles
from regretless._games.model.structure import Structure, ends, leading, trailing
from regretless._limits import MAX_CHECK_WORK
from regretless._types import Floats, Ints
from regretless._validation import within_limit

_WORK = 1 << 22  # payoffs to evaluate for one player, about
_BLOCK = 1 << 15
_TYPES = 61, 1021  # the fewest and the most that are tried on an interval
_CROWDING = 0.95  # Errors gather in the most extreme types.
_CUTS = 3, 384  # of each rival's actions
_GRID, _EDGES = 65, 96  # deviations: evenly spaced, and where the strategies change
_ZOOMS, _ZOOM = 4, np.array([-0.75, -0.5, -0.25, 0.25, 0.5, 0.75])


class Interim(NamedTuple):
    """One player's types, their chances, and for each the payoff, best reply and its gain.

    Both are given the type. Payoffs are in the user's units, and gains are shares of their range.
    """

    positions: Floats
    chances: Floats
    payoffs: Floats
    replies: Floats
    gains: Floats

    @property
    def gap(self) -> float:
        return float(self.chances @ self.gains)


def interim(game: BayesianGame, strategies: Sequence[Behaviour]) -> list[Interim]:
    """Every player's gains."""
    structure = game._structure
    if game._listed or (not structure.at_ties and any(s.shares[:, ::2].any() for s in strategies)):
        structure = Structure()
    if structure.symmetric and all(each is strategies[0] for each in strategies):
        return [_View(game, structure, strategies, 0).interim()] * len(strategies)
    return [_View(game, structure, strategies, i).interim() for i in range(len(strategies))]


class _Rival(NamedTuple):
    """For each band of types: its position, its atoms at ``cuts``, and the ranges' chances."""

    positions: Floats
    cuts: Floats
    atoms: Floats
    edges: Floats
    ranges: Floats

    def states(self, own: Floats) -> tuple[Floats, Floats]:
        """The (own, bands, states) mean actions and chances, with a cut at each own action."""
        inside = own.clip(self.cuts[0], self.cuts[-1])[:, None]
        cuts = np.hstack([np.broadcast_to(self.cuts, (len(own), len(self.cuts))), inside])
        order = np.argsort(cuts, axis=1, kind="stable")
        cuts = np.take_along_axis(cuts, order, axis=1)
        chances, sums = (np.diff(each) for each in self._below(cuts))
        # Rounding in a light range must not move its mean onto a cut, where it would tie.
        means = self.edges[0] + sums / np.where(chances > 0, chances, 1)
        margin = np.diff(cuts) / 1024
        means = means.clip(cuts[:, :-1] + margin, cuts[:, 1:] - margin)
        atoms = np.pad(self.atoms, [(0, 0), (0, 1)])[:, order]
        return interleaved(cuts, means).swapaxes(0, 1), interleaved(atoms, chances).swapaxes(0, 1)

    def _below(self, cuts: Floats) -> tuple[Floats, Floats]:
        """The ranges' chance below each cut, and that times their mean height above the first."""
        heights, cuts = self.edges - self.edges[0], cuts - self.edges[0]
        chances = np.pad(self.ranges.cumsum(axis=1), [(0, 0), (1, 0)])
        sums = np.pad((self.ranges * middles(heights)).cumsum(axis=1), [(0, 0), (1, 0)])
        below = np.array([np.interp(cuts, heights, each) for each in chances])
        k = (np.searchsorted(heights, cuts, side="right") - 1).clip(min=0)
        return below, sums[:, k] + (below - chances[:, k]) * (heights[k] + cuts) / 2


class _View:
    """The other players' strategies as one player faces them."""

    def __init__(
        self, game: BayesianGame, structure: Structure, strategies: Sequence[Behaviour], player: int
    ) -> None:
        self._game, self._player, self._lead = game, player, structure.lead
        self._own, self._prior = strategies[player], game._priors[player]
        self._others = [i for i in range(len(strategies)) if i != player]
        marginals = [s.joint(prior)[0] for s, prior in zip(strategies, game._priors, strict=True)]
        self._tried = self._deviations(strategies, marginals)

        types = len(self._prior.cuts(_TYPES[0])) - 1
        axes = 1 if self._lead else max(1, len(self._others))
        room = (_WORK / types / len(self._tried)) ** (1 / axes)
        cuts = int(np.clip(room if structure.private else room / 2, *_CUTS))
        points = [_landmarks(strategies[i].edges, marginals[i], cuts) for i in self._others]
        if self._lead:
            spans = [(strategies[i].edges, marginals[i]) for i in self._others]
            shared = [_landmarks(*each, max(2, cuts // len(spans))) for each in spans]
            alike = all(np.array_equal(each, points[0]) for each in points)
            points = points if alike else [np.unique(np.concatenate(shared))] * len(spans)
        self._rivals = [
            self._rival(strategies[i], i, own, 0 if structure.private else max(8, min(cuts, 64)))
            for i, own in zip(self._others, points, strict=True)
        ]

    def interim(self) -> Interim:
        cases = self._cases(self._tried[len(self._tried) // 2 :][:1])[2].shape[1]
        types = int(np.clip(_WORK / 2 / cases / len(self._tried), *_TYPES)) | 1
        cuts = self._prior.cuts(types, _CROWDING)
        positions, chances = self._prior.middles(cuts), np.diff(self._prior.rank(cuts))
        work = len(positions) * len(self._tried) * cases
        within_limit(work, MAX_CHECK_WORK, "payoffs to evaluate", "Use fewer players or actions.")

        found = self._expected(positions[:, None], self._tried)
        replies, best = self._climb(positions, found)
        payoffs = self._obeying(positions)
        gains = (best - payoffs).clip(min=0) / self._game._units[self._player]
        if self._game._density:  # The sums hold each type's share of the joint prior as a factor.
            weights = self._density(positions)
            chances, weights = chances * weights, np.where(weights > 0, weights, 1)
            payoffs, gains = payoffs / weights, gains / weights
        return Interim(positions, chances, payoffs, replies, gains)

    def _deviations(self, strategies: Sequence[Behaviour], marginals: Sequence[Floats]) -> Floats:
        space = self._game.spaces[self._player]
        if isinstance(space, Finite):
            return space._points()[:, 0]
        edges = np.unique(np.concatenate([each.edges for each in strategies]))
        if not self._prior.finite:  # With few types every edge is tried, since any may be best.
            edges = edges[np.linspace(0, len(edges) - 1, _EDGES).round().astype(np.int64)]
        atoms = [s.edges[own[::2] > 0] for s, own in zip(strategies, marginals, strict=True)]
        points = [edges, around(np.concatenate(atoms)), np.linspace(*ends(space), _GRID)]
        return np.unique(space._project(np.concatenate(points)))

    def _rival(self, strategy: Behaviour, player: int, cuts: Floats, bands: int) -> _Rival:
        prior = self._game._priors[player]
        limits = prior.cuts(bands) if bands else prior.knots[[0, -1]]
        joint = strategy.joint(prior, limits)
        atoms = np.zeros((len(joint), len(cuts)))
        held = joint[:, ::2].any(axis=0)
        atoms[:, np.searchsorted(cuts, strategy.edges[held])] = joint[:, ::2][:, held]
        return _Rival(prior.middles(limits), cuts, atoms, strategy.edges, joint[:, 1::2])

    def _cases(self, own: Floats) -> tuple[list[Floats], list[Floats], Floats]:
        """Each rival's types and actions, and their chances, as (own, cases) arrays."""
        states = [rival.states(own) for rival in self._rivals]
        if self._lead:
            means, masses = np.array(states).swapaxes(0, 1)
            points = np.take_along_axis(means, masses.argmax(axis=0)[None], 0)[0]
            atoms = np.arange(points.shape[-1]) % 2 == 0
            chances = leading(list(masses[:, :, 0]), self._lead, atoms)
            tied, leader, chances = _possible(chances, points)
            last = trailing(self._game.spaces[0], self._lead)
            actions = [np.where(k <= tied, leader, last) for k in range(len(states))]
            return [rival.positions[None] for rival in self._rivals], actions, chances
        parts = [_possible(masses, points) for points, masses in states]
        sizes = [part[0].shape[1] for part in parts]
        within_limit(math.prod(sizes), _WORK, "joint types and actions of the rivals")
        picks = np.indices(sizes).reshape(len(sizes), math.prod(sizes))
        types, actions, chances = [], [], np.ones((len(own), 1))
        for rival, (band, action, chance), pick in zip(self._rivals, parts, picks, strict=True):
            types.append(rival.positions[band[:, pick]])
            actions.append(action[:, pick])
            chances = chances * chance[:, pick]
        return types, actions, chances

    def _expected(self, positions: Floats, own: Floats) -> Floats:
        """The (types, own) payoffs. ``positions`` is a column, or a row of one for each own."""
        positions, player = np.broadcast_to(positions, (len(positions), len(own))), self._player
        found, start, step = np.empty(positions.shape), 0, 1
        while start < len(own):
            part = slice(start, start := start + step)
            types, actions, chances = self._cases(own[part])
            types.insert(player, positions[:, part, None])
            actions.insert(player, own[part, None])
            payoffs = self._game._weighted(types, actions, player)
            found[:, part] = np.einsum("tor,or->to", payoffs, chances)
            step = max(1, _BLOCK // (len(positions) * chances.shape[1]))
        return found

    def _climb(self, positions: Floats, found: Floats) -> tuple[Floats, Floats]:
        """Each type's best reply and its payoff, from ever closer looks around the best so far."""
        place, space = found.argmax(axis=1), self._game.spaces[self._player]
        replies, best, each = self._tried[place], found.max(axis=1), np.arange(len(positions))
        if isinstance(space, Interval):
            wide = np.pad(self._tried, 2, mode="edge")
            reach = np.maximum(wide[place + 4] - replies, replies - wide[place])
            for _ in range(_ZOOMS):
                tried = space._project(replies[:, None] + reach[:, None] * _ZOOM)
                near = self._expected(positions.repeat(len(_ZOOM))[None], tried.ravel())
                near = near.reshape(tried.shape)
                replies = np.where(near.max(1) > best, tried[each, near.argmax(axis=1)], replies)
                best, reach = np.maximum(best, near.max(axis=1)), reach / 4
        return replies, best

    def _obeying(self, positions: Floats) -> Floats:
        """Each type's payoff from its own mix, by Gauss's rule between the actions tried."""
        own = self._own
        nodes, weights = np.polynomial.legendre.leggauss(max(2, len(self._others) // 2 + 1))
        edges = np.union1d(own.edges, self._tried.clip(own.edges[0], own.edges[-1]))
        shares = own.refined(own.cells(positions), edges)
        who, state = shares.nonzero()
        low, high = edges[state // 2, None], edges[(state + 1) // 2, None]
        weights = np.where(low < high, weights / 2, np.arange(len(nodes)) == 0)
        used, weights = weights > 0, weights * shares[who, state, None]
        actions, who = (low + (high - low) * (nodes + 1) / 2)[used], who[used.nonzero()[0]]
        found = self._expected(positions[who][None], actions)[0]
        return np.asarray(np.bincount(who, found * weights[used], len(positions)))

    def _density(self, positions: Floats) -> Floats:
        assert self._game._density
        types, _, chances = self._cases(self._tried[:1])
        types.insert(self._player, positions[:, None])
        return np.asarray(self._game._density([each[..., None] for each in types]) @ chances[0])


def _landmarks(edges: Floats, marginal: Floats, count: int) -> Floats:
    """Every atom, and about ``count`` cuts that leave no range heavy or wide."""
    spread, atoms = marginal[1::2], edges[marginal[::2] > 0]
    if not spread.any():
        return atoms
    widths = np.diff(edges) * (spread > 0)
    blend = np.append(0, (3 * spread / spread.sum() + widths / widths.sum()).cumsum())
    cuts = np.interp(np.linspace(0, blend[-1], count), blend, edges)
    return np.unique(np.concatenate([atoms, cuts, edges[[0, -1]]]))


def _possible(chances: Floats, actions: Floats) -> tuple[Ints, Floats, Floats]:
    """From (own, rows, states) chances, the row, action and chance of each case that can occur."""
    flat = chances.reshape(len(chances), -1)
    kept = np.argsort(flat <= 0, axis=1, kind="stable")[:, : (flat > 0).sum(axis=1).max()]
    points = np.broadcast_to(actions, chances.shape).reshape(flat.shape)
    action, chance = (np.take_along_axis(each, kept, 1) for each in (points, flat))
    return kept // chances.shape[-1], action, chance
