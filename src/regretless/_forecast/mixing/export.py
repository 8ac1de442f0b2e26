"""A mixture for other programs: CSV and JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from regretless._forecast.mixing.hindsight import Hindsight
from regretless._forecast.mixing.summary import Summary
from regretless._tables.spreadsheet import csv_text
from regretless._types import Floats


def table(result: Summary) -> str:
    """One line for each row that was mixed."""
    names = result.mixture.names
    return csv_text(header(result, names), rows(result, names))


def header(result: Summary, names: Sequence[str]) -> list[str]:
    return ["row", *_labels(result), *_values(result), *(f"weight_{name}" for name in names)]


def rows(result: Summary, names: Sequence[str]) -> Iterator[Sequence[str | float]]:
    """With a weight for each of ``names``, which include the mixture's own."""
    mixture, weights = result.mixture, result.mixture.weights
    if tuple(names) != mixture.names:
        weights = np.zeros((len(weights), len(names)))
        weights[:, [*map(names.index, mixture.names)]] = mixture.weights
    labels, values = _labels(result).values(), np.column_stack([*_values(result).values()])
    for t, line in enumerate(np.asarray(result.source.lines).tolist()):
        words = (each[t] for each in labels)
        yield ["" if line < 0 else line, *words, *values[t].tolist(), *weights[t].tolist()]


def _labels(result: Summary) -> dict[str, Sequence[str]]:
    origins = result.source.origins
    labels = {} if origins is None else {"origin": origins}
    return {**labels, "time": result.ticks} if result.ticks else labels


def _values(result: Summary) -> dict[str, Floats]:
    mixture = result.mixture
    if not mixture.loss.needs_outcomes:
        return {"gain" if mixture.loss.name == "gains" else "loss": mixture.predictions}
    values = {"prediction": mixture.predictions}
    if mixture.levels is not None and mixture.quantiles is not None:
        names = (f"quantile_{level}" for level in mixture.levels.tolist())
        values.update(zip(names, mixture.quantiles.T, strict=True))
    return {**values, "outcome": mixture.outcomes}


def _forecast(result: Summary, t: int) -> dict[str, Any]:
    mixture, source = result.mixture, result.source
    found: dict[str, Any] = {
        "row": source.line(t),
        "time": result.ticks[t] if result.ticks else None,
        "forecast": float(mixture.predictions[t]),
    }
    if source.origins is not None:
        found["origin"] = source.origins[t]
    if mixture.quantiles is not None:
        found["quantiles"] = mixture.quantiles[t].tolist()
    return found


def to_dict(result: Summary) -> dict[str, Any]:
    mixture, coming, runs = result.mixture, result.mixture.next_weights, result.source.all_runs
    return {
        "forecasts": [_forecast(result, t) for t in result.pending],
        "rounds": int(mixture.scored.sum()),
        "rows": len(result.source.lines),
        "loss": mixture.loss.name,
        "quantile": mixture.loss.quantile,
        "learner": mixture.learner,
        "gradient": mixture.gradient,
        "delay": mixture.delay,
        "total_loss": mixture.total_loss,
        "rmse": mixture.rmse,
        "quantiles": mixture._scores and mixture._scores.to_dict(),
        "all_runs": runs and {"rounds": runs[0], "total_loss": runs[1]},
        "weights": _named(result, mixture.weights[-1]),
        "next_weights": None if coming is None else _named(result, coming),
        "hindsight": result.found and _hindsight(result, result.found),
        "current": result.current and result.current._asdict(),
        "wild": [
            {
                "row": result.line(cell),
                "column": result.source.outcome if cell.expert is None else cell.expert,
                "value": cell.value,
            }
            for cell in mixture.wild
        ],
        "notices": result.notices,
    }


def _hindsight(result: Summary, found: Hindsight) -> dict[str, Any]:
    names = result.mixture.names
    return {
        "mean": {**vars(found.mean)},
        "best_expert": {"name": names[found.best_index], **vars(found.best_expert)},
        "best_convex": {
            **vars(found.best_convex),
            "error": found.convex_error,
            "weights": _named(result, found.convex_weights),
        },
        "best_switching": {"switches": found.switches, **vars(found.best_switching)},
        "quantiles": [{**vars(each)} for each in found.quantiles],
        "experts": {
            name: {"awake": int(awake), "regret": float(regret)}
            for name, awake, regret in zip(names, found.awake, found.regrets, strict=True)
        },
    }


def _named(result: Summary, values: Floats) -> dict[str, float]:
    return dict(zip(result.mixture.names, values.tolist(), strict=True))
