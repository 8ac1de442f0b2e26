"""An audit in words and tables, for the terminal and the page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from regretless._pages.text import Grid, amount, counted, printable, shortest

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

    from regretless._evaluate.findings import Alternative, Audit, Competition, Estimate
    from regretless._pages.page import Section

_SHOWN = 40  # alternatives or segments in the terminal, and on the chart
_LABEL = 28  # characters of a name on the chart
_REGRET = (
    "Regret is how much better the decisions could have done. A swap replaces one action with "
    "another wherever it was chosen."
)
_COMPETITIVE = (
    "A competitive seller charges what pays best in the market as it stands, so no swap of its "
    "prices would gain much. One that holds prices high passes up the gain from undercutting."
)
_BY_COST = (
    "Regret at each cost that leaves a profit. The seller passes at a cost where the whole band is "
    "below the line, and fails where it is all above."
)


def lines(found: Audit) -> list[str | Grid]:
    """All that the terminal shows."""
    more = " --json and --report list them all." * (len(found.alternatives) > _SHOWN)
    segments: list[str | Grid] = []
    if found.segments:
        segments = [_segment_habit(found), _segment_table(found, _SHOWN)]
        if len(found.segments) > _SHOWN:
            segments += [f"--json and --report list all {len(found.segments):,} segments."]
        segments += [""]
    return [
        *([_judgement(found.competition), ""] if found.competition else []),
        *(_overview(found), _habit(found), ""),
        *(_regret_table(found), "", *segments),
        *(_caption(found) + more, _action_table(found, _shown(found)), ""),
        *("What this log cannot show:", *(f"- {caveat}" for caveat in found.caveats)),
    ]


def _judgement(competition: Competition) -> str:
    return f"{competition.verdict.capitalize()}: {competition.reason}"


def _overview(found: Audit) -> str:
    if found.competition and (cost := found.competition.cost) is not None:
        return (
            f"{counted(found.rounds, 'decision')}, with profits that total {amount(found.total)} "
            f"at a cost of {shortest(cost)}."
        )
    sense = "higher" if found.maximize else "lower"
    return (
        f"{counted(found.rounds, 'decision')}, with outcomes that total {amount(found.total)} "
        f"({sense} is better)."
    )


def _habit(found: Audit, where: str = "") -> str:
    """The most costly habit, and whether chance could explain it."""
    if found.habit is None:
        return "The log shows no costly habit. The intervals say how much it could hide."
    source, target, gain = found.habit.source, found.habit.target, found.habit.gain
    value, span = _cells(found, gain)
    swap = f"whenever it chose {source}, choosing" if source is not None else "always choosing"
    effect = f"earned about {value} more" if found.maximize else f"cost about {value} less"
    claim = f"{where}{swap} {target} would have {effect} ({_level(found)}: {span})."
    if share := _share(found, gain):
        claim += f" That is {share} of {'its' if where else 'the'} total."
    if gain.low > 0:
        return f"Most costly habit: {claim}"
    return f"No habit stands out from chance. The largest estimate: {claim}"


def _segment_habit(found: Audit) -> str:
    if (name := found.costliest_segment) is None:
        return "No segment shows a costly habit. The intervals say how much each could hide."
    return "By segment. " + _habit(found.segments[name], f"in the segment {name}, ")


def _segment_table(found: Audit, most: int) -> Grid:
    """The costliest segment first, and then by their regret, where that is beyond chance."""

    def rank(name: str) -> tuple[bool, float, int]:
        each = found.segments[name]
        return name != found.costliest_segment, -max(_widest(each).low, 0.0), -each.rounds

    rows = []
    for name in sorted(found.segments, key=rank)[:most]:
        each = found.segments[name]
        habit, change = each.habit, ""
        if habit is not None and habit.gain.low > 0:
            change = f"{'any' if habit.source is None else habit.source} -> {habit.target}"
        rows.append([name, f"{each.rounds:,}", *_cells(each, _widest(each)), change])
    kind = "External regret" if found.swap is None else "Swap regret"
    return Grid(["Segment", "Decisions", kind, _level(found), "Change that pays"], rows, (0, 4))


def _widest(found: Audit) -> Estimate:
    return found.swap or found.external


def _regret_table(found: Audit) -> Grid:
    kinds = {
        "Always the best action (external regret)": found.external,
        "The best one swap (internal regret)": found.internal,
        "The best swap of each action (swap regret)": found.swap,
        "Always the best action of each segment": found.segmented,
    }
    rows = [
        [name, *_cells(found, figure), _share(found, figure) or _per_decision(found, figure)]
        for name, figure in kinds.items()
        if figure is not None
    ]
    relative = "Of the total" if _has_shares(found) else "Per decision"
    return Grid(["Alternative", "Better by", _level(found), relative], rows)


def _has_shares(found: Audit) -> bool:
    """Gains and losses may cancel, and a percentage of what is left would mislead."""
    return found.outcome_range[0] >= 0 and found.total > 0


def _share(found: Audit, figure: Estimate) -> str | None:
    known = figure.value is not None and _has_shares(found)
    return f"{(figure.value or 0) / found.total:z,.1%}" if known else None


def _per_decision(found: Audit, figure: Estimate) -> str:
    return "unknown" if figure.value is None else amount(figure.value / found.rounds)


def page(found: Audit, source: str | None, notes: Sequence[str]) -> str:
    from regretless._pages.figures import BLUE, GREY, draw, label
    from regretless._pages.page import Figure, Paragraph, Section, render

    shown = _shown(found)

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.axvline(0, color=GREY, linewidth=1)
        for row, each in enumerate(shown):
            axes.plot([each.gain.low, each.gain.high], [row, row], color=BLUE)
            if each.gain.value is not None:
                axes.plot(each.gain.value, row, "o", color=BLUE)
        names = [printable(each.action)[:_LABEL] for each in shown]
        axes.set_yticks(range(len(shown)), names)
        axes.set_ylim(len(shown) - 0.5, -0.5)
        label(axes.xaxis, "gain over what was done")

    chart = Figure(draw(paint, 1.0 + 0.28 * len(shown)), _caption(found))
    blocks = [
        Section(
            "What could have done better",
            [Paragraph(_habit(found)), _regret_table(found), Paragraph(_REGRET, note=True)],
        ),
        Section("Each action as a fixed choice", [chart, _action_table(found, found.alternatives)]),
        Section("What this log cannot show", [*map(Paragraph, found.caveats)]),
    ]
    if found.segments:
        table = _segment_table(found, len(found.segments))
        blocks.insert(1, Section("Within each segment", [Paragraph(_segment_habit(found)), table]))
    if found.competition:
        blocks.insert(0, _competition_section(found.competition, _level(found)))
    if notes:
        blocks.append(Section("About the data", [*map(Paragraph, notes)]))
    return render(f"Audit of {source or 'a decision log'}", _overview(found), blocks)


def _competition_section(competition: Competition, level: str) -> Section:
    from regretless._pages.figures import BLUE, INK, draw, label
    from regretless._pages.page import Block, Figure, Paragraph, Section

    rows = [
        (at.cost, at.low, at.high, competition.tolerance * at.profit) for at in competition.by_cost
    ]

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        costs, lows, highs, allowed = zip(*rows, strict=True)
        axes.fill_between(costs, lows, highs, color=BLUE, alpha=0.3, label=f"Regret, {level}")
        axes.plot(costs, allowed, color=INK, linestyle="--", label="Allowed")
        label(axes.xaxis, "Cost of a unit")
        label(axes.yaxis, "Regret")

    blocks: list[Block] = [Paragraph(_judgement(competition)), Paragraph(_COMPETITIVE, note=True)]
    if rows:
        blocks.insert(1, Figure(draw(paint), _BY_COST))
    return Section("Was the pricing competitive?", blocks)


def _verdict(gain: Estimate) -> str:
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else ""


def _shown(found: Audit) -> list[Alternative]:
    """In the log's order. Those shown to be better are kept first, then the most chosen."""
    ranked = sorted(found.alternatives, key=lambda each: (each.gain.low <= 0, -each.chosen))
    kept = set(ranked[:_SHOWN])
    return [each for each in found.alternatives if each in kept]


def _caption(found: Audit) -> str:
    caption = "The gain over what was done, had one action been chosen in every round."
    if len(found.alternatives) > _SHOWN:
        caption += f" These are {_SHOWN} of {len(found.alternatives):,} actions."
    return caption


def _action_table(found: Audit, shown: Sequence[Alternative]) -> Grid:
    header = ["Action", "Chosen", "Effective outcomes", "Gain", _level(found), "Verdict"]
    rows = [
        [
            each.action,
            f"{each.chosen:,}",
            f"{each.effective:,.0f}",
            *_cells(found, each.gain),
            _verdict(each.gain),
        ]
        for each in shown
    ]
    return Grid(header, rows, (0, 5))


def _level(found: Audit) -> str:
    return f"{100 * found.confidence:.10g}% interval"


def _cells(found: Audit, figure: Estimate) -> tuple[str, str]:
    scale = found.rounds * (found.outcome_range[1] - found.outcome_range[0])
    value = "unknown" if figure.value is None else amount(figure.value, scale)
    return value, f"{amount(figure.low, scale)} to {amount(figure.high, scale)}"
