"""A tuner's store as decisions to audit or evaluate."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import product

import numpy as np

from regretless._core.spaces import Finite
from regretless._decisions.log import DecisionLog
from regretless._decisions.records import Distribution
from regretless._errors import InputError
from regretless._evaluate.decisions import Decisions, bin_names, check_size, listed
from regretless._storage.stores import read_log
from regretless._tables.columns import Features
from regretless._types import Floats, Ints
from regretless._validation import count

_SIDES = (8, 4, 3)  # bins along each axis by default, in one, two and three dimensions


def read_store(path: str | os.PathLike[str], name: str | None) -> tuple[DecisionLog, list[str]]:
    """A store's log, and caveats about the asks that were not plainly answered."""
    log = read_log(path, name)
    if not len(log.values):
        raise InputError(
            "the store has no decision with an outcome: ask and tell first. Rows from a warm start "
            "have no propensities, so they cannot be audited here; if their own log has them, "
            "audit that (--action, --outcome and --propensity)"
        )
    notes = []
    if log.n_failed or log.n_open:
        notes.append(
            f"Asks without an outcome are left out: {log.n_failed:,} failed and {log.n_open:,} "
            "open. If some actions go unanswered more than others, the figures are biased."
        )
    if overridden := int(log.overridden.sum()):
        notes.append(
            f"In {overridden:,} of the rounds another value was used than the one asked. Only the "
            "value asked has a known chance, so each outcome is credited to it: the figures judge "
            "asking for a value, together with whatever is then done to it."
        )
    if expired := int(log.expired.sum()):
        notes.append(
            f"{expired:,} of the outcomes were never told, and count as the deadline's default."
        )
    if log.n_pruned:
        notes.append(f"{log.n_pruned:,} older asks were pruned from the store, and are left out.")
    if log.n_skipped:
        notes.append(
            f"{log.n_skipped:,} asks that the {log.settings.resource} could not cover are left out."
        )
    if log.settings.budget is not None:
        notes.append(
            f"The figures take no account of the {log.settings.resource}: an alternative that "
            "earns more a round may need more than there was."
        )
    return log, notes


def named_in(log: DecisionLog, names: Sequence[str], argument: str) -> Features:
    """Some of what a store knew before each action."""
    known = log.known()
    if absent := [name for name in names if name not in known]:
        has = f"its features are {listed(list(known))}" if known else "it has no features"
        raise InputError(f"{argument}: the store has no feature {listed(absent)}; {has}")
    return {name: known[name] for name in names}


def store_settings(
    log: DecisionLog, maximize: bool | None, outcome_range: tuple[float, float] | None
) -> tuple[bool, tuple[float, float] | None]:
    """The store's direction, which a caller may only repeat, and its range unless one is given."""
    if maximize not in (None, log.maximize):
        raise InputError(f"the store was made with maximize={log.maximize}")
    return log.maximize, log.settings.value_range if outcome_range is None else outcome_range


def from_store(
    path: str | os.PathLike[str], name: str | None, bins: int | None
) -> tuple[Decisions, DecisionLog]:
    log, gaps = read_store(path, name)
    rounds, d = log.points.shape
    notes, ends, points = [], None, None
    if isinstance(log.space, Finite):
        if bins is not None:
            raise InputError(f"bins needs a continuous action, but the store has {log.space}")
        side, extent = log.space.n, log.space.n
        check_size(rounds, side)
        names = [str(action) for action in log.settings.choices or range(side)]
    else:
        side, extent = _SIDES[d - 1] if bins is None else count(bins, "bins"), 1
        check_size(rounds, side**d)
        edges = log.settings.scale.actions(np.linspace([0.0] * d, [1.0] * d, side + 1))
        names = [", ".join(each) for each in product(*map(bin_names, edges.T))]
        if d == 1:
            ends, points = edges[:, 0], log.used[:, 0]
        notes.append(
            f"Actions are grouped into {len(names)} bins, and each alternative is one bin, with "
            "values inside it drawn as the tuner drew them that round. A single value inside a bin "
            "may do better than this audit can see."
        )
    notes += gaps
    edges = np.linspace(0, extent, side + 1)
    plays = np.empty((rounds, len(names)))
    last, shares = None, np.empty((0, 0))
    for t, play in enumerate(log.distributions()):
        if isinstance(log.space, Finite):
            plays[t] = np.bincount(play.lows[:, 0].astype(int), play.probabilities, side)
            continue
        if last is None or play.lows is not last.lows or play.highs is not last.highs:
            last, shares = play, _shares(play, edges)
        plays[t] = play.probabilities @ shares
    actions = _bins(log.points, edges)
    chances = plays[np.arange(rounds), actions]
    return Decisions(names, actions, log.values, chances, plays, notes, True, ends, points), log


def _bins(points: Floats, edges: Floats) -> Ints:
    places = np.searchsorted(edges[1:-1], points, "right")
    return np.asarray(np.ravel_multi_index(tuple(places.T), (len(edges) - 1,) * points.shape[1]))


def _shares(play: Distribution, edges: Floats) -> Floats:
    """The share of each cell of ``play`` that lies in each bin."""
    shares = np.ones((len(play.lows), 1))
    for low, high in zip(play.lows.T[:, :, None], play.highs.T[:, :, None], strict=True):
        if (low == high).all():
            along = np.eye(len(edges) - 1)[_bins(low, edges)]
        else:
            # A cell that an ask's limits cut away has no width, and no probability.
            along = np.diff(edges.clip(low, high)) / np.where(low < high, high - low, 1)
        shares = (shares[:, :, None] * along[:, None, :]).reshape(len(shares), -1)
    return shares
