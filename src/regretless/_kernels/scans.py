"""Single passes for the meters."""

import numpy as np

from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats, Ints


@vector_kernel
def weighted_excess(masses: Floats, losses: Floats, baseline: Floats) -> Floats:
    """For each source, the sum over rounds of its mass times its loss above the baseline."""
    total = np.zeros(masses.shape[1])
    for t in range(len(masses)):
        for s in range(len(total)):
            total[s] += masses[t, s] * (losses[t, s] - baseline[t])
    return total


@vector_kernel
def extend_sequences(least: Floats, losses: Floats) -> None:
    """Add rounds to ``least[k, a]``, the least loss with up to k switches that ends at action a."""
    for t in range(len(losses)):
        with_fewer = np.inf
        for k in range(len(least)):
            row, lowest = least[k], least[k, 0]
            for a in range(len(row)):
                lowest = row[a] if row[a] < lowest else lowest
                row[a] = (row[a] if row[a] < with_fewer else with_fewer) + losses[t, a]
            with_fewer = lowest


@kernel
def most_rounds_within(at: Floats, rounds: Ints, total: int, width: float) -> tuple[int, int, int]:
    """The most distinct ``rounds`` among ascending ``at`` no more than ``width`` apart.

    Returns that count, and the first and last index of such a stretch.
    """
    inside = np.zeros(total, np.int64)
    most = distinct = first = best_first = best_last = 0
    for last in range(len(at)):
        distinct += inside[rounds[last]] == 0
        inside[rounds[last]] += 1
        while at[last] - at[first] > width:
            inside[rounds[first]] -= 1
            distinct -= inside[rounds[first]] == 0
            first += 1
        if distinct > most:
            most, best_first, best_last = distinct, first, last
    return most, best_first, best_last
