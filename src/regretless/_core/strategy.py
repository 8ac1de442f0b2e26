"""A distribution over actions."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import Loss, one_round
from regretless._core.spaces import Finite, Interval, Region, Space, check_space, dimensions
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.scans import source_at
from regretless._types import Action, Floats
from regretless._validation import numbers

Seed = np.random.Generator | int | None


def distribution(weights: ArrayLike, name: str, ndim: int) -> Floats:
    """Check that the last axis holds probabilities."""
    masses = numbers(weights, name, ndim)
    if (masses < 0).any() or (np.abs(masses.sum(axis=-1) - 1) > 1e-6).any():
        raise InputError(f"{name} must be probabilities: none negative, and with sum 1")
    return np.asarray(masses / masses.sum(axis=-1, keepdims=True))


class Strategy:
    """What a learner plays in one round. It never changes.

    Make your own, for ``measure``, with ``Strategy.atoms`` or ``Strategy.cells``.
    """

    def __init__(self, space: Space, support: Support, masses: Floats) -> None:
        self._space = space
        self._given = support, masses

    @classmethod
    def atoms(cls, space: Space, actions: ArrayLike, probabilities: ArrayLike) -> Self:
        """Play ``actions[k]`` with ``probabilities[k]``."""
        points = numbers(actions, "actions", 2 if isinstance(check_space(space), Region) else 1)
        masses = distribution(probabilities, "probabilities", 1)
        if points.size != len(masses) * dimensions(space) or len(points) != len(masses):
            raise InputError(f"{len(masses)} probabilities do not fit actions of {points.shape}")
        points = points.reshape(len(masses), -1)
        if (space._project(points) != points).any():
            raise InputError(f"every action must lie in {space}")
        points, which = np.unique(points, axis=0, return_inverse=True)
        return cls(space, Support.atoms(points), np.bincount(which.ravel(), masses).astype(float))

    @classmethod
    def cells(cls, edges: ArrayLike, probabilities: ArrayLike) -> Self:
        """Play evenly between ``edges[k]`` and ``edges[k + 1]`` with ``probabilities[k]``.

        The space is the interval from the first edge to the last.
        """
        ends, masses = numbers(edges, "edges", 1), distribution(probabilities, "probabilities", 1)
        if len(ends) != len(masses) + 1 or (np.diff(ends) <= 0).any():
            raise InputError(f"{len(masses)} cells need {len(masses) + 1} ascending edges")
        return cls(Interval(ends[0], ends[-1]), Support.cells(ends), masses)

    @property
    def space(self) -> Space:
        return self._space

    def _explicit(self) -> tuple[Support, Floats]:
        """The sources, ascending on an interval, and the mass on each."""
        return self._given

    @property
    def probabilities(self) -> Floats:
        """The probability of each action of a ``Finite``, read-only."""
        if not isinstance(self._space, Finite):
            raise AttributeError(f"a strategy on {self._space} has no probabilities; use cdf")
        support, masses = self._explicit()
        dense = np.zeros(self._space.n)
        dense[support.lows[:, 0].astype(np.int64)] = masses
        dense.flags.writeable = False
        return dense

    def sample(self, rng: Seed = None) -> Action:
        """Draw one action, with a NumPy generator or a seed."""
        share = (rng if type(rng) is np.random.Generator else np.random.default_rng(rng)).random()
        return self._space._action(self._quantile(share))

    def _quantile(self, share: float) -> Floats:
        support, masses = self._given
        if support.atomic:
            point: Floats = support.lows[source_at(masses, share)]
            return point
        return np.asarray(self._quantiles(np.array([share]))[0])

    def expect(self, loss: Loss) -> float:
        """The expected loss. It is exact, except for a callable under a density (quadrature)."""
        support, masses = self._explicit()
        return float(one_round(self._space, loss)._over(support)[0] @ masses)

    def cdf(self, xs: ArrayLike) -> Floats:
        """The probability of an action at or below each of ``xs``, on an ``Interval``."""
        space = self._interval("cdf")
        at = np.asarray(xs, dtype=np.float64)
        inside = numbers(at.clip(space.lo, space.hi), "xs")
        below = self._cdf(inside.ravel()).reshape(at.shape).clip(0, 1)
        return np.where(at < space.lo, 0.0, np.where(at >= space.hi, 1.0, below))[()]

    def quantile(self, shares: ArrayLike) -> Floats:
        """The actions below which these shares of the probability lie, on an ``Interval``."""
        self._interval("quantile")
        wanted = numbers(shares, "shares")
        if (wanted < 0).any() or (wanted > 1).any():
            raise InputError(f"shares must lie between 0 and 1, not {wanted}")
        return self._quantiles(wanted.ravel()).reshape(wanted.shape)[()]

    def _interval(self, method: str) -> Interval:
        space = self._space
        if not isinstance(space, Interval):
            raise TypeError(f"{method} needs a strategy on an Interval, not on {space}")
        return space

    def _cdf(self, xs: Floats) -> Floats:
        support, masses = self._explicit()
        below: Floats = np.append(0.0, masses.cumsum())
        if support.atomic:
            return below.take(np.searchsorted(support.lows[:, 0], xs, "right"))
        return np.interp(xs, np.append(support.lows, support.highs[-1]), below)

    def _quantiles(self, shares: Floats) -> Floats:
        support, masses = self._explicit()
        through = masses.cumsum()
        wanted = np.minimum(shares * through[-1], np.nextafter(through[-1], 0))
        source = np.searchsorted(through, wanted, "right")
        if support.atomic:
            return np.asarray(support.lows[source])
        short = ((through[source] - wanted) / masses[source])[:, None]
        low, high = support.lows[source], support.highs[source]
        return np.asarray(np.maximum(low, high - short * (high - low)))

    def __repr__(self) -> str:
        return f"<Strategy on {self._space}>"
