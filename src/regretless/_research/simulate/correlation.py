"""How simulated experts move together: the built-in kinds, a matrix, or a function."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._limits import MAX_CORRELATED_EXPERTS
from regretless._research.simulate.brownian import COMMON, LEADER
from regretless._types import Floats
from regretless._validation import numbers, within_limit

CorrelationLike = ArrayLike | str | Callable[[float, Floats], ArrayLike]
NAMED = ("wave", "leader")
_ROUNDING = 1e-8


class Correlation:
    """The kernel applies ``kind``, with ``common`` at each time; ``mix`` does the rest first."""

    def __init__(self, given: CorrelationLike, experts: int, times: Floats) -> None:
        self.kind, self.common = COMMON, np.zeros(len(times))
        self.function = given if callable(given) else None
        self.independent = experts == 1
        self._experts = experts
        self._root: Floats | None = None
        if callable(given):
            within_limit(experts, MAX_CORRELATED_EXPERTS, "experts in a correlation matrix")
        elif isinstance(given, str):
            self._set_named(given, times)
        else:
            self._set_constant(numbers(given, "correlation"))

    def mix(self, noise: Floats, time: float, gains: Floats) -> Floats:
        """Apply a matrix to (steps, paths, experts) normals. A function serves one step only."""
        root = self._root
        if self.function:
            matrices = numbers(self.function(time, gains), f"the correlation at time {time:g}")
            root = self._square_root(matrices, len(gains))
        if root is None:
            return noise
        if root.ndim == 2:
            return (noise.reshape(-1, self._experts) @ root).reshape(noise.shape)
        return np.ascontiguousarray((root @ noise[..., None])[..., 0])

    def _set_named(self, name: str, times: Floats) -> None:
        if name == "leader":
            self.kind = LEADER
        elif name == "wave":
            self.common = np.sin(np.pi * times / times[-1]) ** 2
        else:
            raise InputError(f"correlation must be a number, 'wave' or 'leader', not {name!r}")

    def _set_constant(self, value: Floats) -> None:
        if value.ndim:
            within_limit(self._experts, MAX_CORRELATED_EXPERTS, "experts in a correlation matrix")
            self._root = self._square_root(value, None)
            self.independent = np.array_equal(value, np.eye(self._experts))
            return
        least = -1 / max(self._experts - 1, 1)
        if not least - 1e-12 <= value <= 1:
            raise InputError(
                f"a correlation shared by {self._experts:,} experts must lie between {least:.6g} "
                f"and 1, not {value:g}"
            )
        self.common[:] = value
        self.independent |= bool(value == 0)

    def _square_root(self, matrices: Floats, paths: int | None) -> Floats:
        """The symmetric root. Unlike Cholesky's factor it exists for a singular matrix too."""
        n = self._experts
        if matrices.shape not in ((n, n), (paths, n, n)):
            wanted = f"({n}, {n})" + (f" or ({paths}, {n}, {n})" if paths else "")
            raise InputError(f"a correlation matrix must have shape {wanted}, not {matrices.shape}")
        lopsided = np.abs(matrices - matrices.mT).max()
        if max(lopsided, np.abs(matrices.diagonal(0, -2, -1) - 1).max()) > _ROUNDING:
            raise InputError("a correlation matrix must be symmetric, with 1 on its diagonal")
        values, vectors = np.linalg.eigh(matrices)
        if values.min() < -_ROUNDING * n:
            raise InputError(
                f"a correlation matrix must have no negative eigenvalue, but has {values.min():.3g}"
            )
        return np.asarray((vectors * np.sqrt(values.clip(0))[..., None, :]) @ vectors.mT)
