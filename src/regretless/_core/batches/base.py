"""What every batch of losses can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self, overload

from numpy.typing import ArrayLike

from regretless._core.spaces import Space
from regretless._core.support import Support
from regretless._types import Floats, Ints

Loss = ArrayLike | Callable[[Floats], ArrayLike]
"""One round's loss: an array on a ``Finite``, a vectorised callable, or a ``Piecewise``."""

WORKING_SET = 4_000_000
"""How many numbers a temporary table may hold. Larger jobs go through in strips."""


class Best(NamedTuple):
    """For each source, the action of least weighted loss, and that loss."""

    points: Floats
    losses: Floats


class Batch(ABC):
    """The checked losses of consecutive rounds. Index it for one loss; slice it for a batch."""

    _searched = False
    """Whether optima come from a search, and so are not exact."""

    @abstractmethod
    def __len__(self) -> int: ...

    @overload
    def __getitem__(self, index: int) -> Loss: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: int | slice) -> Loss | Self:
        if not isinstance(index, slice):
            return self._round(range(len(self))[index])
        start, stop, step = index.indices(len(self))
        if step != 1:
            raise ValueError("a batch can be sliced only with step 1")
        return self if stop - start == len(self) else self._rounds(start, max(start, stop))

    def __iter__(self) -> Iterator[Loss]:
        return map(self._round, range(len(self)))

    @abstractmethod
    def _round(self, t: int) -> Loss: ...

    @abstractmethod
    def _rounds(self, start: int, stop: int) -> Self: ...

    @abstractmethod
    def _over(self, support: Support) -> Floats:
        """The (rounds, sources) table of mean losses. The caller must not change it."""

    @abstractmethod
    def _extremes(self, space: Space) -> tuple[Floats, Floats]:
        """Each round's least and greatest loss."""

    @abstractmethod
    def _baseline(self, space: Space) -> Floats:
        """Each round's loss at the space's first action.

        Sums count from it, so that a large common offset costs no precision.
        """

    @abstractmethod
    def _best(self, space: Space, weights: Floats, first: int = 0) -> Best:
        """Search the whole space, for each column of ``weights``, which begins at round ``first``.

        The losses returned count from ``_baseline``.
        """

    @abstractmethod
    def _size(self) -> int:
        """How many numbers one search reads."""

    def _error(self, space: Space, widest_cell: float, lipschitz: float | None) -> float:
        """How far a regret from ``_best`` and ``_over`` may be off."""
        return 0.0

    def _parts(self) -> Iterator[Batch]:
        """The batch as runs of one kind of loss, each as a learner would see it alone."""
        yield self

    def _summed(self, space: Space, rows: Ints) -> Batch | None:
        """A batch whose round k is the sum of the rounds with ``rows`` k, which ascends from 0.

        None if that would save no work.
        """
        return None

    def _strips(self, columns: int, most: int = WORKING_SET) -> Iterator[tuple[int, Self]]:
        """Consecutive slices, with their first rounds, that keep ``columns`` a round in bounds."""
        length = max(1, most // columns)
        for start in range(0, len(self), length):
            yield start, self[start : start + length]
