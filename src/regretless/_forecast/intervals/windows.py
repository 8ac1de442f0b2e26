"""Coverage over stretches of consecutive outcomes, and what chance alone does to it."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from regretless._types import Bools, Floats


class Window(NamedTuple):
    """The stretch of ``length`` outcomes with the least coverage, from row ``first`` to ``last``.

    ``chance`` is about the median of that least coverage, if misses were independent.
    """

    coverage: float
    first: int
    last: int
    length: int
    chance: float


def window_length(outcomes: int, level: float) -> int:
    """A hundred outcomes, or enough to expect five misses, or all that there are."""
    return min(max(100, round(5 / (1 - level))), outcomes)


def running_coverage(hits: Bools, length: int) -> Floats:
    """The coverage of each stretch of this length."""
    totals = np.concatenate([[0], np.cumsum(hits)])
    return np.asarray((totals[length:] - totals[:-length]) / length, np.float64)


def worst_by_chance(outcomes: int, length: int, level: float) -> float:
    """By the Poisson approximation to a scan statistic.

    A sliding window's misses first rise to k at a rate of about (k / length - alpha) P(k) a row.
    """
    misses, alpha = np.arange(length + 1), 1 - level
    at_most = bdtr(misses, length, alpha)
    rises = np.maximum(misses[1:] / length - alpha, 0) * np.diff(at_most)
    # No rate is known below the mean, which a long scan is sure to pass.
    rises = np.maximum.accumulate(rises[::-1])[::-1]
    never_more = at_most * np.exp(-(outcomes - length) * np.append(rises, 0.0))
    return 1 - int(np.argmax(never_more >= 0.5)) / length
