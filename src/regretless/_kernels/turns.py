"""Long compiled work in short calls, as Python sees Ctrl-C only between them."""

from collections.abc import Iterator
from typing import Any, TypeVar

from numpy.typing import NDArray

_Array = TypeVar("_Array", bound=NDArray[Any])
_TURN = 50_000_000  # simple operations, which take some hundredths of a second


def in_turns(items: _Array, work: int) -> Iterator[tuple[int, _Array]]:
    """Consecutive slices, with their starts, for items that each take ``work`` operations."""
    length = max(1, _TURN // work)
    for start in range(0, len(items), length):
        yield start, items[start : start + length]  # type: ignore[misc]
