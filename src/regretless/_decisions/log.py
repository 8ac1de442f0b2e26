"""A tuner's history as a table, for status, export and audit."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._decisions.records import Ask, Distribution, Event, Limits, OldLog, Outcome
from regretless._decisions.settings import TunerSettings
from regretless._types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class DecisionLog:
    """The asks that have an outcome, in order of id and a row each, and counts of the others.

    ``xs`` (rounds, dimensions) are the actions asked, which the ``propensities`` belong to, and
    ``used`` those really used. ``points`` and ``cells`` are the asks as the policy drew them.
    ``values`` are the latest outcomes. Those marked ``expired`` were assumed at a deadline, and
    those marked ``corrected`` were replaced by ``correct``. ``old`` has all warm starts' rows.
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

    @classmethod
    def of(cls, settings: TunerSettings, events: Iterable[Event]) -> DecisionLog:
        d = dimensions(settings.space)
        rows, draws = array("d"), []
        outcomes: dict[int, Outcome] = {}
        old = [OldLog(np.empty((0, d)), np.empty(0))]
        for event in events:
            if isinstance(event, Ask):
                rows.extend((event.id, event.cell, event.propensity, *event.point, *event.action))
                draws.append((event.distribution, event.limits))
            elif isinstance(event, Outcome):
                outcomes[event.id] = event
            else:
                old.append(event)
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
            old=OldLog(
                np.concatenate([x.points for x in old]), np.concatenate([x.values for x in old])
            ),
            n_failed=len(outcomes) - len(told),
            n_open=len(ids) - len(outcomes),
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

    def distributions(self) -> Iterator[Distribution]:
        """What each row was really drawn from, given its limits. Only a store keeps these."""
        return (distribution.within(limits) for distribution, limits in self.draws)
