"""A mixing learner's state, and the one call that moves it on."""

from __future__ import annotations

import math

import numpy as np

from regretless._errors import InputError
from regretless._jobs.mixing.losses import Loss
from regretless._kernels import blending, mixing_rules
from regretless._kernels.expert_weights import ERFI, HEDGE, QUANTILE
from regretless._learners.base import Bound
from regretless._learners.quantile import quantile_constant
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._regret.comparators import quantile_rank
from regretless._types import Floats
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
    """What ``mix`` and ``Mixer`` share."""

    def __init__(self, experts: int, loss: Loss, learner: str, gradient: bool) -> None:
        if not isinstance(learner, str) or learner not in LEARNERS:
            raise InputError(f"learner must be one of {', '.join(LEARNERS)}, not {learner!r}")
        if not isinstance(gradient, bool | np.bool_):
            raise InputError(f"gradient must be True or False, not {gradient!r}")
        self.experts, self.loss, self.learner = experts, loss, learner
        self.gradient, self.members = bool(gradient), 0
        shapes: list[tuple[int, ...]]
        if learner in _RULES:
            pairs = experts if learner == "swap" else 0
            within_limit(pairs, MAX_SWAP_ACTIONS, "experts", "Choose a learner other than swap.")
            shapes = [(experts,), (mixing_rules.TALLIES,), (pairs, pairs), (pairs,), (pairs,), (4,)]
            self.state = tuple(map(np.zeros, shapes))
            self.state[0][:] = {"swap": 1 / experts, "fixed-share": -math.log(experts)}.get(
                learner, 0.0
            )
            return
        fitted = experts if loss.needs_outcomes and experts <= MOST_FITTED else 0
        self.members = 1 if learner == "mlpol" else 4 if fitted else 2
        line = (3, max(experts, self.members))
        shapes = [line, line, (blending.TALLIES,), (fitted, fitted, 2), (2, fitted), (2, fitted)]
        self.state = tuple(map(np.zeros, shapes))
        self.state[4][:] = 1 / experts

    def rows(
        self, forecasts: Floats, outcomes: Floats, elapsed: Floats, delay: int
    ) -> tuple[Floats, ...]:
        """These, then room for the learner's notes, the weights and the predictions."""
        width = self.experts + blending.EXTRAS if self.members else 0
        notes = np.zeros((min(delay + 1, len(forecasts)), self.members + 1, width))
        room = np.empty(forecasts.shape), np.empty(len(forecasts))
        return forecasts, outcomes, elapsed, notes, *room

    def run(self, rows: tuple[Floats, ...], first: int, last: int, delay: int) -> None:
        """Step t predicts row t, if there is one, and then learns row t - ``delay``."""
        job = self.state, (*self.loss.code, self.gradient), rows, (first, last, delay)
        if self.members:
            blending.blend(*job)
        else:
            mixing_rules.follow(_RULES[self.learner], *job)

    def bound(self, eps: float | None) -> Bound | None:
        """The bounds of docs/mix-method.md, for a run with no delay and nobody asleep."""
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
