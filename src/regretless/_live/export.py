"""A tuner's told asks as a table that ``audit`` reads."""

import csv
import io
from itertools import repeat
from typing import Any

import numpy as np

from regretless._core.spaces import Finite, Interval
from regretless._decisions.log import DecisionLog
from regretless._decisions.records import FORGOTTEN
from regretless._tables.frame import fold
from regretless._tables.spreadsheet import inert
from regretless._types import Floats

_MOST_LISTED = 256  # actions that each get a column of probabilities


def csv_text(log: DecisionLog) -> str:
    """Numbers keep every digit. On a ``Finite`` the ``p_`` columns hold each distribution.

    ``action`` is the one asked, which the propensity belongs to. The columns ``used`` and
    ``source`` appear only if some row has another action, or an outcome that was not simply told.
    Each feature has a column, with ``feature_`` before its name if that is taken.
    """
    names, listed = _names(log), _listed(log)

    def actions(heading: str, xs: Floats) -> dict[str, list[Any]]:
        if names:
            return {heading: [names[int(x)] for x in xs[:, 0]]}
        numbered = (f"{heading}_{k + 1}" for k in range(xs.shape[1]))
        return dict(zip([heading] if xs.shape[1] == 1 else numbered, xs.T.tolist(), strict=True))

    columns = {"id": log.ids.tolist(), **actions("action", log.xs)}
    columns |= {"outcome": log.values.tolist(), "propensity": log.propensities.tolist()}
    if log.overridden.any():
        columns |= actions("used", log.used)
    if log.expired.any() or log.corrected.any():
        marks = [log.expired, log.corrected]
        columns["source"] = np.select(marks, ["deadline", "corrected"], "told").tolist()
    if log.units is not None:
        columns["won" if log.worths is not None else "units"] = log.units.tolist()
    if log.worths is not None:
        columns["value"] = log.worths.tolist()
    for k, name in enumerate(log.settings.features):
        heading, cells = inert(name), (each.context[k] for each in log.requests)
        while (
            fold(heading) in columns
            or heading in columns
            or (listed and fold(heading).startswith("p_"))
        ):
            heading = f"feature_{heading}"
        columns[heading] = [inert(cell) if isinstance(cell, str) else cell for cell in cells]
    chances = (
        (each.probabilities.tolist() for each in log.distributions()) if listed else repeat([])
    )
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, *(f"p_{name}" for name in listed)])
    writer.writerows(
        [*row, *shares] for *row, shares in zip(*columns.values(), chances, strict=False)
    )
    return text.getvalue()


def audit_flags(log: DecisionLog) -> str | None:
    """The flags with which ``audit`` reads the table. It reads a box only from the store."""
    flags = "--action action --outcome outcome --propensity propensity"
    flags += " --minimize" * (not log.maximize)
    if isinstance(log.space, Interval):
        return f"{flags} --continuous {log.space.lo!r} {log.space.hi!r}"
    if isinstance(log.space, Finite):
        return flags + " --probabilities p_" * bool(_listed(log))
    return None


def _names(log: DecisionLog) -> list[str]:
    if not isinstance(log.space, Finite):
        return []
    names = log.settings.choices or map(str, range(log.space.n))
    return list(map(inert, names))


def _listed(log: DecisionLog) -> list[str]:
    kept = all(each is not FORGOTTEN for each, _ in log.draws[:1])
    return names if len(names := _names(log)) <= _MOST_LISTED and kept else []
