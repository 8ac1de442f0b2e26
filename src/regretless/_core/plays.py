"""The record of what was played in each round, in the form that meters read."""

from __future__ import annotations

import bisect
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from regretless._core.batches import WORKING_SET, Batch
from regretless._core.spaces import Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.scans import mean_losses
from regretless._types import Floats, Ints

_NARROWEST_GROUP = 8  # doubles in a cache line
_CACHED = 65_536  # numbers in a strip that stays in the processor's cache


class Block(ABC):
    """Consecutive rounds that were played on one support."""

    rounds: int
    size: int
    """The length of the support, which may be costly to list."""

    @abstractmethod
    def support(self) -> Support: ...

    @abstractmethod
    def masses(self, sources: Ints) -> Floats:
        """The (rounds, sources) table of probabilities. The caller must not change it."""

    @abstractmethod
    def row(self, t: int) -> Floats:
        """The probability of every source in the block's round ``t``."""

    @abstractmethod
    def expected(self, losses: Batch) -> Floats:
        """The expected loss in each of the block's first ``len(losses)`` rounds.

        ``losses`` are those that the block was played against.
        """

    def distinct(self) -> tuple[Block, Ints]:
        """A block with one round for each play that lasted, and where each round is in it."""
        return self, np.arange(self.rounds)


class Stored(Block):
    """A block that holds every probability.

    If a play lasts several rounds, ``rows`` ascends from 0 and gives each round's row of ``table``.
    """

    def __init__(self, support: Support, table: Floats, rows: Ints | None = None) -> None:
        self._support, self._table = support, table
        self._rows = None if rows is None or len(rows) == len(table) else rows
        self.rounds, self.size = len(table if rows is None else rows), table.shape[1]

    @classmethod
    def without_unused(cls, atoms: Support, table: Floats, rows: Ints | None = None) -> Stored:
        """The block, less the atoms that never had mass if that saves much memory."""
        if len(table) < _NARROWEST_GROUP:
            return cls(atoms, table, rows)
        used = np.flatnonzero(table.any(axis=0))
        return cls(atoms[used], table.take(used, axis=1), rows)

    def support(self) -> Support:
        return self._support

    def masses(self, sources: Ints) -> Floats:
        every = len(sources) == self.size and (sources == np.arange(self.size)).all()
        table = self._table if every else self._table.take(sources, axis=1)
        return table if self._rows is None else table.take(self._rows, axis=0)

    def row(self, t: int) -> Floats:
        return np.array(self._table[t if self._rows is None else self._rows[t]])

    def expected(self, losses: Batch) -> Floats:
        parts, rows = [], self._rows
        for start, strip in losses._strips(self.size, _CACHED):
            own = slice(start, start + len(strip))
            table = strip._over(self._support)
            if rows is None:
                parts.append(np.vecdot(self._table[own], table))
            else:
                parts.append(mean_losses(self._table, rows[own], table))
        return np.concatenate(parts)

    def distinct(self) -> tuple[Block, Ints]:
        if self._rows is None:
            return super().distinct()
        return Stored(self._support, self._table), self._rows


def end_to_end(parts: Sequence[tuple[Floats, Ints]]) -> tuple[Floats, Ints]:
    """Join stretches of rounds, each given as distinct plays and the row of every round."""
    tables, rows = zip(*parts, strict=True)
    if len(tables) == 1:
        return tables[0], rows[0]
    firsts = np.cumsum([0, *map(len, tables[:-1])])
    return np.concatenate(tables), np.concatenate(rows) + firsts.repeat(list(map(len, rows)))


class Group(NamedTuple):
    """Some sources, and their masses in every round from ``first`` to the last that used them."""

    support: Support
    first: int
    masses: Floats


class _Share(NamedTuple):
    """Ascending ``sources`` of the whole run, each with a ``share`` of a block's ``column``."""

    sources: Ints
    columns: Ints
    shares: Floats | None


