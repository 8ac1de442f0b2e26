"""From learners' mixes to a strategy that rises or falls with the type."""

from __future__ import annotations

import numpy as np

from regretless._games.model.behaviour import Behaviour, centres, from_pieces
from regretless._games.model.priors import Prior
from regretless._types import Floats

_STEPS = 512


def purified(strategy: Behaviour, prior: Prior) -> Behaviour:
    """The same actions with the same chances, dealt out in the order of the types.

    A cell of types mixes where the true types each have one action. If those actions are monotone,
    as bids are, this recovers them. If not, the checker will prefer the mixes.
    """
    if prior.finite:
        return strategy
    ranks, means = prior.rank(strategy.cuts), strategy.shares @ centres(strategy.edges)
    rising = np.diff(ranks) * (ranks[:-1] + ranks[1:] - 1) @ means >= 0
    overall = Behaviour(strategy.cuts[[0, -1]], strategy.edges, strategy.joint(prior))
    rows = []
    for low, high, share in _without_overhang(overall.pieces(0)):
        parts = 1 if low == high else 1 + int(share * _STEPS)
        ends = np.linspace(low, high, parts + 1)
        rows.append(np.column_stack([ends[:-1], ends[1:], np.full(parts, share / parts)]))
    pieces = np.concatenate(rows)[:: 1 if rising else -1]
    cuts = prior.quantile(np.append(0, pieces[:, 2].cumsum()))
    cuts[[0, -1]], pieces[:, 2] = strategy.cuts[[0, -1]], 1.0
    return from_pieces(cuts, list(pieces[:, None]))


def _without_overhang(pieces: Floats) -> Floats:
    """Play ends somewhere inside its outermost ranges. Make those as dense as their neighbours."""
    for outer, inner, end in ((0, 1, 0), (-1, -2, 1)) if len(pieces) > 2 else ():
        width = (pieces[inner, 1] - pieces[inner, 0]) * pieces[outer, 2] / pieces[inner, 2]
        if 0 < width < pieces[outer, 1] - pieces[outer, 0]:
            pieces[outer, end] = pieces[outer, 1 - end] + (width if end else -width)
    return pieces
