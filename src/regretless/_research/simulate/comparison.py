"""Several continuous-time learners on the same gains, generated or observed."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._learners import registry
from regretless._learners.continuous import ContinuousLearner, running
from regretless._pages.result import Result
from regretless._pages.text import counted
from regretless._research.simulate.correlation import CorrelationLike
from regretless._research.simulate.simulation import Simulation, observe, simulate, uneven_times
from regretless._research.simulate.summary import Summary
from regretless._types import Floats, Progress
from regretless._validation import boolean, count, numbers, positive

_GAINS = {"prices": "log returns", "levels": "changes", "gains": "gains"}


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """Each learner's regrets and bounds on the same gains, which ``description`` describes."""

    description: str
    experts: int
    _summaries: dict[str, Summary] = field(repr=False)

    @property
    def learners(self) -> dict[str, dict[str, Any]]:
        """Each learner's figures at the last time, by name."""
        return {name: copy.deepcopy(each.figures) for name, each in self._summaries.items()}

    def to_dict(self) -> dict[str, Any]:
        """What ``regretless simulate --json`` prints."""
        return {"experts": self.experts, "learners": self.learners}

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._research.simulate.report import page

        return page(self.description, self._summaries, source, notes)


def compare_simulated(
    experts: int = 10,
    learners: Sequence[str] | None = None,
    *,
    paths: int = 1000,
    steps: int = 1000,
    horizon: float = 1.0,
    uneven: bool = False,
    correlation: CorrelationLike = 0.0,
    drift: ArrayLike = 0.0,
    volatility: ArrayLike = 1.0,
    eps: float = 0.25,
    seed: int = 0,
    progress: Progress | None = None,
) -> Comparison:
    """Play several learners on the same Brownian gains, as ``regretless simulate`` does.

    Arguments that are not listed here are those of ``simulate``.

    Args:
        experts: How many experts.
        learners: Some of "hedge", "fixed-hedge", "quantile" and "independent"; all unless given.
        uneven: Draw the steps' lengths at random.
        volatility: One number, or one an expert. The learners take the largest.
    """
    experts, steps = count(experts, "experts"), count(steps, "steps")
    horizon, seed = positive(horizon, "horizon"), count(seed, "seed", least=0)
    times = uneven_times(steps, horizon, paths, seed) if boolean(uneven, "uneven") else None
    play = partial(
        simulate,
        paths=paths,
        steps=None if uneven else steps,
        horizon=None if uneven else horizon,
        times=times,
        correlation=correlation,
        drift=drift,
        volatility=volatility,
        eps=eps,
        seed=seed,
        keep_gains=False,
        progress=progress,
    )
    summaries = _play_each(learners, experts, _largest(volatility), horizon, play)
    description = (
        f"{counted(paths, 'generated path')} of {counted(experts, 'expert')}, in "
        f"{counted(steps, 'uneven step' if uneven else 'step')} to time {horizon:g}; correlation "
        f"{_shown(correlation)}, drift {_shown(drift)}, volatility {_shown(volatility)}."
    )
    return Comparison(description, experts, summaries)


