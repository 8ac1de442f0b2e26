"""The lowest and highest payoffs of a continuous game, by search.

The search sees only true payoffs, so a range can come out too small, never too large. A gap that is
divided by it errs on the high side.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from regretless._core.spaces import Finite, Space
from regretless._types import Floats

_SAMPLE = 1 << 14
_TRIES = 48  # around each best point so far, in each step
_RADII = 0.5 * 0.7 ** np.arange(56)


def corners(space: Space) -> tuple[Floats, Floats]:
    """The bounding box of any space."""
    return (
        (np.zeros(1), np.array([space.n - 1.0])) if isinstance(space, Finite) else space._corners()
    )


def searched_extremes(
    payoffs: Callable[[Sequence[Floats]], Floats], spaces: Sequence[Space]
) -> tuple[Floats, Floats]:
    """Sample joint actions, many of them on faces and corners, then close in on each extreme."""
    low, high = map(np.concatenate, zip(*map(corners, spaces), strict=True))
    cuts = np.cumsum([len(corners(space)[0]) for space in spaces])[:-1]

    def signed(shares: Floats) -> Floats:
        parts = np.split((low * (1 - shares) + high * shares), cuts, axis=-1)
        found = payoffs([space._project(part) for space, part in zip(spaces, parts, strict=True)])
        return np.concatenate([-found, found])

    rng = np.random.default_rng(0)
    sample = rng.uniform(-0.25, 1.25, (_SAMPLE, len(low))).clip(0, 1)
    found = signed(sample)
    centres, best = sample[found.argmax(axis=1)], found.max(axis=1)
    for radius in _RADII:
        moves = rng.uniform(-radius, radius, (len(centres), _TRIES, len(low)))
        moves *= rng.random(moves.shape) < max(0.5 ** (len(low) / 4), 2 / (len(low) + 1))
        tried = (centres[:, None] + moves).clip(0, 1).reshape(-1, len(low))
        found = signed(tried)
        better = found.max(axis=1) > best
        centres[better] = tried[found.argmax(axis=1)[better]]
        best = np.maximum(best, found.max(axis=1))
    lows, highs = np.split(best, 2)
    return -lows, highs
