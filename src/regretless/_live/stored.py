"""A stored tuner as a script sees it: only some of its settings are given, and logs are files."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._decisions.records import Decision
from regretless._decisions.settings import CLASSES, TunerSettings
from regretless._errors import InputError
from regretless._live.base import WarmStart
from regretless._live.contexts import check_names
from regretless._live.standby import PolicyNeeded
from regretless._live.trading import Bidder
from regretless._live.tuner import AnyTuner, Tuner, tuner_on, tuner_with
from regretless._pages.text import counted, printable
from regretless._storage.locations import shown
from regretless._storage.sql import SqlStorage
from regretless._storage.stores import may_exist, open_storage, stored_settings
from regretless._tables.cells import BOOLEANS, label
from regretless._tables.options import ReadOptions
from regretless._types import Floats

if TYPE_CHECKING:
    from regretless._live.status import Status

Result = TypeVar("Result")
_PADDED = re.compile(r"0\d+")  # as a postal code may be, and an hour too


class Typed(NamedTuple):
    """A request as typed: NAME=VALUE ``pairs``, the features that are ``text``, a ``value``."""

    pairs: Sequence[str]
    text: Sequence[str]
    value: float | None


class OldColumns(NamedTuple):
    """Where an old log has each thing. Features are found by name, and ``text`` names some."""

    xs: Sequence[str]
    value: str | None
    units: str | None
    text: Sequence[str]


def trade_of(
    pricer: bool, bidder: bool, cost: float | None, stock: float | None, budget: float | None
) -> dict[str, Any]:
    """The settings that the flags of a pricer or a bidder describe, if any."""
    pricer, bidder = pricer or (cost, stock) != (None, None), bidder or budget is not None
    if pricer and bidder:
        raise InputError("--pricer, --cost and --stock do not go with --bidder and --budget")
    trade = "price" if pricer else "bid" if bidder else None
    return {"trade": trade, "cost": cost, "budget": stock if pricer else budget}


def space_of(lows: list[float], highs: list[float], choices: str | None) -> dict[str, Any]:
    """The space that the flags describe, if any, and the names of its choices."""
    if choices is not None:
        names = tuple(name.strip() for name in choices.split(","))
        if lows or highs:
            raise InputError("give either --choices or --low and --high")
        if "" in names or len(set(names)) < len(names) or printable(choices) != choices:
            raise InputError(f"--choices needs distinct, printable names, not {choices!r}")
        return {"space": Finite(len(names)), "choices": names}
    if len(lows) != len(highs):
        raise InputError("give as many of --low as of --high")
    if not lows:
        return {}
    return {"space": Interval(lows[0], highs[0]) if len(lows) == 1 else Box(lows, highs)}


def settings_for(store: str, name: str | None, given: Mapping[str, Any]) -> TunerSettings:
    """Those of the stored tuner, which must agree with ``given``; or of a new one."""
    if stored := stored_settings(store, name):
        return stored.reopened(given, shown(store))
    if "space" in given:
        return TunerSettings(**given)
    absent = f"there is no store at {shown(store)}"
    if may_exist(store):
        names = ", ".join(map(repr, Tuner.names(store)[:8])) or "none"
        absent = f"{shown(store)} has no tuner named {name or 'default'!r} (it has {names})"
    raise InputError(f"{absent}; to make one, give --low and --high, or --choices")


def ask(
    store: str,
    name: str | None,
    settings: TunerSettings,
    typed: Typed,
    options: Mapping[str, Any],
    standby: bool,
) -> tuple[Decision, list[str]]:
    """``options`` are the limits and the key. Also return a notice of features made numbers."""

    def work(tuner: AnyTuner) -> tuple[Decision, list[str]]:
        kinds = tuner._kinds()
        request = _request(tuner, kinds, typed)
        if not standby and settings.mode == "default":
            _leave_snapshot(tuner)
        decision = tuner.ask(**request, **options)
        return decision, _new_numbers(kinds, tuner._kinds())

    if not standby:
        return _in_store(store, name, settings, work)
    if settings.mode != "default" or settings.contextual or not stored_settings(store, name):
        raise PolicyNeeded
    with tuner_on(open_storage(store, name, settings.given()), name, standby) as tuner:
        return work(tuner)


def report(store: str, name: str | None, work: Callable[[Any], None], standby: bool) -> None:
    """``work`` tells, corrects or fails an ask."""
    with tuner_on(open_storage(store, name, {}), name, standby) as tuner:
        if not standby:
            _leave_snapshot(tuner)
        work(tuner)


def checked_status(store: str, name: str | None, typed: Typed) -> Status:
    """Check the whole file. One of an older format is read, but not migrated."""
    with tuner_on(open_storage(store, name, {}, inspect=True), name) as tuner:
        return tuner.status(**_request(tuner, tuner._kinds(), typed))


def top_up(store: str, name: str | None, amount: float, asks: int, key: str | None) -> float:
    """Return what is then left."""
    with tuner_on(open_storage(store, name, {}), name) as tuner:
        if isinstance(tuner, Tuner):
            raise InputError(
                f"{shown(store)} holds a Tuner, which has no stock or budget to top up"
            )
        tuner.top_up(amount, asks, key=key)
        return tuner.left or 0.0


def action_of(choices: Sequence[str], words: Sequence[str] | None, flag: str) -> Any:
    """An action as typed: a choice's name, or a number for each axis."""
    if not words:
        return None
    if choices and len(words) == 1:
        return words[0]
    try:
        return [float(word) for word in words]
    except ValueError:
        wanted = "one choice" if choices else "a number"
        raise InputError(f"{flag} needs {wanted}, not {' '.join(words)!r}") from None


