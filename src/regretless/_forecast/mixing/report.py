"""The page of ``regretless mix``."""

from collections.abc import Sequence

import numpy as np

from regretless._forecast.mixing import summary
from regretless._forecast.mixing.charts import Charts
from regretless._forecast.mixing.hit_rates import QuantileScores
from regretless._pages.page import Block, Figure, Headline, Paragraph, Section, render
from regretless._pages.text import amount

_FEATURED = 6
_LISTED = 20
_HINDSIGHT = (
    "The mix used only past outcomes. The best expert, the best fixed mix and the best sequence of "
    "experts are chosen with every outcome in view, so nobody could have known them in advance."
)
_HITS = (
    "A quantile's hit rate is the share of outcomes at or below it, which should be near its level."
)
_BOUNDS = (
    "The hedge and quantile learners have a proved bound, if outcomes are not late, no two rows "
    "share a time, and no forecast is missing or set aside."
)


def page(result: summary.Summary, source: str | None, notes: Sequence[str]) -> str:
    mixture, found = result.mixture, result.found
    charts = Charts(mixture.names, _featured(result), result.ticks)
    headline = []
    if result.pending:
        headline.append(("Next forecast", amount(mixture.predictions[result.pending[0]])))
    if found:
        headline += [
            (f"The mix's {result.measure}", result.score(found.mixture.loss)),
            ("Plain mean", result.score(found.mean.loss)),
            ("Best expert", result.score(found.best_expert.loss)),
        ]
    if (today := result.current) and today.rounds:
        headline.append(("In use today", result.score(today.loss, today.rounds)))
    blocks: list[Block] = [Headline(headline), Paragraph(" ".join(summary.verdict(result)))]
    if mixture.loss.needs_outcomes:
        coming = [summary.forecast_table(result)] if result.pending else []
        blocks.append(Section("Forecast against outcome", [*coming, forecast_chart(result)]))
    blocks += hit_rate_section(mixture._scores)
    experts = summary.expert_table(result, _LISTED)
    blocks.append(Section("Weights over time", [weight_chart(result), experts]))
    if found:
        regrets = mixture.losses[:, None] - mixture.loss.value(mixture.forecasts, mixture.outcomes)
        small = [Paragraph(text, note=True) for text in (_HINDSIGHT, *summary.caveats(result))]
        whole = mixture.total_loss if mixture.loss.needs_outcomes else 0.0
        curves = charts.regret(np.nan_to_num(regrets, copy=False), whole)
        quantiles: list[Block] = [
            summary.quantile_table(result, found),
            Paragraph(_BOUNDS, note=True),
        ]
        blocks += [
            Section("In hindsight", [summary.rival_table(result, found), *small]),
            Section("Against each expert", [curves, *quantiles]),
        ]
    if notices := [*result.notices, *notes]:
        blocks.append(Section("About the data", [*map(Paragraph, notices)]))
    return render(f"Mix of {source or 'a table'}", summary.overview(result), blocks)


def forecast_chart(result: summary.Summary) -> Figure:
    mixture, name = result.mixture, result.source.outcome
    charts = Charts(mixture.names, (), result.ticks)
    return charts.forecasts(mixture.predictions, mixture.outcomes, name, mixture.quantiles)


def weight_chart(result: summary.Summary) -> Figure:
    mixture = result.mixture
    return Charts(mixture.names, _featured(result), result.ticks).weights(mixture.weights)


def hit_rate_section(scores: QuantileScores | None) -> list[Block]:
    if scores is None or not scores.rounds:
        return []
    words = [*map(Paragraph, scores.sentences()), Paragraph(_HITS, note=True)]
    return [Section("Quantiles", [scores.grid(), *words])]


def _featured(result: summary.Summary) -> list[int]:
    """The experts with the most weight over the whole run, and the best one."""
    heaviest: list[int] = np.argsort(-result.mixture.weights.sum(axis=0))[:_FEATURED].tolist()
    if result.found and result.found.best_index not in heaviest:
        heaviest[-1] = result.found.best_index
    return heaviest
