"""External, internal and swap regret against the whole space.

For a source A (an atom, or a cell on which every play is uniform) and a target action b,

    R(A, b) = sum over rounds of the integral over A of (loss(a) - loss(b)) dP(a).

Internal regret is the largest R, swap regret the sum over A of the largest R(A, b), and external
regret the largest R(whole space, b).
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import Batch, Losses, as_batch
from regretless._core.plays import Plays, Stored
from regretless._core.spaces import Finite
from regretless._core.strategy import Strategy, distribution
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.doubles import careful_sum
from regretless._kernels.scans import weighted_excess
from regretless._limits import MAX_METER_WORK, MAX_SWAP_ACTIONS
from regretless._regret import comparators, continuum
from regretless._types import Action, Floats
from regretless._validation import count, frozen, positive


@dataclass(frozen=True)
class Deviation:
    """Playing ``target`` whenever ``source`` was played would have lowered the loss by ``gain``.

    ``rounds`` is the expected number of rounds in which ``source`` was played. For a density,
    ``source`` is the centre of a cell.
    """

    source: Action
    target: Action
    gain: float
    rounds: float

    def __str__(self) -> str:
        return (
            f"when you chose about {_short(self.source)}, {_short(self.target)} "
            f"would have earned {self.gain:.6g} more"
        )


def _short(action: Action) -> str:
    text = ", ".join(f"{x:.8g}" for x in np.atleast_1d(action))
    return f"({text})" if np.ndim(action) else text


@dataclass(frozen=True)
class Regret:
    """The three regrets, in the units of the loss.

    ``error`` is 0.0 when they are exact up to rounding. Otherwise it bounds how far each may be
    off, and is infinite where no bound is known. ``costliest`` is the swap behind ``internal``.
    """

    external: float
    internal: float
    swap: float
    error: float
    costliest: Deviation | None


@dataclass(frozen=True)
class Fixed:
    """The best single action in hindsight."""

    action: Action
    total_loss: float


@dataclass(frozen=True, eq=False)
class Run:
    """Plays, and how they did. Losses are expectations over each round's strategy."""

    total_loss: float
    regret: Regret
    best_fixed: Fixed
    round_losses: Floats = field(repr=False)
    plays: Plays = field(repr=False)
    _losses: Batch = field(repr=False)
    _lipschitz: float | None = field(repr=False)

    @property
    def rounds(self) -> int:
        return len(self.round_losses)

    def until(self, rounds: int) -> Run:
        """Measure the first ``rounds`` rounds alone."""
        if count(rounds, "rounds") > self.rounds:
            raise InputError(f"the run has only {self.rounds} rounds, not {rounds}")
        if rounds == self.rounds:
            return self
        return measure_batch(self.plays, self._losses[:rounds], self._lipschitz)

    def quantile_regret(self, eps: float) -> float:
        """Regret against the ceil(eps n)-th best of a ``Finite``'s n actions."""
        return self.total_loss - comparators.quantile_loss(self.plays.space, self._losses, eps)

    def shifting_regret(self, switches: int) -> float:
        """Exact regret against the best sequence that changes action at most ``switches`` times."""
        return self.total_loss - comparators.shifting_loss(self.plays.space, self._losses, switches)

    def ball_regret(self, radius: float) -> continuum.Reading:
        """Internal regret on a continuum, moving all play within ``radius`` of one point."""
        return continuum.ball_mass(self.plays, self._losses, radius, self._lipschitz)

    def density_regret(self) -> continuum.Reading:
        """Internal regret on a continuum, per unit of width moved, as the width shrinks to 0."""
        return continuum.density_limit(self.plays, self._losses)


def measure(
    plays: Iterable[Strategy] | ArrayLike, losses: Losses, *, lipschitz: float | None = None
) -> Run:
    """Measure any plays: one strategy a round, or a (rounds, n) table of probabilities.

    With callable losses the best targets are searched for.

    Args:
        plays: Strategies, or rows of probabilities.
        losses: A (rounds, n) table, an iterable of losses, or a problem.
        lipschitz: For callable losses, a constant in the Euclidean norm. It gives ``regret.error``
            a finite value.

    >>> measure([[1, 0], [0, 1]], [[3, 1], [0, 5]]).regret.swap
    7.0
    """
    lipschitz = None if lipschitz is None else positive(lipschitz, "lipschitz")
    record = _record(plays)
    batch = as_batch(record.space, losses)
    if len(batch) != len(record):
        raise InputError(f"there are {len(record)} plays but {len(batch)} losses")
    return measure_batch(record, batch, lipschitz)


