"""The gaps of a joint distribution in a finite game."""

from __future__ import annotations

import numpy as np

from regretless._games.model.joint import BLOCK, Joint, Replies
from regretless._types import Floats


def table_replies(table: Floats, joint: Joint, player: int) -> Replies:
    """A player's best deviations. Memory stays within a few times that player's table."""
    shape = table.shape[1:]
    n, after = shape[player], int(np.prod(shape[player + 1 :]))
    cells = np.ravel_multi_index(tuple(joint.profiles.T), shape)
    sources, source = np.unique(joint.profiles[:, player], return_inverse=True)
    rivals, rival = np.unique(cells // (n * after) * after + cells % after, return_inverse=True)
    payoffs = table[player].reshape(-1, n, after)[rivals // after, :, rivals % after]
    masses = np.bincount(source * len(rivals) + rival, joint.weights, len(sources) * len(rivals))
    masses = masses.reshape(len(sources), -1)

    targets, gains, overall = [], [], np.zeros(n)
    step = max(1, BLOCK // n)
    for start in range(0, len(sources), step):
        totals = masses[start : start + step] @ payoffs
        totals -= np.take_along_axis(totals, sources[start : start + step, None], axis=1)
        targets.append(totals.argmax(axis=1))
        gains.append(totals.max(axis=1))
        overall += totals.sum(axis=0)
    return Replies(
        sources[:, None].astype(np.float64),
        np.concatenate([*targets, [overall.argmax()]])[:, None].astype(np.float64),
        np.concatenate([*gains, [max(0.0, overall.max())]]),
    )


def table_gaps(table: Floats, joint: Joint) -> tuple[Floats, Floats]:
    """Each player's correlated gap and coarse gap, neither below zero. Profiles may repeat."""
    replies = [table_replies(table, joint, player) for player in range(len(table))]
    return np.array([r.correlated for r in replies]), np.array([r.coarse for r in replies])
