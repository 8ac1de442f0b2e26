"""Distributions over joint actions, and the players' best replies to them.

A *table* is a C-ordered (players, n1, ..., nm) array of payoffs, each player's already divided by
that player's payoff range, so that a gap needs no further scaling.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from regretless._types import Floats, Ints

BLOCK = 1 << 20
"""How many numbers one step of a check holds at a time."""


class Joint(NamedTuple):
    """A distribution over distinct joint actions: (K, players) indices, and K positive weights."""

    profiles: Ints
    weights: Floats


class Replies(NamedTuple):
    """One player's best deviations. Actions are rows, and gains are shares of the payoff range.

    Playing ``targets[s]`` whenever told ``sources[s]`` gains ``gains[s]``. The last target and gain
    have no source: they are those of the best action that ignores the recommendation. The sum
    of the gains may be up to ``error`` too low.
    """

    sources: Floats
    targets: Floats
    gains: Floats
    error: float = 0.0

    @property
    def correlated(self) -> float:
        return float(self.gains[:-1].sum())

    @property
    def coarse(self) -> float:
        return float(self.gains[-1])


def distinct(rows: Floats) -> tuple[Floats, Ints]:
    """The distinct rows in order, and each row's place among them. Faster than ``np.unique``."""
    order = np.lexsort(rows.T[::-1]) if rows.shape[1] else np.arange(len(rows))
    ordered = rows[order]
    first = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    places = np.empty(len(rows), np.int64)
    places[order] = first.cumsum() - 1
    return ordered[first], places


def around(points: Floats) -> Floats:
    """The points and the doubles on both sides of them: what wins, ties or loses by a hair."""
    return np.concatenate([points, np.nextafter(points, -np.inf), np.nextafter(points, np.inf)])


def mass_matrix(rows: Ints, columns: Ints, entries: Floats) -> Any:
    """A matrix with these entries, repeats summed. It is sparse only if that is worth an import."""
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    if math.prod(shape) <= BLOCK:
        return np.bincount(rows * shape[1] + columns, entries, math.prod(shape)).reshape(shape)
    from scipy.sparse import csr_array

    return csr_array((entries, (rows, columns)), shape)
