"""Generated losses with a range of width 1, for and against the claims of Sharma's paper."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from regretless._core.batches import PiecewiseBatch
from regretless._core.spaces import Box
from regretless._errors import InputError
from regretless._limits import MAX_DIMENSIONS, MAX_PIECES
from regretless._types import Floats
from regretless._validation import count, not_negative, number, within_limit
from regretless.problems._knapsack import knapsack
from regretless.problems._problem import BoxProblem, Problem, Terms

__all__ = [
    "edge_knapsack",
    "halving",
    "hidden_dip",
    "hidden_threshold",
    "lower_bound",
    "sloped",
    "smoothed",
]

_HALVINGS = 48  # a double has 53 bits, and the last interval must still hold some


def _generator(rounds: int, pieces: int, seed: int) -> np.random.Generator:
    within_limit(count(rounds, "rounds") * pieces, MAX_PIECES, "pieces")
    return np.random.default_rng(count(seed, "seed", least=0))


def _window(density: float) -> float:
    if number(density, "density") < 1:
        raise InputError(f"a density on [0, 1] reaches at least 1, not {density}")
    return 1 / density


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
    lows = rng.uniform(0, 1 - _window(density), jumps)
    chances = rng.permutation(np.linspace(0.2, 0.8, jumps + 1))
    breaks = np.sort(lows + rng.random((rounds, jumps)) / density, axis=1)
    return _steps(breaks, (rng.random((rounds, jumps + 1)) < chances).astype(float))


def hidden_threshold(rounds: int, seed: int = 0) -> Problem:
    """Against Theorem 6: the errors of a threshold classifier, whose true threshold is hidden.

    The threshold and each round's point are uniform on [0, 1], and an action loses 1 if the point
    lies between it and the threshold. Every learner expects a ``density_regret`` of at least
    T / (4 ln(4 (T + 1))). docs/internals/proofs.md has the argument.

    Args:
        rounds: How many losses.
        seed: The same seed gives the same threshold, and the same points.
    """
    rng = _generator(rounds, 2, seed)
    threshold, points = rng.random(), rng.random((rounds, 1))
    return _steps(points, np.hstack([points < threshold, points >= threshold]).astype(float))


def edge_knapsack(rounds: int, seed: int = 0) -> Problem:
    """Against Theorem 11: knapsacks whose best exponent on average is 10, the end of its range.

    The capacity is 2, and three items have independent values of bounded density. One weighs
    1.5^0.1, and goes in first and alone until rho passes a point that is uniform on a little more
    than [0, 10]. From there on an item of weight 1 goes first. The third item weighs 1, which makes
    that change a gain, or in a quarter of the rounds 2, which makes it a loss.

    From T = 4 on, every learner expects ten times its ``density_regret``, which is the regret per
    share of the range, to be at least T / (14 ln(4 T) + 60).

    Args:
        rounds: How many instances.
        seed: The same seed gives the same instances.
    """
    draws = _generator(rounds, 3, seed).random((rounds, 4))
    heavy = 0.48 * (0.75 / 0.48) ** draws[:, 0]
    values = np.column_stack([heavy, 0.48 + 0.02 * draws[:, 1], 0.46 + 0.02 * draws[:, 2]])
    weights = np.where(draws[:, 3:] < 0.75, [1.5**0.1, 1, 1], [1.5**0.1, 1, 2])
    return knapsack([(*items, 2.0) for items in zip(values, weights, strict=True)])


def hidden_dip(rounds: int, seed: int = 0) -> Problem:
    """Theorem 9's rate from below: a fair coin's losses, but for a dip in one of N equal cells.

    N is (2 T)^(1/3), rounded up, and at least 4. At a distance r within the cell from its centre,
    the chance of a loss of 1 is less by 1 / (2 N) - r. A loss has at most two jumps, of density at
    most 1. Every learner that sees only its own losses expects an external regret of at least
    T / (6 N).

    Args:
        rounds: How many losses.
        seed: The same seed gives the same cell, and the same coins.
    """
    rng = _generator(rounds, 3, seed)
    cells = max(4, math.ceil((2 * rounds) ** (1 / 3)))
    centre, draws = (rng.integers(cells) + 0.5) / cells, rng.random(rounds)
    reach = draws - (0.5 - 0.5 / cells)
    dips, outside = (reach > 0) & (draws < 0.5), draws < 0.5
    reach = np.where(dips, reach, 0.25 / cells)  # with no dip the three pieces are level
    values = np.column_stack([outside, outside & ~dips, outside]).astype(float)
    return _steps(centre + np.outer(reach, [-1, 1]), values)


def sloped(
    rounds: int,
    seed: int = 0,
    *,
    dimensions: int = 2,
    jumps: int = 2,
    density: float = 4.0,
    lipschitz: float = 0.5,
) -> BoxProblem:
    """Remark 3's setting: losses in [0, 1] on the unit box, which slope between dispersed jumps.

    The seed fixes a centre. A loss is ``lipschitz`` times the distance to a point near it, capped
    at 1/2, plus 1 / (2 ``jumps``) for each of ``jumps`` planes that has the action on its bad side.
    A plane faces a random way, and is uniform in a window of width 1 / ``density``. The centre is
    on its good side four times in five.

    Args:
        rounds: How many losses.
        seed: The same seed gives the same losses.
        dimensions: Those of the box.
        jumps: How many planes each loss jumps at.
        density: The height of the density of a plane's place.
        lipschitz: The slope between the planes.
    """
    within_limit(count(dimensions, "dimensions"), MAX_DIMENSIONS, "dimensions")
    rng = _generator(rounds, (count(jumps, "jumps") + 1) * dimensions, seed)
    window, slope = _window(density), not_negative(lipschitz, "lipschitz")
    centre = rng.uniform(0.2, 0.8, dimensions)
    lowest = centre + rng.normal(0, 0.1 / math.sqrt(dimensions), (rounds, dimensions))
    normals = rng.normal(size=(rounds, jumps, dimensions))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    offsets = normals @ centre + window * rng.uniform(-0.2, 0.8, (rounds, jumps))
    losses = [partial(_cone, slope, *each) for each in zip(lowest, normals, offsets, strict=True)]
    return BoxProblem(Box([0] * dimensions, [1] * dimensions), losses)


def _cone(slope: float, lowest: Floats, normals: Floats, offsets: Floats, points: Floats) -> Floats:
    along = np.ascontiguousarray(np.transpose(points))
    distances = np.sqrt(((along - lowest[:, None]) ** 2).sum(axis=0))
    crossed = (normals @ along > offsets[:, None]).sum(axis=0)
    return np.asarray(np.minimum(slope * distances, 0.5) + crossed / (2 * len(offsets)))


def __dir__() -> list[str]:
    return __all__
