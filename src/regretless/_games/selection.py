"""The equilibrium that maximises a linear objective."""

from __future__ import annotations

import numpy as np

from regretless._games.finite import Clock, Found, Joint
from regretless._games.incentives import joint_of, unfold
from regretless._types import Floats


def select(
    table: Floats,
    objective: Floats,
    clock: Clock,
    *,
    coarse: bool = False,
    gap: float = 1e-4,
    start: Joint | None = None,
) -> Found:
    """Maximise the objective, adding violated constraints until there are none."""
    import highspy

    size = objective.size
    cells = np.arange(size).reshape(objective.shape)
    costs = (objective.ravel() - objective.min()) / (np.ptp(objective) or 1.0)
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.addVars(size, np.zeros(size), np.full(size, np.inf))
    highs.changeColsCost(size, cells.ravel(), -costs)
    highs.addRow(1, 1, size, cells.ravel(), np.ones(size))
    while True:
        highs.run()
        weights = np.array(highs.getSolution().col_value)
        joint = joint_of(objective.shape, cells.ravel(), weights, 1e-13)
        rows = highs.getNumRow()
        for player, payoffs in enumerate(table):
            own, where = unfold(payoffs, player), unfold(cells, player)
            gains = weights[where] @ own.T
            gains -= gains.diagonal()[:, None].copy()
            for source, row in enumerate(gains.sum(0, keepdims=True) if coarse else gains):
                if row.max() > 2e-7:
                    told = slice(None) if coarse else source
                    entries = (own[row.argmax()] - own[told]).ravel()
                    highs.addRow(-np.inf, 0, len(entries), where[told].ravel(), entries)
        if highs.getNumRow() == rows:
            return Found(joint, "solved")
        if not clock.left:
            return Found(joint, clock.why_stopped)
