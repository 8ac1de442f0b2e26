"""Checks that turn a caller's arguments into clean values, or name what is wrong."""

import operator
from collections.abc import Iterator, ValuesView
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regretless._errors import InputError, LimitError
from regretless._limits import MAX_MAGNITUDE
from regretless._types import Floats

_Array = TypeVar("_Array", bound=NDArray[Any])


def numbers(values: ArrayLike, name: str, ndim: int | None = None) -> Floats:
    """Return a fresh C-ordered array of finite doubles."""
    if isinstance(values, Iterator | ValuesView):
        values = list(values)
    try:
        if np.iscomplexobj(values) or np.ma.is_masked(values):
            raise ValueError("it has complex or masked entries")
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold only real numbers: {error}") from None
    if ndim is not None and array.ndim != ndim:
        wanted = ("a single number", "a flat list of numbers", "a table of numbers")[ndim]
        raise InputError(f"{name} must be {wanted}, but has shape {array.shape}")
    # A NaN fails the comparison too.
    if array.size and not -MAX_MAGNITUDE <= array.min() <= array.max() <= MAX_MAGNITUDE:
        index = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0]
        where = f"{name}{index.tolist()}" if array.ndim else name
        raise InputError(
            f"{where} is {array[tuple(index)]}; it must be finite, "
            f"and at most {MAX_MAGNITUDE:g} in size"
        )
    return array


def number(value: float, name: str) -> float:
    """Return one finite number."""
    return float(numbers(value, name, ndim=0))


def positive(value: float, name: str) -> float:
    """Return one finite number above zero."""
    result = number(value, name)
    if result <= 0:
        raise InputError(f"{name} must be above 0, not {result:g}")
    return result


def count(value: int, name: str, least: int = 1) -> int:
    """Return a whole number that is at least ``least``."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    result = operator.index(value)
    if result < least:
        raise InputError(f"{name} must be at least {least}, not {result}")
    if result > MAX_MAGNITUDE:
        raise InputError(f"{name} must be at most {MAX_MAGNITUDE:g}")
    return result


def boolean(value: bool, name: str) -> bool:
    """Return True or False. Anything else is refused, since the text "no" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def within_limit(size: int, limit: int, what: str, advice: str = "") -> None:
    """Refuse ``size`` of ``what`` (a plural noun) when it is past ``limit``."""
    if size > limit:
        shown = f"{size:,}" if size < 10**18 else f"{Decimal(int(size)):.1e}"
        raise LimitError(f"{shown} {what} are past the limit of {limit:,}. {advice}".strip())


def frozen(array: _Array) -> _Array:
    """Mark an array that nobody else holds as read-only."""
    array.flags.writeable = False
    return array
