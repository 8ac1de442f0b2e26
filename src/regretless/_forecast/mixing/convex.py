"""The best fixed convex mix of a table's columns, with a proof of how near the optimum it is.

Each problem is to minimise sum_t f(x_t), x = A w, over weights w >= 0 that sum to 1. Any line
g' x + c below that sum proves the lower bound min_j (A' g)_j + c.
"""

import math
from dataclasses import dataclass

import numpy as np

from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.scoring import FLOOR
from regretless._types import Floats

_TOLERANCE = 1e-7  # of the loss
_PASSES = 4
_STEPS = 150
_WORK = 1e8  # rows times columns squared, in one Newton step
_LOG = Loss("log")

Line = tuple[Floats, float]


class Square:
    """f(x) = x^2, for columns of errors."""

    def total(self, x: Floats) -> float:
        return float(x @ x)


@dataclass(frozen=True)
class Kinked:
    """f(x) = |x| + tilt x, for columns of errors."""

    tilt: float = 0.0

    def total(self, x: Floats) -> float:
        return float(np.abs(x).sum() + self.tilt * x.sum())

    def smooth(self, x: Floats, blur: float) -> tuple[Floats, Floats]:
        """Two derivatives of what a logarithmic barrier makes of the kink."""
        root = np.sqrt(x * x + blur * blur)
        inverse = 1 / (blur + root)
        return x * inverse + self.tilt, blur * inverse / root

    def line(self, x: Floats, slopes: Floats) -> Line:
        """A line below the loss, near ``x`` and with slopes near these."""
        return np.clip(slopes, self.tilt - 1, self.tilt + 1), 0.0


@dataclass(frozen=True)
class Logarithmic:
    """The log loss, for columns of probabilities."""

    outcomes: Floats

    def total(self, x: Floats) -> float:
        return float(_LOG.value(x, self.outcomes).sum())

    def smooth(self, x: Floats, blur: float) -> tuple[Floats, Floats]:
        sides = (self.outcomes, x), (1 - self.outcomes, 1 - x)
        one, other = (share * (p > FLOOR) / np.maximum(p, FLOOR) ** 2 for share, p in sides)
        return _LOG.gradient(x, self.outcomes), one + other

    def line(self, x: Floats, slopes: Floats) -> Line:
        tangent = _LOG.gradient(x, self.outcomes)
        return tangent, self.total(x) - float(tangent @ x)


Shape = Square | Kinked | Logarithmic


def best_mix(table: Floats, shape: Shape, ranking: Floats) -> tuple[Floats, float]:
    """Return weights, and a lower bound on the least loss. ``ranking`` is each column's own loss.

    A table too large to solve whole is solved on a few working sets of its columns. The bound
    covers all the columns even so.
    """
    rows, n = table.shape
    size = max(32, int(math.sqrt(_WORK * (200 if isinstance(shape, Square) else 1) / rows)))
    weights = np.zeros(n)
    weights[np.argmin(ranking)] = 1.0
    least, lower = shape.total(table @ weights), 0.0
    for _ in range(_PASSES):
        if least - lower <= _TOLERANCE * least:
            break
        chosen = np.sort(np.argsort(ranking)[:size])
        part = np.asfortranarray(table[:, chosen])
        found, line = _project(part) if isinstance(shape, Square) else _barrier(part, shape)
        if (loss := shape.total(part @ found)) < least:
            least, weights = loss, np.zeros(n)
            weights[chosen] = found
        ranking = line[0] @ table
        lower = max(lower, float(ranking.min()) + line[1])
        if size >= n:
            break
        heavy = np.argsort(-weights)[: 3 * size // 4]
        ranking[heavy[weights[heavy] > 1e-6]] = -np.inf
    return weights, min(lower, least)


def _project(errors: Floats) -> tuple[Floats, Line]:
    """The nearest point to 0 in the columns' hull: least squares with u >= 0, then u / sum(u)."""
    from scipy.optimize import nnls

    # One wild expert must not drown the others, so each column gets length 1.
    lengths = np.maximum(np.linalg.norm(errors, axis=0), 1e-150)
    system = errors / lengths
    if len(system) > len(lengths):
        values, vectors = np.linalg.eigh(system.T @ system)
        system = np.sqrt(values.clip(0))[:, None] * vectors.T
    target = np.append(np.zeros(len(system)), 1.0)
    system = np.vstack([system, lengths.min() / lengths])
    weights = nnls(system, target, maxiter=100 * len(lengths))[0] / lengths
    weights /= weights.sum()
    x = errors @ weights
    return weights, (2 * x, -float(x @ x))


def _barrier(table: Floats, shape: Kinked | Logarithmic) -> tuple[Floats, Line]:
    """Newton's method on the loss less blur * sum(ln w), as the blur shrinks."""
    rows, n = table.shape
    weights = np.full(n, 1 / n)
    blur = shape.total(table @ weights) / (rows + n) or 1.0
    floor, lower, proof = 1e-13 * blur, -math.inf, (np.zeros(rows), 0.0)
    for _ in range(_STEPS):
        x = table @ weights
        slopes, curvature = shape.smooth(x, blur)
        # Steps are shares of each weight, which keeps the system well scaled near the edge.
        scaled = table * np.sqrt(curvature)[:, None]
        system = np.zeros((n + 1, n + 1))
        system[:n, :n] = scaled.T @ scaled * np.outer(weights, weights) / blur + np.eye(n)
        system[n, :n] = system[:n, n] = weights
        downhill = 1 - slopes @ table * weights / blur
        try:
            shares = np.linalg.solve(system, np.append(downhill, 0.0))[:n]
        except np.linalg.LinAlgError:
            break  # rounding has the last word; the bound so far stands
        move = table @ (shares * weights)
        tried = shape.line(x + move, slopes + curvature * move)
        if (bound := float((tried[0] @ table).min()) + tried[1]) > lower:
            lower, proof = bound, tried
        if (loss := shape.total(x)) - lower <= _TOLERANCE * loss or blur < floor:
            break
        step = 0.95 / max(0.95, -shares.min())
        for _ in range(30):  # back off until the slope along the step is no longer uphill
            uphill = shape.smooth(x + step * move, blur)[0] @ move / blur
            if uphill <= (shares / (1 + step * shares)).sum():
                break
            step *= 0.6
        weights = weights * (1 + step * shares)
        weights /= weights.sum()
        if step > 0.5 or abs(downhill @ shares) < 1:
            blur *= 0.2
    return weights, proof
