"""The state of internal regret matching over a list of actions."""

from __future__ import annotations

import numpy as np

from regretless._kernels.matching import DAMPING, LARGEST, MEAN, NEGLIGIBLE, match_regrets
from regretless._kernels.stationary import balance, flows
from regretless._types import Floats


class Matcher:
    """Plays the stationary distribution of the positive pairwise regrets."""

    def __init__(self, n: int, foresight: float) -> None:
        self.p = np.full(n, 1 / n)
        self.trend = np.zeros(n)
        self._rates = np.zeros((n, n))
        self._outflow = np.zeros(n)
        self._spreads = np.zeros(3)
        self._foresight = foresight

    @property
    def mean_spread(self) -> float:
        return float(self._spreads[MEAN])

    @property
    def largest_spread(self) -> float:
        return float(self._spreads[LARGEST])

    def play(self, losses: Floats) -> Floats:
        """Play each row of ``losses``, and return the plays."""
        plays = np.empty(losses.shape)
        state = self._rates, self._outflow, self.p, self.trend, self._spreads, self._foresight
        match_regrets(*state, losses, plays)
        return plays

    def resume(self, pair_regret: Floats, p: Floats, trend: Floats) -> None:
        """Go on with other actions, from near ``p``."""
        self._rates = pair_regret + (trend[:, None] - trend)
        self.p, self.trend = p / p.sum(), trend
        inflow, self._outflow = np.empty(len(p)), np.empty(len(p))
        flows(self._rates, self.p, inflow, self._outflow)
        # No spread has been seen if the old actions always tied; the new ones may not have.
        scale = self.mean_spread or float(self._outflow.max())
        if scale > 0:
            balance(self._rates, self.p, inflow, self._outflow, scale, DAMPING * scale, NEGLIGIBLE)
