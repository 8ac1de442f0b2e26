"""A log in a file, and the flags that give a policy, as the arguments of ``evaluate``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless._core.spaces import Finite, Interval
from regretless._errors import InputError
from regretless._evaluate.decisions import listed, meaning_of
from regretless._evaluate.evaluate import evaluate
from regretless._evaluate.evaluation import Evaluation
from regretless._evaluate.stores import named_in
from regretless._evaluate.table import (
    SKIPPED,
    Columns,
    check_known_before,
    is_store,
    lacking,
    probability_columns,
    read_actions,
    read_chances,
    read_outcomes,
)
from regretless._evaluate.targets import NEEDS_WIDTH, looks_continuous, needs
from regretless._storage.stores import read_log
from regretless._tables.features import read_feature
from regretless._tables.frame import quoted
from regretless._tables.options import ReadOptions
from regretless._tables.table import Table, read_table
from regretless._types import Ints


class Candidate(NamedTuple):
    """A policy. ``target`` and ``choose`` are columns, and ``always`` an action as it was typed."""

    target: str | None
    chance: float | None
    choose: str | None
    always: str | None
    tuner: Any
    width: float | None


def evaluate_file(
    file: str,
    columns: Columns,
    policy: Candidate,
    features: Sequence[str],
    reading: ReadOptions,
    name: str | None,
    **options: Any,
) -> tuple[Evaluation, list[str]]:
    """Evaluate on a store or a table. Return the result, and notices of how the table was read."""
    flags = {"target": policy.target, "choose": policy.choose}
    if is_store(file, name, columns._asdict() | flags):
        log = read_log(file, name)
        target = policy.tuner if policy.chance is None else [policy.chance] * len(log.values)
        always: Any = policy.always
        if always is not None:
            names = log.settings.choices
            always = _fixed(always, names) if names else _number(always)
        given = {"target": target, "choose": always, "width": policy.width, "name": name}
        if features:
            given["features"] = named_in(log, [*features, *needs(policy.tuner)], "--features")
        return evaluate(file, **given, **options), []
    action, outcome, propensity, prefix, continuous = columns
    if action is None or outcome is None or (propensity is None and prefix is None):
        raise lacking(file, "--action, --outcome, and --propensity or --probabilities")
    tuned = policy.tuner is not None and not isinstance(policy.tuner.space, Finite)
    densities = tuned or continuous is not None or policy.width is not None
    if densities and prefix is not None:
        raise InputError(
            "a continuous action needs its density (--propensity), not --probabilities"
        )
    features = list(dict.fromkeys([*features, *needs(policy.tuner)]))
    named = [*filter(None, [action, outcome, propensity, policy.target, policy.choose]), *features]
    table = read_table(file, named, reading, keep_all=prefix is not None)
    check_known_before(table, columns, features, "--features")
    shares = probability_columns(table, prefix, named)
    if densities:
        codes, labels = np.zeros(len(table), np.int64), [""]
        rows = _amounts(table, action, policy, continuous)
    else:
        codes, labels = read_actions(table, action, [col[len(prefix or "") :] for col in shares])
        rows = _names(table, codes, labels, policy)
    rows["outcomes"] = read_outcomes(table, outcome, options["outcome_range"])
    odds, plays = read_chances(table, columns, shares, labels, codes, 1.0 if densities else None)
    if plays is not None:
        odds = plays[np.arange(len(plays)), codes] / plays.sum(axis=1).clip(1e-9)
    rows["propensities"] = np.asarray(odds)
    if policy.target is not None:
        rows["target"] = chances = table.numbers(policy.target)
        table.require(chances >= 0, policy.target, "a probability cannot be negative")
        cause = "a probability must be at most 1; a column of actions is given with --choose"
        table.require((chances <= 1 + 1e-9) | densities, policy.target, cause)
    elif policy.chance is not None:
        rows["target"] = np.full(len(table), policy.chance)
    kinds = policy.tuner._kinds() if policy.tuner is not None else {}
    known = {col: read_feature(table, col, kinds.get(col)) for col in features}
    arrays: dict[str, Any] = {key: each[table.good] for key, each in rows.items()}
    arrays.setdefault("target", policy.tuner)
    found = evaluate(
        **arrays,
        features={col: each[table.good] for col, each in known.items()},
        width=policy.width,
        space=None if continuous is None else Interval(*continuous),
        **options,
    )
    return replace(found, caveats=(SKIPPED,) * bool(table.skipped) + found.caveats), table.notices


def _amounts(
    table: Table, action: str, policy: Candidate, ends: tuple[float, float] | None
) -> dict[str, NDArray[Any]]:
    """The continuous actions, and the policy's if it picks some."""
    rows = {}
    for key, col in (("actions", action), ("choose", policy.choose)):
        if col is not None:
            rows[key] = xs = table.numbers(col)
            if ends is not None:
                inside = (ends[0] <= xs) & (xs <= ends[1])
                table.require(inside, col, "this action is outside the actions' range")
    if policy.always is not None:
        rows["choose"] = np.full(len(table), _number(policy.always))
    return rows


def _names(
    table: Table, codes: Ints, labels: list[str], policy: Candidate
) -> dict[str, NDArray[Any]]:
    """The discrete actions as codes, and the policy's too. A tuner's codes are its own."""
    if policy.tuner is not None:
        own = policy.tuner.choices or [str(index) for index in range(policy.tuner.space.n)]
        places = _places(labels, own)
        if places.max() < 0:
            raise InputError(f"the tuner's actions ({listed(own)}) are not in the log")
        return {"actions": places[codes]}
    if policy.choose is None and policy.always is None:
        return {"actions": codes}
    if looks_continuous([meaning_of(label)[0] for label in labels], len(table)):
        raise InputError(NEEDS_WIDTH)
    if policy.choose is None:
        return {
            "actions": codes,
            "choose": np.full(len(table), _fixed(policy.always or "", labels)),
        }
    picks, names = read_actions(table, policy.choose, [])
    places = _places(names, labels)
    if unseen := [name for name, place in zip(names, places, strict=False) if place < 0]:
        table.note(f"the policy chooses actions that the log never took: {listed(unseen)}")
    return {"actions": codes, "choose": places[picks]}


def _places(names: Sequence[str], among: Sequence[str]) -> NDArray[Any]:
    """Each name's place, by its spelling or else its value, or -1. A last -1 is for a bad cell."""
    spelt = {name: place for place, name in enumerate(among)}
    meant = {meaning_of(name): place for name, place in spelt.items()}
    return np.array([*(spelt.get(name, meant.get(meaning_of(name), -1)) for name in names), -1])


def _fixed(action: str, among: Sequence[str]) -> int:
    if (place := int(_places([action], among)[0])) < 0:
        raise InputError(
            f"this log cannot judge --always {quoted(action)}, as its actions are {listed(among)}"
        )
    return place


def _number(action: str) -> float:
    if not np.isfinite(value := meaning_of(action)[0]):
        raise InputError(f"--always must be a number here, not {quoted(action)}")
    return value
