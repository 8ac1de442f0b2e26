"""How good some probabilities were. Their calibration error is a swap regret, from the meter."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

from regretless._forecast.calibration.repair import CERTAIN
from regretless._regret.meter import measure
from regretless._types import Floats

_MOST_GROUPS = 20


class Groups(NamedTuple):
    """Rows of like probability: how many, their mean probability, and their share of 1s.

    ``variances`` are those of one label, if the probabilities are right.
    """

    rows: Floats
    probabilities: Floats
    frequencies: Floats
    variances: Floats


@dataclass(frozen=True)
class Scores:
    """How good some probabilities were, over the rows with a label.

    Attributes:
        log_loss: The mean, with each probability held 1e-6 from 0 and 1.
        brier: The mean square error.
        swap_regret: Calibration error. With rows grouped by probability, and each group's mean
            taken as its forecast, it is the total square loss that the best swaps would save.
        chance: Its mean, if labels were drawn from these very probabilities.
        chance_high: What it would then pass about one time in twenty.
        typical_gap: The root mean square distance from a group's probability to its share of 1s.
    """

    log_loss: float
    brier: float
    swap_regret: float
    chance: float
    chance_high: float
    typical_gap: float
    _groups: Groups = field(repr=False, compare=False)


def log_losses(probabilities: Floats, labels: Floats) -> Floats:
    chances = np.where(labels > 0, probabilities, 1 - probabilities)
    losses: Floats = -np.log(np.clip(chances, CERTAIN, 1 - CERTAIN))
    return losses


def score(probabilities: Floats, labels: Floats) -> Scores:
    """For one or more rows, all with a label."""
    groups = _grouped(probabilities, labels)
    swap_regret = _swap_regret(groups)
    return Scores(
        float(log_losses(probabilities, labels).mean()),
        float(np.square(probabilities - labels).mean()),
        swap_regret,
        *_by_chance(groups),
        float(np.sqrt(swap_regret / len(labels))),
        groups,
    )


def _grouped(probabilities: Floats, labels: Floats) -> Groups:
    """Cut at equal steps of half the rows and half the variance, so that rare 1s are spread out.

    The labels play no part in the cuts, and equal probabilities stay together.
    """
    ordered = np.sort(probabilities)
    variances = ordered * (1 - ordered)
    mass = np.cumsum(variances + (variances.mean() or 1.0))
    wanted = min(round(len(ordered) ** (1 / 3)), _MOST_GROUPS)
    places = np.searchsorted(mass, mass[-1] * np.arange(1, wanted) / wanted)
    # A cut on each side of a value that fills a whole step gives it a group of its own.
    tops, repeats = np.unique(ordered[places], return_counts=True)
    tops = np.sort(np.r_[tops, np.nextafter(tops[repeats > 1], -1)])
    group = np.searchsorted(tops, probabilities)
    rows = np.bincount(group).astype(np.float64)
    values = probabilities, labels, probabilities * (1 - probabilities)
    means = (np.bincount(group, each)[rows > 0] / rows[rows > 0] for each in values)
    return Groups(rows[rows > 0], *means)


def _swap_regret(groups: Groups) -> float:
    """A group is one round, with its rows' summed loss less a constant.

    Its best target is its share of 1s, so with those among the actions the figure is exact.
    """
    actions = np.r_[groups.probabilities, groups.frequencies]
    losses = groups.rows[:, None] * np.square(actions - groups.frequencies[:, None])
    return measure(np.eye(*losses.shape), losses).regret.swap


def _by_chance(groups: Groups) -> tuple[float, float]:
    """The mean of a perfect forecaster's swap regret, and a gamma law's 95% point for it."""
    each = groups.variances
    mean = float(each.sum())
    variance = float((2 * each**2 + each * (1 - 6 * each) / groups.rows).sum())
    if not (mean**2 > 0 and variance > 0):
        return mean, mean
    return mean, max(float(gammaincinv(mean**2 / variance, 0.95)) * variance / mean, mean)
