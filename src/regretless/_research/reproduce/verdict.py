"""One sentence on an experiment, and its JSON. Every word follows from the numbers."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import Any

from regretless._research.reproduce.design import UNIFORM, Claim, Kind, Standing
from regretless._research.reproduce.fit import Fit, slope, standard_errors
from regretless._research.reproduce.measurements import Measurements

_VAGUE = 0.5  # an interval this wide holds both sqrt(T) and T, so it supports no rate
_SLIGHT = 0.9  # of uniform play's regret


@dataclass(frozen=True)
class Finding:
    """``holds`` is None where the measurement cannot tell."""

    holds: bool | None
    text: str


def judge(result: Measurements, claim: Claim) -> Finding:
    """A bound must hold in every run. A rate fails if the whole interval is on its wrong side."""
    if claim.standing is Standing.FLOOR:
        return _floor(result, claim)
    found = _rate(result, claim) if claim.is_rate else _bound(result, claim)
    return Finding(found.holds, f"{claim.player}'s {found.text}") if claim.player else found


def _floor(result: Measurements, claim: Claim) -> Finding:
    ratios = {
        player: float((result.mean((claim.kind, player)) / result.curve(claim)).min())
        for player in result.players(claim.kind)
    }
    closest = min(ratios, key=ratios.__getitem__)
    name = f"{math.floor(10 * ratios[closest]) / 10:g} times the {claim.standing} {claim.formula}"
    if ratios[closest] < 1:
        return Finding(False, f"{closest}'s mean over these seeds falls to {name}")
    everyone = f"all {len(ratios)} learners stay at or above {name}"
    return Finding(True, f"{everyone}, which outgrows the claimed rate")


def _bound(result: Measurements, claim: Claim) -> Finding:
    ratio = float((result.values[result.experiment.series(claim)] / result.curve(claim)).max())
    name = f"the {claim.standing} {claim.formula}"
    if ratio > 1:
        return Finding(False, f"{claim.kind} reaches {ratio:.2f} times {name} in its worst run")
    return Finding(True, f"{claim.kind} is at most {math.ceil(100 * max(ratio, 0))}% of {name}")


def _rate(result: Measurements, claim: Claim) -> Finding:
    found = result.fit(result.experiment.series(claim))
    if found is None:
        return Finding(None, f"{claim.kind} is too seldom positive to fit an exponent")
    claimed = float(slope(found.horizons, [claim.curve(horizon) for horizon in found.horizons]))
    lower = claim.standing is Standing.LOWER_RATE
    holds: bool | None
    if found.high < claimed:
        holds, relation = not lower, "below"
    elif found.low > claimed:
        holds, relation = lower, "above"
    elif found.high - found.low >= _VAGUE:
        holds, relation = None, "too uncertain to compare with"
    else:
        holds, relation = True, "consistent with"
    growth = f"exponent {found} from T = {found.horizons[0]:,} to {found.horizons[-1]:,}"
    comparison = f"{relation} the {claimed:.2f} of {claim.formula}"
    return Finding(holds, f"{claim.kind} has {growth}, {comparison}")


def against_uniform(result: Measurements) -> Finding:
    """Compare external regret at the largest horizon, seed by seed, as both met the same losses."""
    learner = result.experiment.learner
    own, blind = (result.values[Kind.EXTERNAL, player][:, -1] for player in (learner, UNIFORM))
    saved = blind - own
    noise = standard_errors(len(saved)) * saved.std(ddof=1) / math.sqrt(len(saved))
    figures = f"(external regret {own.mean():z,.1f} against {blind.mean():z,.1f})"
    if saved.mean() <= noise:
        relation = "is not measurably" if saved.mean() > 0 else "does no"
        return Finding(False, f"{learner} {relation} better than uniform play {figures}")
    if own.mean() > _SLIGHT * blind.mean():
        return Finding(False, f"{learner} does barely better than uniform play {figures}")
    return Finding(True, f"{learner} beats uniform play {figures}")


def agrees(result: Measurements) -> bool | None:
    """Whether the source's claims held. An unproved figure is not one of them.

    A floor that holds refutes the rate, whatever slope a few short runs happen to have.
    """
    held = []
    for claim in result.experiment.claims:
        holds = judge(result, claim).holds
        if claim.standing is Standing.FLOOR:
            held.append(False if holds else None)
        elif claim.standing is not Standing.UNPROVED:
            held.append(holds)
    return False if False in held else None if None in held else True


def verdict(result: Measurements) -> str:
    opening = {True: "Agrees with the source", False: "Disagrees with the source"}
    findings = [judge(result, claim) for claim in result.experiment.claims]
    clauses = "; ".join(finding.text for finding in (*findings, against_uniform(result)))
    held = agrees(result)
    return f"{'Inconclusive' if held is None else opening[held]}: {clauses}."


def _fit_dict(found: Fit | None) -> dict[str, Any] | None:
    return None if found is None else asdict(found) | {"horizons": list(found.horizons)}


def to_dict(result: Measurements) -> dict[str, Any]:
    experiment = result.experiment
    return {
        "title": experiment.title,
        "method": experiment.method,
        "learner": experiment.learner,
        "horizons": list(result.horizons),
        "verdict": verdict(result),
        "agrees": agrees(result),
        "beats_uniform": against_uniform(result).holds,
        "claims": [
            {
                "kind": claim.kind.value,
                "player": experiment.series(claim)[1],
                "standing": claim.standing.value,
                "formula": claim.formula,
                "bound": None if claim.is_rate else result.curve(claim).tolist(),
                "holds": judge(result, claim).holds,
            }
            for claim in experiment.claims
        ],
        "series": [
            {
                "kind": kind.value,
                "player": player,
                "mean": result.mean((kind, player)).tolist(),
                "by_seed": table.tolist(),
                "fit": _fit_dict(result.fit((kind, player))),
            }
            for (kind, player), table in result.values.items()
        ],
    }
