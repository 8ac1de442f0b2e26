"""The public ``evaluate``."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite, Interval
from regretless._errors import InputError
from regretless._evaluate.decisions import exact_actions, propensity_rules, require
from regretless._evaluate.estimation import checked_confidence
from regretless._evaluate.evaluation import Evaluation
from regretless._evaluate.policy_value import judge
from regretless._evaluate.stores import read_store, store_settings
from regretless._evaluate.targets import (
    Logged,
    Policy,
    a_row_each,
    from_choices,
    from_target,
)
from regretless._tables.columns import checked_features
from regretless._validation import boolean, numbers

_HEAVIEST = 1e30  # a weight that cannot overflow
_TRAINED = (
    "If the policy learnt from these same rows, it is flattered and the intervals do not hold. "
    "Evaluate it on rows that it has not seen."
)


def evaluate(
    actions: ArrayLike | os.PathLike[str],
    outcomes: ArrayLike | None = None,
    propensities: ArrayLike | None = None,
    target: ArrayLike | Policy | None = None,
    *,
    choose: ArrayLike | None = None,
    width: float | None = None,
    features: Any = None,
    space: Interval | None = None,
    maximize: bool | None = None,
    outcome_range: tuple[float, float] | None = None,
    confidence: float = 0.95,
    name: str | None = None,
) -> Evaluation:
    """Estimate the mean outcome a round that another policy would have had on a log.

    The log is in time order, and may come from a system that learnt as it went. The result compares
    the policy with the log's own mean, and says if the log cannot judge it.

    Args:
        actions: What was chosen in each round, as numbers or names; or the path of a store.
        outcomes: What each choice earned or cost.
        propensities: The probability, or density, with which each action was taken.
        target: The policy's probability, or density, of each logged action. Or a trained ``Tuner``,
            or anything else with its method ``propensities``.
        choose: In place of ``target``, the action that the policy takes: one, or one for each row.
        width: On a continuum, the policy draws evenly from a window this wide around ``choose``.
        features: What was known before each action, as a data frame or a mapping from names to
            columns of numbers or text, which may have gaps. It makes the estimate doubly robust.
            By default, a store's own.
        space: The range of a continuous action. Windows are cut to it.
        maximize: False if outcomes are costs. A store knows.
        outcome_range: The lowest and highest outcome possible. By default, a store's or the log's.
        confidence: The level of each interval.
        name: Which of a store's tuners.

    >>> import numpy as np
    >>> actions = np.random.default_rng(0).integers(2, size=2000)
    >>> found = evaluate(actions, actions, np.full(2000, 0.5), np.where(actions, 0.9, 0.1))
    >>> found.low < 0.9 < found.high, found.verdict
    (True, 'better')

    docs/evaluate.md says what is proved of the intervals, and what is measured.
    """
    confidence = checked_confidence(confidence)
    maximize = None if maximize is None else boolean(maximize, "maximize")
    if (target is None) == (choose is None):
        raise InputError("give the policy as target (its probabilities, or a tuner) or as choose")
    if width is not None and choose is None:
        raise InputError("width is that of a window around choose, so it needs choose")
    notes: list[str] = []
    if isinstance(actions, str | os.PathLike):
        if any(each is not None for each in (outcomes, propensities, space)):
            raise InputError("a store holds its own outcomes, propensities and space")
        stored, notes = read_store(actions, name)
        maximize, outcome_range = store_settings(stored, maximize, outcome_range)
        xs, cells = stored.xs[:, 0] if stored.xs.shape[1] == 1 else stored.xs, stored.draws[0][0]
        log = Logged(
            xs.astype(np.int64) if isinstance(stored.space, Finite) else xs,
            stored.values,
            stored.propensities,
            bool((cells.lows < cells.highs).any()),
            stored.space if isinstance(stored.space, Interval) else None,
            stored.settings.choices,
            stored.worths,
        )
        features = stored.known() if features is None else features
    elif name is not None:
        raise InputError("name picks a tuner in a store, so it needs the store's path")
    elif outcomes is None or propensities is None:
        raise InputError("give each action's outcome and propensity, or the path of a store")
    else:
        log = _logged(actions, outcomes, propensities, space)
    known = checked_features(features, len(log.outcomes))
    columns = list(known.values())
    if choose is None:
        chances, untried = from_target(log, target, known), np.zeros(len(log.outcomes), bool)
        notes += [_TRAINED] * hasattr(target, "propensities")
    else:
        chances, picks, untried = from_choices(log, choose, width)
        columns += [picks] * bool(columns)
    weights = chances / np.maximum(log.propensities, chances / _HEAVIEST)
    maximize = maximize is not False
    return judge(
        log.outcomes, weights, untried, columns, maximize, outcome_range, confidence, notes
    )


def _logged(
    actions: ArrayLike, outcomes: ArrayLike, propensities: ArrayLike, space: Interval | None
) -> Logged:
    values, odds = numbers(outcomes, "outcomes", 1), numbers(propensities, "propensities", 1)
    if not len(values):
        raise InputError("the log has no decision with an outcome")
    if not isinstance(space, Interval | None):
        raise InputError(f"space is the Interval of a continuous action, not {space!r}")
    taken = exact_actions(actions) if space is None else numbers(actions, "actions", ndim=1)
    if taken.ndim not in (1, 2):
        raise InputError(f"actions must have a row for each round, but has shape {taken.shape}")
    a_row_each(taken, "actions", len(values))
    a_row_each(odds, "propensities", len(values))
    densities: bool | None = False
    if space is not None:
        densities = True
        require((space.lo <= taken) & (taken <= space.hi), f"this action is outside {space}")
    elif taken.dtype.kind == "f" or taken.ndim == 2:
        numbers(taken, "actions")
        densities = True if odds.max() > 1 + 1e-9 else None
    for ok, cause in propensity_rules(odds, densities is not False):
        require(ok, cause)
    return Logged(taken, values, odds, densities, space)
