"""A mixture in sentences and tables, for the terminal and the page alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless._forecast.mixing.hindsight import Hindsight
from regretless._forecast.mixing.hit_rates import level_name
from regretless._forecast.mixing.wild import WildCell, describe
from regretless._pages.text import Grid, amount, counted
from regretless._types import Ints

if TYPE_CHECKING:
    from regretless._forecast.mixing.mixture import Mixture

_FORECASTS = 24  # rows shown
_EXPERTS = 8
_MEASURES = {
    "square": "RMSE",
    "absolute": "mean absolute error",
    "percentage": "mean percentage error",
    "pinball": "mean pinball loss",
    "log": "mean log loss",
    "brier": "Brier score",
    "losses": "total loss",
    "gains": "total gain",
}
_WILD = "These figures count every cell as it was given, even those that a notice calls into doubt."
_WITHIN = (
    "; a mix under the pinball loss stays between the experts' forecasts, and --quantiles does not"
)
_SHOWN_LEVELS = 7
_STAND_IN = (
    "Where an expert has no forecast, the tables let the mix's own stand in for it, which narrows "
    "the gap between the two."
)


class Source(NamedTuple):
    """Where a table came from: its outcome's name, and each row's number and time as given.

    A row that an earlier run left waiting has the number -1. In a long table, each expert's
    forecast has a row of its own. ``all_runs`` are a state's rounds and their summed loss.
    """

    outcome: str
    lines: Sequence[int] | Ints
    times: Any
    file: str | None = None
    notices: Sequence[str] = ()
    origins: Any = None
    expert_lines: Ints | None = None
    all_runs: tuple[int, float] | None = None

    def line(self, t: int, expert: int | None = None) -> int | None:
        lines = (
            self.lines
            if expert is None or self.expert_lines is None
            else self.expert_lines[:, expert]
        )
        return int(lines[t]) if lines[t] >= 0 else None


class InUse(NamedTuple):
    """The expert in use today, and the mix, over the ``rounds`` in which both were scored."""

    name: str
    rounds: int
    loss: float
    mix_loss: float


@dataclass(frozen=True)
class Summary:
    """What the text, the page, the JSON and the CSV of a mixture share."""

    mixture: Mixture
    source: Source

    @cached_property
    def found(self) -> Hindsight | None:
        return self.mixture.hindsight() if self.mixture.scored.any() else None

    @cached_property
    def current(self) -> InUse | None:
        mixture = self.mixture
        if mixture.current is None:
            return None
        forecasts = mixture.forecasts[:, mixture.names.index(mixture.current)]
        losses = mixture.loss.value(forecasts, mixture.outcomes)
        both = ~np.isnan(losses)
        totals = float(losses[both].sum()), float(mixture.losses[both].sum())
        return InUse(mixture.current, int(both.sum()), *totals)

    @cached_property
    def ticks(self) -> list[str]:
        """Each row's time as text, or nothing."""
        times = self.source.times
        if isinstance(times, np.ndarray) and times.dtype.kind == "M":
            times = np.datetime_as_string(times, "auto")
        return [] if times is None else [*map(str, times)]

    def line(self, cell: WildCell) -> int | None:
        expert = None if cell.expert is None else self.mixture.names.index(cell.expert)
        return self.source.line(cell.row, expert)

    def _place(self, cell: WildCell) -> str:
        line = self.line(cell)
        return f"the row for {self.source.times[cell.row]}" if line is None else f"row {line}"

    @property
    def far_off(self) -> list[str]:
        """A warning, if a quantile's hit rate is far from its level."""
        scores = self.mixture._scores
        if scores is None or not (warning := scores.warning):
            return []
        return [warning + _WITHIN * (self.mixture.quantiles is None)]

    @cached_property
    def notices(self) -> list[str]:
        """All that the user should be told about the data."""
        mixture, source = self.mixture, self.source
        noun = "column" if source.expert_lines is None else "model"
        found = [*describe(mixture.wild, mixture.loss, self._place, source.outcome, noun)]
        if len(gaps := np.flatnonzero(~mixture.scored[: self.pending.start])):
            rows, first = counted(len(gaps), "earlier row"), WildCell(int(gaps[0]), None, 0.0)
            verb = "nothing is learned from" if source.all_runs is None else "the state keeps"
            found.append(f"{verb} {rows} with no outcome; the first is {self._place(first)}")
        prefix = "" if source.file is None else f"{source.file}: "
        return [*source.notices, *(prefix + sentence for sentence in found + self.far_off)]

    @cached_property
    def pending(self) -> range:
        """The last rows, which have no outcome yet."""
        scored = self.mixture.scored
        return range(np.flatnonzero(scored).max(initial=-1) + 1, len(scored))

    @property
    def measure(self) -> str:
        return _MEASURES[self.mixture.loss.name]

    def score(self, loss: float, rounds: int | None = None) -> str:
        """A summed loss in the measure that people quote."""
        name, rounds = self.mixture.loss.name, rounds or int(self.mixture.scored.sum())
        if not self.mixture.loss.needs_outcomes:
            return amount(-loss if name == "gains" else loss)
        if name == "percentage":
            return f"{amount(100 * loss / rounds)}%"
        return amount(math.sqrt(loss / rounds) if name == "square" else loss / rounds)

    def lead(self, own: float, other: float) -> str:
        """How the mix's summed loss compares with another, in that measure."""
        if self.mixture.loss.needs_outcomes and other > 1e-6 * own:
            power = 0.5 if self.mixture.loss.name == "square" else 1.0
            gap = f"{abs((own / other) ** power - 1):,.1%}"
        elif self.mixture.loss.needs_outcomes:
            gap = "far" if own else "0"
        else:  # gains and losses may cancel, and a percentage of what is left would mislead
            gap = amount(abs(own - other), max(abs(own), abs(other)))
        return (
            f"{gap} {'better' if own < other else 'worse'}" if gap.strip("0.%") else "no different"
        )


