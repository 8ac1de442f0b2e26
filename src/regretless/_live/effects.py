"""Which features matter to a tuner's model, and how its choice moves with each.

Both are read off the model's forecasts for a seeded sample of the logged requests.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless._decisions.log import DecisionLog
from regretless._decisions.records import Request
from regretless._live.engine import Engine
from regretless._live.policies.contextual.policy import Contextual

_RECENT = 20_000  # requests that the sample is drawn from
_SHUFFLED, _AVERAGED = 256, 32  # requests in the sample, and those that a mean choice is over
_QUANTILES = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
_LEVELS = 8


class Effect(NamedTuple):
    """``importance`` is the outcome an ask is expected to lose if the feature is shuffled.

    ``choices`` has the mean choice when the feature is set to each of ``values``; on a ``Finite``,
    the most common. ``missing`` is the share of requests without the feature.
    """

    name: str
    kind: str | None
    importance: float
    missing: float
    values: list[Any]
    choices: list[float]


def effects(engine: Engine, log: DecisionLog) -> list[Effect]:
    """The most important first."""
    model, names, kinds = engine.policy, log.settings.features, engine.progress.kinds
    recent = [*(log.old.requests or ())[-_RECENT:], *log.requests[-_RECENT:]][-_RECENT:]
    if not (names and recent):
        return [Effect(*each, 0.0, 0.0, [], []) for each in zip(names, kinds, strict=True)]
    assert isinstance(model, Contextual)
    rng = np.random.default_rng(log.settings.seed)
    # Pacing gives up outcome on purpose, so importance is measured without it.
    sample = [recent[row]._replace(rate=None) for row in rng.integers(len(recent), size=_SHUFFLED)]
    paced = list(map(engine.paced, sample[:_AVERAGED]))
    known, rows = model.forecast(sample), np.arange(_SHUFFLED)
    actions = engine.scale.actions((known.lows + known.highs) / 2)[:, 0]
    found = []
    for k, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        shuffled = [sample[row].context[k] for row in rng.permutation(_SHUFFLED)]
        chosen = model.forecast(_with(sample, k, shuffled)).chosen
        lost = float((known.means[rows, chosen] - known.means[rows, known.chosen]).mean())
        seen = [each.context[k] for each in recent if each.context[k] is not None]
        values, choices = _typical(seen, kind), []
        for value in values:
            cells = model.forecast(_with(paced, k, [value] * _AVERAGED)).chosen
            usual = (
                actions[cells].mean() if engine.scale.axes else actions[np.bincount(cells).argmax()]
            )
            choices.append(float(usual))
        found.append(
            Effect(name, kind, max(0.0, lost), 1 - len(seen) / len(recent), values, choices)
        )
    return sorted(found, key=lambda each: -each.importance)


def _with(requests: Sequence[Request], k: int, values: Sequence[Any]) -> list[Request]:
    return [
        each._replace(context=(*each.context[:k], value, *each.context[k + 1 :]))
        for each, value in zip(requests, values, strict=True)
    ]


def _typical(seen: list[Any], kind: str | None) -> list[Any]:
    """The most common levels of text. Of numbers, all if they are few, and else some quantiles."""
    counts = Counter(seen)
    if kind == "text":
        return [level for level, _ in counts.most_common(_LEVELS)]
    if len(counts) <= _LEVELS:
        return sorted(counts)
    return sorted(set(np.quantile(seen, _QUANTILES, method="nearest").tolist()))
