"""The protocol of full-feedback learners, and ``replay``."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass

from regretless._core.batches import Batch, Loss, Losses, as_batch, one_round
from regretless._core.plays import Block, Plays
from regretless._core.spaces import Space, check_space
from regretless._core.strategy import Strategy
from regretless._regret.meter import Run, measure_batch
from regretless._types import Progress
from regretless._validation import positive

_SHORTEST_STRETCH = 4096  # rounds between two reports of progress


@dataclass(frozen=True)
class Bound:
    """A proved ceiling on one kind of regret, for the rounds played so far.

    ``regret`` names the kind, and ``against`` the comparators and conditions of the proof.
    """

    regret: str
    value: float
    against: str


class Learner(ABC):
    """Ask for ``strategy()``, act on it, then ``update`` with the round's whole loss."""

    _lipschitz: float | None = None
    """A Lipschitz constant that the user has declared for the losses."""

    def __init__(self, space: Space) -> None:
        self._space = check_space(space)
        self._rounds = 0

    @property
    def space(self) -> Space:
        return self._space

    @property
    def rounds(self) -> int:
        """How many losses it has seen."""
        return self._rounds

    @abstractmethod
    def strategy(self) -> Strategy:
        """What to play in the next round."""

    def update(self, loss: Loss) -> None:
        """Learn from one round's loss. A bad loss raises an error and changes nothing."""
        self._replay(one_round(self._space, loss))

    def bound(self) -> Bound | None:
        """The proved bound on regret so far, or None where there is no proof."""
        return None

    @abstractmethod
    def _replay(self, losses: Batch) -> list[Block]:
        """Play and learn from every round, count them, and return the plays.

        The plays must not depend on how rounds are split into batches, and a round's loss must be
        checked before it changes anything.
        """

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self._space} after {self._rounds:,} rounds>"


def replay(
    learner: Learner,
    losses: Losses,
    *,
    lipschitz: float | None = None,
    progress: Progress | None = None,
) -> Run:
    """Run ``learner`` over many rounds in compiled code, and measure its regret.

    The plays are those of calling ``strategy`` and ``update`` in turn, and the learner goes on from
    where it was. If anything fails, it is left as it was.

    Args:
        learner: Such as ``Swap(space)``.
        losses: A (rounds, n) table, an iterable of losses, or a problem.
        lipschitz: As in ``measure``; by default the learner's own.
        progress: Called now and then with the number of rounds done since its last call.
    """
    if not isinstance(learner, Learner):
        raise TypeError(f"expected a learner, such as Swap(space), not {learner!r}")
    lipschitz = learner._lipschitz if lipschitz is None else positive(lipschitz, "lipschitz")
    batch = as_batch(learner.space, losses)
    run = replay_in_place(trial := copy.deepcopy(learner), batch, lipschitz, progress)
    vars(learner).update(vars(trial))
    return run


def replay_in_place(
    learner: Learner, batch: Batch, lipschitz: float | None, progress: Progress | None
) -> Run:
    """As ``replay``, but a failure leaves the learner part of the way."""
    blocks = []
    stretch = max(_SHORTEST_STRETCH, len(batch) // 50)
    for start in range(0, len(batch), stretch):
        for part in batch[start : start + stretch]._parts():
            blocks += learner._replay(part)
            if progress:
                progress(len(part))
    return measure_batch(Plays(learner.space, blocks), batch, lipschitz)
