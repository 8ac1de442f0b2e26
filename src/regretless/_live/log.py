"""Reading a store's history, for a report, an export or an audit."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._live.policies.policy import Play
from regretless._live.settings import Settings
from regretless._live.store_arrays import fetch_play, unpack
from regretless._live.store_file import Row, StoreFile
from regretless._types import Floats, Ints

_STRIDE = 2048  # rows in one transaction, so that writers are not kept waiting


@dataclass(frozen=True, eq=False)
class Log:
    """The told asks in order of id, a row each, and counts of the others.

    ``xs`` (rounds, dimensions), ``values`` and ``propensities`` are in the user's units. ``points``
    and ``plays`` are the policy's: on the unit cube, or indices. ``settings.scale.actions`` turns
    points and corners into actions. Rounds with equal distributions share one ``Play``.
    """

    settings: Settings
    ids: Ints
    xs: Floats
    values: Floats
    propensities: Floats
    points: Floats
    cells: Ints
    plays: list[Play]
    n_failed: int
    n_open: int

    @property
    def space(self) -> Finite | Interval | Box:
        return self.settings.space

    @property
    def maximize(self) -> bool:
        return self.settings.maximize


def read_log(path: str | os.PathLike[str]) -> Log:
    """Read and check a store as it was at one moment. Others may go on writing."""
    with closing(StoreFile(path, None)) as file:
        with file.transaction(write=False):
            n_asks, n_events = file.next_id("asks"), file.next_id("events")
        outcomes, failed = np.full(n_asks, np.nan), 0
        for _, kind, ask, value, _ in _scan(file, "events", n_events):
            failed += kind == "fail"
            if kind in ("tell", "late"):
                if ask >= n_asks:
                    raise file.damaged("rows of asks are missing")
                outcomes[ask] = value
        told = ~np.isnan(outcomes)
        corners: dict[int, Floats] = {}
        distinct: dict[Row, Play] = {}
        plays, cells, packed, propensities = [], [], bytearray(), []
        for row in _scan(file, "asks", n_asks):
            if told[row[0]]:
                if row[1:4] not in distinct:
                    with file.transaction(write=False):
                        distinct[row[1:4]] = fetch_play(file, row[1:4], corners)
                plays.append(distinct[row[1:4]])
                cells.append(row[4])
                packed += row[5]
                propensities.append(row[6])
    settings, scale = file.settings, file.settings.scale
    points = unpack(bytes(packed)).reshape(-1, dimensions(settings.space))
    # One at a time, as they were asked: NumPy's exponential may differ in the last bit.
    xs = np.array([scale.action(tuple(point))[0] for point in points.tolist()], dtype=np.float64)
    return Log(
        settings,
        np.flatnonzero(told),
        xs.reshape(points.shape),
        outcomes[told],
        np.array(propensities),
        points,
        np.array(cells, dtype=np.int64),
        plays,
        failed,
        n_asks - len(plays) - failed,
    )


def _scan(file: StoreFile, table: str, stop: int) -> Iterator[Row]:
    for start in range(0, stop, _STRIDE):
        with file.transaction(write=False):
            rows = file.span(table, start, min(stop, start + _STRIDE))
        yield from rows
