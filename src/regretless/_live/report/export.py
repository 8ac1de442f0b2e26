"""A store's told asks as a table that ``audit`` reads."""

import csv
import io

from regretless._core.spaces import Finite, Interval
from regretless._live.log import Log
from regretless._tables.spreadsheet import inert

_MOST_LISTED = 256  # actions that each get a column of probabilities


def csv_text(log: Log) -> str:
    """Numbers keep every digit. On a ``Finite`` the ``p_`` columns hold each distribution."""
    names, width = _names(log), log.xs.shape[1]
    actions = ["action"] if width == 1 else [f"action_{k + 1}" for k in range(width)]
    listed = _listed(log)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["id", *actions, "outcome", "propensity", *(f"p_{name}" for name in listed)])
    for t, play in enumerate(log.plays):
        action = [names[log.cells[t]]] if names else log.xs[t].tolist()
        chances = play.probabilities.tolist() if listed else []
        writer.writerow([log.ids[t], *action, log.values[t], log.propensities[t], *chances])
    return text.getvalue()


def audit_flags(log: Log) -> str | None:
    """The flags with which ``audit`` reads the table. It reads a box only from the store."""
    flags = "--action action --outcome outcome --propensity propensity"
    flags += " --minimize" * (not log.maximize)
    if isinstance(log.space, Interval):
        return f"{flags} --continuous {log.space.lo!r} {log.space.hi!r}"
    if isinstance(log.space, Finite):
        return flags + " --probabilities p_" * bool(_listed(log))
    return None


def _names(log: Log) -> list[str]:
    if not isinstance(log.space, Finite):
        return []
    names = log.settings.choices or map(str, range(log.space.n))
    return list(map(inert, names))


def _listed(log: Log) -> list[str]:
    return names if len(names := _names(log)) <= _MOST_LISTED else []
