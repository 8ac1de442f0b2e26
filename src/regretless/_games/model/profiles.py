"""Joint actions as users give and get them, and as rows of coordinates side by side."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regretless._core.spaces import Finite, Region, dimensions
from regretless._errors import InputError
from regretless._games.model.game import Game
from regretless._types import Floats
from regretless._validation import numbers

_SUM_TOLERANCE = 1e-6
_NEGATIVE_TOLERANCE = 1e-9  # linear programs leave such weights behind


def shown_profiles(game: Game, rows: Floats) -> NDArray[Any]:
    """(K, players) indices or numbers; with vector actions (K, players, d), padded with NaN."""
    if not _has_vectors(game):
        return rows.astype(np.int64 if game.finite else np.float64)
    profiles = np.full((len(rows), *_used(game).shape), np.nan)
    profiles[:, _used(game)] = rows
    return profiles


def read_distribution(
    game: Game, profiles: ArrayLike, weights: ArrayLike | None
) -> tuple[Floats, Floats]:
    """The joint actions that have weight, and their weights."""
    if weights is None:
        dense = numbers(profiles, "the distribution")
        shape = tuple(space.n for space in game.spaces if isinstance(space, Finite))
        if not game.finite or dense.shape != shape:
            table = f", or probabilities of shape {shape}, not {dense.shape}" if game.finite else ""
            raise InputError(f"give profiles and their weights{table}")
        profiles, weights = np.argwhere(dense), dense[dense != 0]
    masses = numbers(weights, "weights", ndim=1)
    if masses.min(initial=0) < -_NEGATIVE_TOLERANCE:
        raise InputError(f"weights cannot be negative, but one is {masses.min():g}")
    if abs(masses.sum() - 1) > _SUM_TOLERANCE:
        raise InputError(f"weights must sum to 1, not {masses.sum():.9g}")
    rows, kept = _rows(game, profiles, len(masses)), masses > 0
    return rows[kept], masses[kept] / masses[kept].sum()


def _rows(game: Game, profiles: ArrayLike, size: int) -> Floats:
    used = _used(game)
    shape = (size, *used.shape) if _has_vectors(game) else (size, len(used))
    if isinstance(profiles, np.ndarray) and profiles.ndim == 3 and profiles.shape == shape:
        profiles = np.where(used, profiles, 0)
    array = numbers(profiles, "profiles")
    if array.shape != shape:
        raise InputError(f"for {size} weights profiles must have shape {shape}, not {array.shape}")
    rows = array.reshape(size, *used.shape)[:, used]
    for player, (space, points) in enumerate(zip(game.spaces, game._split(rows), strict=True)):
        outside = (space._project(points) != points).any(axis=1)
        if outside.any():
            row = int(outside.argmax())
            action = points[row].squeeze().tolist()
            raise InputError(f"profiles[{row}, {player}] is {action}, which is not in {space}")
    return rows


def _has_vectors(game: Game) -> bool:
    return any(isinstance(space, Region) for space in game.spaces)


def _used(game: Game) -> NDArray[np.bool_]:
    """Which of the (players, d) coordinates exist."""
    sizes = np.array([dimensions(space) for space in game.spaces])
    return np.arange(sizes.max()) < sizes[:, None]
