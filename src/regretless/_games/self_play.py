"""The default way to some correlated equilibrium of a finite game."""

from __future__ import annotations

import numpy as np

from regretless._games.finite import Clock, Found, Joint
from regretless._kernels.self_play import largest_gap, play
from regretless._types import Floats


def self_play(table: Floats, gap: float, clock: Clock, start: Joint | None = None) -> Found:
    """Find a joint distribution whose correlated gap is at most ``gap``."""
    shape = table.shape[1:]
    sizes = np.array(shape)
    payoffs = np.stack([np.moveaxis(own, i, -1).ravel() for i, own in enumerate(table)])
    mixes = (np.arange(sizes.max()) < sizes[:, None]) / sizes[:, None]
    regrets, total, done = np.zeros(sizes @ sizes), np.zeros(payoffs.shape[1]), 0
    while True:
        rounds = 8 + min(done // 2, 1000)
        play(payoffs, sizes, regrets, mixes, total, done, rounds, 1.0, False)
        done += rounds
        cells = np.flatnonzero(total > 1e-3 * gap * total.sum() / len(total))
        profiles = np.column_stack(np.unravel_index(cells, shape))
        joint = Joint(profiles, total[cells] / total[cells].sum())
        reached = largest_gap(payoffs, sizes, cells, joint.weights)
        clock.note(reached)
        if reached <= gap:
            return Found(joint, "solved")
        if not clock.left or done > 20_000:
            return Found(joint, clock.why_stopped)