def warm_from_file(
    store: str,
    name: str | None,
    settings: TunerSettings,
    file: str,
    columns: OldColumns,
    reading: ReadOptions,
) -> tuple[WarmStart, list[str]]:
    """Also return notices about the file."""
    kinds: dict[str, str | None] = dict.fromkeys(settings.features)
    if settings.features and stored_settings(store, name):
        with Tuner.open(store, name) as stored:
            kinds = stored._kinds()
    tried, told, more, notices = _read(
        settings, file, columns, _declared(kinds, columns.text), reading
    )

    def work(tuner: AnyTuner) -> tuple[WarmStart, list[str]]:
        learnt = tuner.warm_start(tried, told, **more)
        return learnt, notices + _new_numbers(kinds, tuner._kinds())

    return _in_store(store, name, settings, work)


def _in_store(
    store: str, name: str | None, settings: TunerSettings, work: Callable[[AnyTuner], Result]
) -> Result:
    if stored_settings(store, name) is None:  # input that is refused must leave no store
        work(tuner_with(settings))
    with tuner_with(settings, store, name) as tuner:
        return work(tuner)


def _leave_snapshot(tuner: AnyTuner) -> None:
    """With the next call. The commands that follow then need not repeat its refits."""
    if isinstance(storage := tuner._engine.storage, SqlStorage):
        storage.snapshot_now()


def _declared(kinds: Mapping[str, str | None], text: Sequence[str]) -> dict[str, str | None]:
    check_names(list(kinds), text)
    return {**kinds, **dict.fromkeys(text, "text")}


def _new_numbers(before: Mapping[str, str | None], after: Mapping[str, str | None]) -> list[str]:
    names = ", ".join(
        repr(name) for name in after if (before[name], after[name]) == (None, "number")
    )
    return [f"from now on these features are numbers, as --text did not name them: {names}"] * bool(
        names
    )


def _request(tuner: AnyTuner, kinds: Mapping[str, str | None], typed: Typed) -> dict[str, Any]:
    kinds, context = _declared(kinds, typed.text), dict[str, Any]()
    for pair in typed.pairs:
        # A name may hold the sign too.
        named = [name for name in kinds if pair.startswith(f"{name}=")]
        name = max(named, key=len, default=pair.partition("=")[0])
        if "=" not in pair or name in context:
            raise InputError(f"--context takes NAME=VALUE, once for each feature; not {pair!r:.80}")
        context[name] = _typed_value(name, pair[len(name) + 1 :], kinds.get(name))
    if isinstance(tuner, Bidder):
        return {"context": context, "value": typed.value}
    if typed.value is not None:
        raise InputError("--value is what winning is worth, so it is only for a bidder")
    return {"context": context}