def _record(plays: Iterable[Strategy] | ArrayLike) -> Plays:
    rows = np.asarray(plays) if hasattr(plays, "__array__") else list(plays)  # type: ignore[arg-type]
    if not len(rows) or isinstance(rows[0], Strategy):
        return Plays._of(rows)  # type: ignore[arg-type]
    table = distribution(rows, "plays", ndim=2)  # type: ignore[arg-type]
    space = Finite(table.shape[1])
    return Plays(space, [Stored(Support.atoms(space._points()), table)])


def measure_batch(plays: Plays, losses: Batch, lipschitz: float | None) -> Run:
    """Measure the first ``len(losses)`` plays."""
    space = plays.space
    expected = plays._expected(losses)
    best = losses._best(space, np.ones((len(losses), 1))).points
    fixed_losses = losses._over(Support.atoms(best))[:, 0]
    external = float((expected - fixed_losses).sum())
    sources = plays._largest_support(len(losses))
    if sources <= MAX_SWAP_ACTIONS or sources * losses._size() <= MAX_METER_WORK:
        regret = _source_by_source(plays, losses, best, external, lipschitz)
    else:
        # Only bounds are affordable: no rule beats taking each round's own best action.
        warnings.warn(
            f"{sources:,} sources are too many to measure one by one: internal and swap regret "
            "are only lower bounds, to within regret.error",
            stacklevel=3,
        )
        ceiling = float((expected - losses._extremes(space)[0]).sum())
        error = ceiling + losses._error(space, math.inf, lipschitz)
        regret = Regret(external, 0.0, max(external, 0.0), error, None)
    fixed = Fixed(space._action(best[0]), careful_sum(fixed_losses))
    total = careful_sum(expected)
    return Run(total, regret, fixed, frozen(expected), plays, losses, lipschitz)


def _source_by_source(
    plays: Plays, losses: Batch, best_fixed: Floats, external: float, lipschitz: float | None
) -> Regret:
    space = plays.space
    # Rounds with the same play are measured as one, whose loss is their sum.
    distinct, rows = plays._distinct(len(losses))
    lengths = np.ones(len(losses))
    if 2 * (rows[-1] + 1) <= len(rows) and (summed := losses._summed(space, rows)):
        plays, losses, lengths = distinct, summed, np.bincount(rows).astype(np.float64)
    baseline = losses._baseline(space)
    fixed = losses._over(Support.atoms(best_fixed))[:, 0] - baseline
    swap, widest, costliest = 0.0, 0.0, None
    for support, first, masses in plays._groups(len(losses)):
        played = slice(first, first + len(masses))
        own = weighted_excess(masses, losses[played]._over(support), baseline[played])
        targets, least = losses._best(space, masses, first)
        # A search may miss the best fixed action, and swap regret must not fall below external.
        at_fixed = np.einsum("t,ts->s", fixed[played], masses)  # BLAS's sum varies with its threads
        targets = np.where((at_fixed < least)[:, None], best_fixed, targets)
        gains = np.maximum(own - np.minimum(least, at_fixed), 0.0)
        if support.atomic:
            gains[(targets == support.lows).all(axis=1)] = 0.0  # anything else is rounding
        swap += float(gains.sum())
        widest = max(widest, float(support.widths.max()))
        k = int(gains.argmax())
        if gains[k] > (costliest.gain if costliest else 0.0):
            source, target = space._action(support.centres[k]), space._action(targets[k])
            rounds = float((masses[:, k] * lengths[played]).sum())
            costliest = Deviation(source, target, float(gains[k]), rounds)
    internal = costliest.gain if costliest else 0.0
    error = losses._error(space, widest, lipschitz)
    return Regret(external, internal, max(swap, external), error, costliest)