def lines(result: Summary) -> list[str | Grid]:
    """All that the terminal shows. Forecasts come first."""
    parts: list[str | Grid] = [forecast_table(result), ""] if result.pending else []
    parts += [overview(result), *verdict(result), ""]
    if (scores := result.mixture._scores) and scores.rounds:
        parts += [*scores.sentences(), scores.grid(), ""]
    if result.found:
        parts += [rival_table(result, result.found), ""]
        if any(each.bound is not None for each in result.found.quantiles):
            parts += [quantile_table(result, result.found), ""]
    parts.append(expert_table(result, _EXPERTS))
    return [*parts, "", *notes] if (notes := caveats(result)) else parts


def overview(result: Summary) -> str:
    mixture = result.mixture
    loss = f"loss: {mixture.loss}" if mixture.loss.needs_outcomes else f"a table of {mixture.loss}"
    late = f"; outcomes {counted(mixture.delay, 'row')} late" if mixture.delay else ""
    return (
        f"Mixed {counted(len(mixture.names), 'expert')} over "
        f"{counted(int(mixture.scored.sum()), 'round')} ({loss}; learner: {mixture.learner}{late})."
    )


def verdict(result: Summary) -> list[str]:
    rounds, loss = result.source.all_runs or (0, 0.0)
    history = []
    if rounds > result.mixture.scored.sum():
        score = f"{result.measure} is {result.score(loss, rounds)}"
        history = [f"Over {counted(rounds, 'round')} in all the state's runs, its {score}."]
    if (found := result.found) is None:
        return ["No row has an outcome, so nothing has been learned.", *history]

    own, best = found.mixture.loss, result.mixture.names[found.best_index]
    mean, least = found.mean.loss, found.best_expert.loss
    sentences = [
        f"The mix's {result.measure} is {result.score(own)}.",
        f"That is {result.lead(own, mean)} than the plain mean ({result.score(mean)}), and "
        f"{result.lead(own, least)} than the best expert in hindsight, {best} "
        f"({result.score(least)}).",
    ]
    if (today := result.current) and today.rounds:
        sentences.append(
            f"It is {result.lead(today.mix_loss, today.loss)} than {today.name}, which is in use "
            f"today ({result.score(today.loss, today.rounds)}), over "
            f"{counted(today.rounds, 'round')} that both cover."
        )
    elif today:
        sentences.append(f"{today.name}, which is in use today, has no forecast with an outcome.")
    return sentences + history


def caveats(result: Summary) -> list[str]:
    found, notes = result.found, []
    if result.mixture.wild:
        notes.append(_WILD)
    if found and found.awake.min() < found.rounds:
        notes.append(_STAND_IN)
    if found and found.convex_error > 1e-6 * max(found.best_convex.loss, found.mean.loss) > 0:
        notes.append(
            "The search for the best fixed mix stopped early: its summed loss is at most "
            f"{amount(found.convex_error)} above the least possible."
        )
    return notes


