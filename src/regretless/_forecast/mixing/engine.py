"""A mixing learner's state, and the one call that moves it on."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing import blending, rules, screening, wild
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.rows import Feedback, Rows
from regretless._forecast.mixing.scoring import WORST_SURPRISE
from regretless._kernels.expert_weights import ERFI, HEDGE, QUANTILE
from regretless._kernels.turns import in_turns
from regretless._learners.base import Bound
from regretless._learners.quantile import quantile_constant
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._regret.comparators import quantile_rank
from regretless._types import Floats, Ints
from regretless._validation import boolean, within_limit

_RULES = {
    "hedge": HEDGE,
    "quantile": QUANTILE,
    "continuous-hedge": rules.TIMED_HEDGE,
    "continuous-quantile": ERFI,
    "swap": rules.SWAP,
    "fixed-share": rules.SHARE,
}
LEARNERS = ("default", *_RULES, "mlpol")
MOST_FITTED = 100  # experts; the default's least-squares members take quadratic time


class Engine:
    """What ``mix`` and ``Mixer`` share: a screen, and a learner behind it.

    ``found`` holds the wild cells, and ``forgotten`` how many rows a restart threw away.
    """

    def __init__(
        self, experts: int, loss: Loss, learner: str, gradient: bool, screen: bool
    ) -> None:
        if not isinstance(learner, str) or learner not in LEARNERS:
            raise InputError(f"learner must be one of {', '.join(LEARNERS)}, not {learner!r}")
        self.gradient, screen = boolean(gradient, "gradient"), boolean(screen, "screen")
        if learner == "swap":
            within_limit(experts, MAX_SWAP_ACTIONS, "experts", "Choose a learner other than swap.")
        self.experts, self.loss, self.learner = experts, loss, learner
        self.members = 0 if learner in _RULES else 1 if learner == "mlpol" else 2
        if learner == "default" and self._fitted:
            self.members = 4
        self.state = self._new_state()
        self.screen: screening.Screen | None = None
        if screen and loss.name != "brier":  # under which no row can weigh much
            self.screen = screening.start(experts)
        self.found: wild.Found = {}
        self.forgotten = 0

    @property
    def _fitted(self) -> int:
        return self.experts if self.loss.needs_outcomes and self.experts <= MOST_FITTED else 0

    def _new_state(self) -> blending.BlendState | rules.RuleState:
        if self.members:
            return blending.start(self.experts, self.members, self._fitted)
        return rules.start(_RULES[self.learner], self.experts)

    def rows(self, forecasts: Floats, outcomes: Floats, elapsed: Floats, most_open: int) -> Rows:
        """These, with room for what the screen and the learner write."""
        length, width = len(forecasts), self.experts + blending.EXTRAS if self.members else 0
        return Rows(
            forecasts,
            outcomes,
            elapsed,
            spans=np.empty((most_open, 3)),
            aside=np.zeros(forecasts.shape, bool),
            skipped=np.zeros(length, bool),
            notes=np.zeros((most_open, self.members + 1, width)),
            weights=np.empty(forecasts.shape),
            predictions=np.empty(length),
        )

    def run(self, rows: Rows, steps: Ints, first: int = 0) -> None:
        """Take the steps of ``rows.py``. The rows are numbered from ``first``."""
        forget = 0
        if self.screen is not None:
            for start, part in in_turns(steps, self.experts):
                findings, spoilt = screening.sift(
                    self.screen, self._feedback.kind, rows, part, first
                )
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
            if isinstance(self.state, blending.BlendState):
                blending.blend(self.state, self._feedback, rows, part, (0,) * self.members)
            else:
                rules.follow(_RULES[self.learner], self.state, self._feedback, rows, part)

    @cached_property
    def _feedback(self) -> Feedback:
        # The log loss's tangent can be far steeper than the loss. The bounds need it whole.
        whole = self.screen is None or self.learner in ("hedge", "quantile")
        widest = math.inf if whole or self.loss.name != "log" else WORST_SURPRISE
        return Feedback(*self.loss.code, self.gradient, widest)

    @cached_property
    def _work(self) -> int:
        """About how many operations a step takes."""
        return self.experts * (20 + (self.experts if self.learner == "swap" else self._fitted))

    def bound(self, eps: float | None) -> Bound | None:
        """The method's bounds, over the rows learned, with no delay and nobody asleep."""
        expert = "every expert"
        if eps is not None:
            expert = f"the expert ranked {quantile_rank(eps, self.experts):,}"
        if self.members:
            return None
        tally = self.state.tallies.view(rules.TALLY, np.recarray)[0]
        if tally.largest > rules.WIDEST / 2:
            return None  # past that width a row is shrunk, and the tallies would understate it
        if self.learner == "hedge":
            value = math.sqrt(tally.variance * math.log(self.experts))
            value += tally.cost
        elif self.learner == "quantile":
            value = quantile_constant(self.experts, eps) * math.sqrt(tally.rows)
            value = (value + 1) * tally.largest
        else:
            return None
        value *= tally.unit
        return Bound("external" if eps is None else "quantile", float(value), expert)
