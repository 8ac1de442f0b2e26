"""Learn a problem's parameter online, and say how that went in the user's units."""

from __future__ import annotations

import copy
import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from regretless._core.spaces import Interval
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._learners.base import replay
from regretless._learners.recommendation import Advice, outliers
from regretless._learners.swap import Swap
from regretless._regret.dispersion import Dispersion, dispersion
from regretless._regret.meter import Regret, Run
from regretless._types import Floats, Progress
from regretless._validation import number
from regretless.problems import Problem


@dataclass(frozen=True)
class Choice:
    """One value of the parameter, and its total payoff had it been used in every round."""

    action: float
    total: float


@dataclass(frozen=True)
class Change:
    """A lasting change in the data, after which another value did clearly better.

    ``round`` is about the first after it, counted from 0 in this problem; it is negative if it lies
    in an earlier run. ``before`` is the value that was best until then.
    """

    round: int
    before: float


@dataclass(frozen=True, eq=False)
class Tuning:
    """What ``tune`` found. Totals are revenue, surplus, value or cost, as ``problem.terms`` says.

    ``total`` is the expected payoff of learning online, and ``uniform_total`` that of choosing at
    random from ``space``. ``recommendation_total`` is what the recommendation would have made in
    every past round. Regrets are payoff missed, or cost that could have been saved.

    Every figure covers the ``rounds`` of this problem only. The recommendation also draws on the
    ``earlier_rounds`` that ``learner`` had seen before. After a ``change`` it rests on the rounds
    since. ``outliers`` are the few rounds, counted from 0, to which the best fixed value owes its
    lead over the recommendation.
    """

    rounds: int
    recommendation: float
    recommendation_total: float
    total: float
    best_fixed: Choice
    uniform_total: float
    regret: Regret
    space: Interval
    range_from_data: bool
    dispersion: Dispersion
    earlier_rounds: int
    change: Change | None
    outliers: tuple[int, ...]
    learner: Swap = field(repr=False)
    problem: Problem = field(repr=False)
    run: Run = field(repr=False)

    @property
    def uniform_regret(self) -> float:
        """The external regret of uniform play, which is its swap regret too."""
        return abs(self.best_fixed.total - self.uniform_total)

    @property
    def drifted(self) -> bool:
        """Whether the recommendation suits only the latest rounds, as it does in a sorted log."""
        # It may rightly rest on earlier rounds, which these totals leave out.
        if self.earlier_rounds or self.change is None:
            return False
        return abs(self.best_fixed.total - self.recommendation_total) > self.uniform_regret / 2 > 0

    def curve(self) -> tuple[Floats, Floats]:
        """Ascending values of the parameter, and each one's total. Between them it is straight."""
        knots, losses = self.problem._curve(self.space)
        return knots.copy(), -losses if self.problem.terms.maximize else losses

    def to_dict(self) -> dict[str, Any]:
        """The object that ``regretless tune --json`` prints."""
        terms = self.problem.terms
        return {
            "parameter": terms.parameter,
            "payoff": terms.payoff,
            "maximize": terms.maximize,
            "rounds": self.rounds,
            "earlier_rounds": self.earlier_rounds,
            "range": {
                "low": self.space.lo,
                "high": self.space.hi,
                "from_data": self.range_from_data,
            },
            "recommendation": self.recommendation,
            "recommendation_total": self.recommendation_total,
            "total": self.total,
            "best_fixed": asdict(self.best_fixed),
            "uniform": {"total": self.uniform_total, "regret": self.uniform_regret},
            "regret": asdict(self.regret),
            "dispersion": {
                name: getattr(self.dispersion, name)
                for name in ("beta", "pile", "place", "piled_up")
            },
            "drifted": self.drifted,
            "change": self.change and asdict(self.change),
            "outliers": list(self.outliers),
        }


def tune(
    problem: Problem,
    low: float | None = None,
    high: float | None = None,
    *,
    learner: Swap | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Replay ``Swap`` over a problem from ``regretless.problems``, between ``low`` and ``high``.

    An end that is not given is the problem's own. ``progress`` is as in ``replay``.

    A ``learner``, from an earlier result or from ``load``, goes on from where it was and is updated
    in place. Its space is the range. If anything fails, it is left as it was.

    >>> from regretless.problems import posted_price
    >>> tune(posted_price([19.99, 19.99, 19.99, 5])).best_fixed.action
    19.99
    """
    if not isinstance(problem, Problem):
        raise TypeError(f"expected a problem from regretless.problems, not {problem!r}")
    space = _range(problem, low, high, learner)
    from_data = learner is None and (
        (low is None and problem.from_data[0]) or (high is None and problem.from_data[1])
    )
    learner = Swap(space) if learner is None else learner
    trial = copy.deepcopy(learner)
    run = replay(trial, problem, progress=progress)
    recommendation, latest, before = trial._advice() or Advice(float(trial.recommend()))
    best = float(run.best_fixed.action)

    def payoff(loss: float) -> float:
        return 0.0 - loss if problem.terms.maximize else loss

    def total_on(support: Support) -> float:
        return payoff(math.fsum(problem._over(support)[:, 0]))

    tuning = Tuning(
        rounds=run.rounds,
        recommendation=recommendation,
        recommendation_total=total_on(Support.atoms(np.array([[recommendation]]))),
        total=payoff(run.total_loss),
        best_fixed=Choice(best, payoff(run.best_fixed.total_loss)),
        uniform_total=total_on(Support.cells(np.array([space.lo, space.hi]))),
        regret=run.regret,
        space=space,
        range_from_data=from_data,
        dispersion=dispersion(problem, space),
        earlier_rounds=learner.rounds,
        change=None if before is None else Change(run.rounds - latest, before),
        outliers=outliers(problem, space, best, recommendation),
        learner=learner,
        problem=problem,
        run=run,
    )
    vars(learner).update(vars(trial))
    return tuning


def _range(
    problem: Problem, low: float | None, high: float | None, learner: Swap | None
) -> Interval:
    if learner is None:
        ends = problem.low, problem.high
    elif not isinstance(learner, Swap):
        raise TypeError(f"learner must be a Swap, not {learner!r}; replay takes any learner")
    elif not isinstance(learner.space, Interval):
        raise InputError(f"learner must be on an Interval, not on {learner.space}")
    else:
        ends = learner.space.lo, learner.space.hi
    lo = ends[0] if low is None else number(low, "low")
    hi = ends[1] if high is None else number(high, "high")
    if learner is not None and (lo, hi) != ends:
        raise InputError(f"the learner's range is {ends[0]} to {ends[1]}, not {lo} to {hi}")
    if lo >= hi:
        raise InputError(
            f"the {problem.terms.parameter}'s range, {lo:g} to {hi:g}, is empty: "
            "give a low and a high end, in that order"
        )
    return Interval(lo, hi)
