"""A batch of losses that knows what it stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import PiecewiseBatch
from regretless._core.batches.callables import CallableBatch, Function
from regretless._core.spaces import Box, Interval
from regretless._errors import InputError
from regretless._types import Floats, Ints
from regretless._validation import numbers
from regretless.problems._cases import Cases

VARIES = -1.0


@dataclass(frozen=True)
class Terms:
    """The user's words: the ``parameter`` chosen, the ``payoff``, and what a ``round`` is.

    With ``maximize`` the payoff is minus the loss; without, it is the loss. ``rule`` says how a
    round pays, and ``costs`` are the numbers in that rule, with ``VARIES`` for a column.
    """

    parameter: str
    payoff: str
    round: str
    maximize: bool = True
    rule: str = field(default="", repr=False)
    costs: tuple[float, ...] = field(default=(), repr=False)


class Problem(PiecewiseBatch):
    """One ``Piecewise`` loss a round. Iterate over it, slice it, or give it to ``replay``.

    ``low`` and ``high`` enclose the actions worth trying, and ``from_data`` tells for each of the
    two whether it was read off the records.
    """

    # The file that the rounds come from, if any, and the row of each.
    _file: str | None = None
    _lines: Ints | None = None
    _cases: Cases | None = None  # of a threshold

    def __init__(
        self,
        losses: PiecewiseBatch,
        terms: Terms,
        low: float,
        high: float,
        from_data: tuple[bool, bool],
        *,
        rounded_breaks: bool = False,
    ) -> None:
        super().__init__(*losses._arrays, losses._right)
        self.terms = terms
        self.low, self.high, self.from_data = low, high, from_data
        self._rounded_breaks = rounded_breaks

    @property
    def space(self) -> Interval:
        """The interval from ``low`` to ``high``."""
        return Interval(self.low, self.high)

    def _rounds(self, start: int, stop: int) -> Self:
        part = super()._rounds(start, stop)
        if (cases := self._cases) is not None:
            own = slice(start, stop)
            part._cases = cases._replace(scores=cases.scores[own], labels=cases.labels[own])
        return part

    def __repr__(self) -> str:
        return f"<Problem: the {self.terms.parameter}, over {len(self):,} rounds>"


class BoxProblem(CallableBatch):
    """One callable loss a round, on a ``Box``. Iterate over it, slice it, or ``replay`` it."""

    _space: Box

    def __init__(self, space: Box, functions: Sequence[Function]) -> None:
        super().__init__(space, functions)

    @property
    def space(self) -> Box:
        return self._space

    def __repr__(self) -> str:
        return f"<BoxProblem of {len(self):,} rounds on {self._space}>"


def same_length(**columns: Floats) -> None:
    """Check that the named columns have one length, and that it is not 0."""
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"the columns must have one length, not {lengths}")
    if 0 in lengths.values():
        raise InputError(f"there are no {next(iter(lengths))}: give at least one")


def costs_of(given: ArrayLike, name: str, rounds: int) -> tuple[Floats, float]:
    """A cost for each round, from one number or a column; and that number, or ``VARIES``."""
    costs = numbers(given, name)
    if costs.ndim and costs.shape != (rounds,):
        raise InputError(f"{name} must be one number or {rounds:,}, but has shape {costs.shape}")
    if (costs < 0).any():
        raise InputError(f"a cost cannot be negative, but {name} has {costs.min():g}")
    return np.broadcast_to(costs, rounds), VARIES if costs.ndim else float(costs)
