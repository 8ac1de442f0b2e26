"""Learn a problem's parameter online, and say how that went in the user's units."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from regretless._core.batches import PiecewiseBatch, as_batch
from regretless._core.spaces import Interval
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.doubles import careful_sum
from regretless._learners.base import replay_in_place
from regretless._learners.recommendation import Advice, outliers
from regretless._learners.swap import Swap
from regretless._pages.result import Result
from regretless._regret.dispersion import Dispersion, dispersion
from regretless._regret.meter import Regret, Run, measure_batch
from regretless._tune.limits import Limit, Rates, keep_limits, rates, with_earlier
from regretless._tune.summary import Summary, summarize
from regretless._types import Floats, Progress
from regretless._validation import number
from regretless.problems import Problem

if TYPE_CHECKING:
    from regretless._pages.page import Section


@dataclass(frozen=True)
class Choice:
    """One value of the parameter, and its total payoff had it been used in every round."""

    action: float
    total: float


@dataclass(frozen=True)
class Current(Choice):
    """The value in use today.

    ``gain`` is how much more the recommendation would have earned, or how much less it would have
    cost, on the same rounds. ``gain_share`` is that over ``total``, if that is above 0.
    """

    gain: float
    gain_share: float | None


@dataclass(frozen=True)
class Change:
    """A lasting change in the data, after which another value did clearly better.

    ``round`` is about the first after it, counted from 0 in this problem; it is negative if it lies
    in an earlier run. ``before`` is the value that was best until then.
    """

    round: int
    before: float


@dataclass(frozen=True, eq=False)
class Tuning(Result):
    """What ``tune`` found. Totals are revenue, surplus, value or cost, as ``problem.terms`` says.

    ``total`` is the expected payoff of learning online, and ``uniform_total`` that of choosing at
    random from ``space``. ``recommendation_total`` is what the recommendation would have made in
    every past round. Regrets are payoff missed, or cost that could have been saved.

    Every figure covers the ``rounds`` of this problem only. The recommendation also draws on the
    ``earlier_rounds`` that ``learner`` had seen before. After a ``change`` it rests on the rounds
    since. ``outliers`` are the few rounds, counted from 0, to which the best fixed value owes its
    lead over the recommendation.

    For a threshold, ``rates`` are the recommendation's precision, recall and share flagged, and
    ``limits`` say how it keeps each limit. The best fixed value and the regrets know no limits.

    A result of ``tune_groups`` keeps no plays. Its ``run`` and ``learner`` replay the group when
    they are first used.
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
    earlier_rounds: int
    change: Change | None
    outliers: tuple[int, ...]
    current: Current | None
    rates: Rates | None
    limits: tuple[Limit, ...]
    problem: Problem = field(repr=False)
    _jumps: dict[str, Any] = field(repr=False)  # the figures of ``dispersion``, without its arrays
    _learner: Swap | None = field(repr=False)
    _run: Run | None = field(repr=False)
    _earlier: Swap | None = field(default=None, repr=False)  # where a replay starts
    _reread: Callable[[], Problem] | None = field(default=None, repr=False)  # if it has no rounds
    _summary: Summary | None = field(default=None, repr=False)
    _charts: Sequence[Section] | None = field(default=None, repr=False)

    @property
    def learner(self) -> Swap:
        """The learner after the last round."""
        return self._replayed[0] if self._learner is None else self._learner

    @property
    def run(self) -> Run:
        """The plays, and how they did."""
        return self._replayed[1] if self._run is None else self._run

    @property
    def _rows(self) -> Problem:
        return self._reread() if self._reread else self.problem

    @cached_property
    def _replayed(self) -> tuple[Swap, Run]:
        learner = Swap(self.space) if self._earlier is None else copy.deepcopy(self._earlier)
        return learner, _replay(learner, self._rows)

    @cached_property
    def dispersion(self) -> Dispersion:
        """How evenly the payoffs' jumps are spread."""
        return dispersion(self._rows, self.space)

    @property
    def uniform_regret(self) -> float:
        """The external regret of uniform play, which is its swap regret too."""
        return abs(self.best_fixed.total - self.uniform_total)

    @property
    def drifted(self) -> bool:
        """Whether the recommendation suits only the latest rounds, as it does in a sorted log."""
        # It may rightly rest on earlier rounds, which these totals leave out.
        if self.earlier_rounds or self.change is None or self.limits:
            return False
        return abs(self.best_fixed.total - self.recommendation_total) > self.uniform_regret / 2 > 0

    def curve(self) -> tuple[Floats, Floats]:
        """Ascending values of the parameter, and each one's total. Between them it is straight."""
        knots, losses = self._rows._curve(self.space)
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
            "dispersion": dict(self._jumps),
            "drifted": self.drifted,
            "change": self.change and asdict(self.change),
            "outliers": list(self.outliers),
            "current": self.current and asdict(self.current),
            "rates": self.rates and asdict(self.rates),
            "limits": [asdict(limit) for limit in self.limits],
            "skipped_rows": 0,
        }

    def _words(self) -> Summary:
        return self._summary or summarize(self)

    def _figures(self) -> Sequence[Section]:
        from regretless._tune.charts import charts

        # On a copy, so that plays which are replayed for the figures are dropped again.
        return self._charts or charts(
            replace(self, problem=self._rows, _reread=None), self._words()
        )

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._tune.report import single_page

        return single_page(source, self._words(), self._figures(), notes)


