"""The settings of a mix, checked once however many series use them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.engine import LEARNERS, Engine
from regretless._forecast.mixing.losses import Loss
from regretless._limits import MAX_QUANTILES
from regretless._validation import boolean, count, number, within_limit


class Options(NamedTuple):
    """What decides the forecasts. ``levels`` is empty if no quantiles are wanted."""

    loss: Loss
    learner: str
    gradient: bool
    screen: bool
    delay: int
    levels: tuple[float, ...]
    low: float
    high: float

    @classmethod
    def checked(
        cls,
        loss: Loss,
        learner: str,
        gradient: bool,
        screen: bool,
        delay: int,
        quantiles: Any,
        low: float | None,
        high: float | None,
    ) -> Options:
        if not isinstance(learner, str) or learner not in LEARNERS:
            raise InputError(f"learner must be one of {', '.join(LEARNERS)}, not {learner!r}")
        flags = boolean(gradient, "gradient"), boolean(screen, "screen")
        levels = () if quantiles is None else _levels(quantiles, loss)
        if not levels and (low is not None or high is not None):
            raise InputError("low and high bound the quantiles, and none are asked for")
        least = -math.inf if low is None else number(low, "low")
        most = math.inf if high is None else number(high, "high")
        if least >= most:
            raise InputError(f"low ({least:g}) must be below high ({most:g})")
        return cls(loss, learner, *flags, count(delay, "delay", least=0), levels, least, most)

    def engine(self, experts: int) -> Engine:
        engine = Engine(experts, self.loss, self.learner, self.gradient, self.screen)
        if self.levels:
            from regretless._forecast.mixing.quantile_rule import QuantileRule

            engine.rule = QuantileRule.start(np.array(self.levels), experts, self.low, self.high)
        return engine


def _levels(quantiles: Any, loss: Loss) -> tuple[float, ...]:
    if isinstance(quantiles, str) or not isinstance(quantiles, Iterable):
        raise InputError(f"quantiles must be a list such as [0.1, 0.5, 0.9], not {quantiles!r}")
    levels = tuple(number(level, "a quantile's level") for level in quantiles)
    within_limit(len(levels), MAX_QUANTILES, "quantiles")
    for level in levels:
        if not 0 < level < 1:
            raise InputError(f"a quantile's level must lie strictly between 0 and 1, not {level:g}")
    if not levels or (np.diff(levels) <= 0).any():
        raise InputError(f"quantiles must be one or more levels that ascend, not {list(levels)}")
    if loss.name == "pinball":
        raise InputError("give quantiles, or the pinball loss at one quantile, but not both")
    if loss.of_probabilities or not loss.needs_outcomes:
        raise InputError(f"quantiles are for forecasts of amounts, not for loss {loss.name!r}")
    return levels
