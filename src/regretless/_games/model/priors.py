"""One player's possible types, and how likely each is.

Inside the package a type is a *position*: the type itself on an interval, and any number from k up
to k + 1 for the k-th of finitely many. A type's *rank* is the probability of those before it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite, Interval, Region
from regretless._errors import InputError
from regretless._limits import MAX_TYPES
from regretless._types import Floats
from regretless._validation import frozen, numbers, within_limit

Types = Finite | Interval | ArrayLike

_STEPS = 4096  # a density is taken as constant on each of this many steps
_SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Prior:
    """``ranks`` at ``knots``, linear between. ``values`` are the types, if they were listed."""

    space: Finite | Interval
    values: Floats | None
    knots: Floats
    ranks: Floats

    @property
    def finite(self) -> bool:
        return isinstance(self.space, Finite)

    def rank(self, positions: Floats) -> Floats:
        return np.interp(positions, self.knots, self.ranks)

    def quantile(self, ranks: Floats) -> Floats:
        return np.interp(ranks, self.ranks, self.knots)

    def cuts(self, cells: int, crowding: float = 0.0) -> Floats:
        """The ends of cells, none wide and none heavy. Finitely many types have one each.

        The cells of the lowest and the highest types are narrower by the share ``crowding``.
        """
        if self.finite:
            return self.knots
        even = np.linspace(0, 1, cells + 1)
        places = even - crowding * np.sin(2 * np.pi * even) / (2 * np.pi)
        places[-1] = 1.0
        return np.interp(places, (self.ranks + np.linspace(0, 1, len(self.knots))) / 2, self.knots)

    def spaced(self, count: int) -> Floats:
        """Positions to show: every one of finitely many, or ``count`` from end to end."""
        return self.knots[:-1] if self.finite else np.linspace(self.knots[0], self.knots[-1], count)

    def middles(self, cuts: Floats) -> Floats:
        """The position that stands for each cell: its median."""
        if self.finite:
            return cuts[:-1]
        ranks = self.rank(cuts)
        medians = self.quantile((ranks[:-1] + ranks[1:]) / 2)
        return np.where((cuts[:-1] < medians) & (medians < cuts[1:]), medians, middles(cuts))

    def shown(self, positions: Any) -> Any:
        """Types as the user gave them: numbers, listed values or indices."""
        if not self.finite:
            return positions
        indices = np.asarray(positions).astype(np.int64)
        return indices if self.values is None else self.values[indices]

    def positions(self, types: ArrayLike) -> Floats:
        """Undo ``shown``, and refuse what is not a type."""
        given = numbers(types, "types")
        if self.values is None:
            found = self.space._project(given)
            nearest, known = found, repr(self.space)
        else:
            found = np.abs(given[..., None] - self.values).argmin(axis=-1).astype(np.float64)
            nearest, known = self.shown(found), np.array2string(self.values, threshold=12)
        scale = np.abs(self.knots if self.values is None else self.values).max()
        for odd in given[np.abs(given - nearest) > 1e-12 * scale][:1]:
            raise InputError(f"{odd:g} is not one of this player's types, {known}")
        return found

    def same_as(self, other: Prior) -> bool:
        return (
            self.space == other.space
            and np.array_equal(self.shown(self.knots[:-1]), other.shown(other.knots[:-1]))
            and np.array_equal(self.ranks, other.ranks)
        )


def middles(cuts: Floats) -> Floats:
    return cuts[..., :-1] + np.diff(cuts) / 2


def read_prior(types: Types, prior: Any, player: int) -> Prior:
    """A player's types, with probabilities, a density, a SciPy distribution or None for uniform."""
    name, values = f"priors[{player}]", None
    if isinstance(types, Region):
        raise InputError(f"types[{player}] is a vector, but a type must be one number")
    if isinstance(types, Interval):
        knots = np.linspace(types.lo, types.hi, _STEPS + 1)
        return Prior(types, None, knots, _ranks(_on_interval(prior, knots, name), name))
    if not isinstance(types, Finite):
        values = frozen(numbers(types, f"types[{player}]", ndim=1))
        if not 0 < len(values) == len(np.unique(values)):
            raise InputError(f"types[{player}] must list at least one type, and none twice")
        types = Finite(len(values))
    within_limit(types.n, MAX_TYPES, "types of one player", "Use an Interval.")
    masses = np.full(types.n, 1 / types.n) if prior is None else numbers(prior, name, ndim=1)
    if len(masses) != types.n or abs(masses.sum() - 1) > _SUM_TOLERANCE:
        raise InputError(
            f"{name} must be {types.n} probabilities that sum to 1, "
            f"not {len(masses)} that sum to {masses.sum():.9g}"
        )
    return Prior(types, values, np.arange(types.n + 1.0), _ranks(masses, name))


def _on_interval(prior: Any, knots: Floats, name: str) -> Floats:
    """Each step's probability, up to a factor."""
    if prior is None:
        return np.ones(_STEPS)
    if hasattr(prior, "pmf") and not hasattr(prior, "pdf"):
        raise InputError(
            f"{name} is discrete, but the types are an interval; list the types and their "
            "probabilities instead"
        )
    if hasattr(prior, "cdf"):
        masses = np.diff(numbers(prior.cdf(knots), f"{name}.cdf"))
        return np.where(masses > -1e-12, masses.clip(min=0), masses)
    if not callable(prior):
        raise InputError(
            f"{name} is for an interval, so it must be a density function, a SciPy distribution "
            f"or None, not {type(prior).__name__}"
        )
    density = numbers(prior(middles(knots)), f"the density {name}")
    if density.shape not in ((), (_STEPS,)):
        raise InputError(f"the density {name} must return one number for each type that it gets")
    return np.broadcast_to(density, _STEPS)


def _ranks(masses: Floats, name: str) -> Floats:
    if masses.min() < 0 or not masses.any():
        raise InputError(f"{name} cannot be negative anywhere, nor 0 for all the player's types")
    totals = np.append(0, masses.cumsum())
    return np.asarray(totals / totals[-1])
