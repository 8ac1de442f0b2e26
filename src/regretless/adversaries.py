"""Generated step losses in [0, 1] on Interval(0, 1), from the arguments of Sharma's paper."""

from __future__ import annotations

import numpy as np

from regretless._core.batches import PiecewiseBatch
from regretless._errors import InputError
from regretless._limits import MAX_PIECES
from regretless._types import Floats
from regretless._validation import count, number, within_limit
from regretless.problems._problem import Problem, Terms

__all__ = ["halving", "lower_bound", "smoothed"]

_HALVINGS = 48  # a double has 53 bits, and the last interval must still hold some


def _generator(rounds: int, pieces: int, seed: int) -> np.random.Generator:
    within_limit(count(rounds, "rounds") * pieces, MAX_PIECES, "pieces")
    return np.random.default_rng(count(seed, "seed", least=0))


def _steps(breaks: Floats, values: Floats) -> Problem:
    losses = PiecewiseBatch._regular(breaks, values, np.zeros(1), "right")
    terms = Terms("action", "loss", "round", maximize=False)
    return Problem(losses, terms, 0.0, 1.0, (False, False))


def halving(rounds: int, seed: int = 0) -> Problem:
    """Jumps that are not dispersed: a coin charges 1 to one side of the survivors' midpoint.

    Some action never loses, while every learner expects to lose 1/2 a round, so external and swap
    regret are linear. Doubles allow only 48 halvings. A longer run repeats each midpoint with
    fresh coins and keeps the side that lost less, which forces regret of order sqrt(48 T).

    >>> import regretless as rl
    >>> losses = halving(40)
    >>> rl.replay(rl.Hedge(losses.space), losses).best_fixed.total_loss
    0.0
    """
    left_loses = _generator(rounds, 2, seed).integers(0, 2, rounds).astype(np.float64)
    breaks, low, high = np.empty(rounds), 0.0, 1.0
    for stage in np.array_split(np.arange(rounds), min(rounds, _HALVINGS)):
        breaks[stage] = middle = (low + high) / 2
        low, high = (middle, high) if left_loses[stage].mean() > 0.5 else (low, middle)
    return _steps(breaks[:, None], np.column_stack([left_loses, 1 - left_loses]))


def lower_bound(rounds: int, seed: int = 0) -> Problem:
    """Theorem 7's rate: two halves with independent fair 0/1 losses, and a random boundary.

    Every learner expects to lose 1/2 a round, and the luckier half loses about sqrt(T / (4 pi))
    less in all. The boundary is uniform on [0.4, 0.6], so the jumps are dispersed.
    """
    rng = _generator(rounds, 2, seed)
    return _steps(rng.uniform(0.4, 0.6, (rounds, 1)), rng.integers(0, 2, (rounds, 2)).astype(float))


def smoothed(rounds: int, seed: int = 0, *, jumps: int = 2, density: float = 4.0) -> Problem:
    """Lemma 5's setting: each of ``jumps`` jumps is uniform on a window of width 1 / ``density``.

    The seed fixes where each window lies, and each piece's chance of a loss of 1 rather than 0. The
    chances are evenly spaced from 0.2 to 0.8, so there is something to learn.

    Args:
        rounds: How many losses.
        seed: The same seed gives the same losses.
        jumps: How many jumps each loss has.
        density: The height of a jump's density.
    """
    rng = _generator(rounds, count(jumps, "jumps") + 1, seed)
    if number(density, "density") < 1:
        raise InputError(f"a density on [0, 1] reaches at least 1, not {density}")
    lows = rng.uniform(0, 1 - 1 / density, jumps)
    chances = rng.permutation(np.linspace(0.2, 0.8, jumps + 1))
    breaks = np.sort(lows + rng.random((rounds, jumps)) / density, axis=1)
    return _steps(breaks, (rng.random((rounds, jumps + 1)) < chances).astype(float))


def __dir__() -> list[str]:
    return __all__
