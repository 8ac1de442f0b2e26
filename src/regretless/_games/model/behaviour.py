"""What one player does: for each type, a mix of single actions and of ranges.

``edges`` cut the actions into *states*. State 2k is the action ``edges[k]`` itself, an atom, and
state 2k + 1 is a uniform draw from between ``edges[k]`` and ``edges[k + 1]``.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite, Interval
from regretless._errors import InputError
from regretless._games.model.priors import Prior, middles
from regretless._limits import MAX_MIX_PIECES
from regretless._types import Floats, Ints
from regretless._validation import numbers, within_limit

_READINGS = 1024  # of a user's strategy, on an interval of types
_JUMP = 16  # a step this many times both of its neighbours is a jump
_SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Behaviour:
    """A type from ``cuts[c]`` up to ``cuts[c + 1]`` plays state s with chance ``shares[c, s]``."""

    cuts: Floats
    edges: Floats
    shares: Floats

    def __repr__(self) -> str:
        return f"<Strategy: {len(self.shares)} cell(s) of types>"

    def cells(self, positions: Floats) -> Ints:
        return np.searchsorted(self.cuts[1:-1], positions, side="right")

    def mean(self, positions: Floats) -> Floats:
        return np.asarray((self.shares @ centres(self.edges))[self.cells(positions)])

    def quantile(self, positions: Floats, levels: Floats) -> Floats:
        """The action that each type stays below with the chance ``levels``, of the same shape."""
        cells, (cell, state) = self.cells(positions), self.shares.nonzero()
        share = self.shares[cell, state]
        starts = cell + self.shares.cumsum(axis=1)[cell, state] - share
        first, after = np.searchsorted(cell, [cells, cells + 1])
        k = (np.searchsorted(starts, cells + levels, side="right") - 1).clip(first, after - 1)
        low, high = self.edges[state[k] // 2], self.edges[(state[k] + 1) // 2]
        return np.asarray(low + (high - low) * (cells + levels - starts[k]) / share[k]).clip(
            low, high
        )

    def refined(self, cells: Ints, edges: Floats) -> Floats:
        """These cells' shares of the states of ``edges``, which are the own and more between."""
        shares = np.zeros((len(cells), 2 * len(edges) - 1))
        shares[:, 2 * np.searchsorted(edges, self.edges)] = self.shares[cells, ::2]
        whole = np.searchsorted(self.edges, edges[:-1], side="right") - 1
        parts = np.diff(edges) / np.diff(self.edges)[whole]
        shares[:, 1::2] = self.shares[cells, 1::2][:, whole] * parts
        return shares

    def pieces(self, cell: int) -> Floats:
        """A row of low, high and probability for each state that this cell of types plays."""
        (states,) = self.shares[cell].nonzero()
        low, high = self.edges[states // 2], self.edges[(states + 1) // 2]
        return np.column_stack([low, high, self.shares[cell, states]])

    def joint(self, prior: Prior, bands: Floats | None = None) -> Floats:
        """The chance of each band of types together with each state. By default there is one."""
        ranks = prior.rank(self.cuts)
        ends = np.array([0.0, 1.0]) if bands is None else prior.rank(bands)
        overlap = np.minimum(ends[1:, None], ranks[1:]) - np.maximum(ends[:-1, None], ranks[:-1])
        return np.asarray(overlap.clip(min=0) @ self.shares)


def centres(edges: Floats) -> Floats:
    """Each state's mean action."""
    return interleaved(edges, middles(edges))


def interleaved(atoms: Floats, ranges: Floats) -> Floats:
    """One entry for each state, along the last axis."""
    states = np.empty((*ranges.shape[:-1], 2 * ranges.shape[-1] + 1))
    states[..., ::2], states[..., 1::2] = atoms, ranges
    return states


def from_pieces(cuts: Floats, pieces: Sequence[Floats]) -> Behaviour:
    """From rows of low, high and probability for each cell of types. They may overlap."""
    edges = np.unique(np.concatenate([each[:, :2] for each in pieces]))
    shares, widths = np.zeros((len(pieces), 2 * len(edges) - 1)), np.diff(edges)
    for row, each in zip(shares, pieces, strict=True):
        ends = np.searchsorted(edges, each[:, :2]).tolist()
        for (first, last), (low, high, share) in zip(ends, each.tolist(), strict=True):
            if first == last:
                row[2 * first] += share
            else:
                row[2 * first + 1 : 2 * last : 2] += share * (widths[first:last] / (high - low))
    return Behaviour(cuts, edges, shares)


def read_mix(mix: ArrayLike, space: Finite | Interval, name: str) -> Floats:
    """A user's rows of low, high and probability."""
    rows = numbers(mix, name, ndim=2)
    if rows.shape[1] != 3:
        raise InputError(f"{name} must be rows of low, high and probability, not {rows.shape}")
    within_limit(len(rows), MAX_MIX_PIECES, "rows of one mix")
    _require_actions(rows[:, :2], space, name)
    if (rows[:, 0] > rows[:, 1]).any():
        raise InputError(f"{name} has a row whose low end is above its high end")
    if isinstance(space, Finite) and (rows[:, 0] < rows[:, 1]).any():
        raise InputError(f"{name} is for finitely many actions, so each low must equal its high")
    if rows[:, 2].min(initial=0) < 0 or abs(rows[:, 2].sum() - 1) > _SUM_TOLERANCE:
        raise InputError(f"{name} must have probabilities that sum to 1, none of them negative")
    rows[:, 2] /= rows[:, 2].sum()
    return rows[rows[:, 2] > 0]


def from_function(
    function: Callable[[Any], ArrayLike], prior: Prior, space: Finite | Interval, name: str
) -> Behaviour:
    """A pure strategy. On intervals it is read at many types, and taken as straight between."""
    cuts = prior.cuts(_READINGS)

    def read(positions: Floats) -> Floats:
        actions = numbers(function(prior.shown(positions.copy())), name)
        if actions.shape not in ((), positions.shape):
            raise InputError(f"{name} must return one action for each type that it gets")
        _require_actions(actions, space, name)
        return np.broadcast_to(actions, positions.shape)

    low = high = read(prior.middles(cuts))
    if not prior.finite and isinstance(space, Interval):
        ends = read(cuts)
        steps = np.pad(np.abs(np.diff(ends)), 1)
        joined = steps[1:-1] <= _JUMP * np.maximum(steps[:-2], steps[2:])
        low, high = np.where(joined, np.sort([ends[:-1], ends[1:]], axis=0), low)
    return from_pieces(cuts, list(np.column_stack([low, high, np.ones(len(low))])[:, None]))


def _require_actions(actions: Floats, space: Finite | Interval, name: str) -> None:
    for odd in actions[space._project(actions) != actions][:1]:
        raise InputError(f"{name} has the action {odd:g}, which is not in {space}")
