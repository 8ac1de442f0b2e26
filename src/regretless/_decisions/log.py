"""A tuner's history as a table, for status, export and audit."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._decisions.records import (
    Ask,
    Distribution,
    Event,
    Limits,
    OldLog,
    Outcome,
    Pruned,
    Request,
)
from regretless._decisions.settings import TunerSettings
from regretless._types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class DecisionLog:
    """The asks that have an outcome, in order of id and a row each, and counts of the others.

    ``xs`` (rounds, dimensions) are the actions asked, which the ``propensities`` belong to, and
    ``used`` those really used. ``points`` and ``cells`` are the asks as the policy drew them.
    ``values`` are the latest outcomes. Those marked ``expired`` were assumed at a deadline, and
    those marked ``corrected`` were replaced by ``correct``. ``old`` has all warm starts' rows.
    ``requests`` is empty unless asks have them, and ``units`` is None unless outcomes have them.
    Only a store counts the ``n_skipped`` asks that its budget could not cover, and the
    ``n_pruned`` settled ones that it no longer has.
    """

    settings: TunerSettings
    ids: Ints
    xs: Floats
    used: Floats
    values: Floats
    propensities: Floats
    expired: Bools
    corrected: Bools
    points: Floats
    cells: Ints
    draws: list[tuple[Distribution, Limits | None]]
    old: OldLog
    n_failed: int
    n_open: int
    requests: list[Request]
    units: Floats | None
    n_skipped: int
    n_pruned: int = 0

    @classmethod
    def of(cls, settings: TunerSettings, events: Iterable[Event]) -> DecisionLog:
        d = dimensions(settings.space)
        rows, draws, requests, skipped, pruned = array("d"), [], [], 0, 0
        outcomes: dict[int, Outcome] = {}
        old = [OldLog(np.empty((0, d)), np.empty(0), [], np.empty(0))]
        for event in events:
            if isinstance(event, Ask):
                rows.extend((event.id, event.cell, event.propensity, *event.point, *event.action))
                draws.append((event.distribution, event.limits))
                if event.request is not None:
                    requests.append(event.request)
            elif isinstance(event, Outcome):
                outcomes[event.id] = event
            elif isinstance(event, OldLog):
                old.append(event)
            elif isinstance(event, Pruned):
                pruned += event.asks
            else:
                skipped += event.kind == "skip"
        table = np.array(rows).reshape(-1, 3 + 2 * d)
        ids, firsts = np.unique(table[:, 0].astype(np.int64), return_index=True)
        told = sorted(each for each in outcomes.values() if each.value is not None)
        kept = firsts[np.searchsorted(ids, [each.id for each in told])]
        table = table[kept]
        xs = table[:, 3 + d :]
        used = xs.copy()
        for row, each in enumerate(told):
            if each.used is not None:
                used[row] = each.used
        return cls(
            settings,
            ids=table[:, 0].astype(np.int64),
            xs=xs,
            used=used,
            values=np.array([each.value for each in told], np.float64),
            propensities=table[:, 2],
            expired=np.array([each.kind == "expire" for each in told], bool),
            corrected=np.array([each.kind == "correct" for each in told], bool),
            points=table[:, 3 : 3 + d],
            cells=table[:, 1].astype(np.int64),
            draws=[draws[row] for row in kept],
            old=_joined(settings, old),
            n_failed=len(outcomes) - len(told),
            n_open=len(ids) - len(outcomes),
            requests=[requests[row] for row in kept] if requests else [],
            units=np.array([each.units for each in told], np.float64) if settings.trade else None,
            n_skipped=skipped,
            n_pruned=pruned,
        )

    @property
    def space(self) -> Finite | Interval | Box:
        return self.settings.space

    @property
    def maximize(self) -> bool:
        return self.settings.maximize

    @property
    def overridden(self) -> Bools:
        """Where the action used was not the one asked."""
        return np.asarray((self.used != self.xs).any(axis=1))

    @property
    def worths(self) -> Floats | None:
        """What winning was worth in each row, to a bidder."""
        bidding = self.settings.trade == "bid"
        return np.array([each.value for each in self.requests], np.float64) if bidding else None

    def contexts(self) -> dict[str, NDArray[Any]]:
        """A column for each feature: of doubles and NaN, or of text and None."""
        columns = {}
        for k, name in enumerate(self.settings.features):
            cells = [each.context[k] for each in self.requests]
            columns[name] = np.array(cells, object if str in map(type, cells) else np.float64)
        return columns

    def known(self) -> dict[str, NDArray[Any]]:
        """All that was known before each action: the contexts, and a bidder's ``value``."""
        return ({} if (worths := self.worths) is None else {"value": worths}) | self.contexts()

    def distributions(self) -> Iterator[Distribution]:
        """What each row was really drawn from, given its limits. Only a store keeps these."""
        return (distribution.within(limits) for distribution, limits in self.draws)


def _joined(settings: TunerSettings, logs: list[OldLog]) -> OldLog:
    points, values, requests, units = zip(*logs, strict=True)
    return OldLog(
        np.concatenate(points),
        np.concatenate(values),
        [each for part in requests for each in part] if settings.contextual else None,
        np.concatenate(units) if settings.trade else None,
    )
