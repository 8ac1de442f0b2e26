"""What a tuner's status should tell its user besides the figures, as data and in sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from regretless._core.spaces import Finite
from regretless._decisions.log import DecisionLog
from regretless._decisions.settings import TunerSettings
from regretless._live.budget import Budget
from regretless._live.effects import Effect
from regretless._live.policies.thompson.curve import Curve
from regretless._pages.text import Grid, amount, counted, shortest

_LISTED = 20
_NAMED = 3
_MATTERS = 0.05  # share of the greatest importance


def outliers(log: DecisionLog, curve: Curve) -> list[dict[str, Any]]:
    """The outcomes furthest past the cap. One from an old log has no ``id``, but a ``row``.

    A pricer's cap is on the units sold, and so these are units.
    """
    sign = -1.0 if log.maximize else 1.0
    values = np.concatenate([log.values, log.old.values])
    if log.units is not None and log.old.units is not None:
        values = np.concatenate([log.units, log.old.units])
    counted_as = sign * (sign * values).clip(*curve.cap) + 0.0
    excess = np.abs(values - counted_as)
    past = np.flatnonzero(excess > 1e-9 * np.abs(values))
    return [
        {
            "id": int(log.ids[row]) if row < len(log.ids) else None,
            "row": None if row < len(log.ids) else row - len(log.ids),
            "value": float(values[row]),
            "counted_as": float(counted_as[row]),
        }
        for row in past[np.argsort(-excess[past], kind="stable")][:_LISTED].tolist()
    ]


def changes(curve: Curve) -> list[dict[str, Any]]:
    return [{"id": id, "kind": "shape" if new else "level"} for id, new in curve.changes]


def notices(log: DecisionLog, curve: Curve) -> list[str]:
    found, told = [], "quantity" if log.settings.trade else "outcome"
    if (len(log.values) or len(log.old.values)) and not curve.sure:
        found.append(_doubt(curve))
    for each in outliers(log, curve)[:_NAMED]:
        if each["id"] is None:
            where, advice = f"row {each['row']:,} of the old logs (from 0)", ""
        else:
            where, advice = f"id {each['id']}", " If it is a mistake, correct it."
        found.append(
            f"The {told} {shortest(each['value'])} of {where} is far beyond the others, so the "
            f"estimates count it as {amount(each['counted_as'])}.{advice}"
        )
    shapes = [id for id, new in curve.changes if new]
    levels = [id for id, new in curve.changes if not new and id > max(shapes, default=-1)]
    if shapes:
        found.append(
            f"The outcomes changed near id {shapes[-1]}, by more than a common level. The "
            "recommendation rests on the asks since then."
        )
    if levels:
        found.append(
            f"The outcomes of all values rose or fell together near id "
            f"{', '.join(map(str, levels[-_NAMED:]))}. Earlier asks still count, and the expected "
            "outcome is for the present level."
        )
    if curve.unanswered:
        blank = shortest(0.0 - curve.blank if log.maximize else curve.blank)
        found.append(
            f"The estimates take {counted(curve.unanswered, 'recent open ask')} to have the "
            f"{told} {blank}, as other outcomes would have been told by now. A deadline makes "
            "that explicit."
        )
    if len(log.old.values):
        found.append(
            "An old log is read as one steady market. If its values followed the season or the "
            "customer, it misleads until new asks outweigh it."
        )
    if log.n_pruned:
        found.append(
            f"The store has been pruned of {counted(log.n_pruned, 'old ask')}. The estimates and "
            "the counts include them, but the history and the export do not."
        )
    return found


def budget_notices(settings: TunerSettings, budget: Budget) -> list[str]:
    left, account, resource, found = budget.left, budget.account, settings.resource, []
    if left is None:
        return []
    if left < 0:
        found.append(
            f"The {resource} is short by {amount(-left)}, as more was told than had been reserved: "
            "a larger sale or bid, a correction, or an outcome after its deadline."
        )
    if budget.ceiling(settings.scale.axes[0][0]) is None:
        held = " Open asks hold some of it; tell them, or set a deadline." * bool(account.open)
        found.append(f"The {resource} cannot cover another ask.{held}")
    elif account.horizon is None:
        found.append(f"There is no horizon, so the {resource} is a cap and is not paced.")
    elif account.asks >= account.horizon and account.asks != settings.period_asks:
        found.append(f"The horizon is over, so what is left of the {resource} is not paced.")
    return found


def action_name(settings: TunerSettings) -> str:
    return settings.trade or ("choice" if isinstance(settings.space, Finite) else "value")


def mattering(effects: Sequence[Effect]) -> list[Effect]:
    most = max((each.importance for each in effects), default=0.0)
    return [each for each in effects if each.importance > _MATTERS * most and each.values]


def effects_table(effects: Sequence[Effect], settings: TunerSettings) -> Grid:
    most, finite = effects[0].importance, isinstance(settings.space, Finite)

    def moves(choices: list[float]) -> str:
        if finite or not choices:
            return f"{len(set(choices)) or ''}"
        size = settings.scale.axes[0][1]
        return f"{amount(min(choices), size)} to {amount(max(choices), size)}"

    rows = [
        (name, kind or "no value yet", amount(importance, most), moves(choices))
        for name, kind, importance, _, _, choices in effects
    ]
    last = "Choices it leads to" if finite else f"Mean {action_name(settings)} moves from"
    return Grid(("Feature", "Kind", "Importance", last), rows, words=(0, 1))


def _doubt(curve: Curve) -> str:
    if np.isinf(curve.errors[curve.chosen]):
        return "There is too little evidence to prefer any value: the outcomes do not differ yet."
    return "There is too little evidence to say which value is best. The one shown is a guess."
