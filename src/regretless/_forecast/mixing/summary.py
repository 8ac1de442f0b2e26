"""A mixture in sentences and tables, for the terminal and the page alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless._forecast.mixing.hindsight import Hindsight
from regretless._forecast.mixing.wild import describe
from regretless._pages.text import Grid, amount, counted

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
_STAND_IN = (
    "Where an expert has no forecast, the tables let the mix's own stand in for it, which narrows "
    "the gap between the two."
)


class Origin(NamedTuple):
    """Where a table came from: its outcome's name, and each row's number and time as given."""

    outcome: str
    lines: Sequence[int]
    times: Any
    file: str | None = None
    notices: Sequence[str] = ()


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
    origin: Origin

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
        times = self.origin.times
        if isinstance(times, np.ndarray) and times.dtype.kind == "M":
            times = np.datetime_as_string(times, "auto")
        return [] if times is None else [*map(str, times)]

    @property
    def notices(self) -> list[str]:
        """All that the user should be told about the data."""
        mixture, origin = self.mixture, self.origin
        found = [*describe(mixture.wild, mixture.loss, origin.lines.__getitem__, origin.outcome)]
        if len(gaps := np.flatnonzero(~mixture.scored[: self.pending.start])):
            found.append(
                f"nothing is learned from {counted(len(gaps), 'earlier row')} with no outcome; "
                f"the first is row {origin.lines[gaps[0]]}"
            )
        prefix = "" if origin.file is None else f"{origin.file}: "
        return [*origin.notices, *(prefix + sentence for sentence in found)]

    @property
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
    if (found := result.found) is None:
        return ["No row has an outcome, so nothing has been learned."]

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
    return sentences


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
    shown, values = result.pending[:_FORECASTS], result.mixture.predictions
    scale = float(np.abs(values[shown]).max())
    rows = [
        [str(result.origin.lines[t]), *result.ticks[t : t + 1], amount(values[t], scale)]
        for t in shown
    ]
    header = ["Row", *["Time"] * bool(result.ticks), f"Forecast of {result.origin.outcome}"]
    if more := len(result.pending) - len(shown):
        rows.append([*["..."] * (len(header) - 1), f"{more:,} more with --out"])
    return Grid(header, rows, range(len(header) - 1))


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
