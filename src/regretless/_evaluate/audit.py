"""The public ``audit``."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._evaluate.competition import Sold, Standard, audit_against
from regretless._evaluate.decisions import from_arrays
from regretless._evaluate.findings import Audit
from regretless._evaluate.stores import from_store, named_in, store_settings


def audit(
    actions: ArrayLike | os.PathLike[str],
    outcomes: ArrayLike | None = None,
    propensities: ArrayLike | None = None,
    *,
    probabilities: ArrayLike | None = None,
    labels: Sequence[Any] | None = None,
    space: Interval | None = None,
    bins: int | None = None,
    maximize: bool | None = None,
    outcome_range: tuple[float, float] | None = None,
    confidence: float = 0.95,
    name: str | None = None,
    by: Any = None,
    units: ArrayLike | None = None,
    revenue: ArrayLike | None = None,
    cost: float | tuple[float, float] | None = None,
    tolerance: float | None = None,
) -> Audit:
    """Estimate the regret of logged decisions, given in time order or as a ``Tuner``'s store.

    The result also has the gain of always choosing each action. All its intervals hold at once
    with probability ``confidence``, however short the log, whichever actions appear in it, and
    however the system or its opponents adapted, if the propensities are true and every possible
    outcome lies in ``outcome_range``.

    For a seller's prices, a ``cost`` or a ``tolerance`` adds a verdict in ``competition``:
    competitive, not competitive or undecided.

    Args:
        actions: What was chosen in each round, as numbers or names; or the path of a store.
        outcomes: What each choice earned or cost.
        propensities: The probability of each action taken. It gives external regret.
        probabilities: Each round's whole distribution. It gives internal and swap regret too.
        labels: The action that each column of ``probabilities`` stands for. By default, a data
            frame's column names if those are the actions, and else 0, 1, 2 and so on.
        space: The range of a continuous action. Propensities are then densities, and columns bins.
        bins: How many equal bins a continuous action falls into.
        maximize: False if outcomes are costs. A store knows.
        outcome_range: The lowest and highest outcome possible. By default, a store's or the log's.
        confidence: The chance that all the intervals hold.
        name: Which of a store's tuners.
        by: Each row's segment, known before its action: a column, or several as a data frame or a
            mapping. Each segment is then audited too. With a store, the names of features will do.
        units: In place of ``outcomes``, how many were sold. ``outcome_range`` is then theirs.
        revenue: The same, as money taken.
        cost: What a unit costs the seller, or the lowest and highest that it can. It turns
            ``units``, ``revenue`` or a ``Pricer``'s store into profit, which is what is audited.
        tolerance: The swap regret that a competitive seller may have, as a share of its profit: by
            default 0.1. Without a cost, the outcomes must be profits.

    >>> import numpy as np
    >>> actions = np.random.default_rng(0).integers(2, size=2000)
    >>> found = audit(actions, actions, probabilities=np.full((2000, 2), 0.5), labels=[0, 1])
    >>> 800 < found.swap.low < 1000, found.habit.source, found.habit.target
    (True, '0', '1')

    docs/internals/audit.md has the method.
    """
    if maximize not in (None, True, False):
        raise InputError(f"maximize must be True or False, not {maximize!r}")
    if sum(each is not None for each in (outcomes, units, revenue)) > 1:
        raise InputError("give only one of outcomes, units and revenue")
    sold: Sold | None = None
    if units is not None:
        outcomes, sold = units, "units"
    elif revenue is not None:
        outcomes, sold = revenue, "revenue"
    standard = Standard.of(cost, tolerance, sold)
    if isinstance(actions, str | os.PathLike):
        if any(each is not None for each in (outcomes, propensities, probabilities, labels, space)):
            raise InputError("a store holds its own outcomes, probabilities and space")
        decisions, log = from_store(actions, name, bins)
        maximize, stored_range = store_settings(log, maximize, outcome_range)
        if standard and log.settings.trade == "price":
            decisions = replace(decisions, outcomes=np.asarray(log.units))
            standard = replace(standard, costs=standard.costs or (log.settings.cost,) * 2)
        elif cost is not None:
            raise InputError(
                "a cost needs the units sold, which only a Pricer's store has. If this one's "
                "outcomes are profits, give a tolerance alone"
            )
        else:
            outcome_range = stored_range
        names = [by] if isinstance(by, str) else by
        # A list of text with an entry for each row is a column, unless it names features.
        if isinstance(names, list | tuple) and all(isinstance(each, str) for each in names):
            is_column = len(names) == len(log.values) and not set(names) <= set(log.known())
            by = by if is_column else named_in(log, names, "by")
    elif name is not None:
        raise InputError("name picks a tuner in a store, so it needs the store's path")
    elif outcomes is None:
        raise InputError("an audit needs the outcome of each action, or the path of a store")
    elif cost is not None and sold is None:
        raise InputError("with a cost, say what the outcomes are: pass them as units= or revenue=")
    else:
        decisions = from_arrays(actions, outcomes, propensities, probabilities, labels, space, bins)
    maximize = maximize is None or maximize
    return audit_against(standard, decisions, by, maximize, outcome_range, confidence)
