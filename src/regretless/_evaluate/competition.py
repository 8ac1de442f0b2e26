"""Whether a seller priced competitively: whether its swap regret is a small share of its profit.

docs/internals/audit.md says why the verdict holds for a whole range of costs.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from regretless._errors import InputError
from regretless._evaluate.decisions import Decisions
from regretless._evaluate.estimation import gain_intervals
from regretless._evaluate.findings import AtCost, Audit, Competition, Verdict
from regretless._evaluate.sales import Sales
from regretless._evaluate.segments import audit_by, whole_risk
from regretless._pages.text import shortest
from regretless._validation import not_negative, number, numbers

TOLERANCE = 0.1
Sold = Literal["units", "revenue"]
Costs = tuple[float, float]

_SHOWN_COSTS = 21
_PRECISION = 1e-9  # of the range of costs
_CAVEAT = (
    "The verdict says whether the prices were good replies to the market, among the prices listed. "
    "It cannot show intent or an agreement, and a seller who errs or explores much fails it too."
)


@dataclass(frozen=True)
class Standard:
    """What a seller is held to. Without ``costs``, the outcomes are profits already."""

    tolerance: float
    costs: Costs | None
    sold: Sold | None

    @classmethod
    def of(cls, cost: Any, tolerance: float | None, sold: Sold | None) -> Standard | None:
        """Check the arguments of ``audit``. None means that no verdict was asked for."""
        if cost is None and sold is not None:
            raise InputError(f"{sold} needs a cost, or a range of costs, to give the profit")
        if cost is None and tolerance is None:
            return None
        share = TOLERANCE if tolerance is None else number(tolerance, "tolerance")
        if not 0 < share < 1:
            raise InputError(
                f"tolerance is a share of profit between 0 and 1, such as 0.1, not {share:g}"
            )
        if cost is None:
            return cls(share, None, None)
        ends = numbers(cost, "cost")
        if ends.shape not in ((), (2,)):
            raise InputError("cost must be one number, or the lowest and highest that it can be")
        low, high = (not_negative(end, "cost") for end in np.broadcast_to(ends, 2).tolist())
        if low > high:
            raise InputError(f"the lowest cost ({low:g}) is above the highest ({high:g})")
        return cls(share, (low, high), sold)


def audit_against(
    standard: Standard | None,
    log: Decisions,
    by: Any,
    maximize: bool,
    outcome_range: tuple[float, float] | None,
    confidence: float,
) -> Audit:
    """Audit the log and, unless ``standard`` is None, add the verdict."""
    if standard is None:
        return audit_by(log, by, maximize, outcome_range, confidence)
    if not maximize:
        raise InputError("a verdict on prices needs outcomes of which more is better")
    cost, plausible, by_cost = None, None, list[AtCost]()
    profits = log
    if standard.costs is not None:
        sales = Sales.of(log, standard.sold == "revenue", outcome_range)
        low, high = standard.costs
        if low >= (top := float(sales.extremes[1])):
            raise InputError(f"at a cost of {low:g}, no price up to {top:g} earns anything")
        cost, high = low, min(high, top)
        if low < high and sales.profits(low).outcomes.sum() > 0:
            line = _RegretByCost(sales, low, high, whole_risk(by, confidence), standard.tolerance)
            cost, plausible = line.search()
            by_cost = [line.at(each) for each in np.linspace(low, line.last, _SHOWN_COSTS).tolist()]
        profits, outcome_range = sales.at(cost, low, high)
    found = audit_by(profits, by, True, outcome_range, confidence)
    allowed = standard.tolerance * max(found.total, 0.0)
    verdict, reason = _verdict(found, log, standard, cost, plausible)
    if verdict == "not competitive" and by_cost and standard.costs:
        ends = " to ".join(map(shortest, standard.costs))
        some = " that leaves a profit" if by_cost[-1].cost < standard.costs[1] else ""
        reason += f" That is its best cost: it fails at every one from {ends}{some}."
    about = standard.tolerance, allowed, cost, standard.costs, plausible, tuple(by_cost)
    competition = Competition(verdict, reason, *about)
    return replace(found, competition=competition, caveats=(*found.caveats, _CAVEAT))


class _RegretByCost:
    """Each swap's gain is linear in the cost, so intervals at two costs give all those between.

    Both ends of the regret are then convex in the cost, and so their shares of the profit have one
    valley each. There must be a profit at ``low``; ``last`` is the cost at which it ends.
    """

    def __init__(self, sales: Sales, low: float, high: float, risk: float, share: float) -> None:
        parts, log = [sales.profits(low), sales.profits(high)], sales.log
        self._low, self._high, self._share = low, high, share
        self._ends = [gain_intervals(log, each, True, risk / 2, len(log.actions)) for each in parts]
        self._totals = first, second = [float(each.outcomes.sum()) for each in parts]
        self.last = high if second > 0 else low + (high - low) * first / (first - second)

    def at(self, cost: float) -> AtCost:
        far = (cost - self._low) / (self._high - self._low)
        lows, highs = ((1 - far) * self._ends[0] + far * self._ends[1]).max(axis=2)
        profit = (1 - far) * self._totals[0] + far * self._totals[1]
        high = highs[:-1].sum() if len(highs) > 1 else highs[-1]
        return AtCost(cost, profit, float(max(lows[:-1].sum(), lows[-1])), float(high))

    def search(self) -> tuple[float, Costs | None]:
        """The cost that is best for the seller, and those at which it does not surely fail."""
        from scipy.optimize import brentq, minimize_scalar

        def surely_over(cost: float) -> float:
            return (here := self.at(cost)).low - self._share * here.profit

        def best_for(end: Callable[[AtCost], float], low: float, high: float) -> float:
            def share(cost: float) -> float:
                return end(here) / here.profit if (here := self.at(cost)).profit > 0 else math.inf

            found = minimize_scalar(
                share, bounds=(low, high), method="bounded", options={"xatol": close}
            )
            return min(low, high, float(found.x), key=share)

        close = _PRECISION * (self._high - self._low)
        best = best_for(lambda at: at.low, self._low, self.last)
        if surely_over(best) > 0:
            return best, None
        low, high = (
            end if surely_over(end) <= 0 else float(brentq(surely_over, best, end, xtol=close))
            for end in (self._low, self.last)
        )
        return best_for(lambda at: at.high, low, high), (low, high)


def _verdict(
    found: Audit, log: Decisions, standard: Standard, cost: float | None, plausible: Costs | None
) -> tuple[Verdict, str]:
    """``found`` is the audit at ``cost``, which of a range is the best for the seller."""
    where = "" if cost is None else f"at a cost of {shortest(cost)}, "
    if found.total <= 0:
        return "undecided", f"{where}there was no profit, so regret is no share of it."
    regret, allowed = found.swap or found.external, standard.tolerance * found.total
    least, most = (f"{max(end, 0) / found.total:,.1%}" for end in (regret.low, regret.high))
    limit = f"{100 * standard.tolerance:.10g}%"
    if plausible is None and regret.low > allowed:
        reason = f"{where}swap regret is at least {least} of profit, and {limit} is allowed."
        return "not competitive", reason
    fits = ""
    if plausible is not None:
        ends = " to ".join(map(shortest, plausible))
        whole = plausible == standard.costs
        fits = (
            f" No cost from {ends} is ruled out." if whole else f" It fails outside costs {ends}."
        )
    if found.swap is None:
        reason = "a pass needs each round's whole distribution, which this log lacks."
    elif regret.high > allowed:
        reason = (
            f"{where}swap regret is from {least} to {most} of profit, and {limit} is allowed. "
            "A longer or more randomised log would narrow that."
        )
    elif _never_undercuts(log, cost or 0.0):
        reason = (
            f"{where}swap regret is at most {most} of profit. But the price most often charged is "
            "the lowest listed, so the log cannot show whether a lower one would pay."
        )
    else:
        reason = f"{where}swap regret is at most {most} of profit, and {limit} is allowed."
        return "competitive", reason + fits
    return "undecided", reason + fits


def _never_undercuts(log: Decisions, cost: float) -> bool:
    """Whether the usual price is the lowest listed, with room for one more step above the cost."""
    if len(log.names) == 1:
        return True
    lows = log.spans()[:, 0]
    if np.isnan(lows).any():
        return False
    lowest, second = np.sort(lows)[:2]
    room = (lowest - cost) - (second - lowest) > _PRECISION * abs(second)
    return bool(room and lows[np.bincount(log.actions).argmax()] == lowest)
