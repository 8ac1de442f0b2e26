"""One round's loss on an interval, as straight pieces with jumps between them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._types import Floats
from regretless._validation import frozen, numbers

Closed = Literal["left", "right"]


@dataclass(frozen=True, init=False, eq=False)
class Piecewise:
    """A loss whose piece k is ``values[k] + slopes[k] * x``.

    Args:
        breaks: The interior breakpoints, ascending. Equal ones enclose an empty piece.
        values: One for each piece, so one more than the breaks.
        slopes: One for each piece; 0 unless given.
        closed: With "right" a breakpoint belongs to the piece on its left, and with "left" to the
            one on its right.

    >>> sale = Piecewise([19.99], [0, 0], slopes=[-1, 0])
    >>> sale([10, 19.99, 20]).tolist()
    [-10.0, -19.99, 0.0]
    """

    breaks: Floats
    values: Floats
    slopes: Floats
    closed: Closed

    def __init__(
        self,
        breaks: ArrayLike,
        values: ArrayLike,
        slopes: ArrayLike | None = None,
        closed: Closed = "right",
    ) -> None:
        if closed not in ("left", "right"):
            raise InputError(f'closed must be "left" or "right", not {closed!r}')
        cuts, levels = numbers(breaks, "breaks", ndim=1), numbers(values, "values", ndim=1)
        rises = np.zeros(len(levels)) if slopes is None else numbers(slopes, "slopes", ndim=1)
        for name, given in (("values", levels), ("slopes", rises)):
            if len(given) != len(cuts) + 1:
                raise InputError(
                    f"{len(cuts)} breaks make {len(cuts) + 1} pieces, "
                    f"but there are {len(given)} {name}"
                )
        if len(cuts) > 1 and (cuts[1:] < cuts[:-1]).any():
            raise InputError(f"breaks must be ascending, not {cuts}")
        vars(self).update(
            breaks=frozen(cuts), values=frozen(levels), slopes=frozen(rises), closed=closed
        )

    def __call__(self, x: ArrayLike) -> Floats:
        """The loss at each of ``x``."""
        at = numbers(x, "x")
        piece = np.searchsorted(self.breaks, at, "left" if self.closed == "right" else "right")
        return self.values[piece] + self.slopes[piece] * at
