"""What ``evaluate`` finds, and its words for the terminal and the page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from regretless._evaluate.findings import Estimate
from regretless._pages.result import Result
from regretless._pages.text import Grid, amount, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


@dataclass(frozen=True)
class Evaluation(Result):
    """A policy's mean outcome a round on a log: its ``value``, from ``low`` to ``high``.

    ``gain`` is how much better that is than ``logged``, the log's own mean. ``proved`` has an
    interval for the value that is never narrower, and has a proof. ``problem`` says why the log
    cannot judge the policy, or is None. ``value`` is None if no row bears on the policy.
    """

    value: float | None
    low: float
    high: float
    logged: float
    gain: Estimate
    proved: Estimate
    problem: str | None
    rounds: int
    effective: float
    mean_weight: float
    max_weight: float
    estimator: str
    maximize: bool
    confidence: float
    outcome_range: tuple[float, float]
    caveats: tuple[str, ...]

    @property
    def verdict(self) -> str:
        """``"better"`` or ``"worse"`` than the log, ``"unclear"``, or ``"cannot judge"``."""
        if self.problem is not None:
            return "cannot judge"
        return "better" if self.gain.low > 0 else "worse" if self.gain.high < 0 else "unclear"

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        fields = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
        return {"verdict": self.verdict, **fields}

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._pages.figures import draw
        from regretless._pages.page import Figure, Paragraph, Section, render

        chart = Figure(draw(self._paint, 1.9), "The policy's mean outcome, beside the log's own.")
        verdict = Paragraph(_verdict(self), warning=self.problem is not None)
        blocks = [
            Section("The policy against the log", [verdict, _table(self), chart]),
            Section("How much of the log bears on the policy", [Paragraph(_overlap(self))]),
            Section("What this log cannot show", [*map(Paragraph, self.caveats)]),
        ]
        if notes:
            blocks.append(Section("About the data", [*map(Paragraph, notes)]))
        return render(
            f"A policy evaluated on {source or 'a decision log'}", _overview(self), blocks
        )

    def _paint(self, canvas: Canvas) -> None:
        from regretless._pages.figures import BLUE, ORANGE, label

        axes, proved = canvas.subplots(), self.proved
        axes.plot(
            [self.low, self.high],
            [0, 0],
            color=BLUE,
            linewidth=5,
            solid_capstyle="butt",
            label=_level(self),
        )
        axes.plot(
            [proved.low, proved.high], [0, 0], color=BLUE, linewidth=1, label="Proved interval"
        )
        if self.value is not None:
            axes.plot(
                self.value,
                0,
                "o",
                color=BLUE,
                markerfacecolor="white",
                markersize=9,
                label="Estimate",
            )
        axes.axvline(self.logged, color=ORANGE, linestyle="--", label="The log's own mean")
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
        label(axes.xaxis, "mean outcome a round")


def lines(found: Evaluation) -> list[str | Grid]:
    """All that the terminal shows."""
    return [
        *(_overview(found), _verdict(found), "", _table(found), "", _overlap(found), ""),
        *("What this log cannot show:", *(f"- {caveat}" for caveat in found.caveats)),
    ]


def _overview(found: Evaluation) -> str:
    return (
        f"{counted(found.rounds, 'decision')}, with a mean outcome of {amount(found.logged)} "
        f"({'higher' if found.maximize else 'lower'} is better)."
    )


def _verdict(found: Evaluation) -> str:
    if found.problem is not None:
        return f"This log cannot judge the policy: {found.problem}."
    if found.verdict == "unclear":
        return "The log does not show whether the policy would have done better or worse."
    by = amount(abs(found.gain.value or 0.0))
    return f"The policy would have done {found.verdict} than the log, by about {by} a round."


def _table(found: Evaluation) -> Grid:
    scale = max(abs(found.low), abs(found.high))
    figures = {
        "The policy's mean outcome": Estimate(found.value, found.low, found.high),
        "Better than the log by": found.gain,
    }
    if (found.proved.low, found.proved.high) != (found.low, found.high):
        figures["The policy's mean, with a proved interval"] = found.proved
    rows = [
        [
            name,
            "unknown" if figure.value is None else amount(figure.value, scale),
            f"{amount(figure.low, scale)} to {amount(figure.high, scale)}",
        ]
        for name, figure in figures.items()
    ]
    return Grid(["A round", "Estimate", _level(found)], rows)


def _overlap(found: Evaluation) -> str:
    return (
        f"Each row is weighted by the policy's chance of its action over the log's. The rows then "
        f"count as {found.effective:,.0f}. The weights average {found.mean_weight:,.3f} (1 is "
        f"ideal) and reach {found.max_weight:,.1f}. Estimator: {found.estimator}."
    )


def _level(found: Evaluation) -> str:
    return f"{100 * found.confidence:.10g}% interval"
