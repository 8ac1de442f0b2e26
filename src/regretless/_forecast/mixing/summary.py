"""A mixture in sentences and tables, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regretless._forecast.mixing.hindsight import Hindsight, Rival
from regretless._forecast.mixing.mixture import Mixture
from regretless._pages.text import Grid, amount, counted
from regretless._types import Floats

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
    "Where an expert has no forecast, the mix's own stands in for it, so regret against that "
    "expert counts only the rounds in which it was awake."
)


@dataclass(frozen=True)
class Result:
    """``lines`` and ``ticks`` hold each row's number in the file, and its time as written."""

    file: str
    outcome: str | None
    mixture: Mixture
    found: Hindsight | None
    lines: Sequence[int]
    ticks: Sequence[str]
    next_weights: Floats | None

    @property
    def pending(self) -> range:
        """The last rows, which have no outcome yet."""
        return range(np.flatnonzero(self.mixture.scored).max(initial=-1) + 1, len(self.lines))

    @property
    def measure(self) -> str:
        return _MEASURES[self.mixture.loss.name]

    def score(self, rival: Rival) -> str:
        """A rival's loss in the measure that people quote."""
        name, rounds = self.mixture.loss.name, np.count_nonzero(self.mixture.scored)
        if not self.mixture.loss.needs_outcomes:
            return amount(-rival.loss if name == "gains" else rival.loss)
        if name == "percentage":
            return f"{amount(100 * rival.loss / rounds)}%"
        return amount((rival.rmse or 0.0) if name == "square" else rival.loss / rounds)


def lines(result: Result) -> list[str | Grid]:
    """All that the terminal shows. Forecasts come first."""
    parts: list[str | Grid] = [forecast_table(result), ""] if result.pending else []
    parts += [overview(result), *verdict(result), ""]
    if result.found:
        parts += [rival_table(result, result.found), ""]
        if any(each.bound is not None for each in result.found.quantiles):
            parts += [quantile_table(result.found), ""]
    parts.append(expert_table(result, _EXPERTS))
    return [*parts, "", *notes] if (notes := caveats(result)) else parts


def overview(result: Result) -> str:
    mixture = result.mixture
    loss = f"loss: {mixture.loss}" if result.outcome else f"a table of {mixture.loss}"
    late = f"; outcomes {counted(mixture.delay, 'row')} late" if mixture.delay else ""
    return (
        f"Mixed {counted(len(mixture.names), 'expert')} over "
        f"{counted(int(mixture.scored.sum()), 'round')} ({loss}; learner: {mixture.learner}{late})."
    )


def verdict(result: Result) -> list[str]:
    if (found := result.found) is None:
        return ["No row has an outcome, so nothing has been learned."]

    def against(rival: Rival) -> str:
        own, other = result.score(found.mixture), result.score(rival)
        return "level with" if own == other else "ahead of" if rival.regret < 0 else "behind"

    best = result.mixture.names[found.best_index]
    return [
        f"The mix's {result.measure} is {result.score(found.mixture)}.",
        f"It is {against(found.mean)} the plain mean ({result.score(found.mean)}), and "
        f"{against(found.best_expert)} the best expert in hindsight, {best} "
        f"({result.score(found.best_expert)}).",
    ]


def caveats(result: Result) -> list[str]:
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


def forecast_table(result: Result) -> Grid:
    shown, values = result.pending[:_FORECASTS], result.mixture.predictions
    scale = float(np.abs(values[shown]).max())
    rows = [
        [str(result.lines[t]), *result.ticks[t : t + 1], amount(values[t], scale)] for t in shown
    ]
    header = ["Row", *["Time"] * bool(result.ticks), f"Forecast of {result.outcome}"]
    if more := len(result.pending) - len(shown):
        rows.append([*["..."] * (len(header) - 1), f"{more:,} more with --out"])
    return Grid(header, rows, range(len(header) - 1))


def rival_table(result: Result, found: Hindsight) -> Grid:
    switches = f"{found.switches:,} switch{'es' * (found.switches != 1)}"
    rivals = {
        "Plain mean": found.mean,
        "Best expert": found.best_expert,
        "Best fixed mix": found.best_convex,
        f"Best sequence, up to {switches}": found.best_switching,
    }
    rows = [
        [name, result.score(rival), amount(rival.regret, _scale(found))]
        for name, rival in rivals.items()
    ]
    header = ["", result.measure[0].upper() + result.measure[1:], "The mix's regret"]
    return Grid(header, [["The mix", result.score(found.mixture), ""], *rows])


def quantile_table(found: Hindsight) -> Grid:
    rows = [
        [
            f"{each.rank:,} (top {100 * each.eps:.3g}%)",
            amount(each.regret, _scale(found)),
            "none" if each.bound is None else amount(each.bound, _scale(found)),
        ]
        for each in found.quantiles
    ]
    return Grid(["Expert's rank", "The mix's regret", "Proved bound"], rows)


def expert_table(result: Result, most: int) -> Grid:
    """The experts with the most weight at the end, and the best one."""
    mixture, found = result.mixture, result.found
    final = mixture.weights[-1] if result.next_weights is None else result.next_weights
    shown = np.argsort(-final, kind="stable")[:most].tolist()
    if found and found.best_index not in shown:
        shown[-1] = found.best_index
    header = ["Expert", "Last weight" if result.next_weights is None else "Next weight"]
    rows = [[mixture.names[i], f"{final[i]:.1%}"] for i in shown]
    if found:
        header += ["In best mix", "Awake", "The mix's regret"]
        for row, i in zip(rows, shown, strict=True):
            regret = amount(found.regrets[i], _scale(found))
            row += [f"{found.convex_weights[i]:.1%}", f"{found.awake[i]:,}", regret]
    if others := len(final) - len(shown):
        shares = [final, found.convex_weights] if found else [final]
        rest = [counted(others, "other"), *(f"{np.delete(w, shown).sum():.1%}" for w in shares)]
        rows.append(rest + [""] * (len(header) - len(rest)))
    return Grid(header, rows)


def _scale(found: Hindsight) -> float:
    return max(abs(found.mixture.loss), abs(found.mean.loss), abs(found.best_switching.loss))
