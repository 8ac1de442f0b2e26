"""Weights with a normal prior of mean 0, given the information that the rows hold on them."""

from __future__ import annotations

from functools import cache

import numpy as np
from scipy.linalg import lapack

from regretless._live.policies.contextual import levels
from regretless._live.policies.contextual.posterior import DRAWS
from regretless._types import Floats


def prior_variance(squares: Floats, used: Floats, sizes: np.ndarray) -> Floats:
    """The prior variance that the evidence favours, less a margin for chance."""
    return np.asarray(squares / (used.clip(1e-9) * (1 + np.sqrt(2 / sizes))))


def root(information: Floats, priors: Floats) -> Floats:
    """A lower triangle R such that R.T @ R is the posterior covariance."""
    diagonal = information.diagonal() + 1 / priors
    # Information is summed in single precision, and rounding can leave it short of positive.
    for extra in (0.0, 1e-4, 1e-2, len(priors)):
        matrix = information.copy()
        matrix.flat[:: len(priors) + 1] = diagonal + extra * diagonal
        factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)  # LAPACK's order, so no copy
        if not failed:
            break
    return np.asarray(lapack.dtrtri(factor, overwrite_c=True)[0].T)


def log_odds(information: Floats, gradients: Floats, priors: Floats) -> float:
    """That some sets of weights are drawn from the prior, against their being 0."""
    priors = np.resize(priors, gradients.shape)
    roots = levels.roots(information, priors)
    fit = (np.einsum("kab,kb->ka", roots, gradients) ** 2).sum()
    return float(fit / 2 + np.log(np.einsum("kaa->ka", roots) / np.sqrt(priors)).sum())


@cache
def _table() -> Floats:
    # NumPy promises that this generator's stream never changes.
    half = np.random.RandomState(1).standard_normal((4099, DRAWS // 2))
    return np.stack([half, -half], axis=2).reshape(-1, DRAWS)


def draws(count: int, turn: int) -> Floats:
    """Standard normals for ``count`` weights. Neighbouring draws are opposites."""
    return _table().take(np.arange(count) + 613 * turn, axis=0, mode="wrap")
