"""The compiler settings that every kernel shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile with strict floating point, and cache the result on disk."""
    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: _Function) -> _Function:
    """As ``kernel``, but for finite input whose sums may be reordered, so that loops vectorise."""
    flags = {"reassoc", "contract", "nsz", "nnan"}
    compile_ = njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)
    return cast(_Function, compile_(function))
