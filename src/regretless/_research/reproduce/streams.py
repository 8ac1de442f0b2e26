"""The losses that several experiments on Sharma's paper share, and their descriptions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from regretless import adversaries
from regretless._core.batches import PiecewiseBatch
from regretless._core.spaces import Interval

UNIT = Interval(0, 1)
JUMPS, DENSITY = 2, 4.0

DISTANCES = (
    "The loss is |x - c| on [0, 1]. A reading is the worse of two streams: c from Beta(2, 6) "
    "throughout, and the same mirrored from halfway on."
)
STEPS = (
    f"Step losses of 0 or 1 on [0, 1] have K = {JUMPS + 1} pieces, whose chances of a loss run "
    f"from 0.2 to 0.8. Each jump has density kappa = {DENSITY:g} on its own window."
)


def distances(horizon: int, seed: int) -> Iterator[PiecewiseBatch]:
    """|x - c|, for centres c that are steady, and for centres that move halfway through."""
    steady = np.random.default_rng([seed, horizon]).beta(2, 6, (horizon, 1))
    moving = np.where(np.arange(horizon)[:, None] < horizon // 2, steady, 1 - steady)
    for centres in (steady, moving):
        values, slopes = np.hstack([centres, -centres]), np.array([-1.0, 1.0])
        yield PiecewiseBatch._regular(centres, values, slopes, "right")


def smoothed(horizon: int, seed: int) -> PiecewiseBatch:
    return adversaries.smoothed(horizon, seed, jumps=JUMPS, density=DENSITY)
