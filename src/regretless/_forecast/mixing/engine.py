"""A mixing learner's state, and the one call that moves it on."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing import blending, rules, screening, wild
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.packing import pack
from regretless._forecast.mixing.rows import LEARNER, SCREEN, SETTINGS, Sheet
from regretless._forecast.mixing.scoring import WORST_SURPRISE
from regretless._kernels.expert_weights import ERFI, HEDGE, QUANTILE
from regretless._kernels.turns import in_turns
from regretless._learners.base import Bound
from regretless._learners.quantile import quantile_constant
from regretless._limits import MAX_MAGNITUDE, MAX_SWAP_ACTIONS
from regretless._regret.comparators import quantile_rank
from regretless._types import Floats, Ints
from regretless._validation import within_limit

if TYPE_CHECKING:
    from regretless._forecast.mixing.quantile_rule import QuantileRule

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
_SAVED = "experts loss learner gradient members state screen found forgotten rule"


class Engine:
    """What ``mix`` and ``Mixer`` share: a screen, and a learner behind it.

    ``found`` holds the wild cells, and ``forgotten`` how many rows a restart threw away. The
    ``rule`` makes quantiles, if any are wanted.
    """

    rule: QuantileRule | None = None

    def __init__(
        self, experts: int, loss: Loss, learner: str, gradient: bool, screen: bool
    ) -> None:
        if learner == "swap":
            within_limit(experts, MAX_SWAP_ACTIONS, "experts", "Choose a learner other than swap.")
        self.experts, self.loss, self.learner, self.gradient = experts, loss, learner, gradient
        self.members = 0 if learner in _RULES else 1 if learner == "mlpol" else 2
        if learner == "default" and self._fitted:
            self.members = 4
        self.found: wild.Found = {}
        self.forgotten = 0
        self._lay_out(screen and loss.name != "brier")  # under which no row can weigh much

    def _lay_out(self, screened: bool) -> None:
        """Make the memory, with the state before any row."""
        n, loss, code = self.experts, self.loss, self.members or _RULES[self.learner]
        own = (
            blending.shapes(n, self.members, self._fitted)
            if self.members
            else rules.shapes(code, n)
        )
        # The log loss's tangent can be far steeper than the loss. The bounds need it whole.
        whole = not screened or self.learner in ("hedge", "quantile")
        widest = math.inf if whole or loss.name != "log" else WORST_SURPRISE
        allowed = (0, 1) if loss.of_probabilities else (-MAX_MAGNITUDE, MAX_MAGNITUDE)
        settings = [*loss.code, self.gradient, widest, code, screened, *allowed]
        shapes = (len(settings) + screening.FACTS,), *screening.shapes(n * screened), *own
        self.memory, arrays = pack(shapes, flags=(SCREEN + 1,))
        arrays[SETTINGS][: len(settings)] = settings
        self.screen = screening.Screen(*arrays[SCREEN : SCREEN + 3]) if screened else None
        kind = blending.BlendState if self.members else rules.RuleState
        self.state = kind(*arrays[LEARNER : LEARNER + len(kind._fields)])
        self._start()

    def _start(self) -> None:
        if isinstance(self.state, blending.BlendState):
            blending.start(self.state, self.experts)
        else:
            rules.start(self.state, _RULES[self.learner], self.experts)

    def __getstate__(self) -> dict[str, Any]:
        """The arrays by name, so that what is saved does not depend on the memory's layout."""
        return {name: getattr(self, name) for name in _SAVED.split()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._lay_out(saved["screen"] is not None)
        given = *saved["state"], *(saved["screen"] or ())
        for own, array in zip((*self.state, *(self.screen or ())), given, strict=True):
            own[...] = array

    def widened(self, experts: int) -> Engine:
        """This engine with more experts, who have slept until now. It shares no array with it."""
        wider = Engine(experts, self.loss, self.learner, self.gradient, self.screen is not None)
        if wider.members != self.members:
            raise InputError(f"the experts now number more than {MOST_FITTED}; start a new state")
        if wider.screen is not None:
            wider.screen.early[:] = np.nan
        given = *self.state, *(self.screen or ())
        for own, array in zip((*wider.state, *(wider.screen or ())), given, strict=True):
            own[tuple(map(slice, array.shape))] = array
        if experts > self.experts:
            if isinstance(wider.state, blending.BlendState):
                blending.welcome(wider.state, self.experts)
            else:
                rules.welcome(wider.state, _RULES[self.learner], self.experts)
        if self.rule is not None:
            wider.rule = self.rule.widened(experts)
        return wider

    @property
    def _fitted(self) -> int:
        return self.experts if self.loss.needs_outcomes and self.experts <= MOST_FITTED else 0

    @property
    def kernel(self) -> Callable[[Floats, Floats, Floats, Ints, bool], float]:
        """The compiled steps, for ``run`` and for a ``Mixer``'s single ones."""
        return blending.blend if self.members else rules.follow

    def sheet(self, forecasts: Floats, most_open: int, cells: Floats | None = None) -> Sheet:
        """These forecasts and the experts' own quantiles, with room for the rest of their rows."""
        width, more = self.experts + blending.EXTRAS if self.members else 0, None
        if self.rule is not None:
            cells = np.empty((*forecasts.shape, 0)) if cells is None else cells
            more = self.rule.blank(cells, most_open)
        return Sheet.blank(forecasts, most_open, (self.members + 1, width), more)

    def run(self, sheet: Sheet, steps: Ints, first: int = 0) -> None:
        """Take the steps of ``rows.py``. The rows are numbered from ``first``."""
        forget, shown = 0, sheet.rows.forecasts
        if self.screen is not None:
            forget = self._sift(sheet, steps, first)
            if np.count_nonzero(sheet.rows.aside):
                shown = np.where(sheet.rows.aside, np.nan, shown)
        if forget:
            self._teach(sheet, shown, steps[:forget])
            for array in self.state:
                array[...] = 0
            self._start()
            self.forgotten = first + ~int(steps[forget - 1]) + 1
        self._teach(sheet, shown, steps[forget:])
        if self.rule is not None and sheet.quantile_rows is not None:
            self.rule.run(sheet.rows, shown, sheet.quantile_rows, steps)

    def _sift(self, sheet: Sheet, steps: Ints, first: int) -> int:
        """Screen the steps, and return how many of them the learner must forget."""
        findings, done, forget = screening.room_for_findings(self.experts), 0, 0
        while done < len(steps):
            _, part = next(in_turns(steps[done:], self.experts))
            taken, spoilt = screening.sift(
                self.memory, sheet.block, sheet.rows.forecasts, part, first, findings
            )
            wild.record(self.found, findings)
            forget, done = done + spoilt if spoilt else forget, done + taken
        return forget

    def _teach(self, sheet: Sheet, shown: Floats, steps: Ints) -> None:
        for _, part in in_turns(steps, self._work):
            self.kernel(self.memory, sheet.block, shown, part, False)

    @property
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
