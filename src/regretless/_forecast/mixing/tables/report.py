"""The page of ``regretless mix`` for a table with groups."""

from collections.abc import Sequence

from regretless._forecast.mixing.report import forecast_chart, hit_rate_section, weight_chart
from regretless._forecast.mixing.tables.overview import Overview
from regretless._pages.page import Block, Paragraph, Section, render

_LISTED = 1000
_CHARTED = 4


def page(overview: Overview, source: str | None, notes: Sequence[str]) -> str:
    blocks: list[Block] = [Paragraph(" ".join(overview.verdict()))]
    if coming := overview.forecast_table():
        blocks.append(Section("Forecasts", [coming]))
    blocks += hit_rate_section(overview.scores)
    if groups := overview.groups:
        listed: list[Block] = [overview.group_table(_LISTED)]
        if len(groups) > _LISTED:
            listed.append(
                Paragraph(f"These are the first {_LISTED:,}; --json lists all.", note=True)
            )
        blocks.append(Section("Each group", listed))
        longest = sorted(groups, key=lambda group: -len(group[1].source.lines))[:_CHARTED]
        charts = []
        for cells, result in longest:
            title = ", ".join(map(" ".join, zip(overview.headings, cells, strict=True)))
            figures = [forecast_chart(result)] if result.mixture.loss.needs_outcomes else []
            charts.append(Section(title, [*figures, weight_chart(result)]))
        blocks.append(Section("The longest groups", charts))
    if notes:
        blocks.append(Section("About the data", [*map(Paragraph, notes)]))
    return render(f"Mix of {source or 'a table'}", overview.title(), blocks)
