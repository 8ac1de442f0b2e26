"""Regret against swaps that depend on the previous action: the simplest transductive regret."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regretless._core.batches import WORKING_SET
from regretless._core.support import Support
from regretless._limits import MAX_TRANSDUCTIVE_WORK
from regretless._regret.meter import Run
from regretless._types import Action, Floats
from regretless._validation import within_limit


@dataclass(frozen=True)
class Transductive:
    """The regret ``value``, and its costliest part. ``error`` is as in ``Regret``.

    Playing ``target`` whenever ``source`` followed ``previous`` would have saved ``gain``. A
    ``previous`` of None stands for the first round.
    """

    value: float
    error: float
    previous: Action | None
    source: Action
    target: Action
    gain: float


def transductive_regret(run: Run) -> Transductive:
    """The gain from the best rule "after h, in place of a, play b", with a b for each h and a.

    Each round's action is drawn anew from its strategy, so a follows h with the product of their
    probabilities. The first round follows nothing, and has swaps of its own. This is also called
    conditional swap regret. It is at least swap regret, and exact wherever that is.

    Args:
        run: What ``replay`` or ``measure`` returned.

    >>> from regretless import measure
    >>> plays, losses = [[1, 0], [1, 0], [0, 1]] * 10, [[0, 1], [1, 0], [1, 0]] * 10
    >>> run = measure(plays, losses)
    >>> found = transductive_regret(run)
    >>> run.regret.swap, found.value, (found.previous, found.source, found.target)
    (0.0, 10.0, (0, 0, 1))
    """
    if not isinstance(run, Run):
        raise TypeError(f"expected a run, from replay or measure, not {run!r:.200}")
    space, losses = run.plays.space, run._losses
    centres, masses, own, widest = _sources(run)
    rounds, n = masses.shape
    before = np.zeros((rounds, n + 1))
    before[0, n], before[1:, :n] = 1.0, masses[:-1]
    # Sources come and go, so many pairs never follow each other.
    previous, sources = np.nonzero(before.T @ masses)
    costs = (before.T @ (masses * own))[previous, sources]
    targets, least = np.empty((len(costs), centres.shape[1])), np.empty(len(costs))
    width = max(1, WORKING_SET // rounds)
    for start in range(0, len(costs), width):
        part = slice(start, start + width)
        weights = before[:, previous[part]] * masses[:, sources[part]]
        targets[part], least[part] = losses._best(space, weights)
    gains = np.maximum(costs - least, 0.0)
    k = int(gains.argmax())
    return Transductive(
        max(float(gains.sum()), run.regret.swap),  # a search may miss what the other one found
        losses._error(space, widest, run._lipschitz),
        None if previous[k] == n else space._action(centres[previous[k]]),
        space._action(centres[sources[k]]),
        space._action(targets[k]),
        float(gains[k]),
    )


def _sources(run: Run) -> tuple[Floats, Floats, Floats, float]:
    """Centres; masses and losses above the baseline, by (round, source); and the widest cell."""
    supports: list[Support] = []
    masses, losses = [], run._losses
    for support, first, table in run.plays._groups(run.rounds):
        supports.append(support)
        work = sum(map(len, supports)) ** 2 * max(run.rounds, losses._size() // 8, 100)
        within_limit(work, MAX_TRANSDUCTIVE_WORK, "steps (pairs of sources x rounds)")
        masses.append(np.pad(table, [(first, run.rounds - first - len(table)), (0, 0)]))
    own = np.hstack([losses._over(support) for support in supports])
    return (
        np.concatenate([support.centres for support in supports]),
        np.hstack(masses),
        own - losses._baseline(run.plays.space)[:, None],
        max(float(support.widths.max()) for support in supports),
    )
