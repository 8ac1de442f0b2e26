"""A continuous-time learner on simulated Brownian gains, or on an observed series."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._learners import registry
from regretless._learners.continuous import ContinuousLearner, running
from regretless._limits import MAX_MAGNITUDE, MAX_SIMULATED_NUMBERS
from regretless._pages.result import Result
from regretless._pages.text import counted
from regretless._regret.comparators import quantile_rank
from regretless._research.simulate.brownian import Motion, advance
from regretless._research.simulate.correlation import Correlation, CorrelationLike
from regretless._research.simulate.summary import Summary
from regretless._types import Floats, Progress
from regretless._validation import count, numbers, positive, within_limit

_STRIP = 250_000  # normals drawn at a time, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class Simulation(Result):
    """Paths at each of ``times``, and the learner's bounds there.

    ``reward``, ``regret`` and ``quantile_regret`` (against the ceil(eps n)-th best expert) are
    (paths, times). ``gains`` is (paths, times, experts), or None if it was not kept. ``unmet``
    lists the conditions of the proof that these gains are not known to meet.
    """

    times: Floats
    gains: Floats | None
    reward: Floats
    regret: Floats
    quantile_regret: Floats
    bound: Floats
    quantile_bound: Floats
    eps: float
    unmet: tuple[str, ...]
    _learner: str

    @property
    def proved(self) -> bool:
        """Whether the bounds are proved for these gains, in the limit of small steps."""
        return not self.unmet

    def to_dict(self) -> dict[str, Any]:
        """The figures at the last time, as ``regretless simulate --json`` gives each learner's."""
        return {
            "paths": len(self.reward),
            "steps": len(self.times) - 1,
            "time": float(self.times[-1] - self.times[0]),
            "reward": float(self.reward[:, -1].mean()),
            "regret": _figures(self.regret, self.bound),
            "quantile_regret": {
                "eps": self.eps,
                **_figures(self.quantile_regret, self.quantile_bound),
            },
            "proved": self.proved,
            "unmet": list(self.unmet),
        }

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._research.simulate.report import page

        size = f"{counted(len(self.reward), 'path')} of {counted(len(self.times) - 1, 'step')}."
        return page(size, {self._learner: Summary(self)}, source, notes)


def _figures(regret: Floats, bound: Floats) -> dict[str, float]:
    excess = (regret - bound).max(axis=1)
    return {
        "mean": float(regret[:, -1].mean()),
        "worst": float(regret[:, -1].max()),
        "bound": float(bound[-1]),
        "paths_ever_above": int((excess > 0).sum()),
        "largest_excess": max(float(excess.max()), 0.0),
    }


