"""What ``mix --state`` carries from one run to the next."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from regretless._forecast.mixing.options import Options
from regretless._forecast.mixing.tables.daily import Learnt
from regretless._forecast.mixing.tables.reading import Columns
from regretless._groups.state_file import StateFile
from regretless._tables.frame import fold


@dataclass
class MixState:
    """The first run's settings, by flag; and for each series, what each horizon has learnt."""

    settings: dict[str, Any]
    series: dict[tuple[str, ...], dict[int | None, Learnt]] = field(default_factory=dict)


def open_state(path: str) -> StateFile[MixState]:
    return StateFile(path, MixState({}), "mix")


def settle(kept: StateFile[MixState], options: Options, columns: Columns, by: list[str]) -> None:
    """Fix a new state's settings, or refuse a run that differs from them."""
    today = {
        "--by": tuple(map(fold, by)),
        "--origin": columns.origin is not None,
        "--horizon": columns.horizon is not None,
        "--level": columns.level is not None,
        "--loss": options.loss.name,
        "--quantile": options.loss.quantile,
        "--learner": options.learner,
        "--no-gradient": not options.gradient,
        "--no-screen": not options.screen,
        "--delay": options.delay,
        "--quantiles": options.levels,
        "--low": options.low,
        "--high": options.high,
    }
    for flag, value in kept.state.settings.items():
        if today[flag] != value:
            kept.refuse(_made(flag, value))
    kept.state.settings = today


def _made(flag: str, value: Any) -> str:
    if value is False or value in (None, (), float("inf"), float("-inf")):
        return f"without {flag}"
    values = value if isinstance(value, tuple) else [value]
    return f"with {flag}" if value is True else f"with {flag} {','.join(map(str, values))}"
