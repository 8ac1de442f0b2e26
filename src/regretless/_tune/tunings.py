"""The result of ``tune_groups``: a tuning for each group, and what to say about them all."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from regretless._errors import InputError
from regretless._groups.names import first_few, group_name
from regretless._pages.result import Result
from regretless._pages.text import Grid, counted
from regretless._tune.state import TuneFile
from regretless._tune.summary import Summary, group_comparison, group_legend, group_table
from regretless._tune.tuning import Tuning

Key = TypeVar("Key", bound=Hashable)

CHARTED_GROUPS = 8


def charted(rounds: Mapping[Key, int]) -> list[Key]:
    """The groups that get figures: those with the most rounds."""
    return sorted(rounds, key=lambda key: -rounds[key])[:CHARTED_GROUPS]


class Tunings(Result, Mapping[Key, Tuning]):
    """What ``tune_groups`` found: a mapping from each key to its ``Tuning``, in the order given.

    A group that could not be tuned is not in the mapping, but in ``failures``.
    """

    def __init__(
        self,
        tunings: dict[Key, Tuning],
        failures: dict[Key, str],
        by: str | None,
        state: TuneFile | None,
    ) -> None:
        self._tunings, self._failures, self._by, self._state = tunings, failures, by, state

    def __getitem__(self, key: Key) -> Tuning:
        return self._tunings[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._tunings)

    def __len__(self) -> int:
        return len(self._tunings)

    def __repr__(self) -> str:
        return f"<Tunings: {counted(len(self), 'group')} tuned, {len(self._failures):,} failed>"

    @property
    def failures(self) -> dict[Key, str]:
        """The cause, for each group that could not be tuned."""
        return dict(self._failures)

    @property
    def notices(self) -> list[str]:
        """What the command prints as notes: the state, failures, outliers, changes and ranges."""
        return [*self._state_notices(), *self._warnings(), *self._range_notice()]

    def to_dict(self) -> dict[str, Any]:
        """The object that ``regretless tune --by --json`` prints."""
        return {
            "groups": {group_name(key): each.to_dict() for key, each in self.items()},
            "failed_groups": {group_name(key): cause for key, cause in self._failures.items()},
            "skipped_rows": 0,
        }

    def save_state(self) -> None:
        """Write the state that ``tune_groups(state=path, save=False)`` held back."""
        if self._state is None:
            raise InputError("there is no state to save: give tune_groups a state=")
        self._state.commit()

    def _summaries(self) -> dict[str, Summary]:
        return {group_name(key): each._words() for key, each in self.items()}

    def _text(self) -> list[str | Grid]:
        summaries = self._summaries()
        if self._by is None:
            return summaries[""].text()
        sentences = group_comparison(self.values()), group_legend(summaries.values())
        return [group_table(self._by or "group", summaries), "", *filter(None, sentences)]

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._tune.report import grouped_page

        notes = [*notes, *self._state_notices()]
        if self._by is None:
            return next(iter(self.values()))._html(source, notes)
        largest = charted({key: each.rounds for key, each in self.items()})
        charts = {group_name(key): self[key]._figures() for key in self if key in largest}
        by, comparison = self._by or "group", group_comparison(self.values())
        return grouped_page(
            source, by, self._summaries(), charts, comparison, self._warnings(), notes
        )

    def _state_notices(self) -> list[str]:
        return [] if self._state is None else self._state.notices

    def _warnings(self) -> list[str]:
        failed = {group_name(key): f"was not tuned: {why}" for key, why in self._failures.items()}
        summaries = self._summaries().items()
        return [
            *self._first_few(failed, " "),
            *self._first_few({name: each.unmet for name, each in summaries}),
            *self._first_few({name: each.outliers for name, each in summaries}),
            *self._first_few({name: each.change for name, each in summaries}),
        ]

    def _first_few(self, found: dict[str, str], joint: str = ": ") -> list[str]:
        return [*filter(None, found.values())] if self._by is None else first_few(found, joint)

    def _range_notice(self) -> list[str]:
        first = next((each._words() for each in self.values() if each.range_from_data), None)
        if first is None:
            return []
        subject = "each group's range" if self._state is None else "each new group's range"
        if self._by is None:
            subject = f"the {first.terms.parameter}'s range, {first.span},"
        return [f"{subject} is taken from the data; --low and --high set it"]