def forecast_table(result: Summary) -> Grid:
    shown = result.pending[:_FORECASTS]
    return forecast_grid(result, [], forecast_rows(result, shown), len(result.pending))


def forecast_rows(result: Summary, shown: range) -> list[list[str]]:
    mixture, source = result.mixture, result.source
    values = mixture.predictions[shown, None]
    if mixture.quantiles is not None:
        values = np.c_[values, mixture.quantiles[shown][:, shown_levels(mixture)]]
    scale = float(np.abs(values).max(initial=0))
    return [
        [
            "" if (line := source.line(t)) is None else str(line),
            *([] if source.origins is None else [source.origins[t]]),
            *result.ticks[t : t + 1],
            *(amount(value, scale) for value in row),
        ]
        for t, row in zip(shown, values.tolist(), strict=True)
    ]


def forecast_grid(
    result: Summary, keys: Sequence[str], rows: list[list[str]], pending: int
) -> Grid:
    """Some of the ``pending`` forecasts, from ``forecast_rows``, after columns for ``keys``."""
    mixture, source = result.mixture, result.source
    words = [
        *keys,
        "Row",
        *["Origin"] * (source.origins is not None),
        *["Time"] * bool(result.ticks),
    ]
    header = [*words, f"Forecast of {source.outcome}"]
    if mixture.levels is not None:
        header += map(level_name, mixture.levels[shown_levels(mixture)])
    if more := pending - len(rows):
        rest = [""] * (len(header) - len(words) - 1)
        rows.append([*["..."] * len(words), f"{more:,} more with --out", *rest])
    return Grid(header, rows, range(len(words)))


def shown_levels(mixture: Mixture) -> list[int]:
    """As many of the quantiles as a line has room for, evenly spread."""
    levels = 0 if mixture.quantiles is None else mixture.quantiles.shape[1]
    return np.linspace(0, levels - 1, min(levels, _SHOWN_LEVELS)).round().astype(int).tolist()  # type: ignore[no-any-return]


def rival_table(result: Summary, found: Hindsight) -> Grid:
    switches = f"{found.switches:,} switch{'es' * (found.switches != 1)}"
    rivals = {
        "Plain mean": found.mean,
        "Best expert": found.best_expert,
        "Best fixed mix": found.best_convex,
        f"Best sequence, up to {switches}": found.best_switching,
    }
    own = found.mixture.loss
    rows = [
        [name, result.score(each.loss), result.lead(own, each.loss)]
        for name, each in rivals.items()
    ]
    header = ["", result.measure[0].upper() + result.measure[1:], "The mix is"]
    return Grid(header, [["The mix", result.score(own), ""], *rows])


def quantile_table(result: Summary, found: Hindsight) -> Grid:
    """With the raw regrets only if there are bounds to set beside them."""
    own, rows = found.mixture.loss, []
    scale = max(abs(own), abs(found.mean.loss), abs(found.best_switching.loss))
    for each in found.quantiles:
        rows.append(
            [f"{each.rank:,} (top {100 * each.eps:.3g}%)", result.lead(own, own - each.regret)]
        )
        if each.bound is not None:
            rows[-1] += [amount(each.regret, scale), amount(each.bound, scale)]
    header = ["Expert's rank", "The mix is", "The mix's regret", "Proved bound"]
    return Grid(header[: len(rows[0])], rows)


def expert_table(result: Summary, most: int) -> Grid:
    """The experts with the most weight at the end, and the best one."""
    mixture, found = result.mixture, result.found
    final = mixture.weights[-1] if mixture.next_weights is None else mixture.next_weights
    shown = np.argsort(-final, kind="stable")[:most].tolist()
    if found and found.best_index not in shown:
        shown[-1] = found.best_index
    header = ["Expert", "Last weight" if mixture.next_weights is None else "Next weight"]
    rows = [[mixture.names[i], f"{final[i]:.1%}"] for i in shown]
    if found:
        header += ["In best mix", "Rounds", "The mix is"]
        for row, i in zip(rows, shown, strict=True):
            lead = result.lead(found.mixture.loss, found.mixture.loss - found.regrets[i])
            row += [f"{found.convex_weights[i]:.1%}", f"{found.awake[i]:,}", lead]
    if others := len(final) - len(shown):
        shares = [final, found.convex_weights] if found else [final]
        rest = [counted(others, "other"), *(f"{np.delete(w, shown).sum():.1%}" for w in shares)]
        rows.append(rest + [""] * (len(header) - len(rest)))
    return Grid(header, rows)
