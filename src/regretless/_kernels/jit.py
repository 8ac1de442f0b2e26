"""The compiler settings that every kernel shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from regretless._kernels.linking import Kernel
from regretless._types import Floats

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function, fastmath: set[str] | bool, counted: bool = True) -> _Function:
    # fastmath is always set, as it would be inherited from whichever caller was compiled first.
    dispatcher = Kernel(function, nogil=True, error_model="numpy", fastmath=fastmath, _nrt=counted)
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    """Compile with strict floating point, and cache the result on disk."""
    return _compiled(function, False)


def borrowing_kernel(function: _Function) -> _Function:
    """As ``kernel``, for a part of a hot loop that makes no array and returns none.

    It counts no references to its arrays. Those counts are atomic, and would double a short step.
    """
    return _compiled(function, False, counted=False)


def vector_kernel(function: _Function) -> _Function:
    """As ``kernel``, but for finite input whose sums may be reordered, so that loops vectorise."""
    return _compiled(function, {"reassoc", "contract", "nsz", "nnan"})


@kernel
def scratch(n: int) -> Floats:
    """Room for n doubles, on a cache line's edge and well apart from every other array.

    A vectorised loop falls back to scalar code when two of its arrays lie close together. That sums
    in another order, so the last bit of a result would depend on where memory happened to be free.
    """
    room = np.empty(n + 136)
    start = 64 + (8 - np.int64(room.ctypes.data) // 8 % 8) % 8
    return room[start : start + n]
