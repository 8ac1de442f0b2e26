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


def numbers(
    values: ArrayLike, name: str, ndim: int | None = None, allow_missing: bool = False
) -> Floats:
    """Return a fresh C-ordered array of finite doubles and, if allowed, NaN for a missing one.

    pandas and Polars data are taken too.
    """
    if isinstance(values, Iterator | ValuesView):
        values = list(values)
    try:
        array = _doubles(values)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold only real numbers: {error}") from None
    if ndim is not None and array.ndim != ndim:
        wanted = ("a single number", "a flat list of numbers", "a table of numbers")[ndim]
        raise InputError(f"{name} must be {wanted}, but has shape {array.shape}")
    # A NaN fails the comparison too.
    known = np.where(np.isnan(array), 0, array) if allow_missing else array
    if known.size and not -MAX_MAGNITUDE <= known.min() <= known.max() <= MAX_MAGNITUDE:
        index = np.argwhere(~(np.abs(known) <= MAX_MAGNITUDE))[0]
        where = f"{name}{index.tolist()}" if array.ndim else name
        found = array[tuple(index)]
        rule = "not missing" if np.isnan(found) else f"and at most {MAX_MAGNITUDE:g} in size"
        raise InputError(f"{where} is {found}; it must be finite, {rule}")
    return array


def _doubles(values: ArrayLike) -> Floats:
    """NaN stands for a missing value of any kind."""
    # In their own type first: asked for doubles, a data frame may fail at a missing value.
    given = np.asanyarray(values)
    if given.dtype.kind == "c" or np.ma.is_masked(given):
        raise ValueError("it has complex or masked entries")
    if given.dtype.kind == "O":
        given = np.where(np.vectorize(is_missing, [bool])(given), np.nan, given)
    elif given.dtype.kind in "mM":
        given = np.where(np.isnat(given), np.nan, given.astype(np.float64))
    return np.array(given, dtype=np.float64, order="C")


def is_missing(value: object) -> bool:
    """Say whether one value is None, NaN, NaT or pandas's NA."""
    # Only a missing value is not plainly equal to itself.
    return value is None or str(value == value) in ("False", "<NA>")


def number(value: float, name: str) -> float:
    """Return one finite number."""
    plain = type(value) in (float, int, bool) and abs(value) <= MAX_MAGNITUDE
    return float(value if plain else numbers(value, name, ndim=0))


def positive(value: float, name: str) -> float:
    """Return one finite number above zero."""
    result = number(value, name)
    if result <= 0:
        raise InputError(f"{name} must be above 0, not {result:g}")
    return result


def not_negative(value: float, name: str) -> float:
    """Return one finite number that is at least zero."""
    result = number(value, name)
    if result < 0:
        raise InputError(f"{name} cannot be negative, but is {result:g}")
    return result + 0.0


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
