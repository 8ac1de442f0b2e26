"""Blum-Mansour over Hedge with a rate that needs no scale: the proved learner behind ``Swap``."""

from __future__ import annotations

import math

import numpy as np

from regretless._kernels.exponential import softmax
from regretless._kernels.jit import kernel, scratch
from regretless._kernels.stationary import balance, flows
from regretless._types import Floats

_DAMPING = 0.01


def fallback_regret(points: int, rounds: int) -> float:
    """The proved swap regret among 16 or more ``points``, in units of the largest spread."""
    return math.sqrt(points * rounds * (5 + math.log(points)))


class Fallback:
    """Row i of a stochastic matrix is a Hedge, charged p[i] * loss, and ``p`` is stationary."""

    def __init__(self, n: int) -> None:
        self.p = np.full(n, 1 / n)
        self.rounds = 0
        self._totals = np.zeros((n, n))
        self._gaps = np.zeros(n)

    def play(self, losses: Floats) -> Floats:
        """Play each row of ``losses``, and return the plays."""
        plays = np.empty(losses.shape)
        _play(self._totals, self._gaps, self.p, self.rounds, losses, plays)
        self.rounds += len(losses)
        return plays


@kernel
def _play(
    totals: Floats, gaps: Floats, p: Floats, rounds: int, losses: Floats, plays: Floats
) -> None:
    """A row's rate is ln n over ``gaps``, the sum of Hoeffding's bounds on its mixability gap."""
    n, log_n = len(p), math.log(len(p))
    rates, row, flat = scratch(n * n).reshape(n, n), scratch(n), scratch(n)
    inflow, outflow = scratch(n), scratch(n)
    for t in range(len(losses)):
        least = most = losses[t, 0]
        for j in range(n):
            plays[t, j], flat[j] = p[j], 0.0
            least, most = min(least, losses[t, j]), max(most, losses[t, j])
        for i in range(n):
            spread = p[i] * (most - least)
            if spread > 0:
                gaps[i] += spread * min(1.0, log_n * spread / (8 * gaps[i]))
            for j in range(n):
                totals[i, j] += p[i] * (losses[t, j] - least)
                row[j] = totals[i, j] / gaps[i] if gaps[i] > 0 else 0.0
            softmax(flat, row, log_n, inflow)
            for j in range(n):
                rates[i, j] = inflow[j] if j != i else 0.0
        flows(rates, None, p, inflow, outflow)
        balance(rates, None, p, inflow, outflow, 0.5 / math.sqrt(rounds + t + 2), _DAMPING, 0.0)
