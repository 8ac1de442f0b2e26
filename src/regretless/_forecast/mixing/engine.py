"""A mixing learner's state, and the one call that moves it on."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing import blending, screening, wild
from regretless._forecast.mixing import rules as mixing_rules
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.mixing_rows import Lesson, Rows
from regretless._forecast.mixing.scoring import WORST_SURPRISE
from regretless._kernels.expert_weights import ERFI, HEDGE, QUANTILE
from regretless._kernels.turns import in_turns
from regretless._learners.base import Bound
from regretless._learners.quantile import quantile_constant
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._regret.comparators import quantile_rank
from regretless._types import Floats, Ints
from regretless._validation import within_limit

_RULES = {
    "hedge": HEDGE,
    "quantile": QUANTILE,
    "continuous-hedge": mixing_rules.TIMED_HEDGE,
    "continuous-quantile": ERFI,
    "swap": mixing_rules.SWAP,
    "fixed-share": mixing_rules.SHARE,
}
LEARNERS = ("default", *_RULES, "mlpol")
MOST_FITTED = 100  # experts; the default's least-squares members take quadratic time


class Engine:
    """What ``mix`` and ``Mixer`` share: a screen, and a learner behind it.

    ``found`` holds the wild cells, and ``forgotten`` how many rows' lessons a restart threw away.
    """

    def __init__(
        self, experts: int, loss: Loss, learner: str, gradient: bool, screen: bool
    ) -> None:
        if not isinstance(learner, str) or learner not in LEARNERS:
            raise InputError(f"learner must be one of {', '.join(LEARNERS)}, not {learner!r}")
        for name, flag in (("gradient", gradient), ("screen", screen)):
            if not isinstance(flag, bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {flag!r}")
        if learner == "swap":
            within_limit(experts, MAX_SWAP_ACTIONS, "experts", "Choose a learner other than swap.")
        self.experts, self.loss, self.learner, self.gradient = (
            experts,
            loss,
            learner,
            bool(gradient),
        )
        self.members = 0 if learner in _RULES else 1 if learner == "mlpol" else 2
        if learner == "default" and self._fitted:
            self.members = 4
        self.state = self._new_state()
        self.screen: screening.Screen | None = None
        if screen and loss.name != "brier":  # under which no row can weigh much
            early = np.zeros((screening.WARM_UP, screening.FACTS + experts))
            suspects = np.zeros(experts, bool)
            self.screen = screening.Screen(np.zeros(screening.TALLIES), suspects, early)
        self.found: wild.Found = {}
        self.forgotten = 0

    @property
    def _fitted(self) -> int:
        return self.experts if self.loss.needs_outcomes and self.experts <= MOST_FITTED else 0

    def _new_state(self) -> tuple[Floats, ...]:
        n, fitted = self.experts, self._fitted
        shapes: list[tuple[int, ...]]
        if self.members:
            line = (3, max(n, self.members))
            shapes = [line, line, (blending.TALLIES,), (fitted, fitted, 2)]
            return *map(np.zeros, shapes), np.full((2, fitted), 1 / n), np.zeros((2, fitted))
        pairs = n if self.learner == "swap" else 0
        scores = np.full(n, {"swap": 1 / n, "fixed-share": -math.log(n)}.get(self.learner, 0.0))
        shapes = [(mixing_rules.TALLIES,), (pairs, pairs), (pairs,), (pairs,), (4,)]
        return scores, *map(np.zeros, shapes)

    def rows(self, forecasts: Floats, outcomes: Floats, elapsed: Floats, most_open: int) -> Rows:
        """These, with room for what the screen and the learner write."""
        length, width = len(forecasts), self.experts + blending.EXTRAS if self.members else 0
        return Rows(
            forecasts,
            outcomes,
            elapsed,
            spans=np.empty((length, 3)),
            aside=np.zeros(forecasts.shape, bool),
            skipped=np.zeros(length, bool),
            notes=np.zeros((most_open, self.members + 1, width)),
            weights=np.empty(forecasts.shape),
            predictions=np.empty(length),
        )

    def run(self, rows: Rows, steps: Ints, first: int = 0) -> None:
        """Take the steps of ``mixing_rows``. The rows are numbered from ``first``."""
        forget, kind = 0, self._lesson.kind
        if self.screen is not None:
            for start, part in in_turns(steps, self.experts):
                findings, spoilt = screening.sift(self.screen, kind, rows, part, first)
                wild.record(self.found, findings)
                forget = start + spoilt if spoilt else forget
            if np.count_nonzero(rows.aside):
                rows = rows._replace(forecasts=np.where(rows.aside, np.nan, rows.forecasts))
        if forget:
            self._teach(rows, steps[:forget])
            self.state, self.forgotten = self._new_state(), first + ~int(steps[forget - 1]) + 1
            steps = steps[forget:]
        self._teach(rows, steps)

    def _teach(self, rows: Rows, steps: Ints) -> None:
        for _, part in in_turns(steps, self._work):
            if self.members:
                blending.blend(self.state, self._lesson, rows, part)
            else:
                mixing_rules.follow(_RULES[self.learner], self.state, self._lesson, rows, part)

    @cached_property
    def _lesson(self) -> Lesson:
        # The log loss's tangent can be far steeper than the loss. The bounds need it whole.
        whole = self.screen is None or self.learner in ("hedge", "quantile")
        widest = math.inf if whole or self.loss.name != "log" else WORST_SURPRISE
        return Lesson(*self.loss.code, self.gradient, widest)

    @cached_property
    def _work(self) -> int:
        """About how many operations a step takes."""
        return self.experts * (20 + (self.experts if self.learner == "swap" else self._fitted))

    def bound(self, eps: float | None) -> Bound | None:
        """The method's bounds, over the rows learned, with no delay and nobody asleep."""
        expert = "every expert"
        if eps is not None:
            expert = f"the expert ranked {quantile_rank(eps, self.experts):,}"
        tallies = self.state[1]
        if self.members or tallies[mixing_rules.LARGEST] > mixing_rules.WIDEST / 2:
            return None  # past that width a row is shrunk, and the tallies would understate it
        if self.learner == "hedge":
            value = math.sqrt(tallies[mixing_rules.VARIANCE] * math.log(self.experts))
            value += tallies[mixing_rules.COST]
        elif self.learner == "quantile":
            value = quantile_constant(self.experts, eps) * math.sqrt(tallies[mixing_rules.ROWS])
            value = (value + 1) * tallies[mixing_rules.LARGEST]
        else:
            return None
        value *= tallies[mixing_rules.UNIT]
        return Bound("external" if eps is None else "quantile", float(value), expert)