class Plays:
    """What was played in each round. ``plays[t]`` is a ``Strategy``."""

    def __init__(self, space: Space, blocks: Sequence[Block]) -> None:
        self.space = space
        self._blocks = blocks
        self._starts = [0, *itertools.accumulate(block.rounds for block in blocks)]

    @classmethod
    def _of(cls, strategies: Iterable[Strategy]) -> Plays:
        played = list(strategies)
        if not played or not all(isinstance(each, Strategy) for each in played):
            raise InputError("plays must be one or more strategies, or a table of probabilities")
        if len({each.space for each in played}) > 1:
            raise InputError("the strategies are not all on one space")
        blocks = []
        for support, run in itertools.groupby((s._explicit() for s in played), lambda p: p[0]):
            blocks.append(Stored(support, np.array([masses for _, masses in run])))
        return cls(played[0].space, blocks)

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, t: int) -> Strategy:
        t = range(len(self))[t]
        k = bisect.bisect_right(self._starts, t) - 1
        block = self._blocks[k]
        return Strategy(self.space, block.support(), block.row(t - self._starts[k]))

    def __iter__(self) -> Iterator[Strategy]:
        return (self[t] for t in range(len(self)))

    def _until(self, rounds: int) -> list[tuple[int, Block]]:
        return [pair for pair in zip(self._starts, self._blocks, strict=False) if pair[0] < rounds]

    def _expected(self, losses: Batch) -> Floats:
        """The expected loss in each of the first ``len(losses)`` rounds."""
        blocks = self._until(len(losses))
        return np.concatenate([block.expected(losses[t : t + block.rounds]) for t, block in blocks])

    def _distinct(self, rounds: int) -> tuple[Plays, Ints]:
        """As ``Block.distinct``, for the first ``rounds`` rounds."""
        blocks, rows = zip(*(block.distinct() for _, block in self._until(rounds)), strict=True)
        plays = Plays(self.space, blocks)
        return plays, np.concatenate(list(map(np.add, rows, plays._starts)))[:rounds]

    def _largest_support(self, rounds: int) -> int:
        return max(block.size for _, block in self._until(rounds))

    def _groups(self, rounds: int, cuts: Floats | None = None) -> Iterator[Group]:
        """Every source of the first ``rounds`` rounds once, a few at a time to bound memory.

        Cells are those of the coarsest partition on which every play is uniform, cut at ``cuts``.
        """
        for atomic in (True, False):
            blocks = [pair for pair in self._until(rounds) if pair[1].support().atomic == atomic]
            if not blocks:
                continue
            distinct = list(dict.fromkeys(block.support() for _, block in blocks))
            whole, shares = _unite_atoms(distinct) if atomic else _unite_cells(distinct, cuts)
            share_of = dict(zip(distinct, shares, strict=True))
            placed = [(t, block, share_of[block.support()]) for t, block in blocks]
            width = max(_NARROWEST_GROUP, WORKING_SET // max(rounds, len(whole)))
            for low in range(0, len(whole), width):
                high = min(low + width, len(whole))
                yield Group(whole[low:high], *_gather(placed, low, high, rounds))


def _gather(
    placed: Sequence[tuple[int, Block, _Share]], low: int, high: int, rounds: int
) -> tuple[int, Floats]:
    """The first round that used any of the sources from ``low`` to ``high``, and their masses."""
    used = []
    for t, block, share in placed:
        wanted = slice(*np.searchsorted(share.sources, [low, high]))
        if wanted.start < wanted.stop:
            used.append((t, block, share, wanted))
    first = used[0][0]
    masses = np.zeros((used[-1][0] + used[-1][1].rounds - first, high - low))
    for t, block, share, wanted in used:
        part = block.masses(share.columns[wanted])
        columns = slice(None) if part.shape[1] == high - low else share.sources[wanted] - low
        rows = slice(t - first, t - first + block.rounds)
        masses[rows, columns] = part if share.shares is None else part * share.shares[wanted]
    return first, masses[: rounds - first]


def _unite_atoms(supports: Sequence[Support]) -> tuple[Support, list[_Share]]:
    """Number the atoms in order of first play, so that a group tends to span few rounds."""
    if len(supports) == 1:
        every = np.arange(len(supports[0]))
        return supports[0], [_Share(every, every, None)]
    points = np.concatenate([support.lows for support in supports])
    _, first, which = np.unique(points, axis=0, return_index=True, return_inverse=True)
    numbers = np.argsort(np.argsort(first))[which.ravel()]
    each = np.split(numbers, np.cumsum([len(support) for support in supports])[:-1])
    shares = [_Share(np.sort(own), np.argsort(own), None) for own in each]
    return Support.atoms(points[np.sort(first)]), shares


def _unite_cells(supports: Sequence[Support], cuts: Floats | None) -> tuple[Support, list[_Share]]:
    edges = np.concatenate([supports[0].highs[-1:], *(support.lows for support in supports)])
    whole = Support.cells(np.unique(edges if cuts is None else np.append(edges, cuts)))
    every, shares = np.arange(len(whole)), []
    for support in supports:
        parents = np.searchsorted(support.lows[:, 0], whole.lows[:, 0], "right") - 1
        shares.append(_Share(every, parents, whole.widths / support.widths[parents]))
    return whole, shares