def compare_observed(
    series: ArrayLike,
    learners: Sequence[str] | None = None,
    *,
    values: str = "prices",
    times: ArrayLike | None = None,
    volatility: ArrayLike | None = None,
    eps: float = 0.25,
) -> Comparison:
    """Play several learners on real series, as ``regretless simulate FILE`` does.

    Args:
        series: A table with a row for each time and a column for each expert.
        learners: As in ``compare_simulated``; all that apply unless given.
        values: What a gain is: the log return of "prices", the change of "levels", or with "gains"
            the cell itself.
        times: Each row's time, as numbers or as dates (counted in days). Else a row is one unit.
        volatility: A gain's standard deviation over one unit of time. Without it the learners'
            clock advances by each row's largest squared gain, and "fixed-hedge" is left out.
        eps: The quantile: 0.1 is the best tenth.

    >>> found = compare_observed([[10, 10], [11, 9], [12, 9]], ["hedge"])
    >>> round(found.learners["hedge"]["regret"]["mean"], 3)
    0.115
    """
    moves, elapsed = _increments(numbers(series, "series", ndim=2), values, times)
    if volatility is None:
        # In this time no expert varies faster than 1, and a step's weights use only earlier rows.
        scale = float(np.abs(moves[moves.any(axis=1)][:1]).max(initial=0)) or 1.0
        dt, horizon = np.abs(moves / scale).max(axis=1) ** 2, None
        clock = "the clock advances by each row's largest squared gain"
    else:
        scale, dt, horizon = _largest(volatility), np.diff(elapsed), float(elapsed[-1]) or None
        clock = f"volatility {scale:g} per {'row' if times is None else 'unit of time'}"
    steps, experts = moves.shape
    play = partial(observe, moves=moves, dt=dt, times=elapsed, eps=eps)
    description = (
        f"{_GAINS[values]} of {counted(experts, 'expert')} in {counted(steps, 'step')}; {clock}."
    )
    return Comparison(description, experts, _play_each(learners, experts, scale, horizon, play))


def _play_each(
    names: Sequence[str] | None,
    experts: int,
    volatility: float,
    horizon: float | None,
    play: Callable[[ContinuousLearner], Simulation],
) -> dict[str, Summary]:
    """Only one learner's paths are held at a time."""
    usual = [
        name for name, each in registry.CONTINUOUS.items() if horizon or not each.knows_horizon
    ]
    learners = {}
    for name in [names] if isinstance(names, str) else usual if names is None else names:
        if not (variant := registry.CONTINUOUS.get(name)):
            known = ", ".join(registry.CONTINUOUS)
            raise InputError(f"there is no learner {name!r}; choose from {known}")
        if name not in usual:
            raise InputError(
                f"{name} needs a known horizon: give a volatility (--volatility), and rising times"
            )
        learners[name] = registry.build(
            variant.learner,
            experts=experts,
            volatility=volatility,
            horizon=horizon if variant.knows_horizon else None,
            independent=variant.independent,
        )
    if not learners:
        raise InputError("learners must name at least one")
    return {name: Summary(play(learner)) for name, learner in learners.items()}


def _increments(cells: Floats, values: str, times: ArrayLike | None) -> tuple[Floats, Floats]:
    """Each step's gains, and the times from 0. A first row of plain gains takes no time."""
    if values not in _GAINS:
        raise InputError(f"values must be one of {', '.join(_GAINS)}, not {values!r}")
    if not cells.size or (len(cells) < 2 and values != "gains"):
        raise InputError(f"series has too few rows or columns of {values}: shape {cells.shape}")
    clock = np.arange(1.0, len(cells) + 1) if times is None else _days_or_numbers(times)
    if len(clock) != len(cells) or (np.diff(clock) < 0).any():
        raise InputError(
            f"times must hold one time for each of {len(cells):,} rows, and never fall"
        )
    if values == "gains":
        return cells, running(0.0, np.diff(clock, prepend=0.0 if times is None else clock[0]))
    if values == "prices" and (cells <= 0).any():
        raise InputError(f"series{np.argwhere(cells <= 0)[0].tolist()}: a price must be above 0")
    return np.diff(np.log(cells) if values == "prices" else cells, axis=0), clock - clock[0]


def _days_or_numbers(times: ArrayLike) -> Floats:
    given = np.asarray(times)
    if given.dtype.kind in "mM":
        given = (given - given.ravel()[:1]) / np.timedelta64(1, "D")
    return numbers(given, "times", ndim=1)


def _largest(volatility: ArrayLike) -> float:
    return positive(numbers(volatility, "volatility").max(initial=0), "volatility")


def _shown(setting: Any) -> str:
    if isinstance(setting, str):
        return setting
    if callable(setting) or np.ndim(setting) > 1:
        return "from a function" if callable(setting) else "from a matrix"
    return ",".join(f"{x:g}" for x in numbers(setting, "a setting").ravel())
