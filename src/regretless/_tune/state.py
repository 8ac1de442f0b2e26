"""What a state file carries from one run to the next."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._groups.state_file import StateFile
from regretless._learners.swap import Swap
from regretless._pages.text import counted, shortest
from regretless._tables.frame import fold, quoted
from regretless.problems import Problem
from regretless.problems._problem import VARIES

_REMEMBERED_LOGS = 1_000


@dataclass
class TuneState:
    """The first run's arguments, a learner for each group, and digests of the latest logs.

    ``by`` is None for a log without groups, and empty if the groups' column has no name.
    """

    parameter: str
    costs: tuple[float, ...]
    by: str | None
    low: float | None
    high: float | None
    learners: dict[str, Swap] = field(default_factory=dict)
    digests: list[str] = field(default_factory=list)

    def space(self, key: str) -> Interval:
        space = self.learners[key].space
        assert isinstance(space, Interval)
        return space


class TuneFile(StateFile[TuneState]):
    """A state that is checked against today's run, and written back only by ``commit``."""

    def __init__(
        self,
        path: str,
        problems: Mapping[str, Problem],
        by: str | None,
        low: float | None,
        high: float | None,
    ) -> None:
        kinds = {(each.terms.parameter, each.terms.costs) for each in problems.values()}
        if len(kinds) > 1:
            raise InputError("a state's groups must be problems of one kind, at the same costs")
        today = TuneState(*kinds.pop(), by, low, high)
        super().__init__(path, today, "tune")
        found = self.state
        self.refuse(_clash(found, today))
        self.notices = [self._coverage(problems), *_beyond(found, problems)]
        digest = _digest(problems)
        if digest in found.digests:
            self.notices.append(
                f"{path} has already learnt from these very rows; they now count once more"
            )
        found.digests = [*found.digests, digest][-_REMEMBERED_LOGS:]

    def _coverage(self, problems: Mapping[str, Problem]) -> str:
        known = self.state.learners
        if not known:
            return f"{self.path} is a new state; it fixes the range for later runs"
        earlier = counted(sum(known[key].rounds for key in problems if key in known), "round")
        groups = ""
        if self.state.by is not None:
            new, absent = len(problems.keys() - known), len(known.keys() - problems)
            groups = f" ({counted(new, 'new group')}, {absent:,} absent and kept)"
        return (
            f"went on from {earlier} in {self.path}{groups}; totals and regrets cover only the "
            "rows of this run"
        )


def _clash(state: TuneState, today: TuneState) -> str | None:
    if state.parameter != today.parameter:
        return f"to tune the {state.parameter}, not the {today.parameter}"
    if state.costs != today.costs:
        costs = ["COL" if cost == VARIES else shortest(cost) for cost in state.costs]
        flags = "without --cost", "with --cost {}", "with --fp-cost {} and --fn-cost {}"
        return flags[len(costs)].format(*costs)
    if (state.by is None) != (today.by is None) and not state.by:
        return "without --by" if state.by is None else "for groups"
    if state.by and today.by != "" and fold(state.by) != fold(today.by or ""):
        return f"with --by {quoted(state.by)}"
    for key in state.learners:
        space = state.space(key)
        if today.low not in (None, space.lo) or today.high not in (None, space.hi):
            where = "" if state.by is None else f" in group {quoted(key)}"
            return f"for the range {_span(space.lo, space.hi)}{where}"
    return None


def _beyond(state: TuneState, problems: Mapping[str, Problem]) -> list[str]:
    """Say so if the log alone would have been given a wider range than the state's."""
    keys = []
    for key in filter(state.learners.__contains__, problems):
        problem, space = problems[key], state.space(key)
        below = problem.low < space.lo and (problem.from_data[0] or state.low is None)
        above = problem.high > space.hi and (problem.from_data[1] or state.high is None)
        if below or above:
            keys.append(key)
    if not keys:
        return []
    problem, space = problems[keys[0]], state.space(keys[0])
    where = (
        "" if state.by is None else f"in {len(keys):,} of the groups, such as {quoted(keys[0])}, "
    )
    return [
        f"{where}the data span {_span(problem.low, problem.high)}, beyond the state's range, "
        f"{_span(space.lo, space.hi)}; to widen it, start a new state with --low and --high"
    ]


def _span(low: float, high: float) -> str:
    return f"{shortest(low)} to {shortest(high)}"


def _digest(problems: Mapping[str, Problem]) -> str:
    """Of the losses, so that neither the file's name nor its format matters."""
    digest = hashlib.sha256()
    for key, problem in problems.items():
        digest.update(ascii((key, len(problem))).encode())
        for array in problem._arrays:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]
