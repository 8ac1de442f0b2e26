"""A mixture for other programs: CSV and JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from regretless._forecast.mixing.hindsight import Hindsight
from regretless._forecast.mixing.summary import Summary
from regretless._tables.spreadsheet import csv_text
from regretless._types import Floats


def table(result: Summary) -> str:
    """One line for each row that was mixed."""
    mixture = result.mixture
    values = {"prediction": mixture.predictions, "outcome": mixture.outcomes}
    if not mixture.loss.needs_outcomes:
        values = {"gain" if mixture.loss.name == "gains" else "loss": mixture.predictions}

    def rows() -> Iterator[list[str | float]]:
        numbers = zip(*(each.tolist() for each in values.values()), strict=True)
        for t, cells in enumerate(numbers):
            yield [
                result.origin.lines[t],
                *result.ticks[t : t + 1],
                *cells,
                *mixture.weights[t].tolist(),
            ]

    weights = (f"weight_{name}" for name in mixture.names)
    return csv_text(["row", *["time"] * bool(result.ticks), *values, *weights], rows())


def to_dict(result: Summary) -> dict[str, Any]:
    mixture, coming = result.mixture, result.mixture.next_weights
    return {
        "forecasts": [
            {
                "row": result.origin.lines[t],
                "time": result.ticks[t] if result.ticks else None,
                "forecast": float(mixture.predictions[t]),
            }
            for t in result.pending
        ],
        "rounds": int(mixture.scored.sum()),
        "rows": len(result.origin.lines),
        "loss": mixture.loss.name,
        "quantile": mixture.loss.quantile,
        "learner": mixture.learner,
        "gradient": mixture.gradient,
        "delay": mixture.delay,
        "total_loss": mixture.total_loss,
        "rmse": mixture.rmse,
        "weights": _named(result, mixture.weights[-1]),
        "next_weights": None if coming is None else _named(result, coming),
        "hindsight": result.found and _hindsight(result, result.found),
        "current": result.current and result.current._asdict(),
        "wild": [
            {
                "row": result.origin.lines[cell.row],
                "column": result.origin.outcome if cell.expert is None else cell.expert,
                "value": cell.value,
            }
            for cell in mixture.wild
        ],
        "notices": result.notices,
    }


def _hindsight(result: Summary, found: Hindsight) -> dict[str, Any]:
    names = result.mixture.names
    return {
        "mean": asdict(found.mean),
        "best_expert": {"name": names[found.best_index], **asdict(found.best_expert)},
        "best_convex": {
            **asdict(found.best_convex),
            "error": found.convex_error,
            "weights": _named(result, found.convex_weights),
        },
        "best_switching": {"switches": found.switches, **asdict(found.best_switching)},
        "quantiles": [*map(asdict, found.quantiles)],
        "experts": {
            name: {"awake": int(awake), "regret": float(regret)}
            for name, awake, regret in zip(names, found.awake, found.regrets, strict=True)
        },
    }


def _named(result: Summary, values: Floats) -> dict[str, float]:
    return dict(zip(result.mixture.names, values.tolist(), strict=True))
