"""``reproduce``, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from regretless._errors import InputError
from regretless._limits import MAX_REPRODUCE_SEEDS
from regretless._pages.result import Result
from regretless._research.reproduce import (
    continuous_experts,
    internal_regret,
    joint_play,
    remarks,
    verdict,
)
from regretless._research.reproduce.design import Experiment
from regretless._research.reproduce.measurements import Measurements, conduct
from regretless._validation import boolean, count, within_limit

EXPERIMENTS = (
    *internal_regret.EXPERIMENTS,
    *joint_play.EXPERIMENTS,
    *remarks.EXPERIMENTS,
    *continuous_experts.EXPERIMENTS,
)


@dataclass(frozen=True, eq=False)
class Reproduction(Result):
    """Experiments, each measured on these ``seeds``, and their verdicts."""

    seeds: range
    _results: tuple[Measurements, ...] = field(repr=False)

    @property
    def verdicts(self) -> dict[str, str]:
        """A sentence on each experiment, by its name."""
        return {each.experiment.name: verdict.verdict(each) for each in self._results}

    def to_dict(self) -> dict[str, Any]:
        """What ``regretless reproduce --json`` prints: every reading, fit and verdict."""
        found = {each.experiment.name: verdict.to_dict(each) for each in self._results}
        return {"seeds": list(self.seeds), "experiments": found}

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._research.reproduce.report import page

        return page(self._results, self.seeds, notes)


def reproduce(
    name: str | None = None,
    *,
    seeds: int = 10,
    seed: int = 0,
    quick: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Reproduction:
    """Measure the theorems of the two sources against their bounds, on generated losses.

    Args:
        name: One experiment, such as "theorem-4". Without it all run, which takes minutes.
        seeds: How many runs at each horizon; at least 2.
        seed: The first seed.
        quick: Use only the three shortest horizons, which are too few to judge a rate.
        progress: Called with the experiment's name before each run.
    """
    chosen, first, quick = select(name), count(seed, "seed", least=0), boolean(quick, "quick")
    within_limit(count(seeds, "seeds", least=2), MAX_REPRODUCE_SEEDS, "seeds")
    used = range(first, first + seeds)
    return Reproduction(
        used, tuple(conduct(each, used, quick=quick, progress=progress) for each in chosen)
    )


def select(name: str | None) -> tuple[Experiment, ...]:
    """The experiment of this name, or all of them."""
    chosen = tuple(each for each in EXPERIMENTS if name in (None, each.name))
    if not chosen:
        names = ", ".join(each.name for each in EXPERIMENTS)
        raise InputError(f"there is no experiment {name!r}; choose from {names}")
    return chosen
