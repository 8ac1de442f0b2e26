"""The few actions of one player on which a continuous game is solved for now."""

from __future__ import annotations

import numpy as np

from regretless._core.spaces import Finite, Interval, Space, grid, grid_side
from regretless._games.model.joint import Replies, distinct
from regretless._types import Bools, Floats

_HAIR = 1e-3  # a deviation this near to an action, as a share of its cell, only breaks a tie
_UNUSED = 1e-4  # of the heaviest action's mass
_COVERED = 0.95  # the share of a player's gain whose deviations are added


class RestrictedActions:
    """A first grid, which stays, and added actions, of which the idlest make room for more.

    A deviation that only breaks a tie is a poor action to add: a rival answers it by another hair,
    for ever. Points a half and an eighth of the way across its cell are added instead. An
    objective would exploit any such deviation that is missing, so there it is added as a *guard*:
    an action that keeps players honest, and that the objective avoids if it can.
    """

    def __init__(self, space: Space, first: int, most: int) -> None:
        self._space, self._most = space, most
        if isinstance(space, Finite):
            points = np.linspace(0, space.n - 1, min(space.n, first)).round()[:, None]
        else:
            points = grid(space, grid_side(space, first))
        self.points = distinct(points)[0]
        self.guards: Bools = np.zeros(len(self.points), bool)
        self._idle = np.full(len(self.points), -np.inf)

    def revise(
        self, replies: Replies, mass: Floats, marks: Floats, *, coarse: bool, guard: bool
    ) -> None:
        """Add where the gains lie, and drop. ``marks`` are all the players' actions."""
        sources, targets = _gainful(replies, coarse and guard)
        guards = targets[:0]
        if isinstance(self._space, Interval):
            targets, guards = self._on_line(sources, targets, np.unique(marks), guard)
        wanted = self._space._project(np.concatenate([targets, guards]))

        self._idle += 1
        used = (mass > _UNUSED * mass.max()) | self.guards
        self._idle[used] = self._idle[used].clip(max=0)
        # An idle action still deters, and if dropped it tends to come back. So wait for a crowd.
        excess = max(0, len(self.points) + len(wanted) - self._most)
        kept = np.ones(len(self.points), bool)
        kept[np.argsort(-self._idle, kind="stable")[:excess]] = False
        kept |= self._idle <= 0
        points = np.concatenate([self.points[kept], wanted])
        firsts = np.sort(np.unique(distinct(points)[1], return_index=True)[1])
        chosen = firsts[: max(self._most, kept.sum() + 1)]
        chosen = chosen[np.lexsort(points[chosen].T)]
        self.points = points[chosen]
        self.guards = np.append(self.guards[kept], np.arange(len(wanted)) >= len(targets))[chosen]
        self._idle = np.append(self._idle[kept], np.zeros(len(wanted)))[chosen]

    def _on_line(
        self, sources: Floats, targets: Floats, marks: Floats, guard: bool
    ) -> tuple[Floats, Floats]:
        """The actions to add, most gainful first, and the guards."""
        at = targets[:, 0]
        cell = np.searchsorted(marks, at)
        low, high = marks[(cell - 1).clip(min=0)], marks[cell.clip(max=len(marks) - 1)]
        distance = np.minimum(at - low, high - at)
        rounding = 4 * np.spacing(np.abs(marks).max())
        hair = (distance > 0) & (distance <= np.maximum(_HAIR * (high - low), rounding))
        if guard and hair.any() and not self.guards.any():
            # One tie matters, so all will. Guard the same side of every action at once.
            sides = np.unique(np.where(at - low < high - at, np.inf, -np.inf)[hair])
            every = np.nextafter(marks[:, None], sides).reshape(-1, 1)
            return targets[~hair], np.concatenate([targets[hair], every])

        # Ties are worth less among lighter atoms, so the source's own cells are halved too.
        own = self.points[~self.guards, 0]
        place = np.searchsorted(own, sources[:, 0])
        beside = own[(place[:, None] + [-1, 1]).clip(0, len(own) - 1)]
        plain = np.where(hair, (low + high) / 2, at)
        finer = np.column_stack([at + (plain - at) / 4, (beside + sources) / 2])
        splits = np.where(hair[:, None], finer, plain[:, None])
        return np.column_stack([plain, splits]).reshape(-1, 1), targets[hair & guard]


def _gainful(replies: Replies, coarse: bool) -> tuple[Floats, Floats]:
    """The sources that make up most of the gap, largest gain first, and their targets."""
    order = np.argsort(-replies.gains[:-1], kind="stable")
    gains = replies.gains[order]
    order = order[gains.cumsum() - gains < _COVERED * gains.sum()]
    sources, targets = replies.sources[order], replies.targets[order]
    if coarse:
        return np.vstack([replies.sources[:1], sources]), np.vstack([replies.targets[-1:], targets])
    return sources, targets
