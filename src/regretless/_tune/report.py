"""The page of ``regretless tune --report``: the answer first, then the evidence."""

from collections.abc import Mapping, Sequence

from regretless._pages.page import Block, Glossary, Headline, Paragraph, Section, render
from regretless._pages.text import Grid, counted
from regretless._tune.summary import Summary, group_legend, group_table
from regretless.problems._problem import Terms

CHARTED_GROUPS = 8
_FEW_ROUNDS = 30
_ANSWER_COLUMNS = 6  # of the table of groups; all ten would not fit across the page


def single_page(
    source: str, summary: Summary, charts: Sequence[Section], notes: Sequence[str]
) -> str:
    """The page for one log. ``notes`` say what the records mean, and how they were read."""
    terms = summary.terms
    payoff, play, regret = charts
    blocks = [
        *_answer(summary),
        Section(payoff.title, [*payoff.blocks, summary.totals()]),
        play,
        Section(regret.title, [*regret.blocks, *_regrets(summary)]),
        *_closing(terms, notes),
    ]
    subtitle = f"{counted(summary.rounds, terms.round)} from {source}"
    return render(f"Which {terms.parameter} to use next", subtitle, blocks)


def grouped_page(
    source: str,
    by: str,
    groups: Mapping[str, Summary],
    charts: Mapping[str, Sequence[Section]],
    notes: Sequence[str],
) -> str:
    """The page for many groups, with a section for each one that has ``charts``."""
    terms = next(iter(groups.values())).terms
    table = group_table(by, groups)
    detail = "Each group has its own section below."
    if len(charts) < len(groups):
        detail = (
            f"Sections follow for the largest {len(charts)} of the {len(groups):,} groups; the "
            "tables list all."
        )
    if any(each.range_from_data for each in groups.values()):
        detail += " The range searched in each group is taken from the data."
    blocks: list[Block] = [
        Paragraph(
            f"Each group is learned on its own. The column “Next {terms.parameter}” is the "
            f"{terms.parameter} to use from now on. {detail}"
        ),
        _columns(table, range(1, _ANSWER_COLUMNS)),
        Paragraph(group_legend(terms), note=True),
        _columns(table, range(_ANSWER_COLUMNS, len(table.header))),
    ]
    for key, figures in charts.items():
        summary = groups[key]
        evidence = [summary.totals(), *figures, *_regrets(summary)]
        blocks.append(Section(f"{by}: {key}", [*_answer(summary), *evidence]))
    rounds = counted(sum(each.rounds for each in groups.values()), terms.round)
    subtitle = f"{rounds} in {counted(len(groups), 'group')}, from {source}"
    title = f"Which {terms.parameter} to use next, by {by}"
    return render(title, subtitle, [*blocks, *_closing(terms, notes)])


def _columns(table: Grid, wanted: range) -> Grid:
    header, *rows = ([row[i] for i in (0, *wanted)] for row in (table.header, *table.rows))
    return Grid(header, rows)


def _answer(summary: Summary) -> list[Block]:
    name, payoff = summary.terms.parameter, summary.terms.payoff
    origin = ", a range taken from the data" * summary.range_from_data
    doubt = " So short a log is weak evidence." * (summary.rounds < _FEW_ROUNDS)
    return [
        Headline(
            [
                (f"Next {name}", summary.recommendation),
                (f"{payoff.capitalize()}, learning online", summary.total),
                (f"{payoff.capitalize()}, best fixed {name}", summary.best_total),
            ]
        ),
        Paragraph(
            f"Use a {name} of {summary.recommendation} next. {summary.outcome} That {name} is "
            f"{summary.best_action}. Choosing at random would have "
            f"{'earned' if summary.terms.maximize else 'cost'} {summary.uniform_total}."
        ),
        *map(Paragraph, summary.caveats),
        Paragraph(f"The {name} was sought from {summary.span}{origin}.{doubt}", note=True),
    ]


def _regrets(summary: Summary) -> list[Block]:
    return [summary.regret_table(), Paragraph(summary.swap)]


def _closing(terms: Terms, notes: Sequence[str]) -> list[Block]:
    name, round_ = terms.parameter, terms.round
    limit = (
        f"The figures replay the log as it stands. They assume that another {name} would not "
        "have changed the records, and they are no forecast."
    )
    glossary = [
        (
            "Learning online",
            f"Going through the log in order, and choosing the {name} for each {round_} from the "
            "earlier ones alone. Its total is an average over the learner's random choices.",
        ),
        (
            f"Best fixed {name}",
            f"The one {name} that does best on the whole log. It is known only in hindsight. The "
            f"next {name} is the learner's own choice, and can differ from it.",
        ),
        ("Uniform play", f"Choosing each {name} at random from the range, and learning nothing."),
        ("External regret", f"How much better the best fixed {name} does than learning online."),
        (
            "Internal regret",
            "The gain from the best single rule of the form “whenever you chose a, choose b”.",
        ),
        (
            "Swap regret",
            f"The gain from one such rule for every {name} chosen, all at once. It is the "
            "strictest of the three.",
        ),
    ]
    return [
        Section("About the data", [*map(Paragraph, notes), Paragraph(limit)]),
        Section("Glossary", [Glossary(glossary)]),
    ]
