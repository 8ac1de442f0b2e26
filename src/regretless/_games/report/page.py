"""The page of an equilibrium: the answer first, then the evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from regretless._games.report import charts, summary
from regretless._pages.page import Block, Glossary, Headline, Paragraph, Section, render

if TYPE_CHECKING:
    from regretless._games.equilibrium import Equilibrium

_TERMS = [
    (
        "Correlated equilibrium",
        "A joint action is drawn at random, and each player is told only their own part. Nobody "
        "gains by playing something else. The average play of learners without swap regret "
        "approaches the set of these.",
    ),
    (
        "Gap",
        "What a player would gain by answering every recommendation with the best action, as a "
        "share of that player's payoff range. The largest over the players is the result's gap.",
    ),
    (
        "Coarse",
        "A coarse equilibrium asks only that nobody gains by one fixed action, whatever the "
        "recommendation. It is all that learners without external regret are sure to approach.",
    ),
]


def page(results: Sequence[Equilibrium], source: str | None, notes: Sequence[str]) -> str:
    """The page for one result, or for the two ends of a range."""
    if len(results) == 1:
        blocks = _result(results[0])
    else:
        blocks = [
            Headline([_objective(found) for found in results]),
            Paragraph(summary.span(*results)),
            *(Section(summary.end_name(found), _result(found)) for found in results),
        ]
    terms = Section("What the words mean", [Glossary(_TERMS)])
    blocks += [Paragraph(note, note=True) for note in notes]
    game = results[0].game
    return render(summary.title(game, source), summary.description(game), [*blocks, terms])


def _result(found: Equilibrium) -> list[Block]:
    name, gap = summary.judged_gap(found)
    headline = [
        ("Status", found.status.capitalize()),
        (f"{name.capitalize()} ({found.check.kind})", f"{gap:.3g}"),
        _objective(found),
    ]
    support, left_out = summary.support(found)
    players, reading = summary.players(found)
    return [
        Headline(headline),
        Paragraph(" ".join(summary.verdict(found))),
        Section(
            "What is played",
            [*charts.distribution(found), support, Paragraph(left_out, note=True)],
        ),
        Section("Payoffs and deviations", [players, Paragraph(reading, note=True)]),
        Section("The gap over time", [charts.gap_over_time(found)]),
    ]


def _objective(found: Equilibrium) -> tuple[str, str]:
    name = found.objective or "welfare"
    heading = summary.end_name(found) if found.optimal_over else name.capitalize()
    return heading, summary.value_of(found, name)
