"""A ledger with its policy, which is shown every event and says what to draw from."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from regretless._core.piecewise import Piecewise
from regretless._decisions.log import DecisionLog
from regretless._decisions.records import (
    FORGOTTEN,
    Ask,
    Distribution,
    Limits,
    OldLog,
    Outcome,
    Request,
    whole,
)
from regretless._decisions.scale import Scale
from regretless._decisions.settings import TunerSettings
from regretless._live import standby
from regretless._live.ledger import VERSION, Ledger, digest_of_log
from regretless._live.policies.protocol import Observation, Policy, Revealed
from regretless._live.policies.thompson.curve import Curve, curve
from regretless._live.policies.thompson.policy import Thompson
from regretless._storage.state import dumps
from regretless._types import Action

if TYPE_CHECKING:
    from regretless._learners.base import Bound
    from regretless._live.policies.contextual.policy import Contextual

_CHORDS = 128  # a line is curved on a log scale, and is followed by this many straight pieces


def policy_for(settings: TunerSettings) -> Policy:
    """The other policies import SciPy, which would add a quarter to the time of a command."""
    if settings.mode == "default" and not settings.contextual:
        return Thompson(settings.space)
    from regretless._live.policies.modes import new_policy

    return new_policy(settings)


class Engine(Ledger):
    policy: Policy

    def warm(self, log: OldLog) -> bool:
        """Learn an old log, and say whether it was new."""
        self.settings.check_value(float(log.values.min()))
        self.settings.check_value(float(log.values.max()))
        if self.settings.mode != "default":
            self.policy.warm(log.points, log.values)  # which refuses, and says why
        self.kinds(log.requests or ())
        if digest_of_log(log) in self.progress.old_logs:
            return False
        self.storage.append(log)
        self.apply(log)
        return True

    def recommend(self, request: Request | None = None) -> Action:
        return self.scale.shown(self.scale.action(tuple(self.policy.recommend(request).tolist())))

    def bound(self) -> Bound | None:
        progress = self.progress
        return self.policy.bound() if progress.proved and progress.told == progress.asks else None

    def log(self) -> DecisionLog:
        return DecisionLog.of(self.settings, self.storage.events())

    def curve(self, log: DecisionLog, request: Request | None) -> Curve:
        """What the default's model makes of the outcomes. For another mode, it reads the log."""
        model = self.policy if self.settings.mode == "default" else self._relearnt(log)
        if isinstance(model, Thompson):
            return curve(model.latest(), self.policy.recommend())
        contextual = cast("Contextual", model)
        lows, highs, means, errors, chosen = contextual.forecast([request or Request()])
        return Curve(lows, highs, means[0], errors[0], int(chosen[0]), *contextual.findings())

    def learnt(self) -> dict[str, Any]:
        state = vars(self.policy.state)
        learnt = {"version": self.version, "progress": vars(self.progress), "policy": state}
        return learnt | {"account": vars(self.budget.account)} if self.budget else learnt

    def resume(self, learnt: dict[str, Any]) -> None:
        """Another version's policy is replaced by one that learns the remembered rows as a log."""
        super().resume(learnt)
        if learnt["version"] == self.version:
            self.policy.state = type(self.policy.state)(**learnt["policy"])
        else:
            self.policy = self._relearnt(self.log())

    def accepts(self, version: str) -> bool:
        return version == self.version

    def snapshot(self) -> bytes:
        learnt = self.learnt()
        if isinstance(self.policy, Thompson):
            standby.add_distribution(learnt, self.policy.distribution)
        return dumps(learnt)

    def restore(self, snapshot: bytes | None) -> None:
        self.policy = policy_for(self.settings)
        self.version = f"{VERSION}.{self.policy.version}"
        self.snapshot_every = self.policy.snapshot_every
        super().restore(snapshot)

    def _distribution(self, limits: Limits | None, request: Request | None) -> Distribution:
        return self.policy.distribution(limits, request)

    def _asked(self, ask: Ask) -> None:
        self.policy.asked(ask)

    def _settled(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> None:
        if outcome.value is None:
            self.policy.failed(ask)
            return
        seen = self._seen(ask, outcome)
        if earlier is None:
            self.policy.learn(ask, seen)
        elif (old := self._seen(ask, earlier._replace(line=None))) != seen:
            # Memory keeps no more of a settled ask than this, so no policy gets more.
            self.policy.correct(Ask(*ask[:4], FORGOTTEN, request=ask.request), old, seen)

    def _warmed(self, log: OldLog) -> None:
        self.policy.warm(log.points, self._sign * log.values, *log[2:])

    def _relearnt(self, log: DecisionLog) -> Policy:
        from regretless._live.policies.modes import default_policy

        policy, old = default_policy(self.settings, self.progress.asks), log.old
        points = np.concatenate([old.points, self.scale.points(log.used)])
        if len(points):
            losses = self._sign * np.concatenate([old.values, log.values])
            requests = None if old.requests is None else [*old.requests, *log.requests]
            units = (
                None if old.units is None or log.units is None else np.append(old.units, log.units)
            )
            policy.warm(points, losses, requests, units)
        return policy

    def _seen(self, ask: Ask, outcome: Outcome) -> Observation:
        _, _, value, used, line, units = outcome
        assert value is not None
        loss, point = self._sign * value, ask.point
        if used is not None:
            point = tuple(self.scale.points(np.array([used]))[0].tolist())
        if line is None:
            return whole(Observation, (point, loss, None, units))
        revealed = _reveal(self.scale, point[0], loss, line.low, line.high, self._sign * line.slope)
        return Observation(point, loss, revealed)


def _reveal(
    scale: Scale, at: float, loss: float, low: float, high: float, slope: float
) -> Revealed:
    """A loss that is ``loss`` at the point ``at`` and has ``slope`` between two actions."""
    (first, last, span), x = scale.axes[0], scale.along(0, at)
    start, stop = scale.points(np.array([[max(low, first)], [min(high, last)]]))[:, 0].tolist()
    start, stop = min(start, at), max(stop, at)
    if not (scale.log_scale and slope and stop - start > 1e-9):
        rise = 0.0 if scale.log_scale else slope * span
        return Revealed(start, stop, Piecewise([], [loss - rise * at], [rise]))
    knots = np.union1d(np.linspace(start, stop, _CHORDS + 1), [at])
    losses = loss + slope * (scale.actions(knots[:, None])[:, 0] - x)
    rises = np.diff(losses) / np.diff(knots)
    return Revealed(start, stop, Piecewise(knots[1:-1], losses[:-1] - rises * knots[:-1], rises))
