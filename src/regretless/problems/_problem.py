"""A batch of losses that knows what it stands for."""

from __future__ import annotations

from dataclasses import dataclass, field

from regretless._core.batches import PiecewiseBatch
from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._types import Floats, Ints


@dataclass(frozen=True)
class Terms:
    """The user's words: the ``parameter`` chosen, the ``payoff``, and what a ``round`` is.

    With ``maximize`` the payoff is minus the loss; without, it is the loss. ``rule`` says how a
    round pays, and ``costs`` are the numbers in that rule.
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

    def __repr__(self) -> str:
        return f"<Problem: the {self.terms.parameter}, over {len(self):,} rounds>"


def same_length(**columns: Floats) -> None:
    """Check that the named columns have one length, and that it is not 0."""
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"the columns must have one length, not {lengths}")
    if 0 in lengths.values():
        raise InputError(f"there are no {next(iter(lengths))}: give at least one")
