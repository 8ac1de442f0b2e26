"""Losses on a finite set: a row per round, a column per action."""

from __future__ import annotations

from typing import Self

import numpy as np

from regretless._core.batches.base import Batch, Best
from regretless._core.spaces import Space
from regretless._core.support import Support
from regretless._kernels.scans import sum_rows
from regretless._types import Floats, Ints

_CACHED = 16_384  # numbers in a strip that stays in the processor's cache


class TableBatch(Batch):
    def __init__(self, table: Floats) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def _round(self, t: int) -> Floats:
        return np.array(self._table[t])

    def _rounds(self, start: int, stop: int) -> Self:
        return type(self)(self._table[start:stop])

    def _over(self, support: Support) -> Floats:
        if support.consecutive and len(support) == self._table.shape[1]:
            return self._table
        actions = support.lows[:, 0].astype(np.int64)
        if support.consecutive:
            return self._table[:, actions[0] : actions[-1] + 1]
        return self._table.take(actions, axis=1)

    def _extremes(self, space: Space) -> tuple[Floats, Floats]:
        return self._table.min(axis=1), self._table.max(axis=1)

    def _baseline(self, space: Space) -> Floats:
        return self._table[:, 0]

    def _best(self, space: Space, weights: Floats, first: int = 0) -> Best:
        actions = self._table.shape[1]
        totals = np.zeros((weights.shape[1], actions))
        table = self._table[first : first + len(weights)]
        rows = max(_CACHED // actions, weights.shape[1])
        for start in range(0, len(table), rows):
            strip = table[start : start + rows]
            totals += weights[start : start + rows].T @ (strip - strip[:, :1])
        return Best(totals.argmin(axis=1).astype(np.float64)[:, None], totals.min(axis=1))

    def _summed(self, space: Space, rows: Ints) -> Batch:
        """Counted from the first action, as a large common offset would cost precision."""
        return TableBatch(sum_rows(self._table, rows))

    def _size(self) -> int:
        return self._table.size
