"""What an audit finds. Amounts are totals over the log, in the outcome's units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from regretless._evaluate.summary import page
from regretless._pages.result import Result

Verdict = Literal["competitive", "not competitive", "undecided"]


@dataclass(frozen=True)
class Estimate:
    """A figure and its interval. ``value`` is None where the log supports no estimate.

    ``low <= value <= high``, and each is a gain that the outcomes' range makes possible.
    """

    value: float | None
    low: float
    high: float


@dataclass(frozen=True)
class Habit:
    """Choosing ``target`` in place of ``source`` would have done better by ``gain``.

    A ``source`` of None means every round. The habit is beyond chance if ``gain.low`` is above 0.
    """

    source: str | None
    target: str
    gain: Estimate


@dataclass(frozen=True)
class Alternative:
    """An action, how often it was ``chosen``, and the ``gain`` of choosing it in every round.

    ``effective`` is the number of equally weighted outcomes that its weighted ones are worth.
    """

    action: str
    chosen: int
    effective: float
    gain: Estimate


@dataclass(frozen=True)
class AtCost:
    """The log's ``profit`` if each unit had this ``cost``, and the ends of its regret."""

    cost: float
    profit: float
    low: float
    high: float


@dataclass(frozen=True)
class Competition:
    """A seller is competitive if its swap regret is at most ``allowed``, ``tolerance`` of profit.

    ``reason`` is the evidence in words. ``cost`` is the one at which the audit's figures stand: of
    a range of ``costs``, the best for the seller. A range also has ``by_cost``, and the
    ``plausible_costs`` outside which the seller surely fails, or None if it fails at all of them.
    """

    verdict: Verdict
    reason: str
    tolerance: float
    allowed: float
    cost: float | None
    costs: tuple[float, float] | None
    plausible_costs: tuple[float, float] | None
    by_cost: tuple[AtCost, ...]


@dataclass(frozen=True)
class Audit(Result):
    """A log's estimated regrets. Their intervals all hold at once, with this ``confidence``.

    ``internal`` and ``swap`` are None without each round's distribution. ``caveats`` says what the
    log cannot show. With ``by``, ``segments`` has an audit for each name, ``costliest_segment``
    names the one with the most costly habit, and ``segmented`` is the gain from always choosing
    each segment's best action. With a cost or a tolerance, ``competition`` has the verdict.
    """

    rounds: int
    total: float
    maximize: bool
    confidence: float
    outcome_range: tuple[float, float]
    external: Estimate
    internal: Estimate | None
    swap: Estimate | None
    habit: Habit | None
    alternatives: tuple[Alternative, ...]
    caveats: tuple[str, ...]
    segments: Mapping[str, Audit] = field(default_factory=dict, hash=False)
    costliest_segment: str | None = None
    segmented: Estimate | None = None
    competition: Competition | None = None

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        fields = asdict(replace(self, segments={}), dict_factory=_with_lists)
        regret = {kind: fields.pop(kind) for kind in ("external", "internal", "swap")}
        fields["segments"] = {name: each.to_dict() for name, each in self.segments.items()}
        return {"regret": regret, **fields}

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        return page(self, source, notes)


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}