def _typed_value(name: str, word: str, kind: str | None) -> float | str | None:
    if not word or kind == "text":
        return word or None
    if kind is None:
        _refuse_padded(name, [word])
    try:
        return BOOLEANS[word.lower()] if word.lower() in BOOLEANS else float(word.replace("_", "?"))
    except ValueError:
        return word


def _refuse_padded(name: str, words: Sequence[str]) -> None:
    for word in filter(_PADDED.fullmatch, words):
        raise InputError(
            f"the feature {name!r} is {word!r:.60}, which could be text or a number; give --text "
            f"{name}, or write the number without its leading zero"
        )


def _told_columns(settings: TunerSettings, columns: OldColumns) -> tuple[str, str | None]:
    """The column that is told, and that of a bidder's values."""
    wanted, flags = {
        None: ((True, False), "--value, its outcome, and no --units"),
        "price": ((False, True), "--units, the units that it sold, and no --value"),
        "bid": ((True, True), "--won, whether it won, and --value, what winning was worth"),
    }[settings.trade]
    if (columns.value is not None, columns.units is not None) != wanted:
        raise InputError(f"beside each --x, a {CLASSES[settings.trade]} takes {flags}")
    return (columns.value or "", None) if columns.units is None else (columns.units, columns.value)


def _read(
    settings: TunerSettings,
    file: str,
    columns: OldColumns,
    kinds: Mapping[str, str | None],
    reading: ReadOptions,
) -> tuple[Floats, Floats, dict[str, Any], list[str]]:
    """The arguments of ``warm_start``, and notices."""
    from regretless._live import status
    from regretless._tables.features import read_feature
    from regretless._tables.spreadsheet import is_export, original
    from regretless._tables.table import read_table

    xs, (value, worth) = columns.xs, _told_columns(settings, columns)
    if len(xs) != dimensions(settings.space):
        raise InputError(f"give --x {counted(dimensions(settings.space), 'time')}, not {len(xs)}")
    table = read_table(file, [*xs, value, *filter(None, [worth]), *kinds], reading)
    if settings.choices:
        codes, names = table.keys(xs[0])
        names = [*map(original, names)] if is_export(table.frame.header) else names
        tried = np.array([*(_place(settings.choices, name) for name in names), -1.0])[codes, None]
    else:
        tried = np.column_stack([table.numbers(x) for x in xs])
    in_words = (
        settings.trade and label(table.text(0, value)) in (0, 1) and not table.has_numbers(value)
    )
    values = table.labels(value) if worth or in_words else table.numbers(value)
    if settings.trade:
        table.require(values >= 0, value, "units cannot be negative")
    if worth:
        worths = table.numbers(worth)
        table.require(worths >= 0, worth, "the value of winning cannot be negative")
    contexts = {name: read_feature(table, name, kind) for name, kind in kinds.items()}
    for name, cells in contexts.items():
        if kinds[name] is None and cells.dtype != object:
            _refuse_padded(name, table.spellings(name)[1])
    inside = settings.space._project(tried) == tried
    usable = table.good & inside.all(axis=1)
    if len(outside := np.flatnonzero(table.good & ~usable)):
        row = int(outside[0])
        column = xs[int(inside[row].argmin())]
        cause, found = f"the tuner takes {status.space(settings)}", table.text(row, column)
        if not usable.any():
            raise table.error(row, column, f"no row can be used, as {cause} (found {found!r})")
        table.note(
            f"left out {counted(len(outside), 'row')} of {len(table):,}, as {cause}; the first is "
            f"row {table.line(row)}, with {found!r}"
        )
    more: dict[str, Any] = {"values": worths[usable]} if worth else {}
    more["contexts"] = {name: cells[usable].tolist() for name, cells in contexts.items()} or None
    return tried[usable], values[usable], more, table.notices


def _place(choices: tuple[str, ...], name: str) -> int:
    """A typed table gives the number 5.0 as "5", so that spelling is tried too."""
    return next((choices.index(each) for each in (name, f"{name}.0") if each in choices), -1)
