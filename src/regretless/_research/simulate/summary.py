"""The table and the caveats that the terminal and the page share."""

from collections.abc import Mapping
from typing import Any

from regretless._learners.continuous import GRID_CAVEAT
from regretless._pages.text import Grid, amount

Found = Mapping[str, Mapping[str, Any]]
"""Each learner's ``Simulation.to_dict()``, by name."""


def table(found: Found) -> Grid:
    """Two rows a learner: regret against the best expert, and against the quantile."""
    several = any(each["paths"] > 1 for each in found.values())
    scale = max(each["regret"]["bound"] for each in found.values())
    rows = []
    for name, each in found.items():
        quantile = each["quantile_regret"]
        for against, figures in (("best", each["regret"]), (f"top {quantile['eps']:g}", quantile)):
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


def notes(found: Found) -> list[str]:
    """What the bounds do and do not promise."""
    unproved: dict[str, list[str]] = {}
    for name, each in found.items():
        for reason in each["unmet"]:
            unproved.setdefault(reason, []).append(name)
    caveat = f"A proved bound is for continuous time: {GRID_CAVEAT}."
    return [
        "Regrets and bounds are at the last time; 'Ever above' looks at every time.",
        *([caveat] if any(each["proved"] for each in found.values()) else []),
        *(f"Not proved for {', '.join(names)}: {reason}." for reason, names in unproved.items()),
    ]
