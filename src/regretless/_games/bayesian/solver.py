"""``solve`` for a Bayesian game: learners propose, and the best checked result is kept."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from regretless._games.bayesian.result import BayesianEquilibrium
from regretless._games.bayesian.search import learn
from regretless._games.check.bayesian import BayesianCheck, examine_strategies
from regretless._games.clock import Clock
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.behaviour import Behaviour, from_pieces
from regretless._games.model.structure import ends


def solve_bayesian(game: BayesianGame, request: float, clock: Clock) -> BayesianEquilibrium:
    # What is still to be checked if the search is cut short: at first, everyone's lowest action.
    latest: Sequence[Behaviour] = [
        from_pieces(prior.knots[[0, -1]], [np.array([[ends(space)[0]] * 2 + [1.0]])])
        for prior, space in zip(game._priors, game.spaces, strict=True)
    ]
    checked: list[tuple[BayesianCheck, Sequence[Behaviour]]] = []

    def judge(strategies: Sequence[Behaviour]) -> float:
        nonlocal latest
        latest = strategies
        checked.append((check := examine_strategies(game, strategies), strategies))
        clock.note(check.gap)
        return check.gap

    try:
        learn(game, request, clock, judge)
    except KeyboardInterrupt:
        clock.interrupted = True
    if not checked:
        checked.append((examine_strategies(game, latest), latest))
    check, strategies = min(checked, key=lambda each: each[0].gap)
    return BayesianEquilibrium(
        game=game,
        strategies=tuple(strategies),
        status="solved" if check.gap <= request else clock.why_stopped,
        check=check,
        requested=request,
        seconds=clock.elapsed,
        history=clock.history,
    )
