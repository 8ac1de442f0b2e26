"""What is kept of each learner's paths, and the table and caveats that are made from it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from regretless._learners.continuous import GRID_CAVEAT
from regretless._pages.text import Grid, amount
from regretless._types import Floats

if TYPE_CHECKING:
    from regretless._research.simulate.comparison import Comparison
    from regretless._research.simulate.simulation import Simulation

_SAMPLE_PATHS, _SAMPLE_TIMES = 8, 2000


class Curves(NamedTuple):
    """One regret over time. ``worst`` and the ``sample`` of paths are for several paths only."""

    mean: Floats
    bound: Floats
    worst: Floats | None
    sample: Floats


class Summary:
    """A simulation's figures and the curves that its page draws, without the paths."""

    def __init__(self, paths: Simulation) -> None:
        self.figures, self.times = paths.to_dict(), paths.times
        self.sampled = slice(None, None, 1 + len(paths.times) // _SAMPLE_TIMES)
        self.curves = {
            "best expert": self._curves(paths.regret, paths.bound),
            f"top {100 * paths.eps:g}%": self._curves(paths.quantile_regret, paths.quantile_bound),
        }

    def _curves(self, regret: Floats, bound: Floats) -> Curves:
        if len(regret) == 1:
            return Curves(regret[0], bound, None, regret[:0])
        sample = regret[:_SAMPLE_PATHS, self.sampled].copy()  # a view would keep every path alive
        return Curves(regret.mean(axis=0), bound, regret.max(axis=0), sample)


def table(summaries: Mapping[str, Summary]) -> Grid:
    """Two rows a learner: regret against the best expert, and against the quantile."""
    found = {name: each.figures for name, each in summaries.items()}
    several = any(each["paths"] > 1 for each in found.values())
    scale = max(each["regret"]["bound"] for each in found.values())
    rows = []
    for name, each in found.items():
        both = each["regret"], each["quantile_regret"]
        for against, figures in zip(summaries[name].curves, both, strict=True):
            keys = ("mean", "worst", "bound") if several else ("mean", "bound")
            above = figures["paths_ever_above"]
            rows.append(
                [
                    name,
                    against,
                    *(amount(figures[key], scale) for key in keys),
                    "yes" if each["proved"] else "no",
                    f"{above:,} of {each['paths']:,}" if several else "yes" if above else "no",
                    amount(figures["largest_excess"], scale),
                ]
            )
    regrets = ["Mean regret", "Worst"] if several else ["Regret"]
    header = ["Learner", "Against", *regrets, "Bound", "Proved", "Ever above", "By at most"]
    return Grid(header, rows, words=(0, 1))


def caveats(summaries: Mapping[str, Summary]) -> list[str]:
    """What the bounds do and do not promise."""
    found = {name: each.figures for name, each in summaries.items()}
    unproved: dict[str, list[str]] = {}
    for name, each in found.items():
        for reason in each["unmet"]:
            unproved.setdefault(reason, []).append(name)
    caveat = f"A proved bound is for continuous time: {GRID_CAVEAT}."
    return [
        "Regret is how much more that expert gained than the learner, by the last time. "
        "'Ever above' tells whether it passed the bound at any time.",
        *([caveat] if any(each["proved"] for each in found.values()) else []),
        *(f"Not proved for {', '.join(names)}: {reason}." for reason, names in unproved.items()),
    ]


def terminal(result: Comparison, source: str | None) -> list[str | Grid]:
    """Everything that the command prints."""
    heading = f"{source}: {result.description}" if source else result.description
    return [heading, "", table(result._summaries), "", *caveats(result._summaries)]
