"""What other comparators would have lost: a quantile of the experts, and a switching sequence."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from regretless._core.batches import Batch, PiecewiseBatch
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.doubles import careful_sum
from regretless._kernels.scans import extend_sequences
from regretless._kernels.turns import in_turns
from regretless._limits import MAX_SHIFTING_WORK
from regretless._types import Floats
from regretless._validation import count, positive, within_limit


def quantile_rank(eps: float, n: int) -> int:
    """ceil(eps n): 1 is the best of n experts. 0.07 of 100 is 7, whatever rounding says."""
    if positive(eps, "eps") > 1:
        raise InputError(f"eps must be at most 1, not {eps}")
    return math.ceil(eps * n * (1 - 1e-12))


def quantile_loss(space: Space, losses: Batch, eps: float) -> float:
    """The summed loss of the ceil(eps n)-th best action."""
    if not isinstance(space, Finite):
        raise InputError(f"quantile regret needs a Finite space, not {space}")
    totals = losses._over(Support.atoms(space._points())).sum(axis=0)
    return float(np.sort(totals)[quantile_rank(eps, space.n) - 1])


def shifting_loss(space: Space, losses: Batch, switches: int) -> float:
    """The least summed loss of any sequence of actions that changes at most ``switches`` times."""
    if count(switches, "switches", least=0) >= len(losses) - 1 and not losses._searched:
        return careful_sum(losses._extremes(space)[0])
    if isinstance(space, Finite):
        points = space._points()
    elif isinstance(space, Interval) and isinstance(losses, PiecewiseBatch):
        points = losses._sorted(space)[1][:, None]  # each stretch has its optimum among these
    else:
        raise InputError("shifting regret needs arrays or piecewise losses, not callables")
    work = len(losses) * len(points) * (switches + 1)
    within_limit(work, MAX_SHIFTING_WORK, "steps (rounds x actions x switches) of shifting regret")
    strips = (strip._over(Support.atoms(points)) for _, strip in losses._strips(len(points)))
    return least_shifting(strips, len(points), switches)


def least_shifting(tables: Iterable[Floats], actions: int, switches: int) -> float:
    """The same for consecutive tables of losses, with a row a round and a column an action."""
    least = np.zeros((switches + 1, actions))
    for table in tables:
        for _, rounds in in_turns(table, least.size):
            extend_sequences(least, rounds)
    return float(least[-1].min())
