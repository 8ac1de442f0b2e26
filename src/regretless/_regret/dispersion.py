"""How evenly the jumps of piecewise losses are spread (Sharma's Definition 1)."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from regretless._core.batches import Losses, PiecewiseBatch, as_batch
from regretless._core.spaces import Interval, Space
from regretless._errors import InputError
from regretless._kernels.scans import most_rounds_within
from regretless._types import Floats, Ints
from regretless._validation import number

_FEWEST_ROUNDS = 30  # in a shorter run, chance alone makes piles
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Dispersion:
    """``pile`` rounds jump within one window, around ``place``, of 1 / ``rounds`` of the range.

    Losses are beta-dispersed if about eps T of them, at most, jump in any window of width
    eps >= T^-beta. Every wider window can hold the pile, so T^(1 - beta) is at least ``pile``;
    ``beta`` is the value that makes the two equal. It is near 0 when most rounds share a jump, and
    tends to 1 when jumps fall independently with a bounded density (Lemma 5 proves 1/2).
    """

    rounds: int
    pile: int
    place: float | None
    beta: float
    _at: Floats = field(repr=False)
    _rounds: Ints = field(repr=False)

    @property
    def piled_up(self) -> bool:
        """Whether ``beta`` is below the 1/2 that the theorems for jumps assume."""
        return self.rounds >= _FEWEST_ROUNDS and self.beta < 0.5

    def count(self, width: float) -> int:
        """The most rounds with a jump in any one window of this width."""
        if number(width, "width") < 0:
            raise InputError(f"width cannot be negative: {width}")
        return most_rounds_within(self._at, self._rounds, self.rounds, float(width))[0]


def dispersion(losses: Losses, space: Space | None = None) -> Dispersion:
    """Measure piecewise losses on an interval: by default a problem's own, or that of the jumps.

    A breakpoint at which the loss only bends is no jump.

    Args:
        losses: Piecewise losses, or a problem.
        space: The interval to measure on.

    >>> from regretless.problems import posted_price
    >>> found = dispersion(posted_price([19.99] * 90 + list(range(21, 31))))
    >>> found.pile, found.place, found.piled_up
    (90, 19.99, True)
    """
    given = space or getattr(losses, "space", None)
    interval = given or Interval(-1e100, 1e100)
    batch = as_batch(interval, losses) if isinstance(interval, Interval) else None
    if not isinstance(interval, Interval) or not isinstance(batch, PiecewiseBatch):
        raise InputError("dispersion needs Piecewise losses on an Interval")
    changes = batch._sorted(interval)[0]
    real = np.abs(changes.jumps) > _ROUNDING * np.abs(changes.bends * changes.at)
    rounds = changes.rounds[real]
    at = np.where(batch._right[rounds], np.nextafter(changes.at[real], -np.inf), changes.at[real])
    if not len(at):
        return Dispersion(len(batch), 0, None, 1.0, at, rounds)
    order = np.argsort(at, kind="stable")
    at, rounds = at[order], rounds[order]
    span = interval.hi - interval.lo if given else at[-1] - at[0]
    pile, first, last = most_rounds_within(at, rounds, len(batch), span / len(batch))
    beta = 1 - math.log(pile) / math.log(len(batch)) if pile > 1 else 1.0
    return Dispersion(len(batch), pile, float(at[(first + last) // 2]), beta, at, rounds)
