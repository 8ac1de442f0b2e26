"""Many mixtures in sentences and tables, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regretless._forecast.mixing.hit_rates import QuantileScores, total
from regretless._forecast.mixing.summary import Summary, forecast_grid, forecast_rows
from regretless._pages.text import Grid, counted

_FORECASTS = 48  # rows shown


class Standing(NamedTuple):
    """Summed losses as in ``hindsight``, whose other rivals take longer than the mix itself."""

    rounds: int
    own: float
    mean: float
    best: float
    best_name: str


def standing(result: Summary) -> Standing:
    mixture, scored = result.mixture, result.mixture.scored
    table, outcomes = mixture.forecasts, mixture.outcomes
    if not scored.all():
        table, outcomes = table[scored], outcomes[scored]
    losses, own = mixture.loss.value(table, outcomes), mixture.losses[scored]
    if (asleep := np.isnan(table)).any():
        totals, means = np.where(asleep, own[:, None], losses).sum(axis=0), np.nanmean(table, 1)
        totals[asleep.all(axis=0)] = np.inf
    else:
        totals, means = np.einsum("ti->i", losses), np.einsum("ti->t", table) / table.shape[1]
    mean, best = float(mixture.loss.value(means, outcomes).sum()), int(totals.argmin())
    return Standing(len(own), float(own.sum()), mean, float(totals[best]), mixture.names[best])


@dataclass(frozen=True)
class Overview:
    """Each group comes with its cells under ``headings``."""

    headings: Sequence[str]
    groups: Sequence[tuple[list[str], Summary]]

    @cached_property
    def scores(self) -> QuantileScores | None:
        found = [scores for _, each in self.groups if (scores := each.mixture._scores)]
        return total(found) if found else None

    @cached_property
    def standings(self) -> list[Standing]:
        return [standing(result) for _, result in self.groups]

    def lines(self) -> list[str | Grid]:
        """All that the terminal shows. Forecasts come first."""
        if not self.groups:
            return [self.title()]
        parts: list[str | Grid] = [coming, ""] if (coming := self.forecast_table()) else []
        parts += [self.group_table(len(self.groups)), "", self.title(), *self.verdict()]
        if self.scores and self.scores.rounds:
            parts += ["", *self.scores.sentences(), self.scores.grid()]
        return parts

    def title(self) -> str:
        if not self.groups:
            return "The table has no new forecast, and no outcome that the state waits for."
        mixture = self.groups[0][1].mixture
        experts = len({name for _, each in self.groups for name in each.mixture.names})
        rounds = sum(each.rounds for each in self.standings)
        return (
            f"Mixed {counted(experts, 'expert')} in {counted(len(self.groups), 'group')} over "
            f"{counted(rounds, 'round')} (loss: {mixture.loss}; learner: {mixture.learner})."
        )

    def verdict(self) -> list[str]:
        if not (judged := [each for each in self.standings if each.rounds]):
            return ["No row has an outcome, so nothing has been learned."] * bool(self.groups)
        first = self.groups[0][1]
        rounds = sum(each.rounds for each in judged)
        own, mean, best = np.sum([each[1:4] for each in judged], axis=0).tolist()
        sentences = [
            f"Over all groups, the mix's {first.measure} is {first.score(own, rounds)}.",
            f"That is {first.lead(own, mean)} than the plain mean ({first.score(mean, rounds)}), "
            f"and {first.lead(own, best)} than each group's best expert in hindsight "
            f"({first.score(best, rounds)}).",
            f"It is ahead of the plain mean in {sum(each.own < each.mean for each in judged):,} of "
            f"{counted(len(judged), 'group')}.",
        ]
        if today := [found for _, each in self.groups if (found := each.current) and found.rounds]:
            both, loss, mixed = np.sum([each[1:] for each in today], axis=0).tolist()
            sentences.append(
                f"It is {first.lead(mixed, loss)} than {today[0].name}, which is in use today "
                f"({first.score(loss, int(both))}), over {counted(int(both), 'round')} that "
                "both cover."
            )
        runs = [each.source.all_runs for _, each in self.groups if each.source.all_runs]
        if (ever := sum(each[0] for each in runs)) > rounds:
            score = f"{first.measure} is {first.score(sum(each[1] for each in runs), ever)}"
            sentences.append(f"Over {counted(ever, 'round')} in all the state's runs, its {score}.")
        return sentences

    def forecast_table(self) -> Grid | None:
        rows: list[list[str]] = []
        pending = 0
        for cells, result in self.groups:
            pending += len(result.pending)
            if shown := result.pending[: _FORECASTS - len(rows)]:
                rows += [[*cells, *row] for row in forecast_rows(result, shown)]
        return forecast_grid(self.groups[0][1], self.headings, rows, pending) if rows else None

    def group_table(self, most: int) -> Grid:
        measure, rows = self.groups[0][1].measure, []
        for (cells, result), each in zip(self.groups[:most], self.standings, strict=False):
            rows.append([*cells, f"{each.rounds:,}", "", "", "", ""])
            if each.rounds:
                losses = (result.score(loss, each.rounds) for loss in each[1:4])
                rows[-1][-4:] = *losses, each.best_name
        figures = "Rounds", measure[0].upper() + measure[1:], "Plain mean", "Best expert", "Who"
        header = [*self.headings, *figures]
        return Grid(header, rows, [*range(len(self.headings)), len(header) - 1])