def simulate(
    learner: ContinuousLearner,
    *,
    paths: int = 1000,
    steps: int | None = None,
    horizon: float | None = None,
    times: ArrayLike | None = None,
    correlation: CorrelationLike = 0.0,
    drift: ArrayLike = 0.0,
    volatility: ArrayLike | None = None,
    eps: float = 0.1,
    seed: int = 0,
    keep_gains: bool = True,
    progress: Progress | None = None,
) -> Simulation:
    """Play a new ``learner`` on each path of dG_i = drift_i dt + volatility_i <w_i(t), dB>.

    Args:
        learner: A new ``ContinuousHedge`` or ``ContinuousQuantile``. It is left as it was, and the
            gains do not depend on its rule.
        paths: How many paths.
        steps: How many equal time steps; 1,000 unless given.
        horizon: The last time; the learner's or 1, unless given.
        times: In place of those two, times that start at 0 and never fall.
        correlation: <w_i, w_j>. One number for every pair; a matrix; "wave", which is
            sin(pi t / horizon)^2 for every pair; "leader", where the leader moves against all the
            others; or a function of the time and the (paths, experts) gains that returns one
            matrix, or one a path.
        drift: The mean gain per unit of time: one number, or one an expert.
        volatility: Its standard deviation, likewise; the learner's unless given.
        eps: The quantile of ``quantile_regret``: 0.1 is the best tenth.
        seed: The same seed gives the same gains.
        keep_gains: Whether the result holds every gain, which takes most of its memory.
        progress: Called with the number of steps done since its last call.

    >>> from regretless import ContinuousHedge
    >>> result = simulate(ContinuousHedge(5), paths=200, steps=100, correlation="leader")
    >>> result.gains.shape, result.proved, bool(result.regret[:, -1].max() < result.bound[-1])
    ((200, 101, 5), True, True)
    """
    _check_new(learner)
    n, unit = learner.space.n, learner._volatility
    paths, rank = count(paths, "paths"), quantile_rank(eps, n)
    # Three results and a temporary for each path and time; the clocks; a few states for each path.
    per_time = paths * (4 + n * bool(keep_gains)) + 8
    states = paths * n * (6 + 5 * n * callable(correlation))
    grid = _grid(times, steps, horizon, getattr(learner, "_horizon", None), per_time, states)
    joint = Correlation(correlation, n, grid)
    drifts = _per_expert(drift, "drift", n, unit)
    spreads = _per_expert(unit if volatility is None else volatility, "volatility", n, unit)
    if (spreads < 0).any():
        raise InputError("volatility must not be negative")
    rng = np.random.default_rng(count(seed, "seed", least=0))

    reward, best, ranked = (np.zeros((len(grid), paths)) for _ in range(3))
    kept = np.zeros((len(grid), paths, n)) if keep_gains else None
    gains, regrets = np.zeros((paths, n)), np.zeros((paths, n))
    lengths, clock = np.diff(grid), learner._clock(grid)
    stride = 1 if joint.function else max(1, _STRIP // (paths * n))
    for start in range(0, len(lengths), stride):
        stop = min(start + stride, len(lengths))
        now, after = slice(start, stop), slice(start + 1, stop + 1)
        noise = rng.standard_normal((stop - start, paths, n))
        block = joint.mix(noise, float(grid[start]), gains * unit)
        motion = Motion(joint.kind, joint.common[now], lengths[now], drifts, spreads)
        earned = advance(motion, learner._rule, clock[now], block, gains, regrets)
        reward[start : stop + 1] = running(reward[start], earned * unit)
        block *= unit
        if kept is not None:
            kept[after] = block
        best[after], ranked[after] = _best_and_ranked(block, rank)
        if progress:
            progress(stop - start)
    best -= reward
    ranked -= reward
    return Simulation(
        grid,
        None if kept is None else kept.transpose(1, 0, 2),
        reward.T,
        best.T,
        ranked.T,
        learner._bounds(grid, None),
        learner._bounds(grid, eps),
        eps,
        _unmet(learner, joint, drifts, spreads),
        _name(learner),
    )


def observe(
    learner: ContinuousLearner, moves: Floats, dt: Floats, times: Floats, eps: float
) -> Simulation:
    """One observed path. ``dt`` drives the learner's clock, and ``times`` only label the rows."""
    _check_new(learner)
    series = copy.deepcopy(learner).replay(moves, dt)
    ranked = _best_and_ranked(series.gains, quantile_rank(eps, learner.space.n))[1]
    return Simulation(
        times,
        series.gains[None],
        series.reward[None],
        series.regret[None],
        (ranked - series.reward)[None],
        series.bound,
        learner._bounds(series.times, eps),
        eps,
        ("observed gains need not be Brownian",),
        _name(learner),
    )


def uneven_times(steps: int, horizon: float, paths: int, seed: int) -> Floats:
    """Times from 0 to ``horizon``, those between drawn uniformly, apart from the gains' stream."""
    _check_size((steps + 1) * (4 * count(paths, "paths") + 8))
    inner = np.random.default_rng([seed, 1]).uniform(0, horizon, steps - 1)
    return np.concatenate([[0], np.sort(inner), [horizon]])


def _name(learner: ContinuousLearner) -> str:
    """Which of the registry's variants it is."""
    options = getattr(learner, "_horizon", None) is not None, learner._needs_independence
    return next(
        name
        for name, each in registry.CONTINUOUS.items()
        if isinstance(learner, registry.learner_class(each.learner))
        and options == (each.knows_horizon, each.independent)
    )


def _check_size(held: int) -> None:
    advice = "Ask for fewer paths, steps or experts."
    within_limit(held, MAX_SIMULATED_NUMBERS, "numbers to hold", advice)


def _check_new(learner: ContinuousLearner) -> None:
    if not isinstance(learner, ContinuousLearner):
        raise TypeError(f"expected a ContinuousHedge or a ContinuousQuantile, not {learner!r}")
    if learner.time or learner.regrets.any():
        raise InputError("every path starts at time 0, so the learner must be a new one")


def _best_and_ranked(gains: Floats, rank: int) -> tuple[Floats, Floats]:
    ordered = np.sort(gains, axis=-1)  # vectorised, and so quicker than a partition
    return ordered[..., -1], ordered[..., -rank]


def _grid(
    times: ArrayLike | None,
    steps: int | None,
    horizon: float | None,
    usual_horizon: float | None,
    per_time: int,
    states: int,
) -> Floats:
    """The times, unless the numbers to hold (``per_time`` each, and ``states``) are too many."""

    def fits(points: int) -> int:
        _check_size(points * per_time + states)
        return points

    if times is None:
        end = (usual_horizon or 1.0) if horizon is None else positive(horizon, "horizon")
        return np.linspace(0, end, fits(count(1000 if steps is None else steps, "steps") + 1))
    if steps is not None or horizon is not None:
        raise InputError("give either times, or steps and a horizon")
    grid = numbers(times, "times", ndim=1)
    if fits(len(grid)) < 2 or grid[0] != 0 or grid[-1] <= 0 or (np.diff(grid) < 0).any():
        raise InputError("times must start at 0, never fall, and end above 0")
    return grid


def _per_expert(values: ArrayLike, name: str, experts: int, unit: float) -> Floats:
    """One value an expert, in units of the learner's volatility."""
    given = numbers(values, name)
    if given.shape not in ((), (experts,)):
        raise InputError(f"{name} must be one number or {experts:,}, but has shape {given.shape}")
    if np.abs(given).max() > MAX_MAGNITUDE * unit:
        raise InputError(f"{name} is more than {MAX_MAGNITUDE:g} times the learner's volatility")
    return np.full(experts, given / unit)


def _unmet(
    learner: ContinuousLearner, joint: Correlation, drifts: Floats, spreads: Floats
) -> tuple[str, ...]:
    strict = learner._needs_independence
    broken = {
        "the gains have drift": drifts.any(),
        "an expert's volatility is above the learner's": (spreads > 1).any(),
        "an expert's volatility is below the learner's": strict and (spreads < 1).any(),
        "the experts are not known to be independent": strict and not joint.independent,
    }
    return tuple(reason for reason, holds in broken.items() if holds)