def tune(
    problem: Problem,
    low: float | None = None,
    high: float | None = None,
    *,
    current: float | None = None,
    learner: Swap | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Learn a problem's parameter by replaying ``Swap``, and recommend the value to use next.

    Args:
        problem: The rounds, from ``regretless.problems``.
        low: The lowest value to try. By default, the problem's own.
        high: The highest value to try. By default, the problem's own.
        current: The value in use today, to compare the recommendation with.
        learner: One from an earlier result or from ``load``, to go on with. Its space is the
            range. It is updated in place or, if anything fails, left as it was.
        progress: Called with the number of rounds just played.

    >>> from regretless.problems import posted_price
    >>> tune(posted_price([19.99, 19.99, 19.99, 5])).best_fixed.action
    19.99
    """
    if not isinstance(problem, Problem):
        raise TypeError(
            f"expected a problem from regretless.problems with one parameter, not {problem!r}; "
            "replay takes any losses"
        )
    space = _range(problem, low, high, learner)
    current = None if current is None else number(current, "current")
    from_data = learner is None and (
        (low is None and problem.from_data[0]) or (high is None and problem.from_data[1])
    )
    trial = Swap(space) if learner is None else copy.deepcopy(learner)
    earlier_rounds = trial.rounds
    run = _replay(trial, problem, progress)
    recommendation, latest, before = trial._advice() or Advice(float(trial.recommend()))
    best = float(run.best_fixed.action)
    cases, limits = problem._cases, tuple[Limit, ...]()
    if cases is not None:
        if not earlier_rounds and np.isnan(cases.labels).all():
            raise InputError("every label is pending: at least one must be known")
        if cases.limits:
            rows = with_earlier(cases, learner._sample() if learner else None)
            costs = _latest_costs(trial, space, latest)
            recommendation, limits = keep_limits(rows, cases.limits, space, recommendation, costs)

    def payoff(loss: float) -> float:
        return 0.0 - loss if problem.terms.maximize else loss

    def total_on(support: Support) -> float:
        return payoff(careful_sum(problem._over(support)[:, 0]))

    def total_at(action: float) -> float:
        return total_on(Support.atoms(np.array([[action]])))

    recommended, jumps, today = total_at(recommendation), dispersion(problem, space), None
    if current is not None:
        total = total_at(current)
        gain = recommended - total if problem.terms.maximize else total - recommended
        today = Current(current, total, gain, gain / total if total > 0 else None)
    tuning = Tuning(
        rounds=run.rounds,
        recommendation=recommendation,
        recommendation_total=recommended,
        total=payoff(run.total_loss),
        best_fixed=Choice(best, payoff(run.best_fixed.total_loss)),
        uniform_total=total_on(Support.cells(np.array([space.lo, space.hi]))),
        regret=run.regret,
        space=space,
        range_from_data=from_data,
        earlier_rounds=earlier_rounds,
        change=None if before is None else Change(run.rounds - latest, before),
        outliers=outliers(problem, space, best, recommendation),
        current=today,
        rates=cases and rates(cases, recommendation),
        limits=limits,
        problem=problem,
        _jumps={name: getattr(jumps, name) for name in ("beta", "pile", "place", "piled_up")},
        _learner=learner or trial,
        _run=run,
    )
    if learner is not None:
        vars(learner).update(vars(trial))
    return tuning


def _replay(learner: Swap, problem: Problem, progress: Progress | None = None) -> Run:
    """With late labels the plays are those of a copy that lags. ``learner`` still learns all."""
    rounds = len(as_batch(learner.space, problem))  # it refuses an empty one
    delay = min(problem._cases.delay, rounds) if problem._cases else 0
    if not delay:
        return replay_in_place(learner, problem, None, progress)
    blank = PiecewiseBatch._regular(np.zeros((delay, 1)), np.zeros(2), np.zeros(2), "right")
    late = PiecewiseBatch._joined([blank, problem._rounds(0, rounds - delay)])
    plays = replay_in_place(copy.deepcopy(learner), late, None, None).plays
    replay_in_place(learner, problem, None, progress)
    return measure_batch(plays, problem, None)


def _latest_costs(learner: Swap, space: Interval, latest: int) -> tuple[Floats, Floats]:
    """The summed loss over the ``latest`` rounds, or over all if that is 0."""
    sample = learner._sample()
    assert sample is not None
    return sample.losses._curve(space, sample.weights * (sample.ages <= (latest or np.inf)))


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
