"""Calls as a caller in another language makes them: plain data in and out, for any kind of tuner.

A refusal says which field of the request is at fault.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._decisions.records import Decision, Outcome
from regretless._decisions.refusals import RowRefused, at
from regretless._decisions.settings import CLASSES, TunerSettings
from regretless._errors import InputError, StoreError
from regretless._limits import MAX_SERVED_ACTIONS
from regretless._live import arguments
from regretless._live.arguments import named
from regretless._live.contexts import context_of
from regretless._live.export import csv_text
from regretless._live.listing import described
from regretless._live.status import Status
from regretless._live.trading import Bidder
from regretless._live.tuner import AnyTuner, Tuner
from regretless._validation import within_limit

Fields = Mapping[str, Any]
_TRADES = {name.lower(): trade for trade, name in CLASSES.items()}
_OWNERS = {"cost": "pricer", "stock": "pricer", "budget": "bidder"}
_TOLD = {None: ("value",), "price": ("units", "value"), "bid": ("won", "value")}


def settings_of(fields: Fields) -> TunerSettings:
    """As with the commands' flags, a cost or a stock implies a pricer, and a budget a bidder."""
    given = {name: value for name, value in fields.items() if value is not None}
    kind = given.pop("kind", None)
    for name in filter(given.__contains__, _OWNERS):
        if (kind := kind or _OWNERS[name]) != _OWNERS[name]:
            raise at(name, f"only a {_OWNERS[name]} has a {name}, and this is a {kind}")
    if "stock" in given:
        given["budget"] = given.pop("stock")
    space = _space(given.pop("low", None), given.pop("high", None), given)
    with _about("cells"):
        cells = given.get("cells", 1) ** dimensions(space)
        within_limit(cells, MAX_SERVED_ACTIONS, "cells in all")
    try:
        return TunerSettings(space, trade=_TRADES[kind or "tuner"], **given)
    except InputError as error:  # it is about the first setting that it names, or else the space
        words = re.findall(r"\w+", str(error))
        found = (name for word in words for name in fields if word.startswith(name.split("_")[0]))
        error.field = next(found, "choices" if "choices" in fields else "low")
        raise


def description(name: str, settings: TunerSettings) -> dict[str, Any]:
    return described(name, settings) | {"seed": settings.seed}


def ask(tuner: AnyTuner, fields: Fields) -> list[dict[str, Any]]:
    """``n`` asks, or one for each of ``contexts`` or of a bidder's ``values``, or else one."""
    if isinstance(tuner, Tuner) and (not fields or fields == {"n": 1}):
        return [_shown(tuner, tuner.ask())]
    n, contexts, values = map(fields.get, ("n", "contexts", "values"))
    for one in ("context", "value"):
        if one in fields and f"{one}s" in fields:
            raise at(one, f"give {one}, for every ask, or {one}s, but not both")
    sizes = {name: len(fields[name]) for name in ("contexts", "values") if name in fields}
    n = next(iter(sizes.values()), 1) if n is None else n
    for name, size in sizes.items():
        if size != n:
            raise at(name, f"there are {n:,} asks but {size:,} {name}")
    if "context" in fields:
        contexts = [fields["context"]] * n
    worth = _worth(tuner, "value" if values is None else "values", fields.get("value", values))
    if isinstance(tuner, Bidder) and worth[0] is None:
        raise at("value", "a bidder needs value or values: what winning each auction is worth")
    limits = {name: fields.get(name) for name in ("low", "high", "key")}
    try:
        asked = tuner.ask_many(n if contexts is None else contexts, *worth, **limits)
    except InputError:
        _find_fault(tuner, fields)
        raise
    return [_shown(tuner, each) for each in asked]


def report(tuner: AnyTuner, kind: str, rows: Sequence[Fields]) -> int:
    """Tell or correct. If one row is refused, none is kept."""
    outcomes, corrected = [], set()
    for row, fields in enumerate(rows):
        try:
            outcomes.append(_outcome(tuner, kind, fields))
            if kind == "correct" and fields["id"] in corrected:
                raise at("id", f"id {fields['id']} is corrected twice")
            corrected.add(fields["id"])
        except InputError as error:
            error.field = f"outcomes[{row}].{error.field}"
            raise
    return _report(tuner, outcomes, "outcomes", after_deadlines=kind == "correct")


def fail(tuner: AnyTuner, ids: Sequence[int]) -> int:
    with _about("ids"):
        outcomes = [Outcome(tuner._id(id), "fail", None) for id in ids]
    return _report(tuner, outcomes, "ids")


def recommend(tuner: AnyTuner, fields: Fields) -> Any:
    return named(tuner.choices, _for_request(tuner, tuner.recommend, fields))


def status(tuner: AnyTuner, fields: Fields) -> Status:
    found: Status = _for_request(tuner, tuner.status, fields)
    return found


def export(tuner: AnyTuner) -> str:
    with tuner._reading():
        return csv_text(tuner._engine.log())


def top_up(tuner: AnyTuner, fields: Fields) -> float | None:
    with _about("amount"):
        if isinstance(tuner, Tuner):
            raise InputError("this tuner has no stock or budget to top up")
        tuner.top_up(**fields)
    return tuner.left


