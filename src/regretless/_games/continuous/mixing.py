"""Equilibria in which players draw their actions independently, from ranges as well as atoms.

Outbidding an atom gains in proportion to its mass. So where play spreads over a range and payoffs
jump, as in an all-pay auction, a list of joint actions would need millions of rows to meet 1e-4.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from regretless._core.spaces import Region
from regretless._errors import LimitError
from regretless._games.bayesian.search import learn
from regretless._games.check.record import Record
from regretless._games.model.behaviour import Behaviour
from regretless._games.model.forms import bayesian_form, lottery


def mix(record: Record) -> None:
    """Offer the record what learners reach in the game's Bayesian form, if that form fits."""
    if any(isinstance(space, Region) for space in record.game.spaces):
        return
    form = bayesian_form(record.game)

    def judge(strategies: Sequence[Behaviour]) -> float:
        if record.game.finite:  # A list of joint actions is preferred, unless it is too long.
            listed = lottery(strategies)
            with suppress(LimitError):
                gap = record.offer(listed.rows, listed.weights).gap
                if listed.exact or gap <= record.request:
                    return gap
        return record.offer_mixes(form, strategies).gap

    with suppress(LimitError):
        learn(form, record.request, record.clock, judge)
