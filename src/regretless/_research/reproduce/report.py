"""The table and the page of ``regretless reproduce``."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from regretless._pages.figures import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, draw
from regretless._pages.page import Block, Figure, Glossary, Headline, Paragraph, Section, render
from regretless._pages.text import Grid, counted
from regretless._research.reproduce.design import SWAP, UNIFORM, Claim, Kind, Standing
from regretless._research.reproduce.measurements import Measurements
from regretless._research.reproduce.verdict import against_uniform, agrees, verdict

_MOST_NAMED = 2  # players in a panel, beside the learner and the baselines
_LINES = {
    Standing.PROVED: (INK, "-"),
    Standing.UNPROVED: (PURPLE, "-."),
    Standing.RATE: (INK, ":"),
    Standing.LOWER_RATE: (INK, ":"),
    Standing.FLOOR: (INK, "--"),
}
_MEANINGS = {
    Kind.EXTERNAL: "The gain from the best fixed action. It can be negative.",
    Kind.INTERNAL: "The gain from the best rule “whenever you chose a, choose b”, where a is one "
    "point or cell. Spreading play thinly makes it small, so uniform play scores well on it.",
    Kind.SWAP: "The gain from one such rule for every action, all at once.",
    Kind.DENSITY: "Internal regret as the paper defines it: per share of the interval moved, as "
    "that shrinks to 0. It is infinite for play on points, unless each is spread over a cell.",
    Kind.BALL: "The gain from the best rule “whenever you chose near a, choose b”. With a radius "
    "that takes in every action it is external regret, so uniform play does not score well on it.",
    Kind.QUANTILE: "Regret against the expert ranked ⌈εn⌉ of n.",
    Kind.PEAK: "The largest value of the claimed regret at time t times √(T/t), over every t "
    "from 1 to T. It is below a bound c√T exactly when the regret was below c√t all along.",
    Kind.WINDOW: "The most rounds with a jump inside any one window of width 1/√T.",
}
_READING = (
    "In the table, ~ marks a rate and >~ a rate from below. In the figures, points are means "
    "over seeds, and bands run from the lowest seed to the highest. Both axes are "
    "logarithmic, so a mean that is not positive has no point. A solid black line is a proved "
    "bound with its constant, and a dashed one a proved floor under every learner's mean. A dotted "
    "line is a rate and not a bound: only its slope has meaning, and it is drawn through the first "
    "point."
)
_FITTING = (
    "An exponent is the least-squares slope of log mean regret on log T, with a 95% jackknife "
    "interval over seeds. Seeds are averaged first, so negative regrets count in full. A horizon "
    "is left out if its mean is not positive, or would not be without some one seed; with fewer "
    "than three left there is no fit. The interval covers chance, not the distance to large T: a "
    "slope above a rate over these horizons does not refute a theorem about the limit."
)


def table(results: Sequence[Measurements]) -> Grid:
    """Each experiment's headline claim, at its largest horizon."""
    rows = []
    for result in results:
        claim = result.experiment.claims[0]
        series = result.experiment.series(claim)
        relation = {Standing.RATE: "~", Standing.LOWER_RATE: ">~"}.get(claim.standing, "<=")
        rows.append(
            [
                result.experiment.name,
                f"{claim.kind.removesuffix(' regret')} {relation} {claim.formula}",
                f"{result.horizons[-1]:,}",
                _number(result.mean(series)[-1]),
                _bound(result),
                str(result.fit(series) or "no fit"),
            ]
        )
    return Grid(["Experiment", "Claim", "T", "Measured", "Bound", "Exponent [95%]"], rows, (0, 1))


def page(results: Sequence[Measurements], seeds: range, notes: Sequence[str] = ()) -> str:
    """The summary, one section for each experiment, and how to read them."""
    held = [agrees(result) for result in results]
    idle = sum(not against_uniform(result).holds for result in results)
    tally = [
        ("Agree", held.count(True)),
        ("Disagree", held.count(False)),
        ("Inconclusive", held.count(None)),
        ("Little or no gain on uniform play", idle),
    ]
    kinds = {kind for result in results for kind, _ in result.values}
    blocks: list[Block] = [
        Headline([(name, str(number)) for name, number in tally]),
        Paragraph(
            "The sources are Sharma, “No Internal Regret with Non-convex Loss Functions” (AAAI "
            "2024), and the table in the post “Continuous Online Learning” (2023), after Harvey, "
            "Liaw and Portella. Uniform play meets a bound on internal regret while learning "
            "nothing, so every figure also shows it and the default learner, Swap, with external "
            "and swap regret. All losses are generated."
        ),
        table(results),
        *(Paragraph(note, note=True) for note in (_READING, _FITTING, *notes)),
        *map(_section, results),
        Section(
            "Glossary",
            [Glossary([(kind.capitalize(), _MEANINGS[kind]) for kind in Kind if kind in kinds])],
        ),
    ]
    subtitle = f"{counted(len(results), 'experiment')}, on seeds {seeds[0]} to {seeds[-1]}"
    return render("Each theorem against its bound", subtitle, blocks)


def _number(value: float) -> str:
    return f"{value:z,.{1 if abs(value) >= 10 else 2}f}"


def _bound(result: Measurements) -> str:
    """The first figure that has a constant."""
    for claim in result.experiment.claims:
        if not claim.is_rate:
            value = _number(result.curve(claim)[-1])
            word = {Standing.UNPROVED: "unproved ", Standing.FLOOR: "floor "}.get(
                claim.standing, ""
            )
            return word + value
    return "rate only"


