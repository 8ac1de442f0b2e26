"""``solve``: pick the method that fits the game, and let the checker judge its result."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import overload

import numpy as np

from regretless._errors import InputError
from regretless._games.bayesian.result import BayesianEquilibrium
from regretless._games.bayesian.solver import solve_bayesian
from regretless._games.check.record import Record
from regretless._games.clock import Clock, Status
from regretless._games.continuous.mixing import mix
from regretless._games.continuous.refinement import optimise, settle
from regretless._games.equilibrium import Equilibrium, ValueRange
from regretless._games.finite.race import race
from regretless._games.learning.players import Maker
from regretless._games.learning.self_play import AveragePlay, play_learners
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.forms import shown_mixes
from regretless._games.model.game import Game, check_game
from regretless._games.model.objectives import Objective, ObjectiveLike, read_objective
from regretless._games.model.payoffs import crossed
from regretless._games.model.private_values import PrivateValues
from regretless._games.model.profiles import shown_profiles
from regretless._games.optimize.entropy import max_entropy
from regretless._games.optimize.selection import select
from regretless._validation import count, frozen, positive

_LEARNERS = {"full": "swap", "bandit": "internal-exp3"}


@overload
def solve(
    game: Game,
    gap: float = 1e-4,
    objective: ObjectiveLike | None = None,
    *,
    minimize: bool = False,
    coarse: bool = False,
    learner: str | Maker | None = None,
    feedback: str = "full",
    rounds: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> Equilibrium: ...
@overload
def solve(
    game: BayesianGame,
    gap: float = 1e-4,
    *,
    time_limit: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> BayesianEquilibrium: ...
def solve(
    game: Game | BayesianGame,
    gap: float = 1e-4,
    objective: ObjectiveLike | None = None,
    *,
    minimize: bool = False,
    coarse: bool = False,
    learner: str | Maker | None = None,
    feedback: str = "full",
    rounds: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> Equilibrium | BayesianEquilibrium:
    """Find a correlated equilibrium, up to ``gap`` as ``check`` measures it.

    Unless learners are asked to play, several methods race, not all of them learners. On a
    continuum the gap is against the whole space, but an optimum is only over the actions tried.

    Args:
        game: A ``Game``. For a ``BayesianGame``, learners seek a Bayes-Nash equilibrium, and only
            ``gap``, ``time_limit`` and ``progress`` apply.
        gap: The most that a player may gain by deviating, as a share of their payoff range.
        objective: What to maximise among equilibria: one of ``game.objectives``, "entropy", an
            array over joint actions, or a callable like the payoffs that returns one array.
        minimize: Minimise the objective, as a name that starts with "worst-" also does.
        coarse: Ask only that no fixed action gains. Then ``coarse_gap`` meets the request.
        learner: Who plays the game instead: a name, one of our classes, or a function from a space
            to a new learner. The result is their average joint play, with their ``regrets``.
        feedback: What learners see: every action's payoff ("full"), or only their own ("bandit").
        rounds: How long learners play at most.
        seed: For the learners' draws.
        time_limit: Seconds after which, as on Ctrl-C, the best result so far is returned with its
            true gap. An objective on a large game can take very long without one.
        progress: Called with each new gap.

    >>> import regretless as rl
    >>> chicken = rl.Game([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
    >>> best = rl.solve(chicken, objective="welfare")
    >>> best.status, round(best.value, 6), best.weights.round(6).tolist()
    ('solved', 10.5, [0.5, 0.25, 0.25])
    """
    gap = positive(gap, "gap")
    limit = math.inf if time_limit is None else positive(time_limit, "time_limit")
    if isinstance(game, BayesianGame):
        chosen = any(each is not None for each in (objective, learner, rounds))
        if chosen or minimize or coarse or feedback != "full":
            raise InputError(
                "a Bayesian game is solved by its own learners: it takes a gap and a time limit, "
                "but no objective, coarse, learner, feedback or rounds"
            )
        return solve_bayesian(game, gap, Clock(limit, progress))
    game = check_game(game)
    aim = None if objective is None else read_objective(game, objective, minimize)
    if feedback not in _LEARNERS:
        raise InputError(f"feedback must be 'full' or 'bandit', not {feedback!r}")
    seed, rounds = count(seed, "seed", 0), None if rounds is None else count(rounds, "rounds")
    learning = learner is not None or feedback != "full" or rounds is not None
    if learning and aim:
        raise InputError("learners do not choose among equilibria: leave out the objective")
    if minimize and not aim:
        raise InputError("minimize needs an objective")

    record, finished = Record(game, gap, bool(coarse), Clock(limit, progress)), False
    played = None
    try:
        if learning:
            played = play_learners(
                game,
                _LEARNERS[feedback] if learner is None else learner,
                record.clock,
                feedback=feedback,
                rounds=rounds,
                seed=seed,
                gap=gap,
                coarse=coarse,
            )
            record.offer(played.rows, played.weights)
        else:
            finished = _search(record, aim)
    except KeyboardInterrupt:
        record.clock.interrupted = True
    try:
        return _result(record, aim, finished, played)
    except KeyboardInterrupt:
        record.clock.interrupted = True
        return _result(record, aim, finished, played)


def value_range(
    game: Game,
    objective: ObjectiveLike = "welfare",
    gap: float = 1e-4,
    *,
    coarse: bool = False,
    time_limit: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> ValueRange:
    """The equilibria with the lowest and the highest ``value`` of an objective.

    The two share ``time_limit``. Each has its own gap and status. Ctrl-C during the first search
    gives its result for both. The arguments are those of ``solve``.

    >>> import regretless as rl
    >>> chicken = rl.Game([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
    >>> [round(end.value, 6) for end in rl.value_range(chicken, "welfare")]
    [7.2, 10.5]
    """
    if isinstance(objective, str) and objective not in check_game(game).objectives:
        raise InputError(f"a range needs one of {', '.join(game.objectives)}, not {objective!r}")
    half = None if time_limit is None else positive(time_limit, "time_limit") / 2
    lowest = solve(
        game, gap, objective, minimize=True, coarse=coarse, time_limit=half, progress=progress
    )
    if lowest.status == "interrupted":
        return ValueRange((lowest, replace(lowest, minimize=False)))
    rest = None if half is None else max(half, 2 * half - lowest.seconds)
    highest = solve(game, gap, objective, coarse=coarse, time_limit=rest, progress=progress)
    return ValueRange((lowest, highest))


def _search(record: Record, aim: Objective | None) -> bool:
    """Offer results to the record. True if the objective's optimum was reached."""
    game, clock = record.game, record.clock
    if aim is None and isinstance(game, PrivateValues):
        mix(record)
        return False
    if not game.finite:
        if aim:
            return optimise(record, aim)
        settle(record)
        return False

    table = game._table
    if aim is None:
        found = race(table, record.request, clock)
    elif aim.at is None:
        found = max_entropy(table, record.request, clock, coarse=record.coarse)
    else:
        worth = aim.worth(crossed([np.arange(float(n))[:, None] for n in table.shape[1:]]))
        found = select(table, worth, clock, coarse=record.coarse, gap=record.request)
    record.offer(found.joint.profiles.astype(np.float64), found.joint.weights)
    return found.status == "solved"


def _result(
    record: Record, aim: Objective | None, finished: bool, played: AveragePlay | None
) -> Equilibrium:
    game, clock, best = record.game, record.clock, record.best()
    status: Status = "solved" if record.met and (finished or not aim) else clock.why_stopped
    points = game._split(best.rows)
    named = {name: read_objective(game, name) for name in game.objectives}
    return Equilibrium(
        game=game,
        profiles=frozen(shown_profiles(game, best.rows)),
        weights=frozen(best.weights),
        status=status,
        check=best.check,
        requested=record.request,
        coarse=record.coarse,
        objective=aim.name if aim else None,
        minimize=aim.minimize if aim else False,
        value=aim.value(points, best.weights) if aim else None,
        values={name: each.value(points, best.weights) for name, each in named.items()},
        seconds=clock.elapsed,
        history=clock.history,
        mixes=tuple(map(frozen, shown_mixes(best.strategies))) if best.strategies else None,
        _played=played,
    )
