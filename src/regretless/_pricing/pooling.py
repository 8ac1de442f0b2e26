"""What each product's own rows say of its elasticity, and what the other products add."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regretless._types import Floats

# Before any data: an elasticity near -2, and no known link with the share that cost takes.
_MEAN, _PRECISION = np.array([-2.0, 0.0]), np.diag([1.5**-2, 4.0**-2])
_SPREADS = np.geomspace(0.3, 6, 24)
_SPREAD_DEVIANCE = (np.log(_SPREADS) / 0.5) ** 2
_DRIFTS = np.array([0.0, 0.15, 0.3, 0.6, 1.2])  # of an elasticity, from one stretch to the next
_CLEAR_DRIFT = 4.0  # the fall in deviance that a drift must bring


class Evidence(NamedTuple):
    """A Gaussian likelihood for each elasticity: ``score / precision`` is its peak."""

    score: Floats
    precision: Floats


class Belief(NamedTuple):
    """Each elasticity's mean and variance; and the error that all share, as a deviation."""

    mean: Floats
    variance: Floats
    shared: Floats


def pool(evidence: Evidence, scale: Floats, cost_share: Floats) -> Belief:
    """Elasticities over ``scale`` scatter about a line in ``cost_share``, fitted from them all."""
    score, precision = evidence.score * scale, evidence.precision * scale**2
    covariates = np.column_stack([np.ones(len(scale)), cost_share - cost_share.mean()])
    damping = 1 / (1 + precision * _SPREADS[:, None] ** 2)
    gram = (covariates.T * (precision * damping)[:, None]) @ covariates + _PRECISION
    pull = (score * damping) @ covariates + _PRECISION @ _MEAN
    lines = np.linalg.solve(gram, pull[..., None])[..., 0]
    deviance = (
        (score**2 / np.maximum(precision, 1e-12) * damping - np.log(damping)).sum(axis=1)
        - (lines * pull).sum(axis=1)
        + np.linalg.slogdet(gram)[1]
        + _SPREAD_DEVIANCE
    )
    chances = np.exp((deviance.min() - deviance) / 2)
    chances /= chances.sum()
    own = _SPREADS[:, None] ** 2 * damping
    means = damping * (lines @ covariates.T) + own * score
    shared = damping**2 * ((covariates @ np.linalg.inv(gram)) * covariates).sum(axis=2)
    mean = chances @ means
    variance = chances @ (own + (means - mean) ** 2)
    return Belief(mean * scale, variance * scale**2, np.sqrt(chances @ shared) * scale)


def follow(stretches: Evidence, prior: Belief) -> tuple[Evidence, Floats]:
    """Evidence on today's elasticities from that of each stretch of time, oldest first.

    Elasticities walk at random between stretches, by the step that predicts each stretch best
    from those before. Older evidence fades accordingly. Also returns how far each stretch's
    elasticities lay from today's.
    """
    steps = _DRIFTS[:, None] ** 2
    spread = prior.variance + steps * len(stretches.score) / 4
    score = precision = np.zeros((len(steps), stretches.score.shape[1]))
    deviance, filtered = _CLEAR_DRIFT * (_DRIFTS > 0), []

    def belief() -> tuple[Floats, Floats]:
        variance = 1 / (precision + 1 / spread)
        return (score + prior.mean / spread) * variance, variance

    for new_score, new_precision in zip(*stretches, strict=True):
        fading = 1 / (1 + precision * steps)
        score, precision = score * fading, precision * fading
        expected, variance = belief()
        surprise = (new_score - new_precision * expected) ** 2 / np.maximum(new_precision, 1e-12)
        widening = 1 + new_precision * variance
        deviance = deviance + (surprise / widening + np.log(widening)).sum(axis=1)
        score, precision = score + new_score, precision + new_precision
        filtered.append(belief())
    best = int(deviance.argmin())
    path, variances = np.array(filtered)[:, :, best].swapaxes(0, 1)
    for k in reversed(range(len(path) - 1)):
        path[k] += variances[k] / (variances[k] + steps[best]) * (path[k + 1] - path[k])
    return Evidence(score[best], precision[best]), path - path[-1]