def _kinds(result: Measurements) -> list[Kind]:
    """Claimed kinds come first."""
    claimed = [claim.kind for claim in result.experiment.claims]
    return list(dict.fromkeys([*claimed, *(kind for kind, _ in result.values)]))


def _section(result: Measurements) -> Section:
    experiment = result.experiment
    floors = [
        _floors(result, each) for each in experiment.claims if each.standing is Standing.FLOOR
    ]
    return Section(
        f"{experiment.name}: {experiment.title}",
        [Paragraph(verdict(result)), _figure(result), *floors, _exponents(result)],
    )


def _floors(result: Measurements, claim: Claim) -> Grid:
    """Every learner at the largest horizon, the closest to the floor first."""
    last = {each: result.mean((claim.kind, each))[-1] for each in result.players(claim.kind)}
    floor = result.curve(claim)[-1]
    rows = [
        [
            each,
            _number(mean),
            _number(mean / floor),
            str(result.fit((claim.kind, each)) or "no fit"),
        ]
        for each, mean in sorted(last.items(), key=lambda pair: pair[1])
    ]
    at = f"{claim.kind.capitalize()} at T = {result.horizons[-1]:,}"
    return Grid(["Learner", at, "Times the floor", "Exponent [95%]"], rows)


def _exponents(result: Measurements) -> Grid:
    players = result.players(Kind.EXTERNAL)

    def cell(kind: Kind, player: str) -> str:
        if (kind, player) not in result.values:
            return ""
        found = result.fit((kind, player))
        short = found and len(found.horizons) < len(result.horizons)
        return f"{found or 'no fit'}" + (f" on {len(found.horizons)}" if found and short else "")

    rows = [[kind.capitalize(), *(cell(kind, each) for each in players)] for kind in _kinds(result)]
    return Grid(["Exponent [95%]", *players], [row for row in rows if any(row[1:])])


def _figure(result: Measurements) -> Figure:
    kinds = _kinds(result)
    columns = 2 if len(kinds) in (2, 4) else 3
    rows = math.ceil(len(kinds) / columns)

    def paint(canvas: Canvas) -> None:
        labelled: set[str] = set()
        for place, kind in enumerate(kinds, 1):
            axes = canvas.add_subplot(rows, columns, place)
            _panel(axes, result, kind)
            for line in axes.lines:  # the panels share one legend
                name = str(line.get_label())
                line.set_label("_" * (name in labelled) + name)
                labelled.add(name)
        canvas.set_figwidth(6.8)

    return Figure(draw(paint, height=0.9 + 2.0 * rows), result.experiment.method)


def _panel(axes: Axes, result: Measurements, kind: Kind) -> None:
    experiment, horizons = result.experiment, result.horizons
    styles = {UNIFORM: (GREY, "s"), SWAP: (GREEN, "^")}
    styles |= dict.fromkeys([experiment.learner, experiment.subject or ""], (BLUE, "o"))
    if experiment.subject:
        styles[experiment.subject] = (PURPLE, "D")
    axes.set(xscale="log", yscale="log", title=kind.capitalize(), xlabel="T")
    players = result.players(kind)
    if len(crowd := [player for player in players if player not in styles]) > _MOST_NAMED:
        players = [player for player in players if player in styles]
        for player in crowd:
            mean = result.mean((kind, player))
            axes.plot(horizons, mean, color=ORANGE, linewidth=0.6, label="Each other learner")
    for player in players:
        colour, marker = styles.get(player, (ORANGE, "v"))
        mean = result.mean((kind, player))
        # Hollow markers of different shapes stay visible where two players coincide.
        shown = np.where(mean > 0, mean, np.nan)
        axes.plot(horizons, shown, color=colour, marker=marker, fillstyle="none", label=player)
    for claim in experiment.claims:
        if claim.kind == kind:
            _claim_line(axes, result, claim)
    drawn = np.concatenate([np.asarray(line.get_ydata()) for line in axes.lines])
    low, high = (np.nanmin(drawn), np.nanmax(drawn)) if np.isfinite(drawn).any() else (1, 1)
    high = max(high, *(result.values[kind, player].max() for player in players))
    axes.set(xlim=(horizons[0] / 1.25, horizons[-1] * 1.25), ylim=(low / 1.6, high * 1.6))
    for player in players:
        values = result.values[kind, player].clip(min=low / 2)
        colour = styles.get(player, (ORANGE, "v"))[0]
        axes.fill_between(horizons, values.min(0), values.max(0), color=colour, alpha=0.13, lw=0)
    axes.set_xticks(horizons[:: math.ceil(len(horizons) / 3)])
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 40 * low else (1,)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.12g}"))
        axis.set_minor_locator(NullLocator())


def _claim_line(axes: Axes, result: Measurements, claim: Claim) -> None:
    curve, name = result.curve(claim), f"{claim.standing.capitalize()}: {claim.formula}"
    if claim.is_rate:
        ratios = result.mean(result.experiment.series(claim)) / curve
        curve = curve * next((ratio for ratio in ratios if ratio > 0), 1.0)
        name = f"Rate, not a bound: {claim.formula}"
    colour, dashes = _LINES[claim.standing]
    axes.plot(result.horizons, curve, color=colour, linestyle=dashes, linewidth=1.3, label=name)
