"""An Optuna sampler on ``Tuner``. docs/optuna.md describes it."""

from __future__ import annotations

import math
import os
import threading
from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np

try:
    from optuna import Study
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "RegretlessSampler needs Optuna: pip install 'regretless[optuna]'", name="optuna"
    ) from error
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from regretless._core.spaces import Box, Finite, Interval
from regretless._decisions.seeds import own_seed
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError
from regretless._live.draws import Draws
from regretless._live.policies.modes import new_policy
from regretless._validation import count
from regretless.integrations._axes import Category, Number

__all__ = ["RegretlessSampler"]

_JOINT = 3  # the most parameters that a tuner takes
_LEARNT = (TrialState.COMPLETE, TrialState.PRUNED)
_RERANK_GROWTH = 1.2  # so each trial is learnt about six times, however long the study

Parameters = tuple[tuple[str, BaseDistribution], ...]
Standing = tuple[float, float]


class RegretlessSampler(BaseSampler):
    """Suggests each trial's parameters with ``Tuner``, from the ranks of the finished trials.

    The numeric parameters that all complete trials share go three to a tuner, in the order of
    their suggestion. Every other parameter has a tuner of its own, which learns from the trials
    that used it. Pruned trials rank below complete ones, and those that break a constraint last.
    Failed trials are ignored.

    >>> import optuna
    >>> study = optuna.create_study(sampler=RegretlessSampler(seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_float("x", 0, 10) - 3), n_trials=60)
    >>> round(study.best_params["x"])
    3
    """

    def __init__(self, seed: int | None = None) -> None:
        self._seed = None if seed is None else count(seed, "seed", least=0)
        self._history = _History(None)
        self._reseeded_in: int | None = None
        self._lock = threading.Lock()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        if len(study.directions) > 1:
            raise InputError(
                f"RegretlessSampler takes one objective, but this study has {len(study.directions)}"
            )
        with self._lock:
            # HyperbandPruner passes a subclass that shows only this trial's bracket. Like Optuna's
            # TPE, we learn from the whole study.
            trials = Study.get_trials(study, deepcopy=False)
            # Names can repeat across storages, so the first trial's start helps to tell them apart.
            identity = study.study_name, study.direction, [t.datetime_start for t in trials[:1]]
            if identity != self._history.identity:
                self._history = _History(identity)
            self._history.extend(trials, study.direction == StudyDirection.MAXIMIZE)
            return dict(self._history.shared or {})

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        parameters, values = tuple(search_space.items()), {}
        for start in range(0, len(parameters), _JOINT):
            values.update(self._suggest(parameters[start : start + _JOINT], trial))
        return values

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._suggest(((param_name, param_distribution),), trial)[param_name]

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        # Optuna may put off its own call, or skip it if every parameter is fixed.
        self.infer_relative_search_space(study, trial)

    def reseed_rng(self) -> None:
        """Make this copy differ from others. Threads share one, so once a process is enough."""
        with self._lock:
            if self._reseeded_in != os.getpid():
                self._seed, self._reseeded_in = None, os.getpid()
                self._history.groups.clear()

    def _suggest(self, parameters: Parameters, trial: FrozenTrial) -> dict[str, Any]:
        with self._lock:
            groups, key = self._history.groups, ascii(parameters)  # choices may be unhashable
            if key not in groups:
                words = [own_seed(self._seed), *ascii([name for name, _ in parameters]).encode()]
                seed = int(np.random.SeedSequence(words).generate_state(1, np.uint64)[0])
                groups[key] = _Group(parameters, seed)
            return groups[key].suggest(self._history.scored, trial.number)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {**vars(self), "_lock": None, "_reseeded_in": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
        if not all(hasattr(group, "_policy") for group in self._history.groups.values()):
            self._history = _History(None)  # the first release's; the study has all that it knew


class _History:
    """A study's finished trials, each scored by its rank, and the tuners that learn from them."""

    def __init__(self, identity: object) -> None:
        self.identity = identity
        self.shared: dict[str, BaseDistribution] | None = None
        self.scored: list[tuple[dict[str, Any], float]] = []
        self.groups: dict[str, _Group] = {}
        self._standings: dict[int, tuple[dict[str, Any], Standing]] = {}
        self._ranked: list[Standing] = []

    def extend(self, trials: list[FrozenTrial], maximize: bool) -> None:
        new = [t for t in trials if t.number not in self._standings and t.state in _LEARNT]
        for trial in new:
            self._standings[trial.number] = trial.params, _standing(trial, maximize)
            if trial.state == TrialState.COMPLETE:
                self._share(trial.distributions)
        unscored = [self._standings[trial.number] for trial in new]
        # Ranks among a growing list would look like drift, so the list is fixed between restarts.
        if len(self._standings) > _RERANK_GROWTH * len(self._ranked):
            unscored = list(self._standings.values())
            self._ranked = sorted(standing for _, standing in unscored)
            self.scored, self.groups = [], {}
        self.scored += [(params, self._score(standing)) for params, standing in unscored]

    def _share(self, distributions: dict[str, BaseDistribution]) -> None:
        self.shared = {
            name: each
            for name, each in (distributions if self.shared is None else self.shared).items()
            if distributions.get(name) == each
            and not (isinstance(each, CategoricalDistribution) or each.single())
        }

    def _score(self, standing: Standing) -> float:
        """The log of the share of trials that did better, which tells the best few apart."""
        rank = (bisect_left(self._ranked, standing) + bisect_right(self._ranked, standing)) / 2
        return math.log((rank + 0.5) / (len(self._ranked) + 1))


def _standing(trial: FrozenTrial, maximize: bool) -> Standing:
    """Lower is better: complete trials by value, pruned ones by step, infeasible by violation."""
    constraints = getattr(trial, "constraints", {})  # trials have them from Optuna 5 on
    if violation := sum(max(each, 0.0) for each in constraints.values()):
        return math.inf, violation
    stage, value = -math.inf, trial.value
    if trial.state == TrialState.PRUNED:
        step = trial.last_step
        stage, value = (1.0, None) if step is None else (-step, trial.intermediate_values[step])
    if value is None or math.isnan(value):
        return stage, math.inf
    return stage, -value if maximize else value


class _Group:
    """One tuner, and the parameters that it chooses."""

    def __init__(self, parameters: Parameters, seed: int) -> None:
        name, first = parameters[0]
        self._axes: dict[str, Number | Category]
        space: Finite | Interval | Box
        if isinstance(first, CategoricalDistribution):
            self._axes, space = {name: Category(first)}, Finite(len(first.choices))
        else:
            self._axes = {name: Number(each) for name, each in parameters}
            n = len(parameters)
            space = Interval(0, 1) if n == 1 else Box([0] * n, [1] * n)
        settings = TunerSettings(space, maximize=False, seed=seed)
        self._policy, self._draws = new_policy(settings), Draws(settings)
        self._learnt = 0

    def suggest(self, scored: list[tuple[dict[str, Any], float]], number: int) -> dict[str, Any]:
        """The trial's ``number`` picks the draw, so workers and resumed runs never share one."""
        # A trial may have been fixed by the user or run elsewhere, so the tuner learns from what
        # the study recorded, not from its own asks.
        points, scores = [], []
        for params, score in scored[self._learnt :]:
            if self._axes.keys() <= params.keys():
                point = [axis.place(params[name]) for name, axis in self._axes.items()]
                if None not in point:
                    points.append(point)
                    scores.append(score)
        if points:
            self._policy.warm(np.array(points, float), np.array(scores))
        self._learnt = len(scored)
        ask = self._draws.draw(number, self._policy.distribution())
        places = zip(self._axes.items(), ask.action, strict=True)
        return {name: axis.value(place) for (name, axis), place in places}
