"""Each product's level of demand, as a random walk over time."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from regretless._types import Floats, Ints

# How far a log level may wander over the whole history, as a standard deviation.
_DRIFTS = (0.01, 0.1, 0.2, 0.4, 0.8, 1.6)
_MEMORIES = np.array([1, 0.95, 0.9, 0.8, 0.65, 0.45, 0.2])  # the share kept from step to step
_STANDS_OUT = 4.4  # median squared jumps, which is the square of two deviations of one step


class Levels:
    """A weighted smoother. Row r lies in cell ``product * steps + step`` of ``shape``."""

    def __init__(self, cells: Ints, shape: tuple[int, int], weights: Floats, drift: float) -> None:
        self.cells, self.shape, self.weights, self.drift = cells, shape, weights, drift
        self.stiffness = shape[1] / drift**2
        links = np.full(shape[0] * shape[1], self.stiffness)
        links[:: shape[1]] = 0
        diagonal = self._sums(1.0) + links + np.roll(links, -1) + 1e-12 * self.stiffness
        # The matrix is tridiagonal. SciPy wants an entry beside the diagonal even of a 1 x 1 one.
        self._pivots, self._beside, _ = lapack.dpttrf(diagonal, -links[min(1, len(links) - 1) :])

    def smooth(self, values: Floats) -> Floats:
        """The level in each cell that best explains ``values``."""
        sums = self._sums(values)
        return np.asarray(lapack.dpttrs(self._pivots, self._beside, sums, overwrite_b=True)[0])

    def remove(self, values: Floats) -> Floats:
        """What the levels leave unexplained."""
        return values - self.smooth(values).take(self.cells)

    def last_variance(self) -> Floats:
        """Of each product's level in the last step."""
        return np.asarray(1 / self._pivots.reshape(self.shape)[:, -1])

    def deviance(self, values: Floats) -> float:
        """Minus twice the log likelihood of this drift, up to a constant."""
        links = self.shape[0] * (self.shape[1] - 1)
        volume = np.log(self._pivots).sum() - links * np.log(self.stiffness)
        return float((self.weights * values) @ self.remove(values) + volume)

    def _sums(self, values: Floats | float) -> Floats:
        size = self.shape[0] * self.shape[1]
        return np.asarray(np.bincount(self.cells, self.weights * values, size), np.float64)


def likeliest_drift(cells: Ints, shape: tuple[int, int], weights: Floats, values: Floats) -> float:
    return min(_DRIFTS, key=lambda drift: Levels(cells, shape, weights, drift).deviance(values))


def coming_level(sums: Floats, weights: Floats) -> Floats:
    """The log of a fading mean of each row of ``sums / weights``, whose scale is about 1.

    It fades at the pace that best forecast each next quarter of the steps. Its departure from the
    plain mean counts as far as it stands out from the usual jump, since runs of good weeks pass.
    """
    steps, ahead = sums.shape[1], max(sums.shape[1] // 4, 1)
    total = mass = np.zeros((len(_MEMORIES), len(sums)))
    deviance = np.zeros(len(_MEMORIES))
    for step in range(steps):
        kept = np.where(weights[:, step] > 0, _MEMORIES[:, None], 1)
        total, mass = kept * total + sums[:, step], kept * mass + weights[:, step]
        level: Floats = (total + 0.1) / (mass + 0.1)
        later = slice(step + 1, step + 1 + ahead)
        # Poisson's, less the part that no forecast changes.
        deviance += level @ weights[:, later].sum(axis=1)
        deviance -= np.log(level) @ sums[:, later].sum(axis=1)
    # From the median jump, so that one lasting change does not pass for noise.
    jumps = np.diff(np.log((sums + 0.1) / (weights + 0.1)), prepend=0)
    noise = _STANDS_OUT * np.median(jumps**2, axis=1)
    departure = np.log(level[deviance.argmin()] / level[0])
    trust = np.maximum(1 - noise / (departure**2 + 1e-30), 0)
    return np.asarray(np.log(level[0]) + trust * departure)
