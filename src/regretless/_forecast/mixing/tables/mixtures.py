"""The result of ``mix_table``: a mixture for each group."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from regretless._errors import InputError
from regretless._forecast.mixing import export, summary
from regretless._forecast.mixing.mixture import Mixture
from regretless._forecast.mixing.tables.overview import Overview
from regretless._forecast.mixing.tables.state import MixState
from regretless._groups.names import first_few, group_name
from regretless._groups.state_file import StateFile
from regretless._pages.result import Result
from regretless._pages.text import Grid, counted
from regretless._storage.atomic import write_text
from regretless._tables.spreadsheet import csv_text
from regretless._types import Floats


class Group(NamedTuple):
    series: tuple[str, ...]
    horizon: int | None

    @property
    def cells(self) -> tuple[str | int, ...]:
        return self.series if self.horizon is None else (*self.series, self.horizon)

    @property
    def key(self) -> Hashable:
        cells = self.cells or ("",)
        return cells if len(cells) > 1 else cells[0]


class Mixtures(Result, Mapping[Any, Mixture]):
    """What ``mix_table`` did: a mapping from each group's key to its ``Mixture``.

    A key is the group's text in each ``by`` column, and then its horizon as a number if there are
    origins or horizons. It is a tuple if that makes several parts, and "" if it makes none. An id
    may also be looked up as a number.

    With a state, a mixture holds the new rounds and those that were waiting for an outcome.
    """

    def __init__(
        self,
        mixtures: dict[Group, Mixture],
        failures: dict[Group, str],
        headings: list[str],
        file: str,
        notices: list[str],
        state: StateFile[MixState] | None,
    ) -> None:
        self._single = None
        if not headings and mixtures:  # it speaks for the whole table
            ((group, only),) = mixtures.items()
            source = only._source._replace(file=file, notices=[*notices, *only._source.notices])
            self._single = mixtures[group] = replace(only, _source=source)
        self._groups, self._failures, self._headings = mixtures, failures, headings
        self._mixtures = {group_name(group.key): mixture for group, mixture in mixtures.items()}
        self._notices, self._state = notices, state

    def __getitem__(self, key: Any) -> Mixture:
        return self._mixtures[group_name(key)]

    def __iter__(self) -> Iterator[Any]:
        return (group.key for group in self._groups)

    def __len__(self) -> int:
        return len(self._mixtures)

    def __repr__(self) -> str:
        return f"<Mixtures: {counted(len(self), 'group')} mixed, {len(self._failures):,} failed>"

    @property
    def failures(self) -> dict[Any, str]:
        """The cause, for each group that could not be mixed."""
        return {group.key: cause for group, cause in self._failures.items()}

    @property
    def levels(self) -> Floats | None:
        """Those of the quantiles."""
        scores = self._overview.scores
        return None if scores is None else scores.levels

    @property
    def hit_rates(self) -> Floats | None:
        """For each of ``levels``, the share of all groups' outcomes at or below its forecast."""
        scores = self._overview.scores
        return None if scores is None else scores.rates

    @property
    def notices(self) -> list[str]:
        """What the command prints as notes: about the table, the state and some groups."""
        if self._single is not None:
            return list(self._single._summary.notices)
        failed = {group_name(key): f"was not mixed: {why}" for key, why in self.failures.items()}
        own = {group_name(key): "; ".join(each._summary.notices) for key, each in self.items()}
        scores = self._overview.scores
        pooled = [f"in all groups together, {scores.warning}"] if scores and scores.warning else []
        return [*self._notices, *first_few(failed, " "), *pooled, *first_few(own)]

    def to_dict(self) -> dict[str, Any]:
        """The object that ``regretless mix --json`` prints. Without groups, the one mixture's."""
        if self._single is not None:
            return self._single.to_dict()
        if not self._headings:
            return {"forecasts": [], "rounds": 0, "rows": 0, "notices": self.notices}
        scores = self._overview.scores
        return {
            "groups": {
                group_name(group.key): {
                    "key": dict(zip(self._headings, group.cells, strict=True)),
                    **mixture.to_dict(),
                }
                for group, mixture in self._groups.items()
            },
            "failed_groups": {group_name(key): cause for key, cause in self.failures.items()},
            "quantiles": scores and scores.to_dict(),
            "notices": self.notices,
        }

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write each round's group, prediction, quantiles and weights, as ``--out`` does.

        Args:
            path: The file to write. It is replaced whole, or left as it was.
        """
        names = list(dict.fromkeys(name for each in self.values() for name in each.names))
        first = next(iter(self.values()), None)
        header = ["row"] if first is None else export.header(first._summary, names)
        headings = [f"by_{each}" if each in header else each for each in self._headings]
        rows = (
            [*group.cells, *row]
            for group, mixture in self._groups.items()
            for row in export.rows(mixture._summary, names)
        )
        write_text(path, csv_text([*headings, *header], rows))

    def save_state(self) -> None:
        """Write the state that ``mix_table(state=path, save=False)`` held back."""
        if self._state is None:
            raise InputError("there is no state to save: give mix_table a state=")
        self._state.commit()

    @cached_property
    def _overview(self) -> Overview:
        groups = [([*map(str, group.cells)], each._summary) for group, each in self._groups.items()]
        return Overview(self._headings, groups)

    def _text(self) -> list[str | Grid]:
        if self._single is not None:
            return summary.lines(self._single._summary)
        return self._overview.lines()

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        if self._single is not None:
            return self._single._html(source, notes)
        from regretless._forecast.mixing.tables.report import page  # imports Matplotlib

        return page(self._overview, source, [*self.notices, *notes])
