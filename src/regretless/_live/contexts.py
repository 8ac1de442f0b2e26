"""A caller's contexts, checked against a tuner's features and the kind of each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np

from regretless._decisions.records import Context, Request
from regretless._errors import InputError
from regretless._limits import MAX_LEVEL_LENGTH, MAX_MAGNITUDE
from regretless._tables.frame import listing, quoted
from regretless._validation import is_missing, within_limit

Kinds = tuple[str | None, ...]
"""Each feature is a ``"number"`` or ``"text"``, or None until it has had a value."""

_NUMBERS = frozenset({float, int, bool, np.float64, np.int64})


def context_of(features: Sequence[str], given: Any) -> Context:
    """From a mapping, or a row of a data frame. A feature that is left out is missing."""
    if given is None:
        return (None,) * len(features)
    if type(given) is not dict:
        if not hasattr(given, "items"):
            raise InputError(f"a context must map features' names to values, not {given!r:.60}")
        given = dict(given.items())
    row = [_value(name, given.get(name)) for name in features]
    if len(given) != len(row) or None in row:  # or else each name given is a feature
        check_names(features, given)
    return tuple(row)


def contexts_of(features: Sequence[str], given: Any, rows: int | None = None) -> list[Context]:
    """From a list of contexts, a data frame or a mapping of columns. There must be ``rows``."""
    if given is None and rows is not None:
        return [context_of(features, None)] * rows
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        found = _rows(features, given)
    elif isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"contexts must be a list of mappings or a data frame, not {given!r:.60}")
    else:
        found = _each(partial(context_of, features), given)
    if rows is not None and len(found) != rows:
        raise InputError(f"there are {rows:,} xs but {len(found):,} contexts")
    return found


def check_names(features: Sequence[str], names: Iterable[Any]) -> None:
    for name in set(names).difference(features):
        known = f"the features are {listing(features)}" if features else "this tuner has none"
        raise InputError(f"{name!r:.60} is not a feature; {known}")


def kinds_after(features: Sequence[str], kinds: Kinds, requests: Sequence[Request]) -> Kinds:
    """A feature's first value fixes its kind, and a value of the other kind is refused."""
    after = list(kinds)
    for row, request in enumerate(requests):
        for k, value in enumerate(request.context):
            if value is None or after[k] == (kind := "text" if type(value) is str else "number"):
                continue
            if after[k] is not None:
                where = f"context {row} (counting from 0): " * (len(requests) > 1)
                was = "text" if after[k] == "text" else "numbers"
                raise InputError(
                    f"{where}the feature {quoted(features[k])} has held {was} so far, so it cannot "
                    f"be the {kind} {value!r:.60}"
                )
            after[k] = kind
    return tuple(after)


def _each(check: Callable[[Any], Any], given: Iterable[Any]) -> list[Any]:
    found: list[Any] = []
    for each in given:
        try:
            found.append(check(each))
        except InputError as error:
            raise type(error)(f"context {len(found)} (counting from 0): {error}") from None
    return found


def _rows(features: Sequence[str], table: Any) -> list[Context]:
    names = list(getattr(table, "columns", table))
    check_names(features, names)
    if len(set(names)) < len(names):
        raise InputError("the contexts have two columns of one name")
    columns = [table[name] for name in names]
    if any(isinstance(each, str) or not hasattr(each, "__len__") for each in columns):
        raise InputError("contexts must be a list of mappings, or map each name to a column")
    if len(set(map(len, columns))) > 1:
        raise InputError("the columns of the contexts differ in length")
    if not names:
        return [context_of(features, None)] * len(table)
    checked: dict[str, Iterable[Any]] = dict.fromkeys(features, repeat(None))
    for name, column in zip(names, columns, strict=True):
        # NumPy's own numbers are slow to check. Its dates must stay dates, to be refused.
        plain = type(column) is np.ndarray and column.dtype.kind in "fiubU"
        checked[name] = _each(partial(_value, name), column.tolist() if plain else column)
    return list(zip(*checked.values(), strict=False))


def _value(name: str, given: Any) -> float | str | None:
    if type(given) in _NUMBERS and -MAX_MAGNITUDE <= given <= MAX_MAGNITUDE:
        return float(given) + 0.0
    if given is None:
        return None
    if isinstance(given, str):
        if len(given) > MAX_LEVEL_LENGTH:
            within_limit(len(given), MAX_LEVEL_LENGTH, f"characters in the feature {quoted(name)}")
        return str.__str__(given)  # plain text, also from NumPy's or an enumeration's
    if is_missing(given):
        return None
    if isinstance(given, np.timedelta64) or not isinstance(given, Real | Decimal | np.bool_):
        raise InputError(f"the feature {quoted(name)} must be a number or text, not {given!r:.60}")
    number: Any = given.item() if isinstance(given, np.generic) else given
    if not -MAX_MAGNITUDE <= number <= MAX_MAGNITUDE:
        raise InputError(
            f"the feature {quoted(name)} must be finite and at most {MAX_MAGNITUDE:g} in size"
        )
    return float(number) + 0.0
