"""The page of ``regretless tune --report``: the answer first, then the evidence."""

from collections.abc import Mapping, Sequence

from regretless._pages.page import Block, Glossary, Headline, Paragraph, Section, render
from regretless._pages.text import counted
from regretless._tune.limit_words import RATES
from regretless._tune.summary import Summary, group_legend, group_table, shared_terms
from regretless.problems._problem import Terms

_FEW_ROUNDS = 30


def single_page(
    source: str | None, summary: Summary, charts: Sequence[Section], notes: Sequence[str]
) -> str:
    """The page for one log. ``notes`` say how the records were read."""
    terms = summary.terms
    payoff, play, regret = charts
    blocks = [
        *_answer(summary),
        Section(payoff.title, [*payoff.blocks, summary.totals()]),
        play,
        Section(regret.title, [*regret.blocks, *_regrets(summary)]),
        *_closing(terms, [terms.rule, *notes]),
    ]
    subtitle = counted(summary.rounds, terms.round) + (f" from {source}" if source else "")
    return render(f"Which {terms.parameter} to use next", subtitle, blocks)


def grouped_page(
    source: str | None,
    by: str,
    groups: Mapping[str, Summary],
    charts: Mapping[str, Sequence[Section]],
    comparison: str,
    warnings: Sequence[str],
    notes: Sequence[str],
) -> str:
    """The page for many groups, with a section for each one that has ``charts``."""
    terms = shared_terms(groups.values())
    detail = "Each group has its own section below."
    if len(charts) < len(groups):
        detail = f"Sections follow for the largest {len(charts)} of the {len(groups):,} groups."
    if any(each.range_from_data for each in groups.values()):
        detail += " The range searched in each group is taken from the data."
    blocks: list[Block] = [
        Paragraph(
            f"The column “Next {terms.parameter}” is the {terms.parameter} to use from now on. "
            f"{comparison}"
        ),
        *map(_warning, warnings),
        group_table(by, groups),
        Paragraph(f"{group_legend(groups.values())} {detail}", note=True),
    ]
    for key, figures in charts.items():
        summary = groups[key]
        evidence = [summary.totals(), *figures, *_regrets(summary)]
        blocks.append(Section(f"{by}: {key}", [*_answer(summary), *evidence]))
    rounds = counted(sum(each.rounds for each in groups.values()), terms.round)
    subtitle = f"{rounds} in {counted(len(groups), 'group')}" + f", from {source}" * bool(source)
    rules = dict.fromkeys(each.terms.rule for each in groups.values())
    title = f"Which {terms.parameter} to use next, by {by}"
    return render(title, subtitle, [*blocks, *_closing(terms, [*rules, *notes])])


def _warning(notice: str) -> Paragraph:
    return Paragraph(f"{notice[0].upper()}{notice[1:].removesuffix('.')}.", warning=True)


def _answer(summary: Summary) -> list[Block]:
    name, payoff = summary.terms.parameter, summary.terms.payoff
    origin = ", a range taken from the data" * summary.range_from_data
    doubt = " So short a log is weak evidence." * (summary.rounds < _FEW_ROUNDS)
    gain = "Gain" if summary.terms.maximize else "Saving"
    figures = [
        (f"Next {name}", summary.recommendation),
        (f"Its {payoff} on this log", summary.recommendation_total),
        (f"{gain} over today's {summary.current}", summary.gain),
        *zip(RATES, summary.rate_cells, strict=False),
    ]
    return [
        Headline([figure for figure in figures if figure[1]]),
        Paragraph(f"Use a {name} of {summary.recommendation} next. {summary.comparison}"),
        *map(_warning, filter(None, [summary.unmet, summary.outliers, summary.change])),
        *map(Paragraph, filter(None, [summary.rates])),
        Paragraph(f"{summary.outcome} That {name} is {summary.best_action}."),
        *map(Paragraph, summary.caveats),
        Paragraph(f"The {name} was sought from {summary.span}{origin}.{doubt}", note=True),
    ]


def _regrets(summary: Summary) -> list[Block]:
    return [summary.regret_table(), Paragraph(summary.swap)]


def _closing(terms: Terms, notes: Sequence[str]) -> list[Block]:
    name, round_ = terms.parameter, terms.round
    limit = (
        f"The figures replay the log as it stands. They assume that another {name} would not "
        f"have changed the records. They are no forecast: the next {name} was chosen on these same "
        "records, so it is likely to do a little worse on new ones."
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
