"""A threshold's rates and limits in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from regretless._pages.text import counted
from regretless._tune.limits import Limit

if TYPE_CHECKING:
    from regretless._tune.tuning import Tuning

RATES = "Precision", "Recall", "Flagged"
_WANTED = {
    "max_flagged": "at most {} flagged",
    "min_precision": "a precision of at least {}",
    "min_recall": "a recall of at least {}",
}


def _share(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.{1 if value >= 0.01 or not value else 3}%}"


def rate_cells(tuning: Tuning) -> tuple[str, ...]:
    """In the order of ``RATES``; empty for any other problem."""
    rates = tuning.rates
    return tuple(map(_share, (rates.precision, rates.recall, rates.flagged))) if rates else ()


def rates_text(tuning: Tuning) -> str:
    """The rates on this log, and the limits that are kept."""
    if tuning.rates is None:
        return ""
    text = "On this log its precision is {}, its recall is {}, and it flags {} of cases."
    said = [text.format(*rate_cells(tuning))]
    if pending := tuning.rates.pending:
        said.append(f"With no label yet, and so no cost: {counted(pending, 'case')}.")
    said += [
        f"It keeps {_wanted(limit)}, with a margin for new cases: {_reached(limit)}."
        for limit in tuning.limits
        if limit.status == "kept"
    ]
    return " ".join(said)


def limits_warning(tuning: Tuning) -> str:
    """The limits that are not safely kept."""
    said = []
    for k, limit in enumerate(tuning.limits):
        others = " together with " + " and ".join(map(_wanted, tuning.limits[:k])) if k else ""
        if limit.status == "unmet":
            said.append(
                f"The limit of {_wanted(limit)} cannot be met{others}. The next threshold is the "
                f"nearest that the cases support: {_reached(limit)}."
            )
        elif limit.status == "unsure":
            said.append(
                f"The limit of {_wanted(limit)} is met{others}, but too narrowly to be sure of on "
                f"new cases: {_reached(limit)}."
            )
    return " ".join(said)


def _wanted(limit: Limit) -> str:
    return _WANTED[limit.name].format(f"{100 * limit.value:.6g}%")


def _reached(limit: Limit) -> str:
    return f"{_share(limit.reached)} on the last {counted(limit.rounds, 'case')}"
