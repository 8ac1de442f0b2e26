"""The compiler settings that every kernel shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from regretless._types import Floats

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile with strict floating point, and cache the result on disk."""
    # Left unset, fastmath would be inherited from whichever caller happened to compile it first.
    compile_ = njit(cache=True, nogil=True, error_model="numpy", fastmath=False)
    return cast(_Function, compile_(function))


def vector_kernel(function: _Function) -> _Function:
    """As ``kernel``, but for finite input whose sums may be reordered, so that loops vectorise."""
    flags = {"reassoc", "contract", "nsz", "nnan"}
    compile_ = njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)
    return cast(_Function, compile_(function))


@kernel
def scratch(n: int) -> Floats:
    """Room for n doubles, on a cache line's edge and well apart from every other array.

    A vectorised loop falls back to scalar code when two of its arrays lie close together. That sums
    in another order, so the last bit of a result would depend on where memory happened to be free.
    """
    room = np.empty(n + 136)
    start = 64 + (8 - np.int64(room.ctypes.data) // 8 % 8) % 8
    return room[start : start + n]