def warm(tuner: AnyTuner, fields: Fields) -> dict[str, Any]:
    """A bidder's ``values`` are what winning was worth, as in ``Bidder.warm_start``."""
    told = {None: ["values"], "price": ["units"], "bid": ["won", "values"]}[tuner._trade]
    for name in ("values", "units", "won"):
        if (name in fields) != (name in told):
            raise at(name, f"beside xs, a {_kind(tuner)} takes {' and '.join(told)}")
    _check_contexts(tuner, fields)
    with _about("xs"), warnings.catch_warnings(action="ignore"):  # the reply lists the rows
        return vars(tuner.warm_start(**fields))


def propensities(tuner: AnyTuner, fields: Fields) -> list[float]:
    worth = _worth(tuner, "values", fields.get("values"))
    _check_contexts(tuner, fields)
    with _about("xs"):
        found = tuner.propensities(fields["xs"], fields.get("contexts"), *worth)
    return list(found.tolist())


def _space(low: Any, high: Any, given: dict[str, Any]) -> Finite | Interval | Box:
    if "choices" in given:
        if low is not None or high is not None:
            raise at("choices", "give either choices, or low and high")
        if isinstance(given["choices"], int):
            return Finite(given.pop("choices"))
        return Finite(len(given["choices"]))
    if low is None or high is None:
        raise at("low" if low is None else "high", "give low and high, or choices")
    if isinstance(low, list) != isinstance(high, list):
        raise at("high", "low and high must both be numbers, or both be lists")
    with _about("high"):
        return Box(low, high) if isinstance(low, list) else Interval(low, high)


def _shown(tuner: AnyTuner, decision: Decision) -> dict[str, Any]:
    if type(decision.x) is float:
        return vars(decision)
    return vars(decision) | {"x": None if decision.x is None else named(tuner.choices, decision.x)}


def _outcome(tuner: AnyTuner, kind: str, fields: Fields) -> Outcome:
    id, trade = fields["id"], tuner._trade
    if trade is None:
        if id < 0:
            raise at("id", f"id {id} was never issued")
        if len(fields) == 2 and type(value := fields.get("value")) is float:
            return Outcome(id, kind, value + 0.0)
    names = [name for name in ("value", "units", "won") if fields.get(name) is not None]
    if len(names) != 1 or names[0] not in _TOLD[trade]:
        wanted = _TOLD[trade][0]
        raise at((names or [wanted])[-1], f"a {_kind(tuner)} is told {wanted}, and no other figure")
    told, line = float(fields[names[0]]) + 0.0, None
    with _about("x"):
        used = tuner._used(fields.get("x"))
    if fields.get("holds") is not None or fields.get("slope"):
        with _about("holds"):
            if trade:
                raise InputError(f"a {_kind(tuner)} knows its shape, and takes no holds or slope")
            line = arguments.line(tuner._settings, fields.get("holds"), fields.get("slope") or 0.0)
    if trade is None:
        return Outcome(id, kind, told, used, line)
    if told < 0 or (trade == "bid" and told not in (0, 1)):
        allowed = "true or false, or 1 or 0" if trade == "bid" else "at least 0"
        raise at(names[0], f"a {_kind(tuner)}'s {names[0]} must be {allowed}, not {told:g}")
    return Outcome(id, kind, 0.0, used, None, told)


def _report(
    tuner: AnyTuner, outcomes: list[Outcome], field: str, after_deadlines: bool = False
) -> int:
    try:
        tuner._report(outcomes, after_deadlines)
    except RowRefused as error:
        error.field = f"{field}[{error.row}]"
        error.field += ".id" * (field == "outcomes" and str(error).startswith("id "))
        raise
    return len(outcomes)


def _for_request(tuner: AnyTuner, method: Callable[..., Any], fields: Fields) -> Any:
    worth = _worth(tuner, "value", fields.get("value"))
    with _about("context"):
        return method(fields.get("context"), *worth)


def _worth(tuner: AnyTuner, field: str, given: Any) -> tuple[Any, ...]:
    """The argument that only a bidder takes."""
    if isinstance(tuner, Bidder):
        return (given,)
    if given is not None:
        raise at(field, "only a bidder takes what winning is worth")
    return ()


def _find_fault(tuner: AnyTuner, fields: Fields) -> None:
    """Check a refused ask a field at a time. Asks that are taken are spared this."""
    for name in ("low", "high"):
        with _about(name):
            tuner._window(fields.get("low"), fields.get("high") if name == "high" else None)
    if "key" in fields:
        with _about("key"):
            arguments.key(fields["key"])
    with _about("context"):
        tuner._engine.kinds([tuner._request(fields.get("context"))])
    _check_contexts(tuner, fields)


def _check_contexts(tuner: AnyTuner, fields: Fields) -> None:
    contexts = fields.get("contexts") or ()
    for row, context in enumerate(contexts):
        with _about(f"contexts[{row}]"):
            context_of(tuner.features, context)
    with _about("contexts"):
        tuner._engine.kinds(tuner._requests(contexts))


def _kind(tuner: AnyTuner) -> str:
    return CLASSES[tuner._trade].lower()


@contextmanager
def _about(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not isinstance(error, StoreError):
            error.field = error.field or field
        raise
