"""Kernels that only other kernels call, which compile in about half the time."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.core.types.misc import unliteral

from regretless._kernels.jit import borrowing_kernel

_Function = TypeVar("_Function", bound=Callable[..., Any])


def inner_kernel(function: _Function) -> _Function:
    """As ``borrowing_kernel``, but with no way in from Python, which must never call it.

    The code that unpacks Python's arguments can take longer to compile than the kernel itself. And
    Numba would compile a copy for each constant passed, though inlining folds constants anyway.
    """
    dispatcher: Any = borrowing_kernel(function)
    dispatcher.targetoptions.update(no_cpython_wrapper=True)
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, named: template([*map(unliteral, args)], named)
    return cast(_Function, dispatcher)
