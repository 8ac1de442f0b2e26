"""A tuner's arrays in a store. Each distinct one is kept once, however many asks refer to it."""

from __future__ import annotations

import hashlib
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike

from regretless._decisions.records import Distribution
from regretless._storage.tables import Database, checked, damaged, select
from regretless._storage.writes import Writes
from regretless._types import Floats


def pack(values: ArrayLike) -> bytes:
    return np.asarray(values, dtype="<f8").tobytes()


def unpack(data: bytes) -> Floats:
    return np.frombuffer(data, dtype="<f8").astype(np.float64)


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


class Arrays:
    """It remembers what it last wrote and read, so it must not outlive a failed transaction."""

    def __init__(self, database: Database, tuner: int, axes: int, writes: Writes) -> None:
        self._database, self._tuner, self._writes = database, tuner, writes
        self._written: list[tuple[Floats, int]] = []
        self.newest: Distribution | None = None  # the last one kept
        self._ids: list[int] = []
        self.fetch = partial(_fetch, database, tuner, writes)
        self.corners = corners = lru_cache(8)(
            lambda id, fetch=self.fetch: fetch(id).reshape(-1, axes)
        )
        self.distribution = lru_cache(8)(
            lambda lows, highs, shares, fetch=self.fetch: Distribution(
                corners(lows), corners(highs), fetch(shares)
            )
        )

    def keep(self, array: Floats) -> int:
        """The id of ``array``, which is added if it is new."""
        for known, id in self._written:
            if known is array:
                return id
        data, where = pack(array), "FROM rl_arrays WHERE tuner = ?"
        key, unwritten = digest(data), self._writes.arrays
        if key in unwritten:
            return int(unwritten[key][1])
        for (id,) in self._database.execute(f"SELECT id {where} AND digest = ?", self._tuner, key):
            return int(id)
        if unwritten:
            id = next(reversed(unwritten.values()))[1] + 1
        else:
            following = f"SELECT coalesce(max(id) + 1, 0) {where}"
            [(id,)] = self._database.execute(following, self._tuner)
        unwritten[key] = checked(self._tuner, id, key, data)
        return int(id)

    def keep_distribution(self, each: Distribution) -> list[int]:
        if each is not self.newest:
            parts = each.lows, each.highs, each.probabilities
            self._written = [(array, self.keep(array)) for array in parts]
            self.newest, self._ids = each, [id for _, id in self._written]
        return self._ids

    def keep_corners(self, each: Distribution) -> list[int]:
        self._written = [(array, self.keep(array)) for array in (each.lows, each.highs)]
        return [id for _, id in self._written]


def _fetch(database: Database, tuner: int, writes: Writes, id: int) -> Floats:
    for row in writes.arrays.values():
        if row[1] == id:
            return unpack(row[3])
    for *_, data in select(database, "rl_arrays", "tuner = ? AND id = ?", tuner, id):
        return unpack(data)
    raise damaged(database, "rows of rl_arrays are missing")
