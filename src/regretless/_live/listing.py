"""The tuners in a store: as an object, as JSON and as a table."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from regretless._decisions.records import Request
from regretless._decisions.settings import CLASSES, TunerSettings
from regretless._live import status
from regretless._live.arguments import named
from regretless._live.engine import Engine
from regretless._pages.result import Result
from regretless._pages.text import Grid, amount, counted
from regretless._storage import sql
from regretless._storage.locations import Location
from regretless._storage.sql import SqlStorage
from regretless._storage.stores import checked_name, reading
from regretless._storage.tables import Database, select
from regretless._types import Action
from regretless._validation import boolean, count


class Figures(NamedTuple):
    recommendation: Action | None
    n_told: int
    n_open: int
    spent: float | None
    left: float | None


class _Entry(NamedTuple):
    name: str
    settings: TunerSettings
    figures: Figures | None


@dataclass(frozen=True, repr=False, eq=False)
class Listing(Result):
    """Some or all of a store's tuners, in order of name.

    The store has ``total`` tuners. If more follow these, ``next`` is the ``after`` that lists them.
    """

    _source: str
    _entries: list[_Entry]
    total: int
    next: str | None

    @property
    def names(self) -> list[str]:
        return [each.name for each in self._entries]

    def to_dict(self) -> dict[str, Any]:
        tuners = [described(name, settings) for name, settings, _ in self._entries]
        for row, (_, settings, figures) in zip(tuners, self._entries, strict=True):
            if figures:
                best = figures.recommendation
                row |= figures._asdict()
                row["recommendation"] = None if best is None else named(settings.choices, best)
        return {"tuners": tuners, "total": self.total, "next": self.next}

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._pages.page import Paragraph, render

        blocks = [Paragraph(note, note=True) for note in notes]
        return render(source or self._source, counted(self.total, "tuner"), [table(self), *blocks])

    def __repr__(self) -> str:
        return f"<Listing: {len(self._entries):,} of {counted(self.total, 'tuner')}>"


def list_tuners(
    store: Location, *, after: str | None = None, limit: int | None = None, figures: bool = False
) -> Listing:
    """The name, the kind and the space of each tuner in a store. Nothing is changed.

    Args:
        store: A file, or a ``postgresql://`` URL.
        after: List only the names that sort after this one.
        limit: The most tuners to list.
        figures: Also load each, for its recommendation, its counts and what it has spent.
    """
    with reading(store) as database:
        return listed(database, after, limit, figures)


def listed(database: Database, after: str | None, limit: int | None, figures: bool) -> Listing:
    start = "" if after is None else checked_name(after)
    most = 2**62 if limit is None else min(count(limit, "limit"), 2**62)
    figures = boolean(figures, "figures")
    with database.transaction(False):
        rows = select(database, "rl_tuners", "name > ? ORDER BY name LIMIT ?", start, most + 1)
        total = sql.count_tuners(database)
    entries = []
    for tuner, name, text in rows[:most]:
        settings = TunerSettings.from_json(text)
        found = figures_of(Engine(SqlStorage(database, tuner, settings))) if figures else None
        entries.append(_Entry(name, settings, found))
    following = entries[-1].name if len(rows) > most else None
    return Listing(os.path.basename(database.name), entries, total, following)


def described(name: str, settings: TunerSettings) -> dict[str, Any]:
    return {
        "name": name,
        "kind": CLASSES[settings.trade].lower(),
        "space": status.extent(settings),
        "features": list(settings.features),
    }


def table(found: Listing) -> Grid:
    header, rows = ["Name", "Tunes"], []
    loaded = [each.figures for each in found._entries if each.figures]
    trades = any(each.spent is not None for each in loaded)
    header += ["Recommended", "Told", "Open"] * bool(loaded) + ["Spent", "Left"] * trades
    for name, settings, figures in found._entries:
        rows.append([name, status.space(settings)])
        if figures:
            best, told, open, *money = figures
            rows[-1] += [status.in_words(settings, best), f"{told:,}", f"{open:,}"]
            rows[-1] += ["" if each is None else amount(each) for each in money] * trades
    return Grid(header, rows, words=(0, 1))


def figures_of(engine: Engine) -> Figures:
    settings, progress, budget, best = engine.settings, engine.progress, engine.budget, None
    if progress.told or progress.warmed:
        request = engine.paced(Request((None,) * len(settings.features)))
        best = engine.recommend(request if settings.contextual else None)
    money = (budget.spent, budget.left) if budget else (None, None)
    return Figures(best, progress.told, progress.open, *money)
