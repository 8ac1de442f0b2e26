"""Single passes, for the meters and for single rounds."""

import numpy as np

from regretless._kernels.extremes import larger, smaller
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


@kernel
def mean_losses(plays: Floats, rows: Ints, losses: Floats) -> Floats:
    """Each round's loss under ``plays[rows[t]]``.

    Sums go in order, so that leaving out an action with no mass does not change the last bit.
    """
    means = np.zeros(len(rows))
    for t in range(len(rows)):
        play, total = plays[rows[t]], 0.0
        for s in range(len(play)):
            total += play[s] * losses[t, s]
        means[t] = total
    return means


@kernel
def sum_rows(losses: Floats, rows: Ints) -> Floats:
    """Row k is the sum of the losses with ``rows`` k, each less its first entry."""
    total = np.zeros((rows[-1] + 1, losses.shape[1]))
    for t in range(len(losses)):
        row, first = total[rows[t]], losses[t, 0]
        for a in range(len(row)):
            row[a] += losses[t, a] - first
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


@kernel
def all_within(table: Floats, limit: float) -> bool:
    """Whether no entry is NaN or larger in size than ``limit``."""
    good = 0
    for t in range(len(table)):
        for a in range(table.shape[1]):
            good += abs(table[t, a]) <= limit
    return good == table.size


@kernel
def outer_ends(lows: Floats, highs: Floats) -> tuple[float, float]:
    least, most = np.inf, -np.inf
    for t in range(len(lows)):
        least, most = min(least, lows[t]), max(most, highs[t])
    return least, most


@kernel
def rescaled(table: Floats, low: float, width: float) -> tuple[Floats, float, float]:
    """(table - low) / width, and the least and greatest entry of ``table``."""
    scaled, least, most = np.empty(table.shape), np.inf, -np.inf
    for t in range(len(table)):
        for a in range(table.shape[1]):
            least, most = smaller(least, table[t, a]), larger(most, table[t, a])
            scaled[t, a] = (table[t, a] - low) / width
    return scaled, least, most


@kernel
def source_at(masses: Floats, share: float) -> int:
    """The source that holds the point below which ``share`` of the total mass lies."""
    total = through = 0.0
    for mass in masses:
        total += mass
    last = 0
    for source in range(len(masses)):
        through += masses[source]
        if through > share * total:
            return source
        last = source if masses[source] > 0 else last
    return last
